"""Runs the built program as a user would, and writes the files that it reads."""

import os
import struct
import subprocess
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = ROOT / os.environ.get("WINNOW", "build/winnow")


def vecs(rows, dtype="<f4"):
    return b"".join(struct.pack("<i", len(row)) + np.asarray(row, dtype).tobytes() for row in rows)


def idx(array, code=0x08, dtype=">u1"):
    header = struct.pack(f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape)
    return header + array.astype(dtype).tobytes()


def whole_numbers(rows, dimension, seed=1):
    """Exact in every type that the readers take, as are their distances."""
    return np.random.default_rng(seed).integers(0, 100, (rows, dimension)).astype(np.float32)


def nearest(base, queries, k):
    """As `search` prints them: query, id and squared distance."""
    found = []
    for number, query in enumerate(queries):
        distances = ((base.astype(np.float64) - query) ** 2).sum(axis=1)
        order = np.argsort(distances, kind="stable")[:k]
        found += [(number, int(row), distances[row]) for row in order]
    return found


class Winnow:
    """Works in `folder`, on the table t of the database db."""

    def __init__(self, folder, prefix=(PROGRAM,)):
        self.folder = folder
        self.prefix = prefix

    def write(self, name, contents):
        with open(self.folder / name, "wb") as file:
            if isinstance(contents, bytes):
                file.write(contents)
            else:
                np.save(file, contents)
        return name

    def command(self, verb, *arguments):
        table = ["--data-dir", "db", "t"] if verb in ("import", "export", "search") else []
        return [*self.prefix, verb, *table, *map(str, arguments)]

    def start(self, *arguments, **options):
        return subprocess.Popen(self.command(*arguments), cwd=self.folder, **options)

    def run(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": 600} | options
        return subprocess.run(self.command(*arguments), cwd=self.folder, check=False, **options)

    def ok(self, *arguments, **options):
        done = self.run(*arguments, **options)
        assert (done.returncode, done.stderr) == (0, b""), done
        return done.stdout.decode()

    def search(self, queries, *arguments):
        lines = self.ok(
            "search", "--queries", self.write("q.npy", queries), *arguments
        ).splitlines()
        assert lines[0] == "query\tid\tdistance"
        return [(int(q), int(row), float(d)) for q, row, d in map(str.split, lines[1:])]

    def stored(self):
        return {path.name: path.read_bytes() for path in self.folder.glob("db/*")}

    def refuses(self, why, *arguments, **options):
        """With one line that holds `why`, a status of 1 or 2, and the database as it was."""
        before = self.stored()
        self.fails(why, *arguments, **options)
        assert self.stored() == before

    def refuses_rows(self, why, *arguments, **options):
        """Likewise, but a folder may be made or opened, as long as it gains no segment."""
        before = set(self.folder.glob("db/*.rows"))
        self.fails(why, *arguments, **options)
        assert set(self.folder.glob("db/*.rows")) == before

    def fails(self, why, *arguments, **options):
        done = self.run(*arguments, **options)
        message = done.stderr.decode()
        assert done.returncode in (1, 2), message
        assert message.startswith("winnow: ") and message.count("\n") == 1, message
        assert why in message
        assert not done.stdout
