"""Documents, and an embedding under which the distance between two is that of their numbers."""

import math
import re
import sys

ADDRESS = sys.argv[1]
DIMENSION = 4
TOPICS = ["wheat fields", "running horses", "stormy seas"]
NUMBERS = range(12)


def text(n):
    return f"note {n} about {TOPICS[n % 3]}"


def metadata(n):
    return {"n": n, "topic": TOPICS[n % 3], "even": n % 2 == 0, "tags": [f"t{n % 4}", "all"]}


def embed(words):
    angle = float(re.search(r"[\d.]+", words)[0]) / 10
    return [math.cos(angle), math.sin(angle), 0.0, 0.0]


def expect(found, wanted):
    assert found == wanted, f"{found} is not {wanted}"
