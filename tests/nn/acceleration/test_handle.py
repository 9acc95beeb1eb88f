import copy
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import pyrecipe
from pyrecipe.nn import accelerate
from pyrecipe.nn.acceleration import registration
from tests.nn.acceleration.helpers import module_and_input

pytestmark = pytest.mark.usefixtures("at_any_size")


def is_accelerated():
    layer, input = module_and_input("gru")
    return "Stack" not in layer(input)[0].grad_fn.name()


def test_it_starts_at_the_call_and_ends_with_the_block():
    before = torch._C._dispatch_dump("aten::gru.input")
    assert not is_accelerated()
    acceleration = pyrecipe.accelerate()
    assert is_accelerated()
    with pytest.raises(KeyError), acceleration:
        raise KeyError
    assert not is_accelerated()
    assert torch._C._dispatch_dump("aten::gru.input") == before
    with pytest.raises(RuntimeError, match="has been undone"), acceleration:
        pass


@pytest.mark.parametrize("first", [0, 1])
def test_it_lasts_until_every_call_is_undone(first):
    both = accelerate(), accelerate()
    both[first].undo()
    both[first].undo()
    assert is_accelerated()
    both[not first].undo()
    assert not is_accelerated()
    assert (both[first].taken, both[not first].taken) == ({}, {"gru": 1})


def test_backward_may_follow_the_block():
    layer, input = module_and_input("lstm")
    with accelerate():
        loss = layer(input)[0].sum()
    expected = torch.autograd.grad(layer(input)[0].sum(), layer.weight_hh_l0)
    torch.testing.assert_close(torch.autograd.grad(loss, layer.weight_hh_l0), expected)


def test_it_reports_what_it_took_and_why_not_the_rest():
    layer, input = module_and_input("gru")
    with accelerate() as acceleration:
        assert str(acceleration) == "no recurrent layer or cell was called on the CPU"
        layer(input), layer(input), layer(input[:, :0])
    assert acceleration.passed == {("gru", "an empty batch"): 1}
    assert repr(acceleration) == "<Acceleration undone: 2 taken, 1 passed>"
    assert str(acceleration).splitlines() == [
        "accelerated 2 of 3 recurrent calls",
        "  2 gru accelerated",
        "  1 gru left to torch: an empty batch",
    ]


def test_it_reaches_and_counts_every_thread():
    layer, input = module_and_input("gru")
    with ThreadPoolExecutor(4) as pool, accelerate() as acceleration:
        list(pool.map(layer, [input] * 100))
    assert acceleration.taken == {"gru": 100}


def test_it_may_be_undone_while_other_threads_run():
    layer, input = module_and_input("gru")
    expected, done = layer(input), threading.Event()

    def run():
        while not done.is_set():
            torch.testing.assert_close(layer(input), expected)

    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(run) for _ in range(2)]
        for _ in range(50):
            with accelerate():
                layer(input)
        done.set()
    assert [run.result() for run in runs] == [None, None]


def test_it_outlives_its_result_and_prints_nothing():
    code = """if True:
        import gc, sys, torch, pyrecipe
        pyrecipe.accelerate()
        gc.collect()
        assert "Stack" not in torch.nn.GRU(8, 8)(torch.ones(20, 4, 8))[0].grad_fn.name()
        assert "torch._dynamo" not in sys.modules
    """
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_undoing_a_copy_ends_nothing():
    layer, inputs = torch.nn.LSTM(4, 6), torch.randn(5, 3, 4)
    for _ in range(2):
        with accelerate() as acceleration:
            copy.deepcopy(acceleration).undo()
            layer(inputs)
        assert acceleration.taken == {"lstm": 1}


@pytest.mark.parametrize(
    "name",
    [
        "torch.library._scoped_library",
        "torch._C._dispatch_has_kernel_for_any_dispatch_key",
        "torch._C._dynamo.eval_frame",
    ],
)
def test_it_warns_and_leaves_torch_alone_without_a_private_function(monkeypatch, name):
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    registration._overrides.cache_clear()
    monkeypatch.delattr(name)
    with pytest.warns(RuntimeWarning, match="has no effect"):
        acceleration = accelerate()
    with acceleration:
        torch.nn.LSTM(4, 6)(torch.randn(5, 3, 4))[0].sum().backward()
        assert torch._C._dispatch_has_kernel_for_dispatch_key is has_kernel
    assert not acceleration.taken
