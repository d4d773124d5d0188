"""What to do next, as far as the measurements support it."""

from collections.abc import Iterator

import numpy as np

from selgap.analysis.score_table import STACKED
from selgap.auditing.findings import Advice, Findings, Witnessed
from selgap.auditing.scoring import FEWEST_ROWS
from selgap.report.rendering import number, with_interval

_ALL_RIGHT = (
    "No row is wrong, so no ranking can be judged. Check that the label is the true class, and "
    "not the model's own prediction."
)
# The remedies that lowered the gap beyond doubt in the preset `remedies`, by model and method.
HELPED = {
    "ranking": {("cnn", "with_tta10"): "averaging the predictions over shifted and mirrored views"},
    "capacity": {
        ("timm_resnet18_frozen", "msp"): "a pretrained backbone",
        (
            "cnn",
            "recommended",
        ): "the recipe `recommended` (a faster rate, averaged weights, 10 views)",
    },
}
_FOR_RANKING, _FOR_CAPACITY = (
    f" In selgap's experiments on images, this helped: {', and '.join(remedies.values())}."
    for remedies in HELPED.values()
)


def advise(findings: Findings) -> list[Advice]:
    if not findings.accuracy:
        first = [Advice("The file", "No row is right. Check how the file was read.")]
    elif findings.accuracy == 1:
        first = [Advice("More validation rows", _ALL_RIGHT)]
    else:
        first = [*_score(findings), *_model_and_labels(findings), *_calibration(findings)]
    return [*_classes(findings), *first, *_rows(findings), *_risks(findings)]


def _classes(findings: Findings) -> Iterator[Advice]:
    if findings.accuracy and (missed := findings.never_found):
        yield Advice(
            "A class that is never found",
            f"The model gets no row of `{missed[0]}` right. A limit on the overall error rate "
            "does not protect that class. Change the model's decision threshold, or train it on "
            "more such rows.",
        )


def _score(findings: Findings) -> Iterator[Advice]:
    (base, own), *others = findings.scores.items()
    better = [(score.eaurc, name, score) for name, score in others if score.clearly_better]
    if own.estimate("auroc").high < 0.5:
        yield Advice(
            "The file", f"`{base}` is higher on errors. If it is an uncertainty, negate it."
        )
    elif better:
        _, name, best = min(better)
        change = best.change
        yield Advice(
            "A better score",
            f"`{name}` removes {-change.value / own.eaurc:.0%} of the gap without training: "
            f"E-AURC changes by {with_interval(change)}."
            + " To certify it, give a promise and --policy-score stacked."
            * (name == STACKED and not (findings.policy and findings.policy.score == STACKED)),
        )
    elif others and own.eaurc and not np.isnan(others[0][1].change.low):
        yield Advice(
            "The score",
            f"No score of these outputs is clearly better than `{base}`. A gain would need more "
            "information, such as an ensemble's." + _FOR_RANKING * (not findings.witnessed),
        )
    if (ties := findings.ties).slack > 0.05 * own.eaurc > 0:
        yield Advice(
            "Finer confidences",
            f"The order within ties could move the AURC by {number(ties.slack)} either way. "
            "Save logits, or more digits.",
        )


def _model_and_labels(findings: Findings) -> Iterator[Advice]:
    own, budget = findings.own, findings.budget
    if findings.witnessed:
        yield from _witnessed(findings.witnessed)
    if not budget:
        aurc = own.metrics["aurc"]
        floor = aurc - own.eaurc
        yield Advice(
            "A better model",
            f"Even a perfect ranking leaves {number(floor)} of the AURC of {number(aurc)}. "
            "Only fewer errors remove that part." + _FOR_CAPACITY * (not findings.witnessed),
        )
        return
    score, model = (budget.terms[term].bracket for term in ("eps_rank", "eps_approx"))
    assert score is not None
    assert model is not None
    text = (
        f"Against a random annotator, a perfect score alone would remove {number(score[0])} to "
        f"{number(score[1])} of AURC, and a perfect model {number(model[0])} to {number(model[1])}."
    )
    if score[0] > model[1]:
        gains = [-s.change.value for s in findings.scores.values() if s.clearly_better]
        attained = "None of the other scores is measurably better than the model's own confidence."
        if gains:
            attained = f"The best score here removes {number(max(gains))}, judged by the labels."
        yield Advice("The score first", f"{text} {attained}")
    elif model[0] > score[1]:
        yield Advice("A better model first", text)
    else:
        yield Advice(
            "More labels", f"{text} These overlap: more votes a row would tell them apart."
        )


