"""The best ten passages by BM25, and the cost of indexing them, beside Tantivy."""

import math
import os
import statistics
import time
from collections.abc import Sequence
from pathlib import Path

from . import limits, mysql
from .engine import EXPLAINED_BYTES, SqlProbe, cpu_seconds_of
from .passages import KINDS, Okapi, TextQuery, cut, draw, read_gcide
from .run import Results, Run, require
from .server import K, Server
from .tables import table

ROWS = 1_000_000
QUERIES = 500
STATEMENT_ROWS = 2000
LOADS_MAX = 3
TANTIVY_HEAP_BYTES = 1_000_000_000  # Enough for a thread to make one segment.
TOLERANCE = 1e-5  # Tantivy's scores are floats.

Answer = list[tuple[int, float]]  # Rows and their scores, the best first.
Cost = dict[str, float]


def load_winnow(build: Path, folder: Path, passages: Sequence[str]) -> Cost:
    """Until every row is in a synced segment. It then merges them into one, off the clock."""
    values = [f"({row + 1},'{text}')" for row, text in enumerate(passages)]
    inserts = [
        mysql.query("INSERT INTO passages VALUES " + ",".join(values[at : at + STATEMENT_ROWS]))
        for at in range(0, len(values), STATEMENT_ROWS)
    ]
    with Server(build, folder) as server:
        server.db.rows("CREATE TABLE passages (body text)")
        start, before = time.perf_counter(), cpu_seconds_of(server.process.pid)
        server.send_all(inserts)
        server.db.rows("FLUSH RAMCHUNK passages")
        seconds, cpu = time.perf_counter() - start, cpu_seconds_of(server.process.pid) - before
        server.db.rows("OPTIMIZE TABLE passages OPTION sync=1, cutoff=1")
    return {"seconds": seconds, "cpu_seconds": cpu}


def _select(query: TextQuery) -> str:
    match = f"MATCH('{query.written(' ', ' | ')}')"
    return f"SELECT id, weight() FROM passages WHERE {match} LIMIT {K} OPTION ranker=okapi"


def _bytes_used(probe: SqlProbe, queries: list[TextQuery]) -> float:
    """By the mean query."""
    answers, _ = probe.run([f"EXPLAIN ANALYZE {_select(query)}" for query in queries])
    return statistics.fmean(int(rows[-1][EXPLAINED_BYTES]) for rows in answers)


def search_winnow(probe: SqlProbe, queries: list[TextQuery]) -> tuple[list[Answer], float]:
    answers, seconds = probe.run([_select(query) for query in queries])
    return [[(int(key) - 1, float(score)) for key, score in rows] for rows in answers], seconds


class Tantivy:
    def __init__(self, folder: Path, passages: Sequence[str], threads: int) -> None:
        import tantivy

        schema = tantivy.SchemaBuilder()
        schema.add_integer_field("row", stored=True)
        schema.add_text_field("body", stored=True)
        folder.mkdir()
        self._index = tantivy.Index(schema.build(), path=str(folder))
        documents = [tantivy.Document(row=row, body=text) for row, text in enumerate(passages)]
        start, before = time.perf_counter(), time.process_time()
        writer = self._index.writer(TANTIVY_HEAP_BYTES, threads)
        for document in documents:
            writer.add_document(document)
        writer.commit()
        seconds, cpu = time.perf_counter() - start, time.process_time() - before
        self.cost = {"seconds": seconds, "cpu_seconds": cpu}
        writer.wait_merging_threads()
        self._index.reload()
        self.searcher = self._index.searcher()

    def search(self, queries: list[TextQuery]) -> tuple[list[Answer], float]:
        """Neither parsing nor fetching the rows' numbers is timed."""
        parsed = [self._index.parse_query(q.written(" AND ", " OR "), ["body"]) for q in queries]
        start = time.perf_counter()
        found = [self.searcher.search(query, K, count=False) for query in parsed]
        seconds = time.perf_counter() - start
        row_of = self.searcher.doc
        return [[(row_of(at)["row"][0], score) for score, at in f.hits] for f in found], seconds


