"""Writers that meet each other, large transactions, and what a crash leaves of both."""

import contextlib
import random
import select
from concurrent.futures import ThreadPoolExecutor, wait

import psycopg
import pytest
from psycopg import errors
from psycopg.pq import ExecStatus

from serving import wait_until


@pytest.fixture
def connect(any_pg):
    with contextlib.ExitStack() as stack:
        yield lambda: stack.enter_context(
            contextlib.closing(psycopg.connect(any_pg.info.dsn, autocommit=True))
        )


@pytest.fixture
def pair(connect):
    """Two connections, of which the first has begun a transaction."""
    first, second = connect(), connect()
    first.execute("CREATE TABLE t (id int PRIMARY KEY, code text UNIQUE, n int)")
    first.execute("INSERT INTO t VALUES (1, 'a', 10), (2, 'b', 20)")
    first.execute("BEGIN")
    return first, second


def rows(connection, statement):
    return connection.execute(statement).fetchall()


def value(connection, statement):
    return connection.execute(statement).fetchone()[0]


def blocked(connection, statement):
    """Starts a statement that must wait. Gives a function for its tag or SQLSTATE."""
    connection.pgconn.send_query(statement.encode())
    assert not select.select([connection.pgconn.socket], [], [], 0.2)[0], "it did not wait"

    def outcome():
        (result,) = iter(connection.pgconn.get_result, None)
        if result.status == ExecStatus.FATAL_ERROR:
            return result.error_field(psycopg.pq.DiagnosticField.SQLSTATE).decode()
        return result.command_status.decode()

    return outcome


def copy_rows(connection, target, lines):
    with connection.cursor().copy(f"COPY {target} FROM STDIN") as copy:
        for line in lines:
            copy.write_row(line)


@pytest.mark.parametrize(
    ("statement", "tag", "left"),
    [
        ("UPDATE t SET n = n + 1", "UPDATE 2", [(1, 11), (2, 22)]),
        ("UPDATE t SET n = 0 WHERE n = 20", "UPDATE 0", [(1, 10), (2, 21)]),
        ("DELETE FROM t WHERE n IN (10, 20)", "DELETE 1", [(2, 21)]),
        (
            "UPDATE t SET n = n * s.k FROM (VALUES (2, 3)) s (id, k) WHERE t.id = s.id",
            "UPDATE 1",
            [(1, 10), (2, 63)],
        ),
        ("UPDATE t SET n = (SELECT t.n * 2) WHERE id = 2", "UPDATE 1", [(1, 10), (2, 42)]),
        (
            "INSERT INTO t VALUES (3, 'b') ON CONFLICT (code) DO UPDATE SET n = t.n + 1",
            "INSERT 0 1",
            [(1, 10), (2, 22)],
        ),
    ],
)
def test_a_row_that_was_waited_for_is_judged_by_its_new_values(pair, statement, tag, left):
    first, second = pair
    first.execute("UPDATE t SET n = 21 WHERE id = 2")
    outcome = blocked(second, statement)
    first.execute("COMMIT")
    assert outcome() == tag
    assert rows(first, "SELECT id, n FROM t ORDER BY id") == left


@pytest.mark.parametrize("row", ["(3, 'x')", "(4, 'c')"])
@pytest.mark.parametrize(
    ("end", "clause", "expected"),
    [
        ("COMMIT", "", "23505"),
        ("ROLLBACK", "", "INSERT 0 2"),
        ("COMMIT", "ON CONFLICT DO NOTHING", "INSERT 0 1"),
    ],
)
def test_a_duplicate_waits_for_the_other_transaction(pair, row, end, clause, expected):
    first, second = pair
    first.execute("INSERT INTO t VALUES (3, 'c')")
    outcome = blocked(second, f"INSERT INTO t VALUES (9, 'z'), {row} {clause}")
    first.execute(end)
    assert outcome() == expected


def test_a_key_is_free_once_its_delete_commits(pair):
    first, second = pair
    first.execute("DELETE FROM t WHERE id = 1")
    outcome = blocked(second, "INSERT INTO t VALUES (3, 'a')")
    first.execute("COMMIT")
    assert outcome() == "INSERT 0 1"


def test_do_nothing_does_not_lock_the_row_that_is_there(pair):
    first, second = pair
    first.execute("INSERT INTO t VALUES (1, 'x'), (5, 'b') ON CONFLICT DO NOTHING")
    assert second.execute("DELETE FROM t").rowcount == 2


