"""`pyrecipe run` differs from `python` only in the kernels and the report."""

import ast
import os
import subprocess
import sys

import pytest

from tests.paths import ROOT

SHOW = """
import sys
print(sys.argv, __name__, __file__, sys.path, "torch" in sys.modules, sys.stdin.read())
print(getattr(sys, "was_customized", False))
"""
TRAIN = """
import torch

def train():
    torch.nn.GRU(8, 8)(torch.ones(20, 4, 8))[0].sum().backward()
"""
REPORT = "accelerated 1 of 1 recurrent calls\n  1 gru accelerated\n"
RUN = "-m", "pyrecipe", "run"


@pytest.fixture
def python(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text("import sys; sys.was_customized = True")
    path = os.pathsep.join(filter(None, [str(tmp_path / "site"), os.environ.get("PYTHONPATH")]))

    def run(code, *arguments):
        (tmp_path / "program.py").write_text(code)
        options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": path}, "input": "typed"}
        done = subprocess.run(
            [sys.executable, *arguments], capture_output=True, text=True, **options
        )
        return done.returncode, done.stdout, done.stderr

    return run


@pytest.mark.parametrize(
    ("ending", "arguments"),
    [
        ("", ["program.py", "--help", "--quiet", "-m", "--", "a b"]),
        ("sys.exit(3)", ["-m", "program", "--version"]),
        ("1 / 0", ["program.py"]),
        ("", ["missing.py"]),
    ],
)
def test_a_program_runs_as_under_python(python, ending, arguments):
    assert python(SHOW + ending, *RUN, "--quiet", *arguments) == python(SHOW + ending, *arguments)


def test_it_needs_a_program(python):
    assert python("", *RUN) == (
        1,
        "",
        "pyrecipe: run needs a script, or -m and a module (see --help)\n",
    )


def test_it_says_when_there_was_nothing_to_do(python):
    assert python("", *RUN, "program.py") == (0, "", "pyrecipe: torch was never imported\n")


@pytest.mark.parametrize(
    "first", ["", pytest.param("from pyrecipe.optim import RMSprop", marks=pytest.mark.slow)]
)
def test_it_accelerates_and_reports(python, first):
    assert python(f"{first}{TRAIN}train()", *RUN, "program.py") == (0, "", f"pyrecipe: {REPORT}")


@pytest.mark.slow
def test_a_spawned_worker_is_accelerated_and_reports_for_itself(python):
    code = f"""{TRAIN}
if __name__ == "__main__":
    worker = torch.multiprocessing.get_context("spawn").Process(target=train)
    worker.start()
    worker.join()
    print(worker.pid, end="")
"""
    _, worker, reports = python(code, *RUN, "program.py")
    idle = "pyrecipe: no recurrent layer or cell was called on the CPU\n"
    assert reports == f"pyrecipe (process {worker}): {REPORT}{idle}"


def test_an_older_python_can_run_the_startup_module():
    source = (ROOT / "pyrecipe/cli/startup/sitecustomize.py").read_text()
    first = ast.parse(source, feature_version=(3, 8)).body[1]
    assert ast.unparse(first) == "from __future__ import annotations"
