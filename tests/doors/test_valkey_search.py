"""FT.CREATE, FT.SEARCH and FT.INFO."""

import json
import random

import numpy as np
import pymysql
import pytest

from resp import Resp, blob, pairs
from serving import wait_until

WORDS = ["wheat", "chaff", "sieve", "flail", "barn"]
TAGS = ["red", "sky blue", "Green", "a-1"]


def vector_field(dimension, metric="L2", algorithm="HNSW", kind="FLOAT32"):
    return f"VECTOR {algorithm} 6 TYPE {kind} DIM {dimension} DISTANCE_METRIC {metric}"


def draw_fields(draw):
    fields = {
        "t": " , ".join(draw.sample(TAGS, draw.choice([1, 1, 2]))),
        "n": draw.choice([*range(-3, 6), "inf", "-inf"]),
        "w": " ".join(draw.choices(WORDS, k=3)),
        "x": draw.choice(WORDS),
        "v": blob(draw.randrange(9), draw.randrange(9)),
    }
    return dict(draw.sample(list(fields.items()), draw.choice([1, 3, 5, 5])))


def draw_query(draw, depth):
    """A query, and its meaning as a test of a key's fields."""
    kind = draw.randrange(10 if depth else 7)
    word, other = draw.choices(WORDS, k=2)
    low, tags = draw.randrange(-3, 6), [tag.lower() for tag in draw.sample(TAGS, 2)]

    def tags_of(key):
        return [tag.strip().lower() for tag in key.get("t", "").split(",")]

    leaves = [
        (word, lambda key: word in key.get("w", "") + key.get("x", "")),
        (f'@w:"{word} {other}"', lambda key: f"{word} {other}" in key.get("w", "")),
        (f"@t:{{{' | '.join(tags)}}}", lambda key: bool(set(tags) & set(tags_of(key)))),
        (f"@t:{{{tags[0][:2]}*}}", lambda key: tags[0] in tags_of(key)),
        (f"@n:[({low} +inf]", lambda key: float(key.get("n", "nan")) > low),
        ("ismissing(@x)", lambda key: "x" not in key),
        (
            "@v:[VECTOR_RANGE 20 $q]",
            lambda key: "v" in key and (np.frombuffer(key["v"], "f4") ** 2).sum() <= 20,
        ),
    ]
    if kind < 7:
        return leaves[kind]
    (left, one), (right, two) = draw_query(draw, depth - 1), draw_query(draw, depth - 1)
    return [
        (f"-({left})", lambda key: not one(key)),
        (f"({left} {right})", lambda key: one(key) and two(key)),
        (f"({left} | {right})", lambda key: one(key) or two(key)),
    ][kind - 7]


@pytest.mark.parametrize("seed", range(2))
def test_random_queries_find_what_a_plain_test_does(serve, seed):
    draw = random.Random(seed)
    keys = {}
    server = serve("--durability=second")
    db = server.connect()
    with Resp(server.valkey_port) as kv:
        kv(
            f"FT.CREATE i SCHEMA t TAG n NUMERIC w TEXT x TEXT"
            f" v {vector_field(2, algorithm='FLAT')}"
        )
        for turn in range(6):
            for _ in range(150):
                name, fields = f"k{draw.randrange(200)}", draw_fields(draw)
                kv("HSET", name, *[each for pair in fields.items() for each in pair])
                keys.setdefault(name, {}).update(fields)
            gone = draw.choice(list(keys))
            assert kv("DEL", gone) == 1 and keys.pop(gone)
            for _ in range(60):
                query, test = draw_query(draw, 3)
                wanted = sorted(name for name, fields in keys.items() if test(fields))
                assert sorted(kv.keys("i", query, "PARAMS 2 q", blob(0, 0))) == wanted, query
                assert kv(
                    "FT.SEARCH i", query, "LIMIT", 1, 2, "WITHSCORES", "PARAMS", 2, "q", blob(0, 0)
                )[0] == len(wanted)
                near = [name for name in wanted if "v" in keys[name]]
                near.sort(key=lambda name: (np.frombuffer(keys[name]["v"], "f4") ** 2).sum())
                assert (
                    kv.keys("i", f"({query})=>[KNN 5 @v $q]", "PARAMS 2 q", blob(0, 0)) == near[:5]
                ), query
            info = kv.index_info("i")
            assert (info["num_docs"], info["num_records"]) == (
                len(keys),
                sum(map(len, keys.values())),
            )
            if turn % 2 == 0:
                db.rows("FLUSH RAMCHUNK i")


