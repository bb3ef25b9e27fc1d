"""Runs benchmarks, and writes NAME.json and NAME.svg for each.

A full run writes to docs/benchmarks/ and brings the tables of docs/benchmarks.md up to date. Any
other run writes to the build folder.
"""

import argparse
import json
import os
import platform
import re
from datetime import UTC, datetime
from pathlib import Path

from . import knn, knn_report
from .run import Benchmark, Run
from .sources import SOURCES

ROOT = Path(__file__).resolve().parents[2]
ROUNDS = 5
BENCHMARKS = {"knn": Benchmark(knn.measure, knn_report.plot, knn_report.tabulate)}


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench", description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="for data and peers' indexes")
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    parser.add_argument("--datasets", nargs="+", choices=SOURCES, default=list(SOURCES))
    parser.add_argument("--rounds", type=int, choices=range(1, 100), default=ROUNDS, metavar="N")
    parser.add_argument("--tune", action="store_true", help="use the queries kept for tuning")
    parser.add_argument("--reuse-builds", action="store_true", help="time no peer's build again")
    return parser.parse_args()


def _machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}"


def _publish(name: str, text: str) -> None:
    page = ROOT / "docs" / "benchmarks.md"
    before, start, rest = page.read_text().partition(f"<!-- {name} -->\n")
    _, end, after = rest.partition(f"<!-- /{name} -->\n")
    if not end:
        raise SystemExit(f"{page} has no place marked for {name}")
    page.write_text(before + start + text + end + after)


def main() -> None:
    arguments = _parse()
    run = Run(
        build=ROOT / "build",
        cache=arguments.cache,
        datasets=arguments.datasets,
        split="tune" if arguments.tune else "query",
        rounds=arguments.rounds,
        reuse_builds=arguments.reuse_builds,
    )
    full = run.datasets == list(SOURCES) and run.rounds >= ROUNDS
    full = full and not arguments.tune and not run.reuse_builds
    out = (ROOT / "docs" if full else run.build) / "benchmarks"
    out.mkdir(exist_ok=True)
    for name in arguments.only:
        benchmark = BENCHMARKS[name]
        results = benchmark.measure(run)
        about = {"date": datetime.now(UTC).date().isoformat(), "machine": _machine()}
        (out / f"{name}.json").write_text(json.dumps(about | {"results": results}) + "\n")
        benchmark.plot(results, out / f"{name}.svg")
        text = f"Measured on {about['date']}, on {about['machine']}.\n\n"
        text += benchmark.tabulate(results)
        print(text)
        if full:
            _publish(name, text)
    print(f"JSON and plots are in {out}")


if __name__ == "__main__":
    main()
