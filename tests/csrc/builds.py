"""Builds the kernels again with other options, and runs tests on that build."""

import os
import subprocess
import sys

import pybind11

from tests.paths import ROOT


def call(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, **options)
    assert result.returncode == 0, result.stdout[-6000:] + result.stderr[-12000:]
    return result.stdout + result.stderr


def configure(folder, *definitions, project=ROOT, **options):
    found = f"pybind11_DIR={pybind11.get_cmake_dir()}", f"Python_EXECUTABLE={sys.executable}"
    flags = (f"-D{definition}" for definition in (*found, *definitions))
    return call("cmake", "-S", project, "-B", folder, *flags, **options)


def build(folder, targets, *definitions, project=ROOT):
    configure(folder, *definitions, project=project)
    return call("cmake", "--build", folder, "--parallel", "2", "--target", *targets)


def sanitized_environment():
    # Python is not built with the sanitizer, so its library has to be loaded first.
    paths = [
        call("c++", f"-print-file-name={name}").strip() for name in ("libasan.so", "libstdc++.so")
    ]
    # With the second, an absurd size gives torch's exception, as it does without the sanitizer.
    options = "detect_leaks=0:allocator_may_return_null=1"
    return {"LD_PRELOAD": " ".join(paths), "ASAN_OPTIONS": options}


def run_tests(*arguments, modules_in=None, **environment):
    """pytest in a new process, which takes the compiled modules in a folder over installed ones."""
    script = (
        "import importlib, importlib.machinery, pathlib, sys, pytest, torch\n"
        "folder = sys.argv[1]\n"
        "sys.path.insert(0, folder)\n"
        "sys.meta_path.insert(0, importlib.machinery.PathFinder)\n"
        "for path in pathlib.Path(folder).glob('_pyrecipe_*.so'):\n"
        "    assert importlib.import_module(path.name.split('.')[0]).__file__ == str(path)\n"
        "sys.meta_path.pop(0)\n"
        "sys.exit(pytest.main(['-qx', '--capture=sys', '-m', 'not gpu', *sys.argv[2:]]))"
    )
    folder = str(modules_in or ROOT)
    return call(sys.executable, "-c", script, folder, *arguments, env=os.environ | environment)
