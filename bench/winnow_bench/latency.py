"""KNN latency through the MySQL door: on an idle server, and while another client upserts."""

import multiprocessing
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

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
LIMIT_SECONDS = 40
LOADED_SECONDS = 60
SAMPLE_SECONDS = 0.5
BACKLOG_POLL_SECONDS = 0.02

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


def sleep_until(moment: float) -> None:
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
                sleep_until(start + i / QUERY_RATE)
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


def _write(
    server: Server, requests: Iterator[bytes], seconds: float, rate: float | None
) -> Results:
    """At `rate` rows a second, catching up after any delay; or else whenever no backlog shows."""
    before, samples, rows = server.status(), list[Results](), 0
    start = time.perf_counter()
    while True:
        now = time.perf_counter() - start
        if now >= seconds or now >= len(samples) * SAMPLE_SECONDS:
            status = server.table_status()
            kept = ("backlog", "disk_chunks", "ram_documents", "unlinked_documents")
            samples.append({"seconds": round(now, 3), "rows": rows} | {k: status[k] for k in kept})
        if now >= seconds:
            break
        if rate is not None:
            sleep_until(start + rows / rate)
        elif server.table_status()["backlog"]:
            time.sleep(BACKLOG_POLL_SECONDS)
            continue
        server.db.call(next(requests))
        rows += STATEMENT_ROWS
    counts = ("commits", "throttled_commits", "flushes", "merges", "graphs")
    return server.counts_since(before, *counts) | {
        "rate": sustained_rate(samples) if rate is None else rows / now,
        "backlog_max": max(sample["backlog"] for sample in samples),
        "samples": samples,
        "settle_seconds": server.settle(QUIET_SECONDS),
    }


def sustained_rate(samples: list[Results]) -> float:
    """Rows a second, leaving out the burst that a settled table takes before it has a backlog."""
    last = samples[-1]
    early = samples[: len(samples) // 2]
    first = next((sample for sample in early if sample["backlog"]), samples[0])
    require(last["rows"] > first["rows"], "the backlog never cleared: the period is too short")
    return float((last["rows"] - first["rows"]) / (last["seconds"] - first["seconds"]))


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

            def read_and_write(seconds: float, rate: float | None) -> Results:
                reading = pool.submit(reader.read, seconds)
                return _write(server, requests, seconds, rate) | _summary([reading.result()])

            read_idle()
            limit = read_and_write(LIMIT_SECONDS * run.time_share, None)
            read_idle()
            loaded = read_and_write(LOADED_SECONDS * run.time_share, limit["rate"] / 2)
            read_idle()
            require(server.count() == len(texts), "rows were lost or doubled")
    each = [_summary([period])["p99_ms"] for period in idle]
    return {"idle": _summary(idle) | {"each_p99_ms": each}, "loaded": loaded, "limit": limit}


def _tabulate_one(name: str, one: Results) -> str:
    def of_writer(text: str) -> Callable[[Results], str]:
        return lambda period: text.format_map(period) if "rate" in period else ""

    def to_idle(key: str) -> Callable[[Results], str]:
        return lambda period: f"{period[key]:.2f} ({period[key] / one['idle'][key]:.1f}x)"

    return side_by_side(
        {
            "Idle": one["idle"],
            "Upserts at half rate": one["loaded"],
            "At the backlog's edge": one["limit"],
        },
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
