"""`selgap.monitor` and `selgap.renew`, on which the commands are thin layers."""

from collections.abc import Callable, Mapping
from os import PathLike
from typing import Any, get_args

from selgap.auditing.monitoring import renewal, watch
from selgap.auditing.monitoring.batches import MonitoredBatch
from selgap.auditing.monitoring.observing import NewRows
from selgap.auditing.monitoring.status import Status
from selgap.auditing.policies.policy import Policy
from selgap.errors import InputError, naming_keywords
from selgap.readers.columns.dates import Period
from selgap.readers.columns.layout import layout_of
from selgap.readers.formats.sources import Source, several

_FLAGS = (
    *("label", "correct", "group", "cluster", "predicted", "confidence"),
    *("id", "columns", "classes", "kind", "max_gb"),
)


def monitor(
    policy: Policy | str | PathLike[str],
    batches: Source,
    *,
    labels: Source = None,
    date: str | None = None,
    every: Period = "day",
    alpha: float = 0.05,
    min_shift: float = 0,
    **flags: Any,
) -> Status:
    """Check that a policy still keeps its promises. It is safe to look every day.

    Parameters
    ----------
    policy : Policy or path
        The policy that decided on these rows.
    batches : path, data frame or dict of arrays, or a list of them
        All the batches since it was certified, the oldest first: the model's predictions, or what
        `Policy.decide` made of them. Labels may be missing on any or all rows.
    labels : source or list of sources, optional
        Labels that arrived late. They are joined by id.
    date : str, optional
        A column of dates, by which a long table is cut into batches.
    every : {"day", "week", "month", "year"}
        The length of those batches.
    alpha : float
        The chance of ever giving a false `violated`.
    min_shift : float
        Ignore smaller changes in the accepted share, or in a share of the scores.
    **flags
        `label`, `correct`, `group`, `cluster`, `predicted`, `confidence`, `id`, `columns`,
        `classes`, `kind` and `max_gb`, as for `selgap.audit`.

    Returns
    -------
    Status
        With the `verdict`, its `explanation`, and `to_dict`.

    Examples
    --------
    >>> import numpy as np, selgap
    >>> rng = np.random.default_rng(0)
    >>> def rows(flaw):
    ...     confidence = rng.random(2000)
    ...     return {"confidence": confidence, "correct": rng.random(2000) < confidence - flaw}
    >>> policy = selgap.audit(rows(0), risk=0.1).policy
    >>> selgap.monitor(policy, [rows(0), rows(0.2)]).verdict
    'violated'
    """
    with naming_keywords():
        return watched(policy, batches, locals() | _known(flags))[2]


def renew(
    policy: Policy | str | PathLike[str],
    batches: Source,
    *,
    labels: Source = None,
    date: str | None = None,
    every: Period = "day",
    alpha: float = 0.05,
    min_shift: float = 0,
    **flags: Any,
) -> Policy:
    """After an alarm, certify a new policy with the same promises, on the later spot checks.

    Parameters
    ----------
    policy, batches, labels, date, every, alpha, min_shift, **flags
        As for `selgap.monitor`. The batches up to the alarm do not certify.

    Returns
    -------
    Policy
        It has the same score, and new thresholds.

    Raises
    ------
    InputError
        If the spot checks are too few. The message says about how many more it needs.

    Examples
    --------
    >>> import numpy as np, selgap
    >>> rng = np.random.default_rng(0)
    >>> def rows(power):
    ...     confidence = rng.random(5000)
    ...     return {"confidence": confidence, "correct": rng.random(5000) < confidence**power}
    >>> policy = selgap.audit(rows(0.5), risk=0.1).policy
    >>> selgap.renew(policy, [rows(1), rows(1)]).threshold > policy.threshold
    True
    """
    with naming_keywords():
        return renewal.renewed(*watched(policy, batches, locals() | _known(flags))).policy


def watched(
    policy: Policy | str | PathLike[str],
    sources: Source,
    keywords: Mapping[str, Any],
    progress: Callable[[str], None] = lambda _: None,
) -> tuple[Policy, list[MonitoredBatch], Status]:
    if keywords["every"] not in get_args(Period):
        raise InputError(
            f"--every is {keywords['every']!r}, but it must be one of {get_args(Period)}."
        )
    if keywords["every"] != "day" and keywords["date"] is None:
        raise InputError("--every cuts a file by its dates. Name their column with --date.")
    loaded, layout = (
        policy if isinstance(policy, Policy) else Policy.load(policy),
        layout_of(keywords),
    )
    flags = {flag: getattr(layout, flag) for flag in _FLAGS if getattr(layout, flag)}
    new = NewRows(
        several(sources), several(keywords["labels"]), keywords["date"], keywords["every"], flags
    )
    batches = watch.read(loaded, new, progress)
    return (
        loaded,
        batches,
        watch.status_of(loaded, batches, keywords["alpha"], keywords["min_shift"]),
    )


def _known(flags: Mapping[str, Any]) -> dict[str, Any]:
    if unknown := flags.keys() - {*_FLAGS}:
        raise InputError(f"There is no keyword `{min(unknown)}`. It takes: {', '.join(_FLAGS)}.")
    return dict(flags)
