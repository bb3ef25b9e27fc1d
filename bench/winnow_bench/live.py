"""A table that grows by live writes, beside the same rows imported, both through the MySQL door."""

import itertools
import signal
import struct
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from . import mysql
from .curves import Curve, Point, Setting
from .datasets import Dataset
from .engine import Probe, timed_import, vector_texts
from .latency import BACKLOG_POLL_SECONDS, sleep_until, sustained_rate
from .run import Results, Run, require
from .server import QUIET_SECONDS, STATEMENT_ROWS, K, Server, create_table, knn, writes
from .tables import side_by_side
from .vecs import Ids

RECALL = 0.95
RECALL_SPAN = 0.8, 0.99  # On the imported table, of the efforts that are tried.
LEAD_IN_SHARE = 0.7  # Of the rows. The rest arrive beside the queries that are timed.
SLOW_PACE = 0.1  # Of the sustainable rate.
TURNS = 20
TURN_SECONDS = 0.5  # A table that has had no write for two seconds starts to settle.
EXPLAINED_EVERY = 5


def measure(run: Run) -> Results:
    return run.on_each(_measure_one)


def recall_among(found: Ids, truth: Ids, present: Ids) -> float:
    """Each answer is held against the nearest of the rows whose ids are below its `present`."""
    is_there = truth < present[:, None]
    require((is_there.sum(axis=1) >= K).all(), "too few of a query's true neighbours are present")
    wanted = is_there & (is_there.cumsum(axis=1) <= K)
    is_found = (truth[:, :, None] == found[:, None, :]).any(axis=2)
    return float((wanted & is_found).sum() / wanted.sum())


@dataclass
class _Effort:
    """What was seen at one setting."""

    setting: Setting
    search: int  # Prepared statements.
    explain: int
    seconds: float = 0
    answers: list[tuple[int, int, list[int]]] = field(default_factory=list)  # Query, rows, ids.
    engine_seconds: list[float] = field(default_factory=list)


class _Reader:
    """Takes every pair of a query and an effort in random order, so all efforts meet the same
    states of the table."""

    def __init__(self, server: Server, data: Dataset, settings: list[Setting]) -> None:
        self._db, self._truth = server.connect(), data.truth()
        self._queries = [query.tobytes() for query in data.queries()]
        self._efforts = [
            _Effort(
                setting, self._db.prepare(select), self._db.prepare(f"EXPLAIN ANALYZE {select}")
            )
            for setting in settings
            for select in [knn("?", setting["ef"])]
        ]
        pairs = list(itertools.product(self._efforts, range(len(self._queries))))
        order = np.random.default_rng(1).permutation(len(pairs))
        self._searches = itertools.cycle([pairs[i] for i in order])
        self._explained = itertools.cycle([pairs[i] for i in order[::-1]])

    def _request(self, statement: int, query: int) -> bytes:
        return mysql.execution(statement, mysql.VECTOR, self._queries[query])

    def warm(self) -> None:
        """A page's first touch verifies its checksum."""
        for query in range(len(self._queries)):
            self._db.call(self._request(self._efforts[-1].search, query))

    def lead_in(self, is_done: Callable[[], bool]) -> None:
        """Searches as it will later, but keeps no count."""
        while not is_done():
            effort, query = next(self._searches)
            self._db.call(self._request(effort.search, query))

    def read(self, is_done: Callable[[], bool], rows_present: Callable[[], int]) -> None:
        while not is_done():
            for effort, query in itertools.islice(self._searches, EXPLAINED_EVERY - 1):
                request, rows = self._request(effort.search, query), rows_present()
                start = time.perf_counter()
                reply = self._db.call(request)
                effort.seconds += time.perf_counter() - start
                ids = reply.binary_ids()
                require(len(ids) == len(set(ids)) == K, f"an answer is not {K} rows")
                effort.answers.append((query, rows, ids))
            effort, query = next(self._explained)
            total = self._db.call(self._request(effort.explain, query)).packets[-1]
            (time_ms,) = struct.unpack("<d", total[-8:])  # The last column.
            effort.engine_seconds.append(time_ms / 1e3)

    def read_for(self, seconds: float, rows: int) -> None:
        end = time.perf_counter() + seconds
        self.read(lambda: time.perf_counter() >= end, lambda: rows)

    def curves(self) -> dict[str, Curve]:
        client, engine = [], []
        for effort in self._efforts:
            require(effort.answers and effort.engine_seconds, "the period is too short")
            queries, present, found = map(np.array, zip(*effort.answers, strict=True))
            recall = recall_among(found, self._truth[queries], present)
            client.append(Point(effort.setting, recall, [len(found) / effort.seconds]))
            engine.append(
                Point(effort.setting, recall, [1 / np.mean(effort.engine_seconds).item()])
            )
        return {"rate": Curve.of(client), "engine_rate": Curve.of(engine)}


