"""Frameworks and benchmarks that are written for pgvector, unchanged."""

import os
import subprocess
from pathlib import Path

import numpy as np
import psycopg
import pytest
import sqlalchemy as sa
from pgvector.psycopg import register_vector
from pgvector.sqlalchemy import BIT, HALFVEC, VECTOR, avg
from sqlalchemy import orm
from sqlalchemy.dialects import postgresql

from serving import PATIENCE

# `make test-tools` makes it.
FRAMEWORKS = os.environ.get("WINNOW_FRAMEWORKS_ENV", Path.home() / ".cache/winnow/venv-frameworks")
BASE = np.random.default_rng(1).standard_normal((600, 16)).astype(np.float32)


def address(pg):
    return f"winnow@127.0.0.1:{pg.info.port}/{pg.info.dbname}"


@pytest.mark.parametrize("script", ["langchain_classic", "langchain_store", "llama_store"])
def test_a_vector_store(any_pg, script):
    path = Path(__file__).with_name("frameworks") / f"{script}.py"
    command = [Path(FRAMEWORKS, "bin/python"), path, address(any_pg)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE, check=False)
    assert done.stdout == "passed\n", done.stderr[-1500:]


class Model(orm.DeclarativeBase):
    pass


class Shelf(Model):
    __tablename__ = "shelf"
    id = orm.mapped_column(sa.Integer, sa.Identity(), primary_key=True)
    name = orm.mapped_column(sa.String(20), unique=True, nullable=False)
    made = orm.mapped_column(sa.DateTime(timezone=True), server_default=sa.func.now())
    items = orm.relationship("Item", passive_deletes="all", order_by="Item.id")


class Item(Model):
    __tablename__ = "item"
    id = orm.mapped_column(sa.Integer, primary_key=True)
    shelf_id = orm.mapped_column(sa.ForeignKey("shelf.id", ondelete="CASCADE"), index=True)
    meta = orm.mapped_column(postgresql.JSONB)
    embedding = orm.mapped_column(VECTOR(3))


sa.Index(
    "item_near",
    Item.embedding,
    postgresql_using="hnsw",
    postgresql_with={"m": 16, "ef_construction": 64},
    postgresql_ops={"embedding": "vector_l2_ops"},
)
sa.Index(
    "item_half",
    sa.cast(Item.embedding, HALFVEC(3)).label("half"),
    postgresql_using="hnsw",
    postgresql_ops={"half": "halfvec_l2_ops"},
)


@pytest.fixture(params=["psycopg", "psycopg2"])
def engine(request, any_pg):
    any_pg.execute("CREATE EXTENSION IF NOT EXISTS vector")
    engine = sa.create_engine(f"postgresql+{request.param}://{address(any_pg)}", pool_pre_ping=True)
    Model.metadata.create_all(engine)
    yield engine
    engine.dispose()


def test_sqlalchemys_orm(engine):
    Model.metadata.create_all(engine)  # It finds them there.
    with orm.Session(engine) as session:
        items = [Item(embedding=[n, 1, n - 3], meta={"n": n}) for n in range(1, 7)]
        odd, even = Shelf(name="odd", items=items[::2]), Shelf(name="even", items=items[1::2])
        session.add_all([*items, odd, even])
        session.commit()
        assert [item.id for item in items] == [1, 2, 3, 4, 5, 6] and odd.made.tzinfo

        def ids(statement):
            return [item.id for item in session.scalars(statement)]

        target = [4.1, 1, 1.1]
        distance = Item.embedding.l2_distance(target)
        near = sa.select(Item).order_by(distance)
        assert ids(near.limit(3)) == [4, 5, 3]
        assert ids(near.where(distance < 1.5)) == [4, 5]
        assert ids(near.join(Shelf).where(Shelf.name == "odd").limit(2)) == [5, 3]
        assert ids(near.where(Item.meta["n"].as_integer() < 3).limit(1).offset(1)) == [1]
        assert ids(near.where(Item.meta.contains({"n": 6}))) == [6]
        half = sa.cast(Item.embedding, HALFVEC(3)).l2_distance(target)
        assert ids(sa.select(Item).order_by(half).limit(1)) == [4]
        bits = sa.cast(sa.func.binary_quantize(Item.embedding), BIT(3))
        rough = sa.select(Item).order_by(bits.hamming_distance("111")).limit(3).subquery()
        reranked = sa.select(rough.c.id).order_by(rough.c.embedding.cosine_distance(target))
        assert session.scalars(reranked.limit(1)).all() == [4]
        assert list(session.scalar(sa.select(avg(Item.embedding)))) == [3.5, 1, 0.5]

        with pytest.raises(sa.exc.IntegrityError), session.begin_nested():
            session.add(Shelf(name="odd"))
        items[0].embedding = target
        session.delete(even)
        session.commit()
        assert ids(near.limit(10)) == [1, 5, 3]
        assert session.query(Item).count() == 3
    assert sorted(sa.inspect(engine).get_table_names()) == ["item", "shelf"]
    Model.metadata.drop_all(engine)
    assert not sa.inspect(engine).has_table("item")


