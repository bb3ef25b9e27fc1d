"""The corners of the protocol, and clients that break it."""

import random
import struct

import pytest
from raw_client import (
    CLOSE,
    DEPRECATE_EOF,
    EXECUTE,
    LONG_DATA,
    MULTI_STATEMENTS,
    PING,
    PREPARE,
    QUERY,
    RESET,
    RawClient,
    error_of,
    frame,
    login,
)

from serving import wait_until

OK = b"\0\0\0\2\0\0\0"
LONGLONG, VECTOR, BLOB = 8, 242, 252


def test_results_end_as_the_client_asked(server):
    old, new = RawClient(server, flags=0), RawClient(server)
    eof = b"\xfe\0\0\2\0"
    assert old.ask(QUERY, b"SELECT 7") == b"\1"
    assert [old.receive() for _ in range(4)][1:] == [eof, b"\0017", eof]
    assert new.rest_of_result(new.ask(QUERY, b"SELECT 7")) == ([b"\0017"], b"\xfe" + OK[1:])


def test_requests_may_come_together_or_a_byte_at_a_time(server):
    client = RawClient(server)
    client.socket.sendall(b"".join(frame(b"\3SELECT %d" % (i % 10)) for i in range(3000)))
    for i in range(3000):
        assert client.rest_of_result(client.receive())[0] == [b"\1%d" % (i % 10)]
    for byte in frame(b"\3SELECT 1"):
        client.socket.sendall(bytes([byte]))
        assert RawClient(server).ask(PING) == OK
    assert client.rest_of_result(client.receive())[0] == [b"\0011"]


def test_multi_statements_are_switched_on_and_off(server):
    client = RawClient(server)
    two = b"BEGIN; ROLLBACK"
    assert "multi-statements" in error_of(client.ask(QUERY, two))[1]
    assert client.ask(PING) == OK
    assert client.ask(27, b"\0\0")[0] == 0xFE
    assert (client.ask(QUERY, two), client.receive()) == (b"\0\0\0\x0b\0\0\0", OK)
    assert client.ask(27, b"\1\0")[0] == 0xFE
    assert error_of(client.ask(QUERY, two))[0] == 1064


@pytest.mark.parametrize("reset", [b"\x1f", b"\x11other\0\0db\0\x2d\0mysql_native_password\0"])
def test_a_reset_forgets_the_transaction_and_the_prepared_statements(server, db, reset):
    db.fill("t", 1)
    client = RawClient(server)
    statement = client.prepare("SELECT ?")
    client.ask(QUERY, b"SET autocommit = 0")
    assert client.ask(QUERY, b"INSERT INTO t VALUES (2, 2)") == b"\0\1\2\1\0\0\0"
    assert client.ask(reset[0], reset[1:]) == OK
    assert error_of(client.execute(statement, [LONGLONG], bytes(8)))[0] == 1243
    db.rows("INSERT INTO t VALUES (2, 3)")


def test_small_commands(server, db):
    db.fill("t", 1)
    client = RawClient(server)
    assert b"  Threads: 2  Questions: " in client.ask(9)
    fields = [client.ask(4, b"t\0"), client.receive(), client.receive()]
    assert b"\2id\2id" in fields[0] and b"\1n\1n" in fields[1] and fields[2][0] == 0xFE
    assert error_of(client.ask(4, b"t` WHERE `id\0"))[0] in (1064, 1146)
    assert error_of(client.ask(200)) == (1047, "unknown command 200")
    assert client.ask(QUERY, b"") == client.ask(QUERY, b"/*!40101 nothing */") == OK
    client.send(b"\1")
    assert client.receive() is None


def test_each_way_to_log_in_ends_in_ok(server):
    def start(proof, method):
        client = RawClient(server, flags=None)
        client.send(login(proof=proof, method=method), 1)
        return client

    client = start(bytes(32), b"caching_sha2_password")
    assert [client.receive(), client.receive()] == [b"\1\3", OK]
    client = start(b"", b"caching_sha2_password")
    assert client.receive().startswith(b"\xfecaching_sha2_password\0")
    client.send(bytes(32), 3)
    assert [client.receive(), client.receive()] == [b"\1\3", OK]
    client = start(b"\1", b"sha256_password")
    assert client.receive().startswith(b"\xfemysql_native_password\0")
    client.send(bytes(20), 3)
    assert client.receive() == client.ask(PING) == OK


def test_a_vector_parameter_is_its_floats(server, db):
    db.rows("CREATE TABLE t (v FLOAT_VECTOR knn_type='hnsw' knn_dims='2')")
    client = RawClient(server)
    insert = client.prepare("INSERT INTO t VALUES (?, ?)")
    client.execute(insert, [LONGLONG, VECTOR], struct.pack("<qB2f", 1, 8, 0.5, -2))
    client.execute(insert, None, struct.pack("<qB2f", 2, 8, 3, 4))  # The types are remembered.
    assert db.rows("SELECT v FROM t ORDER BY id") == [
        ("0.500000,-2.000000",),
        ("3.000000,4.000000",),
    ]
    bad = client.execute(insert, None, struct.pack("<qB2f", 3, 8, 3, float("nan")))
    assert error_of(bad) == (1210, "parameter 2: value 1 of the vector is nan")
    search = client.prepare("SELECT id, knn_dist() FROM t WHERE knn(v, 1, ?)")
    rows, _ = client.rest_of_result(client.execute(search, [VECTOR], struct.pack("<B2f", 8, 3, 2)))
    assert rows == [struct.pack("<2xqf", 2, 4)]


