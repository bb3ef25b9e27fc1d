import datetime
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pymysql
import pytest
from pymysql.constants import CLIENT, FIELD_TYPE

from serving import wait_until


@pytest.mark.parametrize("engine", ["columnar", "rowwise"])
def test_every_type_comes_back_as_it_went_in(db, engine):
    db.rows(
        "CREATE TABLE t (body TEXT, u INT, big BIGINT, b BOOL, f FLOAT, d DOUBLE, at TIMESTAMP,"
        f" s STRING, j JSON, m MULTI64, v FLOAT_VECTOR) ENGINE='{engine}'"
    )
    text = 'it\'s "naïve" \\ \n\t\0\x1a; -- 数据 🌾' * 20
    document = {"a": [1, 2.5, None], "é": 'q"\\'}
    at = datetime.datetime(2024, 2, 29, 12, 30, 1, tzinfo=datetime.UTC)
    given = (text, 2**32 - 1, -(2**63), True, 0.1, 1 / 3, at, "NULL", json.dumps(document))
    db.rows(f"INSERT INTO t VALUES (1{', %s' * 11})", *given, (7, -1), (1.5e-10, 1 / 3))
    db.rows(f"INSERT INTO t VALUES (2{', NULL' * 11})")
    for step in ("SELECT 1", "FLUSH RAMCHUNK t"):
        db.rows(step)
        with db.cursor() as cursor:
            cursor.execute("SELECT * FROM t ORDER BY id")
            (*plain, j, m, v), nulls = cursor.fetchall()
            types = [column[1] for column in cursor.description]
        assert plain == [1, *given[:6], at.timestamp(), "NULL"]
        assert (json.loads(j), m) == (document, "-1,7")
        assert list(np.float32(v.split(","))) == list(np.float32([1.5e-10, 1 / 3]))
        assert nulls == (2, *[None] * 11)
        names = "LONGLONG STRING LONG LONGLONG LONG FLOAT DOUBLE LONG STRING STRING STRING STRING"
        assert types == [getattr(FIELD_TYPE, name) for name in names.split()]


def test_a_filtered_search_finds_the_nearest(db):
    db.rows(
        "CREATE TABLE products (title TEXT, embedding FLOAT_VECTOR KNN_TYPE='hnsw' KNN_DIMS='1536')"
        " ENGINE='columnar' access_columnar_attrs='mmap'"
    )
    vectors = np.random.default_rng(1).integers(0, 9, (40, 1536))
    with db.cursor() as cursor:
        rows = [(i + 1, f"item {i}", vector.tolist()) for i, vector in enumerate(vectors)]
        assert cursor.executemany("INSERT INTO products VALUES (%s, %s, %s)", rows) == 40
    distances = ((vectors[10:] - vectors[0]) ** 2).sum(axis=1)
    nearest = [(11 + i, distances[i]) for i in np.argsort(distances, kind="stable")[:5]]
    search = "SELECT id, knn_dist() FROM products WHERE knn(embedding, 5, %s) AND id > 10"
    assert db.rows(search, vectors[0].tolist()) == nearest


def test_ok_packets_carry_counts_ids_and_warnings(server):
    db = server.connect(database="shop", password="any")
    assert db.value("SELECT DATABASE()") == "shop"
    db.select_db("o`ther")
    assert db.value("SELECT DATABASE()") == "o`ther"
    assert db.value("SELECT CONNECTION_ID()") == db.thread_id()
    db.ping(reconnect=False)
    db.fill("t", 300)
    with db.cursor() as cursor:
        assert cursor.execute("UPDATE t SET n = 0 WHERE id > 10") == 290
        assert cursor.execute("INSERT INTO t (n) VALUES (-1)") == 1
        assert cursor.lastrowid == db.value("SELECT id FROM t WHERE n = -1")
        cursor.execute("INSERT INTO t VALUES (1000, 1), (1000, 2)")
        assert cursor._result.warning_count == len(db.show_warnings()) == 1


def test_errors_have_the_numbers_that_drivers_know(db):
    db.fill("t", 1)
    for statement, number, part in [
        ("SELEC 1", 1064, "line 1, column 1"),
        ("SELECT `table` FROM t", 1064, "table"),
        ("SELECT * FROM missing", 1146, "missing"),
        ("DROP TABLE missing", 1146, "missing"),
        ("CREATE TABLE t (n INT)", 1050, "exists"),
        ("ALTER TABLE t ADD COLUMN n INT", 1064, "'n'"),
        ("ALTER TABLE t DROP COLUMN m", 1064, "'m'"),
        ("INSERT INTO t VALUES (1, 1)", 1062, "duplicate id"),
        ("INSERT INTO t VALUES (2, 2), (1, 1)", 1062, "duplicate id"),
        ("INSERT INTO t VALUES (2, 2), (3, 'x')", 1064, "'n'"),
        ("INSERT INTO t VALUES (2, 2); SELECT 1", 1064, "multi-statements"),
    ]:
        found, message = db.error(statement)
        assert (found, part in message) == (number, True), message
    assert db.rows("SELECT * FROM t") == [(1, 1)]


