"""Turns a publisher's weights into what runs here: an ONNX graph, and a table of token vectors beside it.

The table is most of a model's weights and a text needs few of its rows, so it stays on disk, memory-mapped.
"""

import json
import shutil
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  Teaches NumPy the bfloat16 that weights come in.
import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper, save_model
from safetensors.numpy import load_file

from quoth.lib.encoders.model import GRAPH, TABLE, TOKENIZER, VOCABULARY, WEIGHTS

WIDTH, HEADS = 384, 12
# Seven bits: without VNNI, x86 adds two products in 16 bits, and 2 * 255 * 127 would not fit.
LARGEST_WEIGHT = 63

Value = str | NDArray[Any]


class _Graph:
    """Collects operations on one text's tokens. A value is an operation's name, or a constant."""

    def __init__(self, weights: Path, epsilon: float) -> None:
        self.weights = load_file(weights)
        self._epsilon = epsilon
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._scaled: dict[str, tuple[str, str]] = {}

    def op(self, kind: str, *inputs: Value, **attributes: Any) -> str:
        output = f"{kind}{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, list(map(self._name, inputs)), [output], **attributes))
        return output

    def weight(self, name: str) -> NDArray[np.float32]:
        return self.weights[name].astype(np.float32)

    def norm(self, x: str, name: str) -> str:
        parts = [self.weight(part) for part in (f"{name}.weight", f"{name}.bias") if part in self.weights]
        return self.op("LayerNormalization", x, *parts, epsilon=self._epsilon)

    def linear(self, x: str, name: str, rows: slice = slice(None)) -> str:
        """A product in 8-bit integers, which is twice as quick as in floats."""
        matrix = self.weight(f"{name}.weight")[rows]
        scales = np.abs(matrix).max(axis=1) / LARGEST_WEIGHT
        rounded = np.rint(matrix / scales[:, None]).astype(np.int8).T.copy()
        # A few tokens have huge values. Each is scaled by itself, or they would round the others away.
        if x not in self._scaled:
            largest = self.op("Max", self.op("ReduceMax", self.op("Abs", x), np.array([-1])), _float(1e-9))
            self._scaled[x] = self.op("Div", x, largest), largest
        scaled, largest = self._scaled[x]
        y = self.op("DynamicQuantizeMatMul", scaled, rounded, scales, domain="com.microsoft")
        y = self.op("Mul", y, largest)
        return self.op("Add", y, self.weight(f"{name}.bias")) if f"{name}.bias" in self.weights else y

    def attention(self, query: str, key: str, value: str, *mask: str) -> str:
        return self.op("Attention", query, key, value, *mask, q_num_heads=HEADS, kv_num_heads=HEADS)

    def first_token(self, x: str) -> str:
        return self.op("Gather", x, np.array([0]), axis=1)

    def save(self, folder: Path, inputs: dict[str, Any], output: str, table: str) -> None:
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [helper.make_tensor_value_info(name, kind, None) for name, kind in inputs.items()],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self._constants,
        )
        operators = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]
        save_model(helper.make_model(graph, opset_imports=operators, ir_version=11), folder / GRAPH)
        np.save(folder / TABLE, self.weights[table].astype(np.float16))

    def _name(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        self._constants.append(numpy_helper.from_array(value, f"constant{len(self._constants)}"))
        return str(self._constants[-1].name)


def build_embedder(published: Path, folder: Path) -> None:
    """A ModernBERT of 12 layers. It gives the first token's vector."""
    graph = _Graph(published / WEIGHTS, epsilon=1e-5)
    op, linear = graph.op, graph.linear
    places = op("Cast", "positions", to=TensorProto.FLOAT)
    column = op("Unsqueeze", places, np.array([2]))
    half = WIDTH // HEADS // 2
    rotations = {}
    for is_global, base in ((True, 150_000), (False, 160_000)):
        angles = op("Mul", column, (base ** (-np.arange(half) / half)).astype(np.float32))
        rotations[is_global] = op("Cos", angles), op("Sin", angles)
    distances = op("Abs", op("Sub", op("Transpose", places), places))
    nearby = op("Where", op("Greater", distances, _float(64)), _float(-1e9), _float(0))

    x = graph.norm("tokens", "embeddings.norm")
    for number in range(12):
        layer, is_global = f"layers.{number}", number % 3 == 0
        normed = graph.norm(x, f"{layer}.attn_norm") if number else x
        query, key, value = (
            linear(normed, f"{layer}.attn.Wqkv", slice(start, start + WIDTH))
            for start in (0, WIDTH, 2 * WIDTH)
        )
        query, key = (op("RotaryEmbedding", y, *rotations[is_global], num_heads=HEADS) for y in (query, key))
        attended = graph.attention(query, key, value, *([] if is_global else [nearby]))
        if number == 11:  # Only the first token is read, so the others need not be finished.
            x, attended = graph.first_token(x), graph.first_token(attended)
        x = op("Add", x, linear(attended, f"{layer}.attn.Wo"))
        normed = graph.norm(x, f"{layer}.mlp_norm")
        gate, opened = (linear(normed, f"{layer}.mlp.Wi", rows) for rows in (slice(1536), slice(1536, None)))
        gated = op("Mul", op("Mul", gate, op("Sigmoid", gate)), opened)
        x = op("Add", x, linear(gated, f"{layer}.mlp.Wo"))
    inputs = {"tokens": TensorProto.FLOAT, "positions": TensorProto.INT64}
    graph.save(folder, inputs, graph.norm(x, "final_norm"), "embeddings.tok_embeddings.weight")
    _save_vocabulary(published / TOKENIZER, folder / VOCABULARY)


def build_reranker(published: Path, folder: Path) -> None:
    """A BERT of 6 layers. It gives one score; `sides` says which tokens are the passage's."""
    graph = _Graph(published / WEIGHTS, epsilon=1e-12)
    op, linear = graph.op, graph.linear
    x = "tokens"
    for table, rows in (("position", "positions"), ("token_type", "sides")):
        x = op("Add", x, op("Gather", graph.weight(f"bert.embeddings.{table}_embeddings.weight"), rows))
    x = graph.norm(x, "bert.embeddings.LayerNorm")
    for number in range(6):
        layer = f"bert.encoder.layer.{number}"
        key, value = (linear(x, f"{layer}.attention.self.{part}") for part in ("key", "value"))
        if number == 5:
            x = graph.first_token(x)
        attended = graph.attention(linear(x, f"{layer}.attention.self.query"), key, value)
        x = op("Add", x, linear(attended, f"{layer}.attention.output.dense"))
        x = graph.norm(x, f"{layer}.attention.output.LayerNorm")
        widened = op("Gelu", linear(x, f"{layer}.intermediate.dense"))
        x = graph.norm(op("Add", x, linear(widened, f"{layer}.output.dense")), f"{layer}.output.LayerNorm")
    score = linear(op("Tanh", linear(x, "bert.pooler.dense")), "classifier")
    inputs = {"tokens": TensorProto.FLOAT, "positions": TensorProto.INT64, "sides": TensorProto.INT64}
    graph.save(folder, inputs, score, "bert.embeddings.word_embeddings.weight")
    shutil.copy(published / TOKENIZER, folder / TOKENIZER)


def _save_vocabulary(tokenizer: Path, file: Path) -> None:
    """The pattern that cuts text into words, then each token's bytes in hexadecimal, a line each, by id."""
    described = json.loads(tokenizer.read_bytes())
    # The file spells a byte as itself if that is printable, and otherwise as a letter from U+0100 on.
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = dict(enumerate(sorted(set(range(256)).difference(printable)), 256))
    ids = described["model"]["vocab"]
    tokens = [token.translate(others).encode("latin-1").hex() for token in sorted(ids, key=ids.get)]
    pattern = described["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"]
    file.write_text("\n".join([pattern, *tokens]), "ascii")


def _float(number: float) -> NDArray[np.float32]:
    return np.array(number, np.float32)
