"""What one session of the PostgreSQL door does to another, and what the other doors see."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import psycopg
import pytest

from serving import wait_until


def rows(connection, statement):
    return connection.execute(statement).fetchall()


def wait_until_busy(db, connection):
    wait_until(lambda: db.activity()[connection.info.backend_pid])


def test_repeatable_read_keeps_its_snapshot(server, pg):
    pg.execute("CREATE TABLE t (n int); INSERT INTO t VALUES (1)")
    repeatable, committed = server.pg(), server.pg()
    repeatable.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
    committed.execute("BEGIN; SELECT 1")
    pg.execute("INSERT INTO t VALUES (2)")
    assert rows(repeatable, "SELECT sum(n) FROM t") == [(1,)]
    assert rows(committed, "SELECT sum(n) FROM t") == [(3,)]


def test_threads_wait_for_an_advisory_lock(server, db, pg):
    other = server.pg()
    pg.execute("BEGIN; SELECT pg_advisory_xact_lock(7); CREATE TABLE t (n int)")
    assert rows(other, "SELECT pg_try_advisory_xact_lock(7)") == [(False,)]
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(other.execute, "SELECT pg_advisory_xact_lock(7); TABLE t")
        wait_until_busy(db, other)
        pg.execute("COMMIT")
        waiting.result()


def test_threads_write_to_a_table_that_changed_while_they_waited(server, db, pg):
    other = server.pg()
    pg.execute("CREATE TABLE t (n int)")
    pg.execute("BEGIN; ALTER TABLE t ADD m int DEFAULT 5")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(other.execute, "INSERT INTO t (n) VALUES (1)")
        wait_until_busy(db, other)
        pg.execute("COMMIT")
        waiting.result()
    assert rows(pg, "SELECT * FROM t") == [(1, 5)]


def test_threads_are_stopped_by_statement_timeout(server, pg):
    pg.execute("CREATE TABLE t (id int PRIMARY KEY)")
    pg.execute("BEGIN; INSERT INTO t VALUES (1)")
    other = server.pg(options="-c statement_timeout=50")
    for slow in ("INSERT INTO t VALUES (1)", "SELECT count(*) FROM generate_series(1, 1e15::int8)"):
        with pytest.raises(psycopg.errors.QueryCanceled, match="statement timeout"):
            other.execute(slow)


@pytest.mark.parametrize(
    "operands", ["j @> j FROM t", "%(j)s::jsonb <@ %(j)s", "'{}'::jsonb @> '{}'"]
)
def test_containment_of_large_arrays_is_stopped_by_statement_timeout(pg, operands):
    arrays = str([[i] for i in range(100_000)])
    pg.execute("CREATE TABLE t (j jsonb)")
    pg.execute("INSERT INTO t VALUES (%s)", [arrays])
    pg.execute("SET statement_timeout = 1000")
    with pytest.raises(psycopg.errors.QueryCanceled, match="statement timeout"):
        pg.execute("SELECT " + operands.replace("{}", arrays), {"j": arrays})


def test_a_failed_transaction_frees_its_locks_at_once(server, pg):
    pg.execute("CREATE TABLE t (id int PRIMARY KEY)")
    with pytest.raises(psycopg.errors.DivisionByZero):
        pg.execute("BEGIN; INSERT INTO t VALUES (1); SELECT 1 / 0")
    assert server.pg().execute("INSERT INTO t VALUES (1)").rowcount == 1


SHOP = """
CREATE TABLE makers (id serial PRIMARY KEY, name text NOT NULL UNIQUE);
CREATE TABLE tools (
  sku text PRIMARY KEY, maker int REFERENCES makers ON DELETE CASCADE,
  price numeric(8, 2) CHECK (price > 0), added date DEFAULT '2024-02-29', tags text[],
  embedding vector(2), doubled numeric GENERATED ALWAYS AS (price * 2) STORED);
CREATE INDEX ON tools USING hnsw (embedding vector_l2_ops)"""


def test_mysql_reads_and_writes_a_postgresql_table_under_its_rules(db, pg):
    pg.execute(SHOP)
    assert [name for name, _ in db.rows("SHOW TABLES")] == ["makers", "tools"]
    db.rows("INSERT INTO makers (name) VALUES ('acme'), ('zenith')")
    db.rows("""INSERT INTO tools (sku, maker, price, tags, embedding)
               VALUES ('a', 1, 9.5, '{old,"a b"}', (1, 0)), ('b', 2, 10, NULL, (0, 1.5))""")
    db.rows("UPDATE tools SET price = price + 0.25 WHERE price < 10")
    assert rows(pg, "SELECT sku, doubled, tags FROM tools ORDER BY embedding <-> '[1,0]'") == [
        ("a", Decimal("19.50"), ["old", "a b"]),
        ("b", Decimal("20.00"), None),
    ]
    assert db.rows("SELECT sku, price, added, tags FROM tools ORDER BY price") == [
        ("a", 9.75, "2024-02-29", '{old,"a b"}'),
        ("b", 10, "2024-02-29", None),
    ]
    assert db.value("SELECT sku FROM tools WHERE knn(embedding, 1, (0, 2))") == "b"
    assert [row[0] for row in db.rows("DESCRIBE makers")] == ["id", "name"]

    for statement, cause in {
        "INSERT INTO makers (name) VALUES ('acme')": "makers_name_key",
        "INSERT INTO tools (sku, maker) VALUES ('c', 9)": "tools_maker_fkey",
        "UPDATE tools SET price = 0 WHERE maker = 1": "tools_price_check",
        "UPDATE tools SET added = 'soon' WHERE maker = 1": "column 'added'",
        "UPDATE tools SET doubled = 1 WHERE maker = 1": "generated",
        "UPDATE makers SET name = 1.50 WHERE id = 1": "in quotes",
        "DROP TABLE makers": "PostgreSQL door",
        "ALTER TABLE tools DROP COLUMN maker": "PostgreSQL door",
    }.items():
        assert cause in db.error(statement)[1]
    db.rows("DELETE FROM makers WHERE name = 'acme'")
    assert rows(pg, "SELECT sku FROM tools") == [("b",)]


def test_postgresql_reads_and_writes_a_mysql_table(db, pg):
    db.rows("""CREATE TABLE notes (title text, marks multi64,
               v float_vector knn_type='hnsw' knn_dims='2')""")
    db.rows("INSERT INTO notes VALUES (1, 'wheat', (3, 1), (1, 0))")
    pg.execute("INSERT INTO notes (id, title, marks, v) VALUES (2, 'chaff', '{5}', '[0,1]')")
    pg.execute("UPDATE notes SET title = title || ' sieve' WHERE 3 = ANY (marks)")
    assert rows(pg, "SELECT id, marks FROM notes ORDER BY v <-> '[0,2]'") == [(2, [5]), (1, [1, 3])]
    assert db.rows("SELECT id FROM notes WHERE MATCH('sieve | chaff') ORDER BY id") == [(1,), (2,)]


def test_an_ft_index_is_read_through_both_sql_doors(server, db, pg, kv):
    kv("FT.CREATE", "stock", "PREFIX", 1, "item:", "SCHEMA", "price", "NUMERIC")
    kv("HSET", "item:1", "price", 9.5)
    assert rows(pg, "SELECT price FROM stock") == db.rows("SELECT price FROM stock") == [(9.5,)]
    with pytest.raises(psycopg.Error, match="stock"):
        pg.execute("DELETE FROM stock")
