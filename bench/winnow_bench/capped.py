"""Importing and searching vectors that are several times the machine's memory."""

import statistics
import time
from collections import defaultdict
from pathlib import Path

from .curves import EF_LADDER, recall_of
from .datasets import Dataset
from .disks import PLAIN, SLOW, slow_disk
from .engine import TABLE, ids_of, import_rows, vector_texts
from .memory_cap import bytes_read_by, memory_cap
from .run import Results, Run, require
from .server import K, Server, knn
from .tables import table

RECALL = 0.95
RAW_TO_MEMORY = 6
BUDGET_MIN = 16 << 20
QUERIES_A_ROUND = 40
EXPLAINED = {"reads": 10, "disk_bytes": 11, "waits": 12}  # Their places in EXPLAIN ANALYZE.


def _choose_ef(server: Server, vectors: list[str], data: Dataset) -> int:
    for ef in EF_LADDER:
        found = ids_of([server.db.rows(knn(vector, ef)) for vector in vectors], K)
        if recall_of(found, data.truth()) >= RECALL:
            return ef
    raise SystemExit(f"no ef reaches a recall of {RECALL}")


def _explain(server: Server, statements: list[str]) -> Results:
    """Means for a query."""
    before, start = bytes_read_by(server.process.pid), time.perf_counter()
    totals = [server.db.rows(f"EXPLAIN ANALYZE {one}")[-1] for one in statements]
    return {
        "ms": 1000 * (time.perf_counter() - start) / len(totals),
        "kernel_bytes": (bytes_read_by(server.process.pid) - before) / len(totals),
    } | {name: statistics.mean(int(row[at]) for row in totals) for name, at in EXPLAINED.items()}


def _under_cap(run: Run, folder: Path, config: str, statements: list[str]) -> Results:
    """Half of the queries bring the caches to their steady state, and the others are counted."""
    with Server(run.build, folder, config) as server:
        server.db.rows(f"SELECT uncache('{TABLE}')")
        _explain(server, statements[: len(statements) // 2])
        return _explain(server, statements[len(statements) // 2 :])


def _in_small_budget(run: Run, folder: Path, budget: int, statements: list[str]) -> Results:
    """Each concurrency has a server of its own, and both get the same queries."""
    times: Results = defaultdict(list)
    config = f"memory_limit = {budget}\naccess_columnar_attrs = file"
    for concurrency in (32, 0):
        with Server(run.build, folder, config) as server:
            server.db.rows(f"SELECT uncache('{TABLE}')")
            _explain(server, statements[len(statements) // 2 :])
            server.db.rows(f"SET effective_io_concurrency = {concurrency}")
            for first in range(0, run.rounds * QUERIES_A_ROUND, QUERIES_A_ROUND):
                some = statements[: len(statements) // 2][first : first + QUERIES_A_ROUND]
                times[str(concurrency)] += [_explain(server, some)["ms"]] if some else []
    return {concurrency: statistics.mean(seen) for concurrency, seen in times.items()}


def _measure_one(run: Run, data: Dataset) -> Results:
    vectors = [f"({text.decode()})" for text in vector_texts(run.build, data.queries_path)]
    raw_bytes = data.base_path.stat().st_size
    with run.scratch() as scratch:
        folder = scratch / "db"
        with memory_cap(raw_bytes // RAW_TO_MEMORY) as cap:
            imported = import_rows(run.build, data, folder)
        with Server(run.build, folder) as server:
            ef = _choose_ef(server, vectors, data)
            index_bytes = int(server.table_status()["index_bytes"])
        statements = [knn(vector, ef) for vector in vectors]
        with memory_cap(cap):
            config = f"memory_limit = {cap * 3 // 4}\naccess_columnar_attrs = "
            capped = {
                access: _under_cap(run, folder, config + access, statements)
                for access in ("mmap", "file")
            }
        for access, seen in capped.items():
            require(
                raw_bytes <= cap or seen["kernel_bytes"], f"{access} read nothing from the disk"
            )
        budget = max(index_bytes // 2, BUDGET_MIN)
        disks = {PLAIN: _in_small_budget(run, folder, budget, statements)}
        with slow_disk(folder) as slow:
            disks[SLOW] = _in_small_budget(run, slow, budget, statements)
    sizes = {"raw_bytes": raw_bytes, "cap": cap, "index_bytes": index_bytes, "budget": budget}
    return sizes | {"ef": ef, "import": imported, "capped": capped, "small_budget": disks}


def measure(run: Run) -> Results:
    return run.on_each(_measure_one)


def tabulate(results: Results) -> str:
    pieces = []
    for name, one in results.items():
        mb = {size: f"{one[size] / 1e6:,.0f} MB" for size in ("raw_bytes", "cap", "budget")}
        heads = ["ms", "Waits", "Reads", "KB from the disk, by the kernel's count"]
        rows = [
            [
                access,
                *(f"{x:.1f}" for x in (q["ms"], q["waits"], q["reads"], q["kernel_bytes"] / 1e3)),
            ]
            for access, q in one["capped"].items()
        ]
        pieces.append(table([f"{name}, {mb['raw_bytes']} in {mb['cap']}, a query", *heads], rows))
        pieces.append(f"The import under that cap takes {one['import']['seconds']:.0f} s.\n")
        rows = [
            [disk, f"{ms['32']:.1f}", f"{ms['0']:.1f}", f"{ms['0'] / ms['32']:.1f}x"]
            for disk, ms in one["small_budget"].items()
        ]
        pieces.append(
            table([f"In a budget of {mb['budget']}, ms", "Concurrency 32", "0", "Gain"], rows)
        )
    return "\n".join(pieces)
