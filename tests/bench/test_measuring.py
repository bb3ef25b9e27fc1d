"""The arithmetic behind the published figures, and the probe that they come from."""

import numpy as np
import pytest

from program import ROOT, nearest, vecs, whole_numbers
from winnow_bench.curves import Curve, Point, leads_of, recall_of
from winnow_bench.datasets import Dataset
from winnow_bench.engine import Probe, timed_import


def test_recall_counts_only_the_first_k_true_ids():
    assert recall_of(np.array([[1, 2], [3, 3]]), np.array([[2, 9, 1], [3, 4, 5]])) == 0.5


def test_a_rate_is_interpolated_but_never_extrapolated():
    curve = Curve("m", None, 1, [Point({}, 0.90, [100]), Point({}, 0.98, [20, 25, 90])])
    assert curve.rate_at(0.94) == pytest.approx(50)
    assert curve.rate_at(0.5) == 100
    assert curve.rate_at(0.99) == 0


def test_a_peer_that_cannot_search_less_is_met_at_its_own_recall():
    ours = Curve("ours", None, 1, [Point({}, 0.95, [900]), Point({}, 0.99, [300])])
    theirs = [
        Curve("clamped", None, 1, [Point({}, 0.99, [100])]),
        Curve("free", None, 1, [Point({}, 0.90, [200]), Point({}, 0.95, [100])]),
        Curve("short", None, 1, [Point({}, 0.90, [5000])]),
    ]
    assert leads_of(ours, theirs, 0.95) == {"clamped": (3, 0.99), "free": (9, 0.95)}


def test_an_effort_that_changes_no_recall_is_left_out():
    truth = np.arange(10)[None]

    def search(setting, passes):
        return np.where(truth < max(setting["ef"], 4), truth, -1), 1

    curve = Curve("m", search, 1).climb_efforts(truth, 0.75)
    assert [point.setting["ef"] for point in curve.points] == [1, 6, 8]


def test_the_probe_answers_in_every_mode(tmp_path):
    base, queries = whole_numbers(500, 8), whole_numbers(9, 8, seed=2)
    data = Dataset("small", tmp_path, "query")
    data.base_path.write_bytes(vecs(base))
    data.queries_path.write_bytes(vecs(queries))
    assert timed_import(ROOT / "build", data, tmp_path / "db", 1)["seconds"] > 0
    with Probe(ROOT / "build", data, tmp_path / "db") as probe:
        assert probe.table["raw_bytes"] == base.nbytes
        for mode in ("walk", "exact", "batch", "scan", "count_walk", "count_exact"):
            found, _ = probe.search(mode, 3, 9, threads=2)
            assert found.ravel().tolist() == [row for _, row, _ in nearest(base, queries, 3)]
        for mode in ("count_walk", "count_exact"):
            counts = probe.request(mode, 3, 9)
            assert counts["bytes"] > counts["codes_scored"] + counts["vectors_read"] > 0
