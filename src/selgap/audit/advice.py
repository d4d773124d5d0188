"""What to do next, as far as the measurements support it."""

from collections.abc import Iterator
from typing import NamedTuple

from selgap.audit.scoring import FEWEST_ROWS
from selgap.audit.views import Findings
from selgap.report.text import number, with_interval


class Advice(NamedTuple):
    fix: str
    text: str


def advise(found: Findings) -> list[dict[str, str]]:
    if not found["accuracy"]:
        first = [Advice("The file", "No row is right. Check how the file was read.")]
    elif found["accuracy"] == 1:
        first = [Advice("More validation rows", "No row is wrong, so no ranking can be judged.")]
    else:
        first = [*_score(found), *_model_and_labels(found), *_calibration(found)]
    return [advice._asdict() for advice in (*first, *_rows(found), *_risks(found))]


def _score(found: Findings) -> Iterator[Advice]:
    (base, own), *others = found["scores"].items()
    better = [(score["eaurc"], name, score) for name, score in others if score["clearly_better"]]
    if own["intervals"]["auroc"][1] < 0.5:
        yield Advice(
            "The file", f"`{base}` is higher on errors. If it is an uncertainty, negate it."
        )
    elif better:
        _, name, best = min(better)
        change = best["change"]
        yield Advice(
            "A better score",
            f"`{name}` removes {-change['value'] / own['eaurc']:.0%} of the gap without training: "
            f"E-AURC changes by {with_interval(change['value'], *change['interval'])}.",
        )
    elif others and own["eaurc"]:
        yield Advice(
            "The score",
            f"No score of these outputs is clearly better than `{base}`. A gain would need more "
            "information, such as an ensemble's.",
        )
    if (ties := found["ties"])["slack"] > 0.05 * own["eaurc"] > 0:
        yield Advice(
            "Finer confidences",
            f"The order within ties could move the AURC by {number(ties['slack'])} either way. "
            "Save logits, or more digits.",
        )


def _model_and_labels(found: Findings) -> Iterator[Advice]:
    own, budget = next(iter(found["scores"].values())), found["budget"]
    if not budget:
        floor = own["aurc"] - own["eaurc"]
        yield Advice(
            "A better model",
            f"Even a perfect ranking leaves {number(floor)} of the AURC of {number(own['aurc'])}. "
            "Only fewer errors remove that part.",
        )
        yield Advice(
            "More labels",
            "With one label a row, the gap cannot be split into noise, capacity and ranking. "
            "Several labels a row (--votes) would split it.",
        )
        return
    score, model = (budget[term]["bracket"] for term in ("eps_rank", "eps_approx"))
    text = (
        f"Against a random annotator, a perfect score alone would remove {number(score[0])} to "
        f"{number(score[1])} of AURC, and a perfect model {number(model[0])} to {number(model[1])}."
    )
    if score[0] > model[1]:
        gains = [-s["change"]["value"] for s in found["scores"].values() if s["clearly_better"]]
        attained = f"{number(max(gains))}, on the labels" if gains else "none of it"
        yield Advice("The score first", f"{text} The scores here clearly attain {attained}.")
    elif model[0] > score[1]:
        yield Advice("A better model first", text)
    else:
        yield Advice(
            "More labels", f"{text} These overlap: more votes a row would tell them apart."
        )


def _calibration(found: Findings) -> Iterator[Advice]:
    eces = found["calibration"] or {}
    if "change" in eces and eces["change"]["interval"][1] < 0:
        yield Advice(
            "Calibration",
            f"A temperature of {eces['temperature']:.3g} takes the ECE from "
            f"{number(eces['before']['value'])} to {number(eces['after']['value'])}.",
        )


def _rows(found: Findings) -> Iterator[Advice]:
    own, policy = next(iter(found["scores"].values())), found["policy"]
    low, high = own["intervals"]["eaurc"]
    if policy and policy["threshold"] is None:
        possible = policy["uncertified_coverage"] * policy["rows"] >= policy["rows_needed"] / 4
        text = (
            f"A certificate needs at least {policy['rows_needed']:,} error-free rows above its "
            f"threshold, or more with errors, and {policy['rows']:,} rows were tested."
        )
        if possible or policy["rows"] < 4 * policy["rows_needed"]:
            yield Advice("More validation rows", text)
        else:
            yield Advice(
                "A higher risk", f"{text} Even the surest of them err too often for this risk."
            )
    elif policy and policy["uncertified_coverage"] - policy["coverage"] > 0.05:
        yield Advice(
            "More validation rows",
            f"These rows meet the risk up to a coverage of {policy['uncertified_coverage']:.0%}, "
            f"but are enough to certify only {policy['coverage']:.0%}.",
        )
    elif found["n"] < FEWEST_ROWS:
        yield Advice("More validation rows", "So few say little, and the intervals are too narrow.")
    elif high - low > 0.5 * own["eaurc"] > 0:
        yield Advice(
            "More validation rows",
            f"The gap is only known to lie between {number(low)} and {number(high)}. Four times "
            "the rows would halve that range.",
        )


def _risks(found: Findings) -> Iterator[Advice]:
    policy, shift = found["policy"], found["shift"]
    if policy and policy["threshold"] is not None and found["groups"]:
        for column, part in found["groups"]["columns"].items():
            groups = part["groups"].items()
            if over := [name for name, g in groups if g["risk"]["interval"][0] > policy["risk"]]:
                yield Advice(
                    "Groups",
                    f"The guarantee is for all rows together. By `{column}`, the risk appears "
                    f"higher for: {', '.join(over[:5])}. Certify such a group by itself.",
                )
    if shift and shift["mmd_p"] < 0.05:
        yield Advice(
            "Shift",
            f"The outputs differ from the reference's (p = {shift['mmd_p']:.3f}), so a threshold "
            "that was certified there has no guarantee here.",
        )
