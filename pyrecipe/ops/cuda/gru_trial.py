"""The check that each of the GRU's paths has to pass at its first use."""

import torch
from torch import Tensor

from pyrecipe.ops.backend import Gradients, Layer, as_weights
from pyrecipe.ops.cells import cell_named
from pyrecipe.ops.cuda import first_use, launch
from pyrecipe.ops.recurrent_reference import recurrent_reference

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
    draw, gates = first_use.exact_numbers(device), 3 * hidden
    # Few tokens are in the large steps, so that the trial needs far less memory than the call.
    sizes = [batch, batch - batch // 3] + [min(batch // 2 + 1, 11)] * (STEPS - 4) + [1, 0]
    scale = 2.0 ** -(hidden.bit_length() // 2)
    weights = [
        [draw(gates, _WIDTH, scale=0.5), draw(gates, hidden, scale=scale), draw(gates), draw(gates)]
        for _ in range(directions)
    ]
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
