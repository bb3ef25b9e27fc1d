"""`winnow backup`, `restore` and `check`, on a folder that has every kind of file."""

import itertools
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pymysql
import pytest

from guarded import add_user
from resp import Refusal, Resp
from serving import wait_until

QUERIES = [
    "SELECT * FROM t ORDER BY id LIMIT 5000",
    "SELECT id, weight() FROM t WHERE MATCH('w7 | w3') LIMIT 5000",
    "SELECT id, knn_dist() FROM t WHERE knn(v, 10, (0, 0, 0, 0, 0, 0, 0, 1))",
    "SELECT n, COUNT(*) FROM t WHERE n < 5 GROUP BY n",
    "SELECT * FROM p",
]


def fill(server):
    db, vectors = server.connect(), np.random.default_rng(1).standard_normal((2500, 8)).round(3)
    db.rows(
        "CREATE TABLE t (body TEXT, n INT, v FLOAT_VECTOR knn_type='hnsw' knn_dims='8')"
        " engine='columnar'"
    )
    rows = (
        f"({i + 1}, 'w{i % 50} and w{i % 7}', {i % 10}, {tuple(v)})"
        for i, v in enumerate(vectors.tolist())
    )
    db.rows("INSERT INTO t VALUES " + ",".join(rows))
    db.rows("OPTIMIZE TABLE t OPTION sync=1")
    db.rows("DELETE FROM t WHERE id = 7")
    db.rows("UPDATE t SET n = 77 WHERE id = 8")
    db.rows("FLUSH RAMCHUNK t")
    server.pg().execute(
        "CREATE TABLE p (id serial PRIMARY KEY, code text UNIQUE);"
        "CREATE UNIQUE INDEX ON p (lower(code)) WHERE id > 1;"
        "INSERT INTO p (code) VALUES ('a'), ('B'), (NULL)"
    )
    with Resp(server.valkey_port) as kv:
        kv("HSET old made a")
        kv("FT.CREATE late SKIPINITIALSCAN SCHEMA made TAG")
        kv("FT.CREATE i SCHEMA made TAG price NUMERIC about TEXT")
        kv.pipeline(
            [
                ("HSET", f"k{i}", "made", "a, b", "price", i, "about", f"w{i} " * 400)
                for i in range(20)
            ]
        )
        kv("EXPIRE k1 100000")


def answers(server):
    """Those that there are, with an error's message in place of each other."""
    db, found = server.connect(), []
    for query in QUERIES:
        try:
            found.append(db.rows(query))
        except pymysql.OperationalError as error:
            found.append(Refusal(error.args[1]))
    with Resp(server.valkey_port) as kv:
        found += kv.pipeline([("HGETALL", f"k{i}") for i in range(20)])
        return [*found, kv.attempt("FT.SEARCH i '@made:{b} @price:[3 5]' SORTBY price")]


@pytest.fixture
def stored(serve):
    server = serve()
    fill(server)
    wanted = answers(server)
    server.stop()
    return wanted


def flip(path, share=0.5):
    contents = bytearray(path.read_bytes())
    contents[int(share * (len(contents) - 1))] ^= 0x10
    path.write_bytes(contents)


def copied(line):
    return tuple(map(int, re.search(r": (\d+) files? of .* which (\d+) of", line).groups()))


def test_a_second_backup_copies_only_what_is_new(winnow, serve, stored, tmp_path):
    files, first = copied(winnow.ok("backup", "--data-dir", "db", "saved"))
    assert files == first > 5
    assert copied(winnow.ok("backup", "--data-dir", "db", "saved")) == (files, 0)
    before = {path.name: path.stat().st_ino for path in (tmp_path / "saved").glob("0*")}

    server = serve()
    server.connect().rows("DELETE FROM t WHERE id = 9")
    assert 0 < copied(winnow.ok("backup", "--data-dir", "db", "saved"))[1] < 4
    after = {path.name: path.stat().st_ino for path in (tmp_path / "saved").glob("0*")}
    assert all(after[name] == inode for name, inode in before.items() if ".vectors" in name)
    assert "saved is sound" in winnow.ok("check", "--data-dir", "saved")
    assert "new is sound" in winnow.ok("restore", "--data-dir", "new", "saved")
    assert answers(serve(data_dir="new")) == answers(server) != stored


