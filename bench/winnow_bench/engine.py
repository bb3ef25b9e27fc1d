"""winnow itself: imported by its command line, and searched by winnow_probe (bench/probe.h)."""

import ctypes
import json
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from . import limits
from .curves import Curve, Setting
from .datasets import Dataset
from .run import require
from .vecs import Ids

TABLE = "vectors"
EXPLAINED_BYTES = 9  # The place of that column in EXPLAIN ANALYZE.
WORK = ("nodes_expanded", "codes_scored", "vectors_read", "bytes")


def timed_import(build: Path, data: Dataset, folder: Path, threads: int) -> dict[str, float]:
    """Into a new folder."""
    shutil.rmtree(folder, ignore_errors=True)
    return import_rows(build, data, folder, threads)


def import_rows(build: Path, data: Dataset, folder: Path, threads: int = 0) -> dict[str, float]:
    """Gives the cost, which is the whole process's, reading and syncing included."""
    command = [build / "winnow", "import", "--data-dir", folder, TABLE, data.base_path]
    start = time.perf_counter()
    arguments = [*map(str, command), f"--threads={threads}"]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"the import of {data.name} failed")
    return {
        "cpu_seconds": usage.ru_utime + usage.ru_stime,
        "seconds": time.perf_counter() - start,
        "bytes_from_disk": 512 * usage.ru_inblock,
    }


def median_cost(costs: list[dict[str, float]]) -> dict[str, float]:
    return {key: statistics.median(cost[key] for cost in costs) for key in costs[0]}


def cpu_seconds_of(pid: int) -> float:
    """User and system time of all of a process's threads, past and present, in nanosecond steps."""
    clock = ctypes.c_int()
    failure = ctypes.CDLL(None).clock_getcpuclockid(pid, ctypes.byref(clock))
    require(not failure, f"process {pid} has no CPU clock: {os.strerror(failure)}")
    return time.clock_gettime(clock.value)


def vector_texts(build: Path, path: Path) -> list[bytes]:
    """Each vector of a file as `0.1,0.2`, in the fewest digits that give its floats back."""
    with subprocess.Popen([build / "winnow_probe", "text", path], stdout=subprocess.PIPE) as probe:
        assert probe.stdout
        texts = [line.rstrip() for line in probe.stdout]
    require(probe.returncode == 0, f"winnow_probe could not read {path}")
    return texts


def ids_of(answers: Sequence[Sequence[Sequence[str]]], k: int) -> Ids:
    """The first column of each answer's rows, which must be k different ids."""
    ids = [[int(row[0]) for row in rows] for rows in answers]
    require(all(len(one) == len(set(one)) == k for one in ids), f"an answer is not {k} rows")
    return np.array(ids, np.int64)


class _ProbeProcess:
    def __init__(self, build: Path, *arguments: Path | str) -> None:
        self.process = subprocess.Popen(
            [build / "winnow_probe", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def _reply(self) -> dict[str, Any]:
        assert self.process.stdout
        line = self.process.stdout.readline()
        require(line, "winnow_probe ended early")
        return dict(json.loads(line))


class SqlProbe(_ProbeProcess):
    """A SQL session on a folder, with no server. A `?` in the nth statement is the nth query."""

    def __init__(self, build: Path, data: Dataset | None, folder: Path) -> None:
        super().__init__(build, "sql", folder, *([data.queries_path] if data else []))

    def run(self, statements: list[str], passes: int = 1) -> tuple[list[list[list[str]]], float]:
        """The rows of each, and the seconds that it all took once they were parsed."""
        head = f"{len(statements)} {passes}"
        print(head, *statements, sep="\n", file=self.process.stdin, flush=True)
        reply = self._reply()
        return reply["answers"], reply["seconds"]


class ColdProbe(_ProbeProcess):
    """An open table, whose caches it empties or fills."""

    def __init__(self, build: Path, data: Dataset, folder: Path) -> None:
        super().__init__(build, "cold", folder, TABLE, data.queries_path)

    def search(
        self, reading: tuple[str, int, bool], is_cold: bool, k: int, ef: int, queries: range
    ) -> dict[str, Any]:
        """`reading` is the access, the concurrency, and whether look-ahead is remembered."""
        access, concurrency, remembers = reading
        words = (access, concurrency, int(remembers), int(is_cold), k, ef)
        print(*words, queries.start, len(queries), file=self.process.stdin, flush=True)
        return self._reply()


class RescoringProbe(_ProbeProcess):
    """An open table, all of it in memory."""

    def __init__(self, build: Path, data: Dataset, folder: Path) -> None:
        super().__init__(build, "rescoring", folder, TABLE, data.queries_path)

    def request(self, mode: str, k: int) -> dict[str, Any]:
        print(mode, k, file=self.process.stdin, flush=True)
        return self._reply()


class Probe(_ProbeProcess):
    """An open table, with the data set's queries in memory."""

    def __init__(self, build: Path, data: Dataset, folder: Path) -> None:
        super().__init__(build, "api", folder, TABLE, data.queries_path)
        self.table = self._reply()

    def request(
        self, mode: str, k: int, queries: int, ef: int = 0, threads: int = 1, passes: int = 1
    ) -> dict[str, Any]:
        print(mode, k, ef, threads, queries, passes, file=self.process.stdin, flush=True)
        return self._reply()

    def search(self, mode: str, k: int, queries: int, **options: int) -> tuple[Ids, float]:
        """The ids found, and the seconds that it took."""
        reply = self.request(mode, k, queries, **options)
        return np.array(reply["ids"], np.int64).reshape(queries, k), float(reply["seconds"])

    def memory_bandwidth(self) -> float:
        """One core's: NumPy's, or that of a scan of the raw vectors if it is more."""
        queries = 5
        seconds = min(self.search("scan", 1, queries)[1] for _ in range(limits.TRIES))
        return max(limits.memory_bandwidth(), float(self.table["raw_bytes"]) * queries / seconds)

    def curve(self, name: str, mode: str, k: int, queries: int) -> Curve:
        """With no points yet."""

        def search(setting: Setting, passes: int) -> tuple[Ids, float]:
            return self.search(mode, k, queries, passes=passes, **setting)

        search({}, 1)  # A page's first touch verifies its checksum.
        return Curve(name, search, queries)

    def work_at(self, curve: Curve, k: int, recall: float) -> dict[str, float]:
        """A query's mean counts, interpolated. Empty if the curve never gets there."""
        work: dict[str, float] = {}
        for point, share in curve.weights(recall):
            reply = self.request("count_walk", k, curve.queries, **point.setting)
            for name in WORK:
                work[name] = work.get(name, 0) + share * reply[name] / curve.queries
        return work
