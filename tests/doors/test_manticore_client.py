"""Manticore's own Python client, which checks the types of what it is sent."""

import json

import manticoresearch as manticore
import pytest
from manticoresearch.exceptions import ApiException


@pytest.fixture
def client(server):
    settings = manticore.Configuration(host=f"http://127.0.0.1:{server.http_port}")
    with manticore.ApiClient(settings) as client:
        manticore.UtilsApi(client).sql(
            "CREATE TABLE t (title TEXT, brand STRING, price FLOAT,"
            " v FLOAT_VECTOR knn_type='hnsw' knn_dims='2' hnsw_similarity='l2')"
        )
        docs = [("red sieve", "acme"), ("blue sieve", "acme"), ("red flail", "bolt")]
        lines = (
            {"insert": {"table": "t", "id": i, "doc": dict(title=t, brand=b, price=i, v=[i, 0])}}
            for i, (t, b) in enumerate(docs, 1)
        )
        reply = manticore.IndexApi(client).bulk("\n".join(map(json.dumps, lines)))
        assert (reply.errors, reply.items[0]["bulk"]["created"]) == (False, 3)
        yield client


def test_writes(client):
    index = manticore.IndexApi(client)
    added = index.insert(manticore.InsertDocumentRequest(table="t", doc={"title": "fan"}))
    assert (added.table, added.created, added.result, added.status) == ("t", True, "created", 201)
    replaced = index.replace({"table": "t", "id": added.id, "doc": {"price": 9.5}})
    assert (replaced.id, replaced.created, replaced.result) == (added.id, False, "updated")
    assert index.update({"table": "t", "id": 1, "doc": {"title": "new"}}).result == "updated"
    assert index.update({"table": "t", "id": 9, "doc": {"price": 1}}).result == "noop"
    acme = manticore.QueryFilter(equals={"brand": "acme"})
    change = manticore.UpdateDocumentRequest(table="t", doc={"price": 7}, query=acme)
    assert index.update(change).updated == 2
    assert index.partial_replace("t", 2, {"doc": {"title": "newer"}}).updated == 1
    assert index.delete({"table": "t", "id": added.id}).found
    assert index.delete({"table": "t", "id": added.id}).result == "not found"
    assert index.delete({"table": "t", "query": {"match": {"*": "flail"}}}).deleted == 1
    (result,) = manticore.UtilsApi(client).sql("SELECT title, price FROM t").actual_instance
    assert result["data"] == [{"title": "new", "price": 7}, {"title": "newer", "price": 7}]

    with pytest.raises(ApiException) as caught:
        index.insert({"table": "t", "id": 1, "doc": {}})
    assert caught.value.status == 409
    error = manticore.ErrorResponse.from_json(caught.value.body).error.actual_instance
    assert (error.reason, error.table) == ("duplicate id '1'", "t")


def test_a_search_built_of_models(client):
    must = [
        manticore.QueryFilter(match={"title": manticore.Match(query="red sieve", operator="or")}),
        manticore.QueryFilter(range={"price": manticore.RangeFilter(gte=2)}),
    ]
    request = manticore.SearchRequest(
        table="t",
        query=manticore.SearchQuery(bool=manticore.BoolFilter(must=must)),
        sort=[{"price": "desc"}],
        source=manticore.SourceRules(includes=["title", "twice"]),
        expressions={"twice": "price * 2"},
        highlight=manticore.Highlight(pre_tags="<em>", after_match="</em>"),
        aggs={"brands": manticore.Aggregation(terms=manticore.AggTerms(field="brand", size=5))},
        options={"ranker": "okapi"},
        limit=1,
    )
    reply = manticore.SearchApi(client).search(request)
    assert (reply.timed_out, reply.hits.total, reply.hits.total_relation) == (False, 2, "eq")
    (hit,) = reply.hits.hits
    assert (hit.id, hit.source) == (3, {"title": "red flail", "twice": 6})
    assert hit.score > 0 and hit.highlight == {"title": ["<em>red</em> flail"]}
    counts = [{"key": "acme", "doc_count": 1}, {"key": "bolt", "doc_count": 1}]
    assert reply.aggregations["brands"].buckets == counts


def test_vector_and_hybrid_searches(client):
    def search(**parts):
        return manticore.SearchApi(client).search({"table": "t"} | parts).hits.hits

    near = manticore.Knn(field="v", k=2, query_vector=[0.5, 0], rescore=True)
    assert [(hit.id, hit.knn_dist) for hit in search(knn=near)] == [(1, 0.25), (2, 2.25)]
    assert [hit.id for hit in search(knn={"field": "v", "doc_id": 3})] == [2, 1]
    fused = search(knn=near, query={"query_string": "blue"}, options={"fusion_method": "rrf"})
    assert [hit.id for hit in fused] == [2, 1]


def test_sql_as_a_search_and_errors(client):
    utils = manticore.UtilsApi(client)
    reply = utils.sql("SELECT id, brand FROM t WHERE MATCH('flail')", raw_response=False)
    assert reply.actual_instance.hits["hits"][0]["_source"] == {"brand": "bolt"}
    with pytest.raises(ApiException, match="there is no column 'nope'"):
        utils.sql("SELECT nope FROM t")
