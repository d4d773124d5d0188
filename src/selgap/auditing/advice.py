"""What to do next, as far as the measurements support it."""

from collections.abc import Iterator

import numpy as np

from selgap.analysis.score_table import STACKED
from selgap.auditing.findings import Advice, Findings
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


def advise(findings: Findings, are_images: bool) -> list[Advice]:
    if not findings.accuracy:
        first = [Advice("The file", "No row is right. Check how the file was read.")]
    elif findings.accuracy == 1:
        first = [Advice("More validation rows", _ALL_RIGHT)]
    else:
        first = [*_score(findings), *_causes(findings), *_calibration(findings)]
        first += [_for_images()] if are_images else []
    return [*_witness(findings), *_classes(findings), *first, *_rows(findings), *_risks(findings)]


def _for_images() -> Advice:
    ranking, model = (", and ".join(remedies.values()) for remedies in HELPED.values())
    return Advice(
        "For images",
        f"This was not measured on your rows. In selgap's own experiments, the ranking gained from "
        f"{ranking}. The model gained from {model}.",
    )


def _witness(findings: Findings) -> Iterator[Advice]:
    if better_witness(findings):
        yield Advice("Use the witness", "It does better alone. Audit it in this model's place.")


def better_witness(findings: Findings) -> str:
    """Where a witness alone does better than the model can with all their help."""
    if (policy := findings.policy) and (alone := policy.coverage_of_witnesses):
        name = max(alone, key=alone.__getitem__)
        if alone[name] > policy.coverage + 0.01:
            return (
                f"The witness `{name}` alone certifies more: {alone[name]:.1%} of the rows, "
                f"against this policy's {policy.coverage:.1%}."
            )
    elif (
        not policy and (split := findings.witnessed) and split.alone and STACKED in findings.scores
    ):
        name, own = min(split.alone, key=split.alone.__getitem__), findings.scores[STACKED]
        if split.alone[name] < own.estimate("aurc").low:
            return (
                f"The witness `{name}` alone has a lower risk: an AURC of "
                f"{number(split.alone[name])}, against {number(own.metrics['aurc'])} for this "
                "model with its witnesses' help."
            )
    return ""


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
    used = [each for each in better if not findings.policy or each[1] == findings.policy.score]
    if own.estimate("auroc").high < 0.5:
        yield Advice(
            "The file", f"`{base}` is higher on errors. If lower is surer, give --uncertainty."
        )
    elif used:
        _, name, best = min(used)
        yield Advice(
            "A better score",
            f"`{name}` removes {-best.change.value / own.eaurc:.0%} of the gap without training: "
            f"E-AURC changes by {with_interval(best.change)}."
            + (" The policy uses it." if findings.policy else ""),
        )
    elif not better and others and own.eaurc and not np.isnan(others[0][1].change.low):
        yield Advice("The score", f"No score of these outputs is clearly better than `{base}`.")
    if (ties := findings.ties).slack > 0.05 * own.eaurc > 0:
        yield Advice(
            "Finer confidences",
            f"The order within ties could move the AURC by {number(ties.slack)} either way. "
            "Save logits, or more digits.",
        )


def _causes(findings: Findings) -> Iterator[Advice]:
    aurc = findings.own.metrics["aurc"]
    if not findings.witnessed:
        yield Advice(
            "A better model",
            f"Even a perfect ranking leaves {number(aurc - findings.own.eaurc)} of the AURC of "
            f"{number(aurc)}. Only fewer errors remove that part.",
        )
        return
    risk = findings.witnessed.risk
    fixes = {"A score": risk["ranking"], "A model": risk["model"]}
    gains = {fix: own.value for fix, own in fixes.items() if own and own.low > 0}
    for fix in sorted(gains, key=gains.__getitem__, reverse=True):
        yield Advice(
            "Ranking" if fix == "A score" else "A better model",
            f"{fix} that knew what the witnesses know would remove {gains[fix] / aurc:.0%} of the "
            "risk (AURC).",
        )
    if risk["model"] and (left := risk["left"]) and left.value > aurc / 2:
        yield Advice(
            "A stronger witness",
            f"These witnesses leave {min(left.value / aurc, 1):.0%} of the risk. That is errors "
            "that they share with the model, or wrong labels. A stronger witness would tell which.",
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
                    f"The guarantee is for all rows together. By `{column}`, a promise "
                    f"seems to fail for: {', '.join(over[:5])}. Give --per-group to promise it for "
                    "each.",
                )
    if shift and shift.mmd_p < 0.05:
        yield Advice(
            "Shift",
            f"The outputs differ from the reference's (p = {shift.mmd_p:.3f}), so a threshold "
            "that was certified there has no guarantee here.",
        )
