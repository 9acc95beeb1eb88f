"""A whole training step of the paper's model: forward, loss, backward and update."""

import sys

import pytest

from benchmarks.paper_step import GATHER, ONE_HOT, VOCABULARY, step_flops, training_step
from benchmarks.peak_memory import peak_memory
from benchmarks.results import OURS, Entry, Result
from benchmarks.workload import batches

each_side = pytest.mark.parametrize("side", [OURS, ONE_HOT, GATHER])
each_batch = pytest.mark.parametrize("size", [8, 64, 256])


@pytest.fixture
def time_steps(timer, corpus, device):
    def time(entry, optimizer, size, vocabulary=VOCABULARY):
        step = training_step(entry.side, optimizer, vocabulary, device)
        work = batches(size, vocabulary, corpus, device)
        flops = step_flops(sum(batch.tokens for batch in work) / len(work), size)
        timer(entry, lambda: list(map(step, work)), len(work), flops)

    return time


@each_side
@each_batch
@pytest.mark.parametrize(
    ("optimizer", "title"),
    [("RMSprop", "sparse=True and RMSprop"), ("AdamW", "the default layers and fused AdamW")],
)
def test_step(time_steps, side, size, optimizer, title):
    time_steps(Entry(f"Training step, {title}", f"batch {size}", side), optimizer, size)


@pytest.mark.parametrize("vocabulary", [VOCABULARY, 80_000])
@pytest.mark.parametrize("size", [8, 64])
def test_vocabulary(time_steps, size, vocabulary):
    entry = Entry("Training step by vocabulary", f"batch {size}, {vocabulary:,} words", OURS)
    time_steps(entry, "RMSprop", size, vocabulary)


@each_side
@each_batch
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_peak_memory(record, corpus, device, side, size):
    entry = Entry("Peak memory of training", f"batch {size}", side)
    record(Result(entry, peak_memory(side, size, corpus, device), "bytes"))
