"""PostgreSQL's drivers, with pgvector's adapters, as applications use them."""

import asyncio
import contextlib
import datetime
import subprocess
import uuid
from decimal import Decimal
from pathlib import Path

import asyncpg
import numpy as np
import pgvector.asyncpg
import pgvector.psycopg
import pgvector.psycopg2
import psycopg
import psycopg2.extras
import pytest
from pgvector import Bit, HalfVector, SparseVector, Vector
from psycopg.types.json import Jsonb

from serving import PATIENCE

VECTORS = (Vector([1.5, 2, 3]), HalfVector([1, 2, 0.5]), SparseVector([0, 2, 0]))
SAMPLES = {
    "bool": True,
    "int2": -7,
    "int4": 1 << 30,
    "int8": -(1 << 62),
    "float4": 0.5,
    "float8": 0.1,
    "numeric": Decimal("-12345.06700"),
    "text": "it's 小麦\\",
    "varchar(5)": "five",
    "bytea": b"\0\xff",
    "uuid": uuid.UUID(int=1 << 100),
    "date": datetime.date(2024, 2, 29),
    "time": datetime.time(1, 2, 3, 4),
    "timestamp": datetime.datetime(1999, 12, 31, 23, 59, 59, 5),
    "timestamptz": datetime.datetime(2024, 6, 1, tzinfo=datetime.UTC),
    "interval": datetime.timedelta(days=3, seconds=5),
    "int4[]": [1, None, 3],
    "text[]": ["a,b", '"', "", "NULL"],
}
COLUMNS = ", ".join(f"c{i} {kind}" for i, kind in enumerate(SAMPLES))
ROW = tuple(SAMPLES.values())


@pytest.fixture
def items(any_pg):
    any_pg.execute(
        "CREATE EXTENSION IF NOT EXISTS vector;"
        "CREATE TABLE items (id bigserial PRIMARY KEY, v vector(3), h halfvec(3), s sparsevec(3),"
        f" b bit(3), vs vector[], meta jsonb); CREATE TABLE samples ({COLUMNS})"
    )
    return any_pg


@pytest.mark.parametrize("mark", ["%t", "%b"])
def test_psycopg_carries_every_type(items, mark):
    pgvector.psycopg.register_vector(items)
    cursor = items.cursor(binary=mark == "%b")
    cursor.execute(f"INSERT INTO samples VALUES ({', '.join([mark] * len(ROW))})", ROW)
    assert cursor.execute("SELECT * FROM samples").fetchall() == [ROW]
    cursor.execute(
        f"INSERT INTO items VALUES (DEFAULT, {', '.join([mark] * 6)})"
        " RETURNING id, v, h, s, b::text, vs, meta",
        [*VECTORS, Bit("101"), [VECTORS[0]], Jsonb({"a": [1, None]})],
    )
    assert cursor.fetchall() == [(1, *VECTORS, "101", [VECTORS[0]], {"a": [1, None]})]


def test_psycopg_with_transactions_pipelines_and_cursors(items):
    with psycopg.connect(items.info.dsn) as pg:
        pg.execute("SELECT 1")
        pgvector.psycopg.register_vector(pg)  # Under a savepoint.
        vectors = [[np.array([n, 0, 0])] for n in range(1, 301)]
        pg.cursor().executemany("INSERT INTO items (v) VALUES (%s)", vectors)
        with pytest.raises(psycopg.errors.DataException, match="expected 3"), pg.transaction():
            pg.execute("DELETE FROM items")
            pg.execute("INSERT INTO items (v) VALUES (%s)", [Vector([1])])
        pg.commit()
        near = "SELECT id FROM items ORDER BY v <-> %s LIMIT %s"
        for n in range(1, 9):  # The later ones are prepared.
            assert pg.execute(near, [Vector([n + 0.1, 0, 0]), 2]).fetchall() == [(n,), (n + 1,)]
        pg.rollback()
        with pg.cursor("named") as cursor:
            cursor.execute(near, [Vector([0, 0, 0]), None])
            assert cursor.fetchmany(2) == [(1,), (2,)]
            assert [id for (id,) in cursor] == list(range(3, 301))


def test_a_prepared_statement_follows_its_table(items):
    count = "SELECT count(*) FROM samples"
    assert items.execute(count, prepare=True).fetchone() == (0,)
    with psycopg.connect(items.info.dsn) as other:
        other.execute("DROP TABLE samples; CREATE TABLE samples AS SELECT 1 AS n")
    assert items.execute(count, prepare=True).fetchone() == (1,)


