"""Replays training steps as CUDA graphs, since launching their kernels takes most of the time."""

import gc
from typing import NamedTuple

import torch
from torch import Tensor

from pyrecipe.actions.data.batch import Capacity
from pyrecipe.actions.training.dataset import Dataset
from pyrecipe.actions.training.reporting import Note
from pyrecipe.actions.training.step import TrainStep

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


def shared_capacity(needed: Capacity) -> Capacity:
    """Rounds a batch's buffer sizes up, so that a few graphs serve every batch.

    Spare tokens cost work, so there are under an eighth more. Spare steps cost next to nothing.
    """
    unit = max(32, 1 << max(needed.tokens.bit_length() - 4, 0))
    return Capacity(-(-needed.tokens // unit) * unit, max(64, 1 << (needed.steps - 1).bit_length()))


class _Graph(NamedTuple):
    graph: torch.cuda.CUDAGraph
    sentences: Tensor
    loss: Tensor


class GraphedStep:
    """Takes `step`, directly the first time for each size of batch and from a graph afterwards.

    The graph also cuts the batch, from a copy of `data` on the device.
    """

    def __init__(self, step: TrainStep, data: Dataset) -> None:
        self.step, self.on_host, self.on_device = step, data, data.to(step.device)
        self.graphs: dict[tuple[int, Capacity], _Graph] = {}
        self.stream = torch.cuda.Stream(step.device)
        # The graphs can share memory: all that outlives a replay is its loss, which they keep.
        self.pool = torch.cuda.graph_pool_handle()

    def __call__(self, sentences: Tensor) -> Tensor:
        """Takes a step on these indices, which are on the host. The next call reuses the loss."""
        capacity = shared_capacity(self.on_host.corpus.capacity(sentences))
        with torch.cuda.device(self.step.device):
            known = self.graphs.get((len(sentences), capacity))
            if known is None:
                return self._take_and_capture(sentences.to(self.step.device, copy=True), capacity)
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
        graph = torch.cuda.CUDAGraph()
        gc.collect()  # An earlier run's graph, if freed during the capture, would spoil it.
        with torch.cuda.graph(graph, self.pool, self.stream):
            replayed_loss = self._take(sentences, capacity)
        self.graphs[len(sentences), capacity] = _Graph(graph, sentences, replayed_loss)
        return loss
