"""A table whose every row has been replaced three times, beside a fresh import of the same rows."""

from functools import partial
from pathlib import Path

import numpy as np

from .curves import EF_LADDER, Curve, Point, Setting, recall_of, time_in_turns
from .datasets import Dataset
from .engine import Probe, cpu_seconds_of, timed_import, vector_texts
from .run import Results, Run, require
from .server import QUIET_SECONDS, K, Server, create_table, writes
from .tables import side_by_side
from .vecs import Ids

REPLACEMENTS = 3
RECALLS = (0.95, 0.99)
EXACT_QUERIES = 100


def measure(run: Run) -> Results:
    return run.on_each(_measure_one)


def _measure_one(run: Run, data: Dataset) -> Results:
    with run.scratch() as scratch:
        fresh, churned = scratch / "fresh", scratch / "churned"
        timed_import(run.build, data, fresh, threads=2)
        history = _churn(run, data, churned)
        with Probe(run.build, data, fresh) as one, Probe(run.build, data, churned) as other:
            searches = _compare(run, data, {"fresh": one, "churned": other})
        searches["fresh"]["bytes"] = _bytes_in(fresh)
        searches["churned"] |= history
        return searches


def _bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def _churn(run: Run, data: Dataset, folder: Path) -> Results:
    texts = vector_texts(run.build, data.base_path)
    rng = np.random.default_rng(1)
    # In each pass an id takes the vector of the next in one random cycle, and in the last its own.
    following = np.empty(len(texts), np.int64)
    cycle = rng.permutation(len(texts))
    following[cycle] = np.roll(cycle, 1)
    passes = [np.arange(len(texts))]
    for _ in range(REPLACEMENTS):
        passes.insert(0, following[passes[0]])

    with Server(run.build, folder) as server:
        server.db.rows(create_table(data.queries().shape[1]))
        before, seconds = server.status(), 0.0
        for vector_of in passes:
            rows = ((i, texts[vector_of[i]]) for i in rng.permutation(len(texts)))
            seconds += server.send_all(writes("REPLACE", rows))
        settle_seconds = server.settle(QUIET_SECONDS)
        require(server.count() == len(texts), "rows were lost or doubled")
        return {
            "bytes": _bytes_in(folder),  # Before the stop, which might tidy up.
            "rows_written": len(passes) * len(texts),
            "write_seconds": seconds,
            "settle_seconds": settle_seconds,
            "cpu_seconds": cpu_seconds_of(server.process.pid),
            "table": server.table_status(),
            **server.counts_since(before, "flushes", "merges", "graphs", "throttled_commits"),
        }


def _search(probe: Probe, count: int, setting: Setting, passes: int) -> tuple[Ids, float]:
    return probe.search("walk", K, count, passes=passes, **setting)


def _compare(run: Run, data: Dataset, probes: dict[str, Probe]) -> Results:
    truth = data.truth()
    curves, defaults = [], []
    for name, probe in probes.items():
        exact = recall_of(probe.search("exact", K, EXACT_QUERIES)[0], truth[:EXACT_QUERIES])
        require(exact > 0.99, f"the {name} table does not hold the data set's rows")
        search = partial(_search, probe, len(truth))
        default = Point({}, recall_of(search({}, 1)[0], truth))
        defaults.append(Curve(name, search, len(truth), [default]))
        ladder = ({"ef": ef} for ef in EF_LADDER)
        curves.append(Curve(name, search, len(truth)).climb(ladder, truth, max(RECALLS)))
    for _ in range(run.rounds):
        for curve in defaults:
            curve.points[0].rates.append(curve.time(curve.points[0]))
    time_in_turns(curves, RECALLS, run.rounds)
    return {
        curve.method: {
            "recall": default.points[0].recall,
            "rates": {"default settings": default.points[0].rate}
            | {f"recall {recall}": curve.rate_at(recall) for recall in RECALLS},
            "curve": curve.summary(),
        }
        for curve, default in zip(curves, defaults, strict=True)
    }


def _recall(one: Results) -> str:
    new, old = one["fresh"]["recall"], one["churned"]["recall"]
    return f"{old:.3f} / {new:.3f} ({old - new:+.3f})"


def _ratio(old: float, new: float) -> str:
    return f"{old:,.0f} / {new:,.0f} ({old / new:.2f}x)" if old and new else "not reached"


def _rate(at: str, one: Results) -> str:
    return _ratio(one["churned"]["rates"][at], one["fresh"]["rates"][at])


def tabulate(results: Results) -> str:
    settings = next(iter(results.values()))["fresh"]["rates"]
    return side_by_side(
        results,
        "Replaced three times / fresh",
        {
            "Recall at default settings": _recall,
            **{f"Queries a second at {at}": partial(_rate, at) for at in settings},
            "The folder, MB": lambda one: _ratio(
                one["churned"]["bytes"] / 1e6, one["fresh"]["bytes"] / 1e6
            ),
            "Seconds of writing; of settling; of the server's CPU": lambda one: (
                "{write_seconds:.0f}; {settle_seconds:.0f}; {cpu_seconds:.0f}".format_map(
                    one["churned"]
                )
            ),
            "Flushes; merges; segments left": lambda one: (
                "{flushes:.0f}; {merges:.0f}; {table[disk_chunks]:.0f}".format_map(one["churned"])
            ),
        },
    )
