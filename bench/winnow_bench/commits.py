"""Group commit: single-row inserts that each wait for a sync, from one connection and from many."""

import selectors
import statistics
import time

from . import mysql
from .engine import TABLE
from .run import Results, Run, require
from .server import Server
from .tables import side_by_side

WRITERS = (1, 64)
ROUND_SECONDS = 1.5
INSERT = mysql.query(f"INSERT INTO {TABLE} (price, title) VALUES (25, 'a sieve for winnowing')")


def measure(run: Run) -> Results:
    rounds: dict[int, list[Results]] = {writers: [] for writers in WRITERS}
    with run.scratch() as scratch, Server(run.build, scratch / "db", "binlog_flush = 1") as server:
        server.db.rows(f"CREATE TABLE {TABLE} (price int, title string)")
        connections = [server.connect() for _ in range(max(WRITERS))]
        for _ in range(run.rounds):
            for writers, seen in rounds.items():
                seen.append(_round(server, connections[:writers], ROUND_SECONDS * run.time_share))
        acknowledged = sum(one["commits"] for seen in rounds.values() for one in seen)
        require(server.count() == acknowledged, "the table lacks rows that were acknowledged")
    return {
        str(writers): {
            "rate": statistics.median(one["commits"] / one["seconds"] for one in seen),
            "per_sync": statistics.median(one["commits"] / one["log_syncs"] for one in seen),
            "sync_rate": statistics.median(one["log_syncs"] / one["seconds"] for one in seen),
            "rounds": seen,
        }
        for writers, seen in rounds.items()
    }


def _round(server: Server, connections: list[mysql.Connection], seconds: float) -> Results:
    """Each connection sends its next insert when its last has been acknowledged."""
    before, acknowledged = server.status(), 0
    with selectors.DefaultSelector() as waiting:
        start = time.perf_counter()
        for connection in connections:
            waiting.register(connection.socket, selectors.EVENT_READ, connection)
            connection.socket.sendall(INSERT)
        while waiting.get_map():
            ready = waiting.select(mysql.PATIENCE)
            require(ready, "an insert was never acknowledged")
            more = time.perf_counter() - start < seconds
            for key, _ in ready:
                key.data.receive()
                acknowledged += 1
                if more:
                    key.data.socket.sendall(INSERT)
                else:
                    waiting.unregister(key.fileobj)
        took = time.perf_counter() - start
    counts = server.counts_since(before, "commits", "log_syncs")
    require(counts["commits"] == acknowledged, "the server counts other commits than its clients")
    return counts | {"seconds": took}


def tabulate(results: Results) -> str:
    return side_by_side(
        results,
        "Writers",
        {
            "Commits a sync": "{per_sync:.1f}".format_map,
            "Commits a second": "{rate:,.0f}".format_map,
            "Syncs a second": "{sync_rate:,.0f}".format_map,
        },
    )
