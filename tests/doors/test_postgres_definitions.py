"""Definitions that meet other sessions, restarts and large tables, and the notices they give."""

import contextlib

import psycopg
import pytest
from test_postgres_writers import blocked, rows, value


@pytest.fixture
def other(any_pg):
    with contextlib.closing(psycopg.connect(any_pg.info.dsn, autocommit=True)) as connection:
        yield connection


def table_status(server, name):
    return int(dict(server.connect().rows("SHOW TABLE t STATUS"))[name])


def test_notices_say_what_was_skipped_and_what_went_too(any_pg):
    any_pg.execute("CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE c (id int REFERENCES t)")
    notices = []
    any_pg.add_notice_handler(lambda n: notices.append((n.sqlstate, n.message_primary)))
    any_pg.execute(
        """CREATE TABLE IF NOT EXISTS t (); CREATE INDEX IF NOT EXISTS t_pkey ON t (id);
        ALTER TABLE t ADD IF NOT EXISTS id int; DROP INDEX IF EXISTS i;
        TRUNCATE t CASCADE; DROP TABLE t CASCADE"""
    )
    assert notices == [
        ("42P07", 'relation "t" already exists, skipping'),
        ("42P07", 'relation "t_pkey" already exists, skipping'),
        ("42701", 'column "id" of relation "t" already exists, skipping'),
        ("00000", 'index "i" does not exist, skipping'),
        ("00000", 'truncate cascades to table "c"'),
        ("00000", "drop cascades to constraint c_id_fkey on table c"),
    ]


@pytest.mark.parametrize(
    ("first", "second", "outcome"),
    [
        ("INSERT INTO t VALUES (2, 1)", "CREATE UNIQUE INDEX ON t (n)", "23505"),
        ("INSERT INTO t VALUES (2, NULL)", "ALTER TABLE t ALTER n SET NOT NULL", "23502"),
        ("CREATE UNIQUE INDEX ON t (n)", "INSERT INTO t VALUES (2, 1)", "23505"),
        ("ALTER TABLE t ADD a int", "ALTER TABLE t ADD b int CHECK (b > a)", "ALTER TABLE"),
        ("ALTER TABLE t ADD a int", "ALTER TABLE t ADD a int", "42701"),
        ("DROP TABLE t", "DROP TABLE IF EXISTS t", "DROP TABLE"),
        ("DROP TABLE t", "CREATE INDEX ON t (n)", "42P01"),
        ("CREATE TABLE c (id int REFERENCES t)", "DROP TABLE t", "2BP01"),
        ("CREATE TABLE s.u ()", "DROP SCHEMA s", "2BP01"),
    ],
)
def test_a_statement_that_waited_sees_what_it_waited_for(any_pg, other, first, second, outcome):
    any_pg.execute("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1)")
    any_pg.execute("CREATE SCHEMA s")
    any_pg.execute(f"BEGIN; {first}")
    ended = blocked(other, second)
    any_pg.execute("COMMIT")
    assert ended() == outcome


@pytest.mark.parametrize(
    ("statement", "outcome"),
    [
        ("CREATE TABLE IF NOT EXISTS u ()", "CREATE TABLE"),
        ("CREATE SCHEMA IF NOT EXISTS s", "CREATE SCHEMA"),
        ("CREATE EXTENSION IF NOT EXISTS pg_prewarm", "CREATE EXTENSION"),
        ("CREATE INDEX IF NOT EXISTS i ON t (n)", "CREATE INDEX"),
        ("CREATE INDEX ON t (n)", "CREATE INDEX"),
        ("CREATE TABLE u ()", "42P07"),
    ],
)
def test_applications_that_start_together_make_a_thing_once(server, pg, statement, outcome):
    pg.execute("CREATE TABLE t (n int)")
    pg.execute(f"BEGIN; {statement}")
    ended = blocked(server.pg(), statement)
    pg.execute("COMMIT")
    assert ended() == outcome
    assert value(pg, "SELECT count(*) = count(DISTINCT relname) FROM pg_class")