@pytest.mark.parametrize(
    ("other", "own"),
    [
        ("UPDATE t SET n = 11 WHERE id = 1", "UPDATE t SET code = 'x' WHERE id = 1"),
        ("DELETE FROM t WHERE id = 1", "DELETE FROM t"),
        ("INSERT INTO t VALUES (3, 'c')", "INSERT INTO t VALUES (3, 'c') ON CONFLICT DO NOTHING"),
    ],
)
def test_repeatable_read_refuses_a_row_that_another_changed(pair, other, own):
    first, second = pair
    first.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
    assert value(first, "SELECT count(*) FROM t") == 2
    second.execute(other)
    for _ in range(2):
        first.execute("UPDATE t SET n = n + 1 WHERE id = 2")
    with pytest.raises(errors.SerializationFailure):
        first.execute(own)


def test_a_deadlock_fails_one_of_the_two(pair):
    first, second = pair
    second.execute("BEGIN")
    first.execute("UPDATE t SET n = 0 WHERE id = 1")
    second.execute("UPDATE t SET n = 0 WHERE id = 2")
    outcome = blocked(first, "UPDATE t SET n = 0 WHERE id = 2")
    try:
        own = second.execute("UPDATE t SET n = 0 WHERE id = 1").statusmessage
    except errors.DeadlockDetected as error:
        own = error.sqlstate
    second.execute("ROLLBACK")
    assert {own, outcome()} == {"40P01", "UPDATE 1"}


def test_a_wait_for_a_lock_ends_on_time(serve):
    server = serve(config="lock_wait_timeout = 100ms")
    first, second = server.pg(), server.pg()
    first.execute("CREATE TABLE t (id int PRIMARY KEY)")
    first.execute("BEGIN; INSERT INTO t VALUES (1)")
    with pytest.raises(errors.LockNotAvailable):
        second.execute("INSERT INTO t VALUES (1)")


@pytest.mark.parametrize(
    ("change", "left"),
    [
        ("ALTER TABLE t ADD COLUMN more int DEFAULT 5", [(3, "c", None, 5)]),
        ("TRUNCATE t", [(3, "c", None)]),
    ],
)
def test_a_writer_that_waited_for_ddl_writes_the_new_table(pair, change, left):
    first, second = pair
    first.execute(change)
    outcome = blocked(second, "INSERT INTO t VALUES (3, 'c')")
    first.execute("COMMIT")
    assert outcome() == "INSERT 0 1"
    assert rows(first, "SELECT * FROM t WHERE id = 3") == left


@pytest.mark.parametrize(("action", "expected"), [("NO ACTION", "23503"), ("CASCADE", "DELETE 1")])
def test_a_new_child_holds_its_parents_key_and_no_more(pair, action, expected):
    first, second = pair
    second.execute(f"CREATE TABLE child (id int REFERENCES t ON DELETE {action})")
    first.execute("INSERT INTO child VALUES (1)")
    second.execute("INSERT INTO child VALUES (1)")
    second.execute("UPDATE t SET n = 0 WHERE id = 1")
    outcome = blocked(second, "DELETE FROM t WHERE id = 1")
    first.execute("COMMIT")
    assert outcome() == expected
    assert value(first, "SELECT count(*) FROM child") == (0 if action == "CASCADE" else 2)


def test_a_child_waits_for_the_delete_of_its_parent(pair):
    first, second = pair
    second.execute("CREATE TABLE child (code text REFERENCES t (code))")
    first.execute("DELETE FROM t WHERE id = 1")
    outcome = blocked(second, "INSERT INTO child VALUES ('b'), ('a')")
    first.execute("COMMIT")
    assert outcome() == "23503"


