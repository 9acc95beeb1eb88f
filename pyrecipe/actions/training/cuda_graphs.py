"""Replays training steps as CUDA graphs, since launching their kernels takes most of the time."""

import gc
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import torch
from torch import Tensor

from pyrecipe.actions.data.batch import Capacity
from pyrecipe.actions.training.dataset import Dataset
from pyrecipe.actions.training.reporting import Note
from pyrecipe.actions.training.step import TrainStep
from pyrecipe.errors import KernelFallback
from pyrecipe.nn import GRU
from pyrecipe.ops.cuda.rule import GENERAL, REFERENCE

# Of the GPU's free memory. Gradients, the optimizer's state and the graphs are still to come.
_SHARE_FOR_DATA = 0.25


def fits_on_gpu(data: Dataset, device: torch.device, note: Note) -> bool:
    """Whether the GPU has ample room for `data`, which a graph needs there."""
    cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    free = torch.cuda.mem_get_info(device)[0] + cached
    if data.nbytes <= _SHARE_FOR_DATA * free:
        return True
    note(
        f"the data takes {data.nbytes / 1e6:,.0f} MB and {device} has {free / 1e6:,.0f} MB free, "
        "so it stays on the host, and steps run without CUDA graphs"
    )
    return False


def shared_capacity(needed: Capacity, launches_each_step: bool = False) -> Capacity:
    """Rounds a batch's buffer sizes up, so that a few graphs serve every batch.

    Spare tokens cost work, so there are under an eighth more. Spare steps cost next to nothing,
    unless a layer launches kernels for each.
    """
    tokens = _rounded_up(needed.tokens, 32)
    if launches_each_step:
        return Capacity(tokens, _rounded_up(needed.steps, 8))
    return Capacity(tokens, max(64, 1 << (needed.steps - 1).bit_length()))


def _rounded_up(count: int, least_unit: int) -> int:
    unit = max(least_unit, 1 << max(count.bit_length() - 4, 0))
    return -(-count // unit) * unit


class _Graph(NamedTuple):
    graph: torch.cuda.CUDAGraph
    sentences: Tensor
    loss: Tensor


class GraphedStep:
    """Takes `step`, directly the first time for each size of batch and from a graph afterwards.

    The graph also cuts the batch, from a copy of `data` on the device. If a graph cannot be
    captured, this warns once and takes all later steps directly.
    """

    def __init__(self, step: TrainStep, data: Dataset) -> None:
        self.step, self.on_host, self.on_device = step, data, data.to(step.device)
        self.graphs: dict[tuple[int, Capacity], _Graph] = {}
        self.uses_graphs = True
        self.general_sizes: set[int] = set()  # Of the batches that took the general path.
        self.stream = torch.cuda.Stream(step.device)
        # The graphs can share memory: all that outlives a replay is its loss, which they keep.
        self.pool = torch.cuda.graph_pool_handle()

    def __call__(self, sentences: Tensor) -> Tensor:
        """Takes a step on these indices, which are on the host. The next call reuses the loss."""
        needed, device = self.on_host.corpus.capacity(sentences), self.step.device
        capacity = shared_capacity(needed, len(sentences) in self.general_sizes)
        with torch.cuda.device(device):
            if not self.uses_graphs:
                # With a graph's spare tokens, so that dropout draws the same numbers either way.
                return self._take(sentences.to(device), capacity._replace(steps=needed.steps))
            known = self.graphs.get((len(sentences), capacity))
            if known is None:
                return self._take_and_capture(sentences.to(device, copy=True), capacity)
            # From pinned memory, so that the host need not wait for the step before.
            known.sentences.copy_(sentences.pin_memory(), non_blocking=True)
            known.graph.replay()
            return known.loss

    def _take(self, sentences: Tensor, capacity: Capacity) -> Tensor:
        return self.step(self.on_device.batch(sentences, capacity, len(sentences)))

    def _take_and_capture(self, sentences: Tensor, capacity: Capacity) -> Tensor:
        # The real step does what a capture cannot: it makes the optimizer's state and cuBLAS's
        # workspace for this stream, compiles the loss, and runs the kernels' first-use checks.
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            loss = self._take(sentences, capacity)
        torch.cuda.current_stream().wait_stream(self.stream)
        paths = {each.last_path for each in self.step.network.modules() if isinstance(each, GRU)}
        if REFERENCE in paths:
            self._stop_using_graphs("the reference GRU reads each batch's sizes on the host")
        elif GENERAL in paths and len(sentences) not in self.general_sizes:
            self.general_sizes.add(len(sentences))  # Its graphs will have fewer spare steps.
        else:
            self._capture(sentences, capacity)
        return loss

    def _capture(self, sentences: Tensor, capacity: Capacity) -> None:
        graph = torch.cuda.CUDAGraph()
        gc.collect()  # An earlier run's graph, if freed during the capture, would spoil it.
        try:
            with _capturing(graph, self.pool, self.stream):
                loss = self._take(sentences, capacity)
        except Exception as error:  # The same step has just run, so the capture is at fault.
            first = error.__context__ or error  # Ending a spoiled capture raises a vaguer error.
            self._stop_using_graphs(str(first).strip().partition("\n")[0])
        else:
            self.graphs[len(sentences), capacity] = _Graph(graph, sentences, loss)

    def _stop_using_graphs(self, cause: str) -> None:
        self.uses_graphs = False
        torch.cuda.synchronize()  # The last replay may still be running.
        self.graphs.clear()
        self.step.optimizer.zero_grad()  # A capture's gradients were never computed.
        message = f"training goes on without CUDA graphs, since none can be captured: {cause}"
        warnings.warn(KernelFallback(message), stacklevel=1)


@contextmanager
def _capturing(graph: torch.cuda.CUDAGraph, pool: Any, stream: torch.cuda.Stream) -> Iterator[None]:
    """Captures as `torch.cuda.graph` does, but cleans up after a capture that CUDA refuses.

    Torch then leaves its stream current, its allocator serving the graph's pool and, in some
    releases, its random generator refusing to draw outside a capture.
    """
    index = torch.cuda.current_device()
    generator = torch.cuda.default_generators[index]
    unspoiled = generator.clone_state()
    try:
        with torch.cuda.stream(stream), torch.cuda.graph(graph, pool, stream):
            yield
    except Exception:
        graph.reset()
        generator.graphsafe_set_state(unspoiled)
        with suppress(RuntimeError):  # The first call raises if torch has done both.
            torch._C._cuda_endAllocateToPool(index, pool)
            torch._C._cuda_releasePool(index, pool)
        raise
