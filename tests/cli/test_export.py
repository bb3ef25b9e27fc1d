"""`winnow export`, read by other programs and by `winnow import`."""

import csv
import gzip

import duckdb
import h5py
import numpy as np
import pytest

from program import whole_numbers

TEXTS = [
    "",
    " x ",
    "NULL",
    "\\\\N",
    "007",
    'a,"b";c\\t|',
    "l1\\r\\nl2\\n",
    "é\\0漢",
    "=1+1",
    "Total",
]
MANTICORE = """
CREATE TABLE t (body text, hidden text indexed, s string, u int, bits bit(3), n bigint, b bool,
  at timestamp, f float, d double, j json, m multi, m64 multi64, any_v float_vector,
  v float_vector knn_type='hnsw' knn_dims='2' hnsw_similarity='cosine') morphology='stem_en';
INSERT INTO t VALUES
  (1, 'a', 'sieves', 'a', 4294967295, 7, -9223372036854775807, 1, 4294967295, 3.4028235e38, 5e-324,
   '{"a":[1e2,"\\\\u00e9"]}', (1,4294967295), (-9007199254740993), (0.1,2,3), (1e-40,-0.0)),
  (2, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (3, '', '', '', 0, 0, 0, 0, 0, 0.1, 1.234, 'null', (), (), (), (1,2));
INSERT INTO t (id, j) VALUES (4, '"NA"'), (5, '""'), (6, '12');
""" + "".join(f"INSERT INTO t (id, s) VALUES ({i}, '{text}');" for i, text in enumerate(TEXTS, 7))
POSTGRES = """CREATE TABLE t (u uuid, n numeric, f real, d date, ts timestamptz, i interval,
  b bytea, a text[], j jsonb, v vector(2), h halfvec(2), s sparsevec(5), bits bit(3), w tsvector,
  c char(3), ok boolean, twice numeric GENERATED ALWAYS AS (2 * n) STORED);"""
POSTGRES_ROWS = """INSERT INTO t VALUES ('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
  12345678901234567890.120, 1e-40, '0044-03-15 BC', '2026-01-02 03:04:05.678+02', '1 mon 2s',
  '\\x00ff', '{"a b",NULL}', '"x"', '[0.1,2]', '[1,2]', '{2:1.5}/5', '101', 'a:1 b', 'a', true);
  INSERT INTO t DEFAULT VALUES; INSERT INTO t (n, j, d) VALUES ('NaN', 'null', 'infinity')"""
NAMES = ["t.csv", "t.tsv.gz", "t.jsonl"]


def sql(winnow, folder, text, *flags):
    return winnow.ok("sql", "--data-dir", folder, *flags, input=text.encode())


def move_away(winnow):
    (winnow.folder / "db").rename(winnow.folder / "old")


@pytest.mark.parametrize("name", NAMES)
def test_every_type_comes_back(winnow, name):
    sql(winnow, "db", MANTICORE)
    assert winnow.ok("export", name, "--schema", "t.sql") == f"exported 16 rows to {name}\n"
    move_away(winnow)
    sql(winnow, "db", (winnow.folder / "t.sql").read_text())
    winnow.ok("import", name)
    query = "SELECT *, j IS NULL FROM t; SELECT id FROM t WHERE MATCH('sieve'); SHOW CREATE TABLE t"
    assert sql(winnow, "db", query) == sql(winnow, "old", query)
    typed = ["TABLE t", "--dialect", "postgres"]
    assert sql(winnow, "db", *typed) == sql(winnow, "old", *typed)


@pytest.mark.parametrize("name", NAMES)
def test_every_type_of_postgresql_comes_back(winnow, name):
    dialect = ["--dialect", "postgres"]
    sql(winnow, "db", POSTGRES + POSTGRES_ROWS, *dialect)
    winnow.ok("export", name)
    move_away(winnow)
    sql(winnow, "db", POSTGRES, *dialect)
    winnow.ok("import", name)
    assert sql(winnow, "db", "TABLE t", *dialect) == sql(winnow, "old", "TABLE t", *dialect)


def test_a_spreadsheet_runs_no_text(winnow):
    texts = ["=1+1", "+1", "-1", "@a", " =1", "a;=1", "plain"]
    values = ",".join(f"({i}, '{text}', -1)" for i, text in enumerate(texts, 1))
    sql(winnow, "db", f"CREATE TABLE t (`=s` string, n bigint); INSERT INTO t VALUES {values}")
    winnow.ok("export", "t.csv", "--spreadsheet")
    assert (winnow.folder / "t.csv").read_bytes().startswith(b"\xef\xbb\xbfid,'=s,n\r\n")
    with open(winnow.folder / "t.csv", newline="") as file:
        _, *rows = csv.reader(file)
    assert [row[1] for row in rows] == ["'=1+1", "'+1", "'-1", "'@a", "' =1", "a;=1", "plain"]
    assert {row[2] for row in rows} == {"-1"}
    assert "\n1,=1+1,-1\n" in winnow.ok("export")


def test_vectors_and_rows_for_other_programs(winnow):
    vectors = whole_numbers(5000, 70) / 3
    winnow.ok("import", winnow.write("a.npy", vectors), "--metric", "cosine")
    winnow.ok("export", "rows.csv", "--vectors", "v.npy.gz")
    with gzip.open(winnow.folder / "v.npy.gz") as file:
        assert (np.load(file) == vectors).all()
    assert duckdb.sql(f"SELECT sum(id) FROM '{winnow.folder}/rows.csv'").fetchall() == [(12497500,)]
    winnow.ok("export", "v.hdf5")
    with h5py.File(winnow.folder / "v.hdf5") as file:
        assert (file["train"][:] == vectors).all() and file.attrs["distance"] == "angular"
    for name in ("v.fvecs", "v.jsonl", "v.hdf5"):
        winnow.ok("export", name)
        (winnow.folder / "db").rename(winnow.folder / f"db{name}")
        winnow.ok("import", name)
    assert winnow.run("export", "--format", "npy").stdout.endswith(vectors.tobytes())


def test_no_name_promises_what_the_file_is_not(winnow):
    winnow.ok("import", winnow.write("v.npy", np.ones((2, 3))))
    winnow.refuses("does not write .xlsx", "export", "a.XLSX")
    winnow.refuses("does not write .zst", "export", "a.csv.zst")
    winnow.refuses("does not write .npz", "export", "a.csv", "--vectors", "a.npz")
    assert not list(winnow.folder.glob("a.*"))


def test_a_failure_leaves_the_earlier_file(winnow, serve):
    sql(winnow, "db", MANTICORE)
    winnow.write("v.npy", b"earlier")
    winnow.refuses("the row with key '2' has no vector", "export", "v.npy")
    assert [path.read_bytes() for path in winnow.folder.glob("v.*")] == [b"earlier"]
    winnow.refuses("is in the data folder", "export", "db/MANIFEST")
    winnow.refuses("No space left on device", "export", "/dev/full")
    winnow.refuses("--spreadsheet is for CSV", "export", "t.jsonl", "--spreadsheet")
    serve()
    assert b"in use by a server" in winnow.run("export").stderr
