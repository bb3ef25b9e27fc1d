"""Each release's data folder and backup open, whole, in this one.

VERSION.tar.xz is never written again. To add one for a new release, run this file with
WINNOW_RELEASE=VERSION.
"""

import os
import struct
import tarfile
from pathlib import Path

import pytest
import xxhash

from guarded import add_user, mysql_as, postgres_as, valkey_as
from resp import blob

HERE = Path(__file__).parent
NEW = os.environ.get("WINNOW_RELEASE")
VERSIONS = sorted(
    {path.name.removesuffix(".tar.xz") for path in HERE.glob("*.tar.xz")}
    | ({NEW} if NEW else set())
)
KINDS = ["MANIFEST", "*.wal", "*.rows", "*.words", "*.vectors", "*.codes", "*.graph", "*.changes"]
ROWS = 2100
LARGE = "body " * 400


def row_of(i):
    return f"({i}, 'sieves w{i}', 'k{i % 5}', {i * 7}, {i}.5, '[{i}]', ({i}, 9999), ({i}, 1, 0, 0))"


def write_release(winnow, serve):
    add_user(winnow, "ann", "admin")
    server = serve()
    db, pg = mysql_as(server, "ann"), postgres_as(server, "ann")
    for table, engine, count in (("t", "columnar", ROWS), ("r", "rowwise", 20)):
        db.rows(f"""CREATE TABLE {table} (body text, k string, n bigint, x double, j json, m multi,
            v float_vector knn_type='hnsw' knn_dims='4' hnsw_m='4')
            engine='{engine}' morphology='stem_en'""")
        db.rows(f"INSERT INTO {table} VALUES " + ",".join(map(row_of, range(1, count + 1))))
        db.rows(f"OPTIMIZE TABLE {table} OPTION sync=1")
    db.rows("DELETE FROM t WHERE id = 2")
    db.rows("UPDATE t SET n = -3 WHERE id = 3")
    db.rows("FLUSH RAMCHUNK t")
    pg.execute("""CREATE SCHEMA s; CREATE TABLE s.p (id serial PRIMARY KEY, u text UNIQUE,
          price numeric(5,2) CHECK (price > 0), at timestamptz, tags text[], any_v vector);
        CREATE TABLE c (p int REFERENCES s.p ON DELETE CASCADE, note text);
        CREATE INDEX ON c USING gin (to_tsvector('english', note));
        INSERT INTO s.p (u, price, at, tags, any_v)
          VALUES ('a', 1.5, '2026-01-02', '{x,y}', '[1,2]');
        INSERT INTO c VALUES (1, 'running flails')""")
    with valkey_as(server, "ann") as kv:
        kv("FT.CREATE i SCHEMA t TEXT g TAG v VECTOR HNSW 6 TYPE FLOAT32 DIM 2 DISTANCE_METRIC L2")
        kv("HSET h t", LARGE, "g", "a,b", "v", blob(1, 2))
        db.rows("FLUSH RAMCHUNK i")
        kv("JSON.SET j $", '{"a":[1]}')
        kv("SET s text EXAT 9000000000")
    # These are only in the log.
    db.rows(f"INSERT INTO t VALUES {row_of(ROWS + 1)}")
    db.rows("DELETE FROM t WHERE id = 4")
    db.rows("UPDATE t SET k = 'new' WHERE id = 5")
    db.rows("ALTER TABLE r ADD COLUMN added int")
    winnow.ok("backup", "--data-dir", "db", "backup")
    server.kill()
    (winnow.folder / "db/winnow.sock").unlink()
    with tarfile.open(HERE / f"{NEW}.tar.xz", "x:xz") as archive:
        for name in ("db", "backup"):
            archive.add(winnow.folder / name, name, filter=anonymous)


def anonymous(entry):
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry


