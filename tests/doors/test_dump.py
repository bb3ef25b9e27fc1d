"""What mariadb-dump writes, with its default options, restores to an equal table."""

import json
import random
import struct

import pytest

DEFINITION = """
    CREATE TABLE things (
        body TEXT, sku TEXT stopwords='none' word_chars='-' morphology='none', hidden TEXT indexed,
        kept TEXT stored, both_ways STRING attribute indexed, s STRING, `select` INT, bits BIT(5),
        big BIGINT, b BOOL, at TIMESTAMP, x FLOAT, d DOUBLE, j JSON, m MULTI, wide MULTI64,
        plain FLOAT_VECTOR, n INT NOT NULL engine='rowwise',
        v FLOAT_VECTOR knn_type='hnsw' knn_dims='2' hnsw_similarity='cosine' hnsw_m='8'
    ) engine='columnar' morphology='stem_en' stopwords='en' min_infix_len='2'"""
TEXTS = ["", "NULL", "".join(map(chr, range(256))), "\\'\"%_\\%\\0\r\n;--/*", "小麦 🌾", "1e5", " "]
DOCUMENTS = [{"a": [1, None, TEXTS[2]]}, [], "text", "", 5, 1e300, True, None, 2**64 - 1]


def random_rows(count):
    generator = random.Random(1)

    def real(code):
        while True:
            (number,) = struct.unpack(code, generator.randbytes(struct.calcsize(code)))
            if number - number == 0:
                return number

    def listed(*numbers):
        return ",".join(map(repr, numbers))

    for key in range(1, count + 1):
        text = TEXTS[key % len(TEXTS)]
        body = ("it runs " + text, "IT-500", "unseen words", text, text, text)
        integers = (2**32 - key, key % 32, [-(2**63), 2**63 - 1][key % 2], key % 2, 2**32 - key)
        reals = (real("f"), real("d")) if key > 2 else [(0, 0), (1e-45, 5e-324)][key - 1]
        document = json.dumps(DOCUMENTS[key % len(DOCUMENTS)])
        sets = (listed(*range(key % 3)), listed(*[-(2**63), 2**63 - 1][: key % 3]))
        values = [
            *body,
            *integers,
            *reals,
            document,
            *sets,
            listed(*[generator.random()] * (key % 3)),
        ]
        values = [None if generator.random() < 0.1 else value for value in values]
        yield key * 2**55, *values, key, listed(key, 0.1) if key % 5 else None


def contents(db, table):
    names = ", ".join(f"`{row[0]}`, `{row[0]}` IS NULL" for row in db.rows(f"DESCRIBE {table}"))
    return db.rows(f"SHOW CREATE TABLE {table}"), db.rows(f"SELECT {names} FROM {table} LIMIT 9999")


@pytest.mark.parametrize("flags", [[], ["--single-transaction", "--skip-extended-insert"]])
def test_a_dump_restores_to_an_equal_table(serve, flags):
    source, target = serve(), serve(data_dir="copy")
    db = source.connect()
    db.rows(DEFINITION)
    names = "id,body,sku,hidden,kept,both_ways,s,`select`,bits,big,b,at,x,d,j,m,wide,plain,n,v"
    for row in random_rows(200):
        db.rows(f"INSERT INTO things ({names}) VALUES %s", row)
        if row[-2] == 120:
            db.rows("FLUSH RAMCHUNK things")
    db.rows("CREATE TABLE named (id STRING, n INT)")
    db.rows("INSERT INTO named VALUES " + ",".join(["(%s, 1)"] * 6), *TEXTS[1:])
    db.rows("CREATE TABLE counted (id BIGINT SERIAL, n INT)")
    db.rows("INSERT INTO counted (n) VALUES (5), (6)")
    db.rows("CREATE TABLE empty (f TEXT)")

    dump = source.client("mariadb-dump", *flags, "Manticore", text=False)
    # It complains of having no tablespaces to list, and goes on.
    complaints = [line for line in dump.stderr.splitlines() if b"dump tablespaces" not in line]
    assert (dump.returncode, complaints) == (0, [])
    restored = target.client("mariadb", input=dump.stdout, text=False)
    assert (restored.returncode, restored.stderr) == (0, b"")

    copy = target.connect()
    assert copy.rows("SHOW TABLES") == db.rows("SHOW TABLES")
    for table in ("things", "named", "counted", "empty"):
        assert contents(copy, table) == contents(db, table)
    for where in ("MATCH('running')", "MATCH('@sku IT-500')", "MATCH('*nsee*')", "knn(v,9,(1,1))"):
        query = f"SELECT id FROM things WHERE {where} ORDER BY id LIMIT 999"
        assert copy.rows(query) == db.rows(query) != []


def test_a_dump_in_manticores_own_spelling_loads(server, db):
    """It has sets and vectors in brackets, and leaves the quotes of JSON bare."""
    dump = """/*!40101 SET @OLD_SQL_MODE=@@SQL_MODE, SQL_MODE='NO_AUTO_VALUE_ON_ZERO' */;
DROP TABLE IF EXISTS `t`;
CREATE TABLE t (
id bigint,
f text,
m multi,
j json,
v float_vector knn_type='hnsw' knn_dims='2' hnsw_similarity='L2' hnsw_m='16'
) morphology='stem_en';
LOCK TABLES `t` WRITE;
/*!40000 ALTER TABLE `t` DISABLE KEYS */;
INSERT INTO `t` VALUES (1,'a \\"sieve\\"',(1,2),'{"k":"v"}',(0.100000,0.200000)),(2,'',(),NULL,());
/*!40000 ALTER TABLE `t` ENABLE KEYS */;
UNLOCK TABLES;
"""
    assert server.client("mariadb", input=dump).stderr == ""
    assert db.rows("SELECT f, m, j.k FROM t") == [('a "sieve"', "1,2", "v"), ("", "", None)]
