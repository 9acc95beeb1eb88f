"""The token sums, the optimizer's kernels and clipping."""

import pytest
import torch

from pyrecipe.errors import KernelFallback
from pyrecipe.ops.cuda import runtime, updates
from pyrecipe.optim import RMSprop, clip_grad_norm_
from tests.csrc.emulated.device import CPU, DEVICE
from tests.optim import test_many_tensors as many
from tests.optim import test_optim

SHAPES = [(0,), (), (3,), (5, 1000), (0, 4), (1025,)]


def launches_of(call):
    before = DEVICE.launches
    call()
    return DEVICE.launches - before


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize(
    "options", [{}, {"momentum": 0.8, "centered": True, "weight_decay": 0.1, "maximize": True}]
)
@pytest.mark.parametrize("on_device", [False, True])
def test_rmsprop(monkeypatch, dense, options, on_device):
    monkeypatch.setattr(runtime, "is_on_device", lambda _: on_device)
    ours, theirs = (
        test_optim.Run(kind, (6, 1030), **options).take(range(4), dense)
        for kind in (RMSprop, torch.optim.RMSprop)
    )
    test_optim.assert_same_run(ours, theirs)


@pytest.mark.parametrize("count", [0, 30])
def test_clipping(count):
    test_optim.test_clipping_is_torchs_on_the_dense_gradient(CPU, 0.5, 2, count)


@pytest.mark.usefixtures("unchecked")
@pytest.mark.parametrize("dtype", runtime.FORMATS, ids=str)
def test_they_pass_their_check(dtype):
    assert updates.work_on(CPU, dtype)


@pytest.mark.parametrize("options", [{}, many.ALL_OPTIONS])
@pytest.mark.parametrize("on_device", [False, True])
def test_more_parameters_than_a_table_holds(monkeypatch, options, on_device):
    monkeypatch.setattr(runtime, "is_on_device", lambda _: on_device)
    parameters = many.parameters_of([(2,)] * 55 + SHAPES, sparse=[58])
    many.assert_updated_as_by_torch(parameters, lr=torch.tensor(0.01), **options)


@pytest.mark.parametrize(("count", "launches"), [(1, 1), (58, 1), (59, 2)])
@pytest.mark.usefixtures("all_on_device")
def test_an_update_is_one_launch_for_each_table(count, launches):
    assert launches_of(RMSprop(many.parameters_of([(2,)] * count)).step) == launches


@pytest.mark.parametrize("dtype", runtime.FORMATS, ids=str)
@pytest.mark.parametrize("max_norm", [1.0, 1e4])
def test_clipping_in_each_format(dtype, max_norm):
    shapes = [*SHAPES, (3, 1100), (2, 5), (4,), (3, 2, 2), (3, 0)]
    parameters = many.parameters_of(shapes, sparse=range(6, 11), dtype=dtype)
    error, scale = 10 * torch.finfo(dtype).eps, min(max_norm / 100, 1)  # The norm is about 100.
    many.assert_clipped_as_by_torch(parameters, max_norm, rtol=error, atol=error * scale)


def test_clipping_more_gradients_than_a_table_holds():
    many.assert_clipped_as_by_torch(many.parameters_of([(2,)] * 205))
    parameters = many.parameters_of([(2, 3)] * 145)
    for seed, parameter in enumerate(parameters):
        count = 3 if seed % 12 == 0 or seed > 138 else 0
        parameter.grad = test_optim.sparse_gradient((2, 3), seed, count=count)
    many.assert_clipped_as_by_torch(parameters)


@pytest.mark.parametrize("count", [3, 12])
def test_clipping_takes_the_same_launches_for_any_number_of_gradients(count):
    parameters = many.parameters_of([(3, 2)] * count, sparse=range(1, count, 2))
    assert launches_of(lambda: clip_grad_norm_(parameters, 1.0)) == 4


@pytest.mark.parametrize("value", [torch.inf, torch.nan])
def test_a_norm_that_is_not_finite(value):
    many.test_a_norm_that_is_not_finite_spreads_as_in_torch(CPU, value)


def test_clipping_by_value():
    many.test_clipping_by_value_is_torchs_on_the_dense_gradient(CPU, 30, 1)


@pytest.mark.usefixtures("unchecked")
@pytest.mark.parametrize("kernel", ["rmsprop", "rmsprop_rows", "sum_by_token", "clip_norm"])
def test_torch_takes_over_from_a_kernel_that_fails_its_check(monkeypatch, kernel):
    sound = runtime.call

    def faulty(name, device, *arguments):
        if name == kernel == "clip_norm":  # Leaves a sparse gradient's last row out of the norm.
            ids, order, count = arguments[3]
            sound(name, device, *arguments[:3], (ids, order, count - 1), *arguments[4:])
        elif name != kernel:
            sound(name, device, *arguments)

    def clip_and_update():
        parameters = many.parameters_of(SHAPES, sparse=[3])
        many.assert_clipped_as_by_torch(parameters)
        many.assert_updated_as_by_torch(parameters)
        test_clipping_by_value()

    monkeypatch.setattr(runtime, "call", faulty)
    with pytest.warns(KernelFallback, match="RMSprop kernel differs") as warned:
        launches = [launches_of(clip_and_update) for _ in range(2)]
    assert (len(warned), launches[1]) == (1, 0)