def test_the_text_grammar(kv):
    kv("FT.CREATE i SCHEMA h TEXT WEIGHT 5 b TEXT t TAG")
    texts = [
        "king of the hill",
        "hill of a king",
        "running runners",
        "wi-fi router",
        "Éclair au café",
        "the king rode up a long hill",
    ]
    kv.pipeline(
        [("HSET", i, "b", text, "t", "x") for i, text in enumerate(texts)]
        + [("HSET", 6, "h", "king")]
    )
    for (query, options), found in {
        ('"king of the hill"', ""): "0",
        ("king hill", ""): "015",
        ("king hill", "SLOP 2"): "01",
        ("king hill", "SLOP 2 INORDER"): "0",
        ("king hill", "INORDER"): "05",
        ("king hill @t:{x}", "SLOP 1"): "",
        ("(hill king)=>{$slop: 4; $inorder: true}", ""): "1",
        ("runs", ""): "2",
        ("runs", "VERBATIM"): "",
        ("runn*", ""): "2",
        ("*ners", ""): "2",
        ("w'r?ut*'", ""): "3",
        ("%ruoter%", ""): "3",
        ("%rooter% | %%kong%%", ""): "01356",
        ("wi-fi", ""): "3",
        ("wi\\-fi - router", ""): "3",
        ("ÉCLAIR", ""): "4",
        ("@h|b:king -hill", ""): "6",
        ("king", "INFIELDS 1 h"): "6",
        ("the @t:{x} rode", ""): "5",
        ("$word", "PARAMS 4 word router unused 1"): "3",
        ("king", "INKEYS 2 1 2"): "1",
    }.items():
        assert "".join(sorted(kv.keys("i", query, options))) == found, (query, options)
    assert kv.keys("i", "king")[0] == "6" and kv.keys("i", "@b:king ~rode")[0] == "5"
    _, _, plain = kv("FT.SEARCH i router NOCONTENT WITHSCORES SCORER BM25STD")
    _, _, boosted = kv("FT.SEARCH i 'router=>{$weight: 3}' NOCONTENT WITHSCORES")
    assert float(boosted) == pytest.approx(3 * float(plain)) and float(plain) > 0
    assert kv("FT.EXPLAINCLI i", "-@b:runs | @t:{a}") == [
        "UNION {",
        "  NOT {",
        "    TEXT @b:{run}",
        "  }",
        "  TAG:@t {a}",
        "}",
    ]


def test_stop_words_and_punctuation_are_set_for_an_index_or_a_field(kv):
    kv("FT.CREATE plain SCHEMA sku TEXT")
    kv("FT.CREATE exact NOSTOPWORDS SCHEMA sku TEXT NOSTEM")
    kv(
        "FT.CREATE both STOPWORDS 1 drill SCHEMA name TEXT"
        " sku TEXT NOSTOPWORDS PUNCTUATION , weight NUMERIC"
    )
    kv.pipeline(
        [("HSET", "a", "sku", "IT-500", "name", "the drill"), ("HSET", "b", "sku", "AT-500")]
    )
    assert kv.keys("plain", "IT\\-500") == ["a", "b"]
    assert (
        kv.keys("exact", "IT\\-500")
        == kv.keys("both", "@sku:IT-500")
        == kv.keys("both", "the")
        == ["a"]
    )
    assert kv.keys("both", "500") == kv.keys("both", "@name:drill") == []