def test_sqlalchemy_reflects_tables(engine):
    found = sa.MetaData()
    found.reflect(engine, only=["shelf"])
    shelf, inspector = found.tables["shelf"], sa.inspect(engine)
    assert [str(column.type) for column in shelf.c] == ["INTEGER", "VARCHAR(20)", "TIMESTAMP"]
    assert shelf.c.id.primary_key and shelf.c.id.identity and not shelf.c.name.nullable
    assert inspector.get_unique_constraints("shelf")[0]["column_names"] == ["name"]
    assert inspector.get_columns("item")[-1]["type"].dim == 3
    (key,) = inspector.get_foreign_keys("item")
    assert (key["referred_table"], key["options"]) == ("shelf", {"ondelete": "CASCADE"})
    indexes = [index["name"] for index in inspector.get_indexes("item")]
    assert indexes == ["item_half", "item_near", "ix_item_shelf_id"]


def test_hybrid_search_by_reciprocal_ranks(any_pg):
    register_vector(any_pg)
    any_pg.execute("CREATE TABLE notes (id bigserial PRIMARY KEY, body text, v vector(2))")
    any_pg.execute("CREATE INDEX ON notes USING GIN (to_tsvector('english', body))")
    notes = ("wheat fields", [1, 0]), ("a running horse", [1, 1]), ("horses run, run", [0, 1])
    for body, v in notes:
        any_pg.execute("INSERT INTO notes (body, v) VALUES (%s, %s)", [body, np.array(v)])
    rank = "ts_rank_cd(to_tsvector('english', body), query) DESC"
    fused = f"""
        WITH near AS (
            SELECT id, RANK() OVER (ORDER BY v <=> %(v)s) AS rank FROM notes
            ORDER BY v <=> %(v)s LIMIT 2
        ), matching AS (
            SELECT id, RANK() OVER (ORDER BY {rank})
            FROM notes, plainto_tsquery('english', %(words)s) query
            WHERE to_tsvector('english', body) @@ query ORDER BY {rank} LIMIT 2
        )
        SELECT COALESCE(near.id, matching.id) AS id, COALESCE(1.0 / (%(k)s + near.rank), 0.0)
            + COALESCE(1.0 / (%(k)s + matching.rank), 0.0) AS score
        FROM near FULL OUTER JOIN matching ON near.id = matching.id ORDER BY score DESC, id"""
    found = any_pg.execute(fused, {"v": np.array([1, 0]), "words": "running", "k": 60}).fetchall()
    assert [id for id, _ in found] == [2, 1, 3]
    assert float(found[0][1]) == pytest.approx(2 / 62)


def recall(found, distances):
    return len({id for (id,) in found} & set(np.argsort(distances)[:10])) / 10


