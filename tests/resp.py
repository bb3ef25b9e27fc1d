"""A client that shows replies as they were sent, for tests of their exact shape."""

import shlex
import socket
import struct

from serving import PATIENCE


class Refusal(str):
    """An error reply."""


class Status(str):
    """A simple string."""


def blob(*values):
    return struct.pack(f"<{len(values)}f", *values)


def encode(*words):
    parts = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"*%d\r\n" % len(parts) + b"".join(b"$%d\r\n%b\r\n" % (len(p), p) for p in parts)


def pairs(flat):
    return dict(zip(flat[::2], flat[1::2], strict=True))


class Resp:
    def __init__(self, address):
        if isinstance(address, int):
            self.socket = socket.create_connection(("127.0.0.1", address), PATIENCE)
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        else:
            self.socket = socket.socket(socket.AF_UNIX)
            self.socket.connect(str(address))
        self.input = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.input.close()
        self.socket.close()

    def read(self):
        line = self.input.readline()
        assert line.endswith(b"\r\n"), "the connection has ended"
        kind, text = chr(line[0]), line[1:-2].decode(errors="surrogateescape")
        if kind in "+-:,":
            return {"+": Status, "-": Refusal, ":": int, ",": float}[kind](text)
        if kind == "_" or text == "-1":
            return None
        if kind in "$=":
            return self.input.read(int(text) + 2)[:-2].decode(errors="surrogateescape")
        items = [self.read() for _ in range(int(text) * (2 if kind == "%" else 1))]
        return pairs(items) if kind == "%" else items

    def pipeline(self, commands):
        self.socket.sendall(b"".join(encode(*words) for words in commands))
        return [self.read() for _ in commands]

    def attempt(self, line, *more):
        """The words of `line`, quoted as for a shell, and then `more` as they are."""
        return self.pipeline([(*shlex.split(line), *more)])[0]

    def __call__(self, line, *more):
        reply = self.attempt(line, *more)
        assert not isinstance(reply, Refusal), reply
        return reply

    def error(self, line, *more):
        reply = self.attempt(line, *more)
        assert isinstance(reply, Refusal), reply
        return reply

    def keys(self, index, query, options="", *more):
        """The names that a search finds, which must be all that it counts."""
        total, *names = self(
            f"FT.SEARCH {index}", query, "NOCONTENT", "LIMIT", 0, 100_000, *options.split(), *more
        )
        assert total == len(names)
        return names

    def index_info(self, index):
        return pairs(self("FT.INFO", index))

    def info(self, section):
        lines = self("INFO", section).split("\r\n")
        return dict(line.split(":", 1) for line in lines if ":" in line)
