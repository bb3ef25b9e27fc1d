"""Clients that are many, slow, greedy or gone."""

import os
import resource
import socket
from concurrent.futures import ThreadPoolExecutor

import pymysql
import pytest

from serving import slow_query, wait_until


def start(connection, statement):
    """Sends a statement, and does not wait for its reply."""
    connection._execute_command(pymysql.constants.COMMAND.COM_QUERY, statement)


def error_of_reply(connection):
    with pytest.raises(pymysql.Error) as caught:
        connection._read_query_result()
    return caught.value.args[0]


def test_many_threads_write_and_each_sees_its_own_writes(server, db):
    db.fill("counter", 1)
    db.rows("CREATE TABLE t (n BIGINT, v FLOAT_VECTOR knn_type='hnsw' knn_dims='2')")

    def write(number):
        writer, reader = server.connect(), server.connect()
        for row in range(number * 10 + 1, number * 10 + 11):
            writer.rows(f"INSERT INTO t VALUES ({row}, {number}, ({row}, 0))")
            assert reader.value(f"SELECT id FROM t WHERE knn(v, 1, ({row}, 0))") == row
            writer.rows("UPDATE counter SET n = n + 1 WHERE id = 1")
        if number % 16 == 0:
            writer.rows("FLUSH RAMCHUNK t")

    with ThreadPoolExecutor(64) as pool:
        list(pool.map(write, range(64)))
    assert db.value("SELECT COUNT(*) FROM t") == 640
    assert db.value("SELECT n FROM counter") == 641


def test_slow_readers_hold_no_threads_and_little_memory(serve):
    server = serve("--threads", 1)
    db = server.connect()
    db.fill("t", 50_000)
    query = f"SELECT id, '{'x' * 4000}' x FROM t LIMIT 50000"  # 200 MB.
    before = server.memory()
    readers = [server.connect().cursor(pymysql.cursors.SSCursor) for _ in range(8)]
    for reader in readers:
        reader.execute(query)
        assert reader.fetchone()[0] == 1
    for row in range(1, 200):
        db.rows(f"DELETE FROM t WHERE id = {50_000 - row}")
    assert sum(db.activity().values()) == 9
    assert server.memory() - before < 200 << 20
    assert sum(1 for _ in readers[0].fetchall_unbuffered()) == 49_999  # Of its own snapshot.
    for reader in readers[1:]:
        reader._result.unbuffered_active = False  # Or PyMySQL would read the rest.
        reader.connection._sock.shutdown(socket.SHUT_RDWR)
        reader.connection._rfile.close()
        reader.connection._force_close()
    wait_until(lambda: len(db.activity()) == 2)


def test_long_queries_outnumber_the_threads_and_hold_up_no_short_one(serve):
    server = serve("--threads", 1)
    db = server.connect()
    query = slow_query(db)
    slow = [server.connect() for _ in range(6)]
    for connection in slow:
        start(connection, query)
    db.wait_until_busy(*slow)
    for row in range(1, 20):
        assert db.value(f"SELECT n FROM slow WHERE id = {row}") == row
    assert sum(db.activity().values()) == 7
    for connection in slow[:3]:
        db.rows(f"KILL QUERY {connection.thread_id()}")
        assert error_of_reply(connection) == 1317
        assert connection.value("SELECT 1") == 1
    for connection in slow[3:5]:
        connection.close()
    wait_until(lambda: len(db.activity()) == 5)
    assert db.activity()[slow[5].thread_id()]  # So those two did not merely finish.


def test_waits_for_a_lock_hold_no_threads_and_can_be_ended(serve):
    server = serve("--threads", 1, config="lock_wait_timeout = 1h")
    db, holder = server.connect(), server.connect(autocommit=False)
    db.fill("t", 1)
    holder.rows("UPDATE t SET n = 100 WHERE id = 1")
    threads = len(os.listdir(f"/proc/{server.process.pid}/task"))
    killed, gone, *patient = (server.connect() for _ in range(20))
    for connection in (killed, gone, *patient):
        start(connection, "UPDATE t SET n = n + 1 WHERE id = 1")
    db.wait_until_busy(killed, gone, *patient)
    db.rows(f"KILL QUERY {killed.thread_id()}")
    assert error_of_reply(killed) == 1317
    gone.close()
    wait_until(lambda: gone.thread_id() not in db.activity())
    wait_until(lambda: len(os.listdir(f"/proc/{server.process.pid}/task")) <= threads)
    holder.commit()
    assert [connection._read_query_result() for connection in patient] == [1] * 18
    assert db.value("SELECT n FROM t") == 118


def test_connections_are_limited_but_for_the_local_socket(serve, winnow):
    server = serve(config="max_connections = 2")
    db, other = server.connect(), server.connect()
    with pytest.raises(pymysql.OperationalError) as caught:
        server.connect()
    assert caught.value.args == (1040, "too many connections: max_connections is 2")
    assert winnow.ok("sql", "--data-dir", "db", "SELECT 1 a") == "a\n1\n"
    other.close()

    def connects():
        try:
            return server.connect()
        except pymysql.OperationalError:
            return None

    assert wait_until(connects).value("SELECT 1") == db.value("SELECT 1")


def test_it_accepts_again_after_running_out_of_descriptors(server, db):
    pid = server.process.pid
    limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (3, limits[1]))
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(server.connect)
        try:
            wait_until(lambda: "cannot accept connections: Too many open files" in server.log())
            db.ping(reconnect=False)
        finally:
            resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)
        assert waiting.result().value("SELECT 1") == 1
    assert server.log().count("cannot accept") == 1
