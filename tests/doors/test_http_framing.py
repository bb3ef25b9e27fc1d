"""HTTP itself, on raw sockets."""

import random
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from serving import slow_query, wait_until
from web import Web, Wire, request, strict_json

RAW = "/sql?mode=raw"
HEALTH = request("/health", method="GET")
HEALTHY = (200, {"status": "ok"})
CHUNKED = request(RAW, b"", "Transfer-Encoding: chunked")


def value(reply):
    status, (result,) = reply
    assert status == 200
    return result["data"][0]["a"]


def test_pipelined_requests_are_answered_in_order(web):
    bodies = (b"SELECT %d a" % i if i % 7 else b"nonsense" for i in range(2000))
    with ThreadPoolExecutor() as pool:
        pool.submit(web.send, b"\r\n".join(request(RAW, body) for body in bodies))
        for i in range(2000):
            reply = web.reply()
            assert value(reply) == i if i % 7 else reply[0] == 400


@pytest.mark.parametrize(
    "message",
    [
        request(RAW, b"SELECT 42 a"),
        CHUNKED + b"7;note=1\r\nSELECT \r\n04\r\n42 a\r\n0\r\n\r\n",
        CHUNKED + b"B\r\nSELECT 42 a\r\n0\r\nOrigin: http://trailer\r\n\r\n",
    ],
)
def test_a_request_may_arrive_in_any_pieces(web, message):
    for pieces in [[message[:at], message[at:]] for at in range(1, len(message))] + [
        [bytes([byte]) for byte in message]
    ]:
        for piece in pieces:
            web.send(piece)
            time.sleep(0.001)
        assert value(web.reply()) == 42


def test_a_client_that_waits_is_told_to_continue(web):
    head = request(RAW, b"", "Expect: 100-continue", "Content-Length: 10")
    web.send(head)
    assert web.head() == 100
    web.send(b"SELECT 1 a")
    assert value(web.reply()) == 1


@pytest.mark.parametrize(
    ("version", "header", "stays"),
    [
        ("1.1", "Accept: */*", True),
        ("1.1", "Connection: close", False),
        ("1.0", "Accept: */*", False),
        ("1.0", "Connection: keep-alive", True),
    ],
)
def test_the_connection_stays_as_asked(web, version, header, stays):
    web.send(request("/health", b"", header, method="GET", version=version) + HEALTH)
    assert web.reply() == HEALTHY
    assert web.reply() == HEALTHY if stays else web.is_closed()


def test_paths_and_methods(web):
    web.send(request("/health", method="HEAD") + HEALTH)
    assert web.head() == 200
    assert web.reply() == HEALTHY
    assert "there is no path '/nowhere'" in web.error("/nowhere", "{}", 404)
    web.send(request(RAW + "&query=SELECT+1", method="GET"))
    assert (web.reply()[0], web.headers["Allow"]) == (405, "POST")
    web.sql("CREATE TABLE t (n INT)")
    web.send(request("/json/search?pretty", b'{"index":"t"}', method="GET"))
    assert web.reply()[1]["hits"]["total"] == 0


