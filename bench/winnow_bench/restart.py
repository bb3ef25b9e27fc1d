"""The time to recover from a kill, beside the time that loading the rows took."""

import statistics
import time
from collections.abc import Callable
from functools import partial

from .datasets import Dataset
from .engine import TABLE, vector_texts
from .run import Results, Run, require
from .server import K, Server, create_table, knn_request, writes
from .tables import side_by_side

ROUNDS_MAX = 3  # Each loads the whole table.


def measure(run: Run) -> Results:
    return run.on_each(_measure_one)


def _measure_one(run: Run, data: Dataset) -> Results:
    texts = vector_texts(run.build, data.base_path)
    rows, search = len(texts), knn_request(texts[-1])
    inserts = list(writes("INSERT", enumerate(texts)))
    del texts
    create = create_table(data.queries().shape[1])
    count = min(run.rounds, ROUNDS_MAX)
    return {
        "rows": rows,
        "rounds": [_round(run, create, inserts, rows, search) for _ in range(count)],
    }


def _round(run: Run, create: str, inserts: list[bytes], rows: int, search: bytes) -> Results:
    """`search` is for the vector of the last row."""
    with run.scratch() as scratch:
        with Server(run.build, scratch / "db") as server:
            server.db.rows(create)
            load_seconds = server.send_all(inserts)
            server.kill()

        start = time.perf_counter()
        with Server(run.build, scratch / "db") as server:
            ready_seconds = time.perf_counter() - start
            found, count = server.db.call(search).rows(), server.count()
            seconds = time.perf_counter() - start
            status = server.table_status()
            ((total,),) = server.db.rows(f"SELECT SUM(id) FROM {TABLE}")
        require((count, int(total)) == (rows, sum(range(rows))), f"{count} of {rows} rows are back")
        require(len(found) == K and float(found[0][1]) == 0, "the last row's vector was not found")
    return {
        "load_seconds": load_seconds,
        "ready_seconds": ready_seconds,
        "seconds": seconds,
        "share": seconds / load_seconds,
        "tail_rows": status["ram_documents"],
        "unlinked_rows": status["unlinked_documents"],
    }


def _spread(key: str, form: str, one: Results) -> str:
    seen = [each[key] for each in one["rounds"]]
    return f"{statistics.median(seen):{form}} ({min(seen):{form}} to {max(seen):{form}})"


def tabulate(results: Results) -> str:
    cells: dict[str, Callable[[Results], str]] = {
        "Restart, as a share of the load": partial(_spread, "share", ".1%"),
        "Seconds to load": partial(_spread, "load_seconds", ".1f"),
        "Seconds to restart and answer": partial(_spread, "seconds", ".2f"),
        "Rows in memory after it": partial(_spread, "tail_rows", ",.0f"),
        "Rows in segments that still lack a graph": partial(_spread, "unlinked_rows", ",.0f"),
    }
    return side_by_side(results, "Median (least to most)", cells)