@pytest.mark.parametrize(
    ("metric", "distance"), [("L2", "20"), ("IP", "-2"), ("COSINE", "0.40000000596")]
)
def test_distances_are_valkeys(kv, metric, distance):
    kv(
        f"FT.CREATE i SCHEMA v {vector_field(2, metric)}"
        f" h {vector_field(2, metric, kind='FLOAT16')}"
    )
    kv("HSET a v", blob(3, 4), "h", np.array([3, 4], "f2").tobytes())
    found = kv("FT.SEARCH i '*=>[KNN 3 @v $q]' RETURN 1 __v_score PARAMS 2 q", blob(1, 0))
    assert found == [1, "a", ["__v_score", distance]]
    found = kv(
        "FT.SEARCH i '*=>[KNN 3 @h $q]=>{$yield_distance_as: d}' PARAMS 2 q",
        np.array([1, 0], "f2").tobytes(),
    )
    assert found[2][:2] == ["d", distance]


def test_a_graph_gives_the_nearest_and_a_range_all_within_it(server, kv):
    vectors = np.random.default_rng(1).normal(size=(3000, 16)).astype("f4")
    kv(f"FT.CREATE i SCHEMA n NUMERIC v {vector_field(16)}")
    kv.pipeline([("HSET", i, "n", i, "v", vector.tobytes()) for i, vector in enumerate(vectors)])
    server.connect().rows("OPTIMIZE TABLE i OPTION sync=1")
    info = kv.index_info("i")
    assert (info["segments"], info["graph_backlog"]) == (1, 0)
    distances = (vectors**2).sum(axis=1)
    order = [str(i) for i in np.argsort(distances)]
    origin = blob(*[0] * 16)
    assert len(set(kv.keys("i", "*=>[KNN 10 @v $q]", "PARAMS 2 q", origin)) & set(order[:10])) >= 9
    within = kv.keys("i", "@v:[VECTOR_RANGE $r $q]", "PARAMS 4 r 9 q", origin)
    assert (
        set(within) <= set(order[: (distances <= 9).sum()])
        and len(within) > 0.95 * (distances <= 9).sum()
    )
    # A new number is a patch, and the vector keeps its place in the graph.
    kv("HSET", order[0], "n", -1, "v", vectors[int(order[0])].tobytes())
    assert kv.keys("i", "@n:[-1 -1]=>[KNN 3 @v $q]", "PARAMS 2 q", origin) == order[:1]
    assert dict(server.connect().rows("SHOW TABLE i STATUS"))["ram_documents"] == "0"


def test_replies_have_their_fields_in_order(kv):
    kv("FT.CREATE i SCHEMA price AS p NUMERIC name TAG")
    kv.pipeline(
        [
            ("HSET", "a", "price", "1.50", "name", "b", "more", 1),
            ("HSET", "b", "name", "A"),
            ("HSET", "c", "price", 7, "name", "C"),
        ]
    )
    assert kv("FT.SEARCH i * SORTBY p DESC RETURN 4 p more AS m") == [
        3,
        "c",
        ["p", "7"],
        "a",
        ["p", "1.50", "m", "1"],
        "b",
        [],
    ]
    assert kv("FT.SEARCH i * SORTBY name RETURN 0 LIMIT 1 9") == [3, "a", "c"]
    assert kv("FT.SEARCH i * SORTBY p WITHSORTKEYS NOCONTENT") == [
        3,
        "a",
        "#1.5",
        "c",
        "#7",
        "b",
        "#",
    ]
    assert kv("FT.SEARCH i * LIMIT 0 0") == [3] and kv.keys("i", "@p>=2") == kv.keys(
        "i", "*", "FILTER p (1.5 inf"
    ) == ["c"]


