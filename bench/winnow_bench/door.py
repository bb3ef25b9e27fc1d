"""What the MySQL door adds to the CPU time of a KNN query."""

import os
import shutil
import statistics
from collections.abc import Callable
from functools import partial

import numpy as np

from . import mysql
from .datasets import Dataset
from .engine import Probe, cpu_seconds_of, ids_of, timed_import, vector_texts
from .run import Results, Run, require
from .server import K, Server, knn, knn_request
from .tables import side_by_side
from .vecs import Ids

PASSES = 4  # The kernel reports CPU time in hundredths of a second.
EMBEDDED = "The embedded call"


def measure(run: Run) -> Results:
    return run.on_each(_measure_one)


def _measure_one(run: Run, data: Dataset) -> Results:
    with run.scratch() as scratch:
        timed_import(run.build, data, scratch / "served", threads=2)
        shutil.copytree(scratch / "served", scratch / "embedded")  # A server has its folder alone.
        os.sync()
        with (
            Server(run.build, scratch / "served") as server,
            Probe(run.build, data, scratch / "embedded") as probe,
        ):
            return _take_turns(run, data, server, probe)


def _requests(run: Run, data: Dataset, server: Server) -> dict[str, list[bytes]]:
    queries, texts = data.queries(), vector_texts(run.build, data.queries_path)
    doubles = (",".join(map(repr, query.tolist())).encode() for query in queries)
    execution = partial(mysql.execution, server.db.prepare(knn("?")))
    return {
        "SQL text": [knn_request(text) for text in texts],
        "SQL text, with the 17 digits of doubles": [knn_request(text) for text in doubles],
        "Prepared, the vector as text": [execution(mysql.STRING, text) for text in texts],
        "Prepared, the vector as floats": [execution(mysql.VECTOR, q.tobytes()) for q in queries],
    }


def _ids(way: str, replies: list[mysql.Reply]) -> Ids:
    if way.startswith("Prepared"):
        return np.array([reply.binary_ids() for reply in replies], np.int64)
    return ids_of([reply.rows() for reply in replies], K)


def _take_turns(run: Run, data: Dataset, server: Server, probe: Probe) -> Results:
    ways, count = _requests(run, data, server), len(data.queries())
    expected, _ = probe.search("walk", K, count)
    for way, requests in ways.items():
        found = _ids(way, [server.db.call(request) for request in requests])
        require(np.array_equal(found, expected), f"{way}: not the embedded call's answers")

    seconds: dict[str, list[float]] = {way: [] for way in [EMBEDDED, *ways]}
    for _ in range(run.rounds):
        before = cpu_seconds_of(probe.process.pid)
        probe.request("walk", K, count, passes=PASSES)
        seconds[EMBEDDED].append(cpu_seconds_of(probe.process.pid) - before)
        for way, requests in ways.items():
            before = cpu_seconds_of(server.process.pid)
            for request in requests * PASSES:
                server.db.call(request)
            seconds[way].append(cpu_seconds_of(server.process.pid) - before)
    micros = {way: [1e6 * s / (count * PASSES) for s in seen] for way, seen in seconds.items()}
    return {
        "cpu_us": {way: statistics.median(seen) for way, seen in micros.items()},
        "rounds": micros,
        "request_bytes": {way: statistics.mean(map(len, sent)) for way, sent in ways.items()},
    }


def _cell(way: str, one: Results) -> str:
    return f"{one['cpu_us'][way]:.0f} ({one['cpu_us'][way] / one['cpu_us'][EMBEDDED]:.2f}x)"


def tabulate(results: Results) -> str:
    ways = next(iter(results.values()))["cpu_us"]
    cells: dict[str, Callable[[Results], str]] = {way: partial(_cell, way) for way in ways}
    return side_by_side(results, "CPU for a query, microseconds", cells)
