"""The networks' operations and their loss, each as one node of autograd. They work in float32."""

from collections.abc import Mapping
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd import Function

from pyrecipe.actions.data.batch import Batch, Target
from pyrecipe.actions.data.span_tags import Integers
from pyrecipe.actions.layers import Floats, matmul
from pyrecipe.actions.model.operations import Operations
from pyrecipe.actions.training.fused import loops
from pyrecipe.nn import GRU
from pyrecipe.ops.backend import Gradients, Layer, as_weights, contiguous
from pyrecipe.ops.cpu import recurrent
from pyrecipe.ops.sparse import sparse_gradient
from pyrecipe.runtime.cells import cell_named

_GRU = cell_named("gru")


class FusedOperations(Operations):
    """For batches of a `Dataset` whose ids have been checked against the network's sizes."""

    def drop_words(self, features: Tensor, rate: float) -> Tensor:
        kept = features.numpy().copy()
        loops.drop_words(kept, torch.rand(len(kept), dtype=torch.float32).numpy(), rate)
        return torch.from_numpy(kept)

    def embed(self, embedding: nn.Embedding, features: Tensor) -> Tensor:
        return _apply(_EmbeddingSum, embedding.weight, _array(features), embedding.sparse)

    def dropout(self, input: Tensor, rate: float) -> Tensor:
        return _apply(_Dropout, input.float(), rate)

    def linear(self, input: Tensor, *layers: nn.Linear) -> tuple[Tensor, ...]:
        if torch.is_autocast_enabled("cpu"):
            return super().linear(input, *layers)
        weights = (weight for layer in layers for weight in (layer.weight, layer.bias))
        return _apply_many(_Linear, input, *weights)

    def mlp(self, input: Tensor, hidden: nn.Linear, output: nn.Linear) -> Tensor:
        if torch.is_autocast_enabled("cpu"):
            return super().mlp(input, hidden, output)
        return _apply(_Mlp, input, hidden.weight, hidden.bias, output.weight, output.bias)

    def recur(self, layer: nn.Module, tokens: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
        if torch.is_autocast_enabled("cpu") or type(layer) is not GRU:
            return super().recur(layer, tokens, batch)
        output, last = _apply_many(_Gru, batch, tokens, *chain.from_iterable(layer.all_weights))
        return output, last

    def max_pool(self, tokens: Tensor, batch: Batch) -> Tensor:
        return _apply(_MaxPool, tokens.float(), _array(batch.rows), batch.size)

    def max_with_tags(self, logits: Tensor, tags: Tensor, column: int, batch: Batch) -> Tensor:
        places = column, _array(batch.rows), _array(batch.named)
        return _apply(_MaxWithTags, logits.float(), tags.float(), places)


def cross_entropy(logits: Mapping[str, Tensor], targets: Mapping[str, Target], size: int) -> Tensor:
    """Sums the weighted binary cross-entropies of all outputs, and divides by `size`."""
    chosen = [targets[name] for name in logits]
    return _apply(_CrossEntropy, chosen, 1 / size, *map(Tensor.float, logits.values()))


def _apply(function: type[Function], *arguments: object) -> Tensor:
    return _apply_many(function, *arguments)  # type: ignore[return-value]


def _apply_many(function: type[Function], *arguments: object) -> tuple[Tensor, ...]:
    # Function.apply only prepares for torch.func, which never gets here.
    return super(Function, function).apply(*arguments)  # type: ignore[misc, no-any-return]


def _array(tensor: Tensor) -> Any:
    """Returns a contiguous array, so that each loop is compiled only once."""
    return np.ascontiguousarray(tensor.numpy())


class _EmbeddingSum(Function):
    @staticmethod
    def forward(ctx: Any, table: Tensor, ids: Integers, is_sparse: bool) -> Tensor:
        ctx.ids, ctx.shape, ctx.is_sparse = ids, table.shape, is_sparse
        sums = np.zeros((len(ids), table.shape[1]), np.float32)
        loops.sum_rows(_array(table), ids, sums)
        return torch.from_numpy(sums)

    @staticmethod
    def backward(ctx: Any, d_sums: Tensor) -> tuple[Tensor | None, ...]:
        if not ctx.is_sparse:
            d_table = np.zeros(ctx.shape, np.float32)
            loops.spread_rows(_array(d_sums), ctx.ids, d_table)
            return torch.from_numpy(d_table), None, None
        # Each row is listed once and in order, which spares clipping and the optimizer a sort each.
        used, places = np.empty((2, ctx.ids.size), np.int64)
        count = loops.renumber(ctx.ids.ravel(), np.zeros(ctx.shape[0], np.int32), used, places)
        d_rows = np.zeros((count, ctx.shape[1]), np.float32)
        loops.spread_rows(_array(d_sums), places.reshape(ctx.ids.shape), d_rows)
        indices, values = torch.from_numpy(used[None, :count]), torch.from_numpy(d_rows)
        return sparse_gradient(indices, values, ctx.shape), None, None


class _Dropout(Function):
    @staticmethod
    def forward(ctx: Any, input: Tensor, rate: float) -> Tensor:
        ctx.mask = rate, *torch.randint(2**32, (2,)).tolist()
        return _Dropout.drop(input, *ctx.mask)

    @staticmethod
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor | None, ...]:
        return _Dropout.drop(d_output, *ctx.mask), None

    @staticmethod
    def drop(input: Tensor, rate: float, start: int, key: int) -> Tensor:
        output = torch.empty(input.shape, dtype=torch.float32)
        loops.drop(input.numpy().ravel(), rate, start, key, output.numpy().ravel())
        return output


