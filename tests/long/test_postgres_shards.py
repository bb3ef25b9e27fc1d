"""examples/shards, with three servers behind a real PostgreSQL."""

import subprocess

import numpy as np

from guarded import add_user
from program import ROOT

ROWS, DIMENSIONS, K = 150_000, 16, 10


def run_example(connection, name, **variables):
    info = connection.info
    command = ["psql", "-Xq", "-h", info.host, "-p", str(info.port), "-U", info.user, info.dbname]
    variables |= {"ON_ERROR_STOP": 1, "dimensions": DIMENSIONS}
    command += [f"--set={name}={value}" for name, value in variables.items()]
    subprocess.run([*command, "-f", ROOT / "examples/shards" / name], check=True)


def column(connection, statement, *parameters):
    return [row[0] for row in connection.execute(statement, parameters or None)]


def codes_scored(db):
    return int(dict(db.rows("SHOW STATUS"))["codes_scored"])


def test_three_shards_are_one_table(serve, real_pg):
    shards = [serve(data_dir=f"shard{n}") for n in range(3)]
    for shard in shards:
        run_example(shard.pg(), "shard.sql")
    addresses = ",".join(f"127.0.0.1:{shard.postgres_port}" for shard in shards)
    run_example(real_pg, "coordinator.sql", shards=addresses)

    rng = np.random.default_rng(1)
    vectors = rng.standard_normal((ROWS, DIMENSIONS), np.float32)
    with real_pg.cursor().copy("COPY items FROM STDIN") as copy:
        for row, vector in enumerate(vectors):
            copy.write_row((row, row % 100, str(vector.tolist())))
    counts = [column(shard.pg(), "SELECT count(*) FROM items")[0] for shard in shards]
    assert sum(counts) == ROWS and min(counts) > ROWS / 4
    statuses = [shard.connect() for shard in shards]
    for db in statuses:
        db.rows("OPTIMIZE TABLE items OPTION sync=1, cutoff=1")

    queries = rng.standard_normal((40, DIMENSIONS), np.float32)
    for where, allowed in (("", np.arange(ROWS)), ("WHERE category = 7", np.arange(7, ROWS, 100))):
        search = f"SELECT id FROM items {where} ORDER BY embedding <-> %s::vector LIMIT {K}"
        before, hits = [codes_scored(db) for db in statuses], 0
        for query in queries:
            found = column(real_pg, search, str(query.tolist()))
            truth = allowed[np.argsort(((vectors[allowed] - query) ** 2).sum(axis=1))[:K]]
            assert len(set(found)) == K
            hits += len(set(found) & set(truth))
        assert hits >= 0.95 * K * len(queries)
        for db, earlier, count in zip(statuses, before, counts, strict=True):
            assert 0 < (codes_scored(db) - earlier) / len(queries) < count / 10

    assert real_pg.execute("UPDATE items SET category = -1 WHERE id < 5").rowcount == 5
    assert real_pg.execute("DELETE FROM items WHERE category = -1").rowcount == 5
    assert column(real_pg, "SELECT id FROM items WHERE id < 7 ORDER BY id") == [5, 6]


def test_an_imported_table_gets_the_order_and_the_limit(server, pg, real_pg):
    pg.execute("CREATE EXTENSION vector; CREATE TABLE t (id int PRIMARY KEY, grp int, v vector(3))")
    pg.execute("INSERT INTO t SELECT i, i % 100, ARRAY[i,0,0] FROM generate_series(1,10000) i")
    pg.execute("CREATE INDEX ON t USING hnsw (v vector_l2_ops)")
    real_pg.execute(f"""
        CREATE EXTENSION postgres_fdw;
        CREATE SERVER w FOREIGN DATA WRAPPER postgres_fdw
          OPTIONS (host '127.0.0.1', port '{server.postgres_port}', extensions 'vector');
        CREATE USER MAPPING FOR CURRENT_USER SERVER w;
        IMPORT FOREIGN SCHEMA public FROM SERVER w INTO public""")
    search = "SELECT id FROM t ORDER BY v <-> '[0,0,0]' LIMIT 3"
    assert column(real_pg, search) == [1, 2, 3]
    (remote,) = (line for line in column(real_pg, f"EXPLAIN VERBOSE {search}") if "Remote" in line)
    assert "ORDER BY" in remote and "LIMIT 3" in remote


def test_a_shard_with_a_user(winnow, serve, real_pg):
    add_user(winnow, "ann", "admin", "secret")
    shard = serve()
    shard.pg(user="ann", password="secret").execute(
        "CREATE TABLE items (id bigint, category int, embedding vector(16))"
    )
    run_example(real_pg, "coordinator.sql", shards=f"127.0.0.1:{shard.postgres_port}")
    real_pg.execute(
        "ALTER USER MAPPING FOR CURRENT_USER SERVER shard_1"
        " OPTIONS (ADD user 'ann', ADD password 'secret')"
    )
    real_pg.execute("INSERT INTO items VALUES (7)")
    assert column(real_pg, "SELECT id FROM items") == [7]