def test_violations_name_their_constraint_and_values(any_pg):
    any_pg.execute(
        'CREATE TABLE p (id int PRIMARY KEY, "Code" text UNIQUE, n int NOT NULL CHECK (n > 0),'
        " v vector(40)); CREATE TABLE c (p_id int REFERENCES p);"
        f"INSERT INTO p VALUES (1, 'a', 1, '{[10] * 40}'); INSERT INTO c VALUES (1)"
    )
    cut = "[" + "10," * 21 + "..."
    for statement, expected in {
        "INSERT INTO p VALUES (2, 'a', 1)": ("p", "p_Code_key", 'Key ("Code")=(a) already exists.'),
        "INSERT INTO p VALUES (1, 'b', 1)": ("p", "p_pkey", "Key (id)=(1) already exists."),
        "INSERT INTO p VALUES (2)": ("p", None, "Failing row contains (2, null, null, null)."),
        "UPDATE p SET n = 0": ("p", "p_n_check", f"Failing row contains (1, a, 0, {cut})."),
        "UPDATE c SET p_id = 2": (
            "c",
            "c_p_id_fkey",
            'Key (p_id)=(2) is not present in table "p".',
        ),
        "DELETE FROM p": ("c", "c_p_id_fkey", 'Key (id)=(1) is still referenced from table "c".'),
    }.items():
        with pytest.raises(psycopg.IntegrityError) as caught:
            any_pg.execute(statement)
        diag = caught.value.diag
        assert (diag.table_name, diag.constraint_name, diag.message_detail) == expected


def test_copy_fills_in_defaults_and_a_bad_one_names_its_line(any_pg):
    any_pg.execute("CREATE TABLE t (id serial PRIMARY KEY, n int UNIQUE, word text DEFAULT 'w')")
    copy_rows(any_pg, "t (n)", [(9,), (8,)])
    with pytest.raises(errors.UniqueViolation) as caught:
        copy_rows(any_pg, "t (n)", [(n,) for n in range(3000, 0, -1)])
    assert caught.value.diag.context == "COPY t, line 2992"
    assert rows(any_pg, "SELECT * FROM t ORDER BY id") == [(1, 9, "w"), (2, 8, "w")]


def test_copy_in_threads_goes_on_after_waiting_for_ddl(server, pg):
    pg.execute("CREATE TABLE t (id serial, n int); INSERT INTO t (n) VALUES (1), (2)")
    pg.execute("BEGIN; TRUNCATE t RESTART IDENTITY; CREATE UNIQUE INDEX ON t (n)")
    with ThreadPoolExecutor(1) as threads:
        copied = threads.submit(copy_rows, server.pg(), "t (n)", [(7,)])
        assert not wait([copied], 0.2).done
        pg.execute("COMMIT")
        copied.result()
    assert rows(pg, "SELECT * FROM t") == [(1, 7)]
    with pytest.raises(errors.UniqueViolation):
        pg.execute("INSERT INTO t (n) VALUES (7)")


RELATED = """
CREATE TABLE a (id int PRIMARY KEY, u int UNIQUE, n int CHECK (n < 12));
CREATE TABLE b (id int PRIMARY KEY, u int REFERENCES a (u) ON DELETE CASCADE ON UPDATE CASCADE,
  n int REFERENCES b ON DELETE SET NULL ON UPDATE CASCADE);
CREATE TABLE c (id int UNIQUE, u int REFERENCES b ON UPDATE SET NULL, n int, UNIQUE (u, n))
"""


def random_write(draw):
    """One whose outcome does not depend on the order in which rows are found."""

    def cell():
        return draw.choice([*range(12), "NULL"])

    table, column, key = draw.choice("abc"), draw.choice(["id", "u", "n"]), draw.randrange(12)
    values = ", ".join(f"({cell()}, {cell()}, {cell()})" for _ in range(draw.choice([1, 1, 2])))
    insert = f"INSERT INTO {table} VALUES {values}"
    return draw.choice(
        [
            *[f"{insert} ON CONFLICT DO NOTHING", insert] * 2,
            f"{insert} ON CONFLICT (id) DO UPDATE SET {column} = excluded.{draw.choice('un')}",
            f"UPDATE {table} SET {column} = {cell()} WHERE id = {key}",
            f"UPDATE {table} SET n = n + 1 WHERE u = {key} AND id < 6 AND '{table}' <> 'c'",
            f"DELETE FROM {table} WHERE {column} = {key}",
        ]
    )


