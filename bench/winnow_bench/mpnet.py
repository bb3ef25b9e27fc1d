"""sentence-transformers/all-mpnet-base-v2, as an ONNX graph that is made here from its weights.

Matrix products are in 8 bits, with a scale for each block of weights and of activations. That is
quicker than floats, and a text's vector does not depend on the others in its batch.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from onnx import TensorProto, helper, numpy_helper  # type: ignore[import-not-found]

from .vecs import Floats, Ids

MODEL = "sentence-transformers/all-mpnet-base-v2"
LAYERS, HEADS, WIDTH = 12, 12, 768
PAD = 1  # Positions are numbered from the one after this token's.
BLOCK = 128


def _read_safetensors(path: Path) -> dict[str, Floats]:
    """The format is a u64 length, that much JSON, and then the tensors."""
    stored = np.memmap(path, np.uint8, "r")
    start = 8 + int(stored[:8].view("<u8")[0])
    return {
        name: stored[start:][slice(*about["data_offsets"])].view("<f4").reshape(about["shape"])
        for name, about in json.loads(stored[8:start].tobytes()).items()
        if about.get("dtype") == "F32"
    }


def _buckets(tokens: int) -> Ids:
    """Of each pair's distance: exact below 8, logarithmic up to 128, and apart by direction."""
    ahead = np.arange(tokens) - np.arange(tokens)[:, None]
    far = 8 + (2 * np.log2(np.maximum(abs(ahead), 8) / 8)).astype(np.int64)
    return np.asarray(16 * (ahead > 0) + np.where(abs(ahead) < 8, abs(ahead), np.minimum(far, 15)))


class _Encoder:
    """Writes the graph. Each method adds nodes, and gives the name of their result."""

    def __init__(self, weights: dict[str, Floats]) -> None:
        self._weights = weights
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def _apply(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """An input is the name of a result, or an array."""
        names = []
        for value in inputs:
            if not isinstance(value, str):
                name = f"constant{len(self._constants)}"
                self._constants.append(numpy_helper.from_array(np.asarray(value), name))
                value = name
            names.append(value)
        result = f"result{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def _linear(self, x: str, name: str) -> str:
        rows, columns = self._weights[f"{name}.weight"].shape
        blocks = self._weights[f"{name}.weight"].reshape(rows, -1, BLOCK)
        scales = abs(blocks).max(axis=2, keepdims=True) / 127
        codes = (np.rint(blocks / scales) + 128).astype(np.uint8)
        options = {"K": columns, "N": rows, "bits": 8, "block_size": BLOCK, "accuracy_level": 4}
        x = self._apply("MatMulNBits", x, codes, scales[:, :, 0], domain="com.microsoft", **options)
        return self._apply("Add", x, self._weights[f"{name}.bias"])

    def _normalize(self, x: str, name: str) -> str:
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return self._apply("LayerNormalization", x, scale, shift, epsilon=1e-5)

    def _attend(self, x: str, name: str) -> str:
        parts = [self._linear(x, f"{name}.attn.{part}") for part in "qkv"]
        mixed = self._apply(
            "MultiHeadAttention", *parts, "", "", "bias", domain="com.microsoft", num_heads=HEADS
        )
        return self._linear(mixed, f"{name}.attn.o")

    def model(self) -> bytes:
        x = self._normalize("embedded", "embeddings")
        for layer in (f"encoder.layer.{number}" for number in range(LAYERS)):
            attended = self._attend(x, f"{layer}.attention")
            x = self._normalize(self._apply("Add", x, attended), f"{layer}.attention")
            wide = self._apply("Gelu", self._linear(x, f"{layer}.intermediate.dense"))
            narrow = self._linear(wide, f"{layer}.output.dense")
            x = self._normalize(self._apply("Add", x, narrow), f"{layer}.output")
        *inputs, output = (
            helper.make_tensor_value_info(name, TensorProto.FLOAT, None)
            for name in ("embedded", "bias", x)
        )
        graph = helper.make_graph(self._nodes, MODEL, inputs, [output], self._constants)
        versions = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=10)
        return bytes(model.SerializeToString())


class Mpnet:
    def __init__(self) -> None:
        self._weights = _read_safetensors(Path(hf_hub_download(MODEL, "model.safetensors")))
        self._session = onnxruntime.InferenceSession(_Encoder(self._weights).model())

    def encode(self, ids: Ids) -> Floats:
        """A vector for each token of some texts of one length."""
        tokens = ids.shape[1]
        words = self._weights["embeddings.word_embeddings.weight"][ids]
        places = self._weights["embeddings.position_embeddings.weight"][PAD + 1 :][:tokens]
        bias = self._weights["encoder.relative_attention_bias.weight"][_buckets(tokens)]
        inputs = {"embedded": words + places, "bias": bias.transpose(2, 0, 1)[None].copy()}
        return np.asarray(self._session.run(None, inputs)[0], np.float32)
