"""A whole training step of the paper's model: forward, loss, backward and update."""

import sys
from functools import partial

import pytest

from benchmarks.paper_step import GATHER, ONE_HOT, STEP_WORK, VOCABULARY, step_flops, training_step
from benchmarks.peak_memory import peak_memory
from benchmarks.results import OURS, Result
from benchmarks.variants import variants
from benchmarks.workload import batches

SIDES = {OURS: [], ONE_HOT: ["padded"], GATHER: []}
each_batch = pytest.mark.parametrize("size", [8, 64, 256])


@pytest.fixture
def time_steps(timer, variant, corpus, device):
    def time(work, case, size, optimizer="RMSprop", vocabulary=VOCABULARY):
        step = training_step(variant, optimizer, vocabulary, device)
        chosen = batches(size, vocabulary, corpus, device)
        flops = step_flops(sum(batch.tokens for batch in chosen) / len(chosen), size)
        timer(work, case, [partial(step, batch) for batch in chosen], flops)

    return time


@each_batch
@pytest.mark.sides(SIDES, with_tf32=True)
def test_step(time_steps, size):
    time_steps(STEP_WORK, f"batch {size}", size)


@each_batch
@pytest.mark.sides(SIDES, with_tf32=True)
def test_step_with_adamw(time_steps, size):
    time_steps("Training step with the default layers and AdamW", f"batch {size}", size, "AdamW")


@pytest.mark.parametrize("vocabulary", [VOCABULARY, 80_000])
@pytest.mark.parametrize("size", [8, 64])
@pytest.mark.sides({OURS: []})
def test_vocabulary(time_steps, size, vocabulary):
    case = f"batch {size}, {vocabulary:,} words"
    time_steps("Training step by vocabulary", case, size, vocabulary=vocabulary)


@pytest.mark.parametrize("side", SIDES)
@each_batch
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_peak_memory(record, corpus, device, side, size):
    variant = variants(device, {side: []})[0]
    peak = peak_memory(variant, size, corpus, device)
    record(Result(f"Peak memory ({variant.precision})", f"batch {size}", side, "", peak, "bytes"))
