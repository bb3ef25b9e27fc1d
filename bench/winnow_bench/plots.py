"""Figures that are written the same way each time. Measuring needs no matplotlib."""

from pathlib import Path
from typing import Any


def subplots(count: int) -> tuple[Any, list[Any]]:
    """A figure, and that many plots side by side in it."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(4.5 * count, 3.6), layout="constrained")
    return figure, [figure.add_subplot(1, count, place + 1) for place in range(count)]


def save(figure: Any, path: Path) -> None:
    import matplotlib

    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "winnow"}):
        figure.savefig(path, metadata={"Date": None})
