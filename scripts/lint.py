"""Checks formats, Python's types, and C++ with clang-tidy. `make lint` runs it.

clang-tidy is slow, so a pass is remembered under a hash of everything that it read.
"""

import argparse
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build" / "lint"
TOOLS = Path(sys.executable).parent
TIDY = ["clang-tidy-19", "--quiet", "--extra-arg=-w"]  # g++ gives the warnings.


def output_of(*command: str, folder: Path = ROOT) -> str:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def passes(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=ROOT, check=False).returncode == 0


@dataclass(frozen=True)
class Unit:
    """What is compiled at once, and a hash of the project's files that it reads."""

    source: Path
    key: str

    @staticmethod
    def of(entry: dict[str, str], settings: str) -> "Unit":
        words = shlex.split(entry["command"])
        flags = [word for word in words[: words.index("-o")] if word != "-Werror"]
        rule = output_of(*flags, "-MM", entry["file"], folder=Path(entry["directory"]))
        names = shlex.split(rule.partition(":")[2].replace("\\\n", " "))
        inputs = {Path(entry["directory"], name).resolve() for name in names}
        digest = hashlib.sha256((settings + " ".join(flags).replace(str(ROOT), "")).encode())
        for path in sorted(inputs):
            digest.update(os.path.relpath(path, ROOT).encode() + path.read_bytes())
        return Unit(Path(entry["file"]), digest.hexdigest())


def tidy(unit: Unit, cache: Path) -> bool:
    done = subprocess.run([*TIDY, f"-p={BUILD}", unit.source], capture_output=True, text=True)
    if done.returncode == 0:
        (cache / unit.key).touch()
    else:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def tidy_all(cache: Path) -> bool:
    cache.mkdir(parents=True, exist_ok=True)
    settings = str(TIDY) + output_of(TIDY[0], "--version") + (ROOT / ".clang-tidy").read_text()
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        units = list(pool.map(lambda entry: Unit.of(entry, settings), entries))
        due = [unit for unit in units if not (cache / unit.key).exists()]
        print(f"clang-tidy: {len(due)} of {len(units)} units need checking", flush=True)
        return all(list(pool.map(lambda unit: tidy(unit, cache), due)))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("--fix", action="store_true", help="format the files instead")
    arguments = parser.parse_args()
    folders = ("src", "include", "tests", "bench", "examples")
    cxx = [p for name in folders for p in (ROOT / name).rglob("*") if p.suffix in (".cc", ".h")]
    ruff = TOOLS / "ruff"
    if arguments.fix:
        results = [
            passes("clang-format-19", "-i", *cxx),
            passes(ruff, "format", "--no-cache", "--quiet"),
            passes(ruff, "check", "--no-cache", "--quiet", "--fix"),
        ]
    else:
        results = [
            passes("clang-format-19", "--dry-run", "--Werror", *cxx),
            passes(ruff, "format", "--no-cache", "--check"),
            passes(ruff, "check", "--no-cache"),
            passes(TOOLS / "mypy", "--cache-dir", arguments.cache / "mypy"),
            tidy_all(arguments.cache / "tidy"),
        ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
