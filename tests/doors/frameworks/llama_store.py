"""LlamaIndex's PostgreSQL store, with its hybrid mode."""

import asyncio

from corpus import ADDRESS, DIMENSION, NUMBERS, embed, expect, metadata, text
from llama_index.core.schema import NodeRelationship, RelatedNodeInfo, TextNode
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters, VectorStoreQuery
from llama_index.vector_stores.postgres import PGVectorStore

FILTERS = [
    ("n", ">=", 9, [9, 10, 11]),
    ("topic", "==", "wheat fields", [3, 6, 0]),
    ("topic", "in", ["stormy seas"], [5, 2, 8]),
    ("topic", "nin", ["stormy seas", "wheat fields"], [4, 7, 1]),
    ("topic", "text_match_insensitive", "HORSE", [4, 7, 1]),
    ("tags", "contains", "t1", [5, 1, 9]),
    ("tags", "any", ["t2", "t3"], [3, 6, 2]),
    ("tags", "all", ["t0", "all"], [4, 8, 0]),
    ("none", "is_empty", None, [4, 5, 3]),
]


def node(n):
    source = {NodeRelationship.SOURCE: RelatedNodeInfo(node_id=f"doc{n % 2}")}
    return TextNode(
        id_=str(n),
        text=text(n),
        metadata=metadata(n),
        embedding=embed(text(n)),
        relationships=source,
    )


def question(k=3, **options):
    return VectorStoreQuery(query_embedding=embed("4.1"), similarity_top_k=k, **options)


def numbers(result):
    return [int(id) for id in result.ids]


async def check(**options):
    store = PGVectorStore(
        f"postgresql+psycopg2://{ADDRESS}",
        f"postgresql+asyncpg://{ADDRESS}",
        embed_dim=DIMENSION,
        hybrid_search=True,
        initialization_fail_on_error=True,
        **options,
    )
    store.add([node(n) for n in NUMBERS[:6]])
    await store.async_add([node(n) for n in NUMBERS[6:]])

    async def ask(query):
        found = numbers(store.query(query))
        expect(sorted(numbers(await store.aquery(query))), sorted(found))
        return found

    expect(await ask(question()), [4, 5, 3])
    for key, operator, value, wanted in FILTERS:
        filters = MetadataFilters(filters=[MetadataFilter(key=key, operator=operator, value=value)])
        expect((operator, await ask(question(filters=filters))), (operator, wanted))
    words = {"query_str": "a horse that runs", "sparse_top_k": 10}
    expect(sorted(await ask(question(mode="sparse", **words))), [1, 4, 7, 10])
    expect(sorted(await ask(question(2, mode="hybrid", **words))), [1, 4, 5, 7, 10])
    if not store.use_halfvec:  # With those, the store itself fails to read embeddings back.
        expect([found.text for found in store.get_nodes(["3", "none"])], [text(3)])
        expect(numbers(store.query(question(2, mode="mmr")))[0], 4)

    store.delete("doc0")
    await store.adelete_nodes(["5"])
    expect(await ask(question()), [3, 7, 1])
    store.clear()
    expect(await ask(question()), [])
    await store.close()


def hnsw():
    return {"hnsw_m": 16, "hnsw_ef_construction": 64, "hnsw_ef_search": 40}


asyncio.run(check(table_name="plain"))
keys = {("n", "float"), ("topic", "text"), ("tags", "text[]")}
asyncio.run(
    check(schema_name="rag", use_jsonb=True, hnsw_kwargs=hnsw(), indexed_metadata_keys=keys)
)
asyncio.run(check(table_name="halves", use_halfvec=True, hnsw_kwargs=hnsw()))
print("passed")
