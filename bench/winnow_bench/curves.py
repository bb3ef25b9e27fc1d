"""Speed against recall, for several methods that are timed in turns."""

import math
import statistics
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import pairwise

from .vecs import Ids

Setting = dict[str, int]
# Searches every query `passes` times. Gives the ids found, and the seconds that it all took.
Search = Callable[[Setting, int], tuple[Ids, float]]

EF_LADDER = [10, 12, 14, 16, 20, 24, 28, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256]
EF_LADDER += [320, 384, 512, 640, 768, 1024, 1536, 2048]
TIMED_SECONDS = 0.25


def recall_of(found: Ids, truth: Ids) -> float:
    k = found.shape[1]
    return float((found[:, :, None] == truth[:, None, :k]).any(axis=1).mean())


@dataclass
class Point:
    setting: Setting
    recall: float
    rates: list[float] = field(default_factory=list)  # Queries a second, once for each round.

    @property
    def rate(self) -> float:
        return statistics.median(self.rates)


@dataclass
class Curve:
    """One method's points along one ladder of settings, in order of rising effort."""

    method: str
    search: Search
    queries: int
    points: list[Point] = field(default_factory=list)

    def climb(
        self, ladder: Iterable[Setting], truth: Ids, top: float, patient: bool = False
    ) -> "Curve":
        """Adds points until recall reaches `top` or, unless `patient`, stops rising."""
        for setting in ladder:
            found, seconds = self.search(setting, 1)
            recall = recall_of(found, truth)
            self.points.append(Point(setting, recall, [self.queries / seconds]))
            stuck = len(self.points) > 3 and recall <= self.points[-4].recall
            if recall >= top or (stuck and not patient):
                break
        return self

    def summary(self) -> list[tuple[Setting, float, int]]:
        return [(p.setting, round(p.recall, 4), round(p.rate)) for p in self.points]

    def bracket(self, recall: float) -> list[Point]:
        """The points on either side of `recall`: one if the first is past it, none if none is."""
        if self.points[0].recall >= recall:
            return self.points[:1]
        return next(([a, b] for a, b in pairwise(self.points) if b.recall >= recall), [])

    def rate_at(self, recall: float) -> float:
        """Interpolated between the logarithms of the rates. 0 if the curve never gets there."""
        around = self.bracket(recall)
        if len(around) < 2:
            return around[0].rate if around else 0
        low, high = around
        share = (recall - low.recall) / (high.recall - low.recall)
        return float(low.rate ** (1 - share) * high.rate**share)

    def time(self, point: Point) -> float:
        seconds = self.search(point.setting, 1)[1]
        if seconds >= 2 * TIMED_SECONDS:  # So long that the caches' state at its start is nothing.
            return self.queries / seconds
        passes = math.ceil(TIMED_SECONDS / seconds)
        return self.queries * passes / self.search(point.setting, passes)[1]


def time_in_turns(curves: list[Curve], recalls: Iterable[float], rounds: int) -> None:
    """Times the points around each recall again, so that a noisy moment falls on all alike."""
    timed = {id(p): (curve, p) for r in recalls for curve in curves for p in curve.bracket(r)}
    for _, point in timed.values():
        point.rates.clear()
    for _ in range(rounds):
        for curve, point in timed.values():
            point.rates.append(curve.time(point))
