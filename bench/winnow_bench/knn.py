"""Vector search in memory: speed at equal recall, import cost, index size, exact search."""

import os
import statistics
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from . import limits
from .curves import HOPELESS, Curve, Setting, leads_of, recall_of, time_in_turns
from .datasets import Dataset
from .engine import Probe, median_cost, timed_import
from .peers import Hnswlib, Peer, all_peers
from .run import Results, Run, require
from .vecs import Floats, Ids

K = 10
KS = (K, 100)
RECALLS = (0.95, 0.99)
EXACT_QUERIES = 100
IMPORT_ROUNDS = 3
OURS, BATCH = "winnow", "winnow, in one batch"


def measure(run: Run) -> Results:
    return run.on_each(_measure_one)


def measure_beside_all(run: Run) -> Results:
    return run.on_each(partial(_measure_searches, all_peers()))


def measure_beside_hnswlib(run: Run) -> Results:
    return run.on_each(partial(_measure_searches, [Hnswlib()]))


def _prepare(peers: list[Peer], data: Dataset, rebuilt: str | None = None) -> Results:
    for peer in peers:
        peer.check_simd()
    return {p.name: p.prepare(data, threads=2, rebuild=p.name == rebuilt) for p in peers}


def _measure_one(run: Run, data: Dataset) -> Results:
    peers = all_peers()
    # hnswlib's build time is compared with ours, so it comes from this run.
    builds = _prepare(peers, data, rebuilt=None if run.reuse_builds else Hnswlib.name)
    with run.scratch() as scratch:
        disk = limits.disk_bandwidths(scratch)
        imports = _time_imports(run, data, scratch / "db")
        with Probe(run.build, data, scratch / "db") as probe:
            return {
                "table": probe.table,
                "imports": imports,
                "peer_builds": builds,
                "disk": disk,
                "bandwidth": probe.memory_bandwidth(),
                "ks": {str(k): _race(run, data, probe, peers, k, with_batch=True) for k in KS},
                **_time_alone(run, data, probe),
            }


def _measure_searches(peers: list[Peer], run: Run, data: Dataset) -> Results:
    builds = _prepare(peers, data)
    with run.scratch() as scratch:
        timed_import(run.build, data, scratch / "db", threads=2)
        with Probe(run.build, data, scratch / "db") as probe:
            return {
                "table": probe.table,
                "peer_builds": builds,
                "bandwidth": probe.memory_bandwidth(),
                "ks": {str(K): _race(run, data, probe, peers, K, with_batch=False)},
            }


def _time_imports(run: Run, data: Dataset, folder: Path) -> Results:
    rounds = {1: 1, 2: min(run.rounds, IMPORT_ROUNDS)}
    costs = {
        str(threads): median_cost(
            [timed_import(run.build, data, folder, threads) for _ in range(count)]
        )
        for threads, count in rounds.items()
    }
    os.sync()
    return costs


def _search_peer(
    peer: Peer, queries: Floats, k: int, setting: Setting, passes: int
) -> tuple[Ids, float]:
    start = time.perf_counter()
    found = [peer.search(queries, k, setting) for _ in range(passes)]
    return found[0], time.perf_counter() - start


def _peer_curves(peer: Peer, queries: Floats, truth: Ids, k: int) -> Iterator[Curve]:
    """A ladder is left once it is well behind what an earlier one gives at the highest recall."""
    to_beat = 0.0
    for ladder in peer.ladders(k):
        curve = Curve(peer.name, partial(_search_peer, peer, queries, k), len(queries))
        curve.climb(curve.while_faster(ladder, to_beat / 1.5), truth, max(RECALLS))
        to_beat = max(to_beat, curve.rate_at(max(RECALLS)))
        yield curve


def _race(
    run: Run, data: Dataset, probe: Probe, peers: list[Peer], k: int, with_batch: bool
) -> Results:
    queries, truth = data.queries(), data.truth()
    theirs = [curve for peer in peers for curve in _peer_curves(peer, queries, truth, k)]
    levels = sorted(
        {curve.level_for(recall) for curve in theirs for recall in RECALLS} | {*RECALLS}
    )
    ours = probe.curve(OURS, "walk", k, len(queries)).climb_efforts(truth, max(levels))
    curves = [ours, *theirs]
    if with_batch:
        batch = probe.curve(BATCH, "batch", k, len(queries))
        settings = (point.setting for point in ours.points)
        curves.insert(1, batch.climb(settings, truth, max(RECALLS), patient=True))
    fastest = {recall: max(curve.rate_at(recall) for curve in theirs) for recall in RECALLS}

    def matters(curve: Curve, recall: float) -> bool:
        if recall not in RECALLS:
            return curve is ours
        is_close = curve.rate_at(recall) * HOPELESS >= fastest[recall]
        return is_close or curve.method in (OURS, BATCH, Hnswlib.name)

    time_in_turns(curves, levels, run.rounds, matters)
    rates: dict[str, dict[str, float]] = {str(recall): {} for recall in RECALLS}
    for recall in RECALLS:
        best = rates[str(recall)]
        for curve in curves:
            best[curve.method] = max(best.get(curve.method, 0), curve.rate_at(recall))
    return {
        "rates": rates,
        "leads": {str(recall): leads_of(ours, theirs, recall) for recall in RECALLS},
        "work": {str(recall): probe.work_at(ours, k, recall) for recall in RECALLS},
        "curves": [{"method": curve.method, "points": curve.summary()} for curve in curves],
    }


def _time_alone(run: Run, data: Dataset, probe: Probe) -> Results:
    """winnow against itself: default settings on one and two threads, and both exact searches."""
    truth = data.truth()
    found, seconds = probe.search("walk", K, len(truth))
    passes = round(0.5 / seconds) + 1
    exact, scan = (probe.search(mode, K, EXACT_QUERIES)[0] for mode in ("exact", "scan"))
    require((exact == scan).all(), f"exact search differs from the scan on {data.name}")

    rates: dict[str, list[float]] = {"default": [], "two_threads": [], "exact": [], "scan": []}
    for _ in range(run.rounds):
        for name, threads in (("default", 1), ("two_threads", 2)):
            seconds = probe.search("walk", K, len(truth), threads=threads, passes=passes)[1]
            rates[name].append(len(truth) * passes / seconds)
        for mode in ("exact", "scan"):
            rates[mode].append(EXACT_QUERIES / probe.search(mode, K, EXACT_QUERIES)[1])
    return {
        "default_recall": recall_of(found, truth),
        "own_rates": {name: statistics.median(seen) for name, seen in rates.items()},
        "exact_bytes": probe.request("count_exact", K, EXACT_QUERIES)["bytes"] / EXACT_QUERIES,
    }
