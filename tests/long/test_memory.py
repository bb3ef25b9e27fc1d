import contextlib
import os
import re
import resource
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psycopg
import pytest

from resp import Resp
from web import Web

LIMIT_BYTES = 256 << 20


def cap_memory(limit=LIMIT_BYTES):
    """All of it but mapped files, which the kernel can drop and read again."""
    resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    # That limit counts the whole stack of each idle thread, though none of it is touched.
    resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))


def test_raw_vectors_need_not_fit_in_memory(winnow):
    random = np.random.default_rng(1)
    axes = random.standard_normal((16, 1024), np.float32)
    base = np.lib.format.open_memmap(winnow.folder / "a.npy", "w+", np.float32, (300_000, 1024))
    for start in range(0, len(base), 10_000):
        base[start : start + 10_000] = random.standard_normal((10_000, 16), np.float32) @ axes
    base.flush()
    assert base.nbytes > 4 * LIMIT_BYTES

    winnow.ok("import", "a.npy", "--threads", 2, preexec_fn=cap_memory)
    search = ["search", "--queries", winnow.write("q.npy", base[::3000] + 0.1), "--threads", 2]
    winnow.ok(*search, "--exact", "--out", "exact.ivecs", preexec_fn=cap_memory)
    shown = winnow.ok(*search, "--truth", "exact.ivecs", preexec_fn=cap_memory)
    assert float(shown.split()[-1]) >= 0.98
    found = np.fromfile(winnow.folder / "exact.ivecs", np.int32).reshape(-1, 11)
    assert found[:, 1].tolist() == list(range(0, len(base), 3000))


def test_an_import_of_wide_vectors_keeps_to_a_small_budget(winnow):
    random = np.random.default_rng(1)
    axes = random.standard_normal((64, 1536), np.float32)
    path = winnow.write("a.npy", random.standard_normal((100_000, 64), np.float32) @ axes)
    process = winnow.start("import", path, "--memory", "64M", "--threads", 2)
    peak = 0
    while process.poll() is None:
        status = Path(f"/proc/{process.pid}/status").read_text()
        peak = max([peak, *map(int, re.findall(r"RssAnon:\s*(\d+)", status))])
        time.sleep(0.002)
    assert process.returncode == 0
    assert 16 << 10 < peak < 64 << 10


