"""Starting, stopping, crashing, and a disk that fails."""

import itertools
import os
import re
import resource
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pymysql
import pytest

from program import whole_numbers
from serving import Connection, slow_query, wait_until


@pytest.mark.parametrize("durability", ["sync", "second"])
def test_a_kill_loses_nothing_that_threads_were_told_is_written(serve, durability):
    acknowledged = []
    batches = itertools.count(1)

    def write(connection):
        with pytest.raises(pymysql.OperationalError, match=r"2013|2006"):
            for batch in batches:
                rows = ",".join(f"({3 * batch + i}, {batch}, ({batch}, {i}))" for i in range(3))
                connection.rows(f"INSERT INTO t VALUES {rows}")
                acknowledged.append(batch)
                if batch % 70 == 0:
                    connection.rows("FLUSH RAMCHUNK t")

    server = serve("--durability", durability)
    server.connect().rows("CREATE TABLE t (n BIGINT, v FLOAT_VECTOR knn_type='hnsw' knn_dims='2')")
    for enough in (100, 250, 400):
        server.connect(autocommit=False).rows("INSERT INTO t VALUES (1, -1, (0, 0))")
        with ThreadPoolExecutor(4) as pool:
            writers = [pool.submit(write, server.connect()) for _ in range(4)]
            wait_until(lambda: len(acknowledged) >= enough or writers[0].done())  # noqa: B023
            server.kill()
            for writer in writers:
                writer.result()
        server = serve("--durability", durability)
        db = server.connect()
        found = [n for (n,) in db.rows("SELECT n FROM t ORDER BY n LIMIT 1000000")]
        assert found == sorted(list(set(found)) * 3) and -1 not in found
        assert set(acknowledged) <= set(found)
        last = acknowledged[-1]
        assert db.value(f"SELECT id FROM t WHERE knn(v, 1, ({last}, 2))") == 3 * last + 2


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_ends_all_threads_work_and_keeps_what_was_committed(serve, tmp_path, how):
    server = serve("--durability", "second", config="pid_file = pid\nlock_wait_timeout = 1h")
    assert (tmp_path / "pid").read_text() == f"{server.process.pid}\n"
    db, holder, waiter, computer = (server.connect() for _ in range(4))
    query = slow_query(db)
    holder.begin()
    holder.rows("UPDATE slow SET n = -1 WHERE id = 1")
    with ThreadPoolExecutor() as pool, socket.create_connection(("127.0.0.1", server.port)):
        waiting = pool.submit(waiter.rows, "UPDATE slow SET n = n WHERE id = 1")
        computing = pool.submit(computer.error, query)
        db.wait_until_busy(waiter, computer)
        db.rows("UPDATE slow SET n = 22 WHERE id = 2")
        server.stop(how)
        assert computing.result()[0] == 2013
        # If the holder is cut off first, the waiter may yet get the lock and commit.
        assert waiting.exception() is None or waiting.exception().args[0] == 2013
    assert server.log().endswith("info: stopped\n")
    assert not (tmp_path / "pid").exists() and not (tmp_path / "db/winnow.sock").exists()
    again = serve(port=server.port).connect()
    assert again.rows("SELECT n FROM slow WHERE id < 3 ORDER BY id") == [(1,), (22,)]


def test_a_disk_that_takes_no_more_refuses_writes_while_reads_go_on(serve):
    server = serve()
    db = server.connect()
    db.rows("CREATE TABLE t (s STRING)")
    db.rows("INSERT INTO t VALUES (1, 'kept')")
    limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (100_000, limits[1]))
    number, message = db.error(f"INSERT INTO t VALUES (2, 'lost'), (3, '{'x' * 200_000}')")
    assert number in (1030, 1041) and "File too large" in message
    assert db.rows("SELECT * FROM t") == [(1, "kept")]
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)

    def writes():
        try:
            return db.rows("INSERT INTO t VALUES (4, 'later')") == []
        except pymysql.OperationalError:
            return False

    wait_until(writes)
    server.kill()
    assert serve().connect().rows("SELECT * FROM t ORDER BY id") == [(1, "kept"), (4, "later")]


def test_a_mapped_file_that_cannot_be_read_is_named(serve, winnow):
    winnow.ok("import", winnow.write("base.npy", whole_numbers(1000, 64)))
    server = serve()
    db = server.connect()
    query = "SELECT embedding FROM t WHERE id = 900"
    db.rows(query)
    (vectors,) = winnow.folder.glob("db/*.vectors")
    os.truncate(vectors, 0)
    assert db.error(query)[0] == 2013
    server.stop(None, status=1)
    assert f"winnow: cannot read {vectors}: " in server.log()


