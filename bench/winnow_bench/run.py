"""What the driver hands to a benchmark, and what it gets back."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from . import datasets
from .datasets import Dataset

Results = dict[str, Any]


@dataclass(frozen=True)
class Run:
    build: Path  # Holds winnow and winnow_probe.
    cache: Path  # Holds data sets and peers' indexes.
    datasets: list[str]
    split: str
    rounds: int
    reuse_builds: bool
    rows: int | None = None  # Cuts each data set short.
    time_share: float = 1  # Scales the periods of the benchmarks that run for a fixed time.

    def on_each(self, measure: Callable[["Run", Dataset], Results]) -> Results:
        """What `measure` gives for each data set, by its name."""
        results = {}
        for name in self.datasets:
            data = datasets.load(name, self.cache, self.split, self.rows)
            print(f"measuring on {data.name}", flush=True)
            results[data.name] = measure(self, data)
        return results

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A folder for databases. It is beside the data, since /tmp may not be on a disk."""
        with TemporaryDirectory(prefix="scratch-", dir=self.cache) as folder:
            os.sync()  # So that no earlier work's writes fall within a measurement.
            yield Path(folder)


@dataclass(frozen=True)
class Benchmark:
    """To add one, write these functions and list it in __main__.py."""

    measure: Callable[[Run], Results]
    plot: Callable[[Results, Path], None] | None
    tabulate: Callable[[Results], str]  # As Markdown.
    datasets: list[str]  # Those of a full run.


def require(condition: object, otherwise: str) -> None:
    """Ends the run, since a figure from wrong answers is worth nothing."""
    if not condition:
        raise SystemExit(otherwise)
