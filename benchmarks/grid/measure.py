"""Checks and times every side of a case."""

import time
from collections.abc import Iterable, Iterator

import torch
from torch import Tensor

from benchmarks import paper_step, workload
from benchmarks.floors import peak_flops
from benchmarks.grid import sides, timing
from benchmarks.grid.cells import CPU, Cell
from benchmarks.results import Result

TRAINING, INFERENCE, PAPER = "Training", "Inference", "The paper's model"
LSTM_TRAINING, PACKED_LSTM_TRAINING = "LSTM training", "LSTM training, packed"
WITH_RESETS = {sides.GRUS: "GRU training with resets", sides.LSTMS: "LSTM training with resets"}
PAPER_BATCHES = (1, 8, 64, 256)

LONG_TRAINING_CALL = 1.0  # Seconds, beside which a warm-up changes nothing.
TOLERANCE, INT8_TOLERANCE = 1e-4, 0.1  # Of the error's norm over the result's.


def training(cell: Cell, kind: sides.Kind) -> list[Result]:
    work = TRAINING if kind is sides.GRUS else LSTM_TRAINING
    return list(_measure(work, str(cell), sides.training(cell, kind), cell.floor(True, kind.gates)))


def packed_training(cell: Cell) -> list[Result]:
    kind = sides.LSTMS
    floor = cell._replace(batch=sum(cell.lengths()) // cell.length).floor(True, kind.gates)
    return list(_measure(PACKED_LSTM_TRAINING, str(cell), sides.packed_training(cell, kind), floor))


def training_with_resets(cell: Cell, kind: sides.Kind) -> list[Result]:
    contestants, floor = sides.training_with_resets(cell, kind), cell.floor(True, kind.gates)
    return list(_measure(WITH_RESETS[kind], str(cell), contestants, floor))


@torch.inference_mode()
def inference(cell: Cell, names: set[str]) -> list[Result]:
    chosen = (side for side in sides.inference(cell) if side.name in {sides.TORCH, *names})
    return list(_measure(INFERENCE, str(cell), chosen, cell.floor(training=False)))


@torch.inference_mode()
def paper(size: int) -> list[Result]:
    batches = workload.batches(size, paper_step.VOCABULARY, None, CPU)
    tokens = sum(batch.tokens for batch in batches) / len(batches)
    floor = paper_step.step_flops(tokens, size) / 3 / peak_flops(CPU, torch.float32)
    return list(_measure(PAPER, f"batch {size}", sides.paper(batches), floor, len(batches)))


def _measure(
    work: str, case: str, contestants: Iterable[sides.Side], floor: float, repeats: int = 1
) -> Iterator[Result]:
    expected = None
    for side in contestants:
        call = side.prepare()
        timing.wait_for_idle_threads()
        start = time.perf_counter()
        output = call()[0]
        seconds = time.perf_counter() - start
        if seconds < timing.WARM_UP:
            seconds = timing.seconds(call)
            # Threads that wake on one core can stay there for a whole round, so there are two.
            timing.wait_for_idle_threads()
            seconds = min(seconds, timing.seconds(call))
        elif torch.is_inference_mode_enabled() or seconds < LONG_TRAINING_CALL:
            seconds = timing.sampled(call)
        del call  # Ends its threads.
        expected = output if expected is None else expected
        _check(side.name, case, output, expected)
        yield Result(work, case, side.name, side.variant, seconds / repeats, "s", floor)


def _check(side: str, case: str, output: Tensor, expected: Tensor) -> None:
    error = torch.dist(output.reshape_as(expected), expected) / expected.norm()
    if not error < (INT8_TOLERANCE if side in (sides.INT8, sides.TORCH_INT8) else TOLERANCE):
        raise AssertionError(f"{case}: {side} differs from torch by {error:.1e}")
