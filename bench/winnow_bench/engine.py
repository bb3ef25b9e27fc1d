"""winnow itself: imported by its command line, and searched by bench/probe.cc."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np

from .datasets import Dataset
from .vecs import Ids

TABLE = "vectors"


def timed_import(build: Path, data: Dataset, folder: Path, threads: int) -> dict[str, float]:
    """Imports into a new folder. The cost is the whole process's, reading and syncing included."""
    shutil.rmtree(folder, ignore_errors=True)
    command = [build / "winnow", "import", "--data-dir", folder, TABLE, data.base_path]
    start = time.perf_counter()
    arguments = [*map(str, command), f"--threads={threads}"]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"the import of {data.name} failed")
    return {"cpu_seconds": usage.ru_utime + usage.ru_stime, "seconds": time.perf_counter() - start}


class Probe:
    """An open table, with the data set's queries in memory."""

    def __init__(self, build: Path, data: Dataset, folder: Path) -> None:
        command: list[Path | str] = [build / "winnow_probe", folder, TABLE, data.queries_path]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.table = self._reply()

    def __enter__(self) -> "Probe":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.communicate()

    def _reply(self) -> dict[str, Any]:
        assert self.process.stdout
        line = self.process.stdout.readline()
        if not line:
            raise SystemExit("winnow_probe ended early")
        return dict(json.loads(line))

    def request(
        self, mode: str, k: int, queries: int, ef: int = 0, threads: int = 1, passes: int = 1
    ) -> dict[str, Any]:
        print(mode, k, ef, threads, queries, passes, file=self.process.stdin, flush=True)
        return self._reply()

    def search(self, mode: str, k: int, queries: int, **options: int) -> tuple[Ids, float]:
        """The ids found, and the seconds that it took."""
        reply = self.request(mode, k, queries, **options)
        return np.array(reply["ids"], np.int64).reshape(queries, k), float(reply["seconds"])
