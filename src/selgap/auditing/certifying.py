"""From a file's scores to thresholds: choose a score, fit it, and certify on other rows."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from selgap.analysis.curves import evaluate
from selgap.analysis.fitted import sample
from selgap.analysis.registry import build
from selgap.analysis.score_table import FITTED, LOG_ODDS, SCORES, STACKED, STORED
from selgap.auditing.decisions.certification import Outcome, Task, certified_rules
from selgap.auditing.decisions.kinds import RISK
from selgap.auditing.decisions.promises import Cases, Promise
from selgap.auditing.policies.scoring import fit_stack, scored
from selgap.auditing.request import Request
from selgap.auditing.scoring import (
    FEWEST_ROWS,
    MOST_ROWS,
    all_scores,
    names,
    stored_names,
    witnesses_alone,
)
from selgap.checks import Array
from selgap.errors import InputError
from selgap.files import Json
from selgap.readers.columns import classes, groups
from selgap.readers.reading import Reading

_WORTH_A_WITNESS = 0.95  # the most of the gap that may be left, to make a policy depend on one


class Certified(NamedTuple):
    """A score by name and parameters, and what became of the `rows` that certified it.

    `outcomes` holds a rule for each group. Without `groups` there is one, under the empty name.
    `unwitnessed` is the share that the best score without witnesses would have accepted, and
    `alone` the share that each witness would have, as the model.
    """

    score: str
    parameters: Json
    task: Task
    rows: Array
    outcomes: dict[str, Outcome]
    cases: Cases
    groups: Array | None
    accepted: Array
    unwitnessed: float | None = None
    alone: Mapping[str, float] = {}
    fitting: Cases | None = None  # by this score, out of sample


def task_of(request: Request, reading: Reading) -> Task:
    flags = request.promised
    promises = flags.promises(partial(place_of, reading))
    if len({(promise.kind, promise.target) for promise in promises}) < len(promises):
        raise InputError("One class has two limits of the same kind. Give it one.")
    if request.policy_score not in (None, *(known := names(reading))):
        raise InputError(
            f"--policy-score is `{request.policy_score}`, but this file has: {', '.join(known)}."
        )
    return Task(promises, flags.delta, len(reading.classes) + 1, flags.review_cost)


def certified(
    reading: Reading,
    request: Request,
    costs: Array | None,
    progress: Callable[[str], None] = lambda _: None,
) -> Certified:
    """Whatever is fitted or chosen sees a seeded part of the rows, and the other part certifies.

    The exact test takes the first row of each cluster, which in their shuffled order is random.
    """
    task, clusters = task_of(request, reading), reading.clusters
    rows = np.arange(len(reading.rows)) if clusters is None else np.unique(clusters)
    choices = _choices(reading, request, task)
    is_chosen = len(choices) > 1 and len(rows) >= 2 * FEWEST_ROWS
    learns = is_chosen or choices[0] in (*FITTED, STACKED) or task.review_cost is not None
    seen = fitting_rows(rows, learns)[
        : None if learns or task.needs_fitting or request.set_aside else 0
    ]
    rows, seen = np.setdiff1d(rows, seen), sample(seen, MOST_ROWS)
    half = reading.take(seen) if learns and len(seen) else reading
    half = half if clusters is None else replace(half, clusters=None)
    members = groups.combined([*reading.rows.groups.values()]) if request.per_group else None

    rankings = cache(
        lambda: all_scores(half, lambda _: progress("Choosing")).rankings if len(seen) else {}
    )

    def by_score(title: str) -> Certified:
        name, parameters = _fitted(title, half)
        scores = scored(name, parameters, reading if request.ensemble else reading.rounded())
        cases = Cases(scores, reading.rows.answers, reading.rows.labels, costs, clusters)
        own = replace(task, are_log_odds=name in LOG_ODDS)
        tested, fitting = certified_rules(own, cases, members, seen, rows), cases.take(seen)
        if title in (*FITTED, STACKED):
            fitting = fitting._replace(scores=rankings().get(title, fitting.scores))
        return Certified(
            name, parameters, own, rows, *tested, fitting=fitting if len(seen) else None
        )

    alone = {}
    if task.review_cost is None:
        for title, cases in witnesses_alone(reading).items():
            tested = certified_rules(task, cases._replace(clusters=clusters), members, seen, rows)
            alone[title] = float(tested.accepted.mean())
    if not is_chosen:
        return by_score(choices[0])._replace(alone=alone)
    ranked, correct = rankings(), half.rows.correct
    gaps = {name: evaluate(ranked[name], correct).eaurc for name in choices if name in ranked}
    with_witnesses = gaps.pop(STACKED, np.inf)
    plain = by_score(best := min(gaps, key=gaps.__getitem__))
    if with_witnesses < _WORTH_A_WITNESS * gaps[best]:
        return by_score(STACKED)._replace(unwitnessed=float(plain.accepted.mean()), alone=alone)
    return plain._replace(alone=alone)


def learns_for_risk(reading: Reading, request: Request) -> bool:
    """Whether an audit with `--risk` would have a score to choose."""
    task = Task([Promise(RISK, 0.1)], 0.1, 1)
    return len(_choices(reading, request, task)) > 1


def fitting_rows(rows: Array, learns: bool) -> Array:
    """A seeded half, or a third of the rows that lies within that half."""
    half = sample(rows, len(rows) // 2)
    return half if learns else sample(half, len(rows) // 3)


def _choices(reading: Reading, request: Request, task: Task) -> list[str]:
    if request.policy_score:
        return [request.policy_score]
    # Features that merely stand in the file must not become an input of the policy unasked.
    known = [name for name in names(reading) if name != STACKED or reading.witnesses]
    kinds = [promise.kind for promise in task.promises]
    if len(reading.classes) == 2 and any(kind.is_by_class for kind in kinds):
        # Within a predicted class, the scores of two outputs rank alike.
        return [known[0], *(name for name in known if name not in SCORES)]
    if len(reading.classes) == 2 and not reading.unlikely().any():
        further = () if reading.column else ("max_logit", "energy")  # the others rank as MSP does
        known = [known[0], *(n for n in known[1:] if n not in SCORES or n in ("learned", *further))]
    if any(kind.fails == "of all" for kind in kinds) and known[0] in LOG_ODDS:
        return [name for name in known if name in LOG_ODDS or name not in SCORES]
    return known


def _fitted(name: str, half: Reading) -> tuple[str, Json]:
    """A score as a policy stores it."""
    if name in (stored := stored_names(half)):
        return STORED, {"name": stored[name]}
    if name == STACKED:
        return name, fit_stack(half)
    if name not in FITTED:
        return name, {}
    fitted: Any = build(SCORES[name].definition, half.floored)
    parameters = asdict(fitted)
    return (name, parameters) if any(parameters.values()) else (names(half)[0], {})  # no gain


def place_of(reading: Reading, name: Any) -> int:
    if not reading.classes:
        raise InputError(
            f"{reading.name}: a promise about a class needs each row's label and predicted class, "
            "not only whether it was right."
        )
    base = reading.truth.get("label_base")
    is_counted = base and classes.whole(str(name)) is not None
    (place,) = classes.counted([str(name)], reading.classes, base if is_counted else None)
    if place < 0:
        raise InputError(
            f"{reading.name}: there is no class `{name}`. The classes are "
            f"{classes.listed(reading.classes)}."
        )
    return int(place)
