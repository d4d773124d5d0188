"""A figure's legends. They lie outside the axes, and are broken into lines that fit."""

import textwrap

from matplotlib.artist import Artist
from matplotlib.figure import Figure, SubFigure
from matplotlib.transforms import offset_copy

from selgap.pipeline.outputs.canvas import Canvas
from selgap.pipeline.planning.outputs import Panel
from selgap.report.style import GREY, LETTERS_AN_INCH

_VALUES = {"curves": "E-AURC", "reliability": "ECE"}
_VALUES |= dict.fromkeys(("budget", "bound", "witnessed"), "Area")
_HANDLE_INCHES = 0.3


def of_row(strip: SubFigure, canvases: dict[str, Canvas], row: list[Panel], width: float) -> int:
    """Add one legend if the panels show the same things, else one each. Count the lines."""
    labelled = {
        letter: (canvas, panel.plot, *canvas.axes.get_legend_handles_labels())
        for (letter, canvas), panel in zip(canvases.items(), row, strict=True)
        if canvas.axes.get_legend_handles_labels()[0]
    }
    if len({(_VALUES.get(plot), *names) for _, plot, _, names in labelled.values()}) == 1:
        _, plot, handles, names = next(iter(labelled.values()))
        sharing = [canvases[letter] for letter in labelled]
        entries = dict(zip((_text(name, sharing) for name in names), handles, strict=True))
        title = _VALUES.get(plot)
        if title and len(row) > 1:
            title += " in " + ", ".join(f"({letter})" for letter in labelled)
        return _below(strip, entries, width, title)
    lines = 0
    for canvas, plot, handles, names in labelled.values():
        texts = [_wrapped(_text(name, [canvas]), width / len(row) - 0.15) for name in names]
        # A fixed distance under the axis label, where it can cover no curve.
        under = offset_copy(canvas.axes.transAxes, strip.get_figure(True), -0.28, -0.4)
        canvas.axes.legend(
            handles,
            texts,
            title=_VALUES.get(plot),
            loc="upper left",
            bbox_to_anchor=(0, 0),
            bbox_transform=under,
            alignment="left",
            borderaxespad=0,
            borderpad=0,
        ).get_title().set_color(GREY)
        lines = max(lines, 1 + sum(text.count("\n") + 1 for text in texts))
    return lines


def of_styles(figure: Figure, canvases: list[Canvas], width: float) -> int:
    """Add the legend that explains dashes and shades for the whole figure. Count its lines."""
    keys = {text: handle for canvas in canvases for text, handle in canvas.keys.items()}
    return _below(figure, keys, width) if keys else 0


def _below(
    owner: Figure | SubFigure, entries: dict[str, Artist], width: float, title: str | None = None
) -> int:
    texts = [_wrapped(text, width) for text in entries]
    inches = [len(text) / LETTERS_AN_INCH + _HANDLE_INCHES for text in texts]
    columns = len(texts) if sum(inches) < width else max(1, int(width / max(inches)))
    legend = owner.legend(
        entries.values(), texts, loc="outside lower center", ncols=columns, title=title, borderpad=0
    )
    legend.get_title().set_color(GREY)
    return -(-sum(text.count("\n") + 1 for text in texts) // columns) + bool(title) + 1


def _text(name: str, canvases: list[Canvas]) -> str:
    values = [canvas.values[name] for canvas in canvases if name in canvas.values]
    return f"{name}: {', '.join(values)}" if values else name


def _wrapped(text: str, inches: float) -> str:
    return textwrap.fill(text, max(int((inches - _HANDLE_INCHES) * LETTERS_AN_INCH), 8))
