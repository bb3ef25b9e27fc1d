"""/search."""

import json
import operator
import random

import pytest

KNN = "FLOAT_VECTOR knn_type='hnsw' knn_dims='2' hnsw_similarity='l2'"
RRF = {"fusion_method": "rrf"}
WORDS = ["ant", "bee", "cow", "doe", "elk"]


@pytest.fixture
def shop(web):
    web.sql(
        f"""CREATE TABLE t (title TEXT, body TEXT, brand STRING, price FLOAT, tags MULTI, j JSON,
                            v {KNN}, w {KNN});
        INSERT INTO t VALUES
          (1, 'red sieve', 'sifts <fine> wheat', 'acme', 10, (1,2), '{{"c":"red"}}', (1,0), (0,5)),
          (2, 'blue sieve', 'sifts rye, MAYBE', 'acme', 20, (2), '{{"c":"blue"}}', (2,0), (0,4)),
          (3, 'red flail', 'beats wheat', 'bolt', 30, (3,9), '{{"s":[7,8]}}', (3,0), (0,3)),
          (4, 'fan IT-500', 'blows chaff', 'core', 40, (), NULL, (4,0), (0,2)),
          (5, 'sieve red', 'spare', 'bolt', 50, (1), NULL, (5,0), (0,1))"""
    )
    return web


def match(words, field="*", **more):
    return {"match": {field: {"query": words} | more if more else words}}


def buckets(reply, name="a"):
    return [(one["key"], one["doc_count"]) for one in reply["aggregations"][name]["buckets"]]


def test_each_kind_of_query(shop):
    for query, ids in [
        ({}, [1, 2, 3, 4, 5]),
        ({"match_all": {}}, [1, 2, 3, 4, 5]),
        (match(""), [1, 2, 3, 4, 5]),
        (match("flail rye"), [2, 3]),
        (match("flail|rye"), [2, 3]),
        (match("red sieve", operator="and"), [1, 5]),
        (match("wheat blue", "title"), [2]),
        (match("wheat blue", "!title"), [1, 3]),
        (match("wheat blue", "title, body"), [1, 2, 3]),
        (match("fla*"), [3]),
        (match("IT-500"), [4]),
        (match(500), [4]),
        (match("rye MAYBE", operator="and"), [2]),
        (match('-flail ") @nope ( \\'), [3]),
        (match("?! -"), []),
        ({"match_phrase": {"title": "red sieve"}}, [1]),
        ({"match_phrase": {"title": 'red" (sieve'}}, [1]),
        ({"query_string": "@title red -flail"}, [1, 5]),
        ({"equals": {"brand": "ACME"}}, [1, 2]),
        ({"equals": {"brand": "' OR TRUE #"}}, []),
        ({"equals": {"j.c": "red"}}, [1]),
        ({"equals": {"j.s[1]": 8}}, [3]),
        ({"equals": {"j": None}}, [4, 5]),
        ({"equals": {"all(tags)": 2}}, [2]),
        ({"in": {"any(tags)": [1, 9]}}, [1, 3, 5]),
        ({"in": {"brand": ["bolt", "core"]}}, [3, 4, 5]),
        ({"in": {"price": [10, 20.0]}}, [1, 2]),
        ({"in": {"id": list(range(4, 70_000))}}, [4, 5]),
        ({"in": {"id": []}}, []),
        ({"range": {"price": {"gt": 10, "lte": 30}}}, [2, 3]),
        ({"range": {"tags": {"gte": 4, "lte": 8}}}, []),
        ({"bool": {"must_not": {"equals": {"j.c": "red"}}}}, [2, 3, 4, 5]),
        ({"bool": {"must_not": [match("red"), match("blue")]}}, [4]),
    ]:
        assert sorted(shop.ids(query)) == ids, query