def test_a_cold_search_reads_little_more_than_its_finalists(winnow):
    base = np.random.default_rng(1).standard_normal((20_000, 512), np.float32)
    winnow.ok("import", winnow.write("a.npy", base))
    winnow.search(base[0])  # So that no page of the program itself is read, and counted.
    with open(winnow.folder / "db/000001.vectors") as column:
        os.posix_fadvise(column.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock
    assert winnow.search(base[7], "--oversampling", 3)[0] == (0, 7, 0)
    read = (resource.getrusage(resource.RUSAGE_CHILDREN).ru_inblock - before) * 512
    index = [winnow.folder / "db" / name for name in ("000002.codes", "000003.graph")]
    assert read - sum(path.stat().st_size for path in index) < 1e6


def test_the_page_cache_does_not_grow_beside_heap_that_queries_have_freed(serve):
    budget = 128 << 20
    config = f"memory_limit = {budget}\naccess_columnar_attrs = file"
    server = serve(config=config)
    db = server.connect()
    db.rows("CREATE TABLE t (a string, b string) engine='columnar'")
    random = np.random.default_rng(1)
    for _ in range(400):
        rows = (f"(0,'{random.bytes(50).hex()}','{random.bytes(150).hex()}')" for _ in range(1000))
        db.rows("INSERT INTO t VALUES " + ",".join(rows))
    db.rows("OPTIMIZE TABLE t OPTION sync=1")
    server.stop()

    server = serve(config=config)
    for _ in range(8):
        db = server.connect()
        assert len(db.rows("SELECT id FROM t ORDER BY a LIMIT 399990, 10")) == 10
        assert db.value("SELECT COUNT(*) FROM t WHERE a = b") == 0
    assert budget / 2 < server.memory("RssAnon") < budget + (2 << 20)


@contextlib.contextmanager
def within(server, budget):
    """Fails if the server's anonymous memory passes that meanwhile."""
    done, peak = threading.Event(), [0]

    def sample():
        while not done.wait(0.01):
            peak[0] = max(peak[0], server.memory("RssAnon"))

    with ThreadPoolExecutor(1) as pool:
        sampling = pool.submit(sample)
        try:
            yield
        finally:
            done.set()
        sampling.result()
    assert 0 < peak[0] <= budget


def test_a_load_of_long_documents_waits_for_room(serve):
    server = serve("--memory", "64M", "--threads", 2)
    db = server.connect()
    db.rows("CREATE TABLE d (t TEXT)")
    random = np.random.default_rng(1)
    texts = [" ".join(f"w{n}" for n in random.zipf(1.15, 7000) % 200_000) for _ in range(100)]
    with within(server, 72 << 20):  # The manual allows the allocator a tenth.
        for _ in range(100):
            rows = (f"('{texts[i]}')" for i in random.integers(100, size=10))
            db.rows("INSERT INTO d (t) VALUES " + ",".join(rows))
    assert db.value("SELECT COUNT(*) FROM d") == 1000


def test_idle_connections_keep_little_of_their_last_replies(serve):
    server = serve("--memory", "64M")
    with contextlib.ExitStack() as stack, within(server, 32 << 20):
        stack.enter_context(Resp(server.valkey_port))("SET k", "x" * 200_000)
        for _ in range(500):
            assert len(stack.enter_context(Resp(server.valkey_port))("GET k")) == 200_000


def test_limits_hold_under_a_cap_on_memory(serve):
    """Each request would take gigabytes if it were not refused."""
    server = serve(
        "--threads", 2, config="memory_limit = 64M", preexec_fn=lambda: cap_memory(400 << 20)
    )
    db, pg, web = server.connect(), server.pg(), Web(server)
    db.rows("CREATE TABLE t (body TEXT, v FLOAT_VECTOR knn_type='hnsw' knn_dims='2')")
    for limit, statement in [
        ("max_nesting", "SELECT " + "(" * 5_000_000),
        ("max_terms|memory budget", "SELECT id FROM t WHERE id = 1" + " OR id + 1 = 1" * 500_000),
        ("1 to 32768", "CREATE TABLE u (v FLOAT_VECTOR knn_type='hnsw' knn_dims='2000000000')"),
        ("max_k", "SELECT id FROM t WHERE knn(v, 2000000000, (1, 1)) LIMIT 2000000000"),
    ]:
        assert re.search(limit, db.error(statement)[1])
        assert re.search(limit, web.post("/sql?mode=raw", statement)[1]["error"])
    for limit, statement in [
        ("max_nesting|memory budget", "SELECT " + "(" * 5_000_000),
        (
            "memory budget",
            "SELECT DISTINCT repeat(i::text, 99) FROM generate_series(1, 99999999) i",
        ),
        ("memory budget", "SELECT i FROM generate_series(1, 2000000000) i ORDER BY -i"),
        (
            "memory budget|too large",
            "SELECT array_agg(i) FROM generate_series(1, 2000000000) i",
        ),
        ("too large", "SELECT repeat('a', 2000000000)"),
    ]:
        with pytest.raises(psycopg.Error, match=limit):
            pg.execute(statement)
    with Resp(server.valkey_port) as kv:
        kv("FT.CREATE i SCHEMA v VECTOR FLAT 6 TYPE FLOAT32 DIM 1 DISTANCE_METRIC L2")
        assert "0 to 1000000" in kv.error(
            "FT.SEARCH i", "*=>[KNN 2000000000 @v $q]", "PARAMS", 2, "q", "aaaa"
        )
    for port, head in [
        (server.valkey_port, b"*1\r\n$2000000000\r\n"),
        (server.http_port, b"POST /sql HTTP/1.0\r\nContent-Length: 2000000000\r\n\r\n"),
    ]:
        with socket.create_connection(("127.0.0.1", port)) as link:
            link.sendall(head)
            assert b"max_packet_size" in link.recv(4096)
    assert db.value("SELECT COUNT(*) FROM t") == 0
    assert "bad_alloc" not in server.log()
