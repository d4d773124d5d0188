"""Refusing a batch that repeats earlier rows, as cumulative and rolling exports do."""

import hashlib
from collections import Counter

import numpy as np

from selgap.auditing.monitoring.observing import Observed, ids_in
from selgap.readers.columns.layout import Layout

_FEW = 10  # repeated rows that may be chance


class EarlierRows:
    """Ids may start again in each batch, and coarse scores recur. So chance is allowed for."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._digests: dict[bytes, str] = {}
        self._pairs: set[tuple[str, float]] = set()
        self._scores: Counter[float] = Counter()
        self._recurring = 0

    def add(self, rows: Observed) -> None:
        ranking = rows.cases.ranking
        digest, scores = hashlib.sha256(np.sort(ranking).tobytes()).digest(), ranking.tolist()
        if digest in self._digests and len(set(scores)) >= 2 * _FEW:
            rows.sheet.fail(
                f"it holds the rows of {self._digests[digest]}, which would count twice. Give one."
            )
        self._digests[digest] = rows.sheet.name
        ids = ids_in(rows.sheet, self._layout)
        if count := self._by_id(ids, scores) if ids else self._by_score(Counter(scores)):
            rows.sheet.fail(
                f"about {count:,} of its rows are in an earlier batch too, and would count twice. "
                "Give each row once. Of cumulative exports, give the newest, and cut it by --date."
            )

    def _by_id(self, ids: list[str], scores: list[float]) -> int:
        pairs = set(zip(ids, scores, strict=True))
        shuffled = zip(ids, np.random.default_rng(0).permutation(scores).tolist(), strict=True)
        count, chance = len(pairs & self._pairs), len(self._pairs.intersection(shuffled))
        self._pairs |= pairs
        return count if count > 2 * _FEW + 1.5 * chance else 0

    def _by_score(self, scores: Counter[float]) -> int:
        """Only where hardly any score recurs, within this batch and within the earlier ones."""
        earlier, shared = len(self._scores), scores.keys() & self._scores.keys()
        recurring = {score for score, count in scores.items() if count > 1}
        are_fine = len(recurring) <= 0.02 * len(scores) and self._recurring <= 0.02 * earlier
        self._recurring += sum(self._scores[score] < 2 for score in shared | recurring)
        self._scores.update(scores)
        is_many = len(shared) > _FEW + 0.2 * min(earlier, len(scores))
        return len(shared) if are_fine and is_many else 0