@pytest.mark.parametrize("seed", range(2))
def test_random_writes_to_related_tables_do_as_in_postgresql(pg, real_pg, seed):
    def attempt(connection, statement):
        try:
            with connection.transaction():
                return connection.execute(statement).statusmessage
        except (psycopg.IntegrityError, errors.CardinalityViolation):
            return "refused"

    draw = random.Random(seed)
    for connection in (pg, real_pg):
        connection.execute(RELATED)
    for _ in range(20):
        with pg.transaction(), real_pg.transaction():
            for statement in [random_write(draw) for _ in range(25)]:
                assert attempt(pg, statement) == attempt(real_pg, statement), statement
        for table in "abc":
            everything = f"SELECT * FROM {table} ORDER BY id, u, n"
            assert rows(pg, everything) == rows(real_pg, everything)


def test_threads_lose_no_update_and_leave_no_orphan(server, pg):
    pg.execute(
        "CREATE TABLE counts (id serial PRIMARY KEY, name text UNIQUE, n int);"
        "CREATE TABLE total (n int); INSERT INTO total VALUES (0);"
        "CREATE TABLE parent (id int PRIMARY KEY);"
        "CREATE TABLE child (id serial PRIMARY KEY, up int REFERENCES parent ON DELETE CASCADE)"
    )
    upsert = "ON CONFLICT (name) DO UPDATE SET n = counts.n + 1"

    def work(connection, seed):
        draw = random.Random(seed)
        for step in range(100):
            connection.execute(f"INSERT INTO counts (name, n) VALUES ('{step // 5}', 1) {upsert}")
            connection.execute("UPDATE total SET n = n + 1")
            key = draw.randrange(3)
            connection.execute(f"INSERT INTO parent VALUES ({key}) ON CONFLICT DO NOTHING")
            with contextlib.suppress(errors.ForeignKeyViolation):
                connection.execute(f"INSERT INTO child (up) VALUES ({key})")
            connection.execute(f"DELETE FROM parent WHERE id = {draw.randrange(9)}")
            orphans = "SELECT count(*) FROM child WHERE up NOT IN (SELECT id FROM parent)"
            assert value(connection, orphans) == 0

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, [server.pg() for _ in range(4)], range(4)))
    assert rows(pg, "SELECT n, count(*) FROM counts GROUP BY n") == [(20, 20)]
    assert value(pg, "SELECT n FROM total") == 400


def test_sequences_and_keys_outlast_a_kill_and_a_stop_skips_nothing(serve):
    server = serve()
    pg = server.pg()
    pg.execute("CREATE TABLE t (id serial, code text UNIQUE)")
    pg.execute("INSERT INTO t (code) SELECT i::text FROM generate_series(1, 700) i")
    pg.execute("BEGIN; CREATE TABLE lost (id serial); INSERT INTO lost DEFAULT VALUES")
    server.kill()

    server = serve()
    pg = server.pg()
    pg.execute("CREATE TABLE found (id serial)")
    with pytest.raises(errors.UniqueViolation):
        pg.execute("INSERT INTO t (code) VALUES ('700')")
    last = value(pg, "INSERT INTO t (code) VALUES ('new') RETURNING id")
    assert 700 < last < 1000
    server.stop()

    pg = serve().pg()
    assert value(pg, "INSERT INTO t (code) VALUES ('newer') RETURNING id") == last + 1
    assert value(pg, "INSERT INTO found DEFAULT VALUES RETURNING id") == 1
    assert value(pg, "SELECT count(DISTINCT id) FROM t") == 702


def test_a_writer_that_waited_reads_its_source_as_it_is_now(server):
    first, second, third = server.pg(), server.pg(), server.pg()
    for table in "ab":
        first.execute(f"CREATE TABLE {table} (id int PRIMARY KEY, x numeric)")
    first.execute("BEGIN; TRUNCATE a")
    outcome = blocked(second, "INSERT INTO a SELECT * FROM b")
    third.execute("DROP TABLE b; CREATE TABLE b (id int PRIMARY KEY, x text)")
    third.execute("INSERT INTO b VALUES (1, 'hello')")
    first.execute("ROLLBACK")
    assert outcome() == errors.DatatypeMismatch.sqlstate
    assert rows(first, "SELECT * FROM a") == []


@pytest.mark.parametrize(
    ("action", "others"), [("CASCADE", []), ("SET NULL", [(3, None)]), ("NO ACTION", [(3, 1)])]
)
def test_a_replace_acts_on_old_children_and_not_on_its_own(db, pg, action, others):
    pg.execute(f"CREATE TABLE t (id int PRIMARY KEY, parent int REFERENCES t ON DELETE {action})")
    pg.execute("INSERT INTO t VALUES (1, NULL), (3, 1)")
    db.rows("REPLACE INTO t VALUES (1, NULL), (2, 1)")
    assert rows(pg, "SELECT * FROM t ORDER BY id") == [(1, None), (2, 1), *others]


