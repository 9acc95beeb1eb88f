"""The two networks as ONNX graphs, from padded ids and lengths to probabilities.

Inside, values are [length, batch, ...], as ONNX's GRU takes them.
"""

from typing import NamedTuple

import onnx
from torch import nn

from pyrecipe.actions.data.batch import Corpus
from pyrecipe.actions.model.export.onnx_graph import BOOL, FLOAT, INT32, INT64, Graph
from pyrecipe.actions.model.networks import Head, Network, OneHotNetwork, Tagger


class _Tokens(NamedTuple):
    ids: str  # [length, batch]; 0 for padding
    is_real: str  # [length, batch, 1]
    lengths: str  # [batch] int32


def to_onnx(network: Network, tokens: Corpus) -> onnx.ModelProto:
    """Builds the ONNX model. `tokens` has, in order, a token for each id that it will take."""
    graph = Graph("pyrecipe")
    op = graph.op
    ids = op("Transpose", graph.input("ids", ["batch", "length"], INT64))
    lengths = graph.input("lengths", ["batch"], INT64)
    positions = op("Range", 0, op("Gather", op("Shape", ids), 0), 1)
    is_real = op("Less", op("Unsqueeze", positions, [1]), lengths)
    inputs = _Tokens(
        op("Where", is_real, ids, 0), op("Unsqueeze", is_real, [2]), op("Cast", lengths, to=INT32)
    )
    if isinstance(network, Tagger):
        logits = _tagger(graph, network, inputs, tokens)
    else:
        assert isinstance(network, OneHotNetwork)
        logits = _one_hot_network(graph, network, inputs)

    has_tokens = op("Unsqueeze", op("Greater", lengths, 0), [1])
    for kind, scores in logits.items():
        width = len(network.get_parameter(f"heads.{kind}.output.bias"))
        named = op("Slice", scores, [1], [width], [1])  # All but UNK.
        op("Where", has_tokens, op("Sigmoid", named), 0.0, name=kind)
        graph.output(kind, ["batch", width - 1])
    return graph.model()


def _one_hot_network(graph: Graph, network: OneHotNetwork, inputs: _Tokens) -> dict[str, str]:
    last, states = _one_hot_gru(graph, network.first, inputs)
    for layer in network.upper:
        assert isinstance(layer, nn.GRU)
        states, last = graph.gru(layer, states, inputs.lengths)
        states, last = graph.op("Squeeze", states, [1]), graph.op("Squeeze", last, [0])
    return _classify(graph, network, last)


def _one_hot_gru(graph: Graph, layer: nn.GRU, inputs: _Tokens) -> list[str]:
    """Adds a GRU on ids as a Scan, since ONNX's needs rows. Returns the last and all states."""
    weight_in, weight, bias_in, bias = (
        getattr(layer, f"{name}_l0") for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    size = layer.hidden_size
    step = Graph("step")
    op = step.op
    state = step.input("state", ["batch", size])
    rows = op("Gather", weight_in.t() + bias_in, step.input("step_ids", ["batch"], INT64))
    is_real = step.input("is_real", ["batch", 1], BOOL)
    (x_r, x_z, x_n), (a_r, a_z, a_n) = (
        step.ops(3, "Split", gates, axis=1, num_outputs=3)
        for gates in (rows, op("Gemm", state, weight.t(), bias))
    )
    reset, update = op("Sigmoid", op("Add", x_r, a_r)), op("Sigmoid", op("Add", x_z, a_z))
    candidate = op("Tanh", op("Add", x_n, op("Mul", reset, a_n)))
    new = op("Add", candidate, op("Mul", update, op("Sub", state, candidate)))
    step.output(op("Where", is_real, new, state), ["batch", size])
    step.output(new, ["batch", size])

    shape = graph.op("Concat", graph.op("Shape", inputs.lengths), [size], axis=0)
    operands = graph.op("ConstantOfShape", shape), inputs.ids, inputs.is_real
    return graph.ops(2, "Scan", *operands, body=step.proto, num_scan_inputs=2)


def _tagger(graph: Graph, network: Tagger, inputs: _Tokens, tokens: Corpus) -> dict[str, str]:
    op = graph.op
    features = op("Gather", tokens.features[tokens.types], inputs.ids)
    states = op("ReduceSum", op("Gather", network.embedding.weight, features), [2], keepdims=0)
    for layer in network.layers:
        assert isinstance(layer, nn.GRU)
        by_direction = graph.gru(layer, states, inputs.lengths)[0]
        states = op("Reshape", op("Transpose", by_direction, perm=[0, 2, 1, 3]), [0, 0, -1])
    lowest = -1.0  # Of any GRU's state.
    pooled = op("ReduceMax", op("Where", inputs.is_real, states, lowest), [0], keepdims=0)
    tags = graph.linear(network.tag, states)

    def column(table: str, index: int) -> str:
        """Selects one column of a [length, batch, columns] value, as [batch, length]."""
        return op("Transpose", op("Gather", table, index, axis=2))

    is_action = op("Mul", op("Sigmoid", tags), op("Cast", inputs.is_real, to=FLOAT))
    graph.output(op("Identity", column(is_action, 0), name="tags"), ["batch", "length"])
    if network.phrases is not None:
        op("Transpose", graph.linear(network.phrases, states), perm=[1, 0, 2], name="phrases")
        graph.output("phrases", ["batch", "length", network.phrases.out_features])
    named = op("Gather", tokens.named[tokens.types], inputs.ids)  # Padding names UNK.
    logits = _classify(graph, network, pooled)
    for index, (kind, whole) in enumerate(logits.items()):
        operands = whole, column(named, index), column(tags, index)
        logits[kind] = op("ScatterElements", *operands, axis=1, reduction="max")
    return logits


def _classify(graph: Graph, network: Network, sentences: str) -> dict[str, str]:
    logits = {}
    for kind, head in network.heads.items():
        assert isinstance(head, Head)
        hidden = graph.op("Tanh", graph.linear(head.hidden, sentences))
        logits[kind] = graph.linear(head.output, hidden)
    return logits
