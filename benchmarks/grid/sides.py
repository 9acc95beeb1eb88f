"""Who does each kind of work, and how. Torch comes first, and the others must agree with it."""

import warnings
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence

from benchmarks import paper_step
from benchmarks.grid.cells import Cell
from benchmarks.grid.runtimes import Call, OnnxGRU
from benchmarks.results import OURS
from benchmarks.variants import Variant
from benchmarks.workload import Batch
from pyrecipe.nn import GRU, LSTM

FROZEN, INT8 = f"{OURS} frozen", f"{OURS} int8"
TORCH, TORCH_INT8 = "nn.GRU", "torch int8"
TORCH_LSTM, LOOP = "nn.LSTM", "a loop over torch's layer"
ONNX_RUNTIME, OPENVINO = "ONNX Runtime", "OpenVINO"

SMALLEST_INT8 = 256  # Hidden size.
LARGEST_SERIAL = 2**22  # Hidden² x batch, up to which a runtime may be faster on one thread.
RESET_RATE = 0.03  # Of tokens, which start an episode.

State = Tensor | tuple[Tensor, Tensor]


class Kind(NamedTuple):
    peer: str
    theirs: type[nn.RNNBase]
    ours: type[nn.RNNBase]
    gates: int
    states: int


GRUS, LSTMS = Kind(TORCH, nn.GRU, GRU, 3, 1), Kind(TORCH_LSTM, nn.LSTM, LSTM, 4, 2)


class Side(NamedTuple):
    name: str
    prepare: Callable[[], Call]  # Put off, so that only one side's threads and buffers exist.
    variant: str = ""


def training(cell: Cell, kind: Kind) -> list[Side]:
    steps, states = _inputs(cell, kind.states * cell.has_state)
    state = _as_state(states)

    def run(layer: nn.Module) -> Tensor:
        return layer(steps, state)[0]

    return _training_sides(cell, kind, [steps, *states], {kind.peer: run, OURS: run})


def packed_training(cell: Cell, kind: Kind) -> list[Side]:
    packed = pack_padded_sequence(_inputs(cell, 0)[0], cell.lengths())

    def run(layer: nn.Module) -> Tensor:
        return layer(packed)[0].data

    return _training_sides(cell, kind, [packed.data], {kind.peer: run, OURS: run})


def training_with_resets(cell: Cell, kind: Kind) -> list[Side]:
    steps, initial = _inputs(cell, kind.states)
    resets = torch.rand(cell.length, cell.batch) < RESET_RATE
    masks = (~resets).float()[:, None, :, None]

    def loop(layer: nn.Module) -> Tensor:
        outputs, states = [], initial
        for step, mask in zip(steps[:, None], masks, strict=True):
            output, last = layer(step, _as_state([mask * state for state in states]))
            states = last if isinstance(last, tuple) else [last]
            outputs.append(output)
        return torch.cat(outputs)

    def fused(layer: nn.Module) -> Tensor:
        return layer(steps, _as_state(initial), resets=resets)[0]

    return _training_sides(cell, kind, [steps], {LOOP: loop, OURS: fused})


def _training_sides(
    cell: Cell, kind: Kind, leaves: list[Tensor], runs: dict[str, Callable[[nn.Module], Tensor]]
) -> list[Side]:
    """`runs` has torch's forward pass, then ours. The first leaf is the input."""
    gradient = torch.randn(*leaves[0].shape[:-1], cell.directions * cell.hidden)

    def prepare(run: Callable[[nn.Module], Tensor], layer: nn.Module) -> Call:
        wanted = [*(leaf.requires_grad_() for leaf in leaves), *layer.train().parameters()]
        return lambda: torch.autograd.grad(run(layer), wanted, gradient)

    pairs = zip(runs.items(), _layers(kind, cell.hidden, cell.directions), strict=True)
    return [Side(name, partial(prepare, run, layer)) for (name, run), layer in pairs]


def inference(cell: Cell) -> Iterator[Side]:
    steps, states = _inputs(cell, int(cell.has_state))
    inputs = steps, _as_state(states)
    theirs, ours = (layer.eval() for layer in _layers(GRUS, cell.hidden, cell.directions))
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


def _inputs(cell: Cell, state_count: int) -> tuple[Tensor, list[Tensor]]:
    torch.manual_seed(0)
    shape = cell.directions, cell.batch, cell.hidden
    states = [torch.randn(shape).tanh() for _ in range(state_count)]
    return torch.randn(cell.length, cell.batch, cell.hidden), states


def _as_state(states: list[Tensor]) -> State | None:
    return (states[0], states[1]) if len(states) > 1 else next(iter(states), None)


@lru_cache(2)  # Cells come by hidden size, and alternate between one direction and two.
@torch.inference_mode(False)
def _layers(kind: Kind, hidden: int, directions: int) -> tuple[nn.RNNBase, nn.RNNBase]:
    theirs, ours = (
        layer(hidden, hidden, bidirectional=directions == 2) for layer in (kind.theirs, kind.ours)
    )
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
