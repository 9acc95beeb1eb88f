"""Cells in loops, whose steps share one node for the weights' gradients, beside torch's."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import torch
from torch.nn.utils.parametrizations import weight_norm
from torch.utils.checkpoint import checkpoint

from pyrecipe import nn
from pyrecipe.ops.cpu import step
from tests.nn.cases import as_hx, as_states

pytestmark = pytest.mark.parametrize("name", ["GRUCell", "LSTMCell", "GRU", "LSTM"])


class Stepped(torch.nn.Module):
    """A layer that is called like a cell, a step at a time. Its results all enter the next."""

    def __init__(self, layer):
        super().__init__()
        self.layer = layer

    def forward(self, frame, hx=None):
        output, hx = self.layer(frame[:, None], hx)
        h, *rest = as_states(hx)
        return as_hx([h + output[:, 0].square(), *rest])


def make(module, name):
    if name.endswith("Cell"):
        return getattr(module, name)(7, 5)
    return Stepped(getattr(module, name)(7, 5, 1 + (name == "LSTM"), batch_first=True))


def weight(cell, name):
    return getattr(cell.layer, f"{name}_l0") if isinstance(cell, Stepped) else getattr(cell, name)


def loop(cell, input):
    hx, outputs = None, []
    for frame in input.unbind(1):  # Its rows are not contiguous.
        hx = cell(frame, hx)
        outputs.append(as_states(hx)[0])
    return torch.stack(outputs).square().sum()


def gradients(cell, input):
    return [tensor.grad for tensor in (input, *cell.parameters())]


def many_rows(cell, input):
    loop(cell, input.repeat(70, 2, 1)).backward()


def twice_through_one_graph(cell, input):
    loss = loop(cell, input)
    loss.backward(retain_graph=True)
    loss.backward()


def one_graph_of_two(cell, input):
    losses = loop(cell, input), loop(cell, 2 * input)
    losses[1].backward()


def the_input_and_then_one_weight(cell, input):
    loss = loop(cell, input)
    loss.backward(inputs=[input], retain_graph=True)
    loss.backward(inputs=[weight(cell, "weight_hh")])


def gradient_penalty(cell, input):
    found = torch.autograd.grad(
        loop(cell, input), [input, weight(cell, "weight_ih")], create_graph=True
    )
    sum(each.square().sum() for each in found).backward()


def batched_gradients(cell, input):
    seeds = torch.arange(2.0, dtype=input.dtype)
    return torch.autograd.grad(
        loop(cell, input), weight(cell, "weight_hh"), seeds, is_grads_batched=True
    )


def checkpoints(cell, input):
    parts = [checkpoint(partial(loop, cell), input, use_reentrant=flag) for flag in (False, True)]
    (sum(parts) + loop(cell, input)).backward()


def changes_while_an_old_graph_lives(cell, input):
    old = loop(cell, input)
    weight(cell, "bias_hh").requires_grad_(False)
    loop(cell, input).backward()
    weight(cell, "weight_hh").data.mul_(2)
    weight(cell, "bias_hh").requires_grad_()
    loop(cell, input).backward()
    loop(cell.float(), input.float()).backward()
    return old


def frozen_weights(cell, input):
    loop(cell.requires_grad_(False), input).backward()


def computed_weights(cell, input):
    weight_norm(
        *((cell.layer, "weight_hh_l0") if isinstance(cell, Stepped) else (cell, "weight_hh"))
    )
    loop(cell, input).backward()


def hooks(cell, input):
    seen = []
    weight(cell, "weight_hh").register_hook(lambda gradient: seen.append(gradient.clone()))
    loop(cell, input).backward()
    return seen


def after_a_failed_pass(cell, input):
    loss = loop(cell, spoiled := input + 0)
    handle = spoiled.register_hook(lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        loss.backward(retain_graph=True)
    handle.remove()
    cell.zero_grad()
    loss.backward()


def in_threads(cell, input):
    losses = [loop(cell, input * scale) for scale in range(4)]
    with ThreadPoolExecutor(4) as pool:
        return list(
            pool.map(lambda loss: torch.autograd.grad(loss, weight(cell, "weight_hh")), losses)
        )


@pytest.mark.parametrize(
    "use",
    [
        many_rows,
        twice_through_one_graph,
        one_graph_of_two,
        the_input_and_then_one_weight,
        gradient_penalty,
        batched_gradients,
        checkpoints,
        changes_while_an_old_graph_lives,
        frozen_weights,
        computed_weights,
        hooks,
        after_a_failed_pass,
        in_threads,
    ],
)
def test_gradients_are_torchs(name, use):
    results = []
    for module in nn, torch.nn:
        torch.manual_seed(0)
        cell = make(module, name).double()
        input = torch.randn(3, 4, 7, dtype=torch.float64, requires_grad=True)
        results.append([use(cell, input), gradients(cell, input)])
    torch.testing.assert_close(*results, rtol=1e-5, atol=1e-6)


def test_a_loop_has_one_product_for_its_weights(name, monkeypatch):
    rows, real = [], step.weight_gradients
    monkeypatch.setattr(
        step, "weight_gradients", lambda *given: rows.append(len(given[1])) or real(*given)
    )
    loop(make(nn, name), torch.randn(3, 20, 7)).backward()
    assert rows == [60] * (1 + (name == "LSTM"))


def test_the_weights_have_their_gradients_before_earlier_nodes_run(name):
    """FSDP reduces them at that moment."""
    cell, input, seen = make(nn, name), torch.randn(3, 7, requires_grad=True), []
    earlier, marked = cell(input), input + 0
    marked.register_hook(lambda _: seen.append(weight(cell, "weight_hh").grad is not None))
    as_states(cell(marked))[0].sum().backward()
    del earlier  # Until now its graph has kept the shared node, which is older than `marked`.
    assert seen == [True]


def test_a_cell_is_freed_with_its_graph(name):
    cell = make(nn, name)
    loss, reference = loop(cell, torch.randn(3, 4, 7)), weakref.ref(weight(cell, "weight_hh"))
    gc.disable()
    try:
        del cell, loss
        assert reference() is None
    finally:
        gc.enable()


def test_a_weight_changed_in_place_before_backward_is_an_error(name):
    cell = make(nn, name)
    loss = loop(cell, torch.randn(3, 4, 7))
    with torch.no_grad():
        weight(cell, "weight_hh").add_(1)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_compiled_autograd(name):
    results = []
    for module in nn, torch.nn:
        torch.manual_seed(0)
        cell = make(module, name)
        weight(cell, "bias_ih").requires_grad_(False)
        loss = loop(cell, torch.randn(3, 2, 7))
        if module is nn:
            torch.compiler.reset()
            with torch._dynamo.config.patch(compiled_autograd=True):
                torch.compile(lambda loss: loss.backward(), backend="aot_eager")(loss)
        else:
            loss.backward()
        results.append([each.grad for each in cell.parameters()])
    torch.testing.assert_close(*results)
