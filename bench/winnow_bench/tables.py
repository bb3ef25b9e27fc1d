"""Markdown tables."""

from collections.abc import Callable, Iterable

from .run import Results


def table(head: list[str], rows: Iterable[list[str]]) -> str:
    lines = [head, ["---"] + ["--:"] * (len(head) - 1), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def side_by_side(results: Results, title: str, rows: dict[str, Callable[[Results], str]]) -> str:
    """A column for each entry of `results`, and a row for each way to make a cell of one."""
    cells = ([label, *map(cell, results.values())] for label, cell in rows.items())
    return table([title, *results], cells)
