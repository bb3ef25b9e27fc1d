"""`winnow import` of CSV, TSV and JSON Lines, as people save them."""

import gzip
import json
import random
import subprocess

import h5py
import numpy as np
import pytest

from program import PROGRAM, nearest, whole_numbers

CLEAN = """\
id,title,unit_price,sold,sold_on,in_stock,sku
1,Wheat sieve,1234.5,12000,2026-01-25,true,007
2,"Flail, oak",20.25,3,2026-02-03,false,A-12
3,Café scoop,-0.5,,2025-12-31,true,0420
"""
TYPES = {
    "id": "bigint serial",
    "title": "text",
    "unit_price": "double",
    "sold": "bigint",
    "sold_on": "timestamp",
    "in_stock": "bool",
    "sku": "string",
}
ROWS = [
    dict(zip(TYPES, row, strict=True))
    for row in [
        (1, "Wheat sieve", 1234.5, 12000, "2026-01-25T00:00:00Z", True, "007"),
        (2, "Flail, oak", 20.25, 3, "2026-02-03T00:00:00Z", False, "A-12"),
        (3, "Café scoop", -0.5, None, "2025-12-31T00:00:00Z", True, "0420"),
    ]
]
HEADER = CLEAN.splitlines()[0]
GERMAN = """\
ID;Title;Unit Price;Sold;Sold On;In Stock;SKU
1;Wheat sieve;1.234,5;12.000;25.01.2026;TRUE;007
2;Flail, oak;20,25;3;03.02.2026;FALSE;A-12
3;Café scoop;-0,5;;31.12.2025;TRUE;0420
"""


def changed(*pairs):
    text = CLEAN
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def dated(*dates):
    return changed("2026-01-25", dates[0], "2026-02-03", dates[1], "2025-12-31", dates[2])


SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": GERMAN,
    "all at once": "\ufeffSales, January;;\r\n;;\r\n" + GERMAN.replace("\n", "\r\n;;;;;;\r\n"),
    "separator line": "sep=;\n" + GERMAN,
    "tabs": GERMAN.replace(";", "\t"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n  \n"),
    "title": "Sales\nExported,2026-03-01\n\n" + CLEAN,
    "remarks": "Region:,North,Rep:,Ann,At:,Oslo,\n" + CLEAN,
    "margin": ",Sales,,,,,,\n,\n" + "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "spaces": changed(",", " , ", "Flail ,  oak", "Flail, oak"),
    "all quoted": "".join(f'"{line}"\n' for line in GERMAN.replace(";", '";"').splitlines()),
    "thousands": changed("1234.5", '"1,234.5"', "12000", '"12,000"'),
    "accountant": changed("-0.5", "(0.5)", "1234.5", "1\u00a0234.5", ",,", ",N/A,"),
    "typography": changed("-0.5", "\u22120.5", "20.25", "2.025E+1"),
    "day first": dated("25/01/2026", "03/02/2026", "31/12/2025"),
    "month first": dated("1/25/26", "2/3/26", "12/31/25"),
    "month names": dated("25-Jan-26", '"Tue, February 3rd, 2026"', "31 Dec 2025"),
    "times": dated(
        "2026/1/25 12:00 AM", "2026-02-03T01:00:00+01:00", "2025-12-31 00:00:00.000 UTC"
    ),
    "json lines": "".join(json.dumps(row) + "\r\n\n" for row in ROWS),
}


def load(winnow, text, *flags, name="a.csv"):
    """Gives the types that were printed."""
    shown = winnow.ok("import", winnow.write(name, text.encode()), *flags)
    return dict(line.split(None, 1) for line in shown.splitlines() if line.startswith("  "))


def rows(winnow):
    shown = winnow.ok("export", "--format", "jsonl")
    return [json.loads(line) for line in shown.split("\n")[:-1]]


def sql(winnow, statement, *flags):
    return winnow.ok("sql", "--data-dir", "db", statement, *flags).splitlines()[1:]


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_one_table(winnow, way):
    assert load(winnow, SAVED[way], name="a") == TYPES
    assert rows(winnow) == ROWS
    assert sql(winnow, "SELECT sku FROM t WHERE MATCH('cafe')") == ["0420"]
    assert "is sound" in winnow.ok("check", "--data-dir", "db")


def test_a_gzipped_pipe(winnow):
    winnow.ok("import", "-", input=gzip.compress(GERMAN.encode()))
    assert rows(winnow) == ROWS


