"""`winnow import` of CSV beside DuckDB's, and of ten times the file within one memory budget."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import duckdb

from . import taxi_data
from .run import Results, Run, require
from .tables import table

ROWS = 2_000_000
ROUNDS_MAX = 3
BUDGET = "256M"
NARROW = ["pickup_datetime", "vendor_id", "passenger_count", "trip_distance", "total_amount"]
_DUCKDB_IMPORT = """
import duckdb, sys
with duckdb.connect(sys.argv[1], config={"threads": sys.argv[3]}) as db:
    db.execute("SET enable_progress_bar = false")
    db.execute("CREATE TABLE t AS FROM read_csv(?)", [sys.argv[2]])
"""


def _write(duck: duckdb.DuckDBPyConnection, path: Path, names: list[str], clauses: str) -> Path:
    times = {name: f"make_timestamp({name} * 1000000::BIGINT) AS {name}" for name in names}
    values = ", ".join(times[name] if name.endswith("datetime") else name for name in names)
    duck.execute(f"COPY (SELECT id, {values} FROM trips {clauses}) TO '{path}'")
    return path


def _timed(command: list[str | Path]) -> Results:
    os.sync()
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return {"seconds": time.perf_counter() - start}


def _winnow(run: Run, file: Path, rows: int, *flags: str) -> Results:
    program, folder = run.build / "winnow", file.with_name("db")
    command: list[str | Path] = [program, "import", "--data-dir", folder, "t", file, *flags]
    peak = file.with_name("peak")
    # A direct child's peak would start at that of this process.
    measured = _timed(["time", "-f%M", "-o", peak, *command])
    check: list[str | Path] = [
        program,
        "sql",
        "--data-dir",
        folder,
        "SELECT COUNT(*), SUM(id) FROM t",
    ]
    found = subprocess.check_output(check).split()[-2:]
    require(list(map(int, found)) == [rows, rows * (rows + 1) // 2], f"winnow has {found}")
    shutil.rmtree(folder)
    return measured | {"peak_bytes": int(peak.read_text()) << 10}


def _duckdb(file: Path) -> Results:
    database, threads = file.with_name("peer.duckdb"), str(len(os.sched_getaffinity(0)))
    measured = _timed([sys.executable, "-c", _DUCKDB_IMPORT, database, file, threads])
    database.unlink()
    return measured


def measure(run: Run) -> Results:
    rows, rounds = run.rows or ROWS, range(min(run.rounds, ROUNDS_MAX))
    results: Results = {"beside": {}, "growth": {}}
    with run.scratch() as scratch, duckdb.connect() as duck:
        taxi_data.generate(duck, "trips", rows // 2)
        every = list(taxi_data.COLUMNS)
        wide = _write(duck, scratch / "wide.csv", every, "")
        duck.execute("DROP TABLE trips")
        taxi_data.generate(duck, "trips", 5 * rows, NARROW)
        files = {f"{len(every) + 1} columns": (wide, rows // 2)}
        for name, order in (("ids in order", ""), ("ids shuffled", "ORDER BY hash(id)")):
            pair = [
                (_write(duck, scratch / f"{name}{n}.csv", NARROW, f"WHERE id <= {n} {order}"), n)
                for n in (rows // 2, 5 * rows)
            ]
            files[f"6 columns, {name}"] = pair[1]
            results["growth"][name] = [
                [_winnow(run, *file, "--memory", BUDGET) for file in pair] for _ in rounds
            ]
        for name, (file, count) in files.items():
            results["beside"][name] = {
                "rows": count,
                "bytes": file.stat().st_size,
                "rounds": [[_winnow(run, file, count), _duckdb(file)] for _ in rounds],
            }
    return results


def _median(rounds: list[list[Results]], which: int, key: str = "seconds") -> float:
    return float(statistics.median(one[which][key] for one in rounds))


def tabulate(results: Results) -> str:
    beside = [
        [
            name,
            f"{one['rows']:,}",
            f"{one['bytes'] / 1e6:,.0f}",
            *(f"{_median(one['rounds'], which):.2f}" for which in (0, 1)),
            f"{_median(one['rounds'], 0) / _median(one['rounds'], 1):.2f}x",
        ]
        for name, one in results["beside"].items()
    ]
    growth = [
        [
            name,
            " and ".join(f"{_median(rounds, which):.2f}" for which in (0, 1)),
            f"{_median(rounds, 1) / _median(rounds, 0):.1f}x",
            " and ".join(f"{_median(rounds, which, 'peak_bytes') / 1e6:.0f}" for which in (0, 1)),
        ]
        for name, rounds in results["growth"].items()
    ]
    head = [f"A tenth of the file and all of it, in {BUDGET}", "Seconds", "Ratio", "Peak MB"]
    return (
        table(["File", "Rows", "MB", "winnow, s", "DuckDB, s", "Ratio"], beside)
        + "\n"
        + table(head, growth)
    )