class _Linear(Function):
    """Layers that share their input."""

    @staticmethod
    def forward(ctx: Any, input: Tensor, *parameters: Tensor) -> tuple[Tensor, ...]:
        ctx.input, *arrays = map(_array, (input, *parameters))
        ctx.weights = arrays[::2]
        pairs = zip(ctx.weights, arrays[1::2], strict=True)
        return tuple(torch.from_numpy(_linear(ctx.input, *pair)) for pair in pairs)

    @staticmethod
    def backward(ctx: Any, *d_outputs: Tensor) -> tuple[Tensor, ...]:
        d_output = np.concatenate([each.numpy() for each in d_outputs], axis=1)
        d_input, *joined = _linear_gradients(d_output, ctx.input, np.concatenate(ctx.weights))
        edges = pairwise(accumulate(map(len, ctx.weights), initial=0))
        parts = (each[start:end] for start, end in edges for each in joined)
        return tuple(map(torch.from_numpy, (d_input, *parts)))


class _Mlp(Function):
    @staticmethod
    def forward(ctx: Any, *tensors: Tensor) -> Tensor:
        input, first, first_bias, second, second_bias = map(_array, tensors)
        hidden = np.tanh(_linear(input, first, first_bias))
        ctx.arrays = input, first, hidden, second
        return torch.from_numpy(_linear(hidden, second, second_bias))

    @staticmethod
    def backward(ctx: Any, d_output: Tensor) -> tuple[Tensor, ...]:
        input, first, hidden, second = ctx.arrays
        d_hidden, *of_second = _linear_gradients(_array(d_output), hidden, second)
        loops.through_tanh(d_hidden, hidden)
        gradients = *_linear_gradients(d_hidden, input, first), *of_second
        return tuple(map(torch.from_numpy, gradients))


def _linear(input: Floats, weight: Floats, bias: Floats) -> Floats:
    loops.add_bias(output := _product(input, weight.T), bias)
    return output


def _linear_gradients(d_output: Floats, input: Floats, weight: Floats) -> tuple[Floats, ...]:
    """Returns the gradients of a linear layer's input, weight and bias."""
    loops.add_columns(d_output, d_bias := np.zeros(len(weight), np.float32))
    return _product(d_output, weight), _product(d_output.T, input), d_bias


def _product(left: Floats, right: Floats) -> Floats:
    return matmul(left, right, torch.get_num_threads())


