"""What a layer does to its process: allocations, the GIL and forks."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="preloads, and forks")

PRELUDE = """
import ctypes, os, sys, threading
import numpy as np
from pyrecipe import runtime
from pyrecipe.runtime.weights import StackShape, weight_shapes

def make(cell="gru", projected=0, layers=2, directions=1, ids=False, int8=False, threads=1):
    shape = StackShape(64, 96, projected, layers, directions, True, ids)
    draw = np.random.default_rng(0)
    arrays = {name: draw.random(own, "f") / 64 for name, own in weight_shapes(cell, shape).items()}
    return runtime.Layer(runtime.StackWeights(cell, shape, arrays, int8=int8), threads)

def allocations(call, *arguments):
    count = ctypes.PyDLL(None).allocations
    for _ in range(3):  # The last call counts.
        before = count()
        call(*arguments)
        made = count() - before
    return made
"""


def run(script, **environment):
    command = [sys.executable, "-c", PRELUDE + script]
    result = subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=120
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


@pytest.fixture(scope="module")
def counter(tmp_path_factory):
    library = tmp_path_factory.mktemp("counter") / "counter.so"
    source = Path(__file__).with_name("count_allocations.cpp")
    subprocess.check_call(["c++", "-shared", "-fPIC", source, "-o", library])
    return {"LD_PRELOAD": str(library)}


def test_a_stream_allocates_only_its_output(counter):
    script = """
for options in {}, {"ids": True}, {"int8": True}, {"cell": "lstm", "projected": 80}, {"threads": 2}:
    layer = make(**options)
    for shape in (8,), (40, 8):  # NumPy would reuse a smaller output.
        input = np.ones(shape, np.int64) if layer.takes_ids else np.ones((*shape, 64), "f")
        print(allocations(layer.stream(8), input))
"""
    assert run(script, **counter) == ["1"] * 10


def test_a_longer_or_deeper_call_allocates_no_more(counter):
    script = """
for layers, steps in (1, 1), (3, 50):
    layer = make(layers=layers, directions=2, threads=2)
    print(allocations(layer.packed, np.ones((8 * steps, 64), "f"), np.full(steps, 8)))
"""
    least, most = run(script, **counter)
    assert most == least


def test_a_huge_call_leaves_little_and_a_deleted_layer_nothing(counter):
    script = """
held = ctypes.PyDLL(None).bytes_held
held.restype = ctypes.c_long
make()
before, layer = held(), make()
for steps in 100, 1000, 10000:
    layer(np.ones((steps, 16, 64), "f"))
print(held() - before)
del layer
print(held() - before)
"""
    kept, left = map(int, run(script, **counter))
    assert kept < 9 << 20  # The last call needed 61 MB.
    assert left < 1 << 16


def test_a_long_call_releases_the_gil_and_its_stream_refuses_others():
    script = """
sys.setswitchinterval(1000)  # The worker then loses the GIL only if the call releases it.
stream, block, seen = make().stream(16), np.ones((200, 16, 64), "f"), []
stream(block)  # The first call imports, which releases it too.

def work():
    for _ in range(2000):
        if not seen:
            stream(block)

(worker := threading.Thread(target=work)).start()
for use in stream.reset, lambda: stream(block[0]), lambda: stream.state:
    try:
        seen.append(use())
    except RuntimeError as error:
        seen.append(str(error))
worker.join()
print(seen.count("a stream serves one thread at a time"))
"""
    assert run(script) == ["3"]


@pytest.mark.parametrize("first", ["", "import torch"])
def test_a_forked_child_runs_a_layer_whose_threads_the_parent_used(first):
    script = """
import signal
layer, input = make(threads=2), np.ones((50, 16, 64), "f")
expected = layer(input)[0]
if not (child := os.fork()):
    signal.alarm(60)
    os._exit(int((layer(input)[0] != expected).any()))
print(os.waitpid(child, 0)[1], (layer(input)[0] == expected).all())
"""
    assert run(first + script) == ["0", "True"]


def test_python_exits_cleanly_while_a_daemon_thread_is_in_a_call():
    script = """
import time
stream, block = make().stream(16), np.ones((20, 16, 64), "f")

def serve():
    while True:
        stream(block)

class Lingers:  # Lets the call return once Python has begun to exit.
    def __del__(self, sleep=time.sleep):
        sleep(0.2)

sys.lingers = Lingers()
threading.Thread(target=serve, daemon=True).start()
time.sleep(0.05)
print("done")
"""
    assert run(script) == ["done"]
