"""The stages of gpu_check, in groups. In each, what matters most comes first."""

import os
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from benchmarks.gpu.processes import ROOT, Command

MODULES = ROOT / "build/gpu_check/modules"
BLOCK, PERSISTENT, GENERAL = PATHS = "block", "persistent", "general"
# Every group starts with the build and the paths' tests, and ends with the report.
BUILD_SECONDS, PATHS_SECONDS, REPORT_SECONDS = 70, 25, 10

PYTEST = [sys.executable, "-m", "pytest", "-q", "--tb=short", "--color=no"]
PYTEST += ["-p", "no:cacheprovider", "-p", "benchmarks.gpu.exclusion"]
ON_GPU = "tests/ops/cuda/test_on_gpu.py"
DESCRIBE_GPU = [
    sys.executable,
    "-c",
    "import torch; torch.nn.GRU(8, 8).cuda()(torch.ones(2, 8).cuda()); "
    "print(torch.cuda.get_device_name(), 'with torch', torch.__version__)",
]


class Stage(NamedTuple):
    name: str
    seconds: int
    command: Command
    # For each attempt, the paths that it does without. The next is made only after a failure.
    attempts: tuple[tuple[str, ...], ...] = ((),)
    proof: str = r"\d+ passed"  # In the output. A GPU test that is skipped has shown nothing.
    environment: tuple[tuple[str, str], ...] = ()


EACH_PATH = (), (BLOCK,), (BLOCK, PERSISTENT)
LARGE_LAYERS = (), (BLOCK, PERSISTENT)  # The block path never takes them.


def build_command() -> Command:
    definitions = {
        "CMAKE_BUILD_TYPE": "Release",
        "CMAKE_CUDA_ARCHITECTURES": os.environ.get("CUDAARCHS", "native"),
        "PYRECIPE_CUDA": "ON",
        "Python_EXECUTABLE": sys.executable,
    }
    options = shlex.join(f"-D{key}={value}" for key, value in definitions.items())
    python, folder = shlex.quote(sys.executable), shlex.quote(str(MODULES))
    configure = f'cmake -B {folder} {options} -Dpybind11_DIR="$({python} -m pybind11 --cmakedir)"'
    return ["sh", "-c", f"{configure} && cmake --build {folder} --parallel"]


def path_stages() -> list[Stage]:
    """Returns a stage for each path, by its name. A device fault spoils a whole process."""
    test = f"{ON_GPU}::test_each_path_matches_torch"
    return [Stage(path, PATHS_SECONDS, [*PYTEST, test, "-k", path]) for path in PATHS]


def report_stage(out: Path) -> Stage:
    command = [sys.executable, "-m", "benchmarks.gpu.report", out]
    return Stage("report", REPORT_SECONDS, command, proof="")


def groups(out: Path) -> dict[str, list[Stage]]:
    def tests(name: str, seconds: int, *arguments: str, attempts=((),)) -> Stage:
        return Stage(name, seconds, [*PYTEST, "-m", "gpu", *arguments], attempts)

    def timing(name: str, seconds: int, test: str, chosen: str = "", attempts=((),)) -> Stage:
        options = "--device=cuda", f"--report={out}", "--append", "--benchmark-quiet"
        return Stage(
            name, seconds, [*PYTEST, f"benchmarks/{test}", *options, "-k", chosen], attempts
        )

    def sweep(name: str, seconds: int, *options: str) -> Stage:
        command = [sys.executable, "-m", "benchmarks.gpu.sweep", out, *options]
        # It resumes, and leaves out by itself whatever it has seen fail.
        return Stage(name, seconds, command, ((), (), *EACH_PATH), r"[1-9]\d* of \d+ shapes")

    def sanitized(tool: str, chosen: str) -> Stage:
        command = ["compute-sanitizer", f"--tool={tool}", "--error-exitcode=1"]
        command += ["--kernel-name", "kns=pyrecipe", *PYTEST, ON_GPU, "-k", chosen]
        # Inside the allocator's large segments, an overrun would land in valid memory.
        return Stage(tool, 90, command, environment=(("PYTORCH_NO_CUDA_MEMORY_CACHING", "1"),))

    step, epoch = "test_training_step.py::test_step", "test_trainer_epoch.py"
    numerics = "tests/nn/test_gru_numerics.py", "tests/nn/test_packed_buffer.py"
    others = "tests/nn", "tests/ops", "tests/optim", f"--ignore={ON_GPU}"
    graphs = "graph or autocast or waits"
    return {
        "headline": [
            sweep("three-layers", 20, "--headline"),
            timing("step-64", 45, step, "64 and not TF32", LARGE_LAYERS),
        ],
        "tests": [
            tests("graphs", 40, ON_GPU, "-k", graphs, attempts=EACH_PATH),
            tests("trainer", 60, "tests/actions/training/test_cuda_graphs.py", attempts=EACH_PATH),
            tests("layers", 90, ON_GPU, "-rPfE", "-k", f"not ({graphs})", attempts=EACH_PATH),
            tests("kernels", 70, *others, attempts=EACH_PATH),
            tests("on-persistent", 40, *numerics, attempts=((BLOCK,),)),
            tests("on-general", 40, *numerics, attempts=((BLOCK, PERSISTENT),)),
        ],
        "sweep": [sweep("shapes", 350)],
        "targets": [
            timing("epoch", 70, f"{epoch}::test_default_preset", attempts=EACH_PATH),
            timing("step-8-256", 170, step, "not 64 and not TF32", LARGE_LAYERS),
            timing("step-tf32", 70, step, "TF32", LARGE_LAYERS),
            timing("floors", 40, "test_kernels.py", attempts=LARGE_LAYERS),
        ],
        "extras": [
            sanitized("memcheck", "sanitizer or overflow"),
            sanitized("racecheck", "sanitizer and bfloat16"),
            timing("tan-loss", 50, "test_tan_loss.py"),
            timing("optimizer", 30, "test_optimizer.py"),
            timing("memory", 25, "test_training_step.py::test_peak_memory"),
            timing("paper-epoch", 60, f"{epoch}::test_paper_preset", attempts=LARGE_LAYERS),
        ],
    }
