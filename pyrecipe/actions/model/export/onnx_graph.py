"""Builds an ONNX graph one operator at a time, from torch's tensors and layers."""

from collections.abc import Sequence
from typing import Any

import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

BOOL, FLOAT = TensorProto.BOOL, TensorProto.FLOAT
INT32, INT64 = TensorProto.INT32, TensorProto.INT64
OPSET = 18

Shape = Sequence[int | str]  # A string names a size that may vary.
Operand = str | Tensor | float | list[int]  # A value's name, "" for none, or a constant.


class Graph:
    def __init__(self, name: str) -> None:
        self.proto = onnx.GraphProto(name=name)

    def input(self, name: str, shape: Shape, dtype: int = FLOAT) -> str:
        self.proto.input.append(helper.make_tensor_value_info(name, dtype, shape))
        return name

    def output(self, name: str, shape: Shape) -> None:
        self.proto.output.append(helper.make_tensor_value_info(name, FLOAT, shape))

    def op(self, kind: str, *operands: Operand, name: str = "", **attributes: Any) -> str:
        """Adds an operator that has one result, and returns the result's name."""
        name = name or self._name(kind)
        self._add(kind, operands, [name], attributes)
        return name

    def ops(self, count: int, kind: str, *operands: Operand, **attributes: Any) -> list[str]:
        """Adds an operator that has `count` results, and returns their names."""
        names = [f"{self._name(kind)}.{index}" for index in range(count)]
        self._add(kind, operands, names, attributes)
        return names

    def linear(self, layer: nn.Linear, rows: str) -> str:
        return self.op("Add", self.op("MatMul", rows, layer.weight.t()), layer.bias)

    def gru(self, layer: nn.GRU, steps: str, lengths: str = "", state: str = "") -> list[str]:
        """Adds a one-layer GRU. Returns its [length, directions, batch, H] and last states."""
        weight_in, weight, *biases = (
            torch.stack([_update_gate_first(tensor) for tensor in directions])
            for directions in zip(*layer.all_weights, strict=True)
        )
        operands = steps, weight_in, weight, torch.cat(biases, dim=1), lengths, state
        return self.ops(
            2,
            "GRU",
            *operands,
            hidden_size=layer.hidden_size,
            direction="bidirectional" if layer.bidirectional else "forward",
            linear_before_reset=1,
        )

    def model(self) -> onnx.ModelProto:
        # The oldest format that holds the operators, since runtimes lag behind the onnx package.
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model_gen_version(
            self.proto, opset_imports=opsets, producer_name="pyrecipe"
        )

    def _name(self, kind: str) -> str:
        return f"{self.proto.name}/{kind}{len(self.proto.node)}"

    def _add(
        self, kind: str, operands: Sequence[Operand], names: list[str], attributes: dict[str, Any]
    ) -> None:
        inputs = [each if isinstance(each, str) else self._constant(each) for each in operands]
        self.proto.node.append(helper.make_node(kind, inputs, names, **attributes))

    def _constant(self, value: Tensor | float | list[int]) -> str:
        tensor = torch.as_tensor(value)
        array = (tensor.float() if tensor.is_floating_point() else tensor).numpy(force=True)
        name = f"{self.proto.name}/constant{len(self.proto.initializer)}"
        self.proto.initializer.append(numpy_helper.from_array(array, name))
        return name


def _update_gate_first(tensor: Tensor) -> Tensor:
    reset, update, candidate = tensor.chunk(3)
    return torch.cat([update, reset, candidate])
