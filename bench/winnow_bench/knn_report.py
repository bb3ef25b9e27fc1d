"""Tables and a plot of what knn.py measured."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from .knn import RECALLS
from .plots import save
from .run import Results
from .tables import side_by_side


def _to_peer(peer: str | None, one: Results) -> str:
    """To the fastest peer at each recall, if none is named."""
    ratios = []
    for rates in one["rates"].values():
        theirs = rates[peer] if peer else max(v for name, v in rates.items() if name != "winnow")
        ratios.append(f"{rates['winnow'] / theirs:.2f}x" if theirs else "peer falls short")
    return " / ".join(ratios)


def _own(a: str, b: str, one: Results) -> str:
    return f"{one['own_rates'][a] / one['own_rates'][b]:.2f}x"


def _rates(method: str, one: Results) -> str:
    return " / ".join(
        f"{rates[method]:,.0f}" if rates[method] else "never" for rates in one["rates"].values()
    )


def _import_cpu(one: Results) -> str:
    ours, theirs = one["imports"]["2"]["cpu_seconds"], one["peer_builds"]["hnswlib"]["cpu_seconds"]
    return f"1/{theirs / ours:.1f} ({ours:.1f} s)"


def _megabytes(method: str, one: Results) -> str:
    ours = method == "winnow"
    size = one["table"]["index_bytes"] if ours else one["peer_builds"][method]["bytes"]
    return f"{size / 1e6:,.0f}"


def tabulate(results: Results) -> str:
    at = "at recall " + " / ".join(map(str, RECALLS))
    peers = next(iter(results.values()))["peer_builds"]
    ratios: dict[str, Callable[[Results], str]] = {
        f"Queries a second to the fastest peer, {at}": partial(_to_peer, None),
        f"Queries a second to hnswlib, {at}": partial(_to_peer, "hnswlib"),
        "Import CPU to hnswlib's build": _import_cpu,
        "Codes and graph, as a share of raw bytes": lambda one: (
            f"{one['table']['index_bytes'] / one['table']['raw_bytes']:.1%}"
        ),
        "Exact search to a SIMD scan of the floats": partial(_own, "exact", "scan"),
        "Two threads to one: import": lambda one: (
            f"{one['imports']['1']['seconds'] / one['imports']['2']['seconds']:.2f}x"
        ),
        "Two threads to one: search": partial(_own, "two_threads", "default"),
        "Recall, and queries a second, at default settings": lambda one: (
            f"{one['default_recall']:.3f}, {one['own_rates']['default']:,.0f}"
        ),
        "Codes chosen": lambda one: str(one["table"]["codes"]),
    }
    rates: dict[str, Callable[[Results], str]] = {
        method: partial(_rates, method) for method in ["winnow", *peers]
    }
    sizes: dict[str, Callable[[Results], str]] = {
        "winnow": partial(_megabytes, "winnow"),
        **{f"{name} {peer['version']}": partial(_megabytes, name) for name, peer in peers.items()},
    }
    return "\n".join(
        [
            side_by_side(results, "winnow", ratios),
            side_by_side(results, f"Queries a second, {at}", rates),
            side_by_side(results, "Index size, MB", sizes),
        ]
    )


def plot(results: Results, path: Path) -> None:
    figure = Figure(figsize=(4.2 * len(results), 4), layout="constrained")
    colours: dict[str, str] = {}
    for place, (name, one) in enumerate(results.items(), 1):
        axes = figure.add_subplot(1, len(results), place, title=name, yscale="log")
        for curve in one["curves"]:
            method = curve["method"]
            shown = [point for point in curve["points"] if point[1] >= 0.85]
            axes.plot(
                [recall for _, recall, _ in shown],
                [rate for _, _, rate in shown],
                label=None if method in colours else method,
                color=colours.setdefault(method, f"C{len(colours)}"),
                linewidth=2.5 if method == "winnow" else 1.2,
            )
        axes.set(xlim=(0.9, 1), xlabel="recall@10", ylabel="queries a second, one thread")
        axes.grid(alpha=0.3, which="both")
    figure.legend(loc="outside lower center", ncols=len(colours), frameon=False)
    save(figure, path)
