"""Bad input gives one line that names cause and place, and leaves the database as it was."""

import gzip
import resource
import struct

import numpy as np
import pytest
from test_formats import npy

from program import idx, vecs, whole_numbers

GOOD = whole_numbers(10, 4)


def with_value(value, dtype="f4"):
    rows = GOOD.astype(dtype)
    rows[7, 2] = value
    return rows


def with_bad_checksum(data):
    packed = gzip.compress(data)
    return packed[:-8] + bytes([packed[-8] ^ 1]) + packed[-7:]


FILES = {
    "empty.fvecs": (b"", "empty.fvecs is empty"),
    "short.fvecs": (vecs(GOOD)[:-1], "short.fvecs, row 9: the file ends inside the row"),
    "stub.fvecs": (vecs(GOOD) + b"\n", "stub.fvecs, row 10: the file ends inside the row"),
    "mixed.fvecs": (
        vecs([*GOOD, [1, 2]]),
        "mixed.fvecs, row 10: its dimension is 2, and row 0's is 4",
    ),
    "wide.fvecs": (
        vecs(whole_numbers(2, 5)),
        "wide.fvecs into table 't': its dimension is 4, not 5",
    ),
    "text.fvecs": (b"1.0 2.0 3.0 4.0\n", "must be from 1 to 32768; is the file of another format?"),
    "zero.fvecs": (vecs([[]]), "zero.fvecs, row 0: the dimension is 0"),
    "nan.fvecs": (vecs(with_value(np.nan)), "nan.fvecs, row 7: value 2 is NaN"),
    "inf.npy": (npy(with_value(-np.inf, "f2")), "inf.npy, row 7: value 2 is infinite"),
    "huge.npy": (npy(with_value(1e300, "f8")), "and the limit is 1e+15"),
    "short.npy": (
        npy(GOOD)[:-20],
        "short.npy, row 8: the file ends, but its header counts 10 rows",
    ),
    "header.npy": (npy(GOOD)[:40], "header.npy: the file ends inside its header"),
    "twice.npy": (npy(GOOD) * 2, "twice.npy: more data follows the 10 rows"),
    "garbled.npy": (npy(GOOD).replace(b"(10,", b"(1x,"), "garbled.npy: its npy header is damaged"),
    "objects.npy": (npy(GOOD.astype(object)), "of type '|O', not numbers"),
    "complex.npy": (npy(GOOD.astype("c8")), "of type '<c8', not numbers"),
    "scalar.npy": (npy(np.array(1.0)), "a single number"),
    "cube.npy": (npy(np.asfortranarray(GOOD.reshape(10, 2, 2))), "ascontiguousarray"),
    "text.npy": (b"1.0 2.0 3.0 4.0\n", "text.npy is not an npy file"),
    "short.fvecs.gz": (
        gzip.compress(vecs(GOOD))[:-9],
        "short.fvecs.gz: the gzip data is cut short",
    ),
    "crc.fvecs.gz": (with_bad_checksum(vecs(GOOD)), "crc.fvecs.gz: the gzip data is damaged"),
    "crc.npy.gz": (with_bad_checksum(npy(GOOD)), "crc.npy.gz: the gzip data is damaged"),
    "labels-idx1": (idx(np.arange(10)), "labels-idx1 holds labels, not vectors"),
    "endless-idx": (
        struct.pack(">IIIf", 0xD02, 2**32 - 1, 4, 1),
        "endless-idx, row 0: the file ends",
    ),
    "arrays.npz": (b"PK\x03\x04" + bytes(30), "arrays.npz is a zip archive"),
    "labels.npy": (npy(np.arange(40_000)), "labels.npy: it has one axis, so is one vector"),
    "new\nline.fvecs": (b"", "new\\x0aline.fvecs is empty"),
}


@pytest.fixture
def filled(winnow):
    winnow.ok("import", winnow.write("good.npy", GOOD))
    return winnow


@pytest.mark.parametrize("name", FILES)
def test_a_bad_file_is_neither_imported_nor_searched(filled, name):
    contents, why = FILES[name]
    filled.refuses(why, "import", filled.write(name, contents))
    if name == "wide.fvecs":
        why = "wide.fvecs, row 0: its dimension is 5, and that of 't' is 4"
    filled.refuses(why, "search", "--queries", name)


