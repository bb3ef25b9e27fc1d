"""/insert, /replace, /update, /delete, /bulk and /sql."""

import json
import random
import struct

import pytest

from web import Web


@pytest.fixture
def web(web):
    web.sql("CREATE TABLE t (f TEXT, n INT); CREATE TABLE u (n INT)")
    return web


def insert(key, table="t", **doc):
    return json.dumps({"insert": {"table": table, "id": key, "doc": doc}})


def as_float(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def test_every_type_comes_back_as_it_went_in(web):
    web.sql(
        "CREATE TABLE a (f TEXT, s STRING, n INT, big BIGINT, b BOOL, x FLOAT, d DOUBLE,"
        " at TIMESTAMP, j JSON, m MULTI64, v FLOAT_VECTOR, `odd``name` INT)"
    )
    doc = {
        "f": "".join(map(chr, range(128))) + "小麦 🌾 \u2028",
        "s": "'); DROP TABLE a; -- ?",
        "n": 2**32 - 1,
        "big": -(2**63),
        "b": True,
        "x": 0.5,
        "d": 1 / 3,
        "at": 1_700_000_000,
        "j": {"a": [1, None, True, 'x"y'], "big": 2**64 - 1},
        "m": [-1, 2**63 - 1],
        "v": [0.25, -3.0],
        "odd`name": 1,
    }
    nulls = dict.fromkeys(doc)
    for key, given in enumerate([doc, nulls], 1):
        web.ok("/insert", {"table": "a", "id": key, "doc": given})
    assert [hit["_source"] for hit in web.hits(table="a")] == [doc, nulls]
    web.ok("/update", {"table": "a", "id": 2, "doc": doc})
    assert web.hits(table="a")[1]["_source"] == doc
    loose = {"at": "2023-11-14T22:13:20Z", "j": '{"a": 1}', "n": "7", "s": 1.5, "m": 3, "b": 0}
    web.ok("/replace", {"table": "a", "doc": loose | {"id": 1}})
    (hit,) = web.hits(table="a", limit=1, _source=list(loose))
    assert hit["_source"] == dict(at=1_700_000_000, j={"a": 1}, n=7, s="1.5", m=[3], b=False)


def test_floats_read_back_equal(web):
    generator = random.Random(1)
    doubles = [generator.uniform(-1, 1) * 10.0 ** generator.randint(-37, 15) for _ in range(300)]
    floats = [as_float(number) for number in doubles]
    web.sql("CREATE TABLE a (d DOUBLE, v FLOAT_VECTOR)")
    lines = (insert(i + 1, "a", d=doubles[i], v=[floats[i]]) for i in range(300))
    web.ok("/bulk", "\n".join(lines))
    got = [hit["_source"] for hit in web.hits(table="a", limit=300)]
    assert [row["d"] for row in got] == doubles
    assert [as_float(row["v"][0]) for row in got] == floats


def test_ids_may_be_strings(web):
    web.sql("CREATE TABLE a (id STRING, n INT)")
    assert web.ok("/insert", {"table": "a", "id": "a/b é", "doc": {}})["id"] == "a/b é"
    assert web.ok("/a/_update/a%2Fb%20%C3%A9", {"doc": {"n": 4}}) == {"table": "a", "updated": 1}
    assert web.hits(table="a") == [{"_id": "a/b é", "_score": 1, "_source": {"n": 4}}]


def test_writes_by_query(web):
    web.ok("/bulk", "\n".join(insert(i, f="odd" if i % 2 else "even", n=i) for i in range(1, 31)))
    odd = {"bool": {"must_not": {"match": {"f": "even"}}, "must": {"range": {"n": {"gt": 2}}}}}
    assert web.ok("/update", {"table": "t", "query": odd, "doc": {"n": 0}})["updated"] == 14
    assert web.ok("/delete", {"table": "t", "query": {"equals": {"n": 0}}})["deleted"] == 14
    assert web.ok("/delete", {"table": "t", "id": [1, 2, 3]}) == {"table": "t", "deleted": 2}
    assert web.ok("/delete", {"table": "t", "query": {"match_all": {}}})["deleted"] == 14


@pytest.mark.parametrize(
    "query",
    [
        {},
        {"match": None},
        {"bool": {"must": []}},
        {"match": {"f": " "}},
        {"query_string": ""},
        {"range": {"n": {"gte": None}}},
        {"bool": {"must": {"match_all": {}}, "should": {"equals": {"n": 5}}}},
    ],
)
def test_a_query_that_came_out_empty_deletes_nothing(web, query):
    web.ok("/bulk", insert(1))
    assert web.error("/delete", {"table": "t", "query": query}).startswith("query")
    assert web.ids() == [1]


@pytest.mark.parametrize(
    ("body", "status", "why"),
    [
        (b'{"table":"t","doc":{"f":"caf\xe9"}}', 400, "doc.f: the text is not valid UTF-8"),
        (b'{"table":"t","doc":{"j":[0,{"k":"\xc0"}]}}', 400, "doc.j[1].k: the text is not valid"),
        (b'{"table":"t","doc":{"\xff":1}}', 400, "doc: the text is not valid UTF-8, at byte 21"),
        (r'{"table":"t","doc":{"f":"\ud800"}}', 400, "doc.f: invalid JSON: a string has a bad"),
        ('{"table":"t","doc":{"n":1,}}', 400, "expected a key in double quotes, at byte 27"),
        ('{"table":"t","doc":{"n":NaN}}', 400, "doc.n: invalid JSON: expected a value"),
        ('{"table":"t"', 400, "expected ',' or '}', where the text ends"),
        ("[" * 5000, 400, "nested deeper"),
        ("[]", 400, "the request: expected an object"),
        ({"doc": {}}, 400, 'it needs "table"'),
        ({"table": "t", "index": "u", "doc": {}}, 400, "index: it is given twice"),
        ({"table": "t", "cluster": "c", "doc": {}}, 400, "cluster: this key is unknown"),
        ({"table": "t", "id": 2**63, "doc": {}}, 400, "id: expected a string, or a whole"),
        ({"table": "t", "id": 1, "doc": {"id": 2}}, 400, "doc.id: it differs"),
        ({"table": "t", "doc": {"n": -1}}, 409, "column 'n'"),
        ({"table": "t", "doc": {"n": 1.5}}, 409, "column 'n'"),
        ({"table": "t", "doc": {"nope": 1}}, 409, "there is no column 'nope'"),
        ({"table": "t` (id) VALUES (1) #", "doc": {}}, 409, "table"),
    ],
    ids=lambda given: given[:30] if isinstance(given, str) else "",
)
def test_a_bad_insert_is_named_and_adds_nothing(web, body, status, why):
    assert why in web.error("/insert", body, status)
    assert web.ids() == []


def test_bulk_commits_at_blank_lines_and_changes_of_table(web):
    lines = [
        insert(1, n=1),
        insert(2, n=2) + "\r",
        " \r",
        '{"update":{"table":"t","query":{"range":{"n":{"lt":9}}},"doc":{"n":9}}}',
        '{"delete":{"index":"T","id":1}}',
        '{"replace":{"table":"u","id":7,"doc":{}}}',
    ]
    reply = web.ok("/bulk", "\n".join(lines))
    items = [list(item["bulk"].values()) for item in reply.pop("items")]
    assert items == [
        ["t", 2, 2, 0, 0, "created", 201],
        ["t", 1, 0, 1, 2, "updated", 200],
        ["u", 7, 1, 0, 0, "created", 201],
    ]
    assert reply == {"current_line": 6, "skipped_lines": 0, "errors": False, "error": ""}
    assert web.rows("SELECT id, n FROM t") == [(2, 9)]
    assert "there is no operation" in web.error("/bulk", "\n\n")


@pytest.mark.parametrize(
    ("bad", "why"),
    [
        (b'{"insert":', "invalid JSON"),
        (b'{"upsert":{}}', "insert, replace, update or delete"),
        (b'{"insert":{"table":"t","doc":{"f":"\xff"}}}', "insert.doc.f: the text is not valid"),
        (b'{"insert":{"table":"t","doc":{"n":"many"}}}', "column 'n'"),
        (b'{"insert":{"table":"t","id":100,"doc":{}}}', "duplicate id '100'"),
        (b'{"delete":{"table":"missing","id":1}}', "missing"),
    ],
)
def test_a_bad_line_is_named_with_exactly_what_was_committed(web, bad, why):
    tables = [None, "t", "t", None, "t", "u", "u", "t", "t"]
    good = [insert(i + 1, table).encode() if table else b"" for i, table in enumerate(tables)]
    for at in range(len(good) + 1):
        web.sql("TRUNCATE TABLE t; TRUNCATE TABLE u; INSERT INTO t (id) VALUES (100)")
        status, reply = web.post("/bulk", b"\n".join([*good[:at], bad, *good[at:]]))
        assert (status, reply["errors"], reply["current_line"]) == (500, True, at + 1)
        assert reply["error"].startswith(f"line {at + 1}: ") and why in reply["error"]
        kept = reply["current_line"] - reply["skipped_lines"]
        stored = sorted(web.ids() + web.ids(table="u"))[:-1]
        assert stored == [i + 1 for i in range(kept) if tables[i]]
        assert sum(item["bulk"]["created"] for item in reply["items"]) == len(stored)
        said = f"the lines before {kept + 1} were committed" if stored else "nothing was committed"
        assert said in reply["error"]
        assert at < 4 or stored[:2] == [2, 3]


def test_a_bulk_that_was_acknowledged_survives_a_kill(serve):
    server = serve(data_dir="own")
    web = Web(server)
    web.sql("CREATE TABLE t (f TEXT)")
    web.ok("/bulk", "\n".join(insert(i, f=f"w{i}") for i in range(1, 3001)))
    server.kill()
    assert Web(serve(data_dir="own")).search(limit=0)["hits"]["total"] == 3000


def test_raw_sql_gives_each_result(web):
    created, added, rows, facet, meta = web.sql(
        "CREATE TABLE a (b BOOL, x FLOAT, m MULTI, j JSON);"
        "INSERT INTO a VALUES (1, 1, 0.5, (2,1), '{\"k\": 1}'), (2, 1, NULL, (), NULL);"
        "SELECT * FROM a FACET b; SHOW META"
    )
    assert (created["total"], added) == (0, {"total": 2, "error": "", "warning": ""})
    types = {"id": "long long", "b": "long", "x": "float", "m": "string", "j": "string"}
    assert rows == {
        "columns": [{name: {"type": kind}} for name, kind in types.items()],
        "data": [
            {"id": 1, "b": 1, "x": 0.5, "m": "1,2", "j": '{"k":1}'},
            {"id": 2, "b": 1, "x": None, "m": "", "j": None},
        ],
        "total": 2,
        "error": "",
        "warning": "",
    }
    assert facet["data"] == [{"b": 1, "count(*)": 2}]
    assert {"Variable_name": "total_found", "Value": "2"} in meta["data"]
    assert "its first row was kept" in web.sql("INSERT INTO u VALUES (1,1), (1,2)")[0]["warning"]


def test_sql_may_come_as_a_form(web):
    for path, body in [
        ("/sql", "mode=raw&query=SELECT+%271%2B1%27+a"),
        ("/sql?raw_response=true", "query=SELECT%20'1%2b1'%20a"),
        ("/sql?mode=raw&query=SELECT+'1%2B1'+a", ""),
        ("/sql?mode=raw", "SELECT '1+1' a"),
    ]:
        assert web.ok(path, body)[0]["data"] == [{"a": "1+1"}]


def test_plain_sql_is_one_select_shaped_as_a_search(web):
    web.sql("INSERT INTO t VALUES (1, 'a', 5), (2, 'b', 5)")
    reply = web.ok("/sql", "SELECT * FROM t ORDER BY id DESC LIMIT 1 FACET n")
    hit = {"_id": 2, "_score": 1, "_source": {"f": "b", "n": 5}}
    assert reply["hits"] == {"hits": [hit], "total": 2, "total_relation": "eq"}
    assert reply["aggregations"] == {"n": {"buckets": [{"key": 5, "doc_count": 2}]}}
    for statements in ("DELETE FROM t WHERE TRUE", "SELECT 1; DELETE FROM t WHERE TRUE"):
        assert "mode=raw" in web.error("/sql", statements, 501)
    assert "at line 1, column 8" in web.error("/sql", "SELECT FROM")
    assert "not valid UTF-8" in web.error("/sql", b"SELECT \xff")
    assert "missing" in web.error("/sql", "SELECT * FROM missing", 500)
    assert web.ids() == [1, 2]


def test_nothing_of_a_session_outlives_its_request(web):
    raw = "/sql?mode=raw"
    why = web.error(
        raw, "INSERT INTO u VALUES (1,1); INSERT INTO u VALUES (1,1); DROP TABLE u", 409
    )
    assert why == "statement 2: duplicate id '1'; 1 statement before it ran"
    assert "was rolled back" in web.error(raw, "BEGIN; INSERT INTO u VALUES (2,2)")
    assert "was rolled back" in web.error(raw, "BEGIN; INSERT INTO u VALUES (3,3); nonsense")
    web.sql("SET autocommit = 0; SET sql_select_limit = 1")
    web.sql("BEGIN; INSERT INTO u VALUES (4,4); COMMIT")
    web.sql("INSERT INTO u VALUES (5,5)")
    assert web.rows("SELECT id FROM u") == [(1,), (4,), (5,)]


def test_a_file_saved_on_windows_loads_as_a_clean_one_does(web):
    reply = web.ok("/bulk", f"\ufeff{insert(1, n=1)}\r\n{insert(2, n=2)}\r\n".encode())
    assert (reply["current_line"], web.ids()) == (2, [1, 2])
    web.ok("/insert", '\ufeff{"table": "t", "id": 3, "doc": {}}'.encode())
    assert web.ids() == [1, 2, 3]
