"""Faults that users of other search servers for Valkey and Redis have reported."""

import time

import pytest

from resp import Resp, blob, pairs


@pytest.fixture
def three(kv):
    for line in (
        "FT.CREATE i SCHEMA c TAG n NUMERIC",
        "HSET a c u n 1",
        "HSET b c u n 2",
        "HSET d c w n 7",
    ):
        kv(line)
    return kv


def test_matches_are_sorted_before_they_are_cut(kv):
    kv("FT.CREATE i SCHEMA n NUMERIC")
    kv.pipeline([("HSET", f"k{j}", "n", j) for j in range(1, 201)])
    assert kv("FT.SEARCH i * SORTBY n DESC LIMIT 0 2") == [
        200,
        "k200",
        ["n", "200"],
        "k199",
        ["n", "199"],
    ]


def test_a_field_is_grouped_by_without_a_load(three):
    reply = three("FT.AGGREGATE i * GROUPBY 1 @c REDUCE SUM 1 @n AS s")
    assert reply == [2, ["c", "u", "s", "3"], ["c", "w", "s", "7"]]


def test_the_whole_set_is_aggregated(three):
    assert three("FT.AGGREGATE i * GROUPBY 0 REDUCE COUNT 0 AS k") == [1, ["k", "3"]]


def test_a_parameter_names_the_distance(kv):
    kv("FT.CREATE i SCHEMA v VECTOR FLAT 6 TYPE FLOAT32 DIM 2 DISTANCE_METRIC COSINE")
    kv("HSET a v", blob(3, 4))
    _, _, fields = kv(
        "FT.SEARCH i '*=>[KNN 1 @v $q AS $z]' PARAMS 4 q", blob(1, 0), "z", "dist", "DIALECT", 2
    )
    assert float(pairs(fields)["dist"]) == pytest.approx(0.4)


def test_a_group_follows_a_field(kv):
    for line in ("FT.CREATE i SCHEMA h TEXT b TEXT", "HSET x h owl", "HSET y b fox"):
        kv(line)
    assert kv("FT.SEARCH i '@h:(owl|fox)' NOCONTENT") == [1, "x"]


def test_a_range_has_exponents(kv):
    kv("FT.CREATE i SCHEMA n NUMERIC")
    kv("HSET a n 0.002")
    assert kv("FT.SEARCH i '@n:[1e-3 2.5E+1]' NOCONTENT") == [1, "a"]


def test_flushall_drops_the_indexes_of_every_database(kv):
    for line in (
        "SELECT 2",
        "FT.CREATE i SCHEMA t TAG",
        "HSET a t x",
        "SELECT 0",
        "FLUSHALL",
        "SELECT 2",
    ):
        kv(line)
    assert kv("FT._LIST") == [] and kv("FT.CREATE i SCHEMA t TAG") == "OK"
    assert kv("FT.SEARCH i *") == [0]


def test_a_path_with_many_values_gives_tags(kv):
    kv("FT.CREATE i ON JSON SCHEMA $.p[*].c AS c TAG")
    kv("JSON.SET a $", '{"p":[{"c":"red"},{"c":"sky blue"}]}')
    assert kv("FT.SEARCH i '@c:{sky blue}' NOCONTENT") == [1, "a"]


@pytest.mark.parametrize("count", [1, 9000])
def test_an_index_is_dropped_with_its_documents(kv, count):
    kv("FT.CREATE i PREFIX 1 d: SCHEMA t TAG")
    kv.pipeline([("HSET", f"d:{i}", "t", "x") for i in range(count)])
    kv("HSET e:1 t x")
    assert [kv("FT.DROPINDEX i DD"), kv("KEYS *"), kv("FT._LIST")] == ["OK", ["e:1"], []]


def test_the_last_return_counts(three):
    assert three("FT.SEARCH i @c:{w} RETURN 1 c RETURN 1 n") == [1, "d", ["n", "7"]]


def test_a_key_is_found_until_it_expires(kv):
    for line in ("FT.CREATE i SCHEMA t TAG", "HSET a t x", "EXPIRE a 900"):
        kv(line)
    assert kv("FT.SEARCH i * NOCONTENT") == [1, "a"]
    kv("PEXPIRE a 1")
    time.sleep(0.005)
    assert kv("FT.SEARCH i * NOCONTENT") == [0]


def test_a_stop_word_is_no_error(kv):
    kv("FT.CREATE i SCHEMA b TEXT")
    kv("HSET a b owl")
    assert kv("FT.SEARCH i with|owl NOCONTENT") == [1, "a"]
    assert kv("FT.SEARCH i with") == [0]


@pytest.mark.parametrize(
    ("library", "shape"), [("GlidePy", list), ("valkey-py", list), ("redis-py", dict)]
)
def test_the_shape_of_a_reply_is_the_clients(server, three, library, shape):
    with Resp(server.valkey_port) as client:
        client("HELLO 3")
        client("CLIENT SETINFO LIB-NAME", library)
        for line in ("FT.INFO i", "FT.SEARCH i *", "FT.AGGREGATE i * LOAD 1 n"):
            assert isinstance(client(line), shape)
