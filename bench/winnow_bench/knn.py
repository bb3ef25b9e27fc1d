"""Vector search in memory: speed at equal recall, import cost, index size, exact search."""

import os
import shutil
import statistics
import time
from functools import partial
from pathlib import Path

from .curves import EF_LADDER, Curve, Setting, recall_of, time_in_turns
from .datasets import Dataset
from .engine import Probe, timed_import
from .peers import Peer, all_peers
from .run import Results, Run
from .vecs import Floats, Ids

K = 10
RECALLS = (0.95, 0.99)
TOP_RECALL = 0.995
EXACT_QUERIES = 100


def measure(run: Run) -> Results:
    return run.on_each(_measure_one)


def _measure_one(run: Run, data: Dataset) -> Results:
    peers = all_peers()
    builds = {}
    for peer in peers:
        peer.check_simd()
        # hnswlib's build time is compared with ours, so it comes from this run.
        rebuild = peer.name == "hnswlib" and not run.reuse_builds
        builds[peer.name] = peer.prepare(data, threads=2, rebuild=rebuild)
    folder = data.folder / "winnow"
    imports = _time_imports(run, data, folder)
    with Probe(run.build, data, folder) as probe:
        results = {
            "table": probe.table,
            "imports": imports,
            "peer_builds": builds,
            **_time_curves(run, data, probe, peers),
            **_time_alone(run, data, probe),
        }
    shutil.rmtree(folder)
    return results


def _time_imports(run: Run, data: Dataset, folder: Path) -> Results:
    costs: dict[int, list[dict[str, float]]] = {1: [], 2: []}
    os.sync()  # Or the first import would wait for the writes of the peers' indexes.
    for _ in range(run.rounds):
        for threads, seen in costs.items():
            seen.append(timed_import(run.build, data, folder, threads))
    return {
        str(threads): {key: statistics.median(cost[key] for cost in seen) for key in seen[0]}
        for threads, seen in costs.items()
    }


def _search_peer(peer: Peer, queries: Floats, setting: Setting, passes: int) -> tuple[Ids, float]:
    start = time.perf_counter()
    found = [peer.search(queries, K, setting) for _ in range(passes)]
    return found[0], time.perf_counter() - start


def _time_curves(run: Run, data: Dataset, probe: Probe, peers: list[Peer]) -> Results:
    queries, truth = data.queries(), data.truth()

    def search(setting: Setting, passes: int) -> tuple[Ids, float]:
        return probe.search("walk", K, len(queries), passes=passes, **setting)

    ours = Curve("winnow", search, len(queries))
    search({}, 1)  # A page's first touch verifies its checksum.
    curves = [ours.climb(({"ef": ef} for ef in EF_LADDER), truth, TOP_RECALL)]
    for peer in peers:
        for ladder in peer.ladders():
            curve = Curve(peer.name, partial(_search_peer, peer, queries), len(queries))
            curves.append(curve.climb(ladder, truth, TOP_RECALL))
    time_in_turns(curves, RECALLS, run.rounds)

    rates: dict[str, dict[str, float]] = {str(recall): {} for recall in RECALLS}
    for recall in RECALLS:
        best = rates[str(recall)]
        for curve in curves:
            best[curve.method] = max(best.get(curve.method, 0), curve.rate_at(recall))
    return {
        "rates": rates,
        "curves": [
            {
                "method": curve.method,
                "points": curve.summary(),
            }
            for curve in curves
        ],
    }


def _time_alone(run: Run, data: Dataset, probe: Probe) -> Results:
    """winnow against itself: default settings on one and two threads, and both exact searches."""
    truth = data.truth()
    found, seconds = probe.search("walk", K, len(truth))
    passes = round(0.5 / seconds) + 1
    exact, scan = (probe.search(mode, K, EXACT_QUERIES)[0] for mode in ("exact", "scan"))
    if (exact != scan).any():
        raise SystemExit(f"exact search differs from the scan on {data.name}")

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
    }
