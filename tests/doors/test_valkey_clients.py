"""Real clients, as their own manuals use them."""

import subprocess

import glide_sync as glide
import numpy as np
import pytest
import redis
import valkey
from redis.commands.search import reducers
from redis.commands.search.aggregation import AggregateRequest
from redis.commands.search.field import NumericField, TagField, TextField, VectorField
from redis.commands.search.index_definition import IndexDefinition
from redis.commands.search.query import Query
from redisvl.extensions.cache.llm import SemanticCache
from redisvl.extensions.message_history import MessageHistory
from redisvl.index import SearchIndex
from redisvl.query import (
    AggregateHybridQuery,
    CountQuery,
    FilterQuery,
    TextQuery,
    VectorQuery,
    VectorRangeQuery,
)
from redisvl.query.filter import Num, Tag, Text
from redisvl.utils.vectorize import CustomVectorizer
from valkey.commands.search import field as valkey_fields
from valkey.commands.search.query import Query as ValkeyQuery

from resp import blob, encode
from serving import PATIENCE

TOOLS = [
    ("sieve", "wood", 8, [1, 0]),
    ("flail", "wood", 12, [0, 1]),
    ("winnowing fan", "cloth-bound", 30, [1, 1]),
]


def cli(server, *arguments, **options):
    command = ["redis-cli", "-h", "127.0.0.1", "-p", str(server.valkey_port), *arguments]
    return subprocess.run(
        command, capture_output=True, check=True, timeout=PATIENCE, **options
    ).stdout.decode()


def test_redis_cli(server):
    script = b'FT.CREATE i SCHEMA w TEXT\nHSET k w "wheat and chaff"\nFT.SEARCH i chaff\n'
    assert cli(server, input=script) == "OK\n1\n1\nk\nw\nwheat and chaff\n"
    piped = cli(server, "--pipe", input=b"".join(encode("SET", i, "x" * 2000) for i in range(500)))
    assert "errors: 0, replies: 500" in piped
    assert len(cli(server, "--scan").split()) == 501
    assert cli(server, "-3", "--json", "HGETALL", "k") == '{"w":"wheat and chaff"}\n'


def test_redis_benchmark(server):
    command = [
        "redis-benchmark",
        "-h",
        "127.0.0.1",
        "-p",
        str(server.valkey_port),
        "-q",
        "-n",
        "300",
        "-P",
        "3",
        "-t",
        "ping,set,get,incr,hset",
    ]
    done = subprocess.run(command, capture_output=True, check=True, text=True, timeout=PATIENCE)
    assert done.stderr == "" and done.stdout.count("requests per second") == 6


@pytest.mark.parametrize("protocol", [None, 2, 3])
def test_redis_py(server, protocol):
    client = redis.Redis(
        "127.0.0.1",
        server.valkey_port,
        client_name="mill",
        **({"protocol": protocol} if protocol else {}),
    )
    index = client.ft("tools")
    vector = VectorField(
        "v", "HNSW", {"TYPE": "FLOAT32", "DIM": 2, "DISTANCE_METRIC": "L2", "M": 8}
    )
    index.create_index(
        [TextField("name"), TagField("made"), NumericField("price", sortable=True), vector],
        definition=IndexDefinition(prefix=["t:"]),
    )
    with client.pipeline() as pipeline:
        for i, (name, made, price, v) in enumerate(TOOLS):
            pipeline.hset(
                f"t:{i}", mapping={"name": name, "made": made, "price": price, "v": blob(*v)}
            )
        assert pipeline.execute() == [4, 4, 4]
    query = Query("@made:{wood}=>[KNN 1 @v $q AS d]").return_fields("name", "d").sort_by("d")
    found = index.search(query, {"q": blob(0, 2)})
    totals = index.aggregate(
        AggregateRequest("*").group_by("@made", reducers.sum("@price").alias("s"))
    )
    if protocol == 3:
        assert found["results"][0]["extra_attributes"] == {"d": "1", "name": "flail"}
        assert totals[b"results"][1][b"extra_attributes"] == {b"made": b"wood", b"s": b"20"}
    else:
        assert [(doc.id, doc.name, doc.d) for doc in found.docs] == [("t:1", "flail", "1")]
        assert totals.rows[1] == [b"made", b"wood", b"s", b"20"]
        assert index.search(Query("winnow").with_scores()).docs[0].score > 0
        assert index.info()["num_docs"] == 3
        client.json().set("j", "$", {"n": 1, "list": []})
        assert client.json().numincrby("j", "$.n", 2) == [3]
        assert client.json().type("j", "$.list") == [b"array"]
        assert client.json().get("j") == {"n": 3, "list": []}
    assert "sieve" in str(index.explain("sieves", None)).replace("siev}", "sieve")
    assert client.info()["role"] == "master" and client.client_list()[0]["name"] == "mill"
    assert client.command()["hset"]["arity"] == -4
    index.dropindex(delete_documents=True)
    assert list(client.scan_iter("t:*")) == []


