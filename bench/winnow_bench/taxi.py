"""The 17 queries of the NYC taxi benchmark on synthetic trips, beside DuckDB on its own storage."""

import math
import os
import re
import statistics
import struct
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import duckdb

from . import limits, mysql
from .engine import EXPLAINED_BYTES
from .run import Results, Run, require
from .server import Server, numbers_of
from .tables import table
from .taxi_data import COLUMNS, create_table, generate, inserts

ROWS = 20_000_000
LAYOUT_ROWS_MAX = 500_000  # Of the tables on which the layouts are compared.
REPEATS = 3  # Of each query in a round.
SMALL_BUDGET = "64M"

_COUNT = "COUNT(*)"


def _totals(outputs: str, condition: str = "") -> str:
    return f"SELECT {outputs} FROM taxi" + (f" WHERE {condition}" if condition else "")


def _top(key: str, aggregate: str) -> str:
    return (
        f"SELECT {key}, {aggregate} AS a FROM taxi GROUP BY {key} ORDER BY a DESC, {key} LIMIT 20"
    )


QUERIES = [
    _totals(_COUNT, "pickup_ntaname = '0'"),
    _top("pickup_ntaname", _COUNT),
    _top("cab_type", _COUNT),
    _top("passenger_count", "AVG(total_amount)"),
    _totals(_COUNT, "tip_amount > 1.5"),
    _totals("AVG(tip_amount)", "tip_amount > 1.5 AND tip_amount < 5"),
    _top("rain", "AVG(trip_distance)"),
    "SELECT * FROM taxi WHERE MATCH('harlem east') ORDER BY id LIMIT 20",
    _totals("AVG(total_amount)", "trip_distance = 5"),
    _totals(f"AVG(total_amount), {_COUNT}", "trip_distance > 0 AND trip_distance < 5"),
    _totals(_COUNT, "pickup_ntaname != '0'"),
    _top("passenger_count", _COUNT),
    _top("rain", _COUNT),
    _totals(_COUNT, "pickup_ntaname = 'Upper West Side'"),
    "SELECT * FROM taxi LIMIT 5",
    _totals(_COUNT, "tip_amount = 5"),
    _totals("AVG(total_amount)"),
]
# Nearly every row is a group of its own.
MANY_GROUPS = _top("pickup_datetime", "SUM(fare_amount)")


def _for_duckdb(query: str) -> str:
    """It has no text index. The names spell these words one way, so LIKE is the same test."""
    has = (
        f"(pickup_ntaname LIKE '%{word}%' OR dropoff_ntaname LIKE '%{word}%')"
        for word in ("Harlem", "East")
    )
    return query.replace("MATCH('harlem east')", " AND ".join(has))


def _agree(ours: str, theirs: object) -> bool:
    if not isinstance(theirs, float):
        return ours == ("" if theirs is None else str(theirs))
    (as_float,) = struct.unpack("f", struct.pack("f", float(ours)))
    return as_float == theirs or math.isclose(float(ours), theirs, rel_tol=1e-9)


def _check(server: Server, duck: duckdb.DuckDBPyConnection, query: str) -> None:
    ours, theirs = server.db.rows(query), duck.execute(_for_duckdb(query)).fetchall()
    same = [len(row) for row in ours] == [len(row) for row in theirs]
    same = same and all(all(map(_agree, a, b)) for a, b in zip(ours, theirs, strict=True))
    require(same and ours, f"the answers to {query} differ: {ours} and {theirs}")


