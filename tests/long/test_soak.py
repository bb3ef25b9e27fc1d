"""Writes, searches, index changes and backups through all four doors, while the server is killed.

Kills fill the first two thirds of the time. The last third is one life of the server, in which its
memory must stay within the budget, and with its open files and disk level off.
`make soak` runs it for 30 minutes, with 50 kills.
"""

import contextlib
import http.client
import itertools
import json
import os
import random
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pymysql
import redis

from guarded import add_user, ask, basic, mysql_as, password_of, postgres_as
from resp import blob

SECONDS = 60 * float(os.environ.get("SOAK_MINUTES", "3"))
KILLS = round(SECONDS / 36)
KEYS = 4000
DIMENSION = 32
BUDGET = 64 << 20
CONFIG = f"memory_limit = {BUDGET}\nbackup_dir = backups"
GONE = (OSError, http.client.HTTPException, pymysql.OperationalError)
GONE += (psycopg.OperationalError, redis.ConnectionError)


def vector_of(version):
    draw = random.Random(version)
    return [draw.randrange(1000) / 8 for _ in range(DIMENSION)]


def text_of(version):
    return f"v{version} " + " ".join(f"w{version * i % 997}" for i in range(100))


def manticore_table(name):
    vector = f"v FLOAT_VECTOR knn_type='hnsw' knn_dims='{DIMENSION}'"
    return f"CREATE TABLE {name} (body TEXT, version BIGINT, {vector}) rt_mem_limit='1M'"


class MysqlDoor:
    TABLE = "by_mysql"

    def __init__(self, server):
        self.sql = mysql_as(server, "admin").rows

    def create(self):
        self.sql(manticore_table(self.TABLE))

    def put(self, key, version):
        values = f"{key}, '{text_of(version)}', {version}, {tuple(vector_of(version))}"
        self.sql(f"REPLACE INTO by_mysql (id, body, version, v) VALUES ({values})")

    def delete(self, key):
        self.sql(f"DELETE FROM by_mysql WHERE id = {key}")

    def by_word(self, version):
        return [key for (key,) in self.sql(f"SELECT id FROM by_mysql WHERE MATCH('v{version}')")]

    def nearest(self, vector):
        return self.sql(f"SELECT id FROM by_mysql WHERE knn(v, 5, {tuple(vector)})")

    def contents(self):
        return dict(self.sql(f"SELECT id, version FROM {self.TABLE} LIMIT {KEYS}"))

    def change_index(self):
        has = any(row[0] == "extra" for row in self.sql(f"DESCRIBE {self.TABLE}"))
        self.sql(f"ALTER TABLE {self.TABLE} {'DROP COLUMN extra' if has else 'ADD extra TEXT'}")

    def back_up(self):
        self.sql("BACKUP TO 'nightly'")


class HttpDoor(MysqlDoor):
    TABLE = "by_http"

    def __init__(self, server):
        self.server = server

    def post(self, path, body):
        status, reply = ask(self.server, "POST", path, body, basic("admin"))
        assert status == 200, reply
        return json.loads(reply)

    def sql(self, statement):
        (result,) = self.post("/sql?mode=raw", statement)
        return [tuple(row.values()) for row in result.get("data", [])]

    def search(self, **body):
        hits = self.post("/search", {"table": self.TABLE, **body})["hits"]["hits"]
        return [hit["_id"] for hit in hits]

    def put(self, key, version):
        document = {"body": text_of(version), "version": version, "v": vector_of(version)}
        self.post("/replace", {"table": self.TABLE, "id": key, "doc": document})

    def delete(self, key):
        self.post("/delete", {"table": self.TABLE, "id": key})

    def by_word(self, version):
        return self.search(query={"match": {"body": f"v{version}"}})

    def nearest(self, vector):
        return self.search(knn={"field": "v", "query": vector, "k": 5})


class PostgresDoor:
    def __init__(self, server):
        self.sql = postgres_as(server, "admin").execute

    def create(self):
        self.sql(
            "CREATE TABLE by_pg (id bigint PRIMARY KEY, body text, version bigint UNIQUE,"
            f" v vector({DIMENSION}));"
            "CREATE INDEX ON by_pg USING gin (to_tsvector('simple', body))"
        )

    def put(self, key, version):
        self.sql(
            "INSERT INTO by_pg VALUES (%s, %s, %s, %s) ON CONFLICT (id) DO UPDATE"
            " SET body = excluded.body, version = excluded.version, v = excluded.v",
            (key, text_of(version), version, str(vector_of(version))),
        )

    def delete(self, key):
        self.sql("DELETE FROM by_pg WHERE id = %s", (key,))

    def by_word(self, version):
        query = "SELECT id FROM by_pg WHERE to_tsvector('simple', body) @@ to_tsquery('simple', %s)"
        return [key for (key,) in self.sql(query, (f"v{version}",))]

    def nearest(self, vector):
        return self.sql("SELECT id FROM by_pg ORDER BY v <-> %s LIMIT 5", (str(vector),)).fetchall()

    def contents(self):
        return dict(self.sql("SELECT id, version FROM by_pg").fetchall())

    def change_index(self):
        try:
            self.sql("CREATE INDEX near ON by_pg USING hnsw (v vector_l2_ops)")
        except psycopg.errors.DuplicateTable:
            self.sql("DROP INDEX near")