def test_json_is_indexed_and_returned(kv):
    kv(
        "FT.CREATE i ON JSON SCHEMA $.tags AS t TAG $.a.n AS n NUMERIC $.notes[*] AS w TEXT"
        f" $.v AS v {vector_field(2)}"
    )
    document = {"tags": ["x y", True], "a": {"n": 2}, "notes": ["wheat", "chaff"], "v": [1, 2.5]}
    kv.pipeline(
        [
            ("JSON.SET", "k", "$", json.dumps(document)),
            ("HSET", "hash", "t", "true"),
            ("JSON.SET", "s", "$", '{"v":"[9, 9]"}'),
        ]
    )
    total, name, (dollar, text) = kv("FT.SEARCH i", "@t:{true} @t:{x y} chaff @n:[2 2]")
    assert (total, name, dollar, json.loads(text)) == (1, "k", "$", document)
    assert kv("FT.SEARCH i chaff RETURN 5 n $.notes[0] AS first v")[2] == [
        "n",
        "2",
        "first",
        "wheat",
        "v",
        "[1,2.5]",
    ]
    assert kv.keys("i", "*=>[KNN 2 @v $q]", "PARAMS 2 q", blob(8, 8)) == ["s", "k"]
    kv("JSON.NUMINCRBY k $.a.n 1")
    assert kv.keys("i", "@n:[3 3]") == ["k"]


def test_an_index_follows_its_keys(kv):
    kv("FT.CREATE i PREFIX 2 d: d:x SCHEMA t TAG")
    for line, found in [
        ("HSET d:x1 t a", "d:x1"),
        ("COPY d:x1 d:2", "d:2 d:x1"),
        ("RENAME d:x1 e:1", "d:2"),
        ("SET d:2 text", ""),
        ("RENAME e:1 d:2", "d:2"),
        ("HDEL d:2 t", ""),
        ("HSET d:3 t a", "d:3"),
        ("MOVE d:3 1", ""),
    ]:
        kv(line)
        assert kv.keys("i", "@t:{a}") == found.split(), line
    commands = [
        "MULTI",
        "HSET d:4 t a",
        "FT.SEARCH i @t:{a} NOCONTENT",
        "DEL d:4",
        "HSET d:5 t a",
        "FT.SEARCH i @t:{a}",
        "EXEC",
    ]
    assert kv.pipeline([line.split() for line in commands])[-1] == [
        1,
        [1, "d:4"],
        1,
        1,
        [1, "d:5", ["t", "a"]],
    ]
    kv("SWAPDB 0 2")
    assert kv("FT._LIST") == [] and kv("SELECT 2") and kv.keys("i", "*") == ["d:5"]
    assert kv("FT.DROPINDEX i", "") == "OK" and kv("EXISTS d:5") == 1


def test_a_search_waits_for_the_backfill_while_writes_go_on(kv):
    kv.pipeline([("HSET", f"k{i}", "n", i) for i in range(20_000)])
    commands = [
        "FT.CREATE i SCHEMA n NUMERIC",
        "FT.CREATE none SKIPINITIALSCAN SCHEMA n NUMERIC",
        "DEL k1",
        "HSET k2 n -1",
        "HSET k3 other 1",
    ]
    kv.pipeline([line.split() for line in commands])
    assert kv("FT.SEARCH i '@n:[0 inf]' LIMIT 0 0") == [19_998]
    assert kv.keys("none", "*") == ["k2", "k3"]
    info = kv.index_info("i")
    assert (info["state"], info["backfill_in_progress"], info["num_docs"]) == ("ready", "0", 19_999)
    _, info, search = kv.pipeline(
        [
            ("MULTI",),
            ("FT.CREATE", "j", "SCHEMA", "n", "TAG"),
            ("FT.INFO", "j"),
            ("FT.SEARCH", "j", "*"),
            ("EXEC",),
        ]
    )[-1]
    assert pairs(info)["state"] == "backfill_in_progress" and "still being filled" in search


