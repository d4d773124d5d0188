"""The sentences that tell the reader of a table how to read its numbers."""

from collections import defaultdict

from selgap.pipeline.outputs.series import label, results, varying
from selgap.pipeline.planning.outputs import Series

MEANS = "Values are means over the seeds."
DEVIATION = "\N{PLUS-MINUS SIGN} gives the standard deviation of the seeds."
INTERVALS = {
    "seeds": "With several seeds, brackets give the 95% interval over them.",
    "rows": "For one model or ensemble, brackets give the 95% interval over the examples.",
}
BRACKETS = "Parentheses give the range that allows for the bias of a few human votes."
CHANGES = "A change has a paired 95% interval, over the examples and any seeds."
COST = "The cost is in trainings, and in forward passes per example."
VERDICTS = [
    "A claim holds where the 95% interval of the change lies wholly on its side, and fails where "
    "it lies wholly on the other.",
    "The intervals are over the examples and any seeds, and are not corrected for the number of "
    "tests.",
]
AGREEMENT = (
    "A value agrees if it differs from ours by at most its rounding plus a 95% margin, and else it "
    "differs. The margin allows for our seeds and for five of the paper's that vary alike. For one "
    "model or ensemble, it is our interval. Where the margin is over a quarter of the published "
    "value, agreement is undecided."
)
NEAREST = (
    "A nearest public model was trained or run by others, under another recipe. It is no "
    "reproduction, and gets no verdict."
)
THESIS = 'Values from the source "thesis" are in the first author\'s thesis, and not the paper.'


def bold(group: list[Series]) -> str:
    by_method = len({series.cell.method for series in group}) > 1
    among = "each model's methods" if by_method else "the models"
    return f"Bold marks the best mean among {among} on the same examples."


def rank(metric: str, ranked: int, columns: int) -> str:
    some = f", over the {ranked} of {columns} columns in which all ran" if ranked < columns else ""
    return f"The mean rank is by {metric}, with 1 the best{some}."


def notes(group: list[Series]) -> list[str]:
    """Why a series was not run, and what the jobs had to say. Series with one note share it."""
    not_run, noted = [], defaultdict(list)
    parts = varying(group) or ["method"]
    for series in group:
        if series.not_run:
            method, model = series.titles["method"], series.titles["model"]
            not_run.append(f"{method} was not run on {model}. {series.not_run}")
            continue
        by_opening: dict[str, str] = {}  # since each seed may state another share
        for note in (series.note, *(note for result in results(series) for note in result.notes)):
            if note:
                by_opening.setdefault(note.partition(":")[0], note)
        for note in by_opening.values():
            noted[note].append(series)
    return not_run + [f"{_subject(own, group, parts)}: {note}" for note, own in noted.items()]


def _subject(noted: list[Series], group: list[Series], parts: list[str]) -> str:
    """The fewest titles that tell these series from the others."""
    ran = [series for series in group if series.results]
    for keys in (["method"], ["model"], ["dataset"], ["method", "model"], ["method", "dataset"]):
        titles = {key: dict.fromkeys(series.titles[key] for series in noted) for key in keys}
        if sum(all(own.titles[key] in titles[key] for key in keys) for own in ran) == len(noted):
            return " on ".join("; ".join(own) for own in titles.values())
    return "; ".join(dict.fromkeys(label(series, parts) for series in noted))
