"""PostgreSQL with pgvector, from conda-forge, as a peer."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import psycopg

from .curves import EF_LADDER, recall_of
from .datasets import Dataset
from .run import require
from .server import K
from .vecs import Floats

PACKAGES = ["postgresql=18", "pgvector=0.8.1"]
EF_MAX = 1000
SETTINGS = {
    "listen_addresses": "",
    "shared_buffers": "2GB",
    "maintenance_work_mem": "2GB",
    "effective_io_concurrency": 32,
    "enable_seqscan": "off",
    "jit": "off",
    "autovacuum": "off",
}
RELATIONS = ("vectors", "vectors_index")


def _text_of(vector: Floats) -> str:
    return str(vector.tolist())


class Pgvector:
    """Its table and index lie in a tablespace of their own, `tables`, which can be moved."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self.tables = home / "tables"
        self._link = Path()
        # PostgreSQL does not run as root.
        self._user: dict[str, Any] = {"user": "nobody"} if os.geteuid() == 0 else {}
        require(shutil.which("micromamba"), "pgvector is installed by micromamba, which is missing")
        create = ["micromamba", "create", "-q", "-y", "-p", str(home / "env"), "-c", "conda-forge"]
        subprocess.run([*create, *PACKAGES], check=True, stdout=subprocess.DEVNULL)
        home.chmod(0o755)
        for folder in (home / "data", self.tables):
            folder.mkdir()
            if self._user:
                shutil.chown(folder, "nobody")
        initdb: list[Path | str] = [home / "env/bin/initdb", "-U", "bench", "-D", home / "data"]
        subprocess.run(initdb, check=True, stdout=subprocess.DEVNULL, cwd=home, **self._user)

    @contextmanager
    def serve(self) -> Iterator[Any]:
        data = self._home / "data"
        command: list[Path | str] = ["setpriv", "--pdeathsig=INT", self._home / "env/bin/postgres"]
        command += ["-D", data, "-k", data, *(f"--{name}={to}" for name, to in SETTINGS.items())]
        log = self._home / "log"
        with (
            open(log, "ab") as output,
            subprocess.Popen(command, stderr=output, cwd=data, **self._user) as process,
        ):
            try:
                ready: list[Path | str] = [self._home / "env/bin/pg_isready", "-q", "-h", data]
                while subprocess.run(ready, check=False).returncode != 0:
                    require(process.poll() is None, f"PostgreSQL did not start: {log.read_text()}")
                    time.sleep(0.1)
                name = f"host={data} user=bench dbname=postgres"
                with psycopg.connect(name, autocommit=True) as db:
                    yield db
            finally:
                process.terminate()

    def load(self, data: Dataset) -> int:
        """Builds the index with its defaults. Gives the bytes of the table and of it."""
        with self.serve() as db:
            db.execute("CREATE EXTENSION vector; CREATE EXTENSION pg_buffercache")
            db.execute(f"CREATE TABLESPACE tables LOCATION '{self.tables}'")
            db.execute("SET default_tablespace = tables")
            width = data.queries().shape[1]
            db.execute(f"CREATE TABLE vectors (id int, embedding vector({width}) STORAGE PLAIN)")
            head = np.array([width, 0], ">i2").tobytes()
            with db.cursor().copy("COPY vectors FROM STDIN (FORMAT BINARY)") as copy:
                copy.set_types(["int4", "bytea"])
                for row, vector in enumerate(data.base()):
                    copy.write_row((row, head + vector.astype(">f4").tobytes()))
            db.execute("CREATE INDEX vectors_index ON vectors USING hnsw (embedding vector_l2_ops)")
            db.execute("VACUUM FREEZE ANALYZE vectors")
            (self._link,) = (self._home / "data/pg_tblspc").iterdir()
            return int(db.execute("SELECT pg_total_relation_size('vectors')").fetchone()[0])

    @staticmethod
    def _search(db: Any, query: str) -> list[int]:
        search = f"SELECT id FROM vectors ORDER BY embedding <-> %s::vector LIMIT {K}"
        return [row for (row,) in db.execute(search, [query], prepare=True)]

    def choose_ef(self, data: Dataset, recall: float) -> int:
        queries = [_text_of(query) for query in data.queries()]
        with self.serve() as db:
            for ef in (ef for ef in EF_LADDER if ef <= EF_MAX):
                db.execute(f"SET hnsw.ef_search = {ef}")
                found = np.array([self._search(db, query) for query in queries])
                if recall_of(found, data.truth()) >= recall:
                    return ef
        raise SystemExit(f"pgvector does not reach a recall of {recall}")

    def cold_milliseconds(self, tables: Path, ef: int, queries: Floats) -> list[float]:
        """Before each search, both caches lose the table and index that are found in `tables`."""
        self._link.unlink()
        self._link.symlink_to(tables)
        times = []
        with self.serve() as db:
            db.execute(f"SET hnsw.ef_search = {ef}")
            self._search(db, _text_of(queries[-1]))
            for query in map(_text_of, queries):
                for relation in RELATIONS:
                    db.execute("SELECT pg_buffercache_evict_relation(%s::regclass)", [relation])
                for path in tables.glob("*/*/*"):
                    with open(path, "rb") as file:
                        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
                start = time.perf_counter()
                self._search(db, query)
                times.append(round(1000 * (time.perf_counter() - start), 2))
        return times


@contextmanager
def pgvector() -> Iterator[Pgvector]:
    """In /var/tmp, which is on a disk and which another user can enter."""
    with TemporaryDirectory(prefix="winnow-bench-", dir="/var/tmp") as home:
        yield Pgvector(Path(home))
