"""Faults that users have reported of pgvector and its like. tests/long has them at full size."""

import math
import threading

import numpy as np
import pytest

from postgres_faults import READING_CHECKS, Line, check_copies, check_dead_rows, column, work


def test_searches_of_a_graph_lose_no_rows(pg):
    line = Line(pg, 2500, 3)
    for check in (*READING_CHECKS, check_dead_rows):
        check(line)


@pytest.mark.parametrize("dimensions", [2, 768])
@pytest.mark.parametrize("uses_index", ["on", "off"])
def test_null_and_zero_vectors_appear_under_any_plan(pg, dimensions, uses_index):
    zeros = ",0" * (dimensions - 2)
    pg.execute(f"CREATE TABLE t (id int PRIMARY KEY, v vector({dimensions}))")
    rows = f"(1, '[1,0{zeros}]'), (2, '[0,1{zeros}]'), (3, '[0,0{zeros}]'), (4, NULL)"
    pg.execute(f"INSERT INTO t VALUES {rows}")
    pg.execute("CREATE INDEX ON t USING hnsw (v vector_cosine_ops)")
    pg.execute(f"SET enable_indexscan = {uses_index}")
    found = pg.execute(f"SELECT id, v <=> '[1,0{zeros}]' FROM t ORDER BY 2 LIMIT 10").fetchall()
    assert found[:2] == [(1, 0), (2, 1)]
    assert found[2][0] == 3
    assert math.isnan(found[2][1])
    assert found[3:] == [(4, None)]


def test_identical_vectors_are_found_and_hide_no_others(pg):
    check_copies(pg, 3000, 3)


def test_no_row_goes_missing_while_rows_are_replaced_and_merged(server, pg):
    line = Line(pg, 1000, 3)
    writer = server.pg()

    def churn():
        for step in range(120):
            writer.execute(f"UPDATE t SET v = '{line.point(step % 50)}' WHERE id = {1 + step % 7}")
            if step % 30 == 15:
                writer.execute("REINDEX TABLE t")

    thread = threading.Thread(target=churn)
    thread.start()
    answers = []
    while thread.is_alive() or not answers:
        answers.append(sorted(line.ids(f"{line.near} LIMIT 2000")))
    thread.join()
    assert line.ids(f"WHERE v = '{line.point(119 % 50)}' ORDER BY id") == [1, 19]
    assert all(answer == list(range(1, 1001)) for answer in answers)


@pytest.mark.parametrize("order", ["strict_order", "relaxed_order"])
def test_a_cursor_searches_only_as_far_as_it_is_fetched(pg, order):
    vectors = np.random.default_rng(1).normal(size=(3000, 12)).round(3)
    pg.execute("CREATE TABLE t (id int PRIMARY KEY, v vector(12))")
    with pg.cursor().copy("COPY t FROM STDIN") as copy:
        for i, vector in enumerate(vectors):
            copy.write_row((i, str(vector.tolist()) if i else None))
    pg.execute("CREATE INDEX ON t USING hnsw (v vector_l2_ops) WITH (m = 4, ef_construction = 8)")
    pg.execute(f"SET hnsw.iterative_scan = {order}")
    distance = f"v <-> '{vectors[0].tolist()}'"
    nearest = column(pg, f"SELECT id FROM t ORDER BY {distance}")
    assert sorted(nearest) == list(range(3000))

    with pg.transaction():
        pg.execute(f"DECLARE c CURSOR FOR SELECT id, {distance} FROM t ORDER BY 2")
        rows = pg.execute("FETCH 100 FROM c").fetchall()
        assert len({row[0] for row in rows} & set(nearest[:100])) >= 90
        rows += pg.execute("FETCH ALL FROM c").fetchall()
    assert rows.pop() == (0, None)
    assert len({row[0] for row in rows}) == len(rows)
    if order == "strict_order":
        assert len(rows) > 2900
        assert rows == sorted(rows, key=lambda row: row[1])
    else:
        assert len(rows) == 2999

    # This fails for the farthest row, which a sort of them all would have to reach.
    with pg.transaction():
        pg.execute(
            f"DECLARE c CURSOR FOR SELECT 1 / (id - {nearest[-2]}) FROM t ORDER BY {distance}"
        )
        assert len(pg.execute("FETCH 300 FROM c").fetchall()) == 300


def test_a_join_or_a_rank_does_not_read_every_vector(pg):
    line = Line(pg, 2500, 3)
    pg.execute("SET hnsw.ef_search = 20")
    pg.execute("CREATE TABLE groups AS SELECT generate_series(0, 49) AS id")
    for statement in (
        f"SELECT t.id FROM t JOIN groups g ON g.id = grp {line.near} LIMIT 10",
        f"SELECT t.id FROM t JOIN groups g ON g.id = grp AND g.id <= t.id {line.near} LIMIT 10",
        f"SELECT rank() OVER ({line.near}) FROM t {line.near} LIMIT 10",
    ):
        assert column(pg, statement) == list(range(1, 11))
        assert 10 <= work(pg, statement)["Codes Scored"] < line.rows
