"""Training steps as CUDA graphs: with fast kernels, launching them would take most of the time."""

from typing import NamedTuple

import torch
from torch import Tensor

from pyrecipe.actions.corpus import Capacity, Lesson
from pyrecipe.actions.step import Step


def shared_capacity(needed: Capacity) -> Capacity:
    """Rounds up so that a few graphs serve every batch.

    Spare tokens cost work, so there are under an eighth more. Spare steps cost next to nothing.
    """
    unit = max(32, 1 << max(needed.tokens.bit_length() - 4, 0))
    return Capacity(-(-needed.tokens // unit) * unit, max(64, 1 << (needed.steps - 1).bit_length()))


class _Graph(NamedTuple):
    graph: torch.cuda.CUDAGraph
    lesson: Lesson
    loss: Tensor


class Replay:
    """Takes `step`, directly the first time for each size of batch and from a graph afterwards."""

    def __init__(self, step: Step) -> None:
        self.step = step
        self.graphs: dict[tuple[torch.Size, ...], _Graph] = {}
        self.stream = torch.cuda.Stream(step.device)
        # The graphs can share memory: all that outlives a replay is its loss, which they keep.
        self.pool = torch.cuda.graph_pool_handle()

    def __call__(self, lesson: Lesson) -> Tensor:
        """The loss, which the next call may overwrite."""
        with torch.cuda.device(self.step.device):
            known = self.graphs.get(_shapes(lesson))
            if known is None:
                return self._take_and_capture(lesson.to(self.step.device))
            for buffer, tensor in zip(known.lesson.tensors(), lesson.tensors(), strict=True):
                # From pinned memory, so that the host cuts the next batch while this one runs.
                buffer.copy_(tensor.pin_memory(), non_blocking=True)
            known.graph.replay()
            return known.loss

    def _take_and_capture(self, lesson: Lesson) -> Tensor:
        # The real step does what a capture cannot: it makes the optimizer's state and cuBLAS's
        # workspace for this stream, compiles the loss, and runs the kernels' first-use checks.
        self.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self.stream):
            loss = self.step(lesson)
        torch.cuda.current_stream().wait_stream(self.stream)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self.pool, self.stream):
            replayed_loss = self.step(lesson)
        self.graphs[_shapes(lesson)] = _Graph(graph, lesson, replayed_loss)
        return loss


def _shapes(lesson: Lesson) -> tuple[torch.Size, ...]:
    return tuple(tensor.shape for tensor in lesson.tensors())
