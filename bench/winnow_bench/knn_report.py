"""Tables and a plot of what knn.py measured."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from . import limits
from .knn import BATCH, OURS, RECALLS, K
from .plots import save
from .run import Results
from .tables import side_by_side

Cells = dict[str, Callable[[Results], str]]
AT = "at recall " + " / ".join(map(str, RECALLS))
COUNTS = {
    "Nodes expanded": ("nodes_expanded", 1),
    "Codes scored": ("codes_scored", 1),
    "Vectors read": ("vectors_read", 1),
    "KB used": ("bytes", 1000),
}


def _to_peer(k: str, peer: str | None, one: Results) -> str:
    """To the fastest peer at each recall, if none is named."""
    ratios = []
    for recall, leads in one["ks"][k]["leads"].items():
        seen = [lead for name, lead in leads.items() if peer in (None, name)]
        ratio, level = min(seen, default=(None, None))
        remark = "" if level == float(recall) else f" (at {level or 0:.3f})"
        ratios.append(f"{ratio:.2f}x{remark}" if seen else "peer falls short")
    return " / ".join(ratios)


def _own(a: str, b: str, one: Results) -> str:
    return f"{one['own_rates'][a] / one['own_rates'][b]:.2f}x"


def _rates(k: str, method: str, one: Results) -> str:
    seen = (rates[method] for rates in one["ks"][k]["rates"].values())
    return " / ".join(f"{rate:,.0f}" if rate else "never" for rate in seen)


def _count(k: str, name: str, unit: int, one: Results) -> str:
    works = one["ks"][k]["work"].values()
    return " / ".join(f"{work[name] / unit:,.0f}" if work else "never" for work in works)


def _search_share(k: str, one: Results) -> str:
    rates = one["ks"][k]["rates"]
    return " / ".join(
        limits.share(work["bytes"], 1 / rates[recall][OURS], one["bandwidth"]) if work else "never"
        for recall, work in one["ks"][k]["work"].items()
    )


def _import_share(one: Results) -> str:
    """It must read the raw vectors, and write them and their index."""
    cost, raw = one["imports"]["2"], one["table"]["raw_bytes"]
    from_disk = min(cost["bytes_from_disk"], raw)
    reading = from_disk / one["disk"]["read"] + (raw - from_disk) / one["bandwidth"]
    writing = (raw + one["table"]["index_bytes"]) / one["disk"]["write"]
    return f"{(reading + writing) / cost['seconds']:.1%}"


def _import_cpu(one: Results) -> str:
    ours, theirs = one["imports"]["2"]["cpu_seconds"], one["peer_builds"]["hnswlib"]["cpu_seconds"]
    return f"1/{theirs / ours:.1f} ({ours:.1f} s)"


def _megabytes(method: str, one: Results) -> str:
    ours = method == OURS
    size = one["table"]["index_bytes"] if ours else one["peer_builds"][method]["bytes"]
    return f"{size / 1e6:,.0f}"


def _search_table(results: Results, k: str) -> str:
    first = next(iter(results.values()))
    cells: Cells = {}
    if len(first["peer_builds"]) > 1:
        cells["To the fastest peer"] = partial(_to_peer, k, None)
    cells["To hnswlib"] = partial(_to_peer, k, "hnswlib")
    for method in first["ks"][k]["rates"][str(RECALLS[0])]:
        cells[f"Queries a second: {method}"] = partial(_rates, k, method)
    cells |= {label: partial(_count, k, *count) for label, count in COUNTS.items()}
    cells["Share of the limit"] = partial(_search_share, k)
    cells["One core reads memory at"] = lambda one: limits.gigabytes(one["bandwidth"])
    return side_by_side(results, f"k = {k}, {AT}", cells)


def tabulate_searches(results: Results) -> str:
    return "\n".join(_search_table(results, k) for k in next(iter(results.values()))["ks"])


def tabulate(results: Results) -> str:
    peers = next(iter(results.values()))["peer_builds"]
    ratios: Cells = {
        "Import CPU to hnswlib's build": _import_cpu,
        "Import: share of the limit": _import_share,
        "The disk reads; writes at": lambda one: "; ".join(
            limits.gigabytes(one["disk"][way]) for way in ("read", "write")
        ),
        "Codes and graph, as a share of raw bytes": lambda one: (
            f"{one['table']['index_bytes'] / one['table']['raw_bytes']:.1%}"
        ),
        "Exact search to a SIMD scan of the floats": partial(_own, "exact", "scan"),
        "Exact search: share of the limit": lambda one: limits.share(
            one["exact_bytes"], 1 / one["own_rates"]["exact"], one["bandwidth"]
        ),
        "Two threads to one: import": lambda one: (
            f"{one['imports']['1']['seconds'] / one['imports']['2']['seconds']:.2f}x"
        ),
        "Two threads to one: search": partial(_own, "two_threads", "default"),
        "Recall, and queries a second, at default settings": lambda one: (
            f"{one['default_recall']:.3f}, {one['own_rates']['default']:,.0f}"
        ),
        "Codes chosen": lambda one: str(one["table"]["codes"]),
    }
    sizes: Cells = {
        OURS: partial(_megabytes, OURS),
        **{f"{name} {peer['version']}": partial(_megabytes, name) for name, peer in peers.items()},
    }
    return "\n".join(
        [
            tabulate_searches(results),
            side_by_side(results, OURS, ratios),
            side_by_side(results, "Index size, MB", sizes),
        ]
    )


def plot(results: Results, path: Path) -> None:
    figure = Figure(figsize=(4.2 * len(results), 4), layout="constrained")
    colours: dict[str, str] = {}
    for place, (name, one) in enumerate(results.items(), 1):
        axes = figure.add_subplot(1, len(results), place, title=name, yscale="log")
        for curve in one["ks"][str(K)]["curves"]:
            method = curve["method"]
            if method == BATCH:
                continue
            shown = [point for point in curve["points"] if point[1] >= 0.85]
            axes.plot(
                [recall for _, recall, _ in shown],
                [rate for _, _, rate in shown],
                label=None if method in colours else method,
                color=colours.setdefault(method, f"C{len(colours)}"),
                linewidth=2.5 if method == OURS else 1.2,
            )
        axes.set(xlim=(0.9, 1), xlabel="recall@10", ylabel="queries a second, one thread")
        axes.grid(alpha=0.3, which="both")
    figure.legend(loc="outside lower center", ncols=len(colours), frameon=False)
    save(figure, path)