def _compare(ours: _Reader, theirs: _Reader) -> Results:
    sides = {"live": ours.curves(), "imported": theirs.curves()}
    both = [curves["rate"] for curves in sides.values()]
    # One side's least effort may be past all that the other reaches.
    reached = min(max(point.recall for point in curve.points) for curve in both)
    recall = max(RECALL, min(reached, max(curve.level_for(RECALL) for curve in both)))
    return {"recall": recall} | {
        side: {figure: curve.rate_at(recall) for figure, curve in curves.items()}
        | {"curve": curves["rate"].summary()}
        for side, curves in sides.items()
    }


class _Writer:
    """Inserts the rows in the order of their ids."""

    def __init__(self, server: Server, texts: list[bytes]) -> None:
        self._server = server
        self._requests = writes("INSERT", enumerate(texts))
        self._total = len(texts)
        self.rows = 0  # Acknowledged.

    def _write(self) -> None:
        self._server.db.call(next(self._requests))
        self.rows = min(self.rows + STATEMENT_ROWS, self._total)

    def find_rate(self, until_rows: float) -> Results:
        """Writes whenever no backlog shows."""
        start, samples = time.perf_counter(), list[Results]()
        while True:
            backlog = self._server.table_status()["backlog"]
            seconds = time.perf_counter() - start
            samples.append({"seconds": seconds, "rows": self.rows, "backlog": backlog})
            if self.rows >= until_rows:
                break
            require(seconds < 10 * mysql.PATIENCE, "the backlog does not clear")
            if backlog:
                time.sleep(BACKLOG_POLL_SECONDS)
            else:
                self._write()
        met_backlog = any(sample["backlog"] for sample in samples)
        return {"sustainable_rate": sustained_rate(samples), "met_backlog": met_backlog}

    def pace(self, until_rows: float, rate: float) -> float:
        """Catches up after any delay. Gives the seconds that it took."""
        start, first = time.perf_counter(), self.rows
        while self.rows < until_rows:
            self._write()
            sleep_until(start + (self.rows - first) / rate)
        return time.perf_counter() - start


@contextmanager
def _stopped(server: Server) -> Iterator[None]:
    """So that its background work neither slows another server's turn nor gets done in it."""
    server.process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        server.process.send_signal(signal.SIGCONT)


def _grow(
    server: Server, writer: _Writer, rate: float, rows: int, ours: _Reader, rest: Callable[[], None]
) -> Results:
    """The remaining rows arrive during our reader's turns, and `rest` runs between those."""
    first, seconds, states = writer.rows, 0.0, []
    with ThreadPoolExecutor(1) as pool:
        for until_rows in np.linspace(first, rows, TURNS + 1)[1:]:
            if writer.rows >= until_rows:
                continue
            writing = pool.submit(writer.pace, until_rows, rate)
            ours.read(writing.done, lambda: writer.rows)
            seconds += writing.result()
            states.append(server.table_status())
            with _stopped(server):
                rest()
    kept = ("disk_chunks", "ram_documents", "unlinked_documents")
    means = {name: float(np.mean([state[name] for state in states])) for name in kept}
    return {"write_rate": (rows - first) / seconds, "table": means}


