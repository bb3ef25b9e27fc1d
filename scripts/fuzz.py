"""Runs libFuzzer on each target in tests/fuzz/. `make fuzz` runs it.

Inputs that reach new code are kept for the next run. One that breaks the product is printed as a
line for tests/fuzz/seeds/, where it goes once the fault is fixed.
"""

import argparse
import hashlib
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SEEDS = ROOT / "tests/fuzz/seeds"
# Test cases whose statements are seeds too, and the sources whose words make a dictionary.
CASES = {"manticore_sql": "tests/sql/cases", "postgres_sql": "tests/doors/postgres"}
WORDS = {
    "http": "src/doors/http/*.cc",
    "valkey": "src/doors/valkey/*.cc",
    "ft_query": "src/doors/valkey/query_*.cc",
    "manticore_sql": "src/[se]*/*.cc",
    "postgres_sql": "src/sql/postgres/*/*.cc",
    "json_path": "src/sql/postgres/functions/json_path*.cc",
    "users_files": "src/server/settings.cc",
}


def unescaped(line: bytes) -> bytes:
    return re.sub(rb"\\x(..)", lambda found: bytes([int(found[1], 16)]), line)


def escaped(data: bytes) -> str:
    return re.sub(rb"[^ -~]|\\(?=x)", lambda found: b"\\x%02x" % found[0][0], data).decode()


def seeds_of(target: str) -> list[bytes]:
    lines = (SEEDS / f"{target}.txt").read_bytes().splitlines()
    seeds = [unescaped(line.partition(b"\t")[0]) for line in lines]
    for path in (ROOT / CASES[target]).glob("*.test") if target in CASES else ():
        for case in path.read_bytes().split(b"\n\n"):
            seeds.append(re.sub(rb"(?m)^(#|--|query|statement).*\n", b"", case.split(b"\n----")[0]))
    return seeds


def words_of(target: str) -> set[str]:
    paths = ROOT.glob(WORDS[target]) if target in WORDS else ()
    words = {word for path in paths for word in re.findall(r'"([\w/]{2,30})"', path.read_text())}
    return words | {"2147483647", "9223372036854775807", "-9223372036854775808", "1e308", ";;"}


def fuzz(target: str, folder: Path, minutes: float) -> bool:
    corpus, found = folder / target / "corpus", folder / target / "found"
    for made in (corpus, found):
        made.mkdir(parents=True, exist_ok=True)
    for seed in seeds_of(target):
        (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    for earlier in found.iterdir():
        earlier.rename(corpus / earlier.name)
    words, log = folder / target / "words", folder / target / "log"
    words.write_text("".join(f'"{word}"\n' for word in sorted(words_of(target))))
    flags = f"-max_total_time={round(minutes * 60)} -max_len=2048 -timeout=10 -rss_limit_mb=3000"
    flags += " -fork=1 -ignore_crashes=1 -ignore_timeouts=1 -ignore_ooms=1 -report_slow_units=99"
    flags += " -detect_leaks=0"  # They are still looked for at each exit, and not after each input.
    program = [str(ROOT / "build/fuzz/winnow_fuzz"), *flags.split(), f"-dict={words}"]
    with log.open("w") as errors:
        command = [*program, f"-artifact_prefix={found}/", str(corpus)]
        subprocess.run(
            command, env=os.environ | {"WINNOW_FUZZ": target}, stderr=errors, check=False
        )
    progress = re.findall(r"^#(\d+): cov: (\d+)", log.read_text(errors="replace"), re.M)
    runs, edges = progress[-1] if progress else (0, 0)
    faults = sorted(found.iterdir())
    report = [f"{target}: {runs} inputs, {edges} edges, {len(faults)} faults; see {log}"]
    report += [f"  {path}\n    {escaped(path.read_bytes())}" for path in faults]
    print("\n".join(report), flush=True)
    return bool(progress) and not faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    targets = sorted(path.stem for path in SEEDS.iterdir())
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--minutes", type=float, default=10, help="for each target")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--only", nargs="+", choices=targets, default=targets)
    given = parser.parse_args()
    with ThreadPoolExecutor(given.jobs) as pool:
        passed = pool.map(lambda target: fuzz(target, given.cache, given.minutes), given.only)
        return 0 if all(list(passed)) else 1


if __name__ == "__main__":
    sys.exit(main())
