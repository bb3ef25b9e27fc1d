"""More vector writes than a server keeps up: a burst, and a long overload beside other work."""

import re
import statistics
import time
from dataclasses import replace
from pathlib import Path
from subprocess import Popen

import redis

from . import valkey
from .run import Results, Run, require
from .tables import table
from .valkey import PREFIX, Target

LOW_RATE = 500
BURST_SECONDS = 10
OVERLOAD_RATE = 30_000
OVERLOAD_SECONDS = 80
LIGHT_KEYS = 10_000


def measure(run: Run) -> Results:
    period = BURST_SECONDS * run.time_share
    with valkey.serve(run, "vector") as heavy:
        light = replace(heavy, row="one", keys=LIGHT_KEYS, prefix="light:")
        light.fill()
        climb = heavy.load("--start-rate", 1000, "--seconds", period / 10, "--long-seconds", period)
        require(climb["sustainable"], "no rate is sustainable")
        steady = climb["sustainable"]["rate"]
        heavy.write(steady, period, "--no-settle")
        results: Results = {"climb": climb, "burst": heavy.write(2 * steady, period, "--no-settle")}
        results["light_alone"] = light.write(LOW_RATE, 2 * period)

        seconds = OVERLOAD_SECONDS * run.time_share
        first_bytes = heavy.folder_bytes()
        flood = heavy.start_load(
            "--reuse", "--no-settle", "--rate", OVERLOAD_RATE, "--seconds", seconds
        )
        time.sleep(period)
        beside = light.start_load(
            "--reuse", "--no-settle", "--rate", LOW_RATE, "--seconds", 2 * period
        )
        results |= _watch(heavy, flood)
        results["light_beside"] = valkey.outcome_of(beside)
        results["flood"] = valkey.outcome_of(flood)
        require(results["flood"]["backlog_grows"], "the server was not overloaded")
        start = time.perf_counter()
        heavy.write(1, 0.01)  # It waits for the background work.
        results["drain_seconds"] = time.perf_counter() - start
        results["overwrites"] = results["flood"]["completed_rate"] * seconds / heavy.keys
        results["folder_share"] = heavy.folder_bytes() / first_bytes
    return results


def _watch(target: Target, flood: Popen[bytes]) -> Results:
    """Searches five times a second, and notes the memory that is not of files."""
    search = ["FT.SEARCH", f"{PREFIX}index:0", "*=>[KNN 10 @embedding $v]", "NOCONTENT", "PARAMS"]
    times: list[float] = []
    memory: list[int] = []
    with redis.Redis("127.0.0.1", target.port, protocol=2) as client:
        while flood.poll() is None:
            vector = client.hget(f"{PREFIX}key:{len(times):010}", "embedding")
            start = time.perf_counter()
            require(len(client.execute_command(*search, 2, "v", vector)) == 11, "a search is short")
            times.append(1000 * (time.perf_counter() - start))
            status = Path(f"/proc/{target.pid}/status").read_text()
            memory.append(int(re.findall(r"RssAnon:\s*(\d+)", status)[0]) // 1024)
            time.sleep(0.2)
    half = len(memory) // 2
    return {
        "search_ms": [statistics.median(times), max(times)],
        "memory_mib": [max(memory[:half]), max(memory[half:])],
    }


def tabulate(results: Results) -> str:
    low, burst = results["climb"]["rungs"][0], results["burst"]
    alone, beside = results["light_alone"]["p99_ms"], results["light_beside"]["p99_ms"]
    rows = {
        "Steady rate": f"{burst['rate'] / 2:,.0f} a second",
        "p99 in a burst at twice that, to low load's": (
            f"{burst['p99_ms'] / low['p99_ms']:.1f}x ({burst['p99_ms']:.2f} ms)"
        ),
        f"Taken, of {OVERLOAD_RATE:,} a second": f"{results['flood']['completed_rate']:,.0f}",
        "p99 of light writes to another prefix meanwhile, to theirs alone": (
            f"{beside / alone:.1f}x ({beside:.2f} ms)"
        ),
        "A KNN search meanwhile, median / longest": "{:.1f} / {:.0f} ms".format(
            *results["search_ms"]
        ),
        "Most memory, in the first / second half": "{:,} / {:,} MiB".format(*results["memory_mib"]),
        "The backlog drains in": f"{results['drain_seconds']:.0f} s",
        "The folder then, to its size before": (
            f"{results['folder_share']:.2f}x after {results['overwrites']:.1f} overwrites a key"
        ),
    }
    return table(["Vector writes", ""], map(list, rows.items()))