def random_query(generator, depth, kinds):
    """A query, and the same as a test of a row. Only `must` may join the two `kinds`."""
    if depth == 0 or generator.random() < 0.25:
        if generator.choice(kinds) == "text":
            words, join = generator.sample(WORDS, 2), generator.choice([any, all])
            query = match(" ".join(words), "f", operator="or" if join is any else "and")
            return query, lambda row: join(word in row["f"].split() for word in words)
        name, bound = generator.choice(["gt", "lt"]), generator.randrange(10)
        test = getattr(operator, name)
        query = {"range": {"n": {name: bound}}}
        return query, lambda row: row["n"] is not None and test(row["n"], bound)
    one = [generator.choice(kinds)]
    parts = {
        key: [random_query(generator, depth - 1, own) for _ in range(generator.randrange(3))]
        for key, own in [("must", kinds), ("should", one), ("must_not", one)]
    }

    def passes(row):
        must, should, must_not = ([test(row) for _, test in tests] for tests in parts.values())
        return all(must) and not any(must_not) and (bool(must) or not should or any(should))

    return {"bool": {key: [query for query, _ in given] for key, given in parts.items()}}, passes


def test_random_bool_queries_agree_with_a_model(web):
    generator = random.Random(1)
    web.sql("CREATE TABLE t (f TEXT, n INT)")
    rows = [
        {"id": i, "f": " ".join(generator.sample(WORDS, i % 4)), "n": i % 11 or None}
        for i in range(1, 61)
    ]
    web.ok("/bulk", "\n".join(json.dumps({"insert": {"table": "t", "doc": row}}) for row in rows))
    sizes = set()
    for _ in range(400):
        query, passes = random_query(generator, 3, ["text", "filter"])
        expected = [row["id"] for row in rows if passes(row)]
        assert sorted(web.ids(query, limit=60)) == expected, query
        sizes.add(len(expected))
    assert len(sizes) > 30


def test_should_beside_must_ranks_and_does_not_choose(shop):
    blue, cheap = match("blue"), {"range": {"price": {"lt": 15}}}
    assert shop.ids({"bool": {"must": match("sieve"), "should": match("sieve blue")}})[0] == 2
    assert shop.ids({"bool": {"filter": {"equals": {"brand": "acme"}}, "should": blue}}) == [2, 1]
    both = {"must": match("sieve"), "should": cheap}
    reply = shop.search(query={"bool": both})
    assert reply["hits"]["total"] == 3 and "minimum_should_match" in reply["warning"]["reason"]
    assert shop.ids({"bool": both | {"minimum_should_match": 1}}) == [1]


def test_scores_and_options_are_those_of_sql(shop):
    for options, clause in [
        ({}, "ranker=proximity_bm25"),
        ({"ranker": "bm25", "field_weights": {"body": 9}}, "ranker=bm25, field_weights=(body=9)"),
        ({"ranker": "okapi"}, "ranker=okapi"),
    ]:
        rows = shop.rows(f"SELECT id, weight() FROM t WHERE MATCH('red|wheat') OPTION {clause}")
        scale = 1000 if "okapi" in clause else 1
        hits = shop.hits(query=match("red wheat"), options=options)
        assert [(h["_id"], h["_score"]) for h in hits] == [(i, round(w * scale)) for i, w in rows]
    assert shop.ids(match("flial"), options={"fuzzy": True}) == []
    assert shop.ids(match("flaim"), options={"fuzzy": True}) == [3]
    assert shop.ids(match("rye flail", boost=2.5)) == shop.ids({"query_string": "rye|flail"})


def test_sorting_paging_and_totals(shop):
    assert shop.ids(sort=[{"brand": "desc"}, "price"]) == [4, 3, 5, 1, 2]
    assert shop.ids(sort={"tags": {"order": "desc", "mode": "max"}}) == [3, 1, 2, 5, 4]
    assert shop.ids(match("sieve blue"), sort=["_score", {"id": "desc"}]) == [2, 5, 1]
    assert shop.ids(sort="x", expressions={"x": "-price -- a comment"}, _source=False)[0] == 5
    assert shop.ids(limit=2, offset=1) == shop.ids(**{"size": 2, "from": 1}) == [2, 3]
    assert shop.ids(limit=9, offset=1, max_matches=3) == [2, 3]
    for query, total in [(None, 5), (match("sieve"), 3), ({"range": {"id": {"gt": 1}}}, 4)]:
        for limit in (0, 1):
            hits = shop.search(query=query, limit=limit)["hits"]
            assert (hits["total"], hits["total_relation"], len(hits["hits"])) == (
                total,
                "eq",
                limit,
            )