def _witnessed(split: Witnessed) -> Iterator[Advice]:
    gap = split.gap.value
    if split.ranking.low > 0:
        yield Advice(
            "Ranking",
            f"A better score would remove {split.ranking.value / gap:.0%} of the gap."
            + _FOR_RANKING,
        )
    if split.capacity.low > 0:
        yield Advice(
            "Capacity",
            f"A better model would remove {split.capacity.value / gap:.0%} of the gap."
            + _FOR_CAPACITY,
        )
    if split.left.value > gap / 2:
        yield Advice(
            "The labels, or better witnesses",
            f"These witnesses leave {min(split.left.value / gap, 1):.0%} of the gap. That is label "
            "noise, or errors that they share with the model. A stronger witness would tell which.",
        )


def _calibration(findings: Findings) -> Iterator[Advice]:
    if not (eces := findings.calibration) or not (tempering := eces.tempering):
        return
    if tempering.change.high < 0:
        yield Advice(
            "Calibration",
            f"A temperature of {tempering.temperature:.3g} takes the ECE from "
            f"{number(eces.before.ece.value)} to {number(tempering.after.ece.value)}.",
        )


def _rows(findings: Findings) -> Iterator[Advice]:
    own, policy = findings.own, findings.policy
    low, high = own.estimate("eaurc").interval
    reachable = policy.uncertified_coverage if policy and len(policy.promises) == 1 else None
    if policy and policy.rule.rows_found is not None:
        yield Advice("More validation rows", "There are too few rows to test the promises.")
    elif policy and reachable is not None and policy.defers_all and not policy.by_group:
        rule = policy.rule
        text = (
            f"A certificate needs at least {rule.rows_needed:,} error-free rows above its "
            f"threshold, or more with errors, and {rule.rows:,} rows were tested."
        )
        if reachable * rule.rows >= rule.rows_needed / 4 or rule.rows < 4 * rule.rows_needed:
            yield Advice("More validation rows", text)
        else:
            yield Advice(
                "A higher risk", f"{text} Even the surest of them err too often for this risk."
            )
    elif (
        policy
        and reachable
        and reachable - policy.coverage > 0.05
        and not (policy.by_group or policy.costs)
    ):
        yield Advice(
            "More validation rows",
            f"These rows meet the risk up to a coverage of {reachable:.0%}, but are enough to "
            f"certify only {policy.coverage:.0%}.",
        )
    elif findings.n < FEWEST_ROWS:
        yield Advice("More validation rows", "So few rows say little.")
    elif high - low > 0.5 * own.eaurc > 0:
        yield Advice(
            "More validation rows",
            f"The gap is only known to lie between {number(low)} and {number(high)}. Four times "
            "the rows would halve that range.",
        )


def _risks(findings: Findings) -> Iterator[Advice]:
    policy, shift = findings.policy, findings.shift
    if policy and not policy.defers_all and not policy.by_group and findings.groups:
        for column, part in findings.groups.columns.items():
            groups = part.groups.items()
            if over := [name for name, g in groups if g.over_risk]:
                yield Advice(
                    "Groups",
                    f"The guarantee is for all rows together. By `{column}`, the risk appears "
                    f"higher for: {', '.join(over[:5])}. Give --per-group to promise it for each.",
                )
    if shift and shift.mmd_p < 0.05:
        yield Advice(
            "Shift",
            f"The outputs differ from the reference's (p = {shift.mmd_p:.3f}), so a threshold "
            "that was certified there has no guarantee here.",
        )
