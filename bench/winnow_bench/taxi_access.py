"""The taxi queries under mmap and under file: cold and warm, in ample memory and in too little."""

import math
import re
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import duckdb

from .memory_cap import CAP_MIN, bytes_read_by, memory_cap
from .plots import save, subplots
from .run import Results, Run, require
from .server import Server
from .tables import table
from .taxi import QUERIES
from .taxi_data import COLUMNS, create_table, generate, inserts

SEGMENT_ROWS = 4_000_000
READ_TO_MEMORY = 2.75
ACCESSES = ("mmap", "file")
# Those that the queries name or search. The others would never be read, and take hours to load.
NAMES = [
    name
    for name, (kind, _) in COLUMNS.items()
    if "indexed" in kind or re.search(rf"\b{name}\b", " ".join(QUERIES))
]


def _one_pass(server: Server) -> tuple[float, int, list[list[list[str]]]]:
    """The seconds, the bytes from the disk, and the answers."""
    before, start = bytes_read_by(server.process.pid), time.perf_counter()
    answers = [server.db.rows(query) for query in QUERIES]
    return time.perf_counter() - start, bytes_read_by(server.process.pid) - before, answers


def _add_copies(run: Run, folder: Path, copies: int) -> None:
    command = [run.build / "winnow_probe", "repeat", folder, "taxi", copies]
    subprocess.run([*map(str, command)], check=True)


def _load(run: Run, folder: Path) -> tuple[int, int]:
    """Adds the same trips again under new ids, until the queries read enough. Gives the rows, and
    the bytes that they read."""
    rows = run.rows or SEGMENT_ROWS
    wanted = 0 if run.rows else READ_TO_MEMORY * CAP_MIN
    with duckdb.connect() as duck, Server(run.build, folder) as server:
        generate(duck, "taxi", rows, NAMES)
        server.db.rows(create_table("taxi", "columnar", NAMES))
        server.send_all(inserts(duck, "taxi", "taxi", rows, NAMES))
        server.db.rows("OPTIMIZE TABLE taxi OPTION sync=1")
    segments, more = 1, 1
    while True:
        _add_copies(run, folder, more)
        segments += more
        with Server(run.build, folder, "access_columnar_attrs = file") as server:
            ((count, last),) = server.db.rows("SELECT COUNT(*), MAX(id) FROM taxi")
            require(int(count) == int(last) == rows * segments, f"{count} trips end at id {last}")
            server.db.rows("SELECT uncache('taxi')")
            read = _one_pass(server)[1]
        if read >= wanted:
            return rows * segments, read
        more = math.ceil(segments * wanted / read) - segments


def _compare(run: Run, folder: Path, config: str) -> Results:
    seen: Results = {access: defaultdict(list) for access in ACCESSES}
    first = None
    for _ in range(run.rounds):
        for access in ACCESSES:
            with Server(run.build, folder, f"{config}\naccess_columnar_attrs = {access}") as server:
                server.db.rows("SELECT uncache('taxi')")
                for state in ("cold", "warm", "warm", "warm"):
                    seconds, read, answers = _one_pass(server)
                    first = first or answers
                    require(answers == first, f"the answers under {access} differ")
                    seen[access][state].append(seconds)
                    seen[access][f"{state}_bytes"].append(read)
    return seen


def measure(run: Run) -> Results:
    with run.scratch() as scratch:
        rows, read = _load(run, scratch / "db")
        cases = {"fits": _compare(run, scratch / "db", "")}
        with memory_cap(int(read / READ_TO_MEMORY)) as cap:
            cases["capped"] = _compare(run, scratch / "db", f"memory_limit = {cap * 2 // 3}")
    for access, seen in cases["capped"].items():
        require(min(seen["warm_bytes"]) >= read - cap, f"under {access}, the cap did not hold")
    return {"rows": rows, "read_bytes": read, "cap": cap, "cases": cases}


def _cases(results: Results) -> Iterator[tuple[str, Results, str]]:
    for name, label in (("fits", "Fitting"), ("capped", f"In {results['cap'] / 1e6:,.0f} MB")):
        for state in ("cold", "warm"):
            yield f"{label}, {state}", results["cases"][name], state


def tabulate(results: Results) -> str:
    def row(label: str, case: Results, state: str) -> list[str]:
        mapped, cached = (case[access][state] for access in ACCESSES)
        read = (statistics.mean(case[access][f"{state}_bytes"]) / 1e6 for access in ACCESSES)
        return [
            label,
            *(f"{statistics.mean(s):.3f} ({min(s):.3f} to {max(s):.3f})" for s in (mapped, cached)),
            f"{statistics.mean(mapped) / statistics.mean(cached):.2f}",
            " / ".join(f"{megabytes:,.0f}" for megabytes in read),
        ]

    title = f"{results['rows']:,} trips, of which {results['read_bytes'] / 1e6:,.0f} MB are read"
    heads = [title, "mmap, seconds", "file", "Ratio", "MB from the disk"]
    return table(heads, (row(*case) for case in _cases(results)))


def plot(results: Results, path: Path) -> None:
    figure, plots = subplots(2)
    for axes, state in zip(plots, ("cold", "warm"), strict=True):
        for place, access in enumerate(ACCESSES):
            means = [statistics.mean(case[access][state]) for case in results["cases"].values()]
            axes.bar([at + place / 3 for at in range(2)], means, 1 / 3, label=access)
        axes.set(title=state, ylabel="seconds for all 17")
        axes.set_xticks([1 / 6, 7 / 6], list(results["cases"]))
        axes.legend(frameon=False)
    save(figure, path)
