"""The libraries that winnow is compared with: built once, cached, and searched in batches."""

import json
import re
import resource
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import faiss
import hnswlib
import numpy as np
import rabitqlib

from .curves import EF_LADDER, Setting
from .datasets import Dataset
from .vecs import Floats, Ids


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_utime + usage.ru_stime


def _require_avx2(name: str, library: str) -> None:
    """Fails unless the library's machine code multiplies floats eight or more at a time."""
    listing = subprocess.run(
        ["objdump", "-d", "--no-show-raw-insn", library], capture_output=True, check=True
    ).stdout
    if not re.search(rb"v(mul|fmadd\d+)ps .*%[yz]mm", listing):
        raise SystemExit(f"{name} was built without AVX2: {library}")


class Peer(ABC):
    name: str
    package: str
    index: Any
    takes_ef_below_k = False

    @abstractmethod
    def check_simd(self) -> None:
        """Ends the run if this peer would not use its SIMD path."""

    @abstractmethod
    def build(self, base: Floats, threads: int) -> None: ...

    @abstractmethod
    def save(self, path: Path) -> None: ...

    @abstractmethod
    def load(self, path: Path, dimension: int) -> None: ...

    @abstractmethod
    def search(self, queries: Floats, k: int, setting: Setting) -> Ids:
        """Searches on one thread."""

    def ladders(self, k: int) -> Iterator[list[Setting]]:
        """Series of settings, each in order of rising effort."""
        least = 0 if self.takes_ef_below_k else k
        yield [{"ef": ef} for ef in sorted({k, *EF_LADDER}) if ef >= least]

    def prepare(self, data: Dataset, threads: int, rebuild: bool = False) -> dict[str, Any]:
        """Loads the cached index, building it first if need be. Returns what the build cost."""
        path = data.folder / f"{self.name}-{version(self.package)}.index"
        record = path.with_suffix(".json")
        if rebuild or not record.exists():
            print(f"building {self.name} on {data.name}", flush=True)
            base = data.base()
            cpu, wall = cpu_seconds(), time.perf_counter()
            self.build(base, threads)
            cost = {"cpu_seconds": cpu_seconds() - cpu, "seconds": time.perf_counter() - wall}
            self.save(path)
            record.write_text(json.dumps(cost | {"bytes": path.stat().st_size}))
        self.load(path, data.queries().shape[1])
        return {"version": version(self.package), **json.loads(record.read_text())}


class Hnswlib(Peer):
    """m 16, ef_construction 200."""

    name = "hnswlib"
    package = "hnswlib"

    def check_simd(self) -> None:
        _require_avx2(self.name, hnswlib.__file__)

    def build(self, base: Floats, threads: int) -> None:
        self.index = hnswlib.Index("l2", base.shape[1])
        self.index.init_index(len(base), M=16, ef_construction=200)
        self.index.add_items(base, num_threads=threads)

    def save(self, path: Path) -> None:
        self.index.save_index(str(path))

    def load(self, path: Path, dimension: int) -> None:
        self.index = hnswlib.Index("l2", dimension)
        self.index.load_index(str(path))

    def search(self, queries: Floats, k: int, setting: Setting) -> Ids:
        self.index.set_ef(setting["ef"])
        return np.asarray(self.index.knn_query(queries, k, num_threads=1)[0], np.int64)


class SymphonyQg(Peer):
    """Degree 32, ef_construction 200, holding each vector at `bits` bits a dimension."""

    package = "rabitqlib"

    def __init__(self, bits: int) -> None:
        self.name = f"symphonyqg-{bits}bit"
        self.bits = bits

    def check_simd(self) -> None:
        # Its x86-64 wheels have no scalar path: they require AVX2.
        _require_avx2(self.name, rabitqlib._rabitqlib.__file__)

    def build(self, base: Floats, threads: int) -> None:
        self.index = rabitqlib.SymqgIndex(
            base.shape[1], nbits=self.bits, max_degree=32, ef_construction=200, seed=1
        )
        self.index.add(base, num_threads=threads)

    def save(self, path: Path) -> None:
        self.index.save(path)

    def load(self, path: Path, dimension: int) -> None:
        self.index = rabitqlib.SymqgIndex.load(path)

    def search(self, queries: Floats, k: int, setting: Setting) -> Ids:
        return np.asarray(self.index.search(queries, k, setting["ef"], num_threads=1)[0], np.int64)


class Faiss(Peer):
    package = "faiss-cpu"

    @abstractmethod
    def create(self, rows: int, dimension: int) -> Any: ...

    def check_simd(self) -> None:
        level = faiss.SIMDConfig.get_level_name()
        if not level.startswith("AVX"):
            raise SystemExit(f"faiss runs at SIMD level {level}, not AVX2 or better")

    def build(self, base: Floats, threads: int) -> None:
        faiss.omp_set_num_threads(threads)
        self.index = self.create(*base.shape)
        self.index.train(base)
        self.index.add(base)

    def save(self, path: Path) -> None:
        faiss.write_index(self.index, str(path))

    def load(self, path: Path, dimension: int) -> None:
        self.index = faiss.read_index(str(path))
        faiss.omp_set_num_threads(1)


class FaissHnswSq8(Faiss):
    """HNSW on 8-bit codes: m 16, ef_construction 200."""

    name = "faiss-hnsw-sq8"
    takes_ef_below_k = True

    def create(self, rows: int, dimension: int) -> Any:
        index = faiss.index_factory(dimension, "HNSW16,SQ8")
        index.hnsw.efConstruction = 200
        return index

    def search(self, queries: Floats, k: int, setting: Setting) -> Ids:
        self.index.hnsw.efSearch = setting["ef"]
        return np.asarray(self.index.search(queries, k)[1], np.int64)


class FaissIvfFastScan(Faiss):
    """IVF with 4-bit fast-scan product codes, two dimensions to a code, refined on the floats."""

    name = "faiss-ivf-fastscan"

    def create(self, rows: int, dimension: int) -> Any:
        lists = 2 ** round(np.log2(2 * np.sqrt(rows)))
        return faiss.index_factory(dimension, f"IVF{lists},PQ{dimension // 2}x4fs,RFlat")

    def ladders(self, k: int) -> Iterator[list[Setting]]:
        probes = [2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512]
        for factor in (10, 4, 2, 1.5):
            yield [{"nprobe": nprobe, "refined": round(factor * k)} for nprobe in probes]

    def search(self, queries: Floats, k: int, setting: Setting) -> Ids:
        self.index.k_factor = setting["refined"] / k
        faiss.extract_index_ivf(self.index).nprobe = setting["nprobe"]
        return np.asarray(self.index.search(queries, k)[1], np.int64)


def all_peers() -> list[Peer]:
    return [Hnswlib(), SymphonyQg(32), SymphonyQg(8), FaissHnswSq8(), FaissIvfFastScan()]
