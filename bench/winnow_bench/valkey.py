"""Valkey from conda-forge, and `winnow load` against it or against winnow."""

import json
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from .run import Results, Run, require
from .server import Server

PACKAGE = "valkey-server=9.1.0"
KEYS = 100_000
PREFIX = "winnow-load:"
PEER = "valkey"
ROWS = {
    PEER: "Valkey, no index",
    "none": "No index",
    "one": "One index, TAG + NUMERIC",
    "others": "One, and 50 on other prefixes",
    "two": "Two such",
    "four": "Four such",
    "vector": "One, with a 1024-d HNSW field",
    "text": "That, and an exact-match text index",
}
VECTOR_ROWS = ("vector", "text")


@dataclass(frozen=True)
class Target:
    """A server, and the keys and the row of `winnow load` that it is to hold."""

    build: Path
    folder: Path
    pid: int
    port: int
    row: str
    keys: int
    prefix: str = PREFIX

    def start_load(self, *flags: object) -> subprocess.Popen[bytes]:
        command = ["setpriv", "--pdeathsig=KILL", self.build / "winnow", "load", "--json", "--keep"]
        command += ["--port", self.port, "--row", self.row, "--keys", self.keys]
        command += ["--prefix", self.prefix, *flags]
        return subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE)

    def load(self, *flags: object) -> Results:
        return outcome_of(self.start_load(*flags))

    def fill(self) -> None:
        self.load("--rate", 1, "--seconds", 0.01)

    def write(self, rate: float, seconds: float, *flags: object) -> Results:
        return self.load("--reuse", "--rate", rate, "--seconds", seconds, *flags)

    def folder_bytes(self) -> int:
        listed = subprocess.run(["du", "-sb", self.folder], capture_output=True, check=False)
        return int(listed.stdout.split()[0])  # It also fails if a file goes meanwhile.


def outcome_of(load: subprocess.Popen[bytes]) -> Results:
    output, _ = load.communicate()
    require(load.returncode == 0, "winnow load failed")
    outcome: Results = json.loads(output)
    return outcome


@contextmanager
def _serve_valkey(cache: Path, folder: Path) -> Iterator[tuple[int, int]]:
    home = cache / PACKAGE.replace("=", "-")
    if not home.exists():
        require(shutil.which("micromamba"), "Valkey is installed by micromamba, which is missing")
        create = ["micromamba", "create", "-q", "-y", "-p", str(home), "-c", "conda-forge", PACKAGE]
        subprocess.run(create, check=True, stdout=subprocess.DEVNULL)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder.mkdir()
    command = ["setpriv", "--pdeathsig=KILL", str(home / "bin/valkey-server"), "--dir", str(folder)]
    command += ["--bind", "127.0.0.1", "--port", str(port), "--save", "", "--logfile", "log"]
    command += ["--appendonly", "yes", "--appendfsync", "everysec"]
    with subprocess.Popen(command) as process:
        try:
            log = folder / "log"
            while not log.exists() or "Ready to accept" not in log.read_text():
                require(process.poll() is None, "Valkey did not start")
                time.sleep(0.05)
            yield process.pid, port
        finally:
            process.terminate()


@contextmanager
def serve(run: Run, name: str) -> Iterator[Target]:
    """A new, empty server for that one of ROWS."""
    keys = run.rows or KEYS
    with run.scratch() as scratch:
        folder = scratch / "db"
        if name == PEER:
            with _serve_valkey(run.cache, folder) as (pid, port):
                yield Target(run.build, folder, pid, port, "none", keys)
        else:
            with Server(run.build, folder, "binlog_flush = 2") as server:
                yield Target(run.build, folder, server.process.pid, server.valkey_port, name, keys)
