"""Where each data set's vectors come from.

A source yields the held-out queries, then the base rows in chunks, then a second set of queries
that is kept for tuning, so that no published figure comes from a query that shaped a default.
"""

import gzip
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from .passages import GCIDE
from .vecs import Floats, Ids

QUERIES = 1000
CHUNK_ROWS = 50_000
GLOSS_ROWS = 100_000
MPNET_ROWS = 50_000
CLUSTER_ROWS = 100_000
PASSAGE_ROWS = 1_000_000
MINILM = "Xenova/all-MiniLM-L6-v2"  # The ONNX form of sentence-transformers/all-MiniLM-L6-v2.


def fashion() -> Iterator[Floats]:
    """Fashion-MNIST (Zalando Research): 60,000 photos of 28 x 28 grey pixels."""

    def photos(part: str) -> Floats:
        with gzip.open(f"/usr/share/datasets/fashion-mnist/{part}-images-idx3-ubyte.gz") as file:
            return np.frombuffer(file.read()[16:], np.uint8).reshape(-1, 784).astype(np.float32)

    held_out = photos("t10k")
    yield held_out[:QUERIES]
    yield photos("train")
    yield held_out[QUERIES : 2 * QUERIES]


def _shuffled_glosses(rng: np.random.Generator) -> list[str]:
    """WordNet's (Princeton University) glosses, each after its first word."""
    texts = [
        line.split()[4].replace("_", " ") + " " + line.split("|", 1)[1]
        for part in ("noun", "verb", "adj", "adv")
        for line in Path(f"/usr/share/wordnet/data.{part}").read_text().splitlines()
        if line[0] != " " and "|" in line
    ]
    rng.shuffle(texts)
    return texts


def _parts(texts: list[str], rows: int) -> Iterator[list[str]]:
    yield texts[rows : rows + QUERIES]
    for start in range(0, rows, CHUNK_ROWS):
        yield texts[start : min(rows, start + CHUNK_ROWS)]
    yield texts[rows + QUERIES : rows + 2 * QUERIES]


def gloss_texts() -> dict[str, list[str]]:
    """What the vectors of glosses-1536 and minilm-384 stand for: the base rows, and each split."""
    queries, *base, tune = _parts(_shuffled_glosses(np.random.default_rng(1)), GLOSS_ROWS)
    return {"query": queries, "base": [text for part in base for text in part], "tune": tune}


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9), np.float32)


def glosses() -> Iterator[Floats]:
    """512 LSA components of the glosses, lifted to 1536 dimensions with noise. No neural model."""
    rng = np.random.default_rng(1)
    return _lifted_topics(_shuffled_glosses(rng), GLOSS_ROWS, rng)


def passages() -> Iterator[Floats]:
    """Likewise of a million different, overlapping stretches of ten words of GCIDE."""
    with gzip.open(GCIDE, "rt", encoding="latin-1") as file:
        words = re.findall(r"[a-z]{2,}", file.read().lower().replace("1913 webster", ""))
    texts = list(dict.fromkeys(" ".join(words[i : i + 10]) for i in range(0, len(words), 4)))
    rng = np.random.default_rng(1)
    rng.shuffle(texts)
    return _lifted_topics(texts, PASSAGE_ROWS, rng)


def _lifted_topics(texts: list[str], rows: int, rng: np.random.Generator) -> Iterator[Floats]:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.utils.extmath import randomized_svd

    grams = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(4, 4), min_df=5, sublinear_tf=True, dtype=np.float32
    )
    counts = grams.fit_transform(texts[: GLOSS_ROWS + QUERIES])
    axes = randomized_svd(counts, 512, n_iter=2, random_state=0)[2].T.copy()
    lift = np.linalg.qr(rng.standard_normal((1536, 512)))[0].astype(np.float32)
    for part in _parts(texts, rows):
        noise = 0.005 * rng.standard_normal((len(part), 1536), dtype=np.float32)
        yield _unit(_unit(grams.transform(part) @ axes) @ lift.T + noise)


def embed(
    parts: Iterable[list[str]], model: str, pad: int, encode: Callable[[Ids], Floats]
) -> Iterator[Floats]:
    """Mean-pooled, at unit length. `encode` gives a vector for each token of a batch of texts."""
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(model, "tokenizer.json")).compile()
    for part in parts:
        # Texts of one length go through the model together, so nothing is padded.
        by_length: dict[int, list[tuple[int, list[int]]]] = {}
        for row, text in enumerate(part):
            tokens = [token for token in tokenizer.encode(text.strip()).ids if token != pad]
            by_length.setdefault(len(tokens), []).append((row, tokens))
        vectors: dict[int, Floats] = {}
        for group in by_length.values():
            for start in range(0, len(group), 32):
                rows, batch = zip(*group[start : start + 32], strict=True)
                means = encode(np.array(batch, np.int64)).mean(axis=1)
                vectors.update(zip(rows, means, strict=True))
        yield _unit(np.stack([vectors[row] for row in range(len(part))]))


def minilm() -> Iterator[Floats]:
    """The same glosses, embedded by all-MiniLM-L6-v2."""
    import onnxruntime
    from huggingface_hub import hf_hub_download

    model = onnxruntime.InferenceSession(hf_hub_download(MINILM, "onnx/model.onnx"))

    def encode(ids: Ids) -> Floats:
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        return np.asarray(model.run(None, inputs)[0], np.float32)

    parts = _parts(_shuffled_glosses(np.random.default_rng(1)), GLOSS_ROWS)
    return embed(parts, MINILM, 0, encode)


def mpnet() -> Iterator[Floats]:
    """Half as many of them, embedded by all-mpnet-base-v2. No default may be tuned on these."""
    from .mpnet import MODEL, PAD, Mpnet

    parts = _parts(_shuffled_glosses(np.random.default_rng(1)), MPNET_ROWS)
    return embed(parts, MODEL, PAD, Mpnet().encode)


def clusters() -> Iterator[Floats]:
    """200 Gaussian clusters, each with a tenth of the spread of their centres."""
    rng = np.random.default_rng(1)
    centres = rng.standard_normal((200, 128), np.float32)
    for rows in (QUERIES, CLUSTER_ROWS, QUERIES):
        around = centres[rng.integers(len(centres), size=rows)]
        yield around + rng.standard_normal(around.shape, np.float32) / np.float32(10)


SOURCES: dict[str, Callable[[], Iterator[Floats]]] = {
    "clusters-128": clusters,
    "fashion-784": fashion,
    "glosses-1536": glosses,
    "minilm-384": minilm,
    "mpnet-768": mpnet,
    "passages-1536": passages,
}
