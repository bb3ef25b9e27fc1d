"""COPY, in and out, in its three formats."""

import struct
import subprocess

import psycopg
import pytest
from raw_postgres import COPY_DONE, FLUSH, SYNC, RawPostgres, message, query, run, strings, values

from serving import PATIENCE

SIGNATURE = b"PGCOPY\n\xff\r\n\0"
HEADER, TRAILER = SIGNATURE + bytes(8), b"\xff\xff"
ONE = struct.pack(">i", 1)
AWKWARD = [None, "", "\\N", "\\.", 'a,"b"\t\\', "line\r\nbreak\n", "\b\f\v", " 小麦 ", "|;'"]


@pytest.fixture
def table(any_pg):
    any_pg.execute("CREATE TABLE t (id int PRIMARY KEY, s text)")
    return any_pg


def load(pg, options, *pieces):
    with pg.cursor() as cursor:
        with cursor.copy(f"COPY t FROM STDIN {options}") as copy:
            for piece in pieces:
                copy.write(piece)
        return cursor.rowcount


def dump(pg, options, source="(SELECT * FROM t ORDER BY id)"):
    with pg.cursor().copy(f"COPY {source} TO STDOUT {options}") as copy:
        return b"".join(map(bytes, copy))


def rows(pg):
    return pg.execute("SELECT * FROM t ORDER BY id").fetchall()


@pytest.mark.parametrize(
    "options",
    [
        "",
        "(DELIMITER '|', NULL 'nil', HEADER)",
        "(FORMAT csv)",
        "(FORMAT csv, HEADER, DELIMITER ';', QUOTE '''', ESCAPE '\\')",
        "(FORMAT binary)",
    ],
)
def test_data_is_written_as_postgres_does_and_read_back_however_it_is_cut(pg, real_pg, options):
    for each in pg, real_pg:
        each.execute("CREATE TABLE t (id int PRIMARY KEY, s text)")
        each.cursor().executemany("INSERT INTO t VALUES (%s, %s)", enumerate(AWKWARD))
    data = dump(pg, options)
    assert data == dump(real_pg, options)
    for size in 1, 7, len(data):
        pg.execute("DELETE FROM t")
        pieces = [data[at : at + size] for at in range(0, len(data), size)]
        assert load(pg, options, *pieces) == len(AWKWARD)
        assert rows(pg) == list(enumerate(AWKWARD))


@pytest.mark.parametrize(
    ("options", "data", "texts"),
    [
        ("", b"", []),
        ("", b"1\ta\r\n2\t\\N\r\n", ["a", None]),
        ("(HEADER)", b"id\ts\r1\ta\\\r\r2\tb\r", ["a\r", "b"]),
        ("CSV HEADER", b'id,s\r1,"a\r\nb"\r2,c\r', ["a\r\nb", "c"]),
        ("", b"1\tno newline", ["no newline"]),
        ("", b"1\t\\101\\x42\\x\\q\\7\\\t\\\n\\\\\n", ["ABxq\7\t\n\\"]),
        ("", b"1\ta\n\\.\nignored", ["a"]),
        ("CSV", b'1,\r\n2,""\r\n3,a"b,""c"d\r\n', [None, "", 'ab,"cd']),
        ("(FORMAT csv, HEADER match)", b"id,s\n1,a\n", ["a"]),
        ("(FORMAT csv, FORCE_NULL (s))", b'1,""\n', [None]),
        ("(FORMAT csv, FORCE_NOT_NULL (s))", b"1,\n", [""]),
        ("BINARY", HEADER + values([ONE, None]), [None]),
        ("BINARY", SIGNATURE + b"\0\0\0\1\0\0\0\2xx" + values([ONE, b"a"]) + TRAILER, ["a"]),
    ],
)
def test_what_is_accepted(table, options, data, texts):
    for pieces in [data], [bytes([byte]) for byte in data]:
        table.execute("DELETE FROM t")
        assert load(table, options, *pieces) == len(texts)
        assert rows(table) == list(enumerate(texts, 1))


