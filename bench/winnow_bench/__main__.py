"""Runs benchmarks, and writes NAME.json for each, and NAME.svg for those with a plot.

A full run writes to docs/benchmarks/ and brings the tables of docs/benchmarks.md up to date. Any
other run writes to the build folder.
"""

import argparse
import json
import os
import platform
import re
import time
from datetime import UTC, datetime
from pathlib import Path

from . import (
    bm25,
    capped,
    churn,
    cold,
    commits,
    crowd,
    csv_import,
    door,
    filtered,
    hybrid,
    knn,
    knn_report,
    latency,
    live,
    overload,
    postgres_door,
    rescoring,
    restart,
    scale,
    taxi,
    taxi_access,
    write_cost,
    write_rates,
)
from .run import Benchmark, Run
from .sources import SOURCES

ROOT = Path(__file__).resolve().parents[2]
ROUNDS = 5
ROWS_MIN = 5000
BENCHMARKS = {
    "knn": Benchmark(
        knn.measure,
        knn_report.plot,
        knn_report.tabulate,
        ["fashion-784", "glosses-1536", "minilm-384"],
    ),
    "untuned": Benchmark(knn.measure_beside_all, None, knn_report.tabulate_searches, ["mpnet-768"]),
    "clusters": Benchmark(
        knn.measure_beside_hnswlib, None, knn_report.tabulate_searches, ["clusters-128"]
    ),
    "scale": Benchmark(scale.measure, None, scale.tabulate, ["passages-1536"]),
    "filtered": Benchmark(
        filtered.measure, None, filtered.tabulate, ["glosses-1536", "minilm-384"]
    ),
    "churn": Benchmark(churn.measure, None, churn.tabulate, ["minilm-384"]),
    "live": Benchmark(live.measure, None, live.tabulate, ["glosses-1536", "minilm-384"]),
    "latency": Benchmark(latency.measure, None, latency.tabulate, ["minilm-384"]),
    "commits": Benchmark(commits.measure, None, commits.tabulate, []),
    "door": Benchmark(door.measure, None, door.tabulate, ["glosses-1536"]),
    "crowd": Benchmark(crowd.measure, None, crowd.tabulate, ["minilm-384"]),
    "restart": Benchmark(restart.measure, None, restart.tabulate, ["glosses-1536"]),
    "cold": Benchmark(cold.measure, cold.plot, cold.tabulate, ["glosses-1536"]),
    "rescoring": Benchmark(
        rescoring.measure, rescoring.plot, rescoring.tabulate, ["passages-1536"]
    ),
    "capped": Benchmark(capped.measure, None, capped.tabulate, ["passages-1536"]),
    "bm25": Benchmark(bm25.measure, None, bm25.tabulate, []),
    "hybrid": Benchmark(hybrid.measure, None, hybrid.tabulate, ["minilm-384"]),
    "taxi": Benchmark(taxi.measure, None, taxi.tabulate, []),
    "taxi-access": Benchmark(taxi_access.measure, taxi_access.plot, taxi_access.tabulate, []),
    "csv": Benchmark(csv_import.measure, None, csv_import.tabulate, []),
    "write-cost": Benchmark(write_cost.measure, None, write_cost.tabulate, []),
    "write-rates": Benchmark(write_rates.measure, None, write_rates.tabulate, []),
    "overload": Benchmark(overload.measure, None, overload.tabulate, []),
    "postgres": Benchmark(
        postgres_door.measure, None, postgres_door.tabulate, ["glosses-1536", "minilm-384"]
    ),
}


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="for data and peers' indexes")
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    parser.add_argument("--datasets", nargs="+", choices=SOURCES, help="in place of each one's own")
    parser.add_argument("--rows", type=int, metavar="N", help="use only the first N of a data set")
    parser.add_argument(
        "--time-share",
        type=float,
        default=1,
        metavar="X",
        help="scale the periods of the benchmarks that run for a fixed time",
    )
    parser.add_argument("--rounds", type=int, choices=range(1, 100), default=ROUNDS, metavar="N")
    parser.add_argument("--tune", action="store_true", help="use the queries kept for tuning")
    parser.add_argument("--reuse-builds", action="store_true", help="time no peer's build again")
    arguments = parser.parse_args()
    if arguments.rows is not None and arguments.rows < ROWS_MIN:
        parser.error(f"--rows must be at least {ROWS_MIN}")
    if arguments.time_share <= 0:
        parser.error("--time-share must be above 0")
    return arguments


def _machine() -> str:
    about = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", about)
    name = model[1] if model else platform.machine()
    widest = " with AVX-512" if "avx512_vnni" in about else " with AVX2" if "avx2" in about else ""
    return f"{len(os.sched_getaffinity(0))} cores of {name}{widest}"


def _publish(name: str, text: str) -> None:
    page = ROOT / "docs" / "benchmarks.md"
    before, start, rest = page.read_text().partition(f"<!-- {name} -->\n")
    _, end, after = rest.partition(f"<!-- /{name} -->\n")
    if not end:
        raise SystemExit(f"{page} has no place marked for {name}")
    page.write_text(before + start + text + end + after)


def _run_one(name: str, arguments: argparse.Namespace) -> None:
    benchmark = BENCHMARKS[name]
    run = Run(
        build=ROOT / "build",
        cache=arguments.cache,
        datasets=arguments.datasets or benchmark.datasets,
        split="tune" if arguments.tune else "query",
        rounds=arguments.rounds,
        reuse_builds=arguments.reuse_builds,
        rows=arguments.rows,
        time_share=arguments.time_share,
    )
    full = run.datasets == benchmark.datasets and run.rows is None
    full = full and run.rounds >= ROUNDS and run.time_share >= 1
    full = full and not arguments.tune and not run.reuse_builds
    out = (ROOT / "docs" if full else run.build) / "benchmarks"
    out.mkdir(exist_ok=True)

    start = time.perf_counter()
    results = benchmark.measure(run)
    about = {"date": datetime.now(UTC).date().isoformat(), "machine": _machine()}
    (out / f"{name}.json").write_text(json.dumps(about | {"results": results}) + "\n")
    if benchmark.plot:
        benchmark.plot(results, out / f"{name}.svg")
    text = f'`make bench BENCH="--only {name}"`, on {about["date"]}, on {about["machine"]}.\n\n'
    text += benchmark.tabulate(results)
    if full:
        _publish(name, text)
    print(
        f"{text}\n{name} took {time.perf_counter() - start:.0f} s, and wrote to {out}", flush=True
    )


def main() -> None:
    arguments = _parse()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    for name in arguments.only:
        _run_one(name, arguments)


if __name__ == "__main__":
    main()
