"""Speed against recall, for several methods that are timed in turns."""

import math
import statistics
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from .vecs import Ids

Setting = dict[str, int]
# Searches every query `passes` times. Gives the ids found, and the seconds that it all took.
Search = Callable[[Setting, int], tuple[Ids, float]]

EF_LADDER = [10, 12, 14, 16, 20, 24, 28, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256]
EF_LADDER += [320, 384, 512, 640, 768, 1024, 1536, 2048]
EFFORT_LADDER = [1, 2, 3, 4, 6, 8, *EF_LADDER]  # winnow's, whose `ef` may be below k.
TIMED_SECONDS = 0.25
HOPELESS = 2.5  # A peer that is this many times slower than another is timed only once.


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

    @staticmethod
    def of(points: list[Point]) -> "Curve":
        """Of points that were measured elsewhere, and cannot be timed again."""

        def search(setting: Setting, passes: int) -> tuple[Ids, float]:
            raise NotImplementedError

        return Curve("", search, 0, points)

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

    def climb_efforts(self, truth: Ids, top: float, least: int = 1) -> "Curve":
        """Up winnow's ladder, leaving out each setting with the recall of the one before."""
        for ef in (ef for ef in EFFORT_LADDER if ef >= least):
            self.climb([{"ef": ef}], truth, top)
            if len(self.points) > 1 and self.points[-1].recall == self.points[-2].recall:
                self.points.pop()
            if self.points[-1].recall >= top:
                break
        return self

    def while_faster(self, ladder: Iterable[Setting], rate: float) -> Iterator[Setting]:
        """A ladder for `climb` that ends with the first point that is slower than `rate`."""
        for setting in ladder:
            yield setting
            if self.points[-1].rate < rate:
                return

    def summary(self) -> list[tuple[Setting, float, int]]:
        return [(p.setting, round(p.recall, 4), round(p.rate)) for p in self.points]

    def bracket(self, recall: float) -> list[Point]:
        """The points on either side of `recall`: one if the first is past it, none if none is."""
        if self.points[0].recall >= recall:
            return self.points[:1]
        return next(([a, b] for a, b in pairwise(self.points) if b.recall >= recall), [])

    def weights(self, recall: float) -> list[tuple[Point, float]]:
        """The bracket, with each point's share in a figure at `recall`."""
        around = self.bracket(recall)
        if len(around) < 2:
            return [(point, 1) for point in around]
        low, high = around
        share = (recall - low.recall) / (high.recall - low.recall)
        return [(low, 1 - share), (high, share)]

    def rate_at(self, recall: float) -> float:
        """Interpolated between the logarithms of the rates. 0 if the curve never gets there."""
        factors = [point.rate**share for point, share in self.weights(recall)]
        return float(math.prod(factors)) if factors else 0

    def level_for(self, recall: float) -> float:
        """Where another is compared with it: at `recall`, unless its least effort is past that."""
        return max(recall, self.points[0].recall)

    def time(self, point: Point) -> float:
        seconds = self.search(point.setting, 1)[1]
        if seconds >= 2 * TIMED_SECONDS:  # So long that the caches' state at its start is nothing.
            return self.queries / seconds
        passes = math.ceil(TIMED_SECONDS / seconds)
        return self.queries * passes / self.search(point.setting, passes)[1]


def leads_of(ours: Curve, theirs: list[Curve], recall: float) -> dict[str, tuple[float, float]]:
    """Over each method that reaches `recall`: the least ratio of rates, and the recall it is at."""
    leads: dict[str, tuple[float, float]] = {}
    for curve in theirs:
        if rate := curve.rate_at(recall):
            level = curve.level_for(recall)
            lead = (ours.rate_at(level) / rate, level)
            leads[curve.method] = min(leads.get(curve.method, lead), lead)
    return leads


def time_in_turns(
    curves: list[Curve],
    recalls: Iterable[float],
    rounds: int,
    matters: Callable[[Curve, float], bool] = lambda curve, recall: True,
) -> None:
    """Times the points around each recall again, so that a noisy moment falls on all alike."""
    timed = {
        id(p): (curve, p)
        for r in recalls
        for curve in curves
        if matters(curve, r)
        for p in curve.bracket(r)
    }
    for _, point in timed.values():
        point.rates.clear()
    for _ in range(rounds):
        for curve, point in timed.values():
            point.rates.append(curve.time(point))
