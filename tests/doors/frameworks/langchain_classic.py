"""langchain-postgres's PGVector, whose collections share two tables."""

import asyncio

from corpus import ADDRESS, expect
from langchain_common import Angles, check_changes, check_searches, fill, numbers
from langchain_postgres import PGVector

URL = f"postgresql+psycopg://{ADDRESS}"


class Wider(Angles):
    def embed_documents(self, texts):
        return [self.embed_query(each) for each in texts]

    def embed_query(self, text):
        return [*super().embed_query(text), 0.0]


async def search_asynchronously():
    store = PGVector(Angles(), connection=URL, collection_name="notes", async_mode=True)
    return await store.asimilarity_search("4.1", k=2)


notes = PGVector(Angles(), connection=URL, collection_name="notes")
wider = PGVector(Wider(), connection=URL, collection_name="wider", distance_strategy="l2")
fill(notes)
wider.add_texts(["1", "4"], [{"n": 101}, {"n": 104}])
check_searches(notes)
expect(numbers(wider.similarity_search("4.1")), [104, 101])
check_changes(notes)
expect(numbers(asyncio.run(search_asynchronously())), [11, 3])

emptied = PGVector(Angles(), connection=URL, collection_name="notes", pre_delete_collection=True)
expect(emptied.similarity_search("4.1"), [])
with wider.session_maker() as session:
    expect(session.query(wider.EmbeddingStore).count(), 2)
wider.drop_tables()
print("passed")
