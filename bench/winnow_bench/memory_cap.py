"""Leaves other processes only so much memory, without changing a setting of the machine.

Run as a program, it holds the rest until its input ends.
"""

import ctypes
import mmap
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

CAP_MIN = 1_000_000_000
STEP_BYTES = 64 << 20


def _meminfo(name: str) -> int:
    found = re.search(rf"^{name}:\s*(\d+) kB", Path("/proc/meminfo").read_text(), re.MULTILINE)
    assert found
    return int(found[1]) << 10


def available_bytes() -> int:
    return _meminfo("MemAvailable")


def bytes_read_by(pid: int) -> int:
    """From the disk, as the kernel counts them."""
    found = re.search(r"^read_bytes: (\d+)", Path(f"/proc/{pid}/io").read_text(), re.MULTILINE)
    assert found
    return int(found[1])


@contextmanager
def memory_cap(cap: int) -> Iterator[int]:
    """Gives the bytes that are left, which are never under CAP_MIN."""
    command = ["setpriv", "--pdeathsig=KILL", sys.executable, __file__, str(max(cap, CAP_MIN))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout
        left = holder.stdout.readline()
        if not left:
            raise SystemExit("the spare memory could not be held")
        yield int(left)
        if holder.poll() is not None:
            raise SystemExit("the process that held the spare memory was killed")


def _hold(cap: int) -> None:
    Path("/proc/self/oom_score_adj").write_text("1000")
    all_now_and_later = 3
    if ctypes.CDLL(None).mlockall(all_now_and_later) != 0 and _meminfo("SwapTotal") != 0:
        raise SystemExit("on a machine with swap, this needs `ulimit -l unlimited`")
    flags = mmap.MAP_PRIVATE | mmap.MAP_POPULATE
    held = []
    while (spare := available_bytes() - cap) >= STEP_BYTES // 16:
        held.append(mmap.mmap(-1, min(spare * 3 // 4, STEP_BYTES), flags))
    print(available_bytes(), flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    _hold(int(sys.argv[1]))
