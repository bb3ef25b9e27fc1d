"""PostgreSQL's protocol by hand, for what the real clients do not send."""

import socket
import struct

from serving import PATIENCE


def strings(*texts):
    return b"".join((text.encode() if isinstance(text, str) else text) + b"\0" for text in texts)


def message(kind, body=b""):
    return kind.encode() + struct.pack(">i", len(body) + 4) + body


def packet(major, minor, body=b""):
    return struct.pack(">iHH", len(body) + 8, major, minor) + body


def startup(parameters, minor=0):
    return packet(3, minor, strings(*(text for pair in parameters.items() for text in pair), ""))


def counted(code, items):
    return struct.pack(f">H{len(items)}{code}", len(items), *items)


def values(items):
    """As Bind, DataRow and binary COPY have them."""
    fields = (b"\xff" * 4 if v is None else struct.pack(">i", len(v)) + v for v in items)
    return struct.pack(">H", len(items)) + b"".join(fields)


def query(text):
    return message("Q", strings(text))


def parse(text, name="", types=()):
    return message("P", strings(name, text) + counted("I", types))


def bind(*arguments, name="", portal="", formats=(), results=()):
    body = counted("H", formats) + values(arguments) + counted("H", results)
    return message("B", strings(portal, name) + body)


def describe(kind, name=""):
    return message("D", strings(kind + name))


def execute(portal="", rows=0):
    return message("E", strings(portal) + struct.pack(">i", rows))


def run(text):
    return parse(text) + bind() + execute()


SYNC, FLUSH, COPY_DONE = message("S"), message("H"), message("c")


class Replies(list):
    """Pairs of a type and a body."""

    @property
    def kinds(self):
        return "".join(kind for kind, _ in self)

    def bodies(self, wanted):
        return [body for kind, body in self if kind == wanted]

    def fields(self, kind="E"):
        (body,) = self.bodies(kind)
        return {chr(field[0]): field[1:].decode() for field in body.split(b"\0") if field}

    @property
    def state(self):
        return self.fields()["C"]

    @property
    def settings(self):
        return dict(body.decode().split("\0")[:2] for body in self.bodies("S"))

    def has_rows(self, *rows):
        return self.bodies("D") == [values(row) for row in rows]


class RawPostgres:
    """Connects where psycopg's connection `beside` has, but with `log_in` of False says nothing."""

    def __init__(self, beside, log_in=True):
        self.socket = socket.create_connection(("127.0.0.1", beside.info.port), PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.input = self.socket.makefile("rb")
        self.identity = {"user": "winnow", "database": beside.info.dbname}
        self.greeting = self.ask(startup(self.identity)) if log_in else None

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.input.close()
        self.socket.close()

    def send(self, *messages):
        self.socket.sendall(b"".join(messages))

    def ask(self, *messages, until="Z"):
        """The replies through one of a type in `until`, or to the end of the connection."""
        self.send(*messages)
        replies = Replies()
        while header := self.input.read(5):
            length = int.from_bytes(header[1:])
            replies.append((chr(header[0]), self.input.read(length - 4)))
            if replies[-1][0] in until:
                break
        return replies

    def has_ended(self):
        try:
            return self.input.read(1) == b""
        except ConnectionResetError:
            return True
