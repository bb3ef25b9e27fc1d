"""One client's latency beside 2,000 connections that are idle, slow or stalled mid-request."""

import itertools
import os
import resource
import select
import shutil
import socket
import struct
import time
from contextlib import ExitStack

import numpy as np

from . import mysql
from .datasets import Dataset
from .engine import timed_import, vector_texts
from .run import Results, Run, require
from .server import Server, knn_request
from .tables import side_by_side

CONNECTIONS = 2000
ROUND_SECONDS = 4
PAUSE_SECONDS = 0.001
SLOW_BYTES = 1 << 20  # More than a slow client ever gets to send.


def _mysql(server: Server) -> tuple[socket.socket, bytes]:
    return server.connect().socket, mysql.query(b"SELECT " + b" " * SLOW_BYTES)


def _greeted(port: int, greeting: bytes, last: bytes) -> socket.socket:
    link = socket.create_connection(("127.0.0.1", port), mysql.PATIENCE)
    link.sendall(greeting)
    reply = b""
    while not reply.endswith(last):
        more = link.recv(1 << 16)
        require(more, f"the server closed a connection after {reply!r}")
        reply += more
    return link


def _postgres(server: Server) -> tuple[socket.socket, bytes]:
    startup = struct.pack(">I", 3 << 16) + b"user\0bench\0\0"
    link = _greeted(server.postgres_port, struct.pack(">I", len(startup) + 4) + startup, b"\x05I")
    return link, b"Q" + struct.pack(">I", SLOW_BYTES) + b" " * SLOW_BYTES


def _valkey(server: Server) -> tuple[socket.socket, bytes]:
    link = _greeted(server.valkey_port, b"PING\r\n", b"PONG\r\n")
    return link, b"*2\r\n$4\r\nECHO\r\n$%d\r\n" % SLOW_BYTES + b" " * SLOW_BYTES


def _http(server: Server) -> tuple[socket.socket, bytes]:
    link = _greeted(server.http_port, b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n", b"}")
    head = b"POST /search HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % SLOW_BYTES
    return link, head + b" " * SLOW_BYTES


class Crowd:
    """Even over the doors. Of ten, five are idle, four have stalled, and one sends a byte now and
    then."""

    def __init__(self, server: Server, stack: ExitStack) -> None:
        self._links, self._slow = select.poll(), []
        for number in range(CONNECTIONS):
            link, request = (_mysql, _postgres, _valkey, _http)[number % 4](server)
            self._links.register(stack.enter_context(link), select.POLLIN)
            kind = number // 4 % 10
            if kind >= 5:
                link.sendall(request[:4000])
            if kind == 9:
                self._slow.append(link)
        self._next = itertools.cycle(self._slow)

    def trickle(self) -> None:
        next(self._next).sendall(b" ")

    def count_waiting(self) -> int:
        """Those that the server has neither answered nor closed."""
        return CONNECTIONS - len(self._links.poll(0))


def measure(run: Run) -> Results:
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    return run.on_each(_measure_one)


def _measure_one(run: Run, data: Dataset) -> Results:
    requests = [knn_request(text) for text in vector_texts(run.build, data.queries_path)]
    with run.scratch() as scratch, ExitStack() as stack:
        timed_import(run.build, data, scratch / "alone", threads=2)
        shutil.copytree(scratch / "alone", scratch / "crowded")
        os.sync()
        servers = {
            name: stack.enter_context(Server(run.build, scratch / name))
            for name in ("alone", "crowded")
        }
        crowd = Crowd(servers["crowded"], stack)
        answers = [[one.db.call(r).rows() for r in requests] for one in servers.values()]
        require(answers[0] == answers[1], "the servers give different answers")
        micros: dict[str, list[float]] = {name: [] for name in servers}
        for _, (name, server) in itertools.product(range(run.rounds), servers.items()):
            end = time.perf_counter() + ROUND_SECONDS * run.time_share
            for request in itertools.cycle(requests):
                time.sleep(PAUSE_SECONDS)
                if name == "crowded":
                    crowd.trickle()
                start = time.perf_counter()
                server.db.call(request)
                micros[name].append(1e6 * (time.perf_counter() - start))
                if start >= end:
                    break
        waiting = crowd.count_waiting()
        require(waiting == CONNECTIONS, f"only {waiting} of the crowd are still waiting")
    shares = {"p50": 50, "p99": 99}
    return {"connections": waiting} | {
        name: {label: float(np.percentile(seen, share)) for label, share in shares.items()}
        for name, seen in micros.items()
    }


def _cell(one: Results, label: str) -> str:
    alone, crowded = one["alone"][label], one["crowded"][label]
    return f"{alone:,.0f} / {crowded:,.0f} ({crowded / alone:.2f}x)"


def tabulate(results: Results) -> str:
    rows = {"p50": lambda one: _cell(one, "p50"), "p99": lambda one: _cell(one, "p99")}
    return side_by_side(results, "Microseconds, alone / in the crowd", rows)
