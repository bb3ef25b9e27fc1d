"""The server's CPU for each HSET, in runs that take turns, and the room that overwrites take."""

import os
import statistics
import time
from contextlib import ExitStack

import hnswlib
import numpy as np
import redis

from . import limits, valkey
from .run import Results, Run, require
from .tables import table
from .valkey import PEER, PREFIX, ROWS, VECTOR_ROWS, Target
from .vecs import Floats

PLAIN_ROUND = 20_000, 10  # Writes a second, and seconds.
VECTOR_ROUND = 5_000, 20
K = 10
QUERIES = 500
LOGGED_BURSTS, BURST_WRITES = 5, 50
TIMED_SHARE = 0.05  # Of hnswlib's inserts: the last.


def measure(run: Run) -> Results:
    rows: Results = {}
    with ExitStack() as servers:
        targets = {name: servers.enter_context(valkey.serve(run, name)) for name in ROWS}
        for name, target in targets.items():
            target.fill()
            rows[name] = {"first_bytes": target.folder_bytes(), "rounds": []}
        for _ in range(run.rounds):
            for name, target in targets.items():
                os.sync()
                rate, seconds = VECTOR_ROUND if name in VECTOR_ROWS else PLAIN_ROUND
                rows[name]["rounds"].append(target.write(rate, seconds * run.time_share))
        for name, row in rows.items():
            writes = [one["completed_rate"] * one["seconds"] for one in row["rounds"]]
            # A mean, since some rounds hold a merge and others do not.
            row["cpu_us"] = statistics.fmean(
                [one["server_cpu_us"] for one in row["rounds"]], writes
            )
            row["overwrites"] = sum(writes) / targets[name].keys
            row["last_bytes"] = targets[name].folder_bytes()
        # The other server's vectors come from the same model.
        queries = _embeddings(targets["text"], QUERIES)
        graphs = _compare_graphs(targets["vector"], queries)
        for name, row in rows.items():
            row["logged_bytes"] = _logged_bytes(targets[name])
    return {"rows": rows, "graphs": graphs, "disk": limits.disk_bandwidths(run.cache)}


def _logged_bytes(target: Target) -> float:
    """What a write adds to the log. Each gives a key the fields of another, as the load's do."""
    keys = [f"{PREFIX}key:{number:010}" for number in range(BURST_WRITES)]
    growths = []
    with redis.Redis("127.0.0.1", target.port) as client:
        for _ in range(LOGGED_BURSTS):  # Several, since the log may be trimmed during one.
            values = [client.hgetall(key) for key in keys]
            before = client.info("persistence")["aof_current_size"]
            for key, fields in zip(keys, values[1:] + values[:1], strict=True):
                client.hset(key, mapping=fields)
            time.sleep(0.1)
            growths.append(client.info("persistence")["aof_current_size"] - before)
    require(statistics.median(growths) > 0, "the log does not grow")
    return float(statistics.median(growths) / BURST_WRITES)


def _embeddings(target: Target, count: int) -> Floats:
    with redis.Redis("127.0.0.1", target.port) as client:
        reads = client.pipeline(transaction=False)
        for number in range(count):
            reads.hget(f"{PREFIX}key:{number:010}", "embedding")
        return np.frombuffer(b"".join(reads.execute()), np.float32).reshape(count, -1)


def _search(target: Target, queries: Floats) -> list[list[int]]:
    search = ["FT.SEARCH", f"{PREFIX}index:0", f"*=>[KNN {K} @embedding $v]", "NOCONTENT"]
    with redis.Redis("127.0.0.1", target.port, protocol=2) as client:
        status = client.info("search")
        require(status["search_background_jobs"] == 0, "the graph is not built")
        replies = [client.execute_command(*search, "PARAMS", 2, "v", q.tobytes()) for q in queries]
    return [[int(key[-10:]) for key in reply[1:]] for reply in replies]


def _compare_graphs(target: Target, queries: Floats) -> Results:
    base = _embeddings(target, target.keys)
    truth = np.argsort(-(queries @ base.T) / np.linalg.norm(base, axis=1), axis=1)[:, :K]

    def recall(found: list[list[int]]) -> float:
        return statistics.fmean(len({*a} & {*b}) / K for a, b in zip(found, truth, strict=True))

    ours = recall(_search(target, queries))
    index = hnswlib.Index("cosine", base.shape[1])
    index.init_index(len(base), M=16, ef_construction=200)
    timed = int(TIMED_SHARE * len(base))
    index.add_items(base[:-timed])
    start = time.process_time()
    index.add_items(base[-timed:], num_threads=1)
    insert_us = 1e6 * (time.process_time() - start) / timed
    theirs = recall(index.knn_query(queries, K)[0].tolist())
    return {"recall": ours, "hnswlib_recall": theirs, "hnswlib_insert_us": insert_us}


def tabulate(results: Results) -> str:
    rows, graphs = results["rows"], results["graphs"]
    cpu = {name: row["cpu_us"] for name, row in rows.items()}
    insert = graphs["hnswlib_insert_us"]
    compared = {
        name: f"{cpu['none'] / cpu[name]:.0%} of no index's writes for the CPU"
        for name in ("one", "two", "four")
    } | {
        PEER: "",
        "none": f"{cpu[PEER] / cpu['none']:.2f}x Valkey's writes for the CPU",
        "others": f"{cpu['others'] / cpu['one'] - 1:+.1%} to one",
        "vector": f"1/{insert / cpu['vector']:.1f} of an hnswlib insert ({insert:,.0f} us)",
        "text": f"{cpu['text'] - cpu['vector']:+.0f} us",
    }
    cells = (
        [
            ROWS[name],
            f"{row['rounds'][0]['rate']:,.0f}",
            f"{cpu[name]:.1f} us",
            compared[name],
            f"{row['last_bytes'] / row['first_bytes']:.2f}x after {row['overwrites']:.1f}",
            f"{row['logged_bytes']:,.0f}",
            limits.share(row["logged_bytes"], cpu[name] / 1e6, results["disk"]["write"]),
        ]
        for name, row in rows.items()
    )
    head = ["", "Writes a second", "CPU a write", "Compared", "Folder, after overwrites a key"]
    head += ["Bytes logged", f"Share of the limit, at {limits.gigabytes(results['disk']['write'])}"]
    return (
        f"{table(head, cells)}\nRecall of the top {K} afterwards, at default settings: "
        f"{graphs['recall']:.3f}, and {graphs['hnswlib_recall']:.3f} for hnswlib.\n"
    )