def test_a_fault_far_into_a_file_loads_nothing_on_any_threads(filled):
    rows = np.ones((300_000, 4), np.float32)
    rows[-1, 0] = np.nan
    for threads in (1, 3):
        name = filled.write("late.npy", rows)
        filled.refuses("late.npy, row 299999", "import", name, "--threads", threads)


def test_a_missing_file_or_bad_option_makes_no_folder(winnow):
    winnow.refuses("cannot read nope.npy: No such file", "import", "nope.npy")
    winnow.refuses("cannot read .: Is a directory", "import", ".")
    winnow.refuses("db: No such file", "search", "--queries", "nope.npy")
    winnow.refuses("m is 1", "import", winnow.write("a.npy", GOOD), "-m", 1)
    assert not (winnow.folder / "db").exists()


@pytest.mark.parametrize(
    "flags, why",
    [
        ("import good.npy --metric manhattan", "'manhattan' is not one of l2|ip|cosine"),
        ("import good.npy --metric cosine", "its metric is l2, not cosine"),
        ("import good.npy --threads 5000", "the limit is 1024"),
        ("import good.npy -m 1", "m is 1, and must be from 2 to 128"),
        ("import", "FILE is required"),
        ("search --queries good.npy -k 0", "k is 0"),
        ("search --queries good.npy -k -1", "'-1' is not a positive whole number"),
        ("search --queries good.npy -k 99999999999", "is out of range"),
        ("search --queries good.npy --ef 1.5", "'1.5' is not a positive whole number"),
        ("search --queries good.npy --oversampling 2,5", "'2,5' is not a number"),
        ("search --queries good.npy --exact --rescore 0", "cannot skip rescoring"),
        ("search --queries good.npy --out good.npy", "would overwrite good.npy"),
        ("search --queries good.npy --out db/MANIFEST", "db/MANIFEST is in the data folder"),
        ("search --queries good.npy --out db/000099.codes", "is in the data folder"),
        ("search --queries good.npy --out -", "--out needs a file"),
        ("search --queries good.npy --out /dev/full", "/dev/full: No space left"),
        ("search --queries good.npy --nprobe 3", "--nprobe"),
        ("frobnicate", "frobnicate"),
    ],
)
def test_a_bad_option_is_named(filled, flags, why):
    filled.refuses(why, *flags.split())


@pytest.mark.parametrize(
    "truth, why",
    [
        (vecs([[0, 1]] * 9, "<i4"), "t.ivecs has 9 rows for 10 queries"),
        (vecs([[0]] * 10, "<i4"), "t.ivecs, row 0: it has 1 id, too few to measure recall at 2"),
        (vecs([[0, 10]] * 10, "<i4"), "t.ivecs, row 0: the table has no id 10"),
        (vecs([[0, 1]] * 10, "<i4")[:-2], "t.ivecs, row 9: the file ends inside the row"),
    ],
    ids=["rows", "depth", "id", "cut"],
)
def test_truth_that_does_not_fit_is_refused(filled, truth, why):
    name = filled.write("t.ivecs", truth)
    filled.refuses(why, "search", "--queries", "good.npy", "-k", 2, "--truth", name)


def test_a_write_that_fails_loses_nothing(filled):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    name = filled.write("large.npy", whole_numbers(5000, 4))
    filled.refuses("File too large", "import", name, preexec_fn=limit)


def test_output_that_cannot_be_written_is_an_error(filled):
    with open("/dev/full", "w") as full:
        filled.refuses("standard output", "search", "--queries", "good.npy", stdout=full)


def test_an_import_that_took_effect_never_fails(filled):
    with open("/dev/full", "w") as full:
        done = filled.run("import", "good.npy", stdout=full)
    assert done.returncode == 0 and b"the import succeeded, but cannot write" in done.stderr


def test_a_flipped_byte_is_an_error_that_names_the_file(filled):
    search = ("search", "--queries", "good.npy", "--exact")
    answer = filled.ok(*search)
    for name, contents in filled.stored().items():
        for at in range(100, len(contents), 4096):
            filled.write(
                f"db/{name}", contents[:at] + bytes([contents[at] ^ 4]) + contents[at + 1 :]
            )
            # Consecutive ids take no bits, so their page is padding that nothing reads.
            if name.endswith(".rows") and at // 4096 == 1:
                assert filled.ok(*search) == answer
            else:
                filled.refuses(f"db/{name} is damaged", *search)
        filled.write(f"db/{name}", contents)