@pytest.fixture(params=VERSIONS)
def released(request, winnow, serve):
    path = HERE / f"{request.param}.tar.xz"
    if not path.exists():
        write_release(winnow, serve)
    with tarfile.open(path) as archive:
        archive.extractall(winnow.folder)
    return winnow.folder / "db"


def check_answers(server):
    db, pg = mysql_as(server, "ann"), postgres_as(server, "ann")
    ids = set(range(1, ROWS + 2)) - {2, 4}
    assert db.rows("SELECT COUNT(*), SUM(n) FROM t") == [(len(ids), 7 * sum(ids) - 24)]
    assert db.rows("SELECT * FROM r WHERE id = 9") == [
        (9, "sieves w9", "k4", 63, 9.5, "[9]", "9,9999", "9.000000,1.000000,0.000000,0.000000", 0)
    ]
    assert db.rows("SELECT id FROM t WHERE knn(v, 3, (2.1, 1, 0, 0))") == [(3,), (1,), (5,)]
    assert db.rows("SELECT id, k FROM t WHERE MATCH('\"sieve w5\" | w2101') ORDER BY id") == [
        (5, "new"),
        (2101, "k1"),
    ]
    assert db.value("SELECT COUNT(*) FROM t WHERE k = 'k0' AND ANY(m) = 9999") == ROWS // 5 - 1
    query = """SELECT p::text, price::text, at::text, tags, any_v <-> '[1,3]'
        FROM s.p JOIN c ON id = p WHERE to_tsvector('english', note) @@ 'run'"""
    assert pg.execute(query).fetchall() == [("1", "1.50", "2026-01-02 00:00:00+00", ["x", "y"], 1)]
    assert not pg.execute("INSERT INTO s.p (u) VALUES ('a') ON CONFLICT DO NOTHING").rowcount
    assert pg.execute("INSERT INTO s.p (u) VALUES ('b') RETURNING id").fetchone()[0] > 1
    with valkey_as(server, "ann") as kv:
        assert kv.keys("i", "(body @g:{b})=>[KNN 1 @v $v]", "PARAMS", 2, "v", blob(0, 0)) == ["h"]
        assert [kv("HGET h t"), kv("JSON.GET j"), kv("EXPIRETIME s")] == [
            LARGE,
            '{"a":[1]}',
            9 * 10**9,
        ]


def test_the_folder_gives_its_answers(released, winnow, serve):
    assert all(list(released.glob(kind)) for kind in [*KINDS, "USERS"])
    assert "is sound" in winnow.ok("check", "--data-dir", "db")
    for _ in range(2):
        server = serve()
        check_answers(server)
        postgres_as(server, "ann").execute("DELETE FROM s.p WHERE u = 'b'")
        mysql_as(server, "ann").rows("OPTIMIZE TABLE t OPTION sync=1")
        server.stop()


def test_the_backup_gives_the_same(released, winnow, serve):
    winnow.ok("restore", "--data-dir", "restored", "backup")
    (released / "USERS").rename(winnow.folder / "restored/USERS")
    check_answers(serve(data_dir="restored"))


def test_a_newer_format_is_refused_by_name(released, winnow):
    """A release that changes any file's format also raises the version of the manifest's."""
    for path in (released / "MANIFEST", max(released.glob("*.wal"))):
        before = path.read_bytes()
        data = bytearray(before)
        data[12:16] = struct.pack("<I", 99)
        if path.suffix:
            data[16:24] = xxhash.xxh3_64_digest(data[:16])[::-1]
        else:
            (trailer,) = struct.unpack("<Q", data[-16:-8])
            first = len(data) - 16 - 4 * (trailer // 4096)
            data[first : first + 4] = xxhash.xxh3_64_digest(data[:4096])[:3:-1]
            data[-8:] = xxhash.xxh3_64_digest(data[trailer:-16])[::-1]
        path.write_bytes(data)
        winnow.refuses(
            f"{path.name} has format version 99", "sql", "--data-dir", "db", "SHOW TABLES"
        )
        path.write_bytes(before)
