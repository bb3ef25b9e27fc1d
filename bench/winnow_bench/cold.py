"""A KNN search of which nothing is in memory, at each concurrency, beside pgvector."""

import os
import statistics
from collections import defaultdict
from pathlib import Path

import numpy as np

from .curves import EF_LADDER, recall_of
from .datasets import Dataset
from .disks import PLAIN, SLOW, slow_disk
from .engine import ColdProbe, timed_import
from .pgvector import pgvector
from .plots import save, subplots
from .run import Results, Run, require
from .server import K
from .tables import table

RECALL = 0.95
CONCURRENCIES = [0, 1, 2, 4, 8, 12, 16, 24, 32]
QUERIES_A_ROUND = 10
WARM_TURNS = 10  # In each round.
# The access to raw vectors, and whether look-ahead is remembered.
WAYS = {"mmap": ("mmap", True), "file": ("file", True), "file, forgetting": ("file", False)}


def choose_ef(probe: ColdProbe, data: Dataset) -> tuple[int, list[int]]:
    """The least that reaches the recall, and what it finds for every query."""
    truth = data.truth()
    for ef in EF_LADDER:
        ids = probe.search(("mmap", 32, True), False, K, ef, range(len(truth)))["ids"]
        if recall_of(np.reshape(ids, (-1, K)), truth) >= RECALL:
            return ef, ids
    raise SystemExit(f"no ef reaches a recall of {RECALL}")


def sweep(probe: ColdProbe, ef: int, answers: list[int], rounds: int) -> Results:
    """For each way and concurrency: every search's milliseconds, and the reads of them all."""
    points: Results = {way: [defaultdict(list) for _ in CONCURRENCIES] for way in WAYS}
    for first in range(0, rounds * QUERIES_A_ROUND, QUERIES_A_ROUND):
        queries = range(first, first + QUERIES_A_ROUND)
        for way, (access, remembers) in WAYS.items():
            for concurrency, point in zip(CONCURRENCIES, points[way], strict=True):
                reply = probe.search((access, concurrency, remembers), True, K, ef, queries)
                same = reply["ids"] == answers[K * queries.start : K * queries.stop]
                require(same, f"the answers at a concurrency of {concurrency} differ")
                point["ms"] += [round(1000 * seconds, 2) for seconds in reply["seconds"]]
                for name in ("reads", "waits"):
                    point[name].append(reply[name] / len(queries))
    return points


def _warm_rates(probe: ColdProbe, ef: int, queries: int, rounds: int) -> Results:
    rates = defaultdict(list)
    for _ in range(rounds * WARM_TURNS):
        for access in ("mmap", "file"):
            for concurrency in (32, 0):
                reply = probe.search((access, concurrency, True), False, K, ef, range(queries))
                rates[f"{access} {concurrency}"].append(queries / sum(reply["seconds"]))
    return {name: statistics.median(seen) for name, seen in rates.items()}


def _pgvector(data: Dataset, rounds: int) -> Results:
    queries = data.queries()[: rounds * QUERIES_A_ROUND]
    with pgvector() as peer:
        size = peer.load(data)
        ef = peer.choose_ef(data, RECALL)
        os.sync()
        disks = {PLAIN: peer.cold_milliseconds(peer.tables, ef, queries)}
        with slow_disk(peer.tables) as folder:
            disks[SLOW] = peer.cold_milliseconds(folder, ef, queries)
    return {"ef": ef, "bytes": size, "disks": disks}


def _measure_one(run: Run, data: Dataset) -> Results:
    with run.scratch() as scratch:
        timed_import(run.build, data, scratch / "db", threads=0)
        with ColdProbe(run.build, data, scratch / "db") as probe:
            ef, answers = choose_ef(probe, data)
            warm = _warm_rates(probe, ef, len(answers) // K, run.rounds)
            disks = {PLAIN: sweep(probe, ef, answers, run.rounds)}
        with slow_disk(scratch / "db") as folder, ColdProbe(run.build, data, folder) as probe:
            disks[SLOW] = sweep(probe, ef, answers, run.rounds)
    return {"ef": ef, "warm": warm, "disks": disks, "pgvector": _pgvector(data, run.rounds)}


def measure(run: Run) -> Results:
    return run.on_each(_measure_one)


def _spread(ms: list[float]) -> str:
    return f"{statistics.mean(ms):.1f} ± {statistics.stdev(ms):.1f}"


def _beside_pgvector(name: str, one: Results) -> str:
    rows = []
    for disk, theirs in one["pgvector"]["disks"].items():
        ours = (statistics.mean(one["disks"][disk][way][-1]["ms"]) for way in ("mmap", "file"))
        rows.append(
            [disk, _spread(theirs), *(f"{statistics.mean(theirs) / ms:.1f}x" for ms in ours)]
        )
    return table([f"{name}, cold", "pgvector, ms", "To winnow under mmap", "Under file"], rows)


def tabulate(results: Results) -> str:
    pieces = []
    for name, one in results.items():
        for disk, ways in one["disks"].items():
            rows = [[way, *(_spread(p["ms"]) for p in points)] for way, points in ways.items()]
            rows += [
                [f"file, {count}", *(f"{statistics.mean(p[count]):.0f}" for p in ways["file"])]
                for count in ("reads", "waits")
            ]
            pieces.append(table([f"{name}, {disk}, ms", *map(str, CONCURRENCIES)], rows))
        pieces.append(_beside_pgvector(name, one))
        warm = one["warm"]
        pieces.append(
            table(
                [f"{name}, warm, queries a second", "Concurrency 32", "0", "Ratio"],
                (
                    [access, f"{on:,.0f}", f"{off:,.0f}", f"{on / off:.3f}"]
                    for access in ("mmap", "file")
                    for on, off in [(warm[f"{access} 32"], warm[f"{access} 0"])]
                ),
            )
        )
    return "\n".join(pieces)


def plot(results: Results, path: Path) -> None:
    disks = [disk for one in results.values() for disk in one["disks"].items()]
    figure, plots = subplots(len(disks))
    for axes, (disk, ways) in zip(plots, disks, strict=True):
        for way, points in ways.items():
            means = [statistics.mean(point["ms"]) for point in points]
            deviations = [statistics.stdev(point["ms"]) for point in points]
            axes.errorbar(CONCURRENCIES, means, deviations, label=way, capsize=2, marker=".")
        axes.set(
            title=disk, xlabel="effective_io_concurrency", ylabel="milliseconds", ylim=(0, None)
        )
        axes.grid(alpha=0.3)
        axes.legend(frameon=False)
    save(figure, path)
