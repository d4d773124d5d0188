"""Finding the copies among a dataset's rows, and keeping them out of each other's splits.

A model would otherwise be tested on rows that it was trained on. Labels play no part.
"""

import hashlib
from dataclasses import replace

import numpy as np

from selgap.analysis.copies import repeats
from selgap.checks import Array
from selgap.data.dataset import Dataset, Rows

_CHUNK_ROWS = 512
_MOST_COPIES = 20


def same_images(images: Rows) -> Array:
    """A number for each image, which those with the same pixels share."""
    chunks = np.array_split(np.arange(len(images)), -(-len(images) // _CHUNK_ROWS))
    digests = (hashlib.sha256(image).digest() for rows in chunks for image in images[rows])
    return np.array([int.from_bytes(digest[:7]) for digest in digests])


def same_records(columns: list[Array], numbers: Array) -> Array:
    """A number for each row of a table, which its copies share.

    Separate cases often coincide where a table has few columns with few values. So equal rows
    count as copies only if independent columns would hardly make them equal, or if their `numbers`
    are too precise for that.
    """
    codes = np.column_stack([np.unique(column, return_inverse=True)[1] for column in columns])
    distinct, first, group, sizes = np.unique(
        codes, axis=0, return_index=True, return_inverse=True, return_counts=True
    )
    shares = [np.bincount(column)[column] / len(distinct) for column in distinct.T]
    by_chance = -np.expm1(-len(distinct) * np.prod(shares, axis=0))
    are_too_many = (sizes > 1).sum() > 2 * by_chance.sum()
    is_copy = ((by_chance < 1e-3) | (are_too_many & (sizes <= _MOST_COPIES)))[group]
    if numbers.size:
        is_copy |= repeats(numbers, is_log=False)[1]
    return np.where(is_copy, first[group], np.arange(len(codes)))


def separated(dataset: Dataset) -> Dataset:
    """A split that judges a model keeps one of each row, and nothing is fitted on its copies.

    The test rows are taken out of training. A further split gives way to training instead.
    """
    splits, order = dict(dataset.splits), ["test", "validation", "train"]
    taken: dict[str, Array] = {}
    for name in sorted(splits, key=[*order, *splits].index):
        if (copies := splits[name].copies) is None:
            continue
        kept = np.arange(len(copies))
        if name != "train":
            kept = np.sort(np.unique(copies, return_index=True)[1])
        for other in taken.keys() & (order if name in order else order[1:]):
            kept = kept[~np.isin(copies[kept], taken[other])]
        splits[name], taken[name] = splits[name].take(kept), copies[kept]
    return replace(dataset, splits={k: v for k, v in splits.items() if k in order or len(v.labels)})