def test_manticores_own_file_starts_with_a_warning_for_what_is_not_served(serve, tmp_path):
    (tmp_path / "manticore.conf").write_text(
        "common {\n    plugin_dir = /usr/local/lib/manticore\n}\n\nsearchd {\n"
        "    listen = 127.0.0.1:9312\n"
        "    listen = 127.0.0.1:9306:mysql\n"
        "    listen = 127.0.0.1:9308:http\n"
        "    log = searchd.log\n    query_log = query.log\n    pid_file = searchd.pid\n"
        "    data_dir = data\n}\n"
    )
    server = serve("--config", "manticore.conf", data_dir=None)
    server.connect().fill("t", 1)
    assert (tmp_path / "data/MANIFEST").exists()
    log = (tmp_path / "searchd.log").read_text()
    warned = re.findall(r"^\S+Z warning: manticore.conf, line (\d+): (\w+)", log, re.M)
    assert warned == [("2", "plugin_dir"), ("6", "listen")]
    assert f"listening for MySQL clients on 127.0.0.1:{server.port}\n" in log
    assert f"listening for HTTP clients on 127.0.0.1:{server.http_port}\n" in log
    assert server.log() == ""

    (tmp_path / "searchd.log").rename(tmp_path / "searchd.log.1")
    server.process.send_signal(signal.SIGUSR1)
    wait_until((tmp_path / "searchd.log").exists)
    server.stop()
    assert (tmp_path / "searchd.log").read_text().endswith("stopped\n")


def test_settings_take_effect_and_flags_win(serve, tmp_path):
    config = f"listen = {tmp_path}/s:mysql\nmax_packet_size = 2m\nbinlog_flush = 2\nmemory_limit=1g"
    no_flags = dict.fromkeys(["port", "http", "valkey", "postgres"])
    server = serve("--memory", "64M", config=config, **no_flags)
    assert server.ready == f"winnow is ready: MySQL on {tmp_path}/s\n"
    db = Connection(unix_socket=f"{tmp_path}/s")
    settings = db.rows("SELECT @@max_allowed_packet, @@durability, @@memory_limit")
    assert settings == [(2 << 20, "second", 64 << 20)]


def test_it_listens_on_loopback_unless_told(serve):
    server = serve()
    doors = f"MySQL on 127.0.0.1:{server.port}; HTTP on 127.0.0.1:{server.http_port}"
    doors += f"; Valkey on 127.0.0.1:{server.valkey_port}"
    doors += f"; PostgreSQL on 127.0.0.1:{server.postgres_port}"
    assert server.ready == f"winnow is ready: {doors}\n"
    assert "warning" not in server.log()


def test_a_newline_cannot_forge_a_line_of_the_log(serve):
    server = serve(data_dir="a\nerror: forged")
    assert "a\\x0aerror: forged" in server.log() and "\nerror" not in server.log()


@pytest.mark.parametrize(
    ("why", "arguments"),
    [
        ("--data-dir", []),
        ("cannot read missing: No such file", ["--config", "missing"]),
        ("cannot read .: Is a directory", ["--config", "."]),
        ("over 1 MiB", ["--config", "/dev/zero"]),
        ("bad.conf, line 3: ssl_ca: not supported", ["--config", "bad.conf"]),
        ("'70000' is not a whole number from 0 to 65535", ["--mysql-port", "70000"]),
        ("'lots' is not a size", ["--memory", "lots"]),
        ("not one of sync|second", ["--durability", "never"]),
        ("5000", ["--data-dir", "db", "--threads", "5000"]),
    ],
)
def test_bad_settings_start_nothing(winnow, why, arguments):
    winnow.write("bad.conf", b"searchd {\ndata_dir = db\nssl_ca = k\n}")
    winnow.refuses(why, "serve", *arguments)
    assert not (winnow.folder / "db").exists()


def test_doors_can_be_off(serve):
    server = serve(http="0", valkey="0", postgres="0")
    assert server.ready == f"winnow is ready: MySQL on 127.0.0.1:{server.port}\n"
    assert server.connect().value("SELECT 1") == 1


def test_the_file_can_name_a_socket_for_postgres(serve, tmp_path):
    server = serve(config=f"listen = {tmp_path}/.s.PGSQL.9432:postgres", postgres=None)
    assert server.ready.endswith(f"; PostgreSQL on {tmp_path}/.s.PGSQL.9432\n")
    with psycopg.connect(host=str(tmp_path), port=9432, user="anyone") as pg:
        assert pg.execute("SELECT 1").fetchall() == [(1,)]


def test_a_string_that_is_not_utf8_is_refused(db):
    db.rows("CREATE TABLE t(s string)")
    with pytest.raises(pymysql.MySQLError, match="not valid UTF-8"):
        db.rows(b"SELECT id FROM t WHERE s = 'caf\xe9'")


def test_a_held_folder_or_port_is_refused_and_its_server_goes_on(server, db, winnow):
    def refusal(*arguments):
        done = winnow.run(*arguments)
        assert (done.returncode, done.stdout) == (1, b"")
        return done.stderr.decode()

    vectors = winnow.write("v.npy", whole_numbers(1, 2))
    assert "db is in use" in refusal("serve", "--data-dir=db", "--mysql-port=auto", "--http-port=0")
    ports = {"mysql": server.port, "http": server.http_port, "valkey": server.valkey_port}
    ports["postgres"] = server.postgres_port
    for door, port in ports.items():
        flags = [f"--{name}-port={port if name == door else 0}" for name in ports]
        taken = refusal("serve", "--data-dir=other", *flags)
        assert f"cannot listen on port {port} of 127.0.0.1: Address already in" in taken
    assert "in use by a server; stop that first" in refusal("import", vectors)
    assert "`winnow sql`" in refusal("search", "--queries", vectors)
    assert winnow.ok("sql", "--data-dir", "db", "SELECT 1 a") == "a\n1\n"
    assert db.value("SELECT 1") == 1
