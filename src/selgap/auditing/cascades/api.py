"""`selgap.cascade`, on which the command is a thin layer."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from selgap.auditing.api import in_python
from selgap.auditing.cascades import presentation, run
from selgap.auditing.cascades.findings import CascadeFindings
from selgap.auditing.cascades.reading import read_tiers
from selgap.auditing.decisions.cascades import MOST_TIERS
from selgap.auditing.decisions.kinds import REGRET, RISK
from selgap.auditing.decisions.promises import PromiseFlags
from selgap.auditing.policies.policy import Policy
from selgap.errors import InputError
from selgap.files import Json, refuse_overwriting, to_json, write_text
from selgap.readers.columns.groups import by_model
from selgap.readers.columns.layout import layout_of
from selgap.readers.formats.sources import Source, path_of, several, sheet_of
from selgap.report.rendering import laid_out

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FLAGS = (
    *(
        "label",
        "predicted",
        "confidence",
        "uncertainty",
        "correct",
        "id",
        "columns",
        "kind",
        "classes",
    ),
    *("label_base", "outside", "judge", "grade", "where", "cluster", "top_tokens", "judge_cut_off"),
    *("trust_reading", "max_gb"),
)


@dataclass(frozen=True, repr=False)
class Cascade:
    """What `selgap.cascade` returns. Printing it gives the summary.

    Attributes
    ----------
    policy : Policy
        Its `accept` takes a `tier`.
    """

    _findings: CascadeFindings
    policy: Policy
    _inputs: Sequence[Path]

    def to_dict(self) -> Json:
        """Every finding, as ``selgap cascade --json`` prints them."""
        return json.loads(to_json("cascade", laid_out(self._findings)))

    def plot(self) -> "Figure":
        """Cost against errors, as a matplotlib figure."""
        from matplotlib.figure import Figure

        figure = Figure((5, 4), layout="constrained")
        presentation.chart(self._findings, axes := figure.subplots())
        axes.legend()
        return figure

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write ``cascade.html``, ``cascade.json`` and ``policy.json``, and return their paths.

        Parameters
        ----------
        folder : str or path
            It is made if it does not exist.
        """
        if Path(folder).is_file():
            raise InputError(f"{folder} is a file. Give --out a folder.")
        paths = [Path(folder, name) for name in ("cascade.html", "cascade.json", "policy.json")]
        refuse_overwriting(paths, self._inputs)
        write_text(paths[0], presentation.page(self._findings))
        write_text(paths[1], to_json("cascade", laid_out(self._findings)))
        self.policy.save(paths[2])
        return paths

    def __repr__(self) -> str:
        return presentation.summary(self._findings)


def cascade(
    tiers: Sequence[Source],
    *,
    prices: Sequence[float | str] | None = None,
    review_cost: float | None = None,
    risk: float | None = None,
    regret: float | None = None,
    delta: float = 0.1,
    labels: Source = None,
    models: str | None = None,
    out: str | PathLike[str] | None = None,
    **flags: Any,
) -> Cascade:
    """Let a cheap model answer where it is sure, and pass the rest on, with one guarantee.

    Parameters
    ----------
    tiers : list of paths, data frames or dicts of arrays
        Each model's predictions for the same rows, in the order in which they would be asked.
    prices : list of float or str
        What each tier costs for a row: a number, a column of its file, or ``"0.002*tokens"``.
    review_cost : float, optional
        What a person costs for a row. `risk` needs it.
    risk : float, optional
        Promise that at most this share of the automatic answers are wrong.
    regret : float, optional
        Nobody reviews. Promise that on at most this share of all rows, an earlier tier answers
        wrongly where the last would not. Without labels, the last tier's answers stand in.
    delta : float
        The chance that the promise fails.
    labels : source, optional
        The labels, if no tier's file has them.
    models : str, optional
        In a long table, the column that names each row's tier, in the order of their first rows.
    out : path, optional
        A folder to save the result in.
    **flags
        How to read the files, as for `selgap.audit`. Each holds where a file has that column.

    Returns
    -------
    Cascade
        With `policy`, `to_dict`, `plot` and `save`.

    Raises
    ------
    InputError
        If the data or a keyword is wrong, or if no cascade can keep the promise.

    Examples
    --------
    >>> import numpy as np, selgap
    >>> rng = np.random.default_rng(0)
    >>> sure = rng.beta(2, 0.5, 5000), rng.beta(9, 0.3, 5000)
    >>> small, large = ({"confidence": own, "correct": rng.random(5000) < own} for own in sure)
    >>> result = selgap.cascade([small, large], prices=[1, 9], review_cost=50, risk=0.05)
    >>> result.policy.accept([0.987654, 0.312345], tier=0).tolist()
    [True, False]
    """
    if unknown := flags.keys() - {*_FLAGS}:
        raise InputError(f"There is no keyword `{min(unknown)}`. It takes: {', '.join(_FLAGS)}.")
    with in_python():
        result = certified(several(tiers), locals() | flags)
        if out is not None:
            result.save(out)
        return result


@threadpool_limits.wrap(1)
def certified(sources: Sequence[Source], keywords: Mapping[str, Any]) -> Cascade:
    limits = {
        kind: keywords[kind.flag] for kind in (RISK, REGRET) if keywords[kind.flag] is not None
    }
    review_cost, layout = keywords["review_cost"], layout_of(keywords)
    if len(limits) != 1:
        raise InputError("Give --risk, with a person at the end, or else --regret, with none.")
    if (review_cost is None) == (RISK in limits):
        raise InputError("--risk needs --review-cost, and --regret has no review to pay for.")
    (promise,) = PromiseFlags(limits, review_cost, keywords["delta"]).promises(int)
    sheets = [sheet_of(own, f"tier {at}", layout.max_gb) for at, own in enumerate(sources)]
    if keywords["models"]:
        sheets = [own for sheet in sheets for own in by_model(sheet, keywords["models"])]
    if not 2 <= len(sheets) <= MOST_TIERS:
        raise InputError(f"A cascade has 2 to {MOST_TIERS} tiers, and you gave {len(sheets)}.")
    given = keywords["prices"]
    prices = (
        [] if given is None else [given] if isinstance(given, str | int | float) else list(given)
    )
    if len(prices) != len(sheets):
        raise InputError(
            f"There are {len(sheets)} tiers and {len(prices)} prices. Give each tier its price."
        )
    tiers = read_tiers(sheets, prices, layout, keywords["labels"], REGRET in limits)
    inputs = [path for source in (*sources, keywords["labels"]) if (path := path_of(source))]
    return Cascade(*run.cascade(tiers, promise, review_cost, keywords["delta"]), inputs)
