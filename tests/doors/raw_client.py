"""MySQL's protocol by hand, for what the real clients do not send."""

import socket
import struct

from serving import PATIENCE

PROTOCOL_41, SECURE, PLUGIN_AUTH, DEPRECATE_EOF = 1 << 9, 1 << 15, 1 << 19, 1 << 24
MULTI_STATEMENTS = 1 << 16
QUERY, PING, PREPARE, EXECUTE, LONG_DATA, CLOSE, RESET = 3, 14, 22, 23, 24, 25, 26


def frame(payload, number=0):
    return struct.pack("<I", len(payload) | number << 24) + payload


def login(flags=0, proof=b"", method=b"mysql_native_password"):
    head = struct.pack("<IIB23x", PROTOCOL_41 | SECURE | PLUGIN_AUTH | flags, 1 << 24, 45)
    return head + b"user\0" + bytes([len(proof)]) + proof + method + b"\0"


def error_of(message):
    assert message[0] == 0xFF, message
    return struct.unpack_from("<H", message, 1)[0], message[9:].decode(errors="replace")


class RawClient:
    def __init__(self, server, flags=DEPRECATE_EOF):
        """With `flags` of None, it does not log in."""
        self.socket = socket.create_connection(("127.0.0.1", server.port), PATIENCE)
        self.input = self.socket.makefile("rb")
        self.greeting = self.receive()
        if flags is not None:
            self.send(login(flags), 1)
            assert self.receive()[0] == 0

    def thread_id(self):
        return struct.unpack_from("<I", self.greeting, self.greeting.index(0) + 1)[0]

    def close(self):
        self.input.close()
        self.socket.close()

    def send(self, payload, number=0):
        self.socket.sendall(frame(payload, number))

    def receive(self):
        """None if the server has closed the connection."""
        try:
            header = self.input.read(4)
        except ConnectionResetError:
            return None
        return self.input.read(int.from_bytes(header[:3], "little")) if header else None

    def ask(self, command, payload=b""):
        self.send(bytes([command]) + payload)
        return self.receive()

    def rest_of_result(self, first):
        """The rows as they were sent, and the message that ends them."""
        assert 0 < first[0] < 0xFB, first
        for _ in range(first[0]):
            self.receive()
        rows = [self.receive()]
        while rows[-1][0] < 0xFE:
            rows.append(self.receive())
        return rows[:-1], rows[-1]

    def prepare(self, text):
        reply = self.ask(PREPARE, text.encode())
        assert reply[0] == 0, reply
        columns, parameters = struct.unpack_from("<HH", reply, 5)
        for _ in range(columns + parameters):
            self.receive()
        return reply[1:5]

    def execute(self, statement, types, values, nulls=b"\0"):
        bound = b"\1" + b"".join(struct.pack("<H", one) for one in types) if types else b"\0"
        return self.ask(EXECUTE, statement + b"\0\1\0\0\0" + nulls + bound + values)
