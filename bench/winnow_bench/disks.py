"""A folder as it would be on network storage."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .run import require

SOURCE = Path(__file__).resolve().parents[1] / "slowdisk.c"
DELAY_MICROSECONDS = 500
PLAIN, SLOW = "plain disk", f"{DELAY_MICROSECONDS} us a read"


@contextmanager
def slow_disk(backing: Path) -> Iterator[Path]:
    """Gives the folder's slow twin. It works beside `backing`, so that must be in a scratch one."""
    program, mount = backing.with_name("slowdisk"), backing.with_name(f"slow-{backing.name}")
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "fuse3"], text=True)
    subprocess.run(["gcc", "-O2", "-std=gnu2x", SOURCE, "-o", program, *flags.split()], check=True)
    mount.mkdir()
    # Into the kernel's cache, so that only the delay is slow.
    for path in filter(Path.is_file, backing.rglob("*")):
        with open(path, "rb") as file:
            while file.read(1 << 24):
                pass
    command: list[Path | str] = ["setpriv", "--pdeathsig=TERM", program, backing, mount]
    with subprocess.Popen([*command, str(DELAY_MICROSECONDS)]) as process:
        try:
            while not mount.is_mount():
                require(process.poll() is None, "slowdisk could not mount; it needs /dev/fuse")
                time.sleep(0.02)
            yield mount
        finally:
            process.terminate()
