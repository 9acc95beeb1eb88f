"""Who does each kind of work, and how. `nn.GRU` comes first, and the others must agree with it."""

import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from benchmarks import paper_step
from benchmarks.grid.cells import Cell
from benchmarks.grid.runtimes import Call, OnnxGRU
from benchmarks.results import OURS
from benchmarks.variants import Variant
from benchmarks.workload import Batch
from pyrecipe.nn import GRU

FROZEN, INT8 = f"{OURS} frozen", f"{OURS} int8"
TORCH, TORCH_INT8 = "nn.GRU", "torch int8"
ONNX_RUNTIME, OPENVINO = "ONNX Runtime", "OpenVINO"

SMALLEST_INT8 = 256  # Hidden size.
LARGEST_SERIAL = 2**22  # Hidden² x batch, up to which a runtime may be faster on one thread.


class Side(NamedTuple):
    name: str
    prepare: Callable[[], Call]  # Put off, so that only one side's threads and buffers exist.
    variant: str = ""


def training(cell: Cell) -> list[Side]:
    steps, state = _inputs(cell)
    leaves = [tensor.requires_grad_() for tensor in (steps, state) if tensor is not None]
    gradient = torch.randn(cell.length, cell.batch, cell.directions * cell.hidden)

    def prepare(layer: nn.GRU) -> Call:
        wanted = [*leaves, *layer.train().parameters()]
        return lambda: torch.autograd.grad(layer(steps, state)[0], wanted, gradient)

    theirs, ours = _layers(cell.hidden, cell.directions)
    return [Side(TORCH, partial(prepare, theirs)), Side(OURS, partial(prepare, ours))]


def inference(cell: Cell) -> Iterator[Side]:
    inputs = _inputs(cell)
    theirs, ours = (layer.eval() for layer in _layers(cell.hidden, cell.directions))
    yield Side(TORCH, lambda: partial(theirs, *inputs))
    yield Side(OURS, lambda: partial(ours, *inputs))
    yield Side(FROZEN, lambda: partial(ours.freeze(), *inputs))
    if cell.hidden >= SMALLEST_INT8:
        yield Side(INT8, lambda: partial(ours.freeze(int8=True), *inputs))
        yield Side(TORCH_INT8, lambda: partial(_quantized(theirs), *inputs))
    gru = OnnxGRU(theirs, *inputs)
    for name, prepare in (ONNX_RUNTIME, gru.on_onnx_runtime), (OPENVINO, gru.on_openvino):
        yield Side(name, partial(prepare, torch.get_num_threads()))
        if cell.hidden**2 * cell.batch <= LARGEST_SERIAL:
            yield Side(name, partial(prepare, 1), "one thread")


def paper(batches: list[Batch]) -> list[Side]:
    theirs, ours = _paper_models()

    def prepare(model: paper_step.PaperModel, **freezing: bool) -> Call:
        first, second = (
            layer.freeze(**freezing) if freezing else layer for layer in (model.first, model.second)
        )

        def call() -> tuple[Tensor, Tensor]:
            lasts = (second(first(batch.ids)[0])[1][0] for batch in batches)
            logits = torch.cat([torch.cat([model.actions(x), model.states(x)], 1) for x in lasts])
            return logits, logits > 0

        return call

    return [
        Side(TORCH, partial(prepare, theirs)),
        Side(OURS, partial(prepare, ours)),
        Side(FROZEN, partial(prepare, ours, int8=False)),
        Side(INT8, partial(prepare, ours, int8=True)),
    ]


def _inputs(cell: Cell) -> tuple[Tensor, Tensor | None]:
    torch.manual_seed(0)
    state = torch.randn(cell.directions, cell.batch, cell.hidden).tanh()
    return torch.randn(cell.length, cell.batch, cell.hidden), state if cell.has_state else None


@cache
@torch.inference_mode(False)
def _layers(hidden: int, directions: int) -> tuple[nn.GRU, GRU]:
    theirs, ours = (kind(hidden, hidden, bidirectional=directions == 2) for kind in (nn.GRU, GRU))
    ours.load_state_dict(theirs.state_dict())
    return theirs, ours


@torch.inference_mode(False)
def _paper_models() -> tuple[paper_step.PaperModel, paper_step.PaperModel]:
    variants = (Variant(side, "float32", torch.float32) for side in (paper_step.ONE_HOT, OURS))
    theirs, ours = (
        paper_step.paper_model(variant, paper_step.VOCABULARY, sparse=False).eval()
        for variant in variants
    )
    weights = theirs.state_dict().items()
    ours.load_state_dict({name.replace("first.gru.", "first."): each for name, each in weights})
    return theirs, ours


@cache
def _quantized(layer: nn.GRU) -> nn.Module:
    with warnings.catch_warnings(action="ignore"):  # Deprecated, with no successor for a GRU.
        return torch.ao.quantization.quantize_dynamic(nn.Sequential(layer), {nn.GRU})[0]
