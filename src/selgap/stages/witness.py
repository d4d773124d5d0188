"""Split a model's own gap with the help of the study's other models, and of any votes."""

from dataclasses import replace
from functools import partial

import numpy as np

from selgap.analysis import stack, witnessed
from selgap.analysis.bootstrap import Bootstrap
from selgap.analysis.curves import evaluate, thinned_places
from selgap.analysis.fitted import folds
from selgap.analysis.scores import msp
from selgap.checks import Array
from selgap.data.annotations import Annotations
from selgap.pipeline.planning.settings import Witness
from selgap.pipeline.results import Result, attempt, in_class_order, read_split
from selgap.pipeline.store.job import Job
from selgap.predictions import Predictions, locate
from selgap.stages.decompose import rows_of, scores_of

_FEWEST_ROWS = 50
_BLURS = (16, 8, 4, 2, 1, 0.5, 0)  # in logits
_TERMS = witnessed.TERMS[1:]


def run(job: Job[Witness]) -> None:
    attempt(_measure, job)


def _measure(job: Job[Witness]) -> None:
    """The result holds all that `decompose` measured too, so that one table can show both."""
    measured, (rows, population) = Result.load(job.input("result")), rows_of(job)
    tables = _opinions(job, rows)
    if rows.logits is None or not tables or len(rows) < _FEWEST_ROWS:
        note = (
            f"No budget from witnesses: that needs logits, {_FEWEST_ROWS} rows, and votes or "
            "another model on the same rows."
        )
        replace(measured, notes=[*measured.notes, note]).save(job.folder)
        return
    scores, verdict = scores_of(job, rows), _verdict(rows, tables)
    is_alone = job.settings.bootstrap_all  # otherwise the interval is over seeds
    bootstrap = Bootstrap(rows.ids, job.settings.draws if is_alone else 4, population)
    split = partial(witnessed.budget, scores, rows.correct, verdict, verdict.best == rows.labels)
    of_gap = split(bootstrap)
    terms = {f"witnessed_{term}": of_gap[term] for term in _TERMS}
    if job.settings.of_risk:
        of_risk = split(bootstrap, "aurc")
        terms |= {"risk_of_model": of_risk["capacity"], "risk_left": of_risk["left"]}
    places, curves = thinned_places(len(rows)), _curves(rows, scores, verdict)
    further = {f"witnessed_{term}": curve[places] for term, curve in curves.items()}
    further["gap"] = evaluate(scores, rows.correct).curve.gap[places]
    if rows.posterior is not None:
        further |= _approach(rows, rows.posterior, scores)
    replace(
        measured,
        metrics={**measured.metrics, "witnesses": len(tables)}
        | {name: own.value for name, own in terms.items()},
        draws={**measured.draws} | {name: own.draws for name, own in terms.items() if is_alone},
        curves={**measured.curves, **further},
    ).save(job.folder)


def _opinions(job: Job[Witness], rows: Predictions) -> list[Array]:
    """An imported model may hold other rows under the same ids, and is then no witness."""
    split = job.settings.split
    if "annotations" in job.inputs:
        split = Annotations.load(job.input("annotations")).subsets[split].of_split
    shape = None if rows.logits is None else rows.logits.shape
    tables = [] if rows.votes is None else [stack.of_votes(rows.votes)]
    for folder in job.numbered_inputs("witness"):
        other = in_class_order(read_split(folder, split.partition(":")[0]), rows)
        places = locate(rows.ids, other.ids)
        is_same = places.min() >= 0 and np.array_equal(other.labels[places], rows.labels)
        if is_same and other.logits is not None and other.logits[places].shape == shape:
            tables.append(other.logits[places])
    return tables


def _verdict(rows: Predictions, tables: list[Array]) -> stack.Verdict:
    parts = list(folds(msp(rows), 5))
    opinions = [rows.need_logits(), *tables]
    return stack.cross_fitted(opinions, rows.answers, rows.labels, parts, None)[0]


def _curves(rows: Predictions, scores: Array, verdict: stack.Verdict) -> dict[str, Array]:
    """Each term at every coverage."""
    gap, better_score, better_model, left = (
        evaluate(ranking, answers == rows.labels).curve.gap
        for answers, odds in ((rows.answers, verdict.own_odds), (verdict.best, verdict.best_odds))
        for ranking in (scores, odds)
    )
    ranking = (gap - better_score + better_model - left) / 2
    return {"left": left, "ranking": ranking, "capacity": gap - left - ranking}


def _approach(rows: Predictions, posterior: Array, scores: Array) -> dict[str, Array]:
    """The terms under one witness that is the known posterior, blurred less and less."""
    noise = np.random.default_rng(0).normal(size=posterior.shape)
    truth = np.log(np.maximum(posterior, 1e-300))
    each = [_curves(rows, scores, _verdict(rows, [truth + blur * noise])) for blur in _BLURS]
    areas = {f"approach_{term}": np.array([own[term].mean() for own in each]) for term in _TERMS}
    return areas | {"blur": np.array(_BLURS)}