def test_a_table_of_the_mysql_door_is_written_and_an_ft_index_is_not(db, pg, kv):
    db.rows("CREATE TABLE m (title TEXT, tags MULTI64, n BIGINT)")
    made = value(pg, "INSERT INTO m (title, tags) VALUES ('wheat', '{3,1}') RETURNING id")
    pg.execute("UPDATE m SET n = 5, tags = tags || 2::bigint")
    assert db.rows("SELECT id, tags, n FROM m WHERE MATCH('wheat')") == [(made, "1,2,3", 5)]
    with pytest.raises(errors.UniqueViolation):
        pg.execute(f"INSERT INTO m (id) VALUES ({made})")
    assert pg.execute("DELETE FROM m WHERE n = 5").rowcount == 1
    kv("FT.CREATE idx SCHEMA n NUMERIC")
    with pytest.raises(errors.WrongObjectType):
        pg.execute("DELETE FROM idx")


LARGE = 12_000  # In a budget of 32 MB, such rows would not fit.
LARGE_TABLE = "CREATE TABLE t (id int PRIMARY KEY, code text UNIQUE, v vector(2), filler text)"


def large_rows(first, count):
    return ((i, f"c{i}", f"[{i},0]", "x" * 1000) for i in range(first, first + count))


def test_a_transaction_that_outgrows_memory_reads_and_changes_its_rows(serve):
    server = serve(config="memory_limit = 32M")
    pg = server.pg()
    pg.execute(f"BEGIN; {LARGE_TABLE}")
    copy_rows(pg, "t", large_rows(0, LARGE))
    pg.execute("SAVEPOINT s")
    with pytest.raises(errors.UniqueViolation, match="t_code_key"):
        copy_rows(pg, "t", [*large_rows(LARGE, LARGE // 2), (-1, "c5", None, None)])
    pg.execute("ROLLBACK TO s")
    pg.execute("DELETE FROM t WHERE id = 1")
    pg.execute("UPDATE t SET code = 'c1' WHERE id = 2")
    pg.execute("UPDATE t SET v = '[0.5,0]' WHERE id = 5000")
    nearest = "SELECT id, code FROM t ORDER BY v <-> '[0,0]' LIMIT 3"
    assert rows(pg, nearest) == [(0, "c0"), (5000, "c5000"), (2, "c1")]
    pg.execute("COMMIT")
    server.kill()

    pg = serve().pg()
    assert rows(pg, nearest) == [(0, "c0"), (5000, "c5000"), (2, "c1")]
    assert value(pg, "SELECT count(*) FROM t") == LARGE - 1
    assert (
        pg.execute("INSERT INTO t VALUES (1, 'c2'), (-2, 'c1') ON CONFLICT DO NOTHING").rowcount
        == 1
    )


def test_a_statement_that_outgrows_memory_rewrites_each_row_once(serve):
    pg = serve(config="memory_limit = 32M").pg()
    pg.execute(LARGE_TABLE)
    copy_rows(pg, "t", large_rows(0, LARGE))
    pg.execute("BEGIN")
    assert pg.execute("UPDATE t SET v = v + '[0,1]'").rowcount == LARGE
    pg.execute("CREATE INDEX ON t USING hnsw (v vector_l2_ops) WITH (m = 4, ef_construction = 8)")
    pg.execute("COMMIT")
    assert rows(pg, "SELECT count(*), avg(v)::text FROM t") == [(LARGE, "[5999.5,1]")]
    assert value(pg, "SELECT id FROM t ORDER BY v <-> '[77,1]' LIMIT 1") == 77


def test_a_large_transaction_that_does_not_commit_leaves_no_files(serve):
    server = serve(config="memory_limit = 32M")

    def segments():
        return list(server.folder.glob("db/*.rows"))

    server.pg().execute(LARGE_TABLE)
    for end in (psycopg.Connection.close, lambda _: (server.kill(), serve())):
        pg = server.pg()
        pg.execute("BEGIN")
        copy_rows(pg, "t", large_rows(0, LARGE))
        assert segments()
        end(pg)
        wait_until(lambda: not segments())
