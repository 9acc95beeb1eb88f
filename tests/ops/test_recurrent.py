"""The recurrent operator, for each cell."""

import pytest
import torch

from pyrecipe import ops
from pyrecipe.runtime.cells import cell_named
from tests.nn.cases import relative_error

each_cell = pytest.mark.parametrize("cell", ["gru", "lstm", "projected", "rnn_tanh", "rnn_relu"])
each_input = pytest.mark.parametrize("kind", ["dense", "ids"])


def operator_arguments(cell, kind, device="cpu", dtype=torch.float64, directions=1, resets=False):
    def leaf(*shape):
        return torch.randn(*shape, dtype=dtype, device=device).requires_grad_()

    projected, counts = 2 * (cell == "projected"), cell_named(cell.replace("projected", "lstm"))
    shapes = counts.weight_shapes(4, 3, projected)[: 4 + bool(projected)]
    input = leaf(6, 4) if kind == "dense" else torch.randint(4, (6,), device=device)
    weights = [[leaf(*shape) for shape in shapes] for _ in range(directions)]
    initial = [leaf(directions, 3, size) for size in counts.state_sizes(3, projected)]
    mask = torch.tensor([0, 1, 0, 0, 1, 0], dtype=torch.bool) if resets else None
    return counts.name, input, weights, initial, torch.tensor([3, 2, 1]), 3, mask


@each_cell
@each_input
@pytest.mark.parametrize(("directions", "resets"), [(1, False), (1, True), (2, False)])
def test_it_matches_its_reference_and_finite_differences(cell, kind, directions, resets):
    arguments = operator_arguments(cell, kind, directions=directions, resets=resets)
    name, input, weights, initial, *rest = arguments
    found, expected = ops.recurrent(*arguments), ops.recurrent_reference(*arguments)
    for pair in zip([found[0], *found[1]], [expected[0], *expected[1]], strict=True):
        assert relative_error(*pair) < 1e-12

    def run(input, *flat):
        count, states = len(weights[0]), flat[-len(initial) :]
        own = [flat[:count], flat[count : 2 * count]][:directions]
        output, last = ops.recurrent(name, input, own, states, *rest)
        return output, *last

    leaves = input, *(weight for own in weights for weight in own), *initial
    assert torch.autograd.gradcheck(run, leaves, fast_mode=True)
    assert torch.autograd.gradgradcheck(run, leaves, fast_mode=True)


@pytest.mark.parametrize(
    ("cell", "kind", "directions"),
    [("gru", "dense", 2), ("gru", "ids", 2), ("projected", "dense", 1)],
)
def test_it_passes_opcheck(device, cell, kind, directions):
    if cell != "gru" and torch.device(device).type != "cpu":
        pytest.skip("only the GRU has CUDA kernels")
    given = operator_arguments(cell, kind, device, torch.float32, directions, directions == 1)
    name, input, weights, initial, batch_sizes, batch, resets = given
    flat = [weight for own in weights for weight in own]
    arguments = (
        input,
        flat,
        initial,
        batch_sizes,
        resets,
        name,
        batch,
        directions,
        False,
        None,
        True,
    )
    results = torch.library.opcheck(torch.ops.pyrecipe.recurrent, arguments)
    assert set(results.values()) == {"SUCCESS"}


@pytest.mark.parametrize("position", range(13))
@pytest.mark.parametrize("spoil", [lambda t: t[..., :-1], torch.Tensor.float, torch.Tensor.sum])
def test_it_checks_every_tensor(position, spoil):
    name, input, weights, initial, *rest = operator_arguments("projected", "dense", directions=2)
    tensors = [input, *initial, *weights[0], *weights[1]]
    tensors[position] = spoil(tensors[position])
    with pytest.raises(RuntimeError, match="must"):
        ops.recurrent(name, tensors[0], [tensors[3:8], tensors[8:]], tensors[1:3], *rest)


def test_an_unknown_cell_is_named():
    with pytest.raises(ValueError, match=r"one of gru, lstm, .*not 'sru'"):
        ops.recurrent("sru", *operator_arguments("gru", "dense")[1:])
