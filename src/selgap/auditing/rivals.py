"""Whether to ship another model in place of the first: each is certified, and they are compared."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import bdtrc, ndtri

from selgap.analysis.intervals import Estimate
from selgap.auditing import guarantee
from selgap.auditing.certifying import Certified
from selgap.auditing.findings import Rival
from selgap.checks import Array
from selgap.readers.reading import Reading

_MOST_PARTS = 200


def like(first: Reading, other: Reading) -> Reading:
    """The other model's rows, in the first's clusters and groups."""
    rows = replace(other.rows, groups=first.rows.groups)
    return replace(other, rows=rows, clusters=first.clusters)


def compared(first: Reading, ours: Certified, other: Reading, theirs: Certified) -> Rival:
    """On the rows that certified both."""
    rows, here, there = np.intersect1d(ours.rows, theirs.rows, return_indices=True)
    accepted = np.array([ours.accepted[here], theirs.accepted[there]])
    passes = accepted & ~np.array([first.rows.correct[rows], other.rows.correct[rows]])
    parts = {
        f"the class `{n}`": first.rows.labels[rows] == at for at, n in enumerate(first.classes)
    }
    for column, members in first.rows.groups.items():
        parts |= {
            f"the {column} `{name}`": members[rows] == name
            for name in np.unique(members[rows])[:_MOST_PARTS]
        }
    summary = guarantee.summary(theirs, other.classes)
    return Rival(other.name, summary, _change(accepted), list(_worse(parts, accepted, passes)))


def _change(accepted: Array) -> Estimate:
    """The interval of Bonett and Price (2012), which also suits few discordant rows."""
    gained, lost, rows = (
        (accepted[1] > accepted[0]).sum(),
        (accepted[1] < accepted[0]).sum(),
        accepted.shape[1],
    )
    up, down = (gained + 1) / (rows + 2), (lost + 1) / (rows + 2)
    half = ndtri(0.975) * np.sqrt((up + down - (up - down) ** 2) / (rows + 2))
    return Estimate((gained - lost) / rows, (up - down - half, up - down + half), "rows")


def _worse(parts: dict[str, Array], accepted: Array, passes: Array) -> Iterator[str]:
    """By sign tests that share 5%, so that two equal models rarely differ anywhere."""
    for name, rows in parts.items():
        for what, (ours, theirs) in {
            "go to review": ~accepted[:, rows],
            "are errors that get through": passes[:, rows],
        }.items():
            more, fewer = (theirs > ours).sum(), (theirs < ours).sum()
            if bdtrc(more - 1, more + fewer, 0.5) < 0.05 / (2 * len(parts)):
                now, before = f"{theirs.mean():.1%}", f"{ours.mean():.1%}"
                yield f"In {name}, {now} of the rows {what}, against {before}."