def test_long_data_serves_one_execution(serve):
    client = RawClient(serve(config="max_packet_size = 1k"))
    statement = client.prepare("SELECT ?")

    def send(piece, parameter=0):
        client.send(bytes([LONG_DATA]) + statement + struct.pack("<H", parameter) + piece)

    def value(inline=b""):
        return client.rest_of_result(client.execute(statement, [BLOB], inline))[0][0][3:]

    send(b"ab")
    send(b"cd")
    assert value() == b"abcd"
    assert value(b"\1e") == b"e"
    send(b"dropped")
    assert client.ask(RESET, statement) == OK
    assert value(b"\1f") == b"f"
    send(b"x", parameter=1)
    assert "parameter 2" in error_of(client.execute(statement, [BLOB], b""))[1]
    send(bytes(1000))
    send(bytes(1000))
    assert "max_packet_size" in error_of(client.execute(statement, [BLOB], b""))[1]
    assert value(b"\1g") == b"g"


def test_prepared_statements_are_limited(server):
    client = RawClient(server)
    client.socket.sendall(frame(b"\x16COMMIT") * 4096)
    first, *_ = (client.receive()[1:5] for _ in range(4096))
    assert error_of(client.ask(PREPARE, b"COMMIT"))[0] == 1461
    client.send(bytes([CLOSE]) + first)
    assert "only one" in error_of(client.ask(PREPARE, b"COMMIT; COMMIT"))[1]
    statement = client.prepare("SELECT ?")
    assert "without their types" in error_of(client.execute(statement, None, b""))[1]


@pytest.mark.parametrize(
    ("logged_in", "sent", "number"),
    [
        (False, b"GET / HTTP/1.1\r\n\r\n", 1156),
        (False, frame(b"", 1), 1043),
        (False, frame(login()[:20], 1), 1043),
        (False, frame(login(proof=bytes(200))[:60], 1), 1043),
        (False, frame(bytes(40), 1), 1043),
        (False, frame(login(1 << 11)[:32], 1), 1043),
        (False, frame(bytes(200_000), 1), 1043),
        (True, frame(b""), 1835),
        (True, frame(b"\x0e", 7), 1156),
        (True, frame(b"\x17\1"), 1835),
        (True, frame(b"\x17\1\0\0\0\0\1\0\0\0\0\1\x08\0\1"), 1835),
        (True, frame(b"\x17\1\0\0\0\0\1\0\0\0\0\1\xfe\0\xfe" + b"\xff" * 8), 1835),
        (True, frame(b"\x18\1\0\0\0"), 1835),
        (True, frame(b"\x0c"), 1835),
        (True, frame(b"\x11user\0\x14x"), 1043),
    ],
    ids=lambda value: value[:12].hex() if isinstance(value, bytes) else None,
)
def test_a_malformed_packet_closes_only_its_connection(server, db, logged_in, sent, number):
    db.rows("BEGIN")
    client = RawClient(server, flags=DEPRECATE_EOF if logged_in else None)
    if logged_in:
        client.prepare("SELECT ?")
    client.socket.sendall(sent)
    assert error_of(client.receive())[0] == number
    assert client.receive() is None
    assert list(db.activity()) == [db.thread_id()]


def test_damaged_commands_harm_nothing(server, db):
    db.fill("t", 3)
    seeds = [
        b"\3SELECT n, 'x' FROM t WHERE id IN (1, 2); SHOW META",
        b"\x16SELECT * FROM t WHERE id = ?",
        bytes([EXECUTE]) + b"\1\0\0\0\0\1\0\0\0\0\1\x0c\0\xf2\0\7\xe8\7\1\1\1\1\1\4\0\0\0\0",
        b"\x18\1\0\0\0\1\0data",
        b"\x11user\0\1xdb\0\x2d\0caching_sha2_password\0",
        b"\4t\0",
    ]
    chance = random.Random(1)
    for _ in range(400):
        damaged = bytearray(chance.choice(seeds))
        for _ in range(chance.randint(1, 3)):
            damaged[chance.randrange(1, len(damaged))] = chance.randrange(256)
        client = RawClient(server, DEPRECATE_EOF | MULTI_STATEMENTS)
        client.prepare("SELECT ?, ?")
        client.socket.sendall(frame(damaged[: chance.randint(1, 2 * len(damaged))]) + frame(b"\1"))
        while client.receive() is not None:
            pass
        client.close()
    assert db.value("SELECT SUM(n) FROM t") == 6


def test_an_announced_length_takes_no_memory(server, db):
    clients = [RawClient(server) for _ in range(100)]
    before = server.memory("VmData")
    for client in clients:
        client.socket.sendall(b"\xff\xff\xff\0\3SELECT")
    assert len(db.activity()) == 101
    assert server.memory("VmData") - before < 400 << 20  # They announced 1,600 MB.


def test_a_handshake_has_a_time_limit(serve):
    server = serve(config="network_timeout = 1s")
    db, silent, halting = server.connect(), RawClient(server, None), RawClient(server, None)
    halting.socket.sendall(frame(login(), 1)[:10])
    assert silent.receive() is None and halting.receive() is None
    wait_until(lambda: list(db.activity()) == [db.thread_id()])
