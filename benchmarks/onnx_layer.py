"""A GRU or an LSTM of one layer as a single ONNX operator, with static shapes."""

from collections.abc import Mapping, Sequence

import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

GATE_ORDER = {"GRU": [1, 0, 2], "LSTM": [0, 3, 1, 2]}  # ONNX's gates, by torch's numbers.

Shapes = Mapping[str, Sequence[int]]  # By name, in the operator's order.


def one_operator(layer: nn.RNNBase, inputs: Shapes, outputs: Shapes) -> bytes:
    """Returns a model. Both mappings have the steps, and then states. An output "" is left out."""

    def reordered(weight: Tensor) -> Tensor:
        gates = weight.detach().split(layer.hidden_size)
        return torch.cat([gates[gate] for gate in GATE_ORDER[layer.mode]])

    w, r, *biases = (
        torch.stack([*map(reordered, directions)])
        for directions in zip(*layer.all_weights, strict=True)
    )
    weights, (steps, *states) = {"W": w, "R": r, "B": torch.cat(biases, 1)}, inputs
    node = helper.make_node(
        layer.mode,
        [steps, *weights, "", *states],
        [*outputs],
        hidden_size=layer.hidden_size,
        direction="bidirectional" if layer.bidirectional else "forward",
        **({"linear_before_reset": 1} if layer.mode == "GRU" else {}),
    )
    values = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, own[name]) for name in own if name]
        for own in (inputs, outputs)
    )
    constants = [numpy_helper.from_array(each.numpy(), name) for name, each in weights.items()]
    graph = helper.make_graph([node], "layer", *values, constants)
    opsets = [helper.make_opsetid("", 18)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()
