"""What the pages share: their templates, which escape all that they are given, and their charts."""

import base64
import io
from collections.abc import Callable

import matplotlib as mpl
from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from selgap.report.style import STYLE


def template(name: str) -> Template:
    return Environment(
        loader=PackageLoader("selgap.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    ).get_template(name)


def embedded(chart: Callable[[Axes], None]) -> str:
    """The chart as a PNG in base 64, with its legend above it."""
    with mpl.rc_context(STYLE):
        figure, file = Figure((3.5, 2.7), layout="constrained"), io.BytesIO()
        chart(figure.subplots())
        figure.legend(loc="outside upper right", ncols=2)
        figure.savefig(file, format="png")
    return base64.b64encode(file.getvalue()).decode()
