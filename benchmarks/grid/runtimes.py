"""A GRU in ONNX Runtime and in OpenVINO, with static shapes and buffers that are bound once."""

import os
import sys
from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor, nn

from benchmarks.onnx_layer import one_operator

# Both packages would report their use over the network. OpenVINO does so on importing its model
# converter, which it goes without if that import fails.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino.tools.ovc"] = None

import onnxruntime  # noqa: E402
import openvino  # noqa: E402

VERSIONS = (
    f"ONNX Runtime {onnxruntime.__version__}, OpenVINO {openvino.__version__.partition('-')[0]}"
)
Call = Callable[[], tuple[Tensor, ...]]


class OnnxGRU:
    """The layer as one ONNX operator. Results stay in its layout: no peer pays to transpose."""

    def __init__(self, layer: nn.GRU, steps: Tensor, state: Tensor | None) -> None:
        self.inputs = {"steps": steps} if state is None else {"steps": steps, "state": state}
        states = torch.empty(len(steps), 1 + layer.bidirectional, steps.shape[1], layer.hidden_size)
        self.outputs = {"states": states, "last": torch.empty_like(states[0])}
        shapes = ({name: own[name].shape for name in own} for own in (self.inputs, self.outputs))
        self.model = one_operator(layer, *shapes)

    def on_onnx_runtime(self, threads: int) -> Call:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        session = onnxruntime.InferenceSession(self.model, options, ["CPUExecutionProvider"])
        binding, wrap = session.io_binding(), onnxruntime.OrtValue.ortvalue_from_numpy
        for name, tensor in self.inputs.items():
            binding.bind_ortvalue_input(name, wrap(tensor.numpy()))
        for name, tensor in self.outputs.items():
            binding.bind_ortvalue_output(name, wrap(tensor.numpy()))
        results = self._cleared_results()

        def call() -> tuple[Tensor, ...]:
            session.run_with_iobinding(binding)
            return results

        return call

    def on_openvino(self, threads: int) -> Call:
        settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_PRECISION_HINT": "f32",  # The default is bfloat16 where the CPU has it.
            "INFERENCE_NUM_THREADS": threads,
        }
        model = _core().compile_model(_core().read_model(self.model), "CPU", settings)
        request = model.create_infer_request()
        for name, tensor in (self.inputs | self.outputs).items():
            request.set_tensor(name, openvino.Tensor(tensor.numpy(), shared_memory=True))
        results = self._cleared_results()

        def call() -> tuple[Tensor, ...]:
            request.infer(share_outputs=True)
            return results

        return call

    def _cleared_results(self) -> tuple[Tensor, Tensor]:
        """Cleared, so that one runtime cannot pass the check on another's results."""
        states, last = (buffer.zero_() for buffer in self.outputs.values())
        return states.transpose(1, 2), last


@cache
def _core() -> openvino.Core:
    return openvino.Core()