@pytest.mark.parametrize(
    ("message", "status", "why"),
    [
        (b"\x16\x03\x01\x02\x00\x01\x00\x01", 400, "this server has no TLS"),
        (b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 400, "not an HTTP/1 request"),
        (request(RAW, b"", "Content-Length: -1"), 400, "Content-Length"),
        (request(RAW, b"x", "Content-Length: 2"), 400, "Content-Length"),
        (request(RAW, b"x", "Transfer-Encoding: chunked"), 400, "Content-Length"),
        (request(RAW, b"", "Transfer-Encoding: gzip"), 501, "'gzip' is not supported"),
        (request(RAW, b"x", "Content-Encoding: gzip"), 415, "'gzip' is not supported"),
        (request(RAW, b"", "Expect: miracles"), 417, "100-continue"),
        (CHUNKED + b"zz\r\n", 400, "chunk"),
        (CHUNKED + b"1\r\nabc\r\n", 400, "chunk"),
        (CHUNKED + b"1" * 17 + b"\r\n", 400, "chunk"),
        (CHUNKED + b"ffffffffffffffff\r\n", 413, "max_packet_size"),
        (CHUNKED + b"1;" + b"x" * 70_000, 431, "65,536 bytes"),
        (request("/" + "x" * 70_000), 431, "65,536 bytes"),
        (request(RAW, b"", *["A: b"] * 12_000), 431, "65,536 bytes"),
        (request(RAW, b"", "Content-Length: 99999999999"), 413, "max_packet_size"),
    ],
    ids=lambda given: given if isinstance(given, str) else "",
)
def test_bad_framing_is_named_and_ends_the_connection(server, web, message, status, why):
    web.send(message)
    got, reply = web.reply()
    assert got == status and why in reply["error"]
    assert web.is_closed()
    assert Web(server).rows("SELECT 1") == [(1,)]


def test_a_large_body_is_refused_at_once_and_the_refusal_arrives(serve):
    server = serve(config="max_packet_size = 1k")
    why = (413, {"error": "the request is over max_packet_size, which is 1,024 bytes"})
    assert value(Web(server).post(RAW, "SELECT 1 a".ljust(1024))) == 1
    assert Web(server).post(RAW, "SELECT 1 a".ljust(1025)) == why
    assert Web(server).post(RAW, b" " * (30 << 20)) == why  # It reads only after sending all.
    for message, closes in [
        (request(RAW, b"", "Content-Length: 5000"), False),
        (request(RAW, b"", "Content-Length: 5000", "Expect: 100-continue"), True),
        (CHUNKED + (b"100\r\n" + b" " * 256 + b"\r\n") * 5 + b"0\r\n\r\n" + HEALTH, True),
    ]:
        wire = Wire(server)
        wire.send(message)
        assert wire.reply() == why
        assert not closes or wire.is_closed()


def test_requests_count_against_the_memory_budget(serve):
    server = serve("--memory", "16M")
    db = server.connect()

    def used():
        return int(db.rows("SHOW STATUS LIKE 'memory_queries'")[0][1])

    assert "more than the memory budget" in Web(server).error(RAW, b" " * (5 << 20), 413)
    numbers = {"table": "t", "doc": {"j": [0] * 700_000}}
    assert "the request's JSON needs" in Web(server).error("/insert", numbers, 503)
    holder = Wire(server)
    holder.send(request(RAW, b" " * (3 << 20))[:-1])
    wait_until(lambda: used() > 8 << 20)
    assert "what is left of the memory budget" in Web(server).error(RAW, b" " * (3 << 20), 503)
    holder.close()
    wait_until(lambda: used() == 0)


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("127.0.0.1:9308", "https://example.com", 403),
        ("127.0.0.1:9308", "null", 403),
        ("127.0.0.1:9308", "http://127.0.0.1:8000", 403),
        ("rebound.example:9308", "http://rebound.example:9308", 403),
        ("localhost:9308", "http://localhost:9308", 200),
    ],
)
def test_a_web_page_cannot_write(web, host, origin, status):
    web.send(request(RAW, b"CREATE TABLE t (n INT)", f"Host: {host}", f"Origin: {origin}"))
    assert web.reply()[0] == status
    assert len(web.rows("SHOW TABLES")) == (status == 200)


def test_silent_and_surplus_clients_are_turned_away(serve):
    server = serve(config="network_timeout = 200ms")
    served, silent = Web(server), Wire(server)
    served.sql("SELECT 1")
    silent.send(b"POST /sea")
    assert silent.is_closed()
    served.sql("SELECT 1")
    server.stop()

    server = serve(config="max_connections = 1")
    served = Web(server)
    served.sql("SELECT 1")
    assert Wire(server).reply() == (503, {"error": "too many connections: max_connections is 1"})


