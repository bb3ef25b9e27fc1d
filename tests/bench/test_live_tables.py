"""The benchmarks of live tables: their workloads, their client, and small runs of them."""

import itertools
import re

import numpy as np
import pytest

from program import ROOT
from winnow_bench import (
    churn,
    commits,
    crowd,
    datasets,
    door,
    hybrid,
    latency,
    limits,
    live,
    restart,
    scale,
)
from winnow_bench.engine import SqlProbe, ids_of, vector_texts
from winnow_bench.filters import FAR, NEIGHBOURHOOD, Workload
from winnow_bench.run import Run
from winnow_bench.server import K, Server, create_table, knn, writes

BUILD = ROOT / "build"
ROWS = 1500


@pytest.fixture
def data(tmp_path):
    rng = np.random.default_rng(1)
    parts = [rng.standard_normal((rows, 8), np.float32) for rows in (20, ROWS, 20)]
    return datasets.make(tmp_path / "data" / "minilm-384", lambda: iter(parts), "query")


@pytest.fixture
def run(tmp_path, data, monkeypatch):
    for module in (churn, door, latency, live):
        monkeypatch.setattr(module, "QUIET_SECONDS", 0)
    monkeypatch.setattr(churn, "EXACT_QUERIES", 20)
    monkeypatch.setattr("winnow_bench.curves.TIMED_SECONDS", 0.001)
    return Run(BUILD, tmp_path, [data.name], "query", 1, False, time_share=0.01)


def test_vectors_as_text_keep_every_bit(data):
    texts = vector_texts(BUILD, data.base_path)
    assert np.array_equal(np.array([t.split(b",") for t in texts], np.float32), data.base())


def test_a_data_set_that_is_cut_short_has_its_own_true_neighbours(tmp_path, data):
    short = datasets.load(data.name, tmp_path, "query", rows=200)
    distances = ((data.queries()[:, None] - data.base()[:200]) ** 2).sum(axis=2)
    assert np.array_equal(short.truth()[:, :K], distances.argsort(axis=1)[:, :K])


def test_a_stall_counts_against_every_request_that_it_delays():
    service = np.array([1.0, 25, 1, 1, 1])
    assert latency.with_queueing(service, 10).tolist() == [1, 25, 16, 7, 1]


def test_the_sustained_rate_leaves_out_the_first_burst():
    seen = [(0, 0, 0), (1, 900, 0.1), (2, 1000, 0), (3, 1100, 0.1)]
    samples = [dict(zip(("seconds", "rows", "backlog"), one, strict=True)) for one in seen]
    assert latency.sustained_rate(samples) == 100


def test_upserts_change_rows_but_not_the_set_of_vectors():
    table = {i: str(i).encode() for i in range(300)}
    for request in itertools.islice(latency.upserts(list(table.values())), 10):
        for key, text in re.findall(rb"\((\d+),\((\d+)\)\)", request):
            assert table[int(key)] != text
            table[int(key)] = text
    assert sorted(map(int, table.values())) == list(range(300)) != list(map(int, table.values()))


def test_each_filters_true_answers_are_those_of_an_exact_search(tmp_path, data):
    base = data.base()
    workload = Workload(base, data.queries(), (base > 0) @ (1 << np.arange(8)))
    kept = np.flatnonzero(workload.live)
    texts = vector_texts(BUILD, data.base_path)
    rows = ((f"{i},{workload.price[i]},{workload.cluster[i]}", texts[i]) for i in kept)
    with Server(BUILD, tmp_path / "db") as server:
        server.db.rows(create_table(8, "price int, cluster int, "))
        server.send_all(writes("INSERT", rows))
        assert server.count() == ROWS * 2 // 3

    filters = dict(workload.filters())
    assert set(filters["10%"].shares) == {0.1}
    with SqlProbe(BUILD, data, tmp_path / "db") as probe:
        exact = knn("?, {fullscan=1}")
        for one in filters.values():
            found = ids_of(probe.run([f"{exact} AND {where}" for where in one.conditions])[0], K)
            assert np.array_equal(np.sort(found), np.sort(one.truth))
            assert one.passes(found)
    distances = ((data.queries()[:, None] - base[kept]) ** 2).sum(axis=2)
    for rank in kept[distances.argsort(axis=1)[:, :NEIGHBOURHOOD]].T:
        assert not (filters[FAR].bitmaps[np.arange(20), rank >> 3] >> (rank & 7) & 1).any()
    assert not filters[FAR].passes(data.truth()[:, :K])


