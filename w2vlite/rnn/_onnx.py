"""Exports a classifier or a tagger as an ONNX graph."""

import json
from typing import Any

import numpy as np

from .._support import Source, import_extra, writing
from .._version import __version__
from ..corpus import Tokenizer
from ._encoder import Encoder, Features
from ._layers import lengths_of
from ._recurrent import Recurrent
from ._words import FEATURES_PER_WORD, SpelledWords, Words

_OPSET, _IR_VERSION = 13, 7  # from 2020, so that old runtimes can load the file
_MAX_BYTES = 2**31 - 2**20  # Protocol Buffers can hold no more
_GATE_ORDER = {"lstm": [0, 3, 1, 2], "gru": [1, 0, 2], "rnn": [0]}  # ONNX's, as places in PyTorch's


class _Graph:
    """Collects nodes. A value is known by its name, and an array stands for a constant."""

    def __init__(self) -> None:
        self.onnx = import_extra("onnx", "onnx")
        self.inputs: list[Any] = []
        self.nodes: list[Any] = []
        self.constants: dict[str, np.ndarray] = {}

    def describe(self, name: str, dtype: Any, *shape: str | int) -> Any:
        helper = self.onnx.helper
        return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)

    def input(self, name: str, dtype: Any, *shape: str | int) -> str:
        self.inputs.append(self.describe(name, dtype, *shape))
        return name

    def add(self, operator: str, *operands: Any, outputs: list[str] | None = None, **attributes: Any) -> str:
        """Add a node, and return the name of its first output."""
        outputs = outputs or [f"{operator.lower()}_{len(self.nodes)}"]
        self.nodes.append(self.onnx.helper.make_node(operator, list(map(self._name, operands)), outputs, **attributes))
        return outputs[0]

    def _name(self, operand: Any) -> str:
        if isinstance(operand, str):
            return operand
        array = np.asarray(operand)
        name = f"constant_{len(self.constants)}"
        self.constants[name] = array.astype(np.int64 if array.dtype.kind == "i" else np.float32)
        return name


def write_onnx(target: Source, network: Any, activation: str, metadata: dict[str, Any]) -> None:
    """Write a network as ONNX. The operator `activation` turns scores into probabilities, and `metadata` is JSON."""
    if (words := network.encoder.words) and words.has_ngrams:
        raise ValueError(
            "an ONNX graph has no n-grams, so texts with unseen words would get other labels; "
            f"to accept that, compress the network first, with max_words={len(words.vocabulary)}"
        )
    graph, inputs = _Graph(), network.encoder.inputs
    vectors = graph.add("Transpose", _input_vectors(graph, inputs), perm=[1, 0, 2])
    lengths = graph.input("lengths", np.int64, "batch")
    states, last = _recurrent(graph, network.encoder.recurrent, vectors, lengths)
    if pooling := getattr(network, "pooling", None):
        features, shape = _pool(graph, pooling, states, last, lengths), ["batch"]
    else:
        features, shape = graph.add("Transpose", states, perm=[1, 0, 2]), ["batch", "time"]
    weights = network.output.weights
    scores = graph.add("Add", graph.add("MatMul", features, weights["weight"].T), weights["bias"])
    graph.add(activation, scores, outputs=["probabilities"])

    if words:
        metadata = metadata | {"vocabulary": [None, *words.vocabulary], "lowercase": bool(words.lowercase)}
    if isinstance(inputs, SpelledWords):
        metadata["spelling_features"] = [None, *inputs.features]
    texts = {name: json.dumps(value, default=lambda each: each.item()) for name, value in metadata.items()}
    if sum(array.nbytes for array in graph.constants.values()) + sum(map(len, texts.values())) > _MAX_BYTES:
        raise ValueError(
            "an ONNX file can hold 2 GB, and this network has more; export what compress(max_words=...) returns"
        )
    helper, output = graph.onnx.helper, graph.describe("probabilities", np.float32, *shape, network.output.out_features)
    constants = [graph.onnx.numpy_helper.from_array(array, name) for name, array in graph.constants.items()]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "w2vlite", graph.inputs, [output], constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="w2vlite",
        producer_version=__version__,
    )
    helper.set_model_props(model, texts)
    with writing(target) as file:
        file.write(model.SerializeToString())