def test_psycopg2(items):
    with contextlib.closing(psycopg2.connect(items.info.dsn)) as pg, pg.cursor() as cursor:
        pgvector.psycopg2.register_vector(pg, arrays=True)
        psycopg2.extras.register_uuid(conn_or_curs=pg)
        cursor.execute("INSERT INTO samples VALUES %s RETURNING *", [ROW])
        (row,) = cursor.fetchall()
        assert tuple(bytes(v) if isinstance(v, memoryview) else v for v in row) == ROW
        many = [(np.array([n, 0, 0]), psycopg2.extras.Json({"n": n})) for n in range(1, 6)]
        psycopg2.extras.execute_values(cursor, "INSERT INTO items (v, meta) VALUES %s", many)
        cursor.execute(
            "UPDATE items SET v = %s, h = %s, s = %s, vs = %s::vector[] WHERE id = 1"
            " RETURNING v, h, s, vs",
            [*VECTORS, [VECTORS[0]]],
        )
        assert cursor.fetchall() == [(*VECTORS, [VECTORS[0]])]
        pg.commit()
        with pytest.raises(psycopg2.errors.UndefinedColumn):
            cursor.execute("SELECT nope FROM items")
        pg.rollback()
        with pg.cursor("named") as named:
            named.execute("SELECT meta FROM items ORDER BY v <-> %s", [Vector([9, 0, 0])])
            assert named.fetchmany(2) == [({"n": 5},), ({"n": 4},)]


def with_asyncpg(pg, use):
    async def main():
        address = f"postgresql://winnow@127.0.0.1:{pg.info.port}/{pg.info.dbname}"
        register = pgvector.asyncpg.register_vector
        async with asyncpg.create_pool(address, min_size=1, max_size=2, init=register) as pool:
            await use(pool)

    asyncio.run(asyncio.wait_for(main(), PATIENCE))


def test_asyncpg_carries_every_type(items):
    async def use(pool):
        marks = ", ".join(f"${i + 1}" for i in range(len(ROW)))
        await pool.execute(f"INSERT INTO samples VALUES ({marks})", *ROW)
        assert tuple(await pool.fetchrow("SELECT * FROM samples")) == ROW
        # For an array of vectors, it asks the catalog with a recursive query.
        sent = (*VECTORS, asyncpg.BitString("101"), [VECTORS[0]], '{"a": 1}')
        insert = "INSERT INTO items VALUES (DEFAULT, $1, $2, $3, $4, $5, $6) RETURNING *"
        assert tuple(await pool.fetchrow(insert, *sent)) == (1, *sent)

    with_asyncpg(items, use)


def test_asyncpg_loads_searches_and_cancels(items):
    async def use(pool):
        async with pool.acquire() as pg:
            records = [([n, 0, 0],) for n in range(1, 201)]
            assert (
                await pg.copy_records_to_table("items", records=records, columns=["v"])
                == "COPY 200"
            )
            await pg.executemany("DELETE FROM items WHERE id = $1", [(1,), (2,)])
            near = "SELECT id FROM items WHERE id <> ALL($2) ORDER BY v <-> $1 LIMIT $3"
            prepared = await pg.prepare(near)
            assert [kind.name for kind in prepared.get_parameters()] == ["vector", "int8[]", "int8"]
            assert await prepared.fetchval([0, 0, 0], [3], 1) == 4
            async with pg.transaction(isolation="repeatable_read", readonly=True):
                found = [row["id"] async for row in pg.cursor(near, [0, 0, 0], [], 150)]
            assert found == list(range(3, 153))
            with pytest.raises(asyncpg.UniqueViolationError) as caught:
                await pg.execute("INSERT INTO items (id) VALUES ($1)", 3)
            assert caught.value.constraint_name == "items_pkey"
            async with pg.transaction():
                await pg.execute("DELETE FROM items WHERE id = 3")
                with pytest.raises(TimeoutError):
                    await pool.execute("DELETE FROM items WHERE id = 3", timeout=0.5)
            # It prepares a statement again when told that its columns have changed.
            assert len(await pg.fetchrow("SELECT * FROM items")) == 7
            await pg.execute("ALTER TABLE items DROP COLUMN vs")
            assert len(await pg.fetchrow("SELECT * FROM items")) == 6

    with_asyncpg(items, use)


def test_the_jdbc_driver(items):
    java = ["java", "-XX:TieredStopAtLevel=1", "-cp", "/usr/share/java/postgresql.jar"]
    address = f"jdbc:postgresql://127.0.0.1:{items.info.port}/{items.info.dbname}?user=winnow"
    command = [*java, Path(__file__).with_name("PostgresJdbcCheck.java"), address]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert done.stdout == "passed\n", done.stderr
