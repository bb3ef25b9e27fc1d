"""What the files of statements cannot show: parameters' types, errors' places, and limits."""

import psycopg
import pytest
from psycopg.pq import DiagnosticField, ExecStatus

PARAMETERS = {
    "SELECT $1": "text",
    "SELECT $1::vector(3), $2::int + $3": "vector int4 int4",
    "SELECT id FROM t WHERE id = $1 AND s = $2 ORDER BY v <=> $3 LIMIT $4": "int4 text vector int8",
    "SELECT 1 FROM t WHERE id = ANY ($1) AND s IN ($2, $3) AND $4": "_int4 varchar varchar bool",
    "SELECT 1 FROM t WHERE j ->> $1 LIKE $2 AND j @> $3 AND j ?| $4": "text text jsonb _text",
    "SELECT $1 BETWEEN id AND 2.5, coalesce($2, id), CASE id WHEN $3 THEN $4 END FROM t": (
        "int4 int4 int4 text"
    ),
    "SELECT $1::int IS NULL OR id = $1 FROM t": "int4",
    "SELECT $1 UNION SELECT id FROM t": "int4",
    "SELECT * FROM (VALUES ($1, $2), (1.5, NULL)) AS z": "numeric text",
    "SELECT 1 FROM t WHERE (id, s) > ($1, $2) AND $3 IN (SELECT id FROM t)": "int4 text int4",
    "SELECT to_tsvector($1, $2) @@ plainto_tsquery($3)": "regconfig text text",
    "WITH unused AS (SELECT $1::date) SELECT 1": "date",
    "INSERT INTO t VALUES ($1, $2, $3, $4), ($5, $2, NULL, DEFAULT)": (
        "int4 varchar vector jsonb int4"
    ),
    "INSERT INTO t (id, v) SELECT $1, $2 ON CONFLICT (id) DO UPDATE SET j = $3": (
        "int4 vector jsonb"
    ),
    "UPDATE t SET v = $1, id = id + $2 WHERE s = $3 RETURNING $4": "vector int4 text text",
    "SELECT $2::int": "42P18",
    "SELECT $1 IS NULL": "42P18",
    "SELECT $1 IS NULL OR id = $1 FROM t": "42P08",
    "SELECT $1, $1::int": "42P08",
    "SELECT $1 + $2": "42725",
}

# Each points at what follows the caret.
POSITIONS = [
    "SELECT id, ^nope FROM t",
    "SELECT 'żółw', ^t.nope FROM t",
    "SELECT * FROM t JOIN ^nope ON true",
    "SELECT id ^+ v FROM t",
    "SELECT ^nope(id) FROM t",
    "SELECT v <-> ^'[1,' FROM t",
    "SELECT id^::uuid FROM t",
    "SELECT 1::^nope",
    "SELECT 1 FROM t WHERE ^id + 1",
    "SELECT count(*), 1 + ^id FROM t",
    "SELECT id FROM t ORDER BY ^2",
    "INSERT INTO t (id, ^nope) VALUES (1, 2)",
    "UPDATE t SET id = ^s",
]


@pytest.fixture
def db(any_pg):
    any_pg.execute("CREATE EXTENSION IF NOT EXISTS vector")
    any_pg.execute("CREATE TABLE t (id int PRIMARY KEY, s varchar(9), v vector(3), j jsonb)")
    return any_pg


def test_parameters_take_their_types_from_their_uses(db):
    names = dict(db.execute("SELECT oid, typname FROM pg_type").fetchall())

    def inferred(statement):
        result = db.pgconn.prepare(b"", statement.encode())
        if result.status == ExecStatus.FATAL_ERROR:
            return result.error_field(DiagnosticField.SQLSTATE).decode()
        result = db.pgconn.describe_prepared(b"")
        return " ".join(names[result.param_type(i)] for i in range(result.nparams))

    assert {statement: inferred(statement) for statement in PARAMETERS} == PARAMETERS


def test_errors_point_at_their_cause(db):
    def marked(statement):
        result = db.pgconn.exec_(statement.encode())
        place = int(result.error_field(DiagnosticField.STATEMENT_POSITION) or 1) - 1
        return statement[:place] + "^" + statement[place:]

    assert [marked(each.replace("^", "")) for each in POSITIONS] == POSITIONS


def test_columns_name_the_stored_columns_that_they_are(db):
    (table,) = db.execute("SELECT 't'::regclass::oid").fetchone()
    result = db.pgconn.exec_(b"SELECT v, id + 1, k FROM (SELECT *, s AS k FROM t) AS z")
    described = [(result.ftable(i), result.ftablecol(i), result.fmod(i)) for i in range(3)]
    assert described == [(table, 3, 3), (0, 0, -1), (table, 2, 13)]


def chain_of_ctes(count, body):
    others = "".join(f", c{i + 1} AS ({body.format(f'c{i}')})" for i in range(count))
    return f"WITH c0 AS (SELECT 1 AS n){others} SELECT * FROM c{count}"


TOO_COMPLEX = {
    "doubling": chain_of_ctes(40, "SELECT a.n FROM {0} a, {0} b"),
    "deep": chain_of_ctes(1500, "SELECT n + 1 AS n FROM {0}"),
    "wide_join": "SELECT 1 FROM " + ", ".join(f"abs(1) a{i}" for i in range(1900)),
    "many_operations": "SELECT 1 FROM abs(1) n WHERE " + " OR ".join(["n + 1 = 0"] * 11000),
}


@pytest.mark.parametrize("name", TOO_COMPLEX)
def test_a_statement_past_a_limit_is_refused(pg, name):
    with pytest.raises(psycopg.errors.StatementTooComplex):
        pg.execute(TOO_COMPLEX[name])
    assert pg.execute(chain_of_ctes(50, "SELECT n + 1 AS n FROM {0}")).fetchall() == [(51,)]


def test_an_operand_that_is_used_twice_does_not_double_with_nesting(pg):
    expression = "n"
    for _ in range(60):
        expression = f"nullif({expression}, 0)"
    assert pg.execute(f"SELECT {expression} FROM abs(7) AS n").fetchall() == [(7,)]


@pytest.mark.parametrize(
    "statement",
    [
        "WITH r AS (SELECT random()) SELECT * FROM r a, r b",
        "SELECT (SELECT max(n)) FROM abs(1) n",
        "SELECT z FROM (SELECT 1, 2) z",
        "SELECT sum(1) OVER (ROWS 1 PRECEDING)",
        "SELECT ARRAY[[1], [2]]",
        "SELECT 'a' COLLATE \"en_US\"",
    ],
)
def test_what_would_get_a_wrong_answer_is_not_supported(pg, statement):
    with pytest.raises(psycopg.errors.FeatureNotSupported):
        pg.execute(statement)