def test_source_picks_columns_and_expressions(shop):
    def source(rule, **more):
        return shop.hits(_source=rule, limit=1, **more)[0]["_source"]

    everything = ["title", "body", "brand", "price", "tags", "j", "v", "w"]
    assert list(source(None)) == list(source(True)) == list(source("*")) == everything
    assert source(False) == source([]) == {}
    assert source(["price", "j.c", "id"]) == {"price": 10, "j.c": "red", "id": 1}
    assert list(source({"includes": ["b*", "*i*e"], "excludes": "body"})) == [
        "title",
        "brand",
        "price",
    ]
    assert list(source({"excludes": ["t*", "j"]})) == ["body", "brand", "price", "v", "w"]
    computed = {"expressions": {"Half": "price / 2", "more": "half + 1"}}
    assert list(source(None, **computed)) == [*everything, "Half", "more"]
    assert source("more", **computed) == {"more": 6}
    assert source(None, expressions={"price": "price + 1"})["price"] == 11
    assert shop.ids({"range": {"half": {"gt": 20}}}, **computed) == [5]
    assert source("x", script_fields={"x": {"script": {"inline": "id + 1"}}}) == {"x": 2}


def test_knn(shop):
    near = {"field": "v", "query_vector": [0, 0]}
    hits = shop.hits(knn=near | {"k": 2, "ef": 50, "rescore": True, "oversampling": 2})
    assert [(hit["_id"], hit["_knn_dist"]) for hit in hits] == [(1, 1), (2, 4)]
    assert "@knn_dist" not in hits[0]["_source"]
    assert shop.ids(knn={"field": "v", "query": [9, 0]}, limit=2, offset=1) == [4, 3]
    assert shop.ids(knn=near | {"k": 1, "filter": {"equals": {"brand": "bolt"}}}) == [3]
    assert shop.ids(match("sieve"), knn=near | {"k": 2, "filter": match("red")}) == [1, 5]
    assert shop.ids({"range": {"_knn_dist": {"lt": 5}}}, knn=near) == [1, 2]
    assert shop.search(knn=near | {"k": 4}, limit=1)["hits"]["total"] == 4


def test_known_faults(shop):
    """Reports 4534 and 877 of Manticore's tracker."""
    assert shop.ids(knn={"field": "v", "doc_id": 1, "k": 5}, limit=2, offset=1) == [3, 4]
    shop.sql("CREATE TABLE u (f TEXT); INSERT INTO u VALUES (1,'tea'), (2,'milk'), (3,'juice')")
    assert shop.ids({"query_string": "juice -tea -milk"}, table="u") == [3]


def test_fusion_sums_reciprocal_ranks(shop):
    legs = [
        {"field": "v", "query_vector": [0, 0], "k": 2, "name": "near"},
        {"field": "w", "query_vector": [0, 0], "k": 1},
    ]
    options = RRF | {"rank_constant": 10, "fusion_weights": {"query": 3, "near": 2}}
    hits = shop.hits(query=match("flail"), knn=legs, options=options)
    scores = [(hit["_id"], pytest.approx(hit["_hybrid_score"])) for hit in hits]
    assert scores == [(3, 3 / 11), (1, 2 / 11), (2, 2 / 12), (5, 1 / 11)]
    query = {"bool": {"must": [match("sieve"), {"equals": {"brand": "bolt"}}]}}
    reply = shop.search(query=query, knn=legs, options=RRF, limit=1)["hits"]
    assert ([hit["_id"] for hit in reply["hits"]], reply["total"]) == ([5], 2)
    aggs = {"a": {"terms": {"field": "brand"}}, "b": {"sum": {"field": "price"}}}
    reply = shop.search(
        query=match("fan"), knn=legs[0], options=RRF | {"window_size": 5}, aggs=aggs
    )
    assert buckets(reply) == [("acme", 2), ("core", 1)]
    assert reply["aggregations"]["b"] == {"value": 70}


