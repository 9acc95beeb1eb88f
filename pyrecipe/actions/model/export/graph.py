"""Runs a network on padded ids, and records that with torch's ONNX exporter."""

import copy
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import onnx
import torch
from torch import Tensor, nn
from torch._higher_order_ops.scan import scan
from torch.nn.functional import embedding, linear

from pyrecipe.actions.data.batch import Batch, Corpus
from pyrecipe.actions.data.features import general_features
from pyrecipe.actions.model.networks import Network
from pyrecipe.actions.model.operations import Operations
from pyrecipe.nn import OneHotGRU
from pyrecipe.ops.recurrent_reference import gru_equations

OPSET = 18


def to_onnx(network: Network, tokens: Corpus | None) -> onnx.ModelProto:
    """Exports `network`. `tokens` has, in order, a token for each id that the model will take.

    Without `tokens`, the model takes the ids of each token's general features.
    """
    padded = _PaddedNetwork(copy.deepcopy(network).to("cpu", torch.float32), tokens)
    shape = (3, 5, len(general_features("a"))) if tokens is None else (3, 5)
    example = torch.zeros(shape, dtype=torch.int64), torch.tensor([5, 2, 4])
    with torch.no_grad(), _quiet():
        program = torch.onnx.export(
            padded.eval().requires_grad_(False),
            example,
            output_names=padded.output_names,
            dynamic_shapes=({0: "batch", 1: "length"}, {0: "batch"}),
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    _drop_notes(model.graph)
    # The oldest format that holds the operators, since runtimes lag behind the onnx package.
    model.ir_version = onnx.helper.find_min_ir_version_for(model.opset_import)
    return model


class _PaddedNetwork(nn.Module):
    """The inputs and outputs that docs/export.md lists, around a network."""

    features: Tensor
    named: Tensor

    def __init__(self, network: Network, tokens: Corpus | None) -> None:
        super().__init__()
        self.network = network
        if tokens is not None:
            self.register_buffer("features", tokens.features[tokens.types])
            self.register_buffer("named", tokens.named[tokens.types])
        self.output_names = [*network.heads, *getattr(network, "token_layers", ())]

    def forward(self, ids: Tensor, lengths: Tensor) -> tuple[Tensor, ...]:
        ops = _PaddedOperations(lengths, ids.shape[1])
        # Padding becomes an unknown word, which names nothing.
        if ids.dim() == 3:
            features = ids.transpose(0, 1).masked_fill(~ops.is_real[:, :, None], 0).flatten(0, 1)
            named = features[:, :0]
        else:
            flat = ids.t().masked_fill(~ops.is_real, 0).flatten()
            features, named = embedding(flat, self.features), embedding(flat, self.named)
        rows = torch.arange(ids.shape[0]).expand_as(ops.is_real).flatten()
        logits = self.network(Batch(features, named, rows, ops.is_real.sum(1), ids.shape[0]), ops)
        outputs = [
            logits[kind][:, 1:].sigmoid().masked_fill(lengths[:, None] == 0, 0)  # All but UNK.
            for kind in self.network.heads
        ]
        if "tags" in logits:
            tags = logits["tags"].view_as(ops.is_real)
            outputs.append(tags.sigmoid().masked_fill(~ops.is_real, 0).t())
        for name in self.output_names[len(outputs) :]:
            outputs.append(ops.by_step(logits[name]).transpose(0, 1))
        return tuple(outputs)


class _PaddedOperations(Operations):
    """For a batch in which every step has a token for every sentence, real or not."""

    def __init__(self, lengths: Tensor, steps: int) -> None:
        self.lengths, self.is_real = lengths, torch.arange(steps)[:, None] < lengths

    def by_step(self, tokens: Tensor) -> Tensor:
        return tokens.view(*self.is_real.shape, *tokens.shape[1:])

    def recur(self, layer: nn.Module, tokens: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        if isinstance(layer, OneHotGRU):
            output, last = _scan_ids(layer, self.by_step(tokens), self.is_real)
        else:
            output, last = layer(self.by_step(tokens), lengths=self.lengths)
        return output.flatten(0, 1), last

    def max_pool(self, tokens: Tensor, batch: Batch) -> Tensor:
        lowest = -1e4  # Below any state or logit, and safe to multiply by a weight.
        return self.by_step(tokens).masked_fill(~self.is_real[:, :, None], lowest).amax(0)


def _scan_ids(layer: OneHotGRU, ids: Tensor, is_real: Tensor) -> tuple[Tensor, Tensor]:
    """Runs the layer as a `Scan`.

    ONNX's GRU always multiplies its input by a matrix. The layer's own export gives it an identity
    matrix, which has three times as many numbers as the recurrent weights.
    """
    table, weight, bias_ih, bias_hh = (each.detach().clone() for each in layer.all_weights[0])
    gates = embedding(ids, table.t()) + bias_ih

    def step(state: Tensor, given: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        (new,) = gru_equations(given[0], linear(state, weight, bias_hh), state)
        return torch.where(given[1], new, state), new

    first = gates.new_zeros(ids.shape[1], layer.hidden_size)
    last, output = scan(step, first, (gates, is_real[:, :, None]))
    return output, last[None]


@contextmanager
def _quiet() -> Iterator[None]:
    """Hides the exporter's remarks on torch's own workings, on which a user cannot act."""
    before = logging.root.manager.disable
    logging.disable(max(before, logging.WARNING))
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)


def _drop_notes(graph: onnx.GraphProto) -> None:
    """Removes the exporter's notes, whose stack traces have the paths of this machine."""
    parts = *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer
    for part in graph, *parts:
        part.ClearField("metadata_props")
    for attribute in (each for node in graph.node for each in node.attribute):
        if attribute.HasField("g"):
            _drop_notes(attribute.g)