@pytest.mark.parametrize("protocol", [2, 3])
def test_valkey_py(server, protocol):
    client = valkey.Valkey(
        "127.0.0.1", server.valkey_port, protocol=protocol, decode_responses=True
    )
    index = client.ft("tools")
    index.create_index([valkey_fields.TextField("name"), valkey_fields.NumericField("price")])
    client.transaction(
        lambda pipeline: (
            pipeline.multi(),
            pipeline.hset("k", mapping={"name": "sieve", "price": 8}),
        ),
        "k",
    )
    found = index.search(ValkeyQuery("sieve @price:[0 10]"))
    if protocol == 2:
        assert [(doc.id, doc.price) for doc in found.docs] == [("k", "8")] and index.info()[
            "state"
        ] == "ready"
    else:
        assert found == [1, "k", ["name", "sieve", "price", "8"]]
    assert index.dropindex() == "OK" and client.hgetall("k") == {"name": "sieve", "price": "8"}


def test_glide(server):
    address = [glide.NodeAddress("127.0.0.1", server.valkey_port)]
    client = glide.GlideClient.create(
        glide.GlideClientConfiguration(address, request_timeout=PATIENCE * 1000)
    )
    attributes = glide.VectorFieldAttributesHnsw(
        2, glide.DistanceMetricType.L2, glide.VectorType.FLOAT32
    )
    schema = [
        glide.TagField("made"),
        glide.NumericField("price"),
        glide.TextField("name"),
        glide.VectorField("v", glide.VectorAlgorithm.HNSW, attributes),
    ]
    assert (
        glide.ft.create(client, "tools", schema, glide.FtCreateOptions(glide.DataType.HASH, ["t:"]))
        == "OK"
    )
    batch = glide.Batch(is_atomic=True)
    for i, (name, made, price, v) in enumerate(TOOLS):
        batch.hset(f"t:{i}", {"name": name, "made": made, "price": str(price), "v": blob(*v)})
    assert client.exec(batch, raise_on_error=True) == [4, 4, 4]
    options = glide.FtSearchOptions(
        params={"q": blob(0, 2)},
        return_fields=[glide.ReturnField("name"), glide.ReturnField("__v_score")],
    )
    found = glide.ft.search(client, "tools", "@made:{wood}=>[KNN 1 @v $q]", options)
    assert found == [1, {b"t:1": {b"__v_score": b"1", b"name": b"flail"}}]
    steps = [glide.FtAggregateGroupBy(["@made"], [glide.FtAggregateReducer("COUNT", [], "n")])]
    assert glide.ft.aggregate(client, "tools", "*", glide.FtAggregateOptions(clauses=steps))[1] == {
        b"made": b"wood",
        b"n": b"2",
    }
    assert glide.ft.info(client, "tools")[b"num_docs"] == 3 and glide.ft.list(client) == [b"tools"]
    assert glide.ft.dropindex(client, "tools") == "OK"
    with pytest.raises(glide.RequestError, match="not found"):
        glide.ft.info(client, "tools")
    client.close()


