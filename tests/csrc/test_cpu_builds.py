"""Every instruction set that this processor runs, under the sanitizers; and NEON, emulated."""

import os
import shutil
import subprocess
import sys

import pytest
import torch

from pyrecipe import ops
from pyrecipe.runtime.build import BASELINE, cpu_build
from tests.csrc.builds import build, call, run_tests, sanitized_environment
from tests.nn.cases import relative_error
from tests.paths import ROOT

KERNEL_TESTS = [
    "tests/nn/test_gru_numerics.py",
    "tests/nn/test_every_cell.py",
    "tests/nn/test_packed_buffer.py",
    "tests/nn/test_inference.py",
    "tests/nn/test_int8.py",
    "tests/nn/test_bfloat16.py",
    "tests/runtime/test_layer.py",
    "tests/optim/test_optim.py",
    "tests/ops/test_matmul.py",
    "tests/actions/tracking/test_flow_model.py",
]


def target(instruction_set):
    return f"_pyrecipe_cpu_{'baseline' if instruction_set == BASELINE else instruction_set}"


@pytest.fixture(scope="module")
def sanitized_modules(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("preloads AddressSanitizer as Linux does")
    folder = tmp_path_factory.mktemp("sanitized")
    build(folder, map(target, cpu_build().runnable), "PYRECIPE_SANITIZE=ON", "PYRECIPE_CUDA=OFF")
    return folder


@pytest.mark.parametrize("instruction_set", cpu_build().runnable)
@pytest.mark.slow
def test_under_asan_and_ubsan(sanitized_modules, instruction_set):
    environment = sanitized_environment() | {"PYRECIPE_CPU": instruction_set}
    tests = *KERNEL_TESTS, "tests/ops/test_fuzz.py"
    assert " passed" in run_tests(*tests, modules_in=sanitized_modules, **environment)


@pytest.mark.parametrize("instruction_set", cpu_build().runnable[1:])
@pytest.mark.slow
def test_the_narrower_optimized_builds(instruction_set):
    assert " passed" in run_tests(*KERNEL_TESTS, PYRECIPE_CPU=instruction_set)


def test_an_instruction_set_that_cannot_run_is_refused():
    command = [sys.executable, "-m", "pyrecipe", "doctor"]
    environment = os.environ | {"PYRECIPE_CPU": "avx9"}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode != 0
    assert "this processor runs only" in result.stderr


@pytest.mark.slow
def test_neon_under_emulation(tmp_path):
    if not (shutil.which("aarch64-linux-gnu-g++") and shutil.which("qemu-aarch64")):
        pytest.skip("needs g++-aarch64-linux-gnu and qemu-user")
    program = tmp_path / "recurrence"
    flags = "-std=c++17", "-O3", "-static", "-fopenmp", "-Wall", "-Werror", f"-I{ROOT / 'csrc'}"
    call("aarch64-linux-gnu-g++", *flags, "tests/csrc/recurrence_main.cpp", "-o", program)

    hidden, sizes = 70, [19, 19, 12, 9, 1]
    torch.manual_seed(0)
    gates = torch.randn(sum(sizes), 3 * hidden, requires_grad=True)
    weight_hh, d_output = torch.randn(3 * hidden, hidden) / 8, torch.randn(sum(sizes), hidden)
    given = torch.cat([tensor.detach().flatten() for tensor in (gates, weight_hh, d_output)])
    command = ["qemu-aarch64", program, *map(str, [hidden, *sizes])]
    written = subprocess.check_output(command, input=given.numpy().tobytes())
    found = torch.frombuffer(bytearray(written), dtype=torch.float32)

    ids, weights = torch.arange(len(gates)), [[gates.t(), weight_hh]]
    output, _ = ops.recurrent_reference("gru", ids, weights, [], torch.tensor(sizes), sizes[0])
    output.backward(d_output)
    assert relative_error(found[: output.numel()].view_as(output), output) < 1e-5
    d_gates = found[output.numel() :].view(len(gates), 4 * hidden)
    assert relative_error(d_gates[:, : 3 * hidden], gates.grad) < 1e-5
