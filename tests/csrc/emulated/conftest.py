"""Runs the CUDA back end on the emulator, with CPU tensors as the device's memory.

tests/csrc/test_cuda_builds.py builds the emulator under each sanitizer, and runs this folder on it.
"""

import ctypes

import pytest
import torch

from pyrecipe.nn import cudnn
from pyrecipe.ops import devices, modes
from pyrecipe.ops.cuda import autotune, first_use, launch, paths, runtime
from pyrecipe.ops.cuda.rule import KERNEL_PATHS
from tests.csrc.emulated.device import DEVICE, LIBRARY


class Everything(set):
    def __contains__(self, _):
        return True


@pytest.fixture(autouse=True)
def _emulated(monkeypatch):
    gemm = ctypes.cast(LIBRARY.cublasGemmEx, ctypes.c_void_p).value
    monkeypatch.setattr(devices, "on_gpu", lambda tensor: tensor.is_cpu)
    monkeypatch.setattr(modes, "current_stream", lambda _: 0)
    monkeypatch.setattr(runtime, "gemm_address", lambda: gemm)
    monkeypatch.setattr(runtime, "capability", lambda _: 90)
    monkeypatch.setattr(cudnn, "accepts", lambda *_: False)
    monkeypatch.setattr(torch.cuda, "current_device", lambda: 0)
    monkeypatch.setattr(torch.cuda, "current_blas_handle", lambda: 0)
    monkeypatch.setattr(torch.cuda, "synchronize", lambda _: None)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (9, 0))
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: False)
    monkeypatch.setattr(torch.backends.cudnn.rnn, "fp32_precision", "ieee")
    monkeypatch.setattr(first_use, "_passed", Everything())
    monkeypatch.setattr(first_use, "failures", {})
    monkeypatch.setattr(autotune, "_fastest", {})
    # New memory holds NaN, so a value that no kernel writes shows.
    torch.use_deterministic_algorithms(True)
    DEVICE.processors, DEVICE.shared, DEVICE.cooperative, DEVICE.static_shared = 12, 227 << 10, 1, 0
    for cached in launch.plan, paths.choose, first_use.has_kernels:
        cached.cache_clear()
    torch.manual_seed(0)


@pytest.fixture
def force(monkeypatch):
    """Makes every layer take a path. One that cannot run a layer then raises."""
    return lambda path: monkeypatch.setenv(paths.PATH_VARIABLE, path)


@pytest.fixture(params=KERNEL_PATHS)
def path(request, force):
    force(request.param)
    return request.param


@pytest.fixture
def unchecked(monkeypatch):
    """Makes the kernels go through their checks at first use, which other tests skip."""
    monkeypatch.setattr(first_use, "_passed", set())


@pytest.fixture
def all_on_device(monkeypatch):
    monkeypatch.setattr(runtime, "is_on_device", lambda _: True)
