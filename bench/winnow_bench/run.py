"""What the driver hands to a benchmark, and what it gets back."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Results = dict[str, Any]


@dataclass(frozen=True)
class Run:
    build: Path  # Holds winnow and winnow_probe.
    cache: Path  # Holds data sets and peers' indexes.
    datasets: list[str]
    split: str
    rounds: int
    reuse_builds: bool


@dataclass(frozen=True)
class Benchmark:
    """To add one, write these three functions and list it in __main__.py."""

    measure: Callable[[Run], Results]
    plot: Callable[[Results, Path], None]
    tabulate: Callable[[Results], str]  # As Markdown.
