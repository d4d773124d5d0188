"""The sentences that tell the reader of a table how to read its numbers."""

from collections import defaultdict

from selgap.analysis.intervals import FEWEST_ERRORS
from selgap.pipeline.outputs.series import label, results
from selgap.pipeline.planning.outputs import Series

SPREADS = {
    "interval": (
        "Each value is the mean over the seeds, with its 95% interval. For a single model or "
        "ensemble, the interval comes from resampling the examples instead."
    ),
    "sd": (
        "Each value is the mean over the seeds, with their standard deviation (SD). A single "
        "model or ensemble has none."
    ),
}
MEANS = "Each value is the mean over the seeds. The CSV file also gives its 95% interval."
BOLD = (
    "Bold marks the best {} on the same examples, and any that no other measurably beats: the 95% "
    "interval of the difference must exclude zero or, for a metric that is not resampled, the two "
    "intervals must not overlap."
)
BRACKETS = (
    "Estimates from a few human votes are biased. Parentheses give the range that allows for this."
)
LEADERBOARD = (
    "Rows with the same data and model are sorted by {}, best first. Its change from a baseline "
    "has a 95% interval over both examples and seeds. The cost is the number of trainings, and "
    "then of forward passes for each example. The CSV file has every metric and change."
)
VERDICTS = (
    "A claim holds where the 95% interval of the change lies wholly on the claim's side, and "
    "fails where it lies wholly on the other. The interval comes from resampling the examples, "
    "and the seeds where there are several. A single ensemble is assumed to vary as much as the "
    f"mean of the seeds that it is compared with. With fewer than {FEWEST_ERRORS} errors, the "
    "interval covers every change that the two values' own intervals allow. The intervals are "
    "not corrected for the number of tests."
)


def bold(group: list[Series]) -> str:
    by_method = len({series.cell.method for series in group}) > 1
    return BOLD.format("method of each model" if by_method else "model")


def notes(group: list[Series]) -> list[str]:
    """Why a series was not run, and what the jobs had to say. Series with one note share it."""
    not_run, noted = [], defaultdict(list)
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
            noted[note].append(label(series))
    return not_run + [f"{'; '.join(dict.fromkeys(own))}: {note}" for note, own in noted.items()]
