"""The CUDA kernels with no GPU: how they compile, and how they run on the emulator."""

import re
import shutil
import subprocess
import sys

import pytest
import torch

from pyrecipe import ops
from pyrecipe.ops.cuda import build as cuda_build
from tests.csrc.builds import build, configure, run_tests, sanitized_environment
from tests.paths import ROOT

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

ADDRESS, THREAD = "address,undefined", "thread"
CATCHES_FAULTS = {"persistent": "each_count_of_tiles", "block": "test_block.py and test_small"}


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """A copy of csrc, beside a build that the tests share: each compiles only what differs."""
    return shutil.copytree(ROOT / "csrc", tmp_path_factory.mktemp("emulated") / "csrc")


def run_emulated(sources, sanitizer, *selection, arch=900):
    folder = sources.with_name("build")
    definitions = f"SANITIZER={sanitizer}", f"SOURCES={sources}", f"ARCH={arch}"
    build(folder, [cuda_build.MODULE], *definitions, project=ROOT / "tests/csrc/emulator")
    environment = {} if sanitizer == THREAD else sanitized_environment()
    return run_tests("tests/csrc/emulated", *selection, modules_in=folder, **environment)


@pytest.mark.slow
def test_emulated_under_asan_and_ubsan(sources):
    assert " passed" in run_emulated(sources, ADDRESS)


@pytest.mark.slow
def test_emulated_as_compute_capability_7_5(sources):
    selection = "-k", "each_format or each_count_of_tiles or tf32"
    assert " passed" in run_emulated(sources, ADDRESS, *selection, arch=750)


@pytest.mark.slow
def test_emulated_under_the_race_check(sources):
    assert " passed" in run_emulated(sources, THREAD)


@pytest.mark.parametrize(
    ("file", "sound", "faulty", "sanitizer", "report"),
    [
        (
            "block_product.cuh",
            "__syncthreads();  // Every warp's operands are written.",
            "",
            THREAD,
            "data race within a block",
        ),
        (
            "persistent_weights.cuh",
            "row >= rows[slab]",
            "row > rows[slab]",
            ADDRESS,
            "AddressSanitizer: heap-buffer-overflow",
        ),
        (
            "persistent_product.cuh",
            "__syncthreads();  // Every warp's sums are written.",
            "",
            THREAD,
            "data race within a block",
        ),
        (
            "persistent_backward.cuh",
            "trio_.wait();  // For the partial sums.",
            "",
            THREAD,
            "data race between blocks",
        ),
    ],
    ids=[
        "a dropped barrier in the block path",
        "an index one too far",
        "a dropped block barrier",
        "a dropped grid barrier",
    ],
)
@pytest.mark.slow
def test_a_planted_fault_is_caught(sources, file, sound, faulty, sanitizer, report):
    path = sources / "cuda" / file
    text = path.read_text()
    assert text.count(sound) == 1
    path.write_text(text.replace(sound, faulty))
    try:
        with pytest.raises(AssertionError, match=report):
            run_emulated(sources, sanitizer, "-k", CATCHES_FAULTS[file.partition("_")[0]])
    finally:
        path.write_text(text)


def kernel_names():
    text = "".join(path.read_text() for path in (ROOT / "csrc/cuda").iterdir())
    names = re.findall(r"__global__ void\s+(?:__launch_bounds__\(.*\)\s+)?(\w+)\(", text)
    assert len(names) == text.count("__global__")
    return names


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
@pytest.mark.slow
def test_every_kernel_compiles_without_spilling_and_imports_without_a_driver(tmp_path):
    options = "PYRECIPE_CUDA=ON", "CMAKE_BUILD_TYPE=Release", "CMAKE_CUDA_FLAGS=-Xptxas=-v"
    log = build(tmp_path, [cuda_build.MODULE], *options, "PYRECIPE_WERROR=ON")
    for source in (ROOT / "csrc/cuda").glob("*.cu"):
        assert f"{source.name}.o" in log
    compiled = re.findall(r"entry function '(\w+)' for 'sm_(\d+)'", log)
    for name in kernel_names():
        # A mangled name has its length before it.
        found = {arch for mangled, arch in compiled if f"{len(name)}{name}" in mangled}
        assert found == {"75", "80", "90"}, name
    local_memory = re.findall(r"(\d+) bytes (?:stack frame|spill stores|spill loads)", log)
    assert len(local_memory) >= 3 * len(compiled)
    assert set(local_memory) == {"0"}, log
    script = f"import {cuda_build.MODULE} as kernels; print(kernels.architectures)"
    # Without site-packages, where an editable install's module would be found first.
    printed = subprocess.check_output([sys.executable, "-Sc", script], cwd=tmp_path, text=True)
    assert printed == "75-real 80-real 90\n"


@pytest.mark.slow
def test_without_nvcc_auto_builds_for_the_cpu_and_on_fails(tmp_path):
    missing = "CMAKE_CUDA_COMPILER=NOTFOUND"
    assert "CPU kernels only" in configure(tmp_path / "auto", missing)
    with pytest.raises(AssertionError, match="no working nvcc"):
        configure(tmp_path / "on", missing, "PYRECIPE_CUDA=ON")


def test_a_build_without_kernels_names_the_fix(monkeypatch):
    monkeypatch.setattr(cuda_build, "MODULE", "_pyrecipe_absent")
    with pytest.raises(
        RuntimeError, match=r"without its CUDA kernels.*PYRECIPE_CUDA=ON pip install"
    ):
        cuda_build.kernels_for(torch.device("cuda", 99))
    assert "PYRECIPE_CUDA=ON" in dict(ops.diagnose())["cuda kernels"]


@pytest.mark.parametrize(
    ("architectures", "driver", "capability", "problem"),
    [
        ("75-real 80-real 90", 13000, 89, None),
        ("75-real 80-real 90", 13020, 120, None),
        ("native", 13000, 86, None),
        ("90-real", 13000, 100, "CUDAARCHS=100"),
        ("90a", 13000, 120, "CUDAARCHS=120"),
        ("86-real 90", 13000, 80, "CUDAARCHS=80"),
        ("75", 13000, 70, "7.5 or later"),
        ("90", 12080, 90, "driver stops at 12.8"),
    ],
)
def test_a_mismatch_names_its_fix(architectures, driver, capability, problem):
    found = cuda_build.mismatch(architectures, 13000, driver, capability)
    assert found is None if problem is None else problem in found


def test_a_driver_older_than_nvcc_runs_machine_code_but_not_ptx():
    assert cuda_build.mismatch("75-real 80-real 90", 12090, 12080, 90) is None
    assert "PTX of CUDA 12.9" in cuda_build.mismatch("75-real 80-real 90", 12090, 12080, 120)
    assert "CUDAARCHS=86" in cuda_build.mismatch("80-virtual", 12090, 12080, 86)