@pytest.mark.parametrize(
    ("options", "data", "state", "context"),
    [
        ("", b"1\ta\nx\tb\n", "22P02", 'COPY t, line 2, column id: "x"'),
        ("", b"1\ta\n2\n", "22P04", 'COPY t, line 2: "2"'),
        ("", b"1\ta\tb\n", "22P04", 'COPY t, line 1: "1\ta\tb"'),
        ("", b"1\ta\n2\tb\rc\n", "22P04", "COPY t, line 2"),
        ("", b"1\ta\n2\tb\r\n", "22P04", "COPY t, line 2"),
        ("", b"1\ta\r2\tb\n", "22P04", "COPY t, line 2"),
        ("CSV", b"1,a\r\n2,b\r\n3,c\n", "22P04", "COPY t, line 3"),
        ("CSV HEADER", b"id,s\r\n1,a\r2,b\r", "22P04", "COPY t, line 2"),
        ("", b"1\ta\n2\t\xff\n", "22021", "COPY t, line 2"),
        ("", b"1\t\\0\n", "22021", "COPY t, line 1"),
        ("", b"1\ta\n1\tb\n", "23505", "COPY t, line 2"),
        ("", b"1\ta\n\\N\tb\nx\tc\n", "23502", "COPY t, line 2"),
        ("", "é".encode() * 99 + b"\ta\n", "22P02", f'COPY t, line 1, column id: "{"é" * 50}..."'),
        ("CSV HEADER", b'id,s\n1,"a\nb"\nx,c\n', "22P02", 'COPY t, line 4, column id: "x"'),
        ("CSV", b'1,"open', "22P04", "COPY t, line 1"),
        ("(FORMAT csv, HEADER match)", b"id,z\n", "22P04", 'COPY t, line 1: "id,z"'),
        ("BINARY", b"1\tthis is not binary\n", "22P04", ""),
        ("BINARY", HEADER + values([ONE]), "22P04", "COPY t, line 1"),
        ("BINARY", HEADER + values([ONE, b"abc"])[:-1], "22P04", "COPY t, line 1"),
        ("BINARY", HEADER + b"\0\2\xff\xff\xff\xfe", "22P04", "COPY t, line 1, column id"),
        ("BINARY", HEADER + values([ONE + b"x", None]), "22P03", "COPY t, line 1, column id"),
        ("BINARY", HEADER + values([ONE, b"\xff"]), "22021", "COPY t, line 1, column s"),
        ("BINARY", HEADER + values([ONE, None]) + TRAILER + b"x", "22P04", "COPY t, line 2"),
    ],
)
def test_a_bad_copy_names_its_line_and_loads_nothing(table, options, data, state, context):
    with pytest.raises(psycopg.Error) as caught:
        load(table, options, data)
    assert caught.value.sqlstate == state
    assert (caught.value.diag.context or "").startswith(context)
    assert rows(table) == []


def test_a_fault_after_many_batches_loads_nothing(table):
    good = b"".join(b"%d\t%s\n" % (id, b"x" * 1000) for id in range(5000))
    with pytest.raises(psycopg.errors.UniqueViolation, match="line 5001"):
        load(table, "", good, b"7\tagain\n", good)
    assert rows(table) == []
    assert load(table, "", good) == 5000
    assert dump(table, "") == good


def test_forced_quotes_and_empty_results(table):
    assert dump(table, "(FORMAT binary)", "t") == HEADER + TRAILER
    assert dump(table, "CSV HEADER", "t (s)") == b"s\n"
    load(table, "", b"1\ta\n2\t\\N\n")
    assert dump(table, "(FORMAT csv, FORCE_QUOTE *)") == b'"1","a"\n"2",\n'
    with table.cursor().copy("COPY (SELECT * FROM t ORDER BY id) TO STDOUT BINARY") as copy:
        copy.set_types(["int4", "text"])
        assert list(copy.rows()) == [(1, "a"), (2, None)]


def test_copy_in_a_script_and_in_the_extended_protocol(table):
    with RawPostgres(table) as raw:
        raw.ask(query("COPY t FROM STDIN; SELECT 'é', nope"), until="G")
        replies = raw.ask(message("d", b"1\t%s\n" % (b"x" * 200_000)), COPY_DONE)
        assert replies.kinds == "CEZ" and replies.fields()["P"] == "32"

        assert raw.ask(run("COPY t FROM STDIN"), SYNC, until="G").kinds == "12G"
        assert raw.ask(message("d", b"2\tb\n"), FLUSH, COPY_DONE, SYNC).kinds == "CZ"
        assert raw.ask(run("COPY t TO STDOUT"), SYNC).kinds == "12HdcCZ"

        raw.ask(query("COPY t FROM STDIN"), until="G")
        fields = raw.ask(message("d", b"3\tc\n"), message("f", strings("no more"))).fields()
        assert (fields["C"], fields["M"]) == ("57014", "COPY from stdin failed: no more")
        assert raw.ask(message("d", b"late"), COPY_DONE, query("SELECT 1")).kinds == "TDCZ"
    assert rows(table) == [(2, "b")]


def test_another_message_ends_a_copy(pg):
    pg.execute("CREATE TABLE t (id int)")
    with RawPostgres(pg) as raw:
        raw.ask(query("COPY t FROM STDIN"), until="G")
        assert raw.ask(message("d", b"1\n"), query("SELECT 1")).state == "08P01"
        assert raw.ask(query("SELECT count(*) FROM t")).has_rows([b"0"])


def test_a_row_has_a_limit(serve):
    pg = serve(config="max_packet_size = 1M").pg()
    pg.execute("CREATE TABLE t (id text)")
    with pytest.raises(psycopg.errors.ProgramLimitExceeded, match="line 2"):
        load(pg, "CSV", b'a\n"', *[b"x\n" * 50_000] * 30)
    assert rows(pg) == []


def test_psql_copies_files_and_inline_data(table, tmp_path):
    (tmp_path / "in.csv").write_bytes(b'id,s\r\n1,"a,b"\r\n')
    script = "\\copy t from in.csv csv header\nCOPY t FROM STDIN;\n2\tc\n\\.\n"
    script += "\\copy (SELECT * FROM t ORDER BY id) to stdout\n"
    command = ["psql", "-X", "-v", "ON_ERROR_STOP=1", "-h127.0.0.1", f"-p{table.info.port}"]
    command += ["-Uwinnow", table.info.dbname]
    shown = subprocess.check_output(
        command, input=script, text=True, cwd=tmp_path, timeout=PATIENCE
    )
    assert shown == "COPY 1\nCOPY 1\n1\ta,b\n2\tc\n"
