"""What each door adds to the CPU time of a KNN query."""

import os
import shutil
import socket
import statistics
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

import numpy as np
import psycopg
import redis

from . import mysql
from .curves import recall_of
from .datasets import Dataset
from .engine import TABLE, Probe, cpu_seconds_of, ids_of, timed_import, vector_texts
from .postgres_door import Side, binary_vectors
from .run import Results, Run, require
from .server import QUIET_SECONDS, STATEMENT_ROWS, K, Server, knn, knn_request
from .tables import side_by_side
from .vecs import Floats, Ids

PASSES = 2
EMBEDDED = "The embedded call"
POSTGRES = "PostgreSQL: prepared, the vector in binary"
VALKEY = "Valkey: FT.SEARCH, the vector in binary"
EXPLAINED_CODES = 6  # The place of `codes_scored` in EXPLAIN ANALYZE.
RECALL_GAP_MAX = 0.01  # Between two graphs of the same rows.


@dataclass(frozen=True)
class Way:
    pid: int  # Of the process that answers.
    search: Callable[[int], Ids]  # Runs every query so many times.


def measure(run: Run) -> Results:
    return run.on_each(_measure_one)


def _measure_one(run: Run, data: Dataset) -> Results:
    queries = data.queries()
    with run.scratch() as scratch, ExitStack() as stack:
        timed_import(run.build, data, scratch / "served", threads=2)
        shutil.copytree(scratch / "served", scratch / "embedded")  # A server has its folder alone.
        probe = stack.enter_context(Probe(run.build, data, scratch / "embedded"))
        server = stack.enter_context(Server(run.build, scratch / "served"))
        keys = stack.enter_context(Server(run.build, scratch / "keys"))
        _load_keys(keys, data.base())
        os.sync()

        postgres = psycopg.connect(host="127.0.0.1", port=server.postgres_port, autocommit=True)
        side = Side("winnow", stack.enter_context(postgres), server.process.pid)
        link = stack.enter_context(socket.create_connection(("127.0.0.1", keys.valkey_port)))
        binary, commands = binary_vectors(queries), [_ft_search(query) for query in queries]
        ways = {
            EMBEDDED: Way(
                probe.process.pid, lambda n: probe.search("walk", K, len(queries), passes=n)[0]
            ),
            **_mysql_ways(run, data, server),
            POSTGRES: Way(side.pid, lambda n: side.search(binary, passes=n)[0]),
            VALKEY: Way(keys.process.pid, partial(_search_valkey, link, commands)),
        }
        recalls = _check(ways, data.truth())
        codes = {EMBEDDED: _codes(run, data, server), VALKEY: _codes(run, data, keys)}
        return {"recall": recalls, "codes_scored": codes, **_take_turns(run, ways, len(queries))}


def _search_mysql(db: mysql.Connection, requests: list[bytes], prepared: bool, passes: int) -> Ids:
    replies = [db.call(request) for request in requests * passes][: len(requests)]
    if prepared:
        return np.array([reply.binary_ids() for reply in replies], np.int64)
    return ids_of([reply.rows() for reply in replies], K)


def _mysql_ways(run: Run, data: Dataset, server: Server) -> dict[str, Way]:
    queries, texts = data.queries(), vector_texts(run.build, data.queries_path)
    doubles = (",".join(map(repr, query.tolist())).encode() for query in queries)
    execution = partial(mysql.execution, server.db.prepare(knn("?")))
    requests = {
        "SQL text": [knn_request(text) for text in texts],
        "SQL text, with the 17 digits of doubles": [knn_request(text) for text in doubles],
        "prepared, the vector as text": [execution(mysql.STRING, text) for text in texts],
        "prepared, the vector as floats": [execution(mysql.VECTOR, q.tobytes()) for q in queries],
    }
    return {
        f"MySQL: {name}": Way(
            server.process.pid, partial(_search_mysql, server.db, sent, name.startswith("prepared"))
        )
        for name, sent in requests.items()
    }