@pytest.mark.parametrize("storage", ["hash", "json"])
@pytest.mark.parametrize("options", ["", "?protocol=2"])
def test_redisvl_indexes_and_queries(server, storage, options):
    url = f"redis://127.0.0.1:{server.valkey_port}{options}"
    fields = [
        {"name": "name", "type": "text"},
        {"name": "made", "type": "tag", "attrs": {"index_missing": True}},
        {"name": "price", "type": "numeric", "attrs": {"sortable": True}},
        {
            "name": "v",
            "type": "vector",
            "attrs": {"dims": 2, "algorithm": "hnsw", "distance_metric": "cosine"},
        },
    ]
    schema = {"index": {"name": "tools", "prefix": "t", "storage_type": storage}, "fields": fields}
    index = SearchIndex.from_dict(schema, redis_url=url)
    assert not index.exists()
    index.create(overwrite=True, drop=True)
    rows = [
        {"name": name, "made": made, "price": price, "v": blob(*v) if storage == "hash" else v}
        for name, made, price, v in TOOLS
    ]
    index.load([*rows, {"name": "bare", "price": 1}], id_field="price", ttl=900)

    def names(query):
        return [row["name"] for row in index.query(query)]

    shown = {"return_fields": ["name"]}
    assert names(VectorQuery([1, 0.1], "v", **shown)) == ["sieve", "winnowing fan", "flail"]
    assert names(
        VectorQuery(
            [1, 0.1],
            "v",
            filter_expression=(Tag("made") == "cloth-bound") | (Num("price") > 10),
            **shown,
        )
    ) == ["winnowing fan", "flail"]
    assert names(
        VectorRangeQuery(
            [1, 0], "v", distance_threshold=0.5, filter_expression=Num("price") != 8, **shown
        )
    ) == ["winnowing fan"]
    assert names(
        FilterQuery(Tag("made").is_missing() | (Text("name") % "fla*"), sort_by="price", **shown)
    ) == ["bare", "flail"]
    assert index.query(CountQuery(Text("name") == "winnowing fan")) == 1
    best, other = index.query(TextQuery("sieve or fan", {"name": 2.0}, stopwords=None, **shown))
    assert (best["name"], other["name"]) == ("sieve", "winnowing fan") and best["score"] > other[
        "score"
    ] > 0
    assert names(
        AggregateHybridQuery("flail", "name", [1, 0], "v", alpha=0.5, stopwords=None, **shown)
    ) == ["flail", "sieve", "winnowing fan"]
    assert [len(page) for page in index.paginate(FilterQuery(**shown), page_size=3)] == [3, 1]
    again = SearchIndex.from_existing("tools", redis_url=url)
    assert {name: field.type for name, field in again.schema.fields.items()} == {
        field["name"]: field["type"] for field in fields
    }
    assert again.schema.fields["v"].attrs.dims == 2 and again.clear() == 4
    index.delete()
    assert index.listall() == []


def test_redisvl_caches_and_remembers(server):
    url = f"redis://127.0.0.1:{server.valkey_port}"

    def letters(text, **_):
        return np.bincount([ord(c) % 32 for c in text.lower()], minlength=32).astype(float).tolist()

    def open_cache():
        return SemanticCache(
            "answers",
            0.05,
            ttl=900,
            vectorizer=CustomVectorizer(letters),
            redis_url=url,
            filterable_fields=[{"name": "user", "type": "tag"}],
        )

    cache = open_cache()
    key = cache.store(
        "What is a flail for?", "Threshing.", metadata={"by": "miller"}, filters={"user": "ann"}
    )
    (hit,) = open_cache().check("what is a flail for", filter_expression=Tag("user") == "ann")
    assert (hit["response"], hit["metadata"]) == ("Threshing.", {"by": "miller"})
    assert (
        cache.check("Why do oxen wear yokes?")
        == cache.check("What is a flail for?", filter_expression=Tag("user") == "bo")
        == []
    )
    cache.update(key, response="Beating sheaves.")
    assert cache.check("What is a flail for?")[0]["response"] == "Beating sheaves."
    cache.clear()
    assert cache.check("What is a flail for?") == []
    history = MessageHistory("chat", redis_url=url)
    history.store("Hello", "Good day")
    assert [message["content"] for message in history.get_recent()] == ["Hello", "Good day"]