def test_a_backup_under_load_is_one_moment_of_every_table_on_threads(winnow, serve):
    """Batch n leaves rows 1 to n in a log, and n in a counter, in SQL and in keys alike."""
    server = serve()
    db = server.connect()
    for table in ("log", "counter"):
        db.rows(f"CREATE TABLE {table} (n BIGINT) rt_mem_limit='1M'")
    acknowledged, stop = {"rows": 0, "keys": 0}, threading.Event()

    def write_rows(db):
        for n in itertools.takewhile(lambda _: not stop.is_set(), itertools.count(1)):
            for statement in (
                "BEGIN",
                f"INSERT INTO log VALUES ({n}, {n})",
                f"REPLACE INTO counter VALUES (1, {n})",
                "COMMIT",
            ):
                db.rows(statement)
            acknowledged["rows"] = n

    def write_keys():
        with Resp(server.valkey_port) as kv:
            kv("FT.CREATE i PREFIX 1 k SCHEMA n NUMERIC")
            for n in itertools.takewhile(lambda _: not stop.is_set(), itertools.count(1)):
                kv.pipeline(
                    [
                        ("MULTI",),
                        ("HSET", f"k{n}", "n", n, "pad", "x" * 2000),
                        ("SET", "n", n),
                        ("EXEC",),
                    ]
                )
                acknowledged["keys"] = n

    def churn(db):
        while not stop.is_set():
            db.rows("OPTIMIZE TABLE log OPTION sync=1")

    with ThreadPoolExecutor(3) as pool:
        work = [
            pool.submit(write_rows, server.connect()),
            pool.submit(write_keys),
            pool.submit(churn, server.connect()),
        ]
        try:
            for attempt in range(4):
                wait_until(
                    lambda: min(acknowledged.values()) > 20 or any(one.done() for one in work)
                )
                least = dict(acknowledged)
                winnow.ok("backup", "--data-dir", "db", "saved")
                winnow.ok("restore", "--data-dir", f"new{attempt}", "saved")
                restored = serve(data_dir=f"new{attempt}")
                n = restored.connect().value("SELECT n FROM counter")
                assert n >= least["rows"]
                assert restored.connect().rows("SELECT COUNT(*), MAX(n) FROM log") == [(n, n)]
                with Resp(restored.valkey_port) as kv:
                    n = int(kv("GET n"))
                    assert n >= least["keys"] and kv("DBSIZE") == n + 1
                    assert kv("FT.SEARCH i * LIMIT 0 0") == [n]
                restored.stop()
        finally:
            stop.set()
        for one in work:
            one.result()


@pytest.mark.parametrize(
    "kind",
    [
        "MANIFEST",
        "*.wal",
        "*.rows",
        "*.words",
        "*.vectors",
        "*.codes",
        "*.graph",
        "*.changes",
        "USERS",
    ],
)
def test_a_flipped_byte_is_named_and_changes_no_answer(winnow, serve, stored, tmp_path, kind):
    assert re.match(
        r"db is sound: checked \d+ files .* of 2,5\d\d rows in 5 tables",
        winnow.ok("check", "--data-dir", "db"),
    )
    for share in (0, 0.3, 0.6, 1):
        folder = tmp_path / f"copy{share}"
        shutil.copytree(tmp_path / "db", folder)
        if kind == "USERS":
            winnow.ok("users", "--data-dir", folder, "add", "ann", "--role", "read", input=b"x")
        victim = max(folder.glob(kind), key=lambda path: path.stat().st_size)
        flip(victim, share)
        done = winnow.run("check", "--data-dir", folder)
        named = set(re.findall(r"(\S+) is damaged", done.stdout.decode()))
        assert (done.returncode, named) == (1, {str(victim)}), done
        try:
            server = serve(data_dir=folder)
        except AssertionError as refusal:
            assert f"{victim} is damaged" in str(refusal)
            continue
        for found, wanted in zip(answers(server), stored, strict=True):
            assert (
                f"{victim} is damaged" in found if isinstance(found, Refusal) else found == wanted
            )
        server.stop()


