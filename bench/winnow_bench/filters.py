"""Attributes and deletions for a data set, filters on them, and the true answers under each."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .server import K
from .vecs import Floats, Ids

SHARES = (0.001, 0.01, 0.1, 0.5)
NEIGHBOURHOOD = 100
FAR = "Not near the query"
_CHUNK_ROWS = 10_000

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Filter:
    """Each member has an entry for each query."""

    conditions: list[str]
    bitmaps: NDArray[np.uint8]  # Of the live rows that match, the least bit first.
    truth: Ids
    shares: list[float]  # Of the live rows.

    def passes(self, found: Ids) -> bool:
        """Whether all that the first queries found is live and matches."""
        bytes_ = np.take_along_axis(self.bitmaps[: len(found)], found >> 3, axis=1)
        return bool((bytes_ >> (found & 7) & 1).all())


class Workload:
    """`price` is in no order, `cluster` is given, and a random third of the rows is not live."""

    def __init__(self, base: Floats, queries: Floats, cluster: Ids) -> None:
        self._rng = np.random.default_rng(1)
        self.price = self._rng.permutation(len(base))
        self.cluster = cluster
        self.live = self._rng.permutation(len(base)) >= len(base) // 3
        self._distances = np.empty((len(queries), len(base)))  # Less each query's own square.
        for start in range(0, len(base), _CHUNK_ROWS):
            rows = base[start : start + _CHUNK_ROWS].astype(np.float64)
            squares = (rows * rows).sum(axis=1)
            self._distances[:, start : start + _CHUNK_ROWS] = squares - 2 * (queries @ rows.T)

    def filters(self) -> Iterator[tuple[str, Filter]]:
        for share in SHARES:
            yield f"{share * 100:g}%", self._solve(self._ranges(share))
        yield FAR, self._solve(self._far_clusters())

    def _ranges(self, share: float) -> Iterator[tuple[str, Mask]]:
        """Another for each query, so that nothing is gained by remembering one."""
        prices = np.sort(self.price[self.live])
        count = max(round(share * len(prices)), K)
        for first in self._rng.integers(len(prices) - count + 1, size=len(self._distances)):
            low, high = prices[first], prices[first + count - 1]
            yield f"price BETWEEN {low} AND {high}", (self.price >= low) & (self.price <= high)

    def _far_clusters(self) -> Iterator[tuple[str, Mask]]:
        live = np.flatnonzero(self.live)
        for distances in self._distances:
            nearest = live[np.argpartition(distances[live], NEIGHBOURHOOD)[:NEIGHBOURHOOD]]
            near = np.unique(self.cluster[nearest])
            yield f"cluster NOT IN ({','.join(map(str, near))})", ~np.isin(self.cluster, near)

    def _solve(self, cases: Iterator[tuple[str, Mask]]) -> Filter:
        conditions, bitmaps, truth, shares = [], [], [], []
        for (condition, passes), distances in zip(cases, self._distances, strict=True):
            rows = np.flatnonzero(passes & self.live)
            conditions.append(condition)
            bitmaps.append(np.packbits(passes & self.live, bitorder="little"))
            truth.append(rows[np.argpartition(distances[rows], K - 1)[:K]])
            shares.append(len(rows) / int(self.live.sum()))
        return Filter(conditions, np.array(bitmaps), np.array(truth), shares)