class _Gru(Function):
    """One layer with biases, without the time that `GRU` spends on its checks and options."""

    @staticmethod
    def forward(ctx: Any, batch: Batch, input: Tensor, *weights: Tensor) -> tuple[Tensor, ...]:
        directions = [as_weights(weights[start : start + 4]) for start in range(0, len(weights), 4)]
        rows, count, hidden = input.shape[0], len(directions), directions[0].hidden
        if (input.shape[1], input.dtype) != (weights[0].shape[1], weights[0].dtype):
            raise RuntimeError("the input does not fit the layer's weights")
        steps = batch.batch_sizes, batch.size, batch.batch_sizes.numel()
        ctx.layer = Layer(_GRU, input.contiguous(), directions, *steps)
        ctx.saved = input.new_empty(count, rows, _GRU.saved_width(hidden, 0))
        output = input.new_empty(rows, count * hidden)
        last = input.new_empty(count, batch.size, hidden)
        recurrent.forward(ctx.layer, (), output, (last,), ctx.saved)
        ctx.set_materialize_grads(False)
        return output, last

    @staticmethod
    def backward(
        ctx: Any, d_output: Tensor | None, d_last: Tensor | None
    ) -> tuple[Tensor | None, ...]:
        layer = ctx.layer
        d_input = torch.empty_like(layer.input)
        d_weights = [[*map(torch.empty_like, each[:4]), None] for each in layer.directions]
        gradients = Gradients(d_input, d_weights, ())
        recurrent.backward(layer, contiguous(d_output), (d_last,), ctx.saved, False, gradients)
        return None, d_input, *(each for own in d_weights for each in own[:4])


class _MaxPool(Function):
    @staticmethod
    def forward(ctx: Any, tokens: Tensor, rows: Integers, size: int) -> Tensor:
        pooled = np.full((size, tokens.shape[1]), -np.inf, np.float32)
        ctx.winners, ctx.shape = np.zeros(pooled.shape, np.int32), tokens.shape
        loops.max_pool(_array(tokens), rows, pooled, ctx.winners)
        return torch.from_numpy(pooled)

    @staticmethod
    def backward(ctx: Any, d_pooled: Tensor) -> tuple[Tensor | None, ...]:
        d_tokens = torch.zeros(ctx.shape, dtype=torch.float32)
        loops.unpool(_array(d_pooled), ctx.winners, d_tokens.numpy())
        return d_tokens, None, None


class _MaxWithTags(Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, tags: Tensor, places: Any) -> Tensor:
        ctx.largest, ctx.tags, ctx.places = logits.numpy().copy(), _array(tags), places
        loops.max_with_tags(ctx.largest, ctx.tags, *places)
        return torch.from_numpy(ctx.largest)

    @staticmethod
    def backward(ctx: Any, d_largest: Tensor) -> tuple[Tensor | None, ...]:
        d_logits, d_tags = d_largest.numpy().copy(), np.zeros(ctx.tags.shape, np.float32)
        column, rows, named = ctx.places
        loops.move_to_tags(d_logits, ctx.largest, ctx.tags, column, rows, named, d_tags)
        return torch.from_numpy(d_logits), torch.from_numpy(d_tags), None


class _CrossEntropy(Function):
    @staticmethod
    def forward(ctx: Any, targets: list[Target], scale: float, *logits: Tensor) -> Tensor:
        total, gradients = 0.0, list[Floats]()
        for output, (value, weight) in zip(logits, targets, strict=True):
            if not output.shape == value.shape == weight.shape:
                raise RuntimeError(f"the targets must have the shape {list(output.shape)}")
            gradients.append(np.empty(output.shape, np.float32))
            given, wanted, weights = (each.numpy().ravel() for each in (output, value, weight))
            total += loops.cross_entropy(given, wanted, weights, scale, gradients[-1].ravel())
        ctx.gradients = gradients
        return torch.scalar_tensor(total, dtype=torch.float32)

    @staticmethod
    def backward(ctx: Any, d_loss: Tensor) -> tuple[Tensor | None, ...]:
        factor = d_loss.item()
        scaled = (each if factor == 1 else each * factor for each in ctx.gradients)
        return None, None, *map(torch.from_numpy, scaled)
