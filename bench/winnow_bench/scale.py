"""A data set beside its first tenth: what ten times the rows cost a query, and an import."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from . import datasets, limits
from .curves import time_in_turns
from .datasets import Dataset
from .engine import Probe, median_cost, timed_import
from .run import Results, Run
from .server import K
from .tables import side_by_side

RECALLS = (0.95, 0.99)
SMALL_IMPORTS = 3


def measure(run: Run) -> Results:
    results = {}
    for name in run.datasets:
        large = datasets.load(name, run.cache, run.split, run.rows)
        small = datasets.load(name, run.cache, run.split, large.rows() // 10)
        print(f"measuring on {large.name}", flush=True)
        results[name] = _compare(run, small, large)
    return results


def _compare(run: Run, small: Dataset, large: Dataset) -> Results:
    with run.scratch() as scratch, ExitStack() as stack:
        costs: dict[Dataset, list[dict[str, float]]] = {small: [], large: []}
        # On both sides of the long one, in case the machine's speed drifts.
        for data in [small, large, *[small] * (min(run.rounds, SMALL_IMPORTS) - 1)]:
            costs[data].append(timed_import(run.build, data, scratch / data.name, threads=2))
        os.sync()
        probes = [stack.enter_context(Probe(run.build, d, scratch / d.name)) for d in costs]
        curves = [
            probe.curve(data.name, "walk", K, len(data.truth())).climb_efforts(
                data.truth(), max(RECALLS)
            )
            for data, probe in zip(costs, probes, strict=True)
        ]
        time_in_turns(curves, RECALLS, run.rounds)
        sizes = [
            {
                "rows": data.rows(),
                "table": probe.table,
                "import": median_cost(costs[data]),
                "rates": {str(recall): curve.rate_at(recall) for recall in RECALLS},
                "work": {str(recall): probe.work_at(curve, K, recall) for recall in RECALLS},
                "curve": curve.summary(),
            }
            for data, probe, curve in zip(costs, probes, curves, strict=True)
        ]
        return {"bandwidth": probes[-1].memory_bandwidth(), "sizes": sizes}


def _query_us(recall: str, size: Results) -> float:
    """0 if the recall is not reached."""
    return 1e6 / float(size["rates"][recall]) if size["rates"][recall] else 0


def _import_us(size: Results) -> float:
    return float(1e6 * size["import"]["cpu_seconds"] / size["rows"])


def _tabulate_one(name: str, one: Results) -> str:
    small = one["sizes"][0]
    low, high = map(str, RECALLS)

    def grown(figure: Callable[[Results], float], size: Results) -> str:
        if not figure(size):
            return "never"
        is_compared = size is not small and figure(small)
        ratio = f" ({figure(size) / figure(small):.2f}x)" if is_compared else ""
        return f"{figure(size):,.1f}{ratio}"

    def steepness(size: Results) -> str:
        rates = size["rates"]
        return f"{rates[low] / rates[high]:.2f}x" if rates[high] else "never"

    def at_each(cell: Callable[[Results, float], str], size: Results) -> str:
        works = size["work"].items()
        return " / ".join(cell(work, size["rates"][r]) if work else "never" for r, work in works)

    return side_by_side(
        {f"{size['rows']:,} rows": size for size in one["sizes"]},
        name,
        {
            f"A query at recall {low}, microseconds": partial(grown, partial(_query_us, low)),
            f"At {high}": partial(grown, partial(_query_us, high)),
            f"The time at {high} to that at {low}": steepness,
            "Import CPU a row, microseconds": partial(grown, _import_us),
            f"Codes scored, at {low} / {high}": partial(
                at_each, lambda work, _: f"{work['codes_scored']:,.0f}"
            ),
            f"Share of the limit, at {limits.gigabytes(one['bandwidth'])}": partial(
                at_each, lambda work, rate: limits.share(work["bytes"], 1 / rate, one["bandwidth"])
            ),
        },
    )


def tabulate(results: Results) -> str:
    return "\n".join(_tabulate_one(name, one) for name, one in results.items())
