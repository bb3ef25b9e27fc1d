"""What both of langchain-postgres's stores must do."""

import math
import uuid

from corpus import NUMBERS, embed, expect, metadata, text
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings

IDS = [str(uuid.UUID(int=n + 1)) for n in NUMBERS]
FILTERS = [
    ({"n": 7}, [7]),
    ({"topic": {"$eq": "wheat fields"}}, [3, 6, 0]),
    ({"n": {"$ne": 4}}, [5, 3, 6]),
    ({"n": {"$gte": 9}}, [9, 10, 11]),
    ({"n": {"$between": [0, 1]}}, [1, 0]),
    ({"topic": {"$in": ["stormy seas", "none"]}}, [5, 2, 8]),
    ({"topic": {"$nin": ["stormy seas", "wheat fields"]}}, [4, 7, 1]),
    ({"topic": {"$like": "run%"}}, [4, 7, 1]),
    ({"topic": {"$ilike": "%SEAS"}}, [5, 2, 8]),
    ({"$and": [{"even": True}, {"n": {"$lt": 4}}]}, [2, 0]),
    ({"$or": [{"n": 0}, {"n": {"$gt": 10}}]}, [0, 11]),
    ({"$not": {"even": True}}, [5, 3, 7]),
    ({"n": {"$exists": False}}, []),
]


class Angles(Embeddings):
    def embed_documents(self, texts):
        return [embed(each) for each in texts]

    def embed_query(self, text):
        return embed(text)


def numbers(documents):
    return [document.metadata["n"] for document in documents]


def fill(store):
    documents = [Document(text(n), metadata=metadata(n)) for n in NUMBERS]
    expect(store.add_documents(documents, ids=IDS), IDS)


def check_searches(store):
    found = store.similarity_search_with_score("4.1", k=3)
    expect(numbers(document for document, _ in found), [4, 5, 3])
    expect((found[0][0].page_content, found[0][0].metadata), (text(4), metadata(4)))
    assert math.isclose(found[1][1], 1 - math.cos(0.09), abs_tol=1e-6)
    for condition, wanted in FILTERS:
        found = store.similarity_search("4.1", k=3, filter=condition)
        expect((condition, numbers(found)), (condition, wanted))
    expect(numbers(store.max_marginal_relevance_search("4.1", k=2, fetch_k=5))[0], 4)


def check_changes(store):
    store.add_documents([Document("4.1 moved", metadata=metadata(11))], ids=[IDS[11]])
    store.delete([IDS[4], IDS[5]])
    expect(numbers(store.similarity_search("4.1", k=2)), [11, 3])
    expect(sorted(numbers(store.get_by_ids(IDS[3:7]))), [3, 6])