class ValkeyDoor:
    SCHEMA = f"SCHEMA body TEXT v VECTOR HNSW 6 TYPE FLOAT32 DIM {DIMENSION} DISTANCE_METRIC L2"

    def __init__(self, server):
        login = {"username": "admin", "password": password_of("admin"), "protocol": 2}
        self.client = redis.Redis("127.0.0.1", server.valkey_port, retry=None, **login)
        self.run = self.client.execute_command

    def create(self, name="by_valkey"):
        self.run("FT.CREATE", name, *self.SCHEMA.split())

    def put(self, key, version):
        fields = {"body": text_of(version), "version": version, "v": blob(*vector_of(version))}
        self.client.hset(key, mapping=fields)

    def delete(self, key):
        self.client.delete(key)

    def search(self, *words):
        return [int(key) for key in self.run("FT.SEARCH", "by_valkey", *words, "NOCONTENT")[1:]]

    def by_word(self, version):
        return self.search(f"v{version}")

    def nearest(self, vector):
        return self.search("*=>[KNN 5 @v $v]", "PARAMS", 2, "v", blob(*vector))

    def contents(self):
        reads = self.client.pipeline(transaction=False)
        for key in range(1, KEYS + 1):
            reads.hget(key, "version")
        return {key: int(value) for key, value in enumerate(reads.execute(), 1) if value}

    def change_index(self):
        if b"extra" in self.run("FT._LIST"):
            self.run("FT.DROPINDEX", "extra")
        else:
            self.create("extra")


class Client:
    """One door's writer, and what the server has promised it."""

    def __init__(self, door_type):
        self.door_type = door_type
        self.random = random.Random(door_type.__name__)
        self.versions = itertools.count(1)
        self.acknowledged = {}
        self.pending = None  # The key and version, or None for a delete, of a write under way.
        self.writes = 0

    def settle(self):
        key, version = self.pending
        self.acknowledged[key] = version
        if version is None:
            del self.acknowledged[key]

    def verify(self, server):
        found = self.door_type(server).contents()
        if self.pending and found.get(self.pending[0]) == self.pending[1]:
            self.settle()
        self.pending = None
        assert found == self.acknowledged

    def step(self, door):
        key = self.random.randint(1, KEYS)
        version = next(self.versions) if self.random.random() < 0.9 else None
        self.pending = key, version
        door.put(key, version) if version else door.delete(key)
        self.settle()
        self.writes += 1
        if version and version % 10 == 0:
            assert door.by_word(version) == [key]
            assert len(door.nearest(vector_of(version))) == min(5, len(self.acknowledged))


@contextlib.contextmanager
def load(server, clients):
    """Yields a function that kills the server, after which alone a lost connection is no fault."""
    stop, killed = threading.Event(), threading.Event()

    def repeat(door_type, act, pause):
        try:
            door = door_type(server)
            while not stop.wait(pause):
                act(door)
        except GONE:
            if not killed.is_set():
                raise

    def kill():
        killed.set()
        server.process.kill()

    with ThreadPoolExecutor(10) as pool:
        work = [pool.submit(repeat, one.door_type, one.step, 0.005) for one in clients]
        for door_type in (one.door_type for one in clients):
            work.append(pool.submit(repeat, door_type, door_type.change_index, 2))
        work.append(pool.submit(repeat, MysqlDoor, MysqlDoor.back_up, 3))
        work.append(pool.submit(repeat, HttpDoor, lambda door: door.sql("BACKUP TO 'other'"), 5))
        try:
            yield kill
        finally:
            stop.set()
        for one in work:
            one.result()


def usage(server, folder):
    disk = 0
    for path in folder.iterdir():
        with contextlib.suppress(FileNotFoundError):
            disk += path.stat().st_size
    files = len(os.listdir(f"/proc/{server.process.pid}/fd"))
    return {"heap": server.memory("RssAnon"), "files": files, "disk": disk}


def test_nothing_is_lost_and_nothing_piles_up(winnow, serve, tmp_path):
    add_user(winnow, "admin", "admin")
    (tmp_path / "backups").mkdir()
    clients = [Client(door) for door in (MysqlDoor, HttpDoor, PostgresDoor, ValkeyDoor)]

    def restart():
        assert "db is sound" in winnow.ok("check", "--data-dir", "db")
        if (tmp_path / "backups/nightly/BACKUP").exists():
            assert "new is sound" in winnow.ok("restore", "--data-dir", "new", "backups/nightly")
            shutil.rmtree(tmp_path / "new")
        server = serve(config=CONFIG)
        for client in clients:
            client.verify(server)
        return server

    server = serve(config=CONFIG)
    for client in clients:
        client.door_type(server).create()
    for life in range(KILLS):
        with load(server, clients) as kill:
            time.sleep(random.Random(life).uniform(0.1, 1.9) * SECONDS * 2 / 3 / KILLS)
            kill()
        server.kill()
        server = restart()

    samples = []
    with load(server, clients):
        for _ in range(300):
            time.sleep(SECONDS / 3 / 300)
            samples.append(usage(server, tmp_path / "db"))
    server.stop()
    restart()

    print(f"\n{KILLS} kills, and {[client.writes for client in clients]} acknowledged writes")
    assert all(client.writes > KEYS for client in clients)
    assert max(sample["heap"] for sample in samples) <= BUDGET
    # A log file is the step by which a folder grows and shrinks.
    for name, step in (("heap", 16 << 20), ("files", 30), ("disk", 32 << 20)):
        peaks = [max(sample[name] for sample in samples[at : at + 100]) for at in (0, 100, 200)]
        print(f"{name}, at its peak in each third of the last life: {peaks}")
        assert peaks[2] <= max(peaks[:2]) + step
