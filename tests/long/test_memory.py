import os
import resource

import numpy as np

LIMIT_BYTES = 256 << 20


def test_raw_vectors_need_not_fit_in_memory(winnow):
    """Under a limit on all memory but mapped files, which the kernel can drop and read again."""

    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (LIMIT_BYTES, LIMIT_BYTES))
        # That limit counts the whole stack of each idle thread, though none of it is touched.
        resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))

    random = np.random.default_rng(1)
    axes = random.standard_normal((16, 1024), np.float32)
    base = np.lib.format.open_memmap(winnow.folder / "a.npy", "w+", np.float32, (300_000, 1024))
    for start in range(0, len(base), 10_000):
        base[start : start + 10_000] = random.standard_normal((10_000, 16), np.float32) @ axes
    base.flush()
    assert base.nbytes > 4 * LIMIT_BYTES

    winnow.ok("import", "a.npy", "--threads", 2, preexec_fn=limit)
    search = ["search", "--queries", winnow.write("q.npy", base[::3000] + 0.1), "--threads", 2]
    winnow.ok(*search, "--exact", "--out", "exact.ivecs", preexec_fn=limit)
    shown = winnow.ok(*search, "--truth", "exact.ivecs", preexec_fn=limit)
    assert float(shown.split()[-1]) >= 0.98
    found = np.fromfile(winnow.folder / "exact.ivecs", np.int32).reshape(-1, 11)
    assert found[:, 1].tolist() == list(range(0, len(base), 3000))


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
    assert budget / 2 < server.memory("RssAnon") < budget + (24 << 20)
