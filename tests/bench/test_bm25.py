"""winnow's side of the BM25 benchmark, with the formula standing in for the peer."""

import random

import pytest

from program import ROOT
from winnow_bench import bm25
from winnow_bench.engine import SqlProbe
from winnow_bench.passages import KINDS, Okapi, cut, draw
from winnow_bench.server import K


def test_answers_are_the_formulas_and_a_wrong_one_ends_the_run(tmp_path):
    rng = random.Random(1)
    passages = cut(", ".join(f"W{int(300 ** rng.random())}" for _ in range(5000)), 500)
    formula = Okapi(passages)
    bm25.load_winnow(ROOT / "build", tmp_path / "db", passages)
    with SqlProbe(ROOT / "build", None, tmp_path / "db") as probe:
        for kind in KINDS:
            queries = draw(passages, kind, 10, "query")
            for query, ours in zip(queries, bm25.search_winnow(probe, queries)[0], strict=True):
                scored = [(row, formula.score(query, row)) for row in range(len(passages))]
                best = sorted((one for one in scored if one[1]), key=lambda one: -one[1])[:K]
                bm25.check(formula, query, ours, best)
    with pytest.raises(SystemExit, match="is not"):
        bm25.check(formula, query, [(row, score * 1.001) for row, score in ours], best)