def _milliseconds(calls: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """The median for each. They take turns, so that a slow spell falls on all."""
    times: list[list[float]] = [[] for _ in calls]
    for _ in range(rounds):
        for call, seen in zip(calls, times, strict=True):
            for _ in range(REPEATS):
                start = time.perf_counter()
                call()
                seen.append(1000 * (time.perf_counter() - start))
    return [statistics.median(seen) for seen in times]


def _load(
    server: Server, duck: duckdb.DuckDBPyConnection, name: str, engine: str, rows: int
) -> int:
    """Gives the table's bytes on disk."""
    server.db.rows(create_table(name, engine))
    server.send_all(inserts(duck, "taxi", name, rows))
    server.db.rows(f"OPTIMIZE TABLE {name} OPTION sync=1, cutoff=1")
    return int(numbers_of(server.db.rows(f"SHOW TABLE {name} STATUS"))["disk_bytes"])


def _compare(server: Server, duck: duckdb.DuckDBPyConnection, query: str, rounds: int) -> Results:
    _check(server, duck, query)
    theirs = _for_duckdb(query)
    ours = partial(server.db.call, mysql.query(query))
    times = _milliseconds([ours, lambda: duck.execute(theirs).fetchall()], rounds)
    return dict(zip(("winnow", "duckdb"), times, strict=True))


def _bytes_used(server: Server, query: str) -> int:
    return int(server.db.rows(f"EXPLAIN ANALYZE {query}")[-1][EXPLAINED_BYTES])


def _layout_shares(server: Server, duck: duckdb.DuckDBPyConnection, rows: int) -> dict[str, float]:
    """Columnar bytes to row-wise ones, for a sort by each column, which no index can answer."""

    def bytes_read(name: str, column: str) -> int:
        return _bytes_used(server, f"SELECT {column} FROM {name} ORDER BY {column} LIMIT 1")

    compared = min(rows, LAYOUT_ROWS_MAX)
    for engine in ("columnar", "rowwise"):
        _load(server, duck, f"by_{engine}", engine, compared)
    read = {c: (bytes_read("by_columnar", c), bytes_read("by_rowwise", c)) for c in COLUMNS}
    # A column that is constant is read in neither.
    return {column: ours / theirs for column, (ours, theirs) in read.items() if theirs > compared}


def _within_small_budget(run: Run, folder: Path, duck: duckdb.DuckDBPyConnection) -> Results:
    with Server(run.build, folder, f"memory_limit = {SMALL_BUDGET}") as server:
        status = Path(f"/proc/{server.process.pid}/status")
        for query in (*QUERIES, MANY_GROUPS):
            _check(server, duck, query)
        calls = [partial(server.db.call, mysql.query(query)) for query in (*QUERIES, MANY_GROUPS)]
        times = _milliseconds(calls[:-1], run.rounds)
        (many,) = _milliseconds(calls[-1:], 1)
        found = re.search(r"RssAnon:\s*(\d+) kB", status.read_text())
        assert found
        return {"queries": sum(times), "many_groups": many, "heap_bytes": int(found[1]) << 10}


def _measure_size(run: Run, rows: int, is_full: bool) -> Results:
    with run.scratch() as scratch, duckdb.connect(scratch / "taxi.duckdb") as duck:
        duck.execute(f"SET threads = {len(os.sched_getaffinity(0))}")
        generate(duck, "taxi", rows)
        results: Results = {"rows": rows, "duckdb_bytes": (scratch / "taxi.duckdb").stat().st_size}
        with Server(run.build, scratch / "db") as server:
            results["winnow_bytes"] = _load(server, duck, "taxi", "columnar", rows)
            if is_full:
                os.sync()
                results["queries"] = [
                    _compare(server, duck, query, run.rounds)
                    | {"bytes": _bytes_used(server, query)}
                    for query in QUERIES
                ]
                results["bandwidth"] = limits.memory_bandwidth(len(os.sched_getaffinity(0)))
                results["many_groups"] = _compare(server, duck, MANY_GROUPS, 1)
                results["layout_shares"] = _layout_shares(server, duck, rows)
        return results | {"small_budget": _within_small_budget(run, scratch / "db", duck)}


def measure(run: Run) -> Results:
    rows = run.rows or ROWS
    return {
        "duckdb": duckdb.__version__,
        "full": _measure_size(run, rows, is_full=True),
        "tenth": _measure_size(run, rows // 10, is_full=False),
    }


def tabulate(results: Results) -> str:
    full, tenth = results["full"], results["tenth"]
    total = {key: sum(query[key] for query in full["queries"]) for key in full["queries"][0]}
    megabytes = {name: full[f"{name}_bytes"] / 1e6 for name in ("winnow", "duckdb")}
    lines = [(f"Query {number}, ms", query) for number, query in enumerate(full["queries"], 1)]
    lines += [("All 17, ms", total), ("A group for nearly every row, ms", full["many_groups"])]
    lines += [("On disk, MB", megabytes)]
    beside = table(
        [
            f"{full['rows']:,} synthetic trips",
            "winnow",
            f"DuckDB {results['duckdb']}",
            "Ratio",
            f"Share of the limit, at {limits.gigabytes(full['bandwidth'])}",
        ],
        (
            [
                label,
                f"{x['winnow']:,.1f}",
                f"{x['duckdb']:,.1f}",
                f"{x['winnow'] / x['duckdb']:.2f}",
                limits.share(x["bytes"], x["winnow"] / 1e3, full["bandwidth"])
                if "bytes" in x
                else "",
            ]
            for label, x in lines
        ),
    )
    small, large = tenth["small_budget"], full["small_budget"]
    scaled = table(
        [f"In a budget of {SMALL_BUDGET}", f"{tenth['rows']:,} rows", f"{full['rows']:,}", "Ratio"],
        (
            [
                label,
                f"{small[key] / unit:,.1f}",
                f"{large[key] / unit:,.1f}",
                f"{large[key] / small[key]:.1f}",
            ]
            for label, key, unit in (
                ("All 17, ms", "queries", 1),
                ("A group for nearly every row, ms", "many_groups", 1),
                ("The server's heap afterwards, MB", "heap_bytes", 1e6),
            )
        ),
    )
    shares = full["layout_shares"]
    worst = max(shares, key=shares.get)
    return (
        f"{beside}\n{scaled}\nA sort by one column reads {statistics.median(shares.values()):.1%} "
        f"of the bytes that it does in the row-wise layout\nfor the median column, and "
        f"{shares[worst]:.1%} for the worst, `{worst}`.\n"
    )
