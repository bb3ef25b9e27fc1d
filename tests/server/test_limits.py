"""Each limit that can be set gives an error that names it, at each door that it concerns."""

import os
import re
import socket
import struct

import psycopg
import pymysql
import pytest

from program import ROOT
from resp import Resp, blob
from serving import PATIENCE, slow_query, wait_until
from web import Web


def refusal(pg, statement):
    with pytest.raises(psycopg.Error) as raised:
        pg.execute(statement)
    return str(raised.value)


def test_the_manual_lists_each_limit_that_can_be_set():
    code = (ROOT / "src/server/settings.cc").read_text()
    keys = re.findall(
        r'key [!=]= "(\w+)"', code[code.index("ApplyToLimits(") : code.index("Remark Apply(")]
    )
    listed = re.findall(r"^\| `(\w+)`", (ROOT / "docs/limits.md").read_text(), re.M)
    assert sorted(keys) == sorted(listed)


def test_the_shape_of_a_query(serve):
    server = serve(config="max_nesting = 20\nmax_terms = 100\nmax_dimensions = 4\nmax_k = 5")
    db, pg, web = server.connect(), server.pg(), Web(server)
    db.rows("CREATE TABLE t (body TEXT, n INT, v FLOAT_VECTOR knn_type='hnsw' knn_dims='2')")
    db.rows("INSERT INTO t VALUES " + ",".join(f"({i}, 'a', 1, ({i}, 1))" for i in range(1, 50)))
    deep, wide = "ABS(" * 21 + "n" + ")" * 21, " OR ".join(f"n + {i} = 0" for i in range(60))
    words = " ".join(f"w{i}" for i in range(101))
    for limit, statement in [
        ("max_nesting", f"SELECT {deep} FROM t"),
        ("max_terms", f"SELECT id FROM t WHERE {wide}"),
        ("max_terms", f"SELECT id FROM t WHERE MATCH('{words}')"),
        (
            "max_nesting",
            "SELECT id FROM t WHERE MATCH('" + "(a (b | " * 11 + "c" + "))" * 11 + "')",
        ),
        ("max_dimensions", "CREATE TABLE u (v FLOAT_VECTOR knn_type='hnsw' knn_dims='5')"),
        ("max_dimensions", "ALTER TABLE t ADD COLUMN w FLOAT_VECTOR knn_type='hnsw' knn_dims='5'"),
        ("max_k", "SELECT id FROM t WHERE knn(v, 6, (1, 1))"),
    ]:
        assert limit in db.error(statement)[1], statement
        assert limit in web.error("/sql?mode=raw", statement)
    assert len(db.rows("SELECT id FROM t WHERE knn(v, 5, (1, 1))")) == 5

    pg.execute("CREATE TABLE p (v vector)")
    for limit, statement in [
        ("max_nesting", f"SELECT {deep} FROM t"),
        ("max_terms", f"SELECT id FROM t WHERE {wide}"),
        ("max_dimensions", "CREATE TABLE u (v vector(5))"),
        ("max_dimensions", "INSERT INTO p VALUES ('[1,2,3,4,5]')"),
        ("max_k", "SELECT id FROM t ORDER BY v <-> '[1,1]' LIMIT 6"),
    ]:
        assert limit in refusal(pg, statement), statement
    assert len(pg.execute("SELECT id FROM t ORDER BY v <-> '[1,1]', n LIMIT 5").fetchall()) == 5

    with Resp(server.valkey_port) as kv:
        schema = "SCHEMA body TEXT v VECTOR HNSW 6 TYPE FLOAT32 DISTANCE_METRIC L2 DIM"
        assert "max_dimensions" in kv.error(f"FT.CREATE i {schema} 5")
        kv(f"FT.CREATE i {schema} 2")
        assert "max_terms" in kv.error("FT.SEARCH i", words)
        assert "max_nesting" in kv.error("FT.SEARCH i", "(" * 21 + "a" + ")" * 21)
        assert "max_k" in kv.error("FT.SEARCH i", "*=>[KNN 6 @v $q]", "PARAMS", 2, "q", blob(1, 1))


def test_time_counts_work_and_waits_alike(serve):
    before = serve()
    slow = slow_query(before.connect())
    before.stop()
    server = serve(config="max_query_time = 1s")
    db, holder, pg = server.connect(), server.connect(), server.pg()
    overdue = "the statement ran past max_query_time, which is 1s"
    assert db.error(slow) == (1317, overdue)
    assert overdue in Web(server).error("/sql", slow, 500)
    assert overdue in refusal(pg, "SELECT count(*) FROM generate_series(1, 100000000000)")
    holder.rows("BEGIN")
    holder.rows("UPDATE slow SET n = 0 WHERE id = 1")
    assert db.error("UPDATE slow SET n = 5 WHERE id = 1") == (1317, overdue)
    assert overdue in refusal(pg, "UPDATE slow SET n = 5 WHERE id = 1")
    holder.rows("COMMIT")
    assert db.value("SELECT n FROM slow WHERE id = 1") == 0


