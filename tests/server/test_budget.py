"""What clients leave with the server counts against its memory budget."""

import contextlib
import select
import socket

import psycopg
import pytest

from resp import Resp, encode
from serving import PATIENCE, wait_until
from web import request

VALUE = "x" * 8_000_000


def used_by_queries(db):
    return int(dict(db.rows("SHOW STATUS"))["memory_queries"])


@pytest.mark.parametrize("door", ["mysql", "postgres", "http", "valkey"])
def test_large_replies_that_nobody_reads_fill_the_budget_and_no_more(serve, door):
    server = serve("--memory", "96M")
    db = server.connect()
    db.rows("CREATE TABLE t (s STRING)")
    db.rows("INSERT INTO t VALUES (1, %s)", VALUE)
    with Resp(server.valkey_port) as kv:
        kv("SET k", VALUE)
    with contextlib.ExitStack() as stack:

        def ask():
            if door == "postgres":
                link = stack.enter_context(contextlib.closing(server.pg())).pgconn
                link.send_query(b"SELECT s FROM t")
                return stack.enter_context(socket.fromfd(link.socket, 0, 0))
            if door == "mysql":
                link = stack.enter_context(server.connect())._sock
                link.sendall(b"\x10\0\0\0\x03SELECT s FROM t")
                return link
            port = server.http_port if door == "http" else server.valkey_port
            link = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            link.sendall(
                request("/sql", b"SELECT s FROM t") if door == "http" else encode("GET", "k")
            )
            return link

        def is_refused(link):
            assert select.select([link], [], [], PATIENCE)[0]
            return b"memory budget" in link.recv(4096)

        assert 1 <= [is_refused(ask()) for _ in range(20)].index(True) <= 12
    wait_until(lambda: used_by_queries(db) < 1 << 20)
    assert db.value("SELECT s FROM t") == VALUE


def test_a_large_request_counts_with_its_copies(serve):
    with Resp(serve("--memory", "16M").valkey_port) as kv:
        kv("SET k", VALUE[:2_000_000])
        with contextlib.suppress(ConnectionError):
            kv.socket.sendall(encode("SET", "k", VALUE[:6_000_000]))
        assert "memory budget" in kv.read()


def test_the_parameters_of_open_cursors_count(serve):
    pg = serve("--memory", "32M").pg()
    pg.execute("BEGIN")
    with pytest.raises(psycopg.errors.OutOfMemory, match="parameters"):
        for i in range(40):
            pg.execute(f"DECLARE c{i} CURSOR FOR SELECT %s::text", (VALUE[:1_000_000],))


@pytest.mark.parametrize("opening", ["/* it's */", "-- it's\n", 'SELECT 1 AS "it\'s";'])
def test_an_apostrophe_hides_no_statement_from_the_budget(serve, opening):
    with pytest.raises(psycopg.errors.OutOfMemory, match="the statement"):
        serve("--memory", "16M").pg().execute(f"{opening} VALUES (1)" + ",(1)" * 200_000)