def test_a_field_that_does_not_parse_is_counted_and_left_out(kv):
    kv(f"FT.CREATE i SCHEMA t TAG n NUMERIC w TEXT v {vector_field(2)}")
    for count, (field, value, cause) in enumerate(
        [
            ("n", "12 apples", "12 apples"),
            ("n", "nan", "nan"),
            ("w", b"\xff", "UTF-8"),
            ("v", blob(1), "size (4)"),
            ("v", blob(1, float("nan")), "NaN"),
        ],
        1,
    ):
        kv("HSET k t x", field, value)
        info = kv.index_info("i")
        assert (info["hash_indexing_failures"], info["last_indexing_error_key"]) == (
            str(count),
            "k",
        )
        assert (
            f"field '{field}'" in info["last_indexing_error"]
            and cause in info["last_indexing_error"]
        )
        assert kv.keys("i", f"@t:{{x}} ismissing(@{field})") == ["k"]


def test_the_counters_count_what_was_indexed(kv):
    kv(f"FT.CREATE a PREFIX 1 d: SCHEMA t TAG n NUMERIC v {vector_field(2)}")
    kv("FT.CREATE b PREFIX 1 d: SCHEMA w TEXT")
    kv("FT.CREATE elsewhere PREFIX 1 e: SCHEMA t TAG")
    assert "search_ingest_hash_keys" not in kv.info("search")
    kv("CONFIG SET search.info-developer-visible yes")

    def counts():
        info = kv.info("search")
        names = ["hash_keys", "field_tag", "field_numeric", "field_text", "field_vector"]
        return [int(info[f"search_ingest_{name}"]) for name in names]

    kv("HSET d:1 t x n 1 w word v", blob(1, 2))
    assert counts() == [2, 1, 1, 1, 1]
    kv("HSET d:1 t x n 2 w word v", blob(1, 2))
    assert counts() == [4, 1, 2, 1, 1]
    kv("DEL d:1")
    assert counts() == [6, 1, 2, 1, 1]
    infos = [kv.index_info(name) for name in ("a", "b", "elsewhere")]
    assert [info["indexed_writes"] for info in infos] == [3, 2, 0]
    assert [info["mutation_queue_size"] for info in infos] == ["0"] * 3
    assert (
        float(infos[0]["cpu_per_write_us"])
        > float(pairs(infos[0]["cpu_per_write_us_by_field"])["v"])
        > 0
    )
    search = wait_until(lambda: kv.info("search"))
    assert (
        search["search_writer_queue_size"] == "0"
        and 0 < float(search["search_estimated_write_headroom_percent"]) <= 100
    )


def test_an_index_is_a_table_that_sql_only_reads(server, kv, db):
    db.rows("CREATE TABLE taken (n BIGINT)")
    kv(f"FT.CREATE shop SCHEMA t TAG n NUMERIC w TEXT v {vector_field(2)}")
    kv("FT.CREATE taken SCHEMA t TAG")
    kv("HSET a t x n 1.5 w", "running wheat", "v", blob(1, 2))
    kv("HSET b t x n 2 v", blob(5, 5))
    assert db.rows("SELECT * FROM shop WHERE MATCH('runs')") == [
        ("a", "x", 1.5, "running wheat", "1.000000,2.000000")
    ]
    assert db.rows("SELECT t, SUM(n) FROM shop GROUP BY t") == [("x", 3.5)]
    assert db.rows("SELECT __key FROM shop WHERE knn(v, 1, (4, 4))") == [("b",)]
    assert db.value(f"SELECT COUNT(*) FROM {kv.index_info('taken')['sql_table']}") == 2
    for statement in (
        "DELETE FROM shop WHERE n = 2",
        "DROP TABLE shop",
        "TRUNCATE TABLE shop",
        "ALTER TABLE shop DROP COLUMN n",
    ):
        assert "FT.CREATE" in db.error(statement)[1]
    assert len(db.rows("SHOW TABLES")) == 3


