"""Searches a small, invented catalogue by meaning, by SKU, and by a filter with facets.

pip install -r requirements.txt
python search.py --winnow ../../build/winnow "something to keep my tea hot"
"""

import argparse
import csv
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
import onnxruntime
import pymysql
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

PRODUCTS = Path(__file__).with_name("products.csv")
MODEL = "Xenova/all-MiniLM-L6-v2"  # The ONNX form of sentence-transformers/all-MiniLM-L6-v2.


class Model:
    def __init__(self) -> None:
        self._tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
        self._network = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))

    def embed(self, text: str) -> npt.NDArray[np.float32]:
        padding = 0
        ids = np.array([[token for token in self._tokenizer.encode(text).ids if token != padding]])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        return np.asarray(self._network.run(None, inputs)[0][0].mean(axis=0), np.float32)


def load(winnow: str, folder: Path, model: Model) -> None:
    with PRODUCTS.open(newline="", encoding="utf-8") as file:
        texts = [f"{row['Title']}. {row['Description']}" for row in csv.DictReader(file)]
    np.save(folder / "vectors.npy", [model.embed(text) for text in texts])
    command: list[str | Path] = [
        winnow,
        "import",
        "--data-dir",
        folder / "db",
        "products",
        PRODUCTS,
    ]
    command += ["--vectors", folder / "vectors.npy", "--metric", "cosine"]
    command += ["--type", "sku=string attribute indexed word_chars='-'"]
    command += ["--type", "description=text morphology='stem_en'"]
    subprocess.run(command, check=True)


@contextmanager
def serving(winnow: str, folder: Path) -> Iterator[Any]:
    """Gives a cursor."""
    ports = ["--mysql-port=auto", "--http-port=0", "--valkey-port=0", "--postgres-port=0"]
    command = [winnow, "serve", "--data-dir", str(folder / "db"), *ports]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            port = int(re.findall(rb":(\d+)", server.stdout.readline())[0])
            with pymysql.connect(host="127.0.0.1", port=port) as connection:
                yield connection.cursor()
        finally:
            server.terminate()


def show(cursor: Any, heading: str, statement: str, *parameters: object) -> None:
    print(f"\n{heading}")
    cursor.execute(statement, parameters)
    while True:
        for row in cursor.fetchall():
            print("  " + " | ".join(map(str, row)))
        if not cursor.nextset():
            return
        print(f"  by {cursor.description[0][0]}:")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--winnow", default="winnow", help="the program")
    parser.add_argument("wish", nargs="?", default="something to keep my tea hot on a hike")
    given = parser.parse_args()
    model = Model()
    vector = tuple(model.embed(given.wish).tolist())
    with tempfile.TemporaryDirectory() as folder:
        load(given.winnow, Path(folder), model)
        with serving(given.winnow, Path(folder)) as cursor:
            select = "SELECT sku, title, price FROM products WHERE"
            show(cursor, given.wish, f"{select} knn(embedding, 3, %s)", vector)
            show(cursor, "SKU it-500", f"{select} MATCH(%s)", "@sku it-500")
            show(
                cursor,
                "The nearest five under 40",
                f"{select} knn(embedding, 5, %s) AND price < 40 FACET category FACET brand",
                vector,
            )


if __name__ == "__main__":
    main()
