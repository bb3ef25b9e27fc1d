"""Prints the plans of PGVector's own searches, in two collections of different dimensions."""

import json

import numpy as np
import sqlalchemy as sa
from corpus import ADDRESS, expect
from langchain_postgres import PGVector

ROWS = 1500
engine = sa.create_engine(f"postgresql+psycopg://{ADDRESS}", isolation_level="AUTOCOMMIT")
random = np.random.default_rng(1)
stores = []
for dimension in (48, 64):
    vectors = random.standard_normal((ROWS, 6)) @ random.standard_normal((6, dimension))
    store = PGVector(None, connection=engine, collection_name=f"of {dimension}")
    metadata = [{"odd": n % 2} for n in range(ROWS)]
    store.add_embeddings([str(n) for n in range(ROWS)], vectors.tolist(), metadata)
    stores.append((store, vectors))
with engine.connect() as connection:
    connection.exec_driver_sql("VACUUM langchain_pg_embedding")

plans = []


@sa.event.listens_for(engine, "before_cursor_execute")
def explain(_connection, cursor, statement, parameters, _context, _many):
    if "<=>" in statement:
        cursor.execute(f"EXPLAIN ANALYZE {statement}", parameters)
        plans.append("\n".join(line for (line,) in cursor.fetchall()))


for store, vectors in stores:
    target = vectors[7] + vectors[8]
    ranked = np.argsort(-(vectors @ target) / np.linalg.norm(vectors, axis=1))
    for only, wanted in ((None, ranked), ({"odd": {"$eq": 1}}, ranked[ranked % 2 == 1])):
        found = store.similarity_search_by_vector(target.tolist(), k=5, filter=only)
        expect([int(document.page_content) for document in found], wanted[:5].tolist())
print(json.dumps(plans))