def test_memory_for_one_query(serve):
    server = serve(config="max_query_memory = 2M")
    db, pg = server.connect(), server.pg()
    db.fill("t", 150_000)
    sorting = "SELECT id FROM t ORDER BY SIN(n) LIMIT 150000"
    assert "max_query_memory, which is 2.1 MB" in db.error(sorting)[1]
    assert "max_query_memory" in refusal(
        pg, "SELECT count(*) FROM (SELECT DISTINCT n::text FROM t) a"
    )
    # Groups spill, and a query that has failed leaves nothing behind.
    assert db.rows("SELECT n, COUNT(*) FROM t GROUP BY n ORDER BY n DESC LIMIT 1") == [(150_000, 1)]
    assert {row[7] for row in db.rows("SHOW PROCESSLIST")} == {0}


def test_a_transaction_cannot_be_left_open(serve):
    server = serve(config="idle_transaction_timeout = 1s")
    db, idle, pg, copying = server.connect(), server.connect(), server.pg(), server.pg()
    db.fill("t", 2)
    with Resp(server.valkey_port) as kv:
        idle.rows("BEGIN")
        idle.rows("UPDATE t SET n = 10 WHERE id = 1")
        pg.execute("BEGIN; UPDATE t SET n = 20 WHERE id = 2")
        copying.pgconn.send_query(b"COPY t FROM STDIN")
        kv("MULTI")
        db.rows("UPDATE t SET n = n + 1 WHERE id > 0")  # It waits for both locks.
        assert "idle_transaction_timeout, which is 1s" in kv.read()
    wait_until(lambda: len(db.activity()) == 1)
    assert db.rows("SELECT n FROM t") == [(2,), (3,)]
    with pytest.raises(pymysql.OperationalError, match="idle_transaction_timeout"):
        idle.rows("COMMIT")
    with pytest.raises(psycopg.errors.IdleInTransactionSessionTimeout, match="rolled back"):
        pg.execute("COMMIT")


def test_a_large_request_cannot_stall_for_ever(serve):
    server = serve(config="stalled_request_timeout = 500ms")
    idle, idle_pg, large = server.connect(), server.pg(), "a" * 100_000
    with Resp(server.valkey_port) as kv:
        assert idle.value("SELECT %s", large) == large
        assert idle_pg.execute("SELECT %s", (large,)).fetchone() == (large,)
        kv("SET k", large)
        mysql, pg = server.connect(), server.pg()
        address = "127.0.0.1"
        for link, head in [
            (mysql._sock, struct.pack("<I", 200_000) + b"\x03"),
            (socket.socket(fileno=os.dup(pg.fileno())), b"Q" + struct.pack(">I", 200_000)),
            (socket.create_connection((address, server.valkey_port)), b"*1\r\n$200000\r\n"),
            (
                socket.create_connection((address, server.http_port)),
                b"POST /sql HTTP/1.0\r\nContent-Length: 200000\r\n\r\n",
            ),
        ]:
            with link:
                link.settimeout(PATIENCE)
                link.sendall(head + large.encode())
                while link.recv(4096):
                    pass
        assert server.log().count("stalled_request_timeout, which is 500ms") == 4
        # Those whose large requests were whole have waited longer, and are still open.
        assert idle.value("SELECT 1") == idle_pg.execute("SELECT 1").fetchone()[0] == kv("EXISTS k")


def test_the_owner_has_no_limit_on_time(serve, winnow):
    before = serve()
    before.connect().fill("t", 1)
    before.stop()
    server = serve(config="max_query_time = 200ms")
    holder, other = server.connect(), server.connect()
    holder.rows("BEGIN")
    holder.rows("UPDATE t SET n = 2 WHERE id = 1")
    owner = winnow.start("sql", "--data-dir", "db", "UPDATE t SET n = n + 1 WHERE id = 1")
    wait_until(lambda: sum(other.activity().values()) == 2)
    assert "max_query_time" in other.error("UPDATE t SET n = 9 WHERE id = 1")[1]
    holder.rows("COMMIT")
    assert owner.wait(PATIENCE) == 0
    assert other.value("SELECT n FROM t") == 3