def test_slow_readers_hold_no_threads_and_little_memory(serve):
    server = serve("--threads", 1)
    db = server.connect()
    db.fill("t", 50_000)
    query = request(RAW, b"SELECT id, '%s' x FROM t LIMIT 50000" % (b"x" * 4000))  # 200 MB.
    before = server.memory()
    readers = [Wire(server) for _ in range(8)]
    for reader in readers:
        reader.send(query)
        assert (reader.head(), reader.headers["Transfer-Encoding"]) == (200, "chunked")
    assert sum(db.activity().values()) == 9
    assert server.memory() - before < 200 << 20
    for reader in readers:
        reader.close()
    wait_until(lambda: len(db.activity()) == 1)


@pytest.mark.parametrize("version", ["1.0", "1.1"])
def test_a_long_reply_arrives_whole(web, db, version):
    db.fill("t", 20_000)
    web.send(request("/search", b'{"table":"t","limit":30000}', version=version))
    _, reply = web.reply()
    assert web.headers["Content-Length"] is None
    assert [hit["_source"]["n"] for hit in reply["hits"]["hits"]] == list(range(1, 20_001))


@pytest.mark.parametrize("path", [RAW, "/sql"])
def test_an_error_after_some_rows_is_json_but_no_complete_reply(web, db, path):
    db.fill("t", 50_000)
    web.send(
        request(path, b"SELECT IF(n = 45000, n * 9223372036854775807, n) x FROM t LIMIT 50000")
    )
    assert web.head() == 200
    pieces = list(web.chunks())
    assert None not in pieces
    reply = strict_json(b"".join(pieces))
    assert "overflow" in (reply[-1] if path == RAW else reply)["error"]


def test_a_client_that_goes_cancels_its_work_and_holds_no_threads(server, db, web):
    web.send(request(RAW, slow_query(db).encode()))
    holder, waiter = server.connect(autocommit=False), Wire(server)
    holder.rows("UPDATE slow SET n = 0 WHERE id = 2")
    lines = b'{"delete":{"table":"slow","id":1}}\n{"delete":{"table":"slow","id":2}}'
    waiter.send(request("/bulk", lines))
    wait_until(lambda: sum(db.activity().values()) == 3)
    web.close()
    waiter.close()
    wait_until(lambda: len(db.activity()) == 2)
    holder.rollback()
    assert db.rows("SELECT n FROM slow WHERE id < 3") == [(1,), (2,)]


def test_many_threads_write_and_each_sees_its_own_writes(server, web):
    web.sql("CREATE TABLE t (f TEXT, n INT)")

    def write(number):
        writer, reader = Web(server), Web(server)
        for row in range(number * 10 + 1, number * 10 + 11):
            writer.ok("/bulk", {"insert": {"table": "t", "id": row, "doc": {"f": f"w{row}"}}})
            writer.ok("/update", {"table": "t", "id": row, "doc": {"n": 1}})
            assert reader.ids({"match": {"f": f"w{row}"}, "equals": {"n": 1}}) == [row]

    with ThreadPoolExecutor(16) as pool:
        list(pool.map(write, range(16)))
    assert web.rows("SELECT SUM(n) FROM t") == [(160,)]


def test_damaged_requests_get_a_refusal_or_nothing(server):
    generator = random.Random(1)
    for _ in range(300):
        message = bytearray(CHUNKED + b"7;a=b\r\nSELECT \r\n3\r\n1 a\r\n0\r\nA: b\r\n\r\n")
        for _ in range(generator.randint(1, 3)):
            at = generator.randrange(len(message))
            message[at : at + generator.randint(0, 2)] = [generator.choice(b"\r\n :;0f\0\xff")]
        wire = Wire(server)
        wire.send(message)
        wire.socket.shutdown(socket.SHUT_WR)
        assert wire.file.read(9) in (b"", b"HTTP/1.1 ")
        wire.close()
    assert Web(server).rows("SELECT 1") == [(1,)]
