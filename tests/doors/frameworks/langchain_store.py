"""langchain-postgres's PGVectorStore, through both of its drivers."""

from corpus import ADDRESS, DIMENSION, expect
from langchain_common import Angles, check_changes, check_searches, fill, numbers
from langchain_postgres import Column, PGEngine, PGVectorStore
from langchain_postgres.v2.hybrid_search_config import HybridSearchConfig, reciprocal_rank_fusion
from langchain_postgres.v2.indexes import HNSWIndex, HNSWQueryOptions, IVFFlatIndex


def check_indexes(engine, columns):
    engine.init_vectorstore_table("notes", DIMENSION, metadata_columns=columns)
    store = PGVectorStore.create_sync(
        engine,
        Angles(),
        "notes",
        metadata_columns=[column.name for column in columns],
        index_query_options=HNSWQueryOptions(ef_search=50),
    )
    fill(store)
    check_searches(store)
    store.apply_vector_index(HNSWIndex(name="near"))
    store.apply_vector_index(IVFFlatIndex(name="some", lists=1, partial_indexes="content > 'a'"))
    store.reindex("near")
    expect(store.is_valid_index("near"), True)
    check_searches(store)
    store.drop_vector_index("near")
    expect(store.is_valid_index("near"), False)
    store.apply_vector_index(HNSWIndex(name="again"), concurrently=True)
    check_changes(store)
    store.delete(filter={"n": {"$gt": 0}})
    expect(numbers(store.similarity_search("4.1")), [0])
    engine.drop_table("notes")


def check_hybrid(engine, column):
    def config():
        return HybridSearchConfig(
            tsv_column=column,
            fusion_function=reciprocal_rank_fusion,
            fusion_function_parameters={"fetch_top_k": 10},
            primary_top_k=2,
        )

    engine.init_vectorstore_table(
        "hybrid", DIMENSION, overwrite_existing=True, hybrid_search_config=column and config()
    )
    store = PGVectorStore.create_sync(engine, Angles(), "hybrid", hybrid_search_config=config())
    fill(store)
    store.apply_hybrid_search_index()
    asked = config()
    asked.fts_query = "the horse runs"
    found = numbers(store.similarity_search("4.1", k=2, hybrid_search_config=asked))
    expect(found[0], 4)
    asked.fusion_function = lambda near, matching, **_: matching
    found = numbers(store.similarity_search("4.1", hybrid_search_config=asked))
    expect(sorted(found), [1, 4, 7, 10])


for driver, columns, column in [
    ("asyncpg", [Column("n", "INTEGER"), Column("topic", "TEXT")], "words"),
    ("psycopg", [], ""),
]:
    engine = PGEngine.from_connection_string(f"postgresql+{driver}://{ADDRESS}")
    check_indexes(engine, columns)
    check_hybrid(engine, column)
print("passed")
