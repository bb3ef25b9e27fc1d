"""The recipes of docs/moving-in.md, as they are written."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import duckdb
import redis

from program import PROGRAM, ROOT
from resp import Resp, blob
from serving import wait_until


def follow(source, folder, **variables):
    page = (ROOT / "docs/moving-in.md").read_text()
    script = re.search(rf"## From {source}.*?```sh\n(.*?)```", page, re.S)[1]
    if not (folder / "examples").exists():
        (folder / "examples").symlink_to(ROOT / "examples")
    path = f"{Path(sys.executable).parent}:{PROGRAM.parent}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path} | {name: str(it) for name, it in variables.items()}
    return subprocess.run(
        ["sh", "-ec", script],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )


def url(info):
    return f"postgresql://{info.user}@127.0.0.1:{info.port}/{info.dbname}"


def test_pgvector(real_pg, pg, tmp_path):
    real_pg.execute("""
        CREATE TABLE items (id bigserial PRIMARY KEY, title text, embedding vector(3));
        INSERT INTO items (title, embedding)
        SELECT nullif('é' || i, 'é9'), ARRAY[i / 3.0, 1, 0] FROM generate_series(1, 5000) i""")
    done = follow("pgvector", tmp_path, OLD=url(real_pg.info), NEW=url(pg.info))
    assert done.returncode == 0, done.stderr
    for statement in (
        "SELECT * FROM items ORDER BY id",
        "SELECT id FROM items ORDER BY embedding <-> '[7.1,1,0]' LIMIT 3",
        "INSERT INTO items (title) VALUES ('next') RETURNING id",
    ):
        assert pg.execute(statement).fetchall() == real_pg.execute(statement).fetchall()


def test_manticore(serve, tmp_path):
    """Neither Debian nor conda-forge has Manticore, so another winnow stands in for it."""
    old, new = serve(data_dir="old"), serve()
    db = old.connect()
    db.rows("CREATE TABLE t (a text, m multi, j json, v float_vector knn_type='hnsw' knn_dims='2')")
    db.rows("""INSERT INTO t VALUES (1, 'it\\'s\\né', (1,2), '{"a":1}', (0.1,2))""")
    done = follow("Manticore", tmp_path, OLD_PORT=old.port, NEW_PORT=new.port)
    assert done.returncode == 0, done.stderr
    assert new.connect().rows("SELECT * FROM t WHERE MATCH('e')") == db.rows("SELECT * FROM t")


def test_valkey(serve, server, kv, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--logfile", "log"]
    new = f"redis://127.0.0.1:{server.valkey_port}"
    kv("FT.CREATE i SCHEMA v VECTOR HNSW 6 TYPE FLOAT32 DIM 2 DISTANCE_METRIC L2")
    with subprocess.Popen(command, cwd=tmp_path) as process:
        try:
            log = tmp_path / "log"
            wait_until(lambda: log.exists() and "Ready to accept" in log.read_text())
            with redis.Redis("127.0.0.1", port) as old:
                for i in range(1200):
                    old.hset(f"h:{i}", "v", blob(i, 1))
                old.set("empty", "", ex=1000)
                old.sadd("set", 1)
            done = follow("Valkey", tmp_path, OLD=f"redis://127.0.0.1:{port}", NEW=new)
        finally:
            process.kill()
    assert (done.returncode, done.stdout) == (1, "winnow has 1201 keys\n"), done.stderr
    assert "{'set': 1}" in done.stderr and 0 < kv("TTL empty") <= 1000
    assert kv.keys("i", "*=>[KNN 1 @v $v]", "PARAMS", 2, "v", blob(77, 1)) == ["h:77"]

    with_json = serve(data_dir="json").valkey_port  # Debian's Redis has none.
    with Resp(with_json) as old:
        old("JSON.SET j $", '{"a":[1.5,"é"]}')
    assert follow("Valkey", tmp_path, OLD=f"redis://127.0.0.1:{with_json}", NEW=new).returncode == 0
    assert kv("JSON.GET j") == '{"a":[1.5,"é"]}'


def test_parquet(winnow, tmp_path):
    duckdb.sql(f"""COPY (SELECT i AS id, lpad(i::TEXT, 3, '0') AS sku, {{'a': i}} AS meta,
        TIMESTAMP '2026-01-02 03:04:05' AS seen, [i, 0]::FLOAT[] AS embedding FROM range(50) t(i))
        TO '{tmp_path}/items.parquet'""")
    done = follow("Parquet", tmp_path)
    assert done.returncode == 0, done.stderr
    query = "SELECT sku, meta.a, seen FROM items WHERE knn(embedding, 1, (7.2, 0))"
    assert winnow.ok("sql", "--data-dir", "db", query).splitlines()[1] == "007\t7\t1767323045"
    winnow.refuses("is Parquet", "import", "items.parquet")
