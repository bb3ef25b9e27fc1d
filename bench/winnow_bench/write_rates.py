"""The rates of HSET that a server keeps up, with each set of indexes."""

from . import valkey
from .run import Results, Run
from .tables import table

RUN_SECONDS = 1
LONG_SECONDS = 6


def measure(run: Run) -> Results:
    results = {}
    for name in valkey.ROWS:
        print(f"climbing with {name}", flush=True)
        periods = ["--seconds", RUN_SECONDS * run.time_share]
        periods += ["--long-seconds", LONG_SECONDS * run.time_share]
        with valkey.serve(run, name) as target:
            results[name] = target.load(*periods)
    return results


def tabulate(results: Results) -> str:
    def cells(name: str) -> list[str]:
        climb, plain = results[name], results["none"]
        held, base = climb["sustainable"], plain["sustainable"]
        share = f" ({held['rate'] / base['rate']:.0%})" if held and base else ""
        limit = ", generator" if climb["generator_was_limit"] else ""
        return [
            valkey.ROWS[name],
            f"{climb['rungs'][0]['p99_ms']:.2f} ms",
            f"{held['rate']:,.0f}{share}" if held else "none",
            f"{held['server_cpu_us']:.0f} us" if held else "",
            f"{held['merges']:.0f}" if held else "",
            f"{climb['peak']:,.0f} ({climb['peak'] / plain['peak']:.0%}{limit})",
        ]

    head = ["Writes a second", "Low-load p99", "Sustainable", "CPU a write there", "Merges", "Peak"]
    return table(head, map(cells, results))