def test_bad_searches_and_definitions_name_their_cause(kv):
    kv(f"FT.CREATE i SCHEMA t TAG n NUMERIC w TEXT v {vector_field(2)}")
    for line, cause in {
        "FT.INFO none": "not found in database 0 (Unknown index name)",
        "FT.CREATE i SCHEMA t TAG": "Index i in database 0 already exists.",
        "FT.CREATE j SCHEMA": "Missing argument",
        "FT.CREATE j SCHEMA f BLOB": "Invalid field type for field `f`: Unknown argument `BLOB`",
        "FT.CREATE j SCHEMA f GEO": "GEO is not supported",
        "FT.CREATE j FILTER @a>1 SCHEMA f TAG": "FILTER is not supported",
        "FT.CREATE j LANGUAGE klingon SCHEMA f TEXT": "klingon",
        "FT.CREATE j SCHEMA f TAG f TEXT": "Duplicate field",
        "FT.CREATE j ON JSON SCHEMA $.[ TAG": "invalid JSON path",
        f"FT.CREATE j SCHEMA f {vector_field(40000)}": "from 1 to 32768",
        "FT.CREATE j PREFIX 9 a SCHEMA f TAG": "it announces 9",
        "FT.SEARCH i @x:{a}": "`x` is not a field",
        "FT.SEARCH i @n:{a}": "not indexed as a tag field",
        "FT.SEARCH i '@n:[1 x]'": "`x` is not a number",
        "FT.SEARCH i '(a'": "Expected `)`",
        "FT.SEARCH i ''": "Expected a term",
        "FT.SEARCH i " + "(" * 5000: "nested 48 deep",
        "FT.SEARCH i '*=>[KNN 1 @v $q]'": "No such parameter `q`",
        "FT.SEARCH i '*=>[KNN 1 @v $q]' PARAMS 2 q abc": (
            "query vector blob size (3) does not match index's expected size (8)."
        ),
        "FT.SEARCH i * SORTBY x": "Index field `x` does not exist",
        "FT.SEARCH i * HIGHLIGHT": "HIGHLIGHT is not supported",
        "FT.SEARCH i word SCORER TFIDF": "TFIDF",
        "FT.SEARCH i * LIMIT -1 1": "LIMIT",
    }.items():
        assert cause in kv.error(line), line
    assert kv("FT._LIST") == ["i"]


def test_tags_take_wildcards_and_a_field_can_be_asked_for_or_hidden(kv):
    kv("FT.CREATE i SCHEMA g TAG n NUMERIC w TEXT hid TEXT NOINDEX")
    kv("HSET a g Red,[x] n -1 w wheat hid secret")
    kv("HSET b g r*d n 3")
    for query, keys in {
        "@g:{r*d}": "ab",
        "@g:{r\\*d}": "b",
        "@g:{*ED}": "a",
        "@g:{w'?e?'}": "a",
        "@g:{[*}": "a",
        "@w:*": "a",
        "secret": "",
    }.items():
        assert "".join(sorted(kv.keys("i", query))) == keys, query
    assert "NOINDEX" in kv.attempt("FT.SEARCH i @hid:secret")
    assert kv("FT.SEARCH i '@n:[-$a $a]' NOCONTENT PARAMS 2 a 2") == [1, "a"]
    assert len(kv("FT.AGGREGATE i * SORTBY 2 @n DESC MAX 1 LIMIT 0 2")) == 3


def test_sql_neither_copies_an_index_nor_answers_from_half_of_one(kv, db):
    kv.pipeline([("HSET", i, "n", i) for i in range(20000)])
    kv("FT.CREATE i SCHEMA n NUMERIC")
    try:
        assert db.value("SELECT COUNT(*) FROM i") == 20000
    except pymysql.MySQLError as error:
        assert "still being filled" in str(error)
    assert kv("FT.SEARCH i * LIMIT 0 0") == [20000] == [db.value("SELECT COUNT(*) FROM i")]
    assert "FT.CREATE" in db.error("CREATE TABLE copy LIKE i")[1]
