"""Exact search of a vector column that fixes no dimensions, which has codes for each."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from psycopg import errors
from test_postgres_frameworks import FRAMEWORKS, address

from serving import PATIENCE, wait_until

ROWS = 2000
TABLE = "CREATE TABLE t (id int PRIMARY KEY, shelf int, v vector)"
PRUNED = "Search: exact, pruned by codes"
SCANNED = "Search: exact scan of every vector, as some have no codes of this dimension"


def vectors(dimension, count=ROWS):
    """They vary mostly along a few axes, as embeddings do."""
    random = np.random.default_rng(dimension)
    spread = random.standard_normal((count, 6)) @ random.standard_normal((6, dimension))
    return (spread + 0.01 * random.standard_normal((count, dimension))).round(3)


def text(vector):
    return json.dumps(vector.tolist())


def load(pg, *dimensions, count=ROWS):
    """Each dimension is a shelf, and their keys alternate."""
    with pg.cursor().copy("COPY t (id, shelf, v) FROM STDIN") as copy:
        for dimension in dimensions:
            for n, vector in enumerate(vectors(dimension, count)):
                copy.write_row((1000 * n + dimension, dimension, text(vector)))


def search(dimension, operator="<=>", where="shelf = {}", limit="LIMIT 10"):
    target = text(vectors(dimension, 1)[0] + 0.25)
    return (
        f"SELECT id FROM t WHERE {where.format(dimension)} ORDER BY v {operator} '{target}' {limit}"
    )


def column(pg, statement):
    return [row[0] for row in pg.execute(statement)]


def plan(pg, statement):
    return "\n".join(column(pg, f"EXPLAIN ANALYZE {statement}"))


def counted(explained, what):
    return sum(int(count) for count in re.findall(rf"{what}: (\d+)", explained))


def check_exact(pg, dimension, operator="<=>", where="shelf = {}"):
    """With no LIMIT it is a scan. Gives the plan of the search."""
    scan = search(dimension, operator, where, "")
    assert "Seq Scan on t" in plan(pg, scan)
    assert column(pg, search(dimension, operator, where)) == column(pg, scan)[:10]
    return plan(pg, search(dimension, operator, where))


def check_pruned(pg, dimension, operator="<=>", where="shelf = {}", rows=ROWS):
    explained = check_exact(pg, dimension, operator, where)
    assert PRUNED in explained
    assert counted(explained, "Codes Scored") >= 0.9 * rows
    assert 10 <= counted(explained, "Vectors Read") < rows / 8


@pytest.fixture
def shelves(pg):
    pg.execute(TABLE)
    load(pg, 48, 64)
    pg.execute("VACUUM t")
    return pg


def test_each_dimension_is_pruned_under_each_metric(shelves):
    for dimension in (48, 64):
        for operator in ("<=>", "<->", "<#>"):
            check_pruned(shelves, dimension, operator)
    check_pruned(shelves, 48, where="shelf = (SELECT {}) AND id % 7 <> 0")
    check_pruned(shelves, 64, where="vector_dims(v) = {}")
    shelves.execute("DELETE FROM t WHERE shelf = 48")
    check_pruned(shelves, 64, where="true")


def test_vectors_are_stored_once_and_read_back(server, shelves):
    def stored(kind):
        return sum(file.stat().st_size for file in server.folder.glob(f"db/*.{kind}"))

    raw = 4 * (48 + 64) * ROWS
    wait_until(lambda: raw <= stored("vectors") < 1.1 * raw and stored("rows") < raw / 10)
    for dimension in (48, 64):
        read = column(shelves, f"SELECT v::text FROM t WHERE shelf = {dimension} ORDER BY id")
        assert [json.loads(each) for each in read] == vectors(dimension).tolist()
    assert column(shelves, "SELECT count(v) FROM t") == [2 * ROWS]


@pytest.mark.parametrize("settle", ["SELECT 1", "VACUUM t"])
def test_mismatches_nulls_and_zeros(any_pg, settle):
    pg = any_pg
    pg.execute("CREATE EXTENSION IF NOT EXISTS vector")
    pg.execute(TABLE)
    pg.execute(
        "INSERT INTO t VALUES (1, 2, NULL), (2, 2, '[0,0]'), (3, 2, '[0,1]'), (4, 2, '[1,0.5]'),"
        " (5, 3, '[1,2,3]'), (6, 3, NULL), (7, 1, '[0]')"
    )
    pg.execute(settle)

    def nearest(where, order):
        return column(pg, f"SELECT id FROM t WHERE {where} ORDER BY v {order} LIMIT 9")

    assert nearest("shelf = 2", "<=> '[1,0]'") == [4, 3, 2, 1]
    assert nearest("shelf = 2", "<-> '[1,0]'") == [4, 2, 3, 1]
    assert nearest("shelf = 2", "<=> '[1,0]' NULLS FIRST") == [1, 4, 3, 2]
    assert nearest("id IN (3, 6)", "<#> '[1,1]', id") == [3, 6]
    assert nearest("shelf = 2 AND random() < 2", "<=> '[1,0]'") == [4, 3, 2, 1]
    assert nearest("id = 6", "<-> '[1,1,1,1]'") == [6]
    assert nearest("false", "<-> '[1,1]'") == []
    for where, target, sizes in [
        ("shelf > 1", "[1,0]", "3 and 2"),
        ("shelf > 1 AND v <-> '[1,0]' < 1", "[1,0]", "3 and 2"),
        ("shelf < 3", "[1,0]", "1 and 2"),
        ("shelf = 2", "[1,0,0,0]", "2 and 4"),
    ]:
        with pytest.raises(errors.DataException, match=f"different vector dimensions {sizes}"):
            nearest(where, f"<-> '{target}'")


def test_the_rarest_dimensions_are_scanned(pg):
    pg.execute(TABLE)
    load(pg, 2, 3, count=20)
    load(pg, *range(4, 11), count=30)
    load(pg, 64)
    pg.execute("INSERT INTO t VALUES (0, 64, NULL)")
    pg.execute("VACUUM t")
    check_pruned(pg, 64)
    assert PRUNED in check_exact(pg, 4)
    assert SCANNED in check_exact(pg, 3)
    assert column(pg, "SELECT count(v) FROM t") == [ROWS + 250]
    assert column(pg, "SELECT id FROM t WHERE v IS NULL") == [0]
    assert column(pg, "SELECT count(*) FROM t WHERE vector_dims(v) = shelf") == [ROWS + 250]

    pg.execute("DELETE FROM t WHERE shelf IN (4, 5)")
    pg.execute("VACUUM t")
    assert PRUNED in check_exact(pg, 3)


def test_a_transaction_sees_its_own_dimensions_until_it_rolls_back(server, shelves):
    before = column(shelves, search(64))
    shelves.execute("BEGIN")
    shelves.execute(
        f"UPDATE t SET v = '{text(vectors(64, 1)[0] + 0.25)}', shelf = 64 WHERE id = 48"
    )
    assert column(shelves, search(64)) == [48, *before[:9]]
    check_pruned(shelves, 64)
    shelves.execute("SAVEPOINT s")
    shelves.execute("UPDATE t SET v = '[1,2]' WHERE id = 64")
    with pytest.raises(errors.DataException, match="different vector dimensions 2 and 64"):
        shelves.execute(search(64))
    assert column(server.pg(), search(64)) == before
    shelves.execute("ROLLBACK TO s")
    check_pruned(shelves, 64)
    shelves.execute("ROLLBACK")
    assert column(shelves, search(64)) == before


def test_first_writers_do_not_wait_for_each_other_and_outlast_a_crash(serve):
    server = serve()
    first, second = server.pg(), server.pg()
    first.execute(TABLE)
    for pg, dimension in ((first, 48), (second, 64)):
        pg.execute("BEGIN")
        load(pg, dimension)
    second.execute("COMMIT")
    first.execute("COMMIT")
    first.execute("VACUUM t")
    load(first, 5, count=20)
    server.kill()
    pg = serve().pg()
    check_pruned(pg, 48)
    check_pruned(pg, 64)
    assert PRUNED in check_exact(pg, 5)


def test_a_copy_that_spills_has_codes_before_it_commits(serve):
    server = serve(config="memory_limit = 32M")
    pg = server.pg()
    pg.execute(TABLE)
    pg.execute("BEGIN")
    load(pg, 48, 64, count=6000)
    assert list(server.folder.glob("db/*.codes"))
    check_pruned(pg, 48, rows=5000)
    pg.execute("UPDATE t SET id = 1 WHERE id = 48")
    pg.execute("COMMIT")
    assert json.loads(*column(pg, "SELECT v::text FROM t WHERE id = 1")) == list(
        vectors(48, 6000)[0]
    )
    assert PRUNED in check_exact(pg, 64)


def test_a_table_is_altered(shelves):
    pg = shelves
    pg.execute("ALTER TABLE t RENAME v TO old")
    pg.execute("ALTER TABLE t ADD v vector DEFAULT '[1,2]'")
    assert PRUNED in check_exact(pg, 2, where="true")
    pg.execute("UPDATE t SET v = old")
    pg.execute("ALTER TABLE t DROP old")
    pg.execute("CREATE INDEX ON t USING hnsw ((v::vector(48)) vector_l2_ops) WHERE shelf = 48")
    pg.execute("VACUUM t")
    check_pruned(pg, 48)
    pg.execute("DELETE FROM t WHERE shelf = 48")
    pg.execute("DROP INDEX t_v_idx")
    for declared in ("vector(64)", "halfvec"):
        pg.execute(f"ALTER TABLE t ALTER v TYPE {declared}")
        pg.execute("VACUUM t")
        check_pruned(pg, 64, where="true")


def test_the_mysql_door_writes_and_reads_it(shelves, db):
    target = ",".join(map(str, vectors(64, 1)[0] + 0.25))
    db.rows(f"INSERT INTO t (id, shelf, v) VALUES (1, 64, ({target})), (2, 3, (1, 2, 3))")
    db.rows(f"UPDATE t SET v = ({target}), shelf = 64 WHERE id = 48")
    for settle in ("SELECT 1", "VACUUM t"):
        shelves.execute(settle)
        assert column(shelves, search(64))[:2] == [1, 48]
        check_pruned(shelves, 64)
        assert [float(each) for each in db.value("SELECT v FROM t WHERE id = 2").split(",")] == [
            1,
            2,
            3,
        ]


def test_langchains_search_is_pruned(pg):
    script = Path(__file__).with_name("frameworks") / "langchain_pruned.py"
    command = [Path(FRAMEWORKS, "bin/python"), script, address(pg)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert done.returncode == 0, done.stderr[-1500:]
    plans = json.loads(done.stdout)
    assert len(plans) == 4
    for explained in plans:
        assert PRUNED in explained
        assert counted(explained, "Codes Scored") == 1500
        assert 5 <= counted(explained, "Vectors Read") < 150
