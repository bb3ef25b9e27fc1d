"""The taxi benchmark: its data, its check of answers, and a small run."""

import duckdb
import pytest

from program import ROOT
from winnow_bench import taxi, taxi_data
from winnow_bench.run import Run


def test_the_trips_have_fifty_columns_with_skew_and_correlation():
    duck = duckdb.connect()
    taxi_data.generate(duck, "taxi", 20_000)
    assert len(duck.sql("FROM taxi").columns) == 1 + 50
    manhattan, fares, cash_tips = duck.execute(
        "SELECT avg((pickup_boroname = 'Manhattan')::INT), corr(trip_distance, fare_amount),"
        " sum(tip_amount) FILTER (payment_type = 'CSH') FROM taxi"
    ).fetchone()
    assert manhattan > 0.8 and fares > 0.8 and cash_tips == 0


def test_a_small_run_gives_duckdbs_answers(tmp_path):
    results = taxi.measure(Run(ROOT / "build", tmp_path, [], "query", 1, False, rows=10_000))
    assert len(results["full"]["queries"]) == 17
    assert max(results["full"]["layout_shares"].values()) <= 0.1
    assert "| All 17, ms |" in taxi.tabulate(results)


def test_a_different_answer_ends_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(taxi, "_for_duckdb", lambda query: query.replace("'0'", "'Clinton'"))
    with pytest.raises(SystemExit, match="differ"):
        taxi.measure(Run(ROOT / "build", tmp_path, [], "query", 1, False, rows=1000))
