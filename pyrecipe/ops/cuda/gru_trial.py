"""The checks that each of the GRU's paths has to pass at its first use."""

from collections.abc import Callable

import torch
from torch import Tensor

from pyrecipe.ops.backend import Gradients, Layer, as_weights
from pyrecipe.ops.cuda import first_use, launch
from pyrecipe.ops.recurrent_reference import recurrent_reference
from pyrecipe.runtime.cells import cell_named

# Enough barriers for a race between blocks to show.
STEPS = 24
_WIDTH = 11


def gru_trial(
    device: torch.device,
    dtype: torch.dtype,
    plan: launch.Plan,
    hidden: int,
    batch: int,
    directions: int,
) -> list[tuple[Tensor, Tensor]]:
    """Runs both passes of `plan`, on ragged sequences with an empty step and rows to spare.

    They run twice, and the results must agree to the bit.
    """
    draw = first_use.exact_numbers(device)
    # Few tokens are in the large steps, so that the trial needs far less memory than the call.
    sizes = [batch, batch - batch // 3] + [min(batch // 2 + 1, 11)] * (STEPS - 4) + [1, 0]
    weights = [_draw_weights(draw, hidden) for _ in range(directions)]
    input, initial = draw(sum(sizes) + 3, _WIDTH), draw(directions, batch, hidden)
    leaves = [t.requires_grad_() for t in (input, initial, *(w for own in weights for w in own))]
    batch_sizes = torch.tensor(sizes, device=device)
    output, last = recurrent_reference("gru", input, weights, [initial], batch_sizes, batch)
    results = [output, *last]
    d_results = [draw(*result.shape) for result in results]
    expected = [*results, *torch.autograd.grad(results, leaves, d_results)]

    given = [tensor.detach().to(dtype) for tensor in (*d_results, *leaves)]
    first, second = (_run(plan, batch_sizes, *given) for _ in range(2))
    if not all(map(torch.equal, first, second)):
        raise RuntimeError("two runs on the same input differ, or give NaN")
    return list(zip(first, expected, strict=True))


def ids_trial(
    device: torch.device,
    dtype: torch.dtype,
    plan: launch.Plan,
    hidden: int,
    batch: int,
    directions: int,
) -> list[tuple[Tensor, Tensor]]:
    """Runs the forward pass of `plan` on ids. Tables of 16 and of 32 bits may have a kernel each.

    Its steps are full and it has no initial state, which `gru_trial` leaves untried.
    """
    draw, steps, pairs = first_use.exact_numbers(device), 3, []
    weights = [_draw_weights(draw, hidden) for _ in range(directions)]
    ids = (draw(steps * batch, scale=64) % _WIDTH).long()
    exact_output, (exact_last,) = recurrent_reference("gru", ids, weights, [], None, batch)
    for table_type in torch.float32, torch.float16 if dtype == torch.float32 else dtype:
        own = [
            as_weights([table.to(table_type), *(weight.to(dtype) for weight in rest)])
            for table, *rest in weights
        ]
        layer = Layer(cell_named("gru"), ids, own, None, batch, steps)
        output, last = (
            torch.full_like(like, torch.nan, dtype=dtype) for like in (exact_output, exact_last)
        )
        launch.forward(plan, layer, [], output, [last], None)
        pairs += [(output, exact_output), (last, exact_last)]
    return pairs


def _draw_weights(draw: Callable[..., Tensor], hidden: int) -> list[Tensor]:
    gates, scale = 3 * hidden, 2.0 ** -(hidden.bit_length() // 2)
    matrices = draw(gates, _WIDTH, scale=0.5), draw(gates, hidden, scale=scale)
    return [*matrices, draw(gates), draw(gates)]


def _run(
    plan: launch.Plan,
    batch_sizes: Tensor,
    d_output: Tensor,
    d_last: Tensor,
    input: Tensor,
    initial: Tensor,
    *weights: Tensor,
) -> list[Tensor]:
    """Returns the output, the last states, and the gradient of each argument from `input` on."""
    (directions, batch, hidden), firsts = initial.shape, range(0, len(weights), 4)
    own = [as_weights(weights[first : first + 4]) for first in firsts]
    layer = Layer(cell_named("gru"), input, own, batch_sizes, batch, len(batch_sizes))
    output, last, d_input, d_initial, *d_weights = (
        torch.full_like(like, torch.nan) for like in (d_output, d_last, input, initial, *weights)
    )
    saved = input.new_empty(directions, len(input), layer.cell.saved_width(hidden))
    launch.forward(plan, layer, [initial], output, [last], saved)
    gradients = Gradients(d_input, [d_weights[first : first + 4] for first in firsts], [d_initial])
    launch.backward(plan, layer, d_output, [d_last], saved, True, gradients)
    return [output, last, d_input, d_initial, *d_weights]
