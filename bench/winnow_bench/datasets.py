"""Data sets on disk: made once from their source, with the true neighbours of every query."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .sources import CHUNK_ROWS, SOURCES
from .vecs import Floats, Ids, append_rows, count_rows, read_fvecs, read_ivecs

TRUTH_DEPTH = 100


@dataclass(frozen=True)
class Dataset:
    name: str
    folder: Path
    split: str  # "query" for published figures, "tune" for choosing defaults.

    @property
    def base_path(self) -> Path:
        return self.folder / "base.fvecs"

    @property
    def queries_path(self) -> Path:
        return self.folder / f"{self.split}.fvecs"

    def rows(self) -> int:
        return count_rows(self.base_path)

    def base(self) -> Floats:
        return read_fvecs(self.base_path)

    def queries(self) -> Floats:
        return read_fvecs(self.queries_path)

    def truth(self) -> Ids:
        return read_ivecs(self.folder / f"{self.split}.truth.ivecs")


def load(name: str, cache: Path, split: str, rows: int | None = None) -> Dataset:
    """With `rows`, a data set of its own that has only the first so many."""
    whole = make(cache / "data" / name, SOURCES[name], split)
    if rows is None:
        return whole

    def first_rows() -> Iterator[Floats]:
        yield read_fvecs(whole.folder / "query.fvecs")
        yield read_fvecs(whole.base_path, rows)
        yield read_fvecs(whole.folder / "tune.fvecs")

    return make(whole.folder.with_name(f"{name}-first-{rows}"), first_rows, split)


def make(folder: Path, source: Callable[[], Iterator[Floats]], split: str) -> Dataset:
    if not folder.exists():
        print(f"making {folder.name}", flush=True)
        staging = folder.with_name(folder.name + ".partial")
        staging.mkdir(parents=True, exist_ok=True)
        _write(source(), staging)
        staging.rename(folder)
    return Dataset(folder.name, folder, split)


def _write(parts: Iterator[Floats], folder: Path) -> None:
    splits = {"query": next(parts)}
    with open(folder / "base.fvecs", "wb") as file:
        held = next(parts)
        for part in parts:
            append_rows(file, held)
            held = part
    splits["tune"] = held
    for split, queries in splits.items():
        with open(folder / f"{split}.fvecs", "wb") as file:
            append_rows(file, queries)
        with open(folder / f"{split}.truth.ivecs", "wb") as file:
            append_rows(file, _nearest(folder / "base.fvecs", queries).astype(np.int32))


def _nearest(base_path: Path, queries: Floats) -> Ids:
    """The nearest rows by L2, in double precision, nearest first and ties by id."""
    base = np.memmap(base_path, np.float32, "r").reshape(-1, queries.shape[1] + 1)[:, 1:]
    ids = np.empty((len(queries), 0), np.int64)
    distances = np.empty((len(queries), 0), np.float64)
    for start in range(0, len(base), CHUNK_ROWS):
        rows = base[start : start + CHUNK_ROWS].astype(np.float64)
        fresh = (rows * rows).sum(axis=1) - 2 * queries.astype(np.float64) @ rows.T
        best = np.sort(np.argpartition(fresh, TRUTH_DEPTH, axis=1)[:, :TRUTH_DEPTH], axis=1)
        ids = np.hstack([ids, best + start])
        distances = np.hstack([distances, np.take_along_axis(fresh, best, axis=1)])
    order = np.argsort(distances, axis=1, kind="stable")[:, :TRUTH_DEPTH]
    return np.take_along_axis(ids, order, axis=1)
