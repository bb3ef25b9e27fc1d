"""Passages of the GCIDE dictionary, queries of them, and BM25 by its formula."""

import gzip
import math
import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

GCIDE = "/usr/share/dictd/gcide.dict.dz"
# Tantivy rounds longer lengths, and would then score otherwise.
WORDS_MIN, WORDS_MAX = 8, 40
KINDS = ("Term", "AND", "OR", "Phrase")

_WORD = re.compile(r"[A-Za-z0-9]+")


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def read_gcide() -> str:
    """Without what the engines split differently: `_`, other than ASCII, and very long words."""
    with gzip.open(GCIDE, "rt", encoding="ascii", errors="replace") as file:
        text = re.sub(r"[^ -~]|[_\\']|[A-Za-z0-9]{40,}", " ", file.read())
    return re.sub(r" +", " ", text)


def cut(text: str, count: int) -> list[str]:
    """From random places, so they overlap if there are many."""
    starts = [word.start() for word in _WORD.finditer(text)]
    rng = random.Random(1)
    firsts = (rng.randrange(len(starts) - WORDS_MAX) for _ in range(count))
    return [text[starts[i] : starts[i + rng.randint(WORDS_MIN, WORDS_MAX)]] for i in firsts]


@dataclass(frozen=True)
class TextQuery:
    kind: str
    words: tuple[str, ...]

    def written(self, both: str, either: str) -> str:
        if self.kind == "Phrase":
            return '"' + " ".join(self.words) + '"'
        return (both if self.kind == "AND" else either).join(self.words)


def draw(passages: Sequence[str], kind: str, count: int, split: str) -> list[TextQuery]:
    """Different queries, each from one passage, so that common words are common in them too."""
    rng = random.Random(f"{kind} {split}")
    queries: dict[TextQuery, None] = {}
    while len(queries) < count:
        words = words_of(rng.choice(passages))
        size = 1 if kind == "Term" else rng.randint(2, 4 if kind == "OR" else 3)
        first = rng.randrange(len(words) - size + 1)
        chosen = words[first : first + size] if kind == "Phrase" else rng.sample(words, size)
        if len(set(chosen)) == size:
            queries[TextQuery(kind, tuple(chosen))] = None
    return list(queries)


class Okapi:
    """Scores one passage at a time, with k1 = 1.2 and b = 0.75."""

    def __init__(self, passages: Sequence[str]) -> None:
        self._passages = passages
        self._rows: Counter[str] = Counter()
        total = 0
        for words in map(words_of, passages):
            self._rows.update(set(words))
            total += len(words)
        self._mean_length = total / len(passages)

    def score(self, query: TextQuery, row: int) -> float:
        """0 if it does not match."""
        words = words_of(self._passages[row])
        counts = [words.count(word) for word in query.words]
        if query.kind == "Phrase":
            size = len(query.words)
            counts = [
                sum(tuple(words[i : i + size]) == query.words for i in range(len(words)))
            ] * size
        if query.kind == "AND" and not all(counts):
            return 0
        damping = 1.2 * (0.25 + 0.75 * len(words) / self._mean_length)
        rows = [self._rows[word] for word in query.words]
        return sum(
            math.log(1 + (len(self._passages) - n + 0.5) / (n + 0.5)) * 2.2 * tf / (tf + damping)
            for n, tf in zip(rows, counts, strict=True)
        )