def test_aggregations(shop):
    def of(aggregation, **more):
        return shop.search(aggs={"a": aggregation}, **{"limit": 0} | more)

    brands = {"terms": {"field": "brand"}}
    assert buckets(of(brands)) == [("acme", 2), ("bolt", 2), ("core", 1)]
    assert buckets(of(brands, query=match("red"))) == [("bolt", 2), ("acme", 1)]
    assert buckets(of(brands, knn={"field": "v", "query": [9, 0], "k": 1})) == [("bolt", 1)]
    assert buckets(of(brands | {"sort": [{"brand": {"order": "desc"}}]}))[0] == ("core", 1)
    assert buckets(of(brands | {"sort": [{"count(*)": "asc"}]}))[0] == ("core", 1)
    assert buckets(of({"terms": {"field": "tags", "size": 2}})) == [(1, 2), (2, 2)]
    assert buckets(of({"terms": {"field": "j.c"}})) == [(None, 3), ("blue", 1), ("red", 1)]
    assert buckets(of({"terms": {"field": "x"}}, expressions={"x": "id DIV 4"})) == [(0, 3), (1, 2)]
    steps = {"field": "price", "interval": 25}
    assert buckets(of({"histogram": steps})) == [(0, 2), (25, 2), (50, 1)]
    keyed = of({"histogram": {"field": "id", "interval": 4, "offset": 1, "keyed": True}})
    assert list(keyed["aggregations"]["a"]["buckets"]) == ["1", "5"]
    ranges = {"field": "price", "ranges": [{"to": 30}, {"from": 20, "to": 45.5}, {"from": 99}]}
    assert buckets(of({"range": ranges})) == [("*-30", 2), ("20-45.5", 3), ("99-*", 0)]
    metrics = {name: {name: {"field": "price"}} for name in ("min", "max", "sum", "avg")}
    reply = shop.search(query=match("sifts"), aggs=metrics | {"a": brands}, limit=1)
    assert [reply["aggregations"][name]["value"] for name in metrics] == [10, 20, 30, 15]
    assert (buckets(reply), reply["hits"]["total"]) == ([("acme", 2)], 2)
    assert of(metrics["min"], query=match("absent"))["aggregations"] == {"a": {"value": None}}


def test_highlights(shop):
    def of(query="fine", **options):
        return shop.hits(query=match(query), highlight=options, limit=1)[0]["highlight"]

    assert of() == {"title": ["red sieve"], "body": ["sifts <<b>fine</b>> wheat"]}
    assert of(no_match_size=0, encoder="html") == {
        "title": [],
        "body": ["sifts &lt;<b>fine</b>&gt; wheat"],
    }
    own = {"fields": ["title"], "highlight_query": match("red"), "pre_tags": "[", "post_tags": "]"}
    assert of(**own) == {"title": ["[red] sieve"]}
    assert shop.hits(highlight={"fields": "title"})[0]["highlight"] == {"title": ["red sieve"]}
    long = "alpha " + "filler " * 100 + "omega ... end"
    shop.ok("/insert", {"table": "t", "doc": {"body": long}})
    snippets = of("alpha omega", fields={"body": {"fragment_size": 60}}, around=1)["body"]
    assert [text.split()[:2] for text in snippets] == [
        ["<b>alpha</b>", "filler"],
        ["filler", "<b>omega</b>"],
    ]
    assert len(of("alpha omega", fields={"body": {"number_of_fragments": 1}})["body"]) == 1


