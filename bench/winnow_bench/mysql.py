"""A MySQL client that costs little, since it shares the cores with the server that it measures.

A request is made into bytes ahead of time, and a reply is decoded only when it is asked for.
"""

import socket
import struct
from dataclasses import dataclass
from typing import Self

from .run import require

PATIENCE = 300  # Seconds after which a server is taken to hang.
STRING, VECTOR = 254, 242  # Types of parameter.

_PAYLOAD_BYTES_MAX = 0xFFFFFE  # More would take several packets.
_PROTOCOL_41, _SECURE_CONNECTION, _UTF8MB4 = 0x200, 0x8000, 45
_QUERY, _PREPARE, _EXECUTE = b"\x03", b"\x16", b"\x17"
_OK, _NULL, _EOF, _ERROR = 0x00, 0xFB, 0xFE, 0xFF


def _packet(payload: bytes, sequence: int = 0) -> bytes:
    require(len(payload) <= _PAYLOAD_BYTES_MAX, "a request is too long for one packet")
    return struct.pack("<I", len(payload) | sequence << 24) + payload


def query(statement: str | bytes) -> bytes:
    return _packet(_QUERY + (statement.encode() if isinstance(statement, str) else statement))


def execution(statement: int, kind: int, parameter: bytes) -> bytes:
    """Of a prepared statement with one parameter."""
    head = struct.pack("<IBIBBH", statement, 0, 1, 0, 1, kind)
    return _packet(_EXECUTE + head + struct.pack("<BQ", 0xFE, len(parameter)) + parameter)


def _length(packet: bytes, at: int) -> tuple[int, int]:
    """A length-encoded integer, and where it ends."""
    size = {0xFC: 2, 0xFD: 3, 0xFE: 8}.get(packet[at])
    if size is None:
        return packet[at], at + 1
    return int.from_bytes(packet[at + 1 : at + 1 + size], "little"), at + 1 + size


@dataclass(frozen=True)
class Reply:
    packets: list[bytes]  # One for each row.

    def rows(self) -> list[list[str]]:
        """A NULL is an empty string."""
        rows = []
        for packet in self.packets:
            row, at = [], 0
            while at < len(packet):
                size, at = (0, at + 1) if packet[at] == _NULL else _length(packet, at)
                row.append(packet[at : at + size].decode())
                at += size
            rows.append(row)
        return rows

    def binary_ids(self) -> list[int]:
        """Of a prepared statement with up to six columns, the first of them a bigint."""
        return [struct.unpack_from("<q", packet, 2)[0] for packet in self.packets]


class Connection:
    """To a port on loopback. An error from the server ends the run."""

    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        # The kernel's timeout, as Python's would add a poll to every call.
        self.socket.setsockopt(
            socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", PATIENCE, 0)
        )
        self._stream = self.socket.makefile("rb")
        self._read()
        login = struct.pack("<IIB23x", _PROTOCOL_41 | _SECURE_CONNECTION, 1 << 24, _UTF8MB4)
        self.call(_packet(login + b"bench\0\0", sequence=1))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()
        self.socket.close()

    def _read(self) -> bytes:
        head = self._stream.read(4)
        if not head:
            raise SystemExit("the server closed a connection, or did not answer")
        packet = self._stream.read(int.from_bytes(head[:3], "little"))
        if packet[0] == _ERROR:
            raise SystemExit(f"the server said: {packet[9:].decode(errors='replace')}")
        return packet

    def _read_to_eof(self) -> list[bytes]:
        packets = []
        while (packet := self._read())[0] != _EOF:
            packets.append(packet)
        return packets

    def receive(self) -> Reply:
        if self._read()[0] == _OK:
            return Reply([])
        self._read_to_eof()  # The columns.
        return Reply(self._read_to_eof())

    def call(self, request: bytes) -> Reply:
        self.socket.sendall(request)
        return self.receive()

    def rows(self, statement: str) -> list[list[str]]:
        return self.call(query(statement)).rows()

    def prepare(self, statement: str) -> int:
        self.socket.sendall(_packet(_PREPARE + statement.encode()))
        number, columns, parameters = struct.unpack_from("<xIHH", self._read())
        for count in (parameters, columns):
            if count:
                self._read_to_eof()
        return int(number)
