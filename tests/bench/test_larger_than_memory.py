"""Small runs of the benchmarks of tables that are not in memory."""

from contextlib import nullcontext

import numpy as np
import pytest

from program import ROOT
from winnow_bench import datasets, limits, memory_cap, rescoring, taxi_access
from winnow_bench.run import Run

BUILD = ROOT / "build"


def test_every_layout_and_way_of_rescoring_gives_the_same_rows(tmp_path, monkeypatch):
    rng = np.random.default_rng(1)
    parts = [rng.standard_normal((rows, 64), np.float32) for rows in (20, 3000, 20)]
    data = datasets.make(tmp_path / "data" / "passages-1536", lambda: iter(parts), "query")
    monkeypatch.setattr(rescoring, "LINKED_BYTES_MIN", 1 << 19)
    monkeypatch.setattr(limits, "STREAMED_BYTES", 1 << 19)
    results = rescoring.measure(Run(BUILD, tmp_path, [data.name], "query", 1, False))
    assert rescoring.tabulate(results).count("| k = ") == 9


def test_a_cap_holds_the_spare_memory():
    before = memory_cap.available_bytes()
    with memory_cap.memory_cap(before - (128 << 20)) as left:
        assert memory_cap.CAP_MIN <= left < before - (64 << 20)


def test_a_cap_that_does_not_hold_ends_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(taxi_access, "memory_cap", lambda cap: nullcontext(32 << 20))
    monkeypatch.setattr(taxi_access, "_load", lambda *a, load=taxi_access._load: (load(*a)[0], 1e9))
    with pytest.raises(SystemExit, match="the cap did not hold"):
        taxi_access.measure(Run(BUILD, tmp_path, [], "query", 1, False, rows=5000))
