"""One frame through a stream of `pyrecipe.runtime`, beside ONNX Runtime, on one thread."""

import argparse
import tempfile
import timeit
from collections.abc import Callable
from itertools import product
from pathlib import Path

import numpy as np

import pyrecipe.nn
from benchmarks.grid.runtimes import VERSIONS, onnxruntime
from benchmarks.onnx_layer import GATE_ORDER, one_operator
from pyrecipe import runtime

ROUNDS, FRAMES = 15, 400


def two_frames_on_onnx_runtime(
    layer: pyrecipe.nn.GRU | pyrecipe.nn.LSTM, frame: np.ndarray
) -> Callable[[], np.ndarray]:
    """Buffers are bound once, and two bindings take turns, so that no state is copied."""
    states, options = ["h", "c"][: 1 + (layer.mode == "LSTM")], onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    inputs, outputs = ["x", *states], ["", *(f"next_{name}" for name in states)]
    model = one_operator(
        layer, *(dict.fromkeys(own, (1, *frame.shape)) for own in (inputs, outputs))
    )
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    buffers = np.zeros((2, len(states), 1, *frame.shape), np.float32)
    first, second = session.io_binding(), session.io_binding()
    wrap = onnxruntime.OrtValue.ortvalue_from_numpy
    for binding, (now, following) in (first, buffers), (second, buffers[::-1]):
        binding.bind_ortvalue_input("x", wrap(frame[None]))
        for name, old, new in zip(states, now, following, strict=True):
            binding.bind_ortvalue_input(name, wrap(old))
            binding.bind_ortvalue_output(f"next_{name}", wrap(new))
    output, run = buffers[0, 0, 0], session.run_with_iobinding

    def call() -> np.ndarray:
        run(first)
        run(second)
        return output

    return call


def times(kind: str, hidden: int) -> list[float]:
    """Returns the seconds of our frame and of ONNX Runtime's: the best of alternating rounds."""
    layer = getattr(pyrecipe.nn, kind)(hidden, hidden)
    frame = np.random.default_rng(0).standard_normal((1, hidden), np.float32)
    with tempfile.TemporaryDirectory() as folder:
        layer.freeze().save(path := Path(folder) / "layer.safetensors")
        stream = runtime.load(path).stream()

    def ours() -> np.ndarray:
        stream(frame)
        return stream(frame)

    calls = ours, two_frames_on_onnx_runtime(layer, frame)
    np.testing.assert_allclose(*(call() for call in calls), atol=1e-5)
    rounds = [[timeit.timeit(call, number=FRAMES // 2) for call in calls] for _ in range(ROUNDS)]
    return [min(side) / FRAMES for side in zip(*rounds, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hidden", type=int, nargs="+", default=[16, 32, 64, 128, 256, 512])
    sizes = parser.parse_args().hidden
    print(f"{VERSIONS.partition(',')[0]}; one thread; batch 1\n")
    print("| layer | units | our frame, µs | ONNX Runtime's | times faster |")
    print("| --- " * 5 + "|")
    for kind, hidden in product(GATE_ORDER, sizes):
        ours, peer = times(kind, hidden)
        print(f"| {kind} | {hidden} | {ours * 1e6:.2f} | {peer * 1e6:.2f} | {peer / ours:.2f} |")


if __name__ == "__main__":
    main()
