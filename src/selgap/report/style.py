"""The one style of every figure, and the curves that the report and the audit both draw."""

from typing import Any

from matplotlib.axes import Axes

from selgap.checks import Array

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#555555"
LETTERS_AN_INCH = 16.5  # of a title or legend, on average
LINE_INCHES = 0.125
STYLE: dict[Any, Any] = {
    "font.size": 7.5,
    "axes.titlesize": 7.5,
    "legend.fontsize": 7,
    "legend.title_fontsize": 7,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "lines.linewidth": 1.2,
    "legend.frameon": False,
    "legend.handlelength": 1.6,
    "legend.labelspacing": 0.25,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,
    "text.parse_math": False,
}


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def draw_curve(
    axes: Axes, coverage: Array, accuracy: Array, oracle: Array, shade: str, name: str | None
) -> None:
    axes.fill_between(coverage, accuracy, oracle, color=shade, alpha=0.13, linewidth=0)
    axes.plot(coverage, oracle, color=shade, linestyle="--", linewidth=0.8)
    axes.plot(coverage, accuracy, color=shade, label=name)
    axes.set(xlabel="Coverage", ylabel="Selective accuracy", xlim=(0, 1))


def draw_reliability(
    axes: Axes, rows: Array, sure: Array, right: Array, shade: str, name: str
) -> None:
    """From each bin's sums. A marker's area follows its bin's share of the rows."""
    filled = rows > 0
    points = sure[filled] / rows[filled], right[filled] / rows[filled]
    axes.plot(*points, color=shade, linewidth=0.8, label=name)
    axes.scatter(*points, 2 + 50 * rows[filled] / rows.sum(), shade, lw=0, clip_on=False)
    axes.set(xlabel="Confidence", ylabel="Accuracy", xlim=(0, 1), ylim=(-0.03, 1.03))
