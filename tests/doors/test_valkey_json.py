"""JSON documents and their paths."""

import json

import pytest

from resp import Refusal

SHOP = {
    "name": "mill",
    "open": True,
    "tools": [
        {"name": "sieve", "price": 8.5, "tags": ["wood"]},
        {"name": "flail", "price": 12, "tags": [], "worn": True},
        {"name": "fan", "price": 30, "tags": ["wood", "cloth"]},
    ],
    "a b": {"x.y": None},
}


@pytest.fixture
def shop(kv):
    kv("JSON.SET s $", json.dumps(SHOP, indent=2))
    return kv


def test_paths_find_what_they_name(shop):
    for path, found in {
        "$": [SHOP],
        "$.tools[-1].name": ["fan"],
        "$..name": ["mill", "sieve", "flail", "fan"],
        "$.tools[*].tags[0]": ["wood", "wood"],
        "$.tools[0,2].price": [8.5, 30],
        "$.tools[1:].price": [12, 30],
        "$.tools[::-2].price": [30, 8.5],
        "$['a b'][\"x.y\"]": [None],
        "$.tools[0]['name', 'price']": ["sieve", 8.5],
        "$.tools[?(@.price > 8.5 && @.name != 'fan')].name": ["flail"],
        "$.tools[?(@.worn || !(@.price<=12.0))].name": ["flail", "fan"],
        '$.tools[?(@.tags[*] == "cloth")].name': ["fan"],
        "$.tools[?(@.price < $.tools[1].price)].name": ["sieve"],
        "$.nothing[3]": [],
        ".": SHOP,
        "tools[1].price": 12,
        ".name": "mill",
    }.items():
        assert json.loads(shop("JSON.GET s", path)) == found, path
    assert json.loads(shop("JSON.GET s $.name .open")) == {"$.name": ["mill"], ".open": [True]}
    assert (
        shop("JSON.GET s INDENT _ NEWLINE / SPACE ' ' .tools[1]")
        == '{/_"name": "flail",/_"price": 12,/_"tags": [],/_"worn": true/}'
    )
    assert shop("JSON.MGET s none $.name") == ['["mill"]', None]


@pytest.mark.parametrize(
    ("command", "reply", "path", "after"),
    [
        ("SET s $.tools[*].worn false", "OK", "$..worn", [False] * 3),
        ("SET s $.tools[*].worn 0 NX", "OK", "$..worn", [0, True, 0]),
        ("SET s $.new 1 XX", None, "$.new", []),
        ("SET s $.no.parent 1", None, "$.no", []),
        (
            'MERGE s $ \'{"a b":{"x.y":null,"z":{"n":null}},"tools":null}\'',
            "OK",
            "$.*",
            ["mill", True, {"z": {}}],
        ),
        ("MSET s $.n [1] s $.n[0] 2", "OK", "$.n", [[2]]),
        ("DEL s $..name", 4, "$.tools[0]", [{"price": 8.5, "tags": ["wood"]}]),
        ("DEL s $.tools[1:]", 2, "$.tools[*].name", ["sieve"]),
        ("DEL s $..*", 4, "$", [{}]),
        ("CLEAR s $.tools[2].*", 2, "$.tools[2].*", ["fan", 0, []]),
        (
            "NUMINCRBY s $.tools[0:2].* 1.5",
            "[null,10.0,null,null,13.5,null,null]",
            "$..price",
            [10, 13.5, 30],
        ),
        ("NUMMULTBY s .tools[2].price 3", "90", "$..price", [8.5, 12, 90]),
        ("TOGGLE s $.open", [0], "$.open", [False]),
        ("STRAPPEND s $.name '\"\\u00e9\"'", [6], "$.name", ["millé"]),
        ("ARRAPPEND s $..tags 1 2", [3, 2, 4], "$.tools[1].tags", [[1, 2]]),
        (
            "ARRAPPEND s $..[?(@[0])] 7",
            [4, 2, 3],
            "$.tools[2:]",
            [{"name": "fan", "price": 30, "tags": ["wood", "cloth", 7]}, 7],
        ),
        ("ARRINSERT s .tools[2].tags -1 0", 3, "$.tools[2].tags[*]", ["wood", 0, "cloth"]),
        ("ARRPOP s $..tags 9", ['"wood"', None, '"cloth"'], "$..tags", [[], [], ["wood"]]),
        ("ARRTRIM s $.tools 1 1", [1], "$.tools[*].name", ["flail"]),
        ("ARRINDEX s $..tags '\"cloth\"'", [-1, -1, 1], "$", [SHOP]),
        ("ARRLEN s $.*", [None, None, 3, None], "$", [SHOP]),
        ("OBJKEYS s", list(SHOP), "$", [SHOP]),
        ("TYPE s $.tools[:2].price", ["number", "integer"], "$", [SHOP]),
    ],
    ids=lambda value: value.split()[0] if isinstance(value, str) and " s" in value else "",
)
def test_a_command_replies_and_changes_the_document(shop, command, reply, path, after):
    assert shop("JSON." + command) == reply
    assert json.loads(shop("JSON.GET s", path)) == after


def test_bad_json_and_paths_change_nothing(shop):
    shop("SET text 1")
    for command, cause in {
        "SET s $.a {bad": "invalid JSON",
        "SET s $.[ 1": "invalid JSON path",
        "SET s $.name " + "[" * 101 + "]" * 101: "JSON",
        "SET new $.a 1": "at the root",
        "MSET s $.name 1 new $.a 1": "at the root",
        "GET s .nothing": "does not exist",
        "GET text": "WRONGTYPE",
        "ARRAPPEND s .name 1": "expected array but found string",
        "ARRINSERT s $..tags 2 1": "out of bounds",
        "NUMMULTBY s $..price 1e308": "not a number",
        "GET s $" + "[?(@" * 200: "256 steps",
    }.items():
        reply = shop.attempt("JSON." + command)
        assert isinstance(reply, Refusal) and cause in reply, command
    assert json.loads(shop("JSON.GET s")) == SHOP and shop("DBSIZE") == 2
    shop("JSON.SET deep $", "[" * 90 + "]" * 90)
    assert "too many times" in shop.error("JSON.GET deep", "$" + "..*" * 12)


def test_numbers_and_expiry_are_kept(kv):
    kv("JSON.SET k . [0.10000000000000001,18446744073709551615,1e2]")
    kv("EXPIRE k 900")
    kv("JSON.ARRAPPEND k . 1")
    assert kv("JSON.GET k") == "[0.10000000000000001,18446744073709551615,1e2,1]"
    assert kv("TTL k") > 0 and kv("TYPE k") == "ReJSON-RL"
    assert kv("JSON.DEL k") == 1 and kv("JSON.GET k") is None
