"""The token sums and the optimizer's kernels."""

import pytest
import torch

from pyrecipe.ops.cuda import runtime, updates
from pyrecipe.optim import RMSprop
from tests.csrc.emulated.device import CPU
from tests.optim import test_optim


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
