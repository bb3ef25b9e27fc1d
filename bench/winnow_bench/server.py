"""`winnow serve` on a free port of loopback, and the statements that the benchmarks send it."""

import os
import re
import subprocess
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import Self

from . import mysql
from .engine import TABLE
from .run import require

K = 10
STATEMENT_ROWS = 100
QUIET_SECONDS = 3  # Longer than a table must be idle before the server trims its log.

Status = dict[str, float]


def create_table(dimension: int, attributes: str = "", index: str = "") -> str:
    """With no attributes and no options of the index, the table that `winnow import` makes."""
    vector = f"embedding float_vector knn_type='hnsw' knn_dims='{dimension}' {index}"
    return f"CREATE TABLE {TABLE} (id bigint serial, {attributes}{vector}) engine='columnar'"


def knn(vector: str, ef: int | None = None) -> str:
    options = "" if ef is None else f", {{ef={ef}}}"
    return f"SELECT id, knn_dist() FROM {TABLE} WHERE knn(embedding, {K}, {vector}{options})"


def knn_request(text: bytes) -> bytes:
    return mysql.query(knn(f"({text.decode()})"))


def writes(verb: str, rows: Iterable[tuple[object, bytes]]) -> Iterator[bytes]:
    """INSERT or REPLACE requests. A row is the values before its vector, and the vector's text."""
    left = iter(rows)
    while some := list(islice(left, STATEMENT_ROWS)):
        values = b",".join(b"(%b,(%b))" % (str(head).encode(), text) for head, text in some)
        yield mysql.query(f"{verb} INTO {TABLE} VALUES ".encode() + values)


def numbers_of(rows: list[list[str]]) -> Status:
    """The figures of a SHOW ... STATUS, which must report no failure."""
    for name, value in rows:
        require(not (name.endswith("_failure") and value), f"{name}: {value}")
    return {name: float(value) for name, value in rows if value[:1].isdigit()}


class Server:
    """Has default settings, but for `config`. It is killed if this process ends first."""

    def __init__(self, build: Path, folder: Path, config: str = "") -> None:
        self._log = folder.with_suffix(".log")
        settings = folder.with_suffix(".conf")
        settings.write_text(f"searchd {{\n{config}\n}}\n")
        command: list[Path | str] = ["setpriv", "--pdeathsig=KILL", build / "winnow", "serve"]
        command += ["--config", settings, "--data-dir", folder, "--mysql-port=auto"]
        command += ["--http-port=auto", "--valkey-port=auto", "--postgres-port=auto"]
        with open(self._log, "ab") as log:
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
        assert self.process.stdout
        with self.process.stdout as output:
            ports = dict(re.findall(r"(\w+) on \S+:(\d+)", output.readline()))
        if not ports:
            raise SystemExit(f"the server did not start: {self._log.read_text()}")
        self.port, self.valkey_port = int(ports["MySQL"]), int(ports["Valkey"])
        self.postgres_port, self.http_port = int(ports["PostgreSQL"]), int(ports["HTTP"])
        self._connections = ExitStack()
        self.db = self.connect()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connections.close()
        if self.process.returncode is None:
            self.process.terminate()
            status = self.process.wait(mysql.PATIENCE)
            require(status == 0, f"the server ended with {status}: {self._log.read_text()}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def connect(self) -> mysql.Connection:
        return self._connections.enter_context(mysql.Connection(self.port))

    def status(self) -> Status:
        return numbers_of(self.db.rows("SHOW STATUS"))

    def table_status(self) -> Status:
        return numbers_of(self.db.rows(f"SHOW TABLE {TABLE} STATUS"))

    def counts_since(self, before: Status, *names: str) -> Status:
        now = self.status()
        return {name: now[name] - before[name] for name in names}

    def count(self) -> int:
        return int(self.db.rows(f"SELECT COUNT(*) FROM {TABLE}")[0][0])

    def send_all(self, requests: Iterable[bytes]) -> float:
        """Over one connection for each core. Gives the seconds until the last is acknowledged."""
        connections = [self.connect() for _ in os.sched_getaffinity(0)]
        left, lock = iter(requests), Lock()

        def take() -> bytes | None:
            with lock:
                return next(left, None)

        def send(connection: mysql.Connection) -> None:
            while request := take():
                connection.call(request)

        start = time.perf_counter()
        with ThreadPoolExecutor(len(connections)) as pool:
            list(pool.map(send, connections))
        return time.perf_counter() - start

    def settle(self, quiet_seconds: float = QUIET_SECONDS) -> float:
        """Waits until the table has had no jobs for a while. Gives the seconds until the last."""
        start = busy = time.perf_counter()
        while True:
            self.status()
            if self.table_status()["jobs"]:
                busy = time.perf_counter()
                require(busy - start < mysql.PATIENCE, "background work does not settle")
            elif time.perf_counter() - busy >= quiet_seconds:
                return busy - start
            time.sleep(0.1)