def test_an_error_from_the_server_ends_the_run(tmp_path):
    with Server(BUILD, tmp_path / "db") as server, pytest.raises(SystemExit, match="nowhere"):
        server.db.rows("SELECT * FROM nowhere")


def test_churn_ends_with_the_data_sets_rows(run):
    results = churn.measure(run)
    assert results["minilm-384"]["churned"]["table"]["indexed_documents"] == ROWS
    assert "| Recall at default settings |" in churn.tabulate(results)


def test_latency_checks_answers_under_upserts(run):
    results = latency.measure(run)
    assert results["minilm-384"]["loaded"]["recall"] > 0.9
    assert "| p99, ms |" in latency.tabulate(results)


def test_one_writer_has_a_sync_for_each_commit(run):
    results = commits.measure(run)
    assert results["1"]["per_sync"] <= 1
    assert "| Writers | 1 | 64 |" in commits.tabulate(results)


def test_every_way_through_the_door_gives_the_embedded_answers(run):
    results = door.measure(run)
    assert len(results["minilm-384"]["cpu_us"]) == 7
    assert f"| {door.VALKEY} |" in door.tabulate(results)


def test_recall_is_against_the_rows_that_were_present():
    truth = np.array([[90, 91, *range(K)]] * 2)
    assert live.recall_among(truth[:, 2:], truth, np.array([50, 50])) == 1
    assert live.recall_among(truth[:, 2:], truth, np.array([50, 100])) == 0.9
    with pytest.raises(SystemExit, match="too few"):
        live.recall_among(truth[:, 2:], truth, np.array([5, 100]))


def test_a_growing_table_is_searched_beside_an_imported_one(run):
    results = live.measure(run)
    assert results["minilm-384"]["settled"]["table"]["indexed_documents"] == ROWS
    assert "never" not in live.tabulate(results)


def test_scale_compares_a_data_set_with_its_first_tenth(run, monkeypatch):
    monkeypatch.setattr(limits, "STREAMED_BYTES", 1 << 19)
    assert "| 150 rows | 1,500 rows |" in scale.tabulate(scale.measure(run))


def test_restart_finds_every_row(run):
    results = restart.measure(run)
    assert results["minilm-384"]["rounds"][0]["tail_rows"] <= ROWS
    assert "| Restart, as a share of the load |" in restart.tabulate(results)


def test_a_fusion_is_checked_against_its_legs(tmp_path, run, data):
    texts = [f"wheat{'s' * (row % 7)} chaff{'s' * (row % 11)} mill" for row in range(ROWS)]
    hybrid.load(run, data, texts, tmp_path / "db")
    with SqlProbe(BUILD, data, tmp_path / "db") as probe:
        times = hybrid.compare(probe, texts[:20], " AND price < 500", 1)
    assert sorted(times) == ["hybrid", "knn", "text"]
    with pytest.raises(SystemExit, match="its legs give"):
        hybrid.check([[["1", "2.0"]]], [[["2", "0.1"]]], [[["1", "0.5"]]])


def test_a_crowd_stays_connected_while_others_are_timed(run, data, monkeypatch):
    monkeypatch.setattr(crowd, "CONNECTIONS", 200)
    results = crowd.measure(run)
    assert results[data.name]["connections"] == 200
    assert "p99" in crowd.tabulate(results)