def padded_inputs(encoder: Encoder, sequences: list[Any]) -> dict[str, np.ndarray]:
    """Return the inputs of the ONNX graph for these lists of tokens, or tables of numbers."""
    if not sequences:
        raise ValueError("there are no texts, and ONNX Runtime crashes on an empty batch")
    lengths = lengths_of(sequences)

    def padded(rows: list[Any], dtype: Any, *width: int) -> np.ndarray:
        batch = np.zeros((len(rows), lengths.max(initial=1), *width), dtype)
        for place, row in enumerate(rows):
            batch[place, : len(row)] = row
        return batch

    if (words := encoder.words) is None:
        return {"features": padded(sequences, np.float32, encoder.inputs.width), "lengths": lengths}
    inputs = {"ids": padded(list(map(words.public_ids, sequences)), np.int64), "lengths": lengths}
    if isinstance(encoder.inputs, SpelledWords):
        inputs["spelling_ids"] = padded(list(map(encoder.inputs.feature_ids, sequences)), np.int64, FEATURES_PER_WORD)
    return inputs


def describe_tokenizer(tokenizer: Any, version: int) -> dict[str, Any] | None:
    """Return the arguments of a `Tokenizer` like this one, or the name of a user's function."""
    if tokenizer is None:
        return None
    if isinstance(tokenizer, str):
        tokenizer = Tokenizer(tokenizer, dictionary={} if tokenizer == "chinese" else None)
    if not isinstance(tokenizer, Tokenizer):
        return {"function": getattr(tokenizer, "__qualname__", type(tokenizer).__name__)}
    return {name: getattr(tokenizer, name) for name in ("name", "lowercase", "dictionary")} | {"version": version}


def _input_vectors(graph: _Graph, inputs: Any) -> str:
    """Return the vectors (batch, time, width) that the recurrent layer reads."""
    if isinstance(inputs, Features):
        given = graph.input("features", np.float32, "batch", "time", inputs.width)
        return graph.add("Div", graph.add("Sub", given, inputs.mean), inputs.deviation)
    if isinstance(inputs, Words):
        return graph.add("Gather", inputs.all_vectors(), graph.input("ids", np.int64, "batch", "time"))
    words = _input_vectors(graph, inputs.words)
    ids = graph.input("spelling_ids", np.int64, "batch", "time", FEATURES_PER_WORD)
    spelling = graph.add("Gather", inputs.table.weights["weight"], ids)
    return graph.add("Concat", words, graph.add("Reshape", spelling, [0, 0, inputs.width - inputs.words.width]), axis=2)


def _recurrent(graph: _Graph, layer: Recurrent, vectors: str, lengths: str) -> tuple[str, str]:
    """Return the top layer's states (time, batch, width), which are 0 past a sequence's end, and its last ones."""
    weights, suffixes = layer.weights, ["", "_reverse"][: 1 + layer.bidirectional]
    lengths = graph.add("Cast", lengths, to=graph.onnx.TensorProto.INT32)
    settings = {"hidden_size": layer.hidden_size, "direction": "bidirectional" if layer.bidirectional else "forward"}
    settings |= {"linear_before_reset": 1} if layer._cell == "gru" else {}
    rows = np.arange(layer._gates * layer.hidden_size).reshape(layer._gates, -1)[_GATE_ORDER[layer._cell]].ravel()
    for depth in range(layer.num_layers):
        of_input, of_state, *biases = (
            np.stack([weights[f"{name}_l{depth}{suffix}"][rows] for suffix in suffixes])
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        states, last = f"states_{depth}", f"last_state_{depth}"
        operands = vectors, of_input, of_state, np.hstack(biases), lengths
        graph.add(layer._cell.upper(), *operands, outputs=[states, last], **settings)
        vectors = graph.add("Reshape", graph.add("Transpose", states, perm=[0, 2, 1, 3]), [0, 0, layer.output_size])
    return vectors, graph.add("Reshape", graph.add("Transpose", last, perm=[1, 0, 2]), [0, layer.output_size])


def _pool(graph: _Graph, mode: str, states: str, last: str, lengths: str) -> str:
    column = graph.add("Unsqueeze", graph.add("Cast", lengths, to=graph.onnx.TensorProto.FLOAT), [1])
    if mode == "last":  # some runtimes give an empty sequence any last state
        return graph.add("Where", graph.add("Greater", column, 0.0), last, 0.0)
    if mode == "mean":
        return graph.add("Div", graph.add("ReduceSum", states, [0], keepdims=0), graph.add("Max", column, 1.0))
    steps = graph.add("Range", 0, graph.add("Gather", graph.add("Shape", states), 0), 1)
    places, ends = graph.add("Unsqueeze", steps, [1, 2]), graph.add("Unsqueeze", lengths, [1])
    # No state is below -1, so padding never wins. An empty sequence pools to zeros.
    penalties = graph.add("Where", graph.add("GreaterOrEqual", places, ends), -2.0, 0.0)
    maxima = graph.add("ReduceMax", graph.add("Add", states, penalties), axes=[0], keepdims=0)
    return graph.add("Mul", maxima, graph.add("Min", column, 1.0))