def test_an_error_can_follow_rows(db):
    db.fill("t", 20_000)
    with db.cursor(pymysql.cursors.SSCursor) as cursor:
        cursor.execute("SELECT 9223372036854760000 + n FROM t LIMIT 20000")
        assert cursor.fetchone() == (9223372036854760001,)
        with pytest.raises(pymysql.ProgrammingError):
            cursor.fetchall()
        cursor._result.unbuffered_active = False  # PyMySQL would wait for more rows.
    assert db.value("SELECT 1") == 1


def test_multi_statements_stop_at_the_first_error(server):
    db = server.connect(client_flag=CLIENT.MULTI_STATEMENTS)
    db.fill("t", 1)
    with db.cursor() as cursor:
        cursor.execute("SELECT ';'; INSERT INTO t VALUES (2,2); SELECT x FROM t; TRUNCATE TABLE t")
        assert cursor.fetchall() == ((";",),)
        assert cursor.nextset() and cursor.rowcount == 1
        with pytest.raises(pymysql.ProgrammingError):
            cursor.nextset()
    with db.cursor() as cursor:
        cursor.execute("SELECT COUNT(*) FROM t; -- and no more\n;")
        assert cursor.fetchall() == ((2,),) and not cursor.nextset()


def test_a_transaction_is_private_until_it_commits(server, db):
    db.fill("t", 1)
    writer = server.connect(autocommit=False)
    assert not writer.get_autocommit()
    writer.rows("INSERT INTO t VALUES (2, 2)")
    assert writer.server_status & 1
    assert (writer.value("SELECT SUM(n) FROM t"), db.value("SELECT SUM(n) FROM t")) == (3, 1)
    writer.commit()
    assert not writer.server_status & 1
    writer.rows("DELETE FROM t WHERE id = 1")
    writer.rollback()
    assert db.value("SELECT SUM(n) FROM t") == 3
    writer.rows("UPDATE t SET n = 100 WHERE id = 1")
    writer._force_close()
    db.rows("UPDATE t SET n = n + 1 WHERE id = 1")  # It waits for the lock of the client that left.
    assert db.value("SELECT SUM(n) FROM t") == 4


def test_a_wait_for_a_lock_ends(serve):
    server = serve(config="lock_wait_timeout = 50ms")
    holder, waiter = server.connect(), server.connect()
    holder.fill("t", 1)
    holder.begin()
    holder.rows("UPDATE t SET n = 2 WHERE id = 1")
    assert waiter.error("UPDATE t SET n = 3 WHERE id = 1")[0] == 1205


def test_threads_in_a_deadlock_lose_one_transaction(server, db):
    db.fill("t", 2)
    first, second = server.connect(autocommit=False), server.connect(autocommit=False)
    first.rows("UPDATE t SET n = 10 WHERE id = 1")
    second.rows("UPDATE t SET n = 20 WHERE id = 2")

    def finish(connection, n, row):
        try:
            connection.rows(f"UPDATE t SET n = {n} WHERE id = {row}")
        except pymysql.OperationalError as error:
            return error.args[0]
        return connection.commit()

    with ThreadPoolExecutor() as pool:
        outcomes = list(pool.map(finish, (first, second), (10, 20), (2, 1)))
    assert (outcomes, db.value("SELECT SUM(n) FROM t")) in [([None, 1213], 20), ([1213, None], 40)]


def test_kill_ends_a_connection_and_its_transaction(server, db):
    db.fill("t", 1)
    victim = server.connect(autocommit=False)
    victim.rows("DELETE FROM t WHERE id = 1")
    db.kill(victim.thread_id())
    wait_until(lambda: victim.thread_id() not in db.activity())
    assert victim.error("COMMIT")[0] in (2006, 2013)
    assert db.value("SELECT COUNT(*) FROM t") == 1


def test_packets_over_16_mb_pass_both_ways(server):
    db = server.connect(max_allowed_packet=1 << 27)
    full = 2**24 - 1
    # A request that just fills a frame, a row that does, and both of two frames.
    for length in (full - len("\3SELECT '' a"), full - 4, full + 1000):
        text = ("0123456" * (length // 7 + 1))[:length]
        is_same = db.value(f"SELECT '{text}' a") == text
        assert is_same


@pytest.mark.parametrize(
    ("config", "number", "part"),
    [("max_packet_size = 1M", 1153, "1,048,576 bytes"), ("memory_limit = 16M", 1041, "memory")],
)
def test_a_request_past_a_limit_is_refused(serve, config, number, part):
    server = serve(config=config)
    found, message = server.connect().error(f"SELECT '{'x' * 20_000_000}'")
    assert (found, part in message) == (number, True)
    assert server.connect().value(f"SELECT LENGTH('{'x' * 1_000_000}')") == 1_000_000


def test_each_facet_is_a_result_of_its_own(db):
    db.rows("CREATE TABLE t (f TEXT, brand STRING, n INT)")
    db.rows("INSERT INTO t VALUES (1,'red','a',1), (2,'red','b',1), (3,'red','b',2), (4,'x','c',3)")
    with db.cursor() as cursor:
        cursor.execute("SELECT id FROM t WHERE MATCH(%s) LIMIT 1 FACET brand FACET n", ("red",))
        results = [cursor.fetchall()]
        while cursor.nextset():
            results.append(cursor.fetchall())
    assert results == [((1,),), (("b", 2), ("a", 1)), ((1, 2), (2, 1))]
    assert dict(db.rows("SHOW META"))["total_found"] == "3"
