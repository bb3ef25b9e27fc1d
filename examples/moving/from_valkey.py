"""Copies the strings, hashes and JSON of a Valkey or Redis database, with their expiry."""

import argparse
import sys
from collections import Counter
from typing import Any

import redis

READS = {b"string": "GET", b"hash": "HGETALL", b"ReJSON-RL": "JSON.GET"}


def each(client: Any, commands: list[tuple[Any, ...]]) -> list[Any]:
    pipeline = client.pipeline(transaction=False)
    for command in commands:
        pipeline.execute_command(*command)
    return list(pipeline.execute())


def copy(source: Any, target: Any, keys: list[bytes], left_out: Counter[str]) -> None:
    kinds = dict(zip(keys, each(source, [("TYPE", key) for key in keys]), strict=True))
    left_out.update(kind.decode() for kind in kinds.values() if kind not in (*READS, b"none"))
    keys = [key for key, kind in kinds.items() if kind in READS]
    values = each(source, [(READS[kinds[key]], key) for key in keys])
    lives = each(source, [("PTTL", key) for key in keys])
    writes = target.pipeline(transaction=True)
    for key, value, life in zip(keys, values, lives, strict=True):
        if value is None or value == {} or life == -2:  # It has just gone.
            continue
        writes.delete(key)
        if kinds[key] == b"hash":
            writes.hset(key, mapping=value)
        elif kinds[key] == b"string":
            writes.set(key, value)
        else:
            writes.execute_command("JSON.SET", key, "$", value)
        if life >= 0:
            writes.pexpire(key, life)
    writes.execute()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="such as redis://127.0.0.1:6379/0")
    parser.add_argument("target", help="such as redis://127.0.0.1:9379/0")
    given = parser.parse_args()
    source, target = redis.from_url(given.source), redis.from_url(given.target)
    left_out: Counter[str] = Counter()
    cursor = None
    while cursor != 0:
        cursor, keys = source.scan(cursor or 0, count=500)
        copy(source, target, keys, left_out)
    print(f"winnow has {target.dbsize()} keys")
    if left_out:
        sys.exit(f"left out, since winnow has no such type: {dict(left_out)}")


if __name__ == "__main__":
    main()
