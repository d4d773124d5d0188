"""A certified rule for accepting or deferring a model's new predictions."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from pydantic import ValidationError

from selgap.auditing.policies import listing
from selgap.auditing.policies.deciding import decide
from selgap.auditing.policies.stored import StoredPolicy, first_fault
from selgap.auditing.policies.tiers import tier_of
from selgap.checks import Array
from selgap.errors import InputError, naming_keywords
from selgap.files import read_json, write_json
from selgap.readers.formats.sources import Source, several

if TYPE_CHECKING:
    import pandas as pd


class Policy(StoredPolicy):
    """Decides which of a model's new predictions to accept, and which to defer to a person.

    Get one from an audit or a cascade, or from `Policy.load`.

    Attributes
    ----------
    score : str
        The name of the score that ranks the predictions, such as ``"msp"``.
    parameters : mapping
        What was fitted for that score, such as a temperature.
    threshold : float or None
        A row is accepted if its score is at least this. None defers the row.
    by_class : mapping
        Other thresholds, for the rows that are predicted as these classes.
    by_group : mapping or None
        Where the promises hold within each group: each group's own `threshold` and `by_class`.
    guarantee : mapping
        The promises (`risk`, `miss`, `precision` and `least_coverage`), their `delta`, and the
        `coverage` on the `rows` that certified them. A cascade's has its `risk` or `regret`, and
        the `shares` of the rows that its tiers answered.
    later : list of Policy
        A cascade's further tiers. The attributes above are those of its first.

    Examples
    --------
    >>> import selgap
    >>> confidence = [row / 1000 for row in range(1000)]
    >>> rows = {"confidence": confidence, "correct": [value > 0.3 for value in confidence]}
    >>> policy = selgap.audit(rows, risk=0.05).policy
    >>> policy.accept([0.9, 0.1]).tolist()
    [True, False]
    """

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Open a policy that an audit wrote.

        Parameters
        ----------
        path : str or path
            The file, usually ``selgap-audit/policy.json``.
        """
        try:
            return cls.model_validate(read_json("policy", Path(path)))
        except ValidationError as error:
            raise InputError(
                f"{path} is a damaged policy. {first_fault(error)}. Run the audit again."
            ) from None

    def save(self, path: str | PathLike[str]) -> None:
        """Write the policy as JSON, for `Policy.load`, ``selgap apply`` and ``selgap monitor``.

        Parameters
        ----------
        path : str or path
            The file to write.
        """
        write_json("policy", Path(path), self.model_dump())

    def accept(
        self,
        *predictions: Source,
        group: Any = None,
        witness: Source = None,
        classes: Sequence[Any] | None = None,
        tier: int | None = None,
    ) -> Array:
        """Decide on new rows. A row that cannot be scored, as with an empty cell, is deferred.

        Parameters
        ----------
        *predictions : array, dict of arrays, data frame or path
            What the audited file held: logits, probabilities or confidences. An ensemble takes
            one for each member.
        group : value or array, optional
            For a policy by group: each row's group, unless `predictions` has that column.
        witness : source or list of sources, optional
            For the score ``"stacked"``: the witnesses' predictions, in the order of the audit.
        classes : sequence, optional
            The class of each column of an unnamed array, such as ``model.classes_``.
        tier : int, optional
            For a cascade: the tier, from 0, whose predictions these are.

        Returns
        -------
        array of bool
            True for each row to accept, and False for each to defer, or to pass to the next tier.

        Raises
        ------
        InputError
            If the rows have another form than the audited ones: other columns, classes, scale or
            precision.
        """
        with naming_keywords():
            sources = [*predictions, *several(witness)]
            return decide(tier_of(self, tier), sources, group, **_flags(classes)).accepted

    def decide(
        self,
        *predictions: Source,
        spot_check: float | None = None,
        group: Any = None,
        witness: Source = None,
        classes: Sequence[Any] | None = None,
        tier: int = 0,
    ) -> "pd.DataFrame":
        """Each row's `decision`, `score` and `reason`, as ``selgap apply`` writes them.

        Parameters
        ----------
        *predictions, group, witness, classes
            As for `accept`. A cascade takes predictions for each tier from `tier` on, as far as
            you have them, and None for a tier that it skips.
        spot_check : float, optional
            Mark this share of the rows at random, to be labelled for `selgap.monitor`.
        tier : int
            For a cascade: the tier of the first of the `predictions`.
        """
        import pandas as pd

        sources = [*predictions, *several(witness)]
        with naming_keywords():
            listed = listing.applied(self, sources, spot_check, tier, group, **_flags(classes))
        return pd.DataFrame(listed.table)


def _flags(classes: Sequence[Any] | None) -> dict[str, Any]:
    return {} if classes is None else {"classes": tuple(map(str, classes))}
