"""A fusion of a text search and a KNN search, beside those two run apart."""

import random
import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from .datasets import Dataset
from .engine import TABLE, SqlProbe, vector_texts
from .passages import words_of
from .run import Results, Run, require
from .server import Server, create_table, writes
from .sources import gloss_texts
from .tables import table

WINDOW = 30
RANK_CONSTANT = 60
QUERY_WORDS = 3
PASSES = 3
FILTERS = {"No filter": "", "A tenth of the rows": " AND price < 100"}

Answers = list[list[list[str]]]


def load(run: Run, data: Dataset, texts: Sequence[str], folder: Path) -> None:
    vectors = vector_texts(run.build, data.base_path)
    rng = random.Random(1)
    heads = (
        f"{row},'{' '.join(words_of(texts[row]))}',{rng.randrange(1000)}"
        for row in range(len(vectors))
    )
    with Server(run.build, folder) as server:
        server.db.rows(create_table(data.queries().shape[1], "body text, price int, "))
        server.send_all(writes("INSERT", zip(heads, vectors, strict=True)))
        server.db.rows(f"OPTIMIZE TABLE {TABLE} OPTION sync=1, cutoff=1")
        server.settle()


def _statements(texts: Sequence[str], condition: str) -> dict[str, list[str]]:
    rng = random.Random(1)
    near = f"knn(embedding, {WINDOW}, ?)"
    statements = defaultdict(list)
    for words in map(words_of, texts):
        match = f"MATCH('{' | '.join(rng.sample(words, min(QUERY_WORDS, len(words))))}')"
        for name, score, search, options in (
            ("text", "weight()", match, " OPTION ranker=okapi"),
            ("knn", "knn_dist()", near, ""),
            (
                "hybrid",
                "hybrid_score()",
                f"{match} AND {near}",
                f" OPTION ranker=okapi, fusion_method='rrf', window_size={WINDOW}",
            ),
        ):
            where = f"WHERE {search}{condition} LIMIT {WINDOW}{options}"
            statements[name].append(f"SELECT id, {score} FROM {TABLE} {where}")
    return statements


def check(text: Answers, knn: Answers, hybrid: Answers) -> None:
    for *legs, fused in zip(text, knn, hybrid, strict=True):
        scores: dict[int, float] = defaultdict(float)
        for leg in legs:
            for rank, (key, _) in enumerate(leg, 1):
                scores[int(key)] += 1 / (RANK_CONSTANT + rank)
        best = sorted(scores.items(), key=lambda one: (-one[1], one[0]))[:WINDOW]
        found = [(int(key), float(score)) for key, score in fused]
        require(found and found == best, f"the fusion gave {found}, and its legs give {best}")


def compare(probe: SqlProbe, texts: Sequence[str], condition: str, rounds: int) -> Results:
    """Microseconds a query."""
    statements = _statements(texts, condition)
    check(**{name: probe.run(some)[0] for name, some in statements.items()})
    times = defaultdict(list)
    for _ in range(rounds):
        for name, some in statements.items():
            times[name].append(1e6 * probe.run(some, PASSES)[1] / PASSES / len(some))
    return times


def _measure_one(run: Run, data: Dataset) -> Results:
    texts = gloss_texts()
    with run.scratch() as scratch:
        load(run, data, texts["base"], scratch / "db")
        with SqlProbe(run.build, data, scratch / "db") as probe:
            return {
                label: compare(probe, texts[run.split], condition, run.rounds)
                for label, condition in FILTERS.items()
            }


def measure(run: Run) -> Results:
    return run.on_each(_measure_one)


def tabulate(results: Results) -> str:
    def row(label: str, times: Results) -> list[str]:
        text, knn, hybrid = (statistics.median(times[name]) for name in ("text", "knn", "hybrid"))
        return [label, *(f"{t:,.0f}" for t in (text, knn, hybrid)), f"{hybrid / (text + knn):.2f}"]

    return "\n".join(
        table(
            [f"{name}, microseconds a query", "Text", "KNN", "Hybrid", "To their sum"],
            (row(label, times) for label, times in cases.items()),
        )
        for name, cases in results.items()
    )
