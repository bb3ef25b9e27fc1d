"""The binary formats of PostgreSQL's types. Their text is tested in postgres/types_*.test."""

import struct

import numpy as np
import pytest
from psycopg.pq import DiagnosticField

TEXT, BINARY = 0, 1

# A type, the text of a value, and the bytes that PostgreSQL sends for it.
SAMPLES = [
    ("bool", "t", "01"),
    ("int2", "-2", "fffe"),
    ("int4", "-70000", "fffeee90"),
    ("int8", "5000000000", "000000012a05f200"),
    ("oid", "4294967295", "ffffffff"),
    ("float4", "1.5", "3fc00000"),
    ("float8", "0.1", "3fb999999999999a"),
    ("float8", "-Infinity", "fff0000000000000"),
    ("float8", "NaN", "7ff8000000000000"),
    ("numeric", "0.00", "0000000000000002"),
    ("numeric", "-12345.6780", "0003000140000004000109291a7c"),
    ("numeric", "0.00001", "0001fffe0000000503e8"),
    ("numeric", "100000000", "00010002000000000001"),
    ("numeric", "NaN", "00000000c0000000"),
    ("numeric", "Infinity", "00000000d0000020"),
    ("numeric", "-Infinity", "00000000f0000020"),
    ("text", "é", "c3a9"),
    ("varchar", "", ""),
    ("bpchar", "a ", "6120"),
    ("name", "n", "6e"),
    ('"char"', "x", "78"),
    ('"char"', "", "00"),
    ("bytea", "\\x00ff", "00ff"),
    ("uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "a0eebc999c0b4ef8bb6d6bb9bd380a11"),
    ("json", '{"b":1e2}', "7b2262223a3165327d"),
    ("jsonb", '{"a": [1, 2]}', "017b2261223a205b312c20325d7d"),
    ("jsonpath", "$", "0124"),
    ("date", "1999-12-31", "ffffffff"),
    ("date", "infinity", "7fffffff"),
    ("time", "04:05:06.5", "000000036c9361a0"),
    ("timestamp", "1969-07-20 20:17:40", "fffc96188bae6100"),
    ("timestamp", "-infinity", "8000000000000000"),
    ("timestamptz", "2024-02-29 01:02:03+00", "0002b5799374d8c0"),
    ("interval", "1 year -2 days +00:00:03", "00000000002dc6c0fffffffe0000000c"),
    ("varbit", "101010101", "00000009aa80"),
    ("varbit", "", "00000000"),
    ("vector", "[1,-2.5]", "000200003f800000c0200000"),
    ("halfvec", "[1,-2.5,5.9604645e-08,65504]", "000400003c00c10000017bff"),
    ("sparsevec", "{1:1.5,3:-2}/5", "00000005000000020000000000000000000000023fc00000c0000000"),
    ("tsvector", "'a':1A,2 'b'", "0000000261000002c001000262000000"),
    ("tsquery", "!'a':*B & 'b' <2> 'c'", "000000060202020400020100006300010000620002010104016100"),
    ("tsquery", "", "00000000"),
    ("regtype", "integer", "00000017"),
    ("int2vector", "1 2", "0000000100000000000000150000000200000000000000020001000000020002"),
    ("int4[]", "{}", "000000000000000000000017"),
    ("int4[]", "{1,NULL}", "00000001000000010000001700000002000000010000000400000001ffffffff"),
    ("text[]", '{a,""}', "0000000100000000000000190000000200000001000000016100000000"),
]

# A type, bytes that are no value of it, and the SQLSTATE.
MALFORMED = [
    ("text", "c328", "22021"),
    ("text", "6100", "22021"),
    ("numeric", "00010000000000002710", "22P03"),
    ("numeric", "0000000012340000", "22P03"),
    ("jsonb", "017b", "22P02"),
    ("date", "7ffffffe", "22008"),
    ("time", "ffffffffffffffff", "22008"),
    ("timestamp", "7ffffffffffffffe", "22008"),
    ("varbit", "ffffffff", "22P03"),
    ("vector", "00000000", "22000"),
    ("vector", "7fff0000", "54000"),
    ("vector", "000100013f800000", "22000"),
    ("vector", "000100007fc00000", "22000"),
    ("halfvec", "000100007c00", "22000"),
    ("sparsevec", "000000020000000100000000000000023f800000", "22000"),
    ("sparsevec", "0000000200000001000000000000000000000000", "22000"),
    ("tsvector", "ffffffff", "08P01"),
    ("tsquery", "000000010202", "22P03"),
    ("int4[]", "000000000000000000000019", "42804"),
    ("int4[]", "0000000100000000000000177fffffff00000001", "08P01"),
]


def convert(pg, name, value, sent, wanted):
    """The value in the wanted format, or the SQLSTATE as a str."""
    result = pg.pgconn.exec_params(f"SELECT $1::{name}".encode(), [value], None, [sent], wanted)
    state = result.error_field(DiagnosticField.SQLSTATE)
    return state.decode() if state else result.get_value(0, 0)


@pytest.fixture(autouse=True)
def extension(pg):
    pg.execute("CREATE EXTENSION IF NOT EXISTS vector")


def test_text_and_binary_convert_to_each_other(pg):
    for name, text, digits in SAMPLES:
        assert convert(pg, name, text.encode(), TEXT, BINARY) == bytes.fromhex(digits), name
        assert convert(pg, name, bytes.fromhex(digits), BINARY, TEXT) == text.encode(), name


def test_a_table_gives_back_what_it_was_given(pg):
    # A column of floats holds only finite ones.
    samples = [each for each in SAMPLES if each[0] != "float8" or each[1][-1].isdigit()]
    columns = ", ".join(f"c{i} {name}" for i, (name, _, _) in enumerate(samples))
    pg.execute(f"CREATE TABLE t ({columns})")
    marks = ", ".join("%s" for _ in samples)
    pg.execute(f"INSERT INTO t VALUES ({marks})", [text for _, text, _ in samples])
    result = pg.pgconn.exec_params(b"SELECT * FROM t", [], None, None, BINARY)
    got = [result.get_value(0, i).hex() for i in range(result.nfields)]
    assert got == [digits for _, _, digits in samples]


def test_malformed_bytes_are_refused(pg):
    got = [convert(pg, name, bytes.fromhex(digits), BINARY, TEXT) for name, digits, _ in MALFORMED]
    assert got == [state for _, _, state in MALFORMED]


def test_a_value_of_the_wrong_length_is_refused(pg):
    unframed = {"text", "varchar", "bpchar", "name", "bytea", "json", "jsonb", "jsonpath"}
    for name, _, digits in SAMPLES:
        if name in unframed:
            continue
        whole = bytes.fromhex(digits)
        assert convert(pg, name, whole + b"\0", BINARY, TEXT) == "22P03", name
        for size in range(1, len(whole)):
            assert convert(pg, name, whole[:size], BINARY, TEXT) == "08P01", (name, size)


def packed(values):
    return struct.pack(">hh", len(values), 0) + values.astype(values.dtype.newbyteorder()).tobytes()


def test_any_float_survives_a_vectors_text(pg):
    values = np.random.default_rng(1).integers(0, 2**32, 16000, np.uint32).view(np.float32)
    sent = packed(values[np.isfinite(values)])
    assert convert(pg, "vector", convert(pg, "vector", sent, BINARY, TEXT), TEXT, BINARY) == sent


@pytest.mark.parametrize("separator", [",", ", ", " , "])
def test_a_vector_takes_the_float_nearest_to_each_double(pg, separator):
    random = np.random.default_rng(2)
    values = random.normal(size=16000) * 10.0 ** random.integers(-8, 8, 16000)
    text = f"[{separator.join(map(repr, values.tolist()))}]".encode()
    assert convert(pg, "vector", text, TEXT, BINARY) == packed(values.astype(np.float32))


def test_halves_round_as_numpys_do(pg):
    halves = np.arange(0x7C00, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = (halves[:-1] + halves[1:]) / 2
    values = np.concatenate([halves, -ties, np.nextafter(ties, np.float32(np.inf))])
    for part in np.array_split(values, 6):
        wanted = packed(part.astype(np.float16))
        assert convert(pg, "vector::halfvec", packed(part), BINARY, BINARY) == wanted
        assert convert(pg, "halfvec", wanted, BINARY, BINARY) == wanted
