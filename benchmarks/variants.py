"""The ways in which a side may run. Each is timed, and the side counts with its best."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product

import torch

# What a table compares like with like, and the types that count as it.
PRECISIONS = {
    "cpu": {"float32": [torch.float32]},
    "cuda": {"float32": [torch.float32], "16 bits": [torch.float16, torch.bfloat16]},
}
# On a GPU "float32" has torch's default settings, in which cuDNN has TF32 and torch.mm has not.
TF32 = "TF32"  # float32, with TF32 in torch.mm too.


@dataclass(frozen=True)
class Variant:
    side: str
    precision: str
    dtype: torch.dtype
    option: str = ""  # Or "padded".
    graphed: bool = False

    @property
    def name(self) -> str:
        dtype = str(self.dtype).removeprefix("torch.") * (self.dtype != torch.float32)
        return ", ".join(filter(None, [dtype, self.option, "graph" * self.graphed]))

    def __str__(self) -> str:
        return f"{self.side} {self.precision} {self.name}".strip()


def variants(
    device: torch.device, options_by_side: dict[str, list[str]], with_tf32: bool = False
) -> list[Variant]:
    """The options are for a GPU. On a CPU, padding only adds work and there are no launches."""
    on_gpu = device.type == "cuda"
    precisions = PRECISIONS[device.type] | ({TF32: [torch.float32]} if on_gpu and with_tf32 else {})
    return [
        Variant(side, precision, dtype, option, graphed)
        for precision, dtypes in precisions.items()
        for side, options in options_by_side.items()
        for dtype, option, graphed in product(
            dtypes, ["", *options * on_gpu], [False, True][: 1 + on_gpu]
        )
    ]


@contextmanager
def tf32_matmul(enabled: bool) -> Iterator[None]:
    """Lets torch.mm use TF32 on a GPU during a block, or not."""
    matmul = torch.backends.cuda.matmul
    before, matmul.allow_tf32 = matmul.allow_tf32, enabled
    try:
        yield
    finally:
        matmul.allow_tf32 = before


def as_graph(call: Callable[[], object]) -> Callable[[], None]:
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(2):
            call()
    gc.disable()  # Collecting an earlier graph during the capture would spoil it.
    try:
        with torch.cuda.graph(graph, stream=stream):
            call()
    finally:
        gc.enable()
    return graph.replay
