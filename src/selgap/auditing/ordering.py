"""Putting the rows in an order that owes nothing to the file's, and finding the copies among them.

Every later split takes fixed places, so the order must be as good as random, and in particular say
nothing of the labels.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from selgap.analysis.copies import linked, repeats, row_hashes
from selgap.analysis.scores import msp
from selgap.checks import Array
from selgap.readers.columns.groups import NO_CLUSTER
from selgap.readers.columns.layout import Layout
from selgap.readers.reading import Reading


def shuffled(reading: Reading, others: Sequence[Reading] = ()) -> Array:
    """The rows sorted by content, then shuffled with a seed that is a digest of the outputs.

    Rows with the same outputs can be sorted only by what else they hold, their labels included. So
    they are first shuffled among themselves. Their labels are part of that seed, or a model with
    few distinct outputs would get nearly the same order for every file.
    """
    rows, scores = reading.rows, msp(reading.rows)
    order = np.argsort(scores)
    if (np.diff(scores[order].clip(-1e300, 1e300)) == 0).any():
        outputs = [rows.answers, scores]
        if rows.logits is not None:
            outputs.insert(0, row_hashes(rows.logits))
        order = np.lexsort([*_contents(reading, others), rows.labels, *outputs])
        is_new = np.any([key[order][1:] != key[order][:-1] for key in outputs], axis=0)
        block = np.append(0, np.cumsum(is_new))
        is_tied = np.bincount(block)[block] > 1
        draws = _generator(scores[order], rows.correct[order][is_tied]).random(len(order))
        order = order[np.lexsort([draws, block])]
    return _generator(scores[order]).permutation(order)


def with_clusters(reading: Reading, layout: Layout) -> Reading:
    """Rows that share an id or very exact outputs form a cluster too, unless --cluster has said."""
    count, warnings = len(reading.rows), []
    named = np.arange(count) if reading.clusters is None else linked(reading.clusters)
    if layout.cluster not in (None, NO_CLUSTER):
        return replace(reading, clusters=named if _distinct(named) < count else None)
    first, is_copy = repeats(reading.outputs, reading.kind == "probabilities")
    clusters = linked(np.where(is_copy, first, np.arange(count)), named)
    if reading.ids is not None and layout.cluster is None:
        clusters = linked(clusters, reading.ids)
    if copies := _distinct(named) - _distinct(clusters):
        warnings.append(
            f"{copies:,} of the {count:,} rows are copies of another: they have its id, or exactly "
            f"its outputs. Copies are kept together, so the intervals and any certificate rest on "
            f"{_distinct(clusters):,} distinct rows. If they are separate cases, give --cluster a "
            "column that tells them apart."
        )
    unclear = _distinct(clusters) - _distinct(linked(clusters, first))
    if unclear > max(20, count / 5) and reading.clusters is None and layout.cluster is None:
        warnings.append(
            f"{unclear:,} rows have the same outputs as another. That is normal for trees and for "
            "rounded outputs, so they count as separate cases. If some are copies of one case, "
            "give --cluster a column that names the case."
        )
    warnings = [*reading.warnings, *warnings]
    has_clusters = _distinct(clusters) < count
    return replace(reading, clusters=clusters if has_clusters else None, warnings=warnings)


def _distinct(clusters: Array) -> int:
    return int((clusters == np.arange(len(clusters))).sum())


def _contents(reading: Reading, others: Sequence[Reading]) -> list[Array]:
    rows = reading.rows
    votes = None if rows.votes is None else row_hashes(rows.votes)
    tables = [reading.features, *(witness.table for witness in reading.witnesses)]
    keys = [reading.ids, reading.clusters, reading.losses, votes]
    keys += [row_hashes(table) for table in tables if table is not None]
    keys += [*rows.groups.values(), *rows.scores.values()]
    keys += [key for other in others for key in (msp(other.rows), other.rows.answers)]
    return [key for key in keys if key is not None]


def _generator(scores: Array, *flags: Array) -> np.random.Generator:
    # Coarsely, so that the same predictions in another format give the same order.
    coarse = scores.clip(-6e4, 6e4).astype(np.float16) + np.float16(0)
    digest = hashlib.sha256(b"".join(part.tobytes() for part in (coarse, *flags))).digest()
    return np.random.default_rng(int.from_bytes(digest[:16]))
