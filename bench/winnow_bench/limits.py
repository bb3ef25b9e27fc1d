"""The machine's limits: how fast it moves bytes, measured beside the work that must move them."""

import mmap
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np

STREAMED_BYTES = 1 << 30  # Far more than the processor's caches hold.
DISK_BYTES = 1 << 28
DISK_BLOCK_BYTES = 1 << 24
TRIES = 3  # The best counts.


def _rate(size: int, move: Callable[[], object]) -> float:
    start = time.perf_counter()
    move()
    return size / (time.perf_counter() - start)


def memory_bandwidth(threads: int = 1) -> float:
    """Bytes a second that so many cores read in order."""
    parts = np.array_split(np.ones(STREAMED_BYTES // 4, np.int32), threads)
    with ThreadPoolExecutor(threads) as pool:
        return max(_rate(STREAMED_BYTES, lambda: [*pool.map(np.max, parts)]) for _ in range(TRIES))


def disk_bandwidths(folder: Path) -> dict[str, float]:
    """Bytes a second that its disk writes and syncs, and reads: in order, past the page cache."""
    offsets = range(0, DISK_BYTES, DISK_BLOCK_BYTES)
    os.sync()
    with (
        mmap.mmap(-1, DISK_BLOCK_BYTES) as block,  # Aligned, as O_DIRECT needs.
        NamedTemporaryFile(dir=folder) as named,
        open(os.open(named.name, os.O_RDWR | os.O_DIRECT), "r+b", buffering=0) as file,
    ):
        block.write(os.urandom(DISK_BLOCK_BYTES))

        def write() -> None:
            for offset in offsets:
                os.pwrite(file.fileno(), block, offset)
            os.fdatasync(file.fileno())

        def read() -> None:
            for offset in offsets:
                os.preadv(file.fileno(), [block], offset)

        moves = {"write": write, "read": read}
        return {way: max(_rate(DISK_BYTES, moves[way]) for _ in range(TRIES)) for way in moves}


def share(size: float, seconds: float, bandwidth: float) -> str:
    """The time that moving so many bytes needs, as a share of the time that the work took."""
    return f"{size / bandwidth / seconds:.1%}"


def gigabytes(bandwidth: float) -> str:
    return f"{bandwidth / 1e9:.1f} GB/s"
