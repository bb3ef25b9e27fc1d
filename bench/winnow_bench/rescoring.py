"""Rescoring the candidates of 1-bit codes, in each layout and under each access, all warm."""

import shutil
import statistics
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from . import limits
from .datasets import Dataset
from .engine import TABLE, RescoringProbe, import_rows
from .plots import save, subplots
from .run import Results, Run, require
from .server import Server, create_table
from .tables import table

KS = (20, 100, 500)
# A table's layout and its access. The first is what the others are held against.
WAYS = {
    "row-wise": ("rowwise", "mmap"),
    "columnar, mmap": ("columnar", "mmap"),
    "columnar, file": ("columnar", "file"),
}
MODES = ("search", "batches", "one_by_one")
LINKED_BYTES_MIN = 1 << 30


def _make_tables(run: Run, data: Dataset, scratch: Path) -> dict[str, Path]:
    """They share one import, so that the graph is the same. Segments never change, so those that a
    layout does not rewrite are shared too."""
    first = scratch / "imported"
    with Server(run.build, first) as server:
        server.db.rows(create_table(data.queries().shape[1], index="quantization='1bit'"))
    import_rows(run.build, data, first)
    folders = {}
    for way, (layout, access) in WAYS.items():
        folders[way] = scratch / f"{layout}-{access}"
        shutil.copytree(first, folders[way], copy_function=_link_if_large)
        with Server(run.build, folders[way]) as server:
            server.db.rows(
                f"ALTER TABLE {TABLE} engine='{layout}' access_columnar_attrs='{access}'"
            )
            server.db.rows(f"OPTIMIZE TABLE {TABLE} OPTION sync=1, cutoff=1")
    return folders


def _link_if_large(source: str, copy: str) -> None:
    if Path(source).stat().st_size > LINKED_BYTES_MIN:
        Path(copy).hardlink_to(source)
    else:
        shutil.copy(source, copy)


def _bandwidth(probe: RescoringProbe, rounds: int) -> float:
    """Bytes a second that one core reads: the best of plain streaming and of an exact scan."""
    scans = (probe.request("scan", 1) for _ in range(rounds))
    return float(max(limits.memory_bandwidth(), *(s["bytes"] / s["seconds"] for s in scans)))


def _compare(probes: dict[str, RescoringProbe], k: int, queries: int, rounds: int) -> Results:
    seen: Results = {way: defaultdict(list) for way in probes}
    answers: dict[bool, list[int]] = {}
    for _ in range(rounds):
        for mode in MODES:
            for way, probe in probes.items():
                reply = probe.request(mode, k)
                same = reply["rows"] == answers.setdefault(mode == "search", reply["rows"])
                require(same, f"the answers of {way} differ, for {mode} at k = {k}")
                seen[way][mode].append(queries / reply["seconds"])
                if mode == "batches":
                    seen[way]["bandwidth"].append(reply["bytes"] / reply["rescoring_seconds"])
    return seen


def _measure_one(run: Run, data: Dataset) -> Results:
    with run.scratch() as scratch, ExitStack() as stack:
        probes = {
            way: stack.enter_context(RescoringProbe(run.build, data, folder))
            for way, folder in _make_tables(run, data, scratch).items()
        }
        for probe in probes.values():
            probe.request("batches", KS[0])
        return {
            "bandwidth": _bandwidth(probes["columnar, mmap"], run.rounds),
            "ks": {str(k): _compare(probes, k, len(data.queries()), run.rounds) for k in KS},
        }


def measure(run: Run) -> Results:
    return run.on_each(_measure_one)


def tabulate(results: Results) -> str:
    def row(one: Results, k: str, way: str) -> list[str]:
        rate = {name: statistics.median(seen) for name, seen in one["ks"][k][way].items()}
        row_wise = statistics.median(one["ks"][k]["row-wise"]["search"])
        return [
            f"k = {k}, {way}",
            f"{rate['search']:,.0f} ({rate['search'] / row_wise:.0%})",
            f"{rate['batches']:,.0f}",
            f"{rate['one_by_one']:,.0f}",
            f"{rate['batches'] / rate['one_by_one']:.2f}x",
            f"{rate['bandwidth'] / one['bandwidth']:.0%} of {one['bandwidth'] / 1e9:.1f} GB/s",
        ]

    heads = ["Search (to row-wise)", "All in batches", "One by one", "Gain", "Batches' bandwidth"]
    return "\n".join(
        table(
            [f"{name}, queries a second", *heads],
            (row(one, k, way) for k in one["ks"] for way in WAYS),
        )
        for name, one in results.items()
    )


def plot(results: Results, path: Path) -> None:
    cases = [(k, ways) for one in results.values() for k, ways in one["ks"].items()]
    figure, plots = subplots(len(cases))
    for axes, (k, ways) in zip(plots, cases, strict=True):
        for place, mode in enumerate(MODES):
            rates = [statistics.median(seen[mode]) for seen in ways.values()]
            axes.bar(np.arange(len(ways)) + (place - 1) / 4, rates, 1 / 4, label=mode)
        axes.set(title=f"k = {k}", ylabel="queries a second")
        axes.set_xticks(range(len(ways)), list(ways))
    handles, labels = plots[0].get_legend_handles_labels()
    figure.legend(handles, labels, frameon=False, ncols=len(MODES), loc="outside lower center")
    save(figure, path)