def test_check_names_every_damaged_file_and_changes_nothing(winnow, stored, tmp_path):
    flip(tmp_path / "db/MANIFEST")
    flip(graph := next((tmp_path / "db").glob("*.graph")))
    before = winnow.stored()
    done = winnow.run("check", "--data-dir", "db")
    assert re.findall(r"db/(\S+) is damaged", done.stdout.decode()) == ["MANIFEST", graph.name]
    assert b"db has 2 faults" in done.stderr and winnow.stored() == before


def test_damage_is_neither_backed_up_nor_restored(winnow, stored, tmp_path):
    winnow.ok("backup", "--data-dir", "db", "saved")
    for victim in sorted((tmp_path / "saved").glob("[0B]*")):
        flip(victim)
        winnow.refuses(f"saved/{victim.name} is damaged", "restore", "--data-dir", "new", "saved")
        assert (
            f"{victim.name} is damaged".encode()
            in winnow.run("check", "--data-dir", "saved").stdout
        )
        assert {path.name for path in tmp_path.glob("new/*")} <= {"LOCK"}
        flip(victim)
    flip(victim := next((tmp_path / "db").glob("*.vectors")))
    winnow.refuses(f"db/{victim.name} is damaged", "backup", "--data-dir", "db", "other")
    winnow.refuses("other holds no backup", "restore", "--data-dir", "new", "other")
    winnow.ok("restore", "--data-dir", "new", "saved")


def test_a_restored_folder_misses_its_log(winnow, serve, tmp_path):
    with Resp(serve().valkey_port) as kv:
        kv("SET a first")
    winnow.ok("backup", "--data-dir", "db", "saved")
    winnow.ok("restore", "--data-dir", "new", "saved")
    for log in tmp_path.glob("new/*.wal"):
        log.unlink()
    assert b"its log lacks record" in winnow.run("check", "--data-dir", "new").stdout


def test_a_start_logs_the_record_that_it_drops(serve, tmp_path):
    server = serve()
    with Resp(server.valkey_port) as kv:
        kv("SET a first")
        kv("SET b second")
    server.kill()
    log = max(tmp_path.glob("db/*.wal"))
    log.write_bytes(log.read_bytes().partition(b"second")[0])
    server = serve()
    assert re.search(rf"error: db/{log.name}: the record at byte \d+ .* dropped", server.log())
    with Resp(server.valkey_port) as kv:
        assert kv("MGET a b") == ["first", None]
        kv("SET c third")
    server.kill()
    assert "dropped" not in serve().log()


def test_nothing_is_overwritten_or_mistaken_for_another_thing(winnow, serve, stored, tmp_path):
    add_user(winnow, "ann", "admin")
    winnow.ok("backup", "--data-dir", "db", "saved")
    assert not list((tmp_path / "saved").glob("USERS*"))
    winnow.refuses("holds data already", "restore", "--data-dir", "db", "saved")
    winnow.refuses("holds data already", "restore", "--data-dir", "saved", "saved")
    winnow.refuses("no part of a backup", "backup", "--data-dir", "db", "db")
    winnow.refuses("no part of a backup", "backup", "--data-dir", "db", ".")
    winnow.refuses("is a backup; `winnow restore`", "sql", "--data-dir", "saved", "SELECT 1")
    winnow.refuses("is a backup", "users", "--data-dir", "saved", "add", "bo", "--role", "read")
    winnow.refuses("cannot open the folder", "backup", "--data-dir", "missing", "saved")
    serve()
    assert b"in use by a server" in winnow.run("check", "--data-dir", "db").stderr