def _load_keys(server: Server, base: Floats) -> None:
    """Into one segment with a graph, as an import leaves them."""
    field = f"embedding VECTOR HNSW 6 TYPE FLOAT32 DIM {base.shape[1]} DISTANCE_METRIC L2"
    with redis.Redis("127.0.0.1", server.valkey_port, socket_timeout=mysql.PATIENCE) as client:
        client.execute_command("FT.CREATE", TABLE, "SCHEMA", *field.split())
        writes = client.pipeline(transaction=False)
        for row, vector in enumerate(base):
            writes.hset(str(row), "embedding", vector.tobytes())
            if len(writes) == STATEMENT_ROWS:
                writes.execute()
        writes.execute()
    server.db.rows(f"OPTIMIZE TABLE {TABLE} OPTION sync=1, cutoff=1")
    server.settle(QUIET_SECONDS)
    wanted = {"indexed_documents": len(base), "disk_chunks": 1, "ram_documents": 0}
    status = server.table_status()
    require(wanted.items() <= status.items(), f"the index is not as planned: {status}")


def _ft_search(query: Floats) -> bytes:
    head = ["FT.SEARCH", TABLE, f"*=>[KNN {K} @embedding $v]", "NOCONTENT", "PARAMS", "2", "v"]
    words = [*map(str.encode, head), query.tobytes()]
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%b\r\n" % (len(w), w) for w in words)


def _search_valkey(link: socket.socket, commands: list[bytes], passes: int) -> Ids:
    """A reply is its length, a count, and then two lines for each key."""
    keys = []
    with link.makefile("rb") as replies:
        for command in commands * passes:
            link.sendall(command)
            if (head := replies.readline()) != b"*%d\r\n" % (K + 1):
                raise SystemExit(f"FT.SEARCH did not give {K} keys: {head!r}")
            keys.append([replies.readline() for _ in range(1 + 2 * K)][2::2])
    return np.array([list(map(int, found)) for found in keys[: len(commands)]], np.int64)


def _check(ways: dict[str, Way], truth: Ids) -> dict[str, float]:
    found = {name: way.search(1) for name, way in ways.items()}
    recalls = {name: recall_of(ids, truth) for name, ids in found.items()}
    for name, ids in found.items():
        if name == VALKEY:
            gap = abs(recalls[name] - recalls[EMBEDDED])
            require(gap <= RECALL_GAP_MAX, f"{name}: its recall is {gap:.3f} from the embedded one")
        else:
            require(np.array_equal(ids, found[EMBEDDED]), f"{name}: not the embedded answers")
    return recalls


def _codes(run: Run, data: Dataset, server: Server) -> float:
    """How many the mean query scores in the server's graph."""
    explain = f"EXPLAIN ANALYZE SELECT knn_dist() FROM {TABLE} WHERE knn(embedding, {K}, ({{}}))"
    texts = vector_texts(run.build, data.queries_path)
    totals = (server.db.rows(explain.format(text.decode()))[-1] for text in texts)
    return statistics.fmean(int(total[EXPLAINED_CODES]) for total in totals)


def _take_turns(run: Run, ways: dict[str, Way], queries: int) -> Results:
    micros: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(run.rounds):
        for name, way in ways.items():
            before = cpu_seconds_of(way.pid)
            way.search(PASSES)
            micros[name].append(1e6 * (cpu_seconds_of(way.pid) - before) / (queries * PASSES))
    return {
        "cpu_us": {name: statistics.median(seen) for name, seen in micros.items()},
        "rounds": micros,
    }


def _cell(way: str, one: Results) -> str:
    return f"{one['cpu_us'][way]:.0f} ({one['cpu_us'][way] / one['cpu_us'][EMBEDDED]:.2f}x)"


def _efforts(one: Results) -> str:
    return " / ".join(
        f"{one['recall'][way]:.3f}, {one['codes_scored'][way]:,.0f}" for way in (VALKEY, EMBEDDED)
    )


def tabulate(results: Results) -> str:
    ways = next(iter(results.values()))["cpu_us"]
    cells: dict[str, Callable[[Results], str]] = {way: partial(_cell, way) for way in ways}
    cells["Recall, and codes scored: Valkey's graph / the others'"] = _efforts
    return side_by_side(results, "CPU for a query, microseconds", cells)
