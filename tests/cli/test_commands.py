import os
import pty
import subprocess
import time

import numpy as np
import pytest

from program import nearest, vecs, whole_numbers

BASE = whole_numbers(3000, 40)
QUERIES = whole_numbers(30, 40, seed=2)


def test_a_second_import_continues_the_ids_and_search_spans_both(winnow):
    shown = winnow.ok("import", winnow.write("a.npy", BASE[:2500]))
    assert "ids 0 to 2499\nindexed as 8-bit codes of every dimension: " in shown
    assert "ids 2500 to 2999" in winnow.ok("import", winnow.write("b.npy", BASE[2500:]))
    assert winnow.search(QUERIES, "-k", 7, "--exact") == nearest(BASE, QUERIES, 7)


@pytest.mark.parametrize("metric", ["l2", "ip", "cosine"])
def test_distances_agree_with_numpy(winnow, metric):
    winnow.ok("import", winnow.write("a.npy", BASE[:200]), "--metric", metric)
    for query, row, distance in winnow.search(QUERIES, "-k", 3):
        x, q = BASE[row].astype(float), QUERIES[query].astype(float)
        cosine = x @ q / np.linalg.norm(x) / np.linalg.norm(q)
        expected = {"l2": (x - q) @ (x - q), "ip": -x @ q, "cosine": 1 - cosine}[metric]
        assert distance == pytest.approx(expected, abs=1e-6)


def test_out_and_truth_on_several_threads(winnow):
    winnow.ok("import", winnow.write("a.npy", BASE), "--threads", 3)
    search = ["search", "--queries", winnow.write("q.npy", QUERIES), "--threads", 3]
    assert "30 queries" in winnow.ok(*search, "--exact", "--out", "exact.ivecs")
    ids = np.array([row for _, row, _ in nearest(BASE, QUERIES, 10)]).reshape(30, 10)
    assert (winnow.folder / "exact.ivecs").read_bytes() == vecs(ids, "<i4")

    shifted = winnow.write("t.ivecs", vecs(ids[:, 1:], "<i4"))
    assert "recall@4: 0.7500" in winnow.ok(*search, "-k", 4, "--exact", "--truth", shifted)
    assert winnow.search(QUERIES, "--threads", 3) == winnow.search(QUERIES, "--threads", 1)


def test_each_search_option_takes_effect(winnow):
    winnow.ok("import", winnow.write("a.npy", BASE), "--quantization", "1bit", "-m", 4)
    truth = set(nearest(BASE, QUERIES, 10))

    def found(*flags):
        return len(truth & set(winnow.search(QUERIES, *flags)))

    assert found("--rescore", 0) == 0
    narrow, wide = (found("--ef", ef, "--oversampling", 3) for ef in (10, 100))
    assert narrow < wide < found("--oversampling", 10) < found("--exact") == 300


@pytest.mark.parametrize("flags", ["-m 5", "--ef-construction 20", "--quantization 8bit"])
def test_an_index_option_is_kept_with_the_table(winnow, flags):
    name, value = flags.split()
    winnow.ok("import", winnow.write("a.npy", BASE[:10]), name, value)
    winnow.ok("import", "a.npy")
    winnow.refuses(f"is {value}, not", "import", "a.npy", name, "none" if "bit" in value else 7)


def test_a_terminal_gets_progress_bars_that_are_then_erased(winnow):
    leader, follower = pty.openpty()
    done = winnow.run("import", winnow.write("a.npy", BASE), stderr=follower)
    os.close(follower)
    shown = b""
    while not shown.endswith(b"\r\x1b[K"):
        shown += os.read(leader, 65536)
    os.close(leader)
    assert done.returncode == 0
    assert b"reading" in shown and b"linking        [" in shown


def wait_for(path, process):
    deadline = time.monotonic() + 120
    while not path.exists():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.001)


def test_a_folder_in_use_is_refused_until_its_holder_dies(winnow):
    winnow.ok("import", winnow.write("a.npy", BASE[:10]))
    holder = winnow.start("import", "-", "--format", "fvecs", stdin=subprocess.PIPE)
    try:
        holder.stdin.write(vecs(BASE) * 6)
        holder.stdin.flush()
        wait_for(winnow.folder / "db/000005.vectors", holder)
        for command in (["import", "a.npy"], ["search", "--queries", "a.npy"]):
            done = winnow.run(*command)
            assert done.returncode == 1 and b"db is in use" in done.stderr
    finally:
        holder.kill()
        holder.wait()
    assert "ids 10 to 19" in winnow.ok("import", "a.npy")


@pytest.mark.parametrize("stage", ["000005.vectors", "000006.codes"])
def test_a_killed_import_leaves_the_state_before_it(winnow, stage):
    winnow.ok("import", winnow.write("a.npy", BASE[:10]), "--ef-construction", 4000)
    before = winnow.stored()
    victim = winnow.start("import", winnow.write("b.npy", whole_numbers(20_000, 40)))
    try:
        wait_for(winnow.folder / "db" / stage, victim)
    finally:
        victim.kill()
    assert victim.wait() == -9
    assert winnow.search(QUERIES, "-k", 100) == nearest(BASE[:10], QUERIES, 100)
    winnow.run("import", "a.npy", "--metric", "ip")  # Refused, but any writer tidies up.
    assert winnow.stored() == before
