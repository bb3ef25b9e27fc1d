"""Filtered KNN with a third of the rows deleted: recall, and speed beside FAISS at equal recall."""

import statistics
import time
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

import faiss
import numpy as np

from . import limits
from .curves import EF_LADDER, HOPELESS, Curve, Setting, recall_of, time_in_turns
from .datasets import Dataset
from .engine import EXPLAINED_BYTES, TABLE, SqlProbe, ids_of, vector_texts
from .filters import Filter, Workload
from .peers import FaissHnswSq8
from .run import Results, Run, require
from .server import K, Server, create_table, knn, numbers_of, writes
from .tables import table
from .vecs import Floats, Ids

RECALL = 0.95
TIMED_QUERIES = 250
CLUSTERS = 256
LADDER = [*EF_LADDER[::2], 2048, 3072, 4096, 6144, 8192]
HNSW, FLAT, FLAT_SQ8 = "faiss-hnsw-sq8", "faiss-flat", "faiss-flat-sq8"
WORK = ("examined", "matched", "nodes_expanded", "codes_scored", "vectors_read")


def measure(run: Run) -> Results:
    return run.on_each(_measure_one)


def _measure_one(run: Run, data: Dataset) -> Results:
    base, queries = data.base(), data.queries()
    workload = Workload(base, queries, _cluster(base))
    peer = FaissHnswSq8()
    peer.check_simd()
    build = peer.prepare(data, threads=2)
    flat = faiss.IndexFlatL2(base.shape[1])
    flat.add(base)
    indexes = {FLAT: flat, FLAT_SQ8: faiss.downcast_index(peer.index.storage), HNSW: peer.index}

    with run.scratch() as scratch:
        _load(run, data, workload, scratch / "db")
        with SqlProbe(run.build, data, scratch / "db") as probe:
            status = numbers_of(probe.run([f"SHOW TABLE {TABLE} STATUS"])[0][0])
            live = int(workload.live.sum())
            wanted = {"indexed_documents": live, "killed_documents": len(base) - live}
            wanted |= {"disk_chunks": 1, "ram_documents": 0, "unlinked_documents": 0}
            require(wanted.items() <= status.items(), f"the table is not as planned: {status}")
            filters = {
                name: _at_defaults(probe, one) | _race(run, probe, indexes, queries, one)
                for name, one in workload.filters()
            }
    return {
        "table": status,
        "faiss": build["version"],
        "filters": filters,
        "bandwidth": limits.memory_bandwidth(),
    }


def _cluster(base: Floats) -> Ids:
    means = faiss.Kmeans(
        base.shape[1], CLUSTERS, niter=8, min_points_per_centroid=1, max_points_per_centroid=64
    )
    means.train(base)
    return np.asarray(means.assign(base)[1], np.int64)


def _load(run: Run, data: Dataset, workload: Workload, folder: Path) -> None:
    texts = vector_texts(run.build, data.base_path)
    heads = (f"{i},{workload.price[i]},{workload.cluster[i]}" for i in range(len(texts)))
    deleted = ",".join(map(str, np.flatnonzero(~workload.live)))
    with Server(run.build, folder, "auto_optimize = 0") as server:
        server.db.rows(create_table(data.queries().shape[1], "price int, cluster int, "))
        server.send_all(writes("INSERT", zip(heads, texts, strict=True)))
        server.db.rows(f"OPTIMIZE TABLE {TABLE} OPTION sync=1, cutoff=1")
        server.db.rows(f"DELETE FROM {TABLE} WHERE id IN ({deleted})")
        server.db.rows(f"FLUSH RAMCHUNK {TABLE}")
        server.settle()


def _statements(one: Filter, count: int, setting: Setting) -> list[str]:
    return [f"{knn('?', setting.get('ef'))} AND {where}" for where in one.conditions[:count]]


def _search(
    probe: SqlProbe, one: Filter, count: int, setting: Setting, passes: int
) -> tuple[Ids, float]:
    answers, seconds = probe.run(_statements(one, count, setting), passes)
    found = ids_of(answers, K)
    require(one.passes(found), "winnow gave a row that is deleted or does not match")
    return found, seconds


def _explain(probe: SqlProbe, one: Filter, count: int, setting: Setting) -> Results:
    """How often each plan was chosen for the one segment, and the mean work of a query."""
    answers, _ = probe.run([f"EXPLAIN ANALYZE {s}" for s in _statements(one, count, setting)])
    plans = Counter(rows[0][1] for rows in answers)
    work = np.array([rows[-1][3 : 3 + len(WORK)] for rows in answers], np.float64).mean(axis=0)
    return {
        "plans": dict(plans.most_common()),
        "bytes": statistics.fmean(int(rows[-1][EXPLAINED_BYTES]) for rows in answers),
        **dict(zip(WORK, work.tolist(), strict=True)),
    }


