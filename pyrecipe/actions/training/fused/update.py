"""Clipping and RMSprop for a loop that owns its parameters, and so checks them only once."""

import torch
from torch import Tensor
from torch.autograd.graph import increment_version

from pyrecipe.ops.backend import RmspropTable, RmspropTensors
from pyrecipe.ops.cpu.dtypes import kernels_for
from pyrecipe.ops.cpu.updates import sum_by_token
from pyrecipe.optim import RMSprop
from pyrecipe.optim.rmsprop import settings_of


class BoundUpdate:
    """Repeats `clip_grad_norm_` and the step that `optimizer` has just taken, on new gradients.

    The optimizer has one group of contiguous parameters, and neither momentum nor centring. Its
    options and tensors must stay the same objects. A `max_norm` of 0 does not clip.
    """

    def __init__(self, optimizer: RMSprop, max_norm: float) -> None:
        (group,) = optimizer.param_groups
        self._lr, self._settings, self._max_norm = group["lr"], settings_of(group), max_norm
        self._parameters: list[Tensor] = group["params"]
        row_steps = {each: optimizer.row_steps(each) for each in self._parameters}
        self._dense = [each for each, steps in row_steps.items() if steps is None]
        self._by_rows = [
            (each, optimizer.state[each], steps)
            for each, steps in row_steps.items()
            if steps is not None
        ]
        mean_squares, steps = (
            [optimizer.state[each][name] for each in self._dense] for name in ("square_avg", "step")
        )
        weights = [each.detach() for each in self._dense]
        self._table = RmspropTable(RmspropTensors(weights, [], mean_squares, [], [], steps))
        self._sizes = [each.numel() for each in weights]
        self._kernels = kernels_for(weights[0])

    def __call__(self) -> None:
        kernels, options = self._kernels, (self._lr, self._settings, torch.get_num_threads())
        weights, _, *rest = self._table.columns
        # Autograd gives a gradient the shape, the type and the strides of its parameter.
        grads = [each.grad.data_ptr() for each in self._dense]
        sparse = [_summed_rows(each) for each, _, _ in self._by_rows]
        if self._max_norm:
            table = [(grad, size, True) for grad, size in zip(grads, self._sizes, strict=True)]
            table += [(rows.data_ptr(), rows.numel(), True) for _, rows in sparse]
            kernels.clip_norm(table, self._max_norm, options[-1])
        kernels.rmsprop((weights, grads, *rest), *options)
        for (weight, own, row_steps), (ids, rows) in zip(self._by_rows, sparse, strict=True):
            addresses = map(Tensor.data_ptr, (rows, ids, weight, own["square_avg"], row_steps))
            kernels.rmsprop_rows(*addresses, *rows.shape, int(own["step"].add_(1)), *options)
        increment_version(self._parameters)


def _summed_rows(parameter: Tensor) -> tuple[Tensor, Tensor]:
    """Returns the distinct ids of the parameter's sparse gradient, and a row for each."""
    grad = parameter.grad
    assert grad is not None
    return sum_by_token(grad._values(), grad._indices()[0], parameter.shape[0], parameter.dtype)
