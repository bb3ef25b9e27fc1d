"""The PostgreSQL door beside pgvector: the same statements, through the same client."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import psycopg
from psycopg.pq import ExecStatus

from .curves import EF_LADDER, Curve, Setting, recall_of, time_in_turns
from .datasets import Dataset
from .engine import TABLE, cpu_seconds_of
from .pgvector import EF_MAX, pgvector
from .run import Results, Run, require
from .server import K, Server
from .tables import side_by_side
from .vecs import Floats, Ids

RECALLS = (0.95, 0.99)
CATEGORIES = 100
EXACT_QUERIES = 20
FILTERED_QUERIES = 200
COPY_ROWS = 1000  # In each write to the socket.
NEAREST = f"SELECT id FROM {TABLE} {{}} ORDER BY embedding <-> $1 LIMIT {K}"


def binary_vectors(vectors: Floats) -> list[bytes]:
    head = np.array([vectors.shape[1], 0], ">i2").tobytes()
    return [head + vector.astype(">f4").tobytes() for vector in vectors]


def _copy_data(vectors: Floats) -> list[bytes]:
    """Rows of an id, a category and a vector, in COPY's binary format."""
    width = vectors.shape[1]
    layout = [("fields", ">i2"), ("ints", ">i4", 5), ("head", ">i2", 2), ("vector", ">f4", width)]
    rows = np.zeros(len(vectors), layout)
    rows["fields"], rows["head"], rows["vector"] = 3, (width, 0), vectors
    rows["ints"] = (4, 0, 4, 0, 4 + 4 * width)
    rows["ints"][:, 1] = np.arange(len(rows))
    rows["ints"][:, 3] = _categories(len(rows))
    pieces = (rows[at : at + COPY_ROWS].tobytes() for at in range(0, len(rows), COPY_ROWS))
    return [b"PGCOPY\n\xff\r\n\0" + bytes(8), *pieces, b"\xff\xff"]


def _categories(rows: int) -> Ids:
    return np.random.default_rng(1).integers(CATEGORIES, size=rows)


@dataclass
class Side:
    name: str
    db: Any
    pid: int  # Of the process that answers.

    def load(self, width: int, data: list[bytes], indexed: bool) -> float:
        """Gives the seconds that COPY and CREATE INDEX take."""
        self.db.execute(f"DROP TABLE IF EXISTS {TABLE}")
        columns = f"id int, category int, embedding vector({width})"
        self.db.execute(f"CREATE TABLE {TABLE} ({columns})")
        self.db.execute(f"ALTER TABLE {TABLE} ALTER embedding SET STORAGE PLAIN")
        start = time.perf_counter()
        with self.db.cursor().copy(f"COPY {TABLE} FROM STDIN (FORMAT BINARY)") as copy:
            for piece in data:
                copy.write(piece)
        if indexed:
            self.db.execute(f"CREATE INDEX nearest ON {TABLE} USING hnsw (embedding vector_l2_ops)")
        return time.perf_counter() - start

    def warm(self, *relations: str) -> None:
        self.db.execute(f"VACUUM ANALYZE {TABLE}")
        for relation in relations:
            self.db.execute("SELECT pg_prewarm(%s::regclass)", [relation])

    def search(self, queries: list[bytes], where: str = "", passes: int = 1) -> tuple[Ids, float]:
        """A row that is missing is -1."""
        libpq = self.db.pgconn
        require(libpq.prepare(b"", NEAREST.format(where).encode()).status == 1, "not prepared")
        start = time.perf_counter()
        for _ in range(passes):
            replies = [libpq.exec_prepared(b"", [query], [1]) for query in queries]
        seconds = time.perf_counter() - start
        found = np.full((len(queries), K), -1, np.int64)
        for ids, reply in zip(found, replies, strict=True):
            require(reply.status == ExecStatus.TUPLES_OK, f"{self.name}: {reply.error_message}")
            ids[: reply.ntuples] = [int(reply.get_value(row, 0)) for row in range(reply.ntuples)]
        return found, seconds

    def walk(self, queries: list[bytes], setting: Setting, passes: int) -> tuple[Ids, float]:
        self.db.execute(f"SET hnsw.ef_search = {setting['ef']}")
        return self.search(queries, passes=passes)


def _exact(run: Run, data: Dataset, sides: list[Side]) -> Results:
    queries, truth = binary_vectors(data.queries()[:EXACT_QUERIES]), data.truth()[:EXACT_QUERIES]
    rates: dict[str, list[float]] = {side.name: [] for side in sides}
    for _ in range(run.rounds):
        for side in sides:
            found, seconds = side.search(queries)
            require(recall_of(found, truth) >= 0.99, f"{side.name}'s exact search is not exact")
            rates[side.name].append(len(queries) / seconds)
    return {name: statistics.median(seen) for name, seen in rates.items()}


