"""Every way of saving the same vectors gives the same table."""

import gzip
import io

import numpy as np
import pytest

from program import idx, nearest, vecs, whole_numbers

BASE = whole_numbers(50, 12)
QUERIES = whole_numbers(3, 12, seed=2)


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


FILES = {
    "a.fvecs": vecs(BASE),
    "UPPER.FVECS": vecs(BASE),
    "a.bvecs": vecs(BASE, "u1"),
    "a.fvecs.gz": gzip.compress(vecs(BASE)),
    "joined.fvecs.gz": gzip.compress(vecs(BASE[:20])) + gzip.compress(vecs(BASE[20:])),
    "already-unpacked.fvecs.gz": vecs(BASE),
    "a b \N{SNOWMAN}.npy": npy(BASE),
    "no-suffix": npy(BASE),
    "misnamed.fvecs": npy(BASE),
    "a.npy.gz": gzip.compress(npy(BASE)),
    "version2.npy": npy(BASE, (2, 0)),
    "version3.npy": npy(BASE, (3, 0)),
    "python2.npy": npy(BASE).replace(b"(50, 12), }  ", b"(50L, 12L), }"),
    "fortran.npy": npy(np.asfortranarray(BASE)),
    "fortran.npy.gz": gzip.compress(npy(np.asfortranarray(BASE, "f8"))),
    "photos.npy": npy(BASE.reshape(50, 3, 4)),
    "images-idx3-ubyte.gz": gzip.compress(idx(BASE.reshape(50, 3, 4))),
    "shorts.idx": idx(BASE, 0x0B, ">i2"),
    "floats.idx": idx(BASE, 0x0D, ">f4"),
    "doubles.idx": idx(BASE, 0x0E, ">f8"),
}
for kind in [
    "<f2",
    ">f2",
    ">f4",
    "<f8",
    ">f8",
    "u1",
    "i1",
    "<u2",
    ">i2",
    "<i4",
    "<u4",
    "<i8",
    ">u8",
]:
    FILES[f"{kind}.npy"] = npy(BASE.astype(kind))


@pytest.mark.parametrize("name", FILES)
def test_a_file_gives_the_same_table(winnow, name):
    assert "50 vectors of 12 dimensions" in winnow.ok("import", winnow.write(name, FILES[name]))
    assert winnow.search(QUERIES, "-k", 50) == nearest(BASE, QUERIES, 50)


@pytest.mark.parametrize(
    "name, flags", [("fortran.npy", []), ("a.fvecs.gz", ["--format", "fvecs"])]
)
def test_a_pipe_gives_the_same_table(winnow, name, flags):
    winnow.ok("import", "-", *flags, input=FILES[name])
    assert winnow.search(QUERIES, "-k", 50) == nearest(BASE, QUERIES, 50)


def test_every_finite_half_float_keeps_its_value(winnow):
    halves = np.arange(1 << 16, dtype="u2").view("f2")
    halves = halves[np.isfinite(halves)][:, None]
    winnow.ok("import", winnow.write("a.npy", halves), "--metric", "ip", "-m", 2)
    found = sorted(winnow.search(np.array([-1.0]), "-k", len(halves), "--exact"))
    assert np.array_equal(np.float32([distance for _, _, distance in found]), halves[:, 0])


def test_signed_bytes_and_booleans(winnow):
    winnow.ok("import", winnow.write("a.npy", np.array([[-3, 4]], "i1")))
    winnow.ok("import", winnow.write("b.npy", np.array([[True, False]])))
    assert winnow.search(np.zeros(2)) == [(0, 1, 1), (0, 0, 25)]