def test_definitions_outlive_a_crash_and_their_oids_are_not_given_again(serve):
    server = serve()
    server.pg().execute(
        """CREATE SCHEMA s; CREATE TABLE s.p (id serial PRIMARY KEY, code text UNIQUE);
        CREATE TABLE t (p int REFERENCES s.p, body text, v vector);
        INSERT INTO s.p (code) VALUES ('a'); INSERT INTO t VALUES (1, 'cats', '[1,2]');
        CREATE INDEX ON t USING gin (to_tsvector('english', body));
        ALTER TABLE t ADD n int DEFAULT 7 CHECK (n > 0)"""
    )
    server.pg().execute("BEGIN; DROP TABLE t; CREATE TABLE lost ()")
    listing = "SELECT relname, oid FROM pg_class ORDER BY oid"
    before = rows(server.pg(), listing)
    server.kill()

    pg = serve().pg()
    assert rows(pg, listing) == before
    assert rows(pg, "SELECT p, n FROM t WHERE to_tsvector('english', body) @@ 'cat'") == [(1, 7)]
    for statement, state in [
        ("INSERT INTO s.p (code) VALUES ('a')", "23505"),
        ("DELETE FROM s.p", "23503"),
        ("UPDATE t SET n = 0", "23514"),
    ]:
        with pytest.raises(psycopg.IntegrityError) as error:
            pg.execute(statement)
        assert error.value.sqlstate == state
    pg.execute("CREATE TABLE later ()")
    assert rows(pg, listing)[-1][0] == "later"


@pytest.mark.parametrize("metric", ["cosine", "l2"])
def test_create_index_returns_with_one_segment_and_its_graph(server, pg, metric):
    pg.execute("CREATE TABLE t (id int, v vector(3))")
    for ids in ("1, 2500", "2501, 3000"):
        pg.execute(f"INSERT INTO t SELECT i, ARRAY[i, 50, 0] FROM generate_series({ids}) i")
    pg.execute(f"CREATE INDEX ON t USING hnsw (v vector_{metric}_ops) WITH (m = 4)")
    assert table_status(server, "disk_chunks") == 1
    assert table_status(server, "unlinked_documents") == 0
    operator = {"cosine": "<=>", "l2": "<->"}[metric]
    assert value(pg, f"SELECT id FROM t ORDER BY v {operator} '[20,50,0]' LIMIT 1") == 20


def test_rows_that_outgrow_the_memory_budget_are_rewritten_a_batch_at_a_time(serve):
    server = serve(config="memory_limit = 64M")
    pg = server.pg()
    pg.execute(
        "CREATE TABLE t AS SELECT i, lpad(i::text, 4000, 'x') AS s FROM generate_series(1, 20000) i"
    )
    pg.execute("ALTER TABLE t ADD n serial UNIQUE")
    pg.execute("ALTER TABLE t ALTER i TYPE bigint")
    pg.execute("ALTER TABLE t ADD v vector(2) GENERATED ALWAYS AS (ARRAY[i, 0]::vector) STORED")
    server.kill()
    pg = serve().pg()
    assert rows(pg, "SELECT count(*), sum(n), min(length(s)) FROM t WHERE i = n") == [
        (20000, 200_010_000, 4000)
    ]
    assert value(pg, "SELECT i FROM t ORDER BY v <-> '[777,1]' LIMIT 1") == 777


def test_a_table_of_another_door_can_be_emptied_and_dropped_but_not_altered(db, pg):
    db.fill("t", 3)
    with pytest.raises(psycopg.NotSupportedError, match="made by another door"):
        pg.execute("ALTER TABLE t ADD a int")
    pg.execute("TRUNCATE t")
    assert db.value("SELECT COUNT(*) FROM t") == 0
    pg.execute("DROP TABLE t")
    assert db.rows("SHOW TABLES") == []