def check(formula: Okapi, query: TextQuery, ours: Answer, theirs: Answer) -> None:
    """The same scores in the same order, each right for its row. Rows that tie may differ."""

    def close(a: float, b: float) -> bool:
        return math.isclose(a, b, rel_tol=TOLERANCE)

    require(ours and len(ours) == len(dict(ours)) == len(theirs), f"{query}: the counts differ")
    for (row, score), (peers_row, peers) in zip(ours, theirs, strict=True):
        require(close(score, peers), f"{query}: {ours} is not {theirs}")
        require(close(score, formula.score(query, row)), f"{query}: row {row} scores wrongly")
        require(close(peers, formula.score(query, peers_row)), f"{query}: Tantivy scores otherwise")


def _bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.iterdir())


def _measure_loads(run: Run, passages: list[str]) -> Results:
    loads: dict[str, list[Cost]] = {"winnow": [], "Tantivy": []}
    for _ in range(min(run.rounds, LOADS_MAX)):
        with run.scratch() as scratch:
            loads["winnow"].append(load_winnow(run.build, scratch / "db", passages))
        with run.scratch() as scratch:
            threads = len(os.sched_getaffinity(0))
            loads["Tantivy"].append(Tantivy(scratch / "peer", passages, threads).cost)
    return loads


def measure(run: Run) -> Results:
    passages = cut(read_gcide(), run.rows or ROWS)
    formula = Okapi(passages)
    results: Results = {"rows": len(passages), "loads": _measure_loads(run, passages), "rates": {}}
    with run.scratch() as scratch:
        load_winnow(run.build, scratch / "db", passages)
        peer = Tantivy(scratch / "peer", passages, threads=1)
        require(peer.searcher.num_segments == 1, "Tantivy made several segments")
        results["bytes"] = {
            "winnow": _bytes_in(scratch / "db"),
            "Tantivy": _bytes_in(scratch / "peer"),
        }
        results |= {"bandwidth": limits.memory_bandwidth(), "query_bytes": {}}
        with SqlProbe(run.build, None, scratch / "db") as probe:
            for kind in KINDS:
                queries = draw(passages, kind, QUERIES, run.split)
                ours, theirs = search_winnow(probe, queries)[0], peer.search(queries)[0]
                for answers in zip(queries, ours, theirs, strict=True):
                    check(formula, *answers)
                results["query_bytes"][kind] = _bytes_used(probe, queries)
                rates: dict[str, list[float]] = {"winnow": [], "Tantivy": []}
                results["rates"][kind] = rates
                for _ in range(run.rounds):
                    rates["winnow"].append(QUERIES / search_winnow(probe, queries)[1])
                    rates["Tantivy"].append(QUERIES / peer.search(queries)[1])
    return results


def tabulate(results: Results) -> str:
    def row(label: str, seen: dict[str, list[float]], size: float | None = None) -> list[str]:
        ours, theirs = (statistics.median(seen[name]) for name in ("winnow", "Tantivy"))
        share = "" if size is None else limits.share(size, 1 / ours, results["bandwidth"])
        return [label, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.2f}x", share]

    def indexed(key: str) -> dict[str, list[float]]:
        loads = results["loads"].items()
        return {name: [results["rows"] / cost[key] for cost in costs] for name, costs in loads}

    rows = [
        row(f"{kind} queries a second", seen, results["query_bytes"][kind])
        for kind, seen in results["rates"].items()
    ]
    rows.append(row("Passages indexed a second", indexed("seconds")))
    rows.append(row("Passages indexed a second of CPU", indexed("cpu_seconds")))
    rows.append(row("Files, MB", {name: [size / 1e6] for name, size in results["bytes"].items()}))
    limit = f"Share of the limit, at {limits.gigabytes(results['bandwidth'])}"
    return table([f"{results['rows']:,} passages", "winnow", "Tantivy", "Ratio", limit], rows)
