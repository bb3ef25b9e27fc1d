"""KNN latency through the MySQL door: on an idle server, and while another client upserts."""

import multiprocessing
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import NDArray

from . import mysql
from .datasets import Dataset
from .engine import ids_of, timed_import, vector_texts
from .run import Results, Run, require
from .server import QUIET_SECONDS, STATEMENT_ROWS, K, Server, knn_request, writes
from .tables import side_by_side

QUERY_RATE = 250  # A second.
IDLE_SECONDS = 8  # Three times.
UNPACED_SECONDS = 30
LOADED_SECONDS = 60
SAMPLE_SECONDS = 0.5

Reals = NDArray[np.float64]


def measure(run: Run) -> Results:
    return run.on_each(_measure_one)


def with_queueing(service: Reals, interval: float) -> Reals:
    """The latencies of requests that are due at even intervals, and are served one at a time.

    So a stall counts against every request that it delays, but the client's own lateness does not.
    """
    latencies, wait = np.empty_like(service), 0.0
    for i, seconds in enumerate(service):
        latencies[i] = wait + seconds
        wait = max(latencies[i] - interval, 0)
    return latencies


def _sleep_until(moment: float) -> None:
    if (left := moment - time.perf_counter()) > 0:
        time.sleep(left)


@dataclass(frozen=True)
class Reader:
    port: int
    requests: list[bytes]
    bounds: Reals  # For each query, the distance of its true kth nearest row.

    def read(self, seconds: float) -> tuple[Reals, float]:
        """The seconds from each request to its reply, and the recall."""
        service, replies = [], []
        with mysql.Connection(self.port) as connection:
            start = time.perf_counter()
            for i in range(max(round(seconds * QUERY_RATE), 1)):
                _sleep_until(start + i / QUERY_RATE)
                sent = time.perf_counter()
                replies.append(connection.call(self.requests[i % len(self.requests)]))
                service.append(time.perf_counter() - sent)
        answers = [reply.rows() for reply in replies]
        ids_of(answers, K)
        distances = np.array(answers, np.float64)[:, :, 1]
        within = distances <= np.resize(self.bounds, len(answers))[:, None] * (1 + 1e-5) + 1e-6
        return np.array(service), float(within.mean())


def upserts(texts: list[bytes]) -> Iterator[bytes]:
    """Each passes vectors round among random rows, so the true nearest distances never change."""
    rng = np.random.default_rng(1)
    vector_of = np.arange(len(texts))
    while True:
        ids = rng.choice(len(texts), STATEMENT_ROWS, replace=False)
        vector_of[ids] = np.roll(vector_of[ids], 1)
        yield from writes("REPLACE", ((i, texts[vector_of[i]]) for i in ids))


def _write(server: Server, requests: Iterator[bytes], seconds: float, rate: float) -> Results:
    """At `rate` rows a second, catching up after any delay. The table is sampled meanwhile."""
    before, samples = server.status(), list[Results]()
    start = time.perf_counter()
    for sent in count():
        now = time.perf_counter() - start
        if now >= seconds or now >= len(samples) * min(SAMPLE_SECONDS, seconds / 8):
            status = server.table_status()
            kept = ("backlog", "disk_chunks", "ram_documents", "unlinked_documents")
            sample = {"seconds": round(now, 3), "rows": sent * STATEMENT_ROWS}
            samples.append(sample | {key: status[key] for key in kept})
        if now >= seconds:
            break
        request = next(requests)
        _sleep_until(start + sent * STATEMENT_ROWS / rate)
        server.db.call(request)
    counts = ("commits", "throttled_commits", "flushes", "merges", "graphs")
    return server.counts_since(before, *counts) | {
        "rate": samples[-1]["rows"] / samples[-1]["seconds"],
        "backlog_max": max(sample["backlog"] for sample in samples),
        "samples": samples,
        "settle_seconds": server.settle(QUIET_SECONDS),
    }


def _summary(periods: list[tuple[Reals, float]]) -> Results:
    service = np.concatenate([seconds for seconds, _ in periods]) * 1e3
    latencies = np.concatenate([with_queueing(s, 1 / QUERY_RATE) for s, _ in periods]) * 1e3
    seconds = np.array_split(latencies, max(len(latencies) // QUERY_RATE, 1))
    return {
        "queries": len(latencies),
        "recall": float(np.mean([recall for _, recall in periods])),
        "p50_ms": np.percentile(latencies, 50),
        "p99_ms": np.percentile(latencies, 99),
        "max_ms": latencies.max(),
        "service_p99_ms": np.percentile(service, 99),
        "p50_and_max_ms_by_second": [
            np.percentile(s, [50, 100]).round(2).tolist() for s in seconds
        ],
    }


def _measure_one(run: Run, data: Dataset) -> Results:
    texts = vector_texts(run.build, data.base_path)
    searches = [knn_request(text) for text in vector_texts(run.build, data.queries_path)]
    gaps = data.base()[data.truth()[:, K - 1]].astype(np.float64) - data.queries()
    requests = upserts(texts)
    # The reader has a process to itself, so that it never waits for the writer's interpreter.
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
    with run.scratch() as scratch:
        timed_import(run.build, data, scratch / "db", threads=2)
        with Server(run.build, scratch / "db") as server, pool:
            reader = Reader(server.port, searches, (gaps * gaps).sum(axis=1))
            idle = []

            def read_idle() -> None:
                for request in searches:  # A page's first touch verifies its checksum.
                    server.db.call(request)
                idle.append(pool.submit(reader.read, IDLE_SECONDS * run.time_share).result())

            def read_and_write(seconds: float, rate: float) -> Results:
                reading = pool.submit(reader.read, seconds)
                return _write(server, requests, seconds, rate) | _summary([reading.result()])

            read_idle()
            unpaced = read_and_write(UNPACED_SECONDS * run.time_share, float("inf"))
            read_idle()
            loaded = read_and_write(LOADED_SECONDS * run.time_share, unpaced["rate"] / 2)
            read_idle()
            require(server.count() == len(texts), "rows were lost or doubled")
    each = [_summary([period])["p99_ms"] for period in idle]
    return {"idle": _summary(idle) | {"each_p99_ms": each}, "loaded": loaded, "unpaced": unpaced}


def _tabulate_one(name: str, one: Results) -> str:
    def of_writer(text: str) -> Callable[[Results], str]:
        return lambda period: text.format_map(period) if "rate" in period else ""

    def to_idle(key: str) -> Callable[[Results], str]:
        return lambda period: f"{period[key]:.2f} ({period[key] / one['idle'][key]:.1f}x)"

    return side_by_side(
        {"Idle": one["idle"], "Upserts at half rate": one["loaded"], "Unpaced": one["unpaced"]},
        name,
        {
            "p99, ms": to_idle("p99_ms"),
            "p99 from sending, without the wait behind earlier queries": to_idle("service_p99_ms"),
            "Median; longest, ms": "{p50_ms:.2f}; {max_ms:.1f}".format_map,
            "Recall": "{recall:.3f}".format_map,
            "Rows upserted a second": of_writer("{rate:,.0f}"),
            "Flushes; merges; graphs built apart": of_writer(
                "{flushes:.0f}; {merges:.0f}; {graphs:.0f}"
            ),
            "Highest backlog": of_writer("{backlog_max:.2f}"),
            "Commits throttled": of_writer("{throttled_commits:,.0f} of {commits:,.0f}"),
            "Seconds to settle afterwards": of_writer("{settle_seconds:.0f}"),
        },
    )


def tabulate(results: Results) -> str:
    return "\n".join(_tabulate_one(name, one) for name, one in results.items())