def _at_defaults(probe: SqlProbe, one: Filter) -> Results:
    count = len(one.conditions)
    work = _explain(probe, one, count, {})  # First, since a page's first touch verifies it.
    found, seconds = _search(probe, one, count, {}, 1)
    return {
        "share": statistics.mean(one.shares),
        "default": {"recall": recall_of(found, one.truth), "rate": count / seconds, **work},
    }


def _search_faiss(
    index: Any, queries: Floats, one: Filter, setting: Setting, passes: int
) -> tuple[Ids, float]:
    """A query at a time, past the Python wrapper and with every argument made beforehand."""
    found = np.empty((len(queries), K), np.int64)
    distances = np.empty(K, np.float32)
    pointer = faiss.swig_ptr
    selectors = [faiss.IDSelectorBitmap(len(b), pointer(b)) for b in one.bitmaps[: len(queries)]]
    options = faiss.SearchParameters
    if "ef" in setting:
        options = partial(faiss.SearchParametersHNSW, efSearch=setting["ef"])
    calls = [
        (1, pointer(query), K, pointer(distances), pointer(ids), options(sel=selector))
        for query, ids, selector in zip(queries, found, selectors, strict=True)
    ]
    start = time.perf_counter()
    for call in calls * passes:
        index.search_c(*call)
    return found, time.perf_counter() - start


def _race(
    run: Run, probe: SqlProbe, indexes: dict[str, Any], queries: Floats, one: Filter
) -> Results:
    queries, truth = queries[:TIMED_QUERIES], one.truth[:TIMED_QUERIES]
    ours = Curve("winnow", partial(_search, probe, one, len(queries)), len(queries))
    ours.climb(({"ef": ef} for ef in LADDER), truth, RECALL)
    peers = {
        name: Curve(name, partial(_search_faiss, index, queries, one), len(queries))
        for name, index in indexes.items()
    }
    for name in (FLAT, FLAT_SQ8):
        peers[name].climb([{}], truth, RECALL)
    require(peers[FLAT].points[0].recall > 0.99, "FAISS's exact answers differ from the true ones")
    slowest = peers[FLAT].points[0].rate / HOPELESS
    ladder = peers[HNSW].while_faster(({"ef": ef} for ef in LADDER), slowest)
    peers[HNSW].climb(ladder, truth, RECALL, patient=True)

    to_beat = max(peers[name].rate_at(RECALL) for name in (HNSW, FLAT))
    rivals = [peer for peer in peers.values() if peer.rate_at(RECALL) * HOPELESS > to_beat]
    time_in_turns([ours, *rivals], [RECALL], run.rounds)
    curves = [ours, *peers.values()]
    setting = ours.points[-1].setting
    return {
        "rates": {curve.method: curve.rate_at(RECALL) for curve in curves},
        "at_recall": setting
        | {"rate": ours.points[-1].rate}
        | _explain(probe, one, len(queries), setting),
        "curves": {curve.method: curve.summary() for curve in curves},
    }


def _speed_row(name: str, one: Results, bandwidth: float) -> list[str]:
    rates = one["rates"]
    return [
        name,
        f"{one['share']:.1%}",
        f"{one['default']['recall']:.3f}",
        *(f"{rates[m]:,.0f}" if rates[m] else "never" for m in ("winnow", HNSW, FLAT, FLAT_SQ8)),
        f"{rates['winnow'] / max(rates[HNSW], rates[FLAT]):.1f}x",
        f"{rates['winnow'] / max(rates[HNSW], rates[FLAT], rates[FLAT_SQ8]):.1f}x",
        limits.share(one["at_recall"]["bytes"], 1 / one["at_recall"]["rate"], bandwidth),
    ]


def _work_row(name: str, one: Results) -> list[str]:
    default = one["default"]
    total = sum(default["plans"].values())
    plans = "; ".join(f"{plan} {count / total:.1%}" for plan, count in default["plans"].items())
    counts = ("rate", "examined", "codes_scored", "vectors_read")
    return [name, plans.replace(" 100.0%", ""), *(f"{default[key]:,.0f}" for key in counts)]


def tabulate(results: Results) -> str:
    speed = ["Rows that match", "Recall at defaults", f"winnow, queries a second at {RECALL}"]
    speed += ["HNSW", "Flat", "8-bit flat", "To the better of HNSW and flat", "To the best of all"]
    work = ["Plan", "Queries a second", "Rows filtered", "Codes scored", "Vectors read"]
    tables = []
    for name, one in results.items():
        filters = one["filters"].items()
        limit = f"Share of the limit, at {limits.gigabytes(one['bandwidth'])}"
        rows = (_speed_row(label, seen, one["bandwidth"]) for label, seen in filters)
        tables.append(table([name, *speed, limit], rows))
        tables.append(table([f"{name}, at defaults", *work], (_work_row(*e) for e in filters)))
    return "\n".join(tables)