def _settings(probe: Probe, truth: Ids) -> list[Setting]:
    least, most = RECALL_SPAN
    # The doors raise a lower `ef` to k.
    points = probe.curve("", "walk", K, len(truth)).climb_efforts(truth, most, K).points
    return [point.setting for point in points if point.recall >= least or point is points[-1]]


def _measure_one(run: Run, data: Dataset) -> Results:
    texts = vector_texts(run.build, data.base_path)
    rows, turn_seconds = len(texts), TURN_SECONDS * run.time_share
    with run.scratch() as scratch:
        timed_import(run.build, data, scratch / "imported", threads=2)
        with Probe(run.build, data, scratch / "imported") as probe:
            settings = _settings(probe, data.truth())
        with Server(run.build, scratch / "fast") as fast:
            fast.db.rows(create_table(data.queries().shape[1]))
            results = _Writer(fast, texts).find_rate(rows)
        with (
            Server(run.build, scratch / "imported") as imported,
            Server(run.build, scratch / "live") as live,
        ):
            live.db.rows(create_table(data.queries().shape[1]))
            ours, theirs = (_Reader(server, data, settings) for server in (live, imported))
            theirs.warm()
            writer = _Writer(live, texts)
            rate = SLOW_PACE * results["sustainable_rate"]
            with ThreadPoolExecutor(1) as pool:
                writing = pool.submit(writer.pace, LEAD_IN_SHARE * rows, rate)
                ours.lead_in(writing.done)
                writing.result()
            rest = partial(theirs.read_for, turn_seconds, rows)
            results["growing"] = _grow(live, writer, rate, rows, ours, rest)
            results["growing"] |= _compare(ours, theirs)

            results["settle_seconds"] = live.settle(QUIET_SECONDS)
            require(live.count() == rows, "rows were lost or doubled")
            ours, theirs = (_Reader(server, data, settings) for server in (live, imported))
            ours.warm()
            for reader in [ours, theirs] * TURNS:
                reader.read_for(turn_seconds, rows)
            results["settled"] = _compare(ours, theirs)
            results["settled"]["table"] = live.table_status()
    return results


def _ratio(period: str, figure: str, one: Results) -> str:
    ours, theirs = (one[period][side][figure] for side in ("live", "imported"))
    return f"{ours:,.0f} / {theirs:,.0f} ({ours / theirs:.2f}x)" if ours and theirs else "never"


def _state(period: str, one: Results) -> str:
    form = "{disk_chunks:.1f}; {ram_documents:,.0f}; {unlinked_documents:,.0f}"
    return form.format_map(one[period]["table"])


def _write_rates(one: Results) -> str:
    remark = "" if one["met_backlog"] else " (no backlog)"
    return f"{one['sustainable_rate']:,.0f}{remark}; {one['growing']['write_rate']:,.0f}"


def tabulate(results: Results) -> str:
    cells: dict[str, Callable[[Results], str]] = {}
    for period in ("growing", "settled"):
        label = period.capitalize()
        cells[f"{label}: at a recall of"] = f"{{{period}[recall]:.3f}}".format_map
        cells[f"{label}: queries a second"] = partial(_ratio, period, "rate")
        cells[f"{label}: by the engine's own time"] = partial(_ratio, period, "engine_rate")
        cells[f"{label}: segments; rows in the tail; rows without a graph"] = partial(
            _state, period
        )
    cells["Rows written a second: sustainable; beside the queries"] = _write_rates
    cells["Seconds to settle"] = "{settle_seconds:.0f}".format_map
    return side_by_side(results, "Live / imported", cells)
