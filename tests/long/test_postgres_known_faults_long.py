"""Faults that users have reported of pgvector and of Lucene's graphs, at the sizes reported."""

import struct
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from postgres_faults import READING_CHECKS, Line, check_copies, check_dead_rows, column, work


def load(pg, vectors, first=0):
    """Adds them to t, with ids from `first`."""
    count, dimensions = vectors.shape
    fields = [("count", ">i2"), ("id", ">i4", 2), ("size", ">i4"), ("head", ">i2", 2)]
    rows = np.zeros(count, [*fields, ("values", ">f4", dimensions)])
    rows["count"], rows["size"], rows["head"] = 2, 4 + 4 * dimensions, (dimensions, 0)
    rows["id"][:, 0], rows["id"][:, 1], rows["values"] = 4, first + np.arange(count), vectors
    with pg.cursor().copy("COPY t FROM STDIN (FORMAT binary)") as copy:
        copy.write(b"PGCOPY\n\377\r\n\0" + bytes(8) + rows.tobytes() + struct.pack(">h", -1))


def load_segments(server, vectors, segments):
    """Each segment gets its graph. Returns a connection."""
    pg = server.pg()
    pg.execute(f"CREATE TABLE t (id int PRIMARY KEY, v vector({vectors.shape[1]}))")
    pg.execute("CREATE INDEX ON t USING hnsw (v vector_l2_ops)")
    admin = server.connect()
    rows = len(vectors) // segments
    for first in range(0, len(vectors), rows):
        load(pg, vectors[first : first + rows], first)
        admin.rows("FLUSH RAMCHUNK t")
    admin.rows(f"OPTIMIZE TABLE t OPTION cutoff={segments}, sync=1")
    return pg


def text_of(vector):
    return str(vector.astype(np.float32).tolist())


@pytest.mark.parametrize("dimensions", [3, 768])
def test_searches_of_a_graph_lose_no_rows(pg, dimensions):
    line = Line(pg, 10_000, dimensions)
    for check in (*READING_CHECKS, check_dead_rows):
        check(line)


@pytest.mark.parametrize("dimensions", [3, 768])
def test_identical_vectors_are_found_and_hide_no_others(pg, dimensions):
    check_copies(pg, 50_000, dimensions)


def test_every_row_of_tight_clusters_finds_itself(pg):
    random = np.random.default_rng(1)
    centers = np.repeat(random.normal(size=(200, 64)), 100, axis=0)
    clusters = centers + 0.01 * random.normal(size=centers.shape)
    pg.execute("CREATE TABLE t (id int PRIMARY KEY, v vector(64))")
    load(pg, np.vstack([clusters, 30 * random.normal(size=(50, 64))]))
    pg.execute("CREATE INDEX ON t USING hnsw (v vector_l2_ops) WITH (m = 4)")
    pg.execute("SET hnsw.ef_search = 1000")
    nearest = "SELECT v <-> q.v FROM t ORDER BY 1 LIMIT 1"
    assert column(pg, f"SELECT count(*) FROM t q WHERE ({nearest}) = 0") == [20_050]


def test_one_query_has_one_answer_on_every_connection(serve):
    server = serve(config="auto_optimize = 0")
    random = np.random.default_rng(2)
    load_segments(server, random.normal(size=(160_000, 64)), 8)
    statement = f"SELECT id FROM t ORDER BY v <-> '{text_of(random.normal(size=64))}' LIMIT 10"

    def answers(connection):
        connection.execute("SET hnsw.ef_search = 10")
        return {tuple(column(connection, statement)) for _ in range(500)}

    with ThreadPoolExecutor(4) as pool:
        distinct = set().union(*pool.map(answers, [server.pg() for _ in range(4)]))
    assert [len(answer) for answer in distinct] == [10]


def test_a_filter_on_many_segments_does_not_fall_back_to_a_scan(serve):
    server = serve(config="auto_optimize = 0")
    random = np.random.default_rng(3)
    pg = load_segments(server, random.normal(size=(1_000_000, 8)), 10)
    near = f"ORDER BY v <-> '{text_of(random.normal(size=8))}' LIMIT 100"
    statement = f"SELECT id FROM t WHERE id % 2 = 0 {near}"
    assert len(column(pg, statement)) == 100
    counts = work(pg, statement)
    assert counts["Codes Scored"] + counts["Vectors Read"] < 500_000 / 5


def test_rows_beyond_the_largest_search_still_come_in_order(pg):
    pg.execute("CREATE TABLE t (id int PRIMARY KEY, v vector(1))")
    load(pg, np.arange(1_000_010).reshape(-1, 1))
    pg.execute("SET hnsw.iterative_scan = strict_order")
    with pg.transaction():
        pg.execute("DECLARE c CURSOR FOR SELECT id FROM t ORDER BY v <#> '[-1]'")
        assert column(pg, "FETCH ALL FROM c") == list(range(1_000_010))