def test_the_statements_of_ann_benchmarks(any_pg):
    pg = any_pg
    exists = "SELECT EXISTS(SELECT 1 FROM pg_extension WHERE extname = 'vector')"
    if not pg.execute(exists).fetchone()[0]:
        pg.execute("CREATE EXTENSION vector")
    register_vector(pg)
    pg.execute("DROP TABLE IF EXISTS items")
    pg.execute("CREATE TABLE items (id int, embedding vector(16))")
    pg.execute("ALTER TABLE items ALTER COLUMN embedding SET STORAGE PLAIN")
    with pg.cursor().copy("COPY items (id, embedding) FROM STDIN WITH (FORMAT BINARY)") as copy:
        copy.set_types(["int4", "vector"])
        for row in enumerate(BASE):
            copy.write_row(row)
    pg.execute(
        "CREATE INDEX ON items USING hnsw (embedding vector_l2_ops)"
        " WITH (m = 16, ef_construction = 200)"
    )
    progress = "SELECT phase, round(100.0 * blocks_done / nullif(blocks_total, 0), 1), tuples_done"
    assert pg.execute(f"{progress} FROM pg_stat_progress_create_index").fetchall() == []
    pg.execute("SET hnsw.ef_search = 200")
    for target in BASE[:5] + 0.25:
        near = "SELECT id FROM items ORDER BY embedding <-> %s LIMIT %s"
        found = pg.execute(near, (target, 10), binary=True, prepare=True)
        assert recall(found, np.linalg.norm(BASE - target, axis=1)) >= 0.9
    assert pg.execute("SELECT pg_relation_size('items_embedding_idx')").fetchone()[0] > 0


@pytest.mark.parametrize(
    ("index", "setting"),
    [
        ('"hnsw" (embedding "vector_cosine_ops") WITH ("m" = "16")', '"hnsw.ef_search" = "100"'),
        (
            '"ivfflat" (embedding "vector_cosine_ops") WITH ("lists" = "4")',
            '"ivfflat.probes" = "4"',
        ),
    ],
)
def test_the_statements_of_vectordbbench(any_pg, index, setting):
    with psycopg.connect(any_pg.info.dsn) as pg:
        register_vector(pg)
        for statement in (
            "CREATE EXTENSION IF NOT EXISTS vector",
            'DROP INDEX IF EXISTS "pgvector_index"',
            'DROP TABLE IF EXISTS public."bench"',
            'CREATE TABLE IF NOT EXISTS public."bench"'
            " (id BIGINT PRIMARY KEY, embedding vector(16), label VARCHAR(64));",
            'ALTER TABLE public."bench" ALTER COLUMN embedding SET STORAGE PLAIN;',
        ):
            pg.execute(statement)
        pg.commit()
        with pg.cursor().copy('COPY public."bench" FROM STDIN (FORMAT BINARY)') as copy:
            copy.set_types(["bigint", "vector", "varchar"])
            for id, embedding in enumerate(BASE):
                copy.write_row((id, embedding, f"label_{id % 2}"))
        pg.commit()
        for name, value in ("maintenance_work_mem", "64MB"), ("max_parallel_workers", "8"):
            pg.execute(f"SET {name} TO '{value}';")
            pg.execute(f"ALTER USER \"winnow\" SET {name} TO '{value}';")
            assert pg.execute(f"SHOW {name};").fetchall() == [(value,)]
        pg.execute('ALTER TABLE "bench" SET (parallel_workers = 2);')
        assert pg.execute("SHOW max_parallel_maintenance_workers;").fetchone()[0].isdigit()
        pg.execute(f'CREATE INDEX IF NOT EXISTS "pgvector_index" ON public."bench" USING {index};')
        pg.execute(f"SET {setting};")
        pg.commit()

        target, numbers = BASE[0] + 0.25, np.arange(len(BASE))
        distances = -(BASE @ target) / np.linalg.norm(BASE, axis=1)
        for where, passes in (
            ("", numbers >= 0),
            ("WHERE id >= 300", numbers >= 300),
            ("WHERE label = 'label_1'", numbers % 2 == 1),
        ):
            near = f'SELECT id FROM public."bench" {where} ORDER BY embedding <=> %s::vector'
            found = pg.execute(f"{near} LIMIT %s::int", (target, 10), prepare=True, binary=True)
            assert recall(found, np.where(passes, distances, np.inf)) >= 0.9
        reranked = (
            "SELECT i.id FROM (SELECT id, embedding <=> %s::vector AS distance"
            ' FROM public."bench" ORDER BY binary_quantize(embedding)::bit(16) <~>'
            " binary_quantize(%s) LIMIT 600) i ORDER BY i.distance LIMIT %s::int"
        )
        found = pg.execute(reranked, (target, target, 10), prepare=True, binary=True)
        assert recall(found, distances) == 1
