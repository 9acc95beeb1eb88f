"""Records a layer as standard operators, for `torch.jit.trace` and both ONNX exporters.

Nothing here may branch on a size or a value, which a trace would keep for every later input.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence

from pyrecipe.nn.packing import Lengths
from pyrecipe.nn.sequence_layer import States
from pyrecipe.nn.stack import AllWeights
from pyrecipe.ops.backend import as_weights

# For each of torch's modes: ONNX's operator, its order of torch's gates, and its attributes.
_NODES: dict[str, tuple[str, tuple[int, ...], dict[str, int]]] = {
    "GRU": ("GRU", (1, 0, 2), {"linear_before_reset": 1}),
    "LSTM": ("LSTM", (0, 3, 1, 2), {}),
    "RNN_TANH": ("RNN", (0,), {}),
    "RNN_RELU": ("RNN", (0,), {}),
}


def untraceable(what: str, remedy: str) -> RuntimeError:
    return RuntimeError(f"torch.jit.trace and ONNX have no standard operator for {what}: {remedy}")


def trace_padded(
    layer: nn.RNNBase,
    weights: AllWeights,
    input: Tensor,
    states: States,
    lengths: Lengths | None,
) -> tuple[Tensor, States]:
    """Takes and returns tensors with time first. `input` may be token ids."""
    if layer.proj_size and torch.onnx.is_in_onnx_export():
        raise untraceable("proj_size", "use torch.export")
    count = len(weights)
    sizes = (layer.proj_size or layer.hidden_size, layer.hidden_size)[: 1 + (layer.mode == "LSTM")]
    states = states or [weights[0][1].new_zeros(count, input.size(1), size) for size in sizes]
    recur = _as_onnx if torch.compiler.is_compiling() else _as_aten
    if lengths is None:
        return recur(layer, *_with_dense_input(layer, weights, input), states, None)
    lengths = _as_tensor(lengths).to(input.device)
    is_padding, is_empty = torch.arange(input.size(0)).to(lengths)[:, None] >= lengths, lengths == 0
    input = input.masked_fill(is_padding[:, :, None] if input.dim() > 2 else is_padding, 0)
    output, last = recur(
        layer, *_with_dense_input(layer, weights, input), states, lengths + is_empty.long()
    )
    last = [torch.where(is_empty[:, None], *pair) for pair in zip(states, last, strict=True)]
    return output.masked_fill(is_padding[:, :, None], 0), last


def _as_tensor(lengths: Lengths) -> Tensor:
    """Keeps the lengths that the model computes as values of the graph, not as constants."""
    if not isinstance(lengths, Tensor):
        lengths = torch.stack([n if torch.is_tensor(n) else torch.full((), n) for n in lengths])
    if lengths.is_floating_point() or lengths.dtype == torch.bool:
        raise TypeError(f"lengths must be integers, not {lengths.dtype}")
    return lengths.long().reshape(-1)


def _with_dense_input(
    layer: nn.RNNBase, weights: AllWeights, input: Tensor
) -> tuple[AllWeights, Tensor]:
    """Turns token ids into their input gates, which each direction picks by an identity matrix."""
    if input.is_floating_point():
        return weights, input
    count = 1 + layer.bidirectional
    table = torch.cat([own[0] for own in weights[:count]]).t()
    width = count * len(_NODES[layer.mode][1]) * layer.hidden_size
    picks = torch.eye(width, dtype=table.dtype, device=table.device).chunk(count)
    first = [[pick, *own[1:]] for pick, own in zip(picks, weights, strict=False)]
    return [*first, *weights[count:]], functional.embedding(input.long(), table)


def _as_aten(
    layer: nn.RNNBase, weights: AllWeights, input: Tensor, states: States, lengths: Tensor | None
) -> tuple[Tensor, States]:
    """Calls torch's function, in the ways that the TorchScript exporter turns into ONNX nodes."""
    function, flat = getattr(torch, layer.mode.lower()), [w for own in weights for w in own]
    options = layer.bias, layer.num_layers, layer.dropout, layer.training, layer.bidirectional
    if lengths is None:
        output, *last = function(input, _hx_of(states), flat, *options, False)
        return output, last
    lengths, order = lengths.sort(descending=True)
    inverse = order.sort()[1]
    packed = pack_padded_sequence(input.index_select(1, order), lengths.cpu())
    hx = _hx_of([state.index_select(1, order) for state in states])
    rows, *last = function(packed.data, packed.batch_sizes, hx, flat, *options)
    output, _ = pad_packed_sequence(
        PackedSequence(rows, packed.batch_sizes), total_length=input.size(0)
    )
    return output.index_select(1, inverse), [state.index_select(1, inverse) for state in last]


def _hx_of(states: States) -> Tensor | States:
    return states if len(states) > 1 else states[0]


def _as_onnx(
    layer: nn.RNNBase, weights: AllWeights, input: Tensor, states: States, lengths: Tensor | None
) -> tuple[Tensor, States]:
    """Writes the nodes itself: the dynamo exporter unrolls an RNN, and cannot trace packing."""
    count, lasts = 1 + layer.bidirectional, []
    for start in range(0, len(weights), count):
        if start and layer.training:
            input = functional.dropout(input, layer.dropout)
        initial = [state[start : start + count] for state in states]
        output, *last = _onnx_node(layer, weights[start : start + count], input, initial, lengths)
        input = output.transpose(1, 2).flatten(2)
        lasts.append(last)
    return input, [torch.cat(each) for each in zip(*lasts, strict=True)]


def _onnx_node(
    layer: nn.RNNBase, weights: AllWeights, input: Tensor, states: States, lengths: Tensor | None
) -> Sequence[Tensor]:
    operator, order, fixed = _NODES[layer.mode]
    count, hidden = len(weights), layer.hidden_size

    def stacked(index: int) -> Tensor:
        tensor = torch.stack([as_weights(own)[index] for own in weights])  # type: ignore[misc]
        return torch.cat([tensor.narrow(1, gate * hidden, hidden) for gate in order], dim=1)

    attributes: dict[str, int | str | list[str]] = {"hidden_size": hidden, **fixed}
    attributes["direction"] = "bidirectional" if layer.bidirectional else "forward"
    if layer.mode == "RNN_RELU":
        attributes["activations"] = ["Relu"] * count
    bias = torch.cat([stacked(2), stacked(3)], dim=1) if layer.bias else None
    return torch.onnx.ops.symbolic_multi_out(
        operator,
        [input, stacked(0), stacked(1), bias, None if lengths is None else lengths.int(), *states],
        attributes,  # type: ignore[arg-type]
        dtypes=[input.dtype] * (1 + len(states)),
        shapes=[(input.size(0), count, input.size(1), hidden), *(s.shape for s in states)],
    )