def test_a_bad_search_is_named(shop):
    near = {"field": "v", "query": [0, 0]}
    cheap = {"range": {"price": {"lt": 5}}}
    for parts, why in [
        ({"limit": -1}, "limit: expected a whole number"),
        ({"limt": 1}, "limt: this key is unknown"),
        ({"profile": True}, "profile: it is not supported"),
        ({"query": {"bool": {"must": [{}, {"term": {}}]}}}, "query.bool.must[1].term: expected"),
        ({"query": {"range": {"price": {"from": 1}}}}, "query.range.price.from: this key"),
        ({"query": {"equals": {"price": [1]}}}, "query.equals.price: expected a string"),
        ({"query": {"equals": {"nope": 1}}}, "there is no column 'nope'"),
        ({"query": {"equals": {"id` = 1 OR `id": 1}}}, "there is no column"),
        ({"query": match("a", "brand")}, "there is no text field 'brand'"),
        ({"query": match("a", operator="xor")}, 'query.match.*.operator: expected "and"'),
        ({"query": {"query_string": "red (sieve"}}, "at character 5"),
        ({"query": {"bool": {"must_not": {"query_string": "a) | (b"}}}}, "do not pair up"),
        ({"query": {"bool": {"should": [match("a"), cheap]}}}, "joined only by must"),
        ({"query": match("a"), "options": {"boolean_mode": "or"}}, "lone query_string"),
        ({"options": {"idf": "plain"}}, "OPTION idf is not supported"),
        ({"options": {"cutoff=0 FACET id #": 1}}, "is not supported"),
        ({"expressions": {"x": "1) FROM t #"}}, "expressions.x: ')' at byte 2 is out of place"),
        ({"expressions": {"x": "?"}}, "expressions.x: '?'"),
        ({"expressions": {"x": "1 + * 2"}}, "expressions.x: syntax error"),
        ({"sort": [{"price": "up"}]}, "sort[0].price: expected asc or desc"),
        ({"knn": {"field": "v"}}, 'knn: it needs either "query_vector" or "doc_id"'),
        ({"knn": {"field": "v", "query": "red"}}, "makes no embeddings"),
        ({"knn": {"field": "v", "query": [1, 2, 3]}}, "dimension is 3"),
        ({"knn": {"field": "v", "query": [1, "x"]}}, "value 2 of the list"),
        ({"knn": {"field": "v", "doc_id": 99}}, "does not exist"),
        ({"knn": [near, near]}, "knn: several need"),
        ({"knn": [near, near | {"filter": cheap}], "options": RRF}, "knn[1].filter: the legs"),
        ({"aggs": {"a": {"percentiles": {}}}}, "aggs.a.percentiles: this key"),
        ({"highlight": {"order": "score"}}, "highlight.order: this key"),
    ]:
        assert why in shop.error("/search", {"table": "t"} | parts), parts
    assert "'missing'" in shop.error("/search", {"table": "missing"}, 500)


def test_a_small_request_cannot_grow_without_bound(shop):
    nested = match("red")
    for _ in range(40):
        nested = {"bool": {"must": {}, "should": nested}}
    long = {"expressions": {"x": f"LENGTH('{'x' * 16_000}')"}}
    for parts in [
        {"query": nested},
        long | {"query": {"bool": {"must": [{"equals": {"x": 1}}] * 4000}}},
        long | {"aggs": {"a": {"range": {"field": "x", "ranges": [{}] * 4000}}}},
        {"highlight": {"fields": ["title"] * 4000, "pre_tags": "x" * 16_000}},
    ]:
        assert "limit of 4 MiB" in shop.error("/search", {"table": "t"} | parts)


def test_any_value_in_any_place_gives_json(shop):
    whole = {
        "table": "t",
        "query": {"bool": {"must": [match("red", boost=2), {"in": {"tags": [1, 3]}}]}},
        "knn": [{"field": "v", "query": [0, 0], "k": 3, "name": "n"}],
        "options": RRF | {"window_size": 4, "fusion_weights": {"n": 2}},
        "expressions": {"x": "price * 2"},
        "sort": [{"x": {"order": "desc"}}],
        "_source": {"includes": ["t*"]},
        "highlight": {"fields": {"title": {"limit": 9}}, "pre_tags": "*"},
        "aggs": {
            "a": {"histogram": {"field": "x", "interval": 5, "keyed": True}},
            "b": {"range": {"field": "id", "ranges": [{"from": 1}]}},
        },
        "limit": 2,
        "offset": 0,
    }
    odd = [None, True, -1, 0, 2**63 - 1, 2**64 - 1, 1e300, "", "`\"'\\\0", "v", "j", [], [[]], {}]

    def variants(part):
        yield from odd
        if isinstance(part, dict):
            yield from (part | {key: new} for key in part for new in variants(part[key]))
        if isinstance(part, list):
            for i, item in enumerate(part):
                yield from ([*part[:i], new, *part[i + 1 :]] for new in variants(item))

    shop.ok("/search", whole)
    statuses = {shop.post("/search", json.dumps(one))[0] for one in variants(whole)}
    assert statuses == {200, 400, 500}
