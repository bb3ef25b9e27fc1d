"""The fvecs and ivecs formats: each row is an int32 count followed by that many 4-byte values."""

from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ids = NDArray[np.int64]


def append_rows(file: BinaryIO, rows: Floats | NDArray[np.int32]) -> None:
    counts = np.full((len(rows), 1), rows.shape[1], np.int32)
    file.write(np.hstack([counts, np.ascontiguousarray(rows).view(np.int32)]).tobytes())


def _read(path: Path, rows: int | None = None) -> NDArray[np.int32]:
    words = np.memmap(path, np.int32, "r")
    return np.array(words.reshape(-1, int(words[0]) + 1)[:rows, 1:])


def count_rows(path: Path) -> int:
    words = np.memmap(path, np.int32, "r")
    return len(words) // (int(words[0]) + 1)


def read_fvecs(path: Path, rows: int | None = None) -> Floats:
    """With `rows`, only the first so many."""
    return _read(path, rows).view(np.float32)


def read_ivecs(path: Path) -> Ids:
    return _read(path).astype(np.int64)