def _filtered(data: Dataset, sides: list[Side]) -> Results:
    base, queries = data.base(), data.queries()[:FILTERED_QUERIES]
    allowed = np.flatnonzero(_categories(len(base)) == 7)
    rows = base[allowed].astype(np.float64)
    truth = allowed[np.argsort((rows * rows).sum(axis=1) - 2 * queries @ rows.T, axis=1)[:, :K]]
    results = {}
    for side in sides:
        side.db.execute("RESET hnsw.ef_search")
        found, _ = side.search(binary_vectors(queries), "WHERE category = 7")
        results[side.name] = {
            "fewest_rows": int((found >= 0).sum(axis=1).min()),
            "recall": recall_of(found, truth),
            "least_recall": min(len({*a} & {*b}) / K for a, b in zip(found, truth, strict=True)),
        }
    return results


def _curves(run: Run, data: Dataset, sides: list[Side]) -> Results:
    queries = binary_vectors(data.queries())
    ladder = [{"ef": ef} for ef in EF_LADDER if ef <= EF_MAX]
    curves = [Curve(side.name, partial(side.walk, queries), len(queries)) for side in sides]
    for curve in curves:
        curve.climb(ladder, data.truth(), max(RECALLS), patient=True)
    time_in_turns(curves, RECALLS, run.rounds)
    results = {}
    for side, curve in zip(sides, curves, strict=True):
        require(curve.bracket(RECALLS[0]), f"{side.name} does not reach a recall of {RECALLS[0]}")
        point = curve.bracket(RECALLS[0])[-1]
        passes = 1 + int(2 * point.rate / len(queries))
        before = cpu_seconds_of(side.pid)
        curve.search(point.setting, passes)
        results[side.name] = {
            "rates": [curve.rate_at(recall) for recall in RECALLS],
            "cpu_us": 1e6 * (cpu_seconds_of(side.pid) - before) / (passes * len(queries)),
            "points": curve.summary(),
        }
    return results


def _measure_one(run: Run, data: Dataset) -> Results:
    width, rows = data.queries().shape[1], _copy_data(data.base())
    with (
        run.scratch() as scratch,
        Server(run.build, scratch / "db") as server,
        psycopg.connect(host="127.0.0.1", port=server.postgres_port, autocommit=True) as ours,
        pgvector() as peer,
        peer.serve() as theirs,
    ):
        sides = [
            Side("winnow", ours, server.process.pid),
            Side("pgvector", theirs, theirs.info.backend_pid),
        ]
        for side in sides:
            side.db.execute("CREATE EXTENSION vector; CREATE EXTENSION pg_prewarm")
            side.db.execute("RESET ALL; SET enable_seqscan = on")
            side.load(width, rows, indexed=False)
            side.warm(TABLE)
            server.settle()
        theirs.execute("CHECKPOINT")
        exact, loads = _exact(run, data, sides), {}
        for side in sides:
            loads[side.name] = side.load(width, rows, indexed=True)
            loads[side.name] += server.settle() if side.db is ours else 0
            side.warm(TABLE, "nearest")
        theirs.execute("CHECKPOINT")
        filtered = _filtered(data, sides)
        theirs.execute("SET enable_seqscan = off")
        walks = _curves(run, data, sides)
    return {"exact": exact, "load_seconds": loads, "filtered": filtered, "walks": walks}


def measure(run: Run) -> Results:
    return run.on_each(_measure_one)


def _pair(ours: float, theirs: float, more_is_better: bool = True) -> str:
    if not ours or not theirs:
        return " / ".join(f"{figure:,.0f}" if figure else "never" for figure in (ours, theirs))
    digits = 1 if min(ours, theirs) < 100 else 0
    ratio = ours / theirs if more_is_better else theirs / ours
    return f"{ours:,.{digits}f} / {theirs:,.{digits}f} ({ratio:.1f}x)"


def _rates(place: int, one: Results) -> str:
    ours, theirs = (side["rates"][place] for side in one["walks"].values())
    return _pair(ours, theirs)


def _cpu(one: Results) -> str:
    ours, theirs = (side["cpu_us"] for side in one["walks"].values())
    return _pair(ours, theirs, more_is_better=False)


def _load(one: Results) -> str:
    return _pair(one["load_seconds"]["winnow"], one["load_seconds"]["pgvector"], False)


def _filter(figure: str, form: str, one: Results) -> str:
    return " / ".join(format(side[figure], form) for side in one["filtered"].values())


def tabulate(results: Results) -> str:
    cells: dict[str, Callable[[Results], str]] = {
        "Queries a second at recall 0.95": partial(_rates, 0),
        "At recall 0.99": partial(_rates, 1),
        "The server's CPU for a query at 0.95, microseconds": _cpu,
        "COPY and CREATE INDEX, seconds": _load,
        "Exact queries a second, with no index": lambda one: _pair(*one["exact"].values()),
        "With a 1% filter at default settings: fewest rows": partial(_filter, "fewest_rows", "d"),
        "Their recall": partial(_filter, "recall", ".3f"),
        "That of the worst query": partial(_filter, "least_recall", ".1f"),
    }
    return side_by_side(results, "winnow / pgvector", cells)