@pytest.mark.parametrize("encoding, line", [("windows-1252", 4), ("utf-16", 1)])
def test_another_encoding_must_be_named(winnow, encoding, line):
    name = winnow.write("a.csv", CLEAN.encode(encoding))
    winnow.refuses(
        f"a.csv, line {line}: the text is not UTF-8; name its encoding, as in --encoding",
        "import",
        name,
    )
    winnow.refuses("--encoding 'klingon' is not known", "import", name, "--encoding", "klingon")
    winnow.refuses(f"line {line}: the text is not ascii", "import", name, "--encoding", "ascii")
    winnow.ok("import", name, "--encoding", encoding)
    assert rows(winnow) == ROWS


@pytest.mark.parametrize(
    "text, why, flag, settled",
    [
        (
            "a\n01/02/2026\n",
            "line 2, column 'a': '01/02/2026' may have its day or",
            "--dates dmy",
            "2026-02-01T00:00:00Z",
        ),
        ("a\n01/02/2026\n", "--dates dmy or --dates mdy", "--dates mdy", "2026-01-02T00:00:00Z"),
        ('a\n"1,234"\n', "'1,234' is 1234 or 1.234; pass --decimal", "--decimal point", 1234),
        ("a;b\n1.234;x\n", "'1.234' is 1.234 or 1234; pass --decimal", "--decimal comma", 1234),
        ("a\tb\nx\\ty\tz\n", "pass --quoting backslash or", "--quoting backslash", "x\ty"),
        ("a\tb\nC:\\temp\tz\n", "or --quoting csv", "--quoting csv", "C:\\temp"),
        ('a\tb\n"No" he said\tz\n', "--quoting none", "--quoting none", '"No" he said'),
        ("a,b\nx,1\nTotal,1\n", "line 3: the last row looks like totals", "--totals skip", "x"),
        ("a,b\n" + "x,1\n" + "Total,1\n" + ",\n" * 9000, "like totals", "--totals skip", "x"),
        ("a\nx|y\n", "line 1 may be a title, or a header", "--header 1", "x|y"),
        ("a\tb\n1.200\tx\n", "--decimal", "--decimal comma", 1200),
        ('a,b\n1.250,"1,2"\n', "--decimal", "--decimal point --type b=string", 1.25),
        ("a,2026\nx,1\n", "pass --header 1 if it is one", "--header 1", "x"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_what_is_ambiguous_names_its_flag(winnow, text, why, flag, settled):
    winnow.refuses_rows(why, "import", winnow.write("a.csv", text.encode()))
    load(winnow, text, *flag.split())
    assert [row["a"] for row in rows(winnow)] == [settled]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_backslash_takes_a_real_tab_or_newline_into_a_cell(winnow, line_end):
    pieces = ["x", "N", "\\", "\t", "\n", "\n"]
    choose = random.Random(1).choices
    cells = ["".join(["x", *choose(pieces, k=i % 90)]) for i in range(60_000)]
    escapes = str.maketrans({mark: "\\" + mark for mark in "\\\t\n"})
    lines = [f"{i}\t{cell.translate(escapes)}\n" for i, cell in enumerate(cells)]
    text = "".join(["id\ta\n", *lines]).replace("\n", line_end)
    flags = ["--quoting", "backslash", "--type", "a=string"]
    bad = winnow.write("a.tsv", f"{text}x\ty{line_end}".encode())
    winnow.refuses_rows(f"line {len(text.splitlines()) + 1}, column 'id'", "import", bad, *flags)
    load(winnow, text, *flags)
    assert [row["a"] for row in rows(winnow)] == cells


@pytest.mark.parametrize(
    "line, why",
    [
        ("4,x,abc,1,2026-01-01,true,s", "line 3, column 'unit_price': 'abc' is not a number"),
        ("4,x,1,1.5,2026-01-01,true,s", "line 3, column 'sold': '1.5' is not a whole number"),
        ("4,x,1,1,2026-02-30,true,s", "line 3, column 'sold_on': '2026-02-30' is not a date"),
        ("4,x,1,1,1969-01-01,true,s", "column 'sold_on': '1969-01-01' is outside"),
        ("4,x,1,1,2026-01-01,maybe,s", "line 3, column 'in_stock': 'maybe' is neither"),
        ("4,x,1,1,46053,true,s", "column 'sold_on': '46053' is not a date"),
        ("4,x,1,01234,2026-01-01,true,s", "column 'sold': '01234' would lose something"),
        ("4,x,1", "line 3, column 'sold': the row has 3 cells, and the header has 7"),
        ("4,x,1,1,2026-01-01,true,s,t", "line 3, column 8: the row has 8 cells"),
        ('4,"x,1,1,2026-01-01,true,s', "line 3, column 'title': its opening quote is never"),
        (",x,1,1,2026-01-01,true,s", "line 3, column 'id': it cannot be NULL"),
        ("9,x,1,1,2026-01-01,true,s", "line 3, column 'id': '9' is already on line 2"),
        ("2,x,1,1,2026-01-01,true,s", "line 3, column 'id': '2' is already in the table"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_loaded(winnow, line, why):
    load(winnow, CLEAN)
    text = f"{HEADER}\n9,fine,1,1,2026-01-01,true,s\n{line}\n"
    winnow.refuses_rows(why, "import", winnow.write("b.csv", text.encode()))
    assert rows(winnow) == ROWS


def test_a_dry_run_tries_the_values(winnow):
    winnow.refuses("--dates dmy", "import", "-", "--dry-run", input=b"a\n01/02/2026\n")


def test_nan_in_json_is_null(winnow):
    load(winnow, '{"a": NaN, "Ärger": "\\"NaN"}\n{"a": 1.5}\n')
    assert rows(winnow)[0] == {"id": 0, "a": None, "ärger": '"NaN'}


def test_types(winnow):
    text = """id,big,phone,born,at,tags,v,doc,pandas,cost,version
007,123456789012345678901,+4930123,1950-06-01,2026-01-01 00:00:00.25,\
"[1,5]",[0.5 1. ],"{""a"":1}",1.0,$5,1.2.10
"""
    types = {name: kind.split()[0] for name, kind in load(winnow, text).items()}
    assert " ".join(types.values()) == (
        "string string string bigint double multi64 float_vector json double string string"
    )
    assert list(rows(winnow)[0].values())[:8] == [
        *("007", "123456789012345678901", "+4930123", -618105600, 1767225600.25),
        *([1, 5], [0.5, 1], {"a": 1}),
    ]


def test_types_can_be_given_and_seen_first(winnow):
    flags = [
        "--type",
        "Unit Price=float",
        "--type=sold=skip",
        "--type",
        "title=string attribute indexed",
    ]
    expected = TYPES | {"unit_price": "float", "title": "string attribute indexed"}
    del expected["sold"]
    assert load(winnow, CLEAN, *flags, "--dry-run") == expected
    assert not (winnow.folder / "db").exists()
    assert load(winnow, CLEAN, *flags) == expected
    assert load(winnow, "title,unit_price,sold\nrake,1,1\n", *flags) == {}
    assert sql(winnow, "SELECT id, sku FROM t WHERE title = 'rake'") == ["4\t"]
    for why, more in [
        ("the table has it as float already", ["--type", "unit_price=bigint", "--type=sold=skip"]),
        ("--type names 'nope'", ["--type", "nope=bigint"]),
        ("the column 'sold', which table 't' lacks", []),
    ]:
        winnow.refuses_rows(why, "import", "a.csv", *more)


def test_a_late_value_widens_its_column_or_says_how_to(winnow):
    text = "n,code\n" + "123456,123456\n" * 100_000 + "0.5,007\n"
    winnow.refuses_rows(
        "line 100002, column 'n': '0.5' is not a whole number; if that is no slip,"
        " pass --type n=double",
        "import",
        "-",
        input=text.encode(),
    )
    assert load(winnow, text) == {
        "id": "bigint serial (0, 1, 2, ...)",
        "n": "double",
        "code": "string",
    }
    assert sql(winnow, "SELECT n, code FROM t WHERE id = 100000") == ["0.500000\t007"]


@pytest.mark.parametrize("long", ["9007199254740993", "-9007199254740993"])
@pytest.mark.parametrize("count", [1, 400_000])
@pytest.mark.parametrize("order", [1, -1])
def test_no_guess_rounds_a_long_integer(winnow, long, count, order):
    many, last = [long, "0.5"][::order]
    assert load(winnow, "n\n" + f"{many}\n" * count + f"{last}\n")["n"].startswith("string")
    assert sql(winnow, f"SELECT n FROM t WHERE id IN (0, {count}) ORDER BY id") == [many, last]


def test_an_empty_table_comes_back_from_json_lines(winnow):
    sql(winnow, "CREATE TABLE t (n int)")
    winnow.ok("export", "a.jsonl")
    assert "imported 0 rows" in winnow.ok("import", "a.jsonl")
    sql(winnow, "DROP TABLE t")
    winnow.refuses_rows("a.jsonl has no rows", "import", "a.jsonl")


@pytest.mark.parametrize("key", [int, "k{}".format])
def test_threads_and_a_small_budget_load_rows_in_any_order(winnow, key):
    ids = list(range(60_000))
    random.Random(1).shuffle(ids)
    text = "id,note,n\r\n" + "".join(f'{key(i)},"w{i} ""x""\r\n5"" y",{i}\r\n' for i in ids)
    flags = ["--memory", "16M", "--threads", 3]
    twice = winnow.write("b.csv", f"{text}{key(ids[0])},again,0\n".encode())
    winnow.refuses_rows(f"'{key(ids[0])}' is in lines 2 to", "import", twice, *flags)
    load(winnow, text, *flags)
    assert len(list(winnow.folder.glob("db/*.rows"))) > 1
    expected = [{"id": key(i), "note": f'w{i} "x"\n5" y', "n": i} for i in sorted(ids, key=key)]
    assert rows(winnow) == expected
    assert sql(winnow, "SELECT n FROM t WHERE MATCH('w777')") == ["777"]
    assert "is sound" in winnow.ok("check", "--data-dir", "db")


def test_vectors_join_rows_by_their_order(winnow):
    vectors = whole_numbers(3000, 8)
    text = "id,brand\n" + "".join(f"{2999 - i},b{i % 7}\n\n" for i in range(3000))
    for why, count in [("has 2,999 vectors, and", 2999), ("v.npy has more vectors", 3001)]:
        flags = ["--vectors", winnow.write("v.npy", whole_numbers(count, 8))]
        winnow.refuses_rows(why, "import", winnow.write("a.csv", text.encode()), *flags)
    load(winnow, text, "--vectors", winnow.write("v.npy", vectors))
    assert winnow.search(vectors[:5], "--exact", "-k", 1) == [(i, 2999 - i, 0) for i in range(5)]
    assert list(winnow.folder.glob("db/*.graph"))


@pytest.mark.parametrize("is_piped", [False, True])
def test_an_ann_benchmarks_file(winnow, is_piped):
    base, queries = whole_numbers(300, 6), whole_numbers(4, 6, seed=2)
    path = winnow.folder / "a.hdf5"
    with h5py.File(path, "w") as file:
        file.attrs["distance"] = "euclidean"
        file.create_dataset("train", data=base.astype("f8"), compression="gzip")
        file["test"] = queries
        file["neighbors"] = np.array([row for _, row, _ in nearest(base, queries, 10)]).reshape(
            4, 10
        )
    if is_piped:
        winnow.ok("import", "-", input=gzip.compress(path.read_bytes()))
    else:
        winnow.ok("import", path)
    assert winnow.ok("search", "--queries", path, "--truth", path).endswith("recall@10: 1.0000\n")
    winnow.refuses("no matrix of numbers named 'nope'", "import", path, "--dataset", "nope")
    winnow.refuses("is cut short", "import", winnow.write("b.h5", path.read_bytes()[:900]))
    with h5py.File(path, "a") as file:
        file.attrs["distance"] = "jaccard"
    winnow.refuses("the distance 'jaccard', which winnow lacks", "import", path)


@pytest.mark.parametrize(
    "text, why",
    [
        ('[{"a": 1}]', "line 1: each line must be one JSON object; `jq"),
        ('{"a": 1}\n{"a": 1,}\n', "a.jsonl, line 2: "),
        ('{"a": 1, "A": 2}\n', "line 1: column 'a' is given twice"),
        (
            '{"a": 1}\n' * 200_000 + '{"b": 1}',
            "line 200001: no row at the file's start has the key b",
        ),
    ],
    ids=range(4),
)
def test_bad_json_lines(winnow, text, why):
    winnow.refuses_rows(why, "import", winnow.write("a.jsonl", text.encode()))


def test_a_table_of_postgresql_keeps_its_rules(winnow):
    create = """CREATE TABLE t (id serial PRIMARY KEY, "Sku" text UNIQUE,
        price numeric(6,2) CHECK (price > 0), at date)"""
    sql(winnow, create, "--dialect", "postgres")
    load(winnow, "SKU;Price;At\n007;1,5;25/01/2026\n8;N/A;01/02/2026\n")
    for why, line in [("line 2: duplicate key", "007,1"), ("line 2, column 'price'", "9,abc")]:
        winnow.refuses_rows(why, "import", winnow.write("b.csv", f"sku,price\n{line}\n".encode()))
    sql(winnow, "CREATE TABLE u (id int PRIMARY KEY, v vector(2) UNIQUE)", "--dialect", "postgres")
    command = [
        PROGRAM,
        "import",
        "--data-dir",
        "db",
        "u",
        winnow.write("v.npy", whole_numbers(1, 2)),
    ]
    assert (
        b"no bare vectors" in subprocess.run(command, cwd=winnow.folder, capture_output=True).stderr
    )
    assert sql(winnow, "TABLE t", "--dialect", "postgres") == [
        "1\t007\t1.50\t2026-01-25",
        "2\t8\t\\N\t2026-02-01",
    ]


def test_the_largest_id_cannot_be_loaded_twice(winnow):
    text = f"id,n\n{2**63 - 1},1\n"
    load(winnow, text)
    winnow.refuses_rows("already in the table", "import", winnow.write("b.csv", text.encode()))
