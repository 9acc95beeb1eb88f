"""Times every path that can run a dense layer, and cuDNN, on the shapes that set the rule.

It goes on from the figures that the folder already has, and Ctrl-C ends it cleanly.
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path

import torch
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence

from benchmarks.floors import finish
from benchmarks.gpu.exclusion import exclude
from benchmarks.gpu.figures import (
    AUTO,
    CUDNN,
    CUDNN_PADDED,
    HEADLINE,
    Figure,
    Shape,
    read_figures,
    shapes,
)
from benchmarks.variants import as_graph
from pyrecipe.nn import GRU
from pyrecipe.ops import devices
from pyrecipe.ops.cuda import launch, paths
from pyrecipe.ops.cuda.rule import KERNEL_PATHS

ROUNDS, ROUND_SECONDS = 3, 0.004


def seconds(call: Callable[[], object], device: torch.device) -> float:
    """Returns the time of one of many calls in a row, as the median of some rounds."""

    def mean_of(count: int) -> float:
        finish(device)
        start = time.perf_counter()
        for _ in range(count):
            call()
        finish(device)
        return (time.perf_counter() - start) / count

    call()
    count = 1 + int(ROUND_SECONDS / mean_of(1))
    return statistics.median(mean_of(count) for _ in range(ROUNDS))


def plan_of(shape: Shape, path: str, device: torch.device) -> launch.Plan | None:
    if path not in KERNEL_PATHS or not devices.on_gpu(torch.empty(0, device=device)):
        return None
    format = paths.format_of(device, getattr(torch, shape.dtype))
    return launch.plan(device, path, format, shape.hidden, shape.batch, shape.directions)


def prepare(shape: Shape, side: str, device: torch.device) -> tuple[torch.nn.GRU, Callable]:
    """Returns a side's layer, and a call of it. All sides get the same weights and input."""
    torch.manual_seed(0)
    place = {"device": device, "dtype": getattr(torch, shape.dtype)}
    kind = torch.nn.GRU if side in (CUDNN, CUDNN_PADDED) else GRU
    layer = kind(shape.hidden, shape.hidden, bidirectional=shape.directions == 2, **place)
    layer.train(shape.training)
    if kind is GRU:
        layer.cuda_path = side
    leaf, sizes = torch.randn(shape.steps, shape.batch, shape.hidden, **place), None
    if shape.packed and side != CUDNN_PADDED:
        lengths = torch.linspace(shape.steps, shape.steps / 4, shape.batch).ceil().long()
        leaf, sizes, *_ = pack_padded_sequence(leaf, lengths)
    d_output = torch.randn(*leaf.shape[:-1], shape.directions * shape.hidden, **place)
    leaves = [leaf.requires_grad_(shape.training), *layer.parameters()]

    def call() -> object:
        with torch.set_grad_enabled(shape.training):
            output = layer(leaf)[0] if sizes is None else layer(PackedSequence(leaf, sizes))[0].data
        return torch.autograd.grad(output, leaves, d_output) if shape.training else output

    return layer, call


def measure(figure: Figure, device: torch.device) -> Figure | None:
    """Fills in a figure. Returns None if its path cannot run its shape."""
    shape, side, graphed = figure[:3]
    if side in KERNEL_PATHS and plan_of(shape, side, device) is None:
        return None
    layer, call = prepare(shape, side, device)
    taken = seconds(as_graph(call) if graphed else call, device)
    path = getattr(layer, "last_path", CUDNN)
    if side in KERNEL_PATHS and path != side:
        raise RuntimeError(f"the {side} path failed its check at first use")
    if plan := plan_of(shape, path, device):
        fields = "rounds", "weights_on_chip", "blocks"
        figure = figure._replace(**{name: getattr(plan, name) for name in fields})
    return figure._replace(seconds=taken, path=path)


def wanted(shape: Shape, device: torch.device) -> Iterator[tuple[str, bool]]:
    """Yields each side, with and without a graph. The rule's choice is last, so that a fault is
    put down to its path."""
    # Padding would change the results of the second direction.
    peers = [CUDNN, CUDNN_PADDED] if shape.packed and shape.directions == 1 else [CUDNN]
    return product([*peers, *KERNEL_PATHS, AUTO], [False, True][: 1 + (device.type == "cuda")])


def sweep(chosen: list[Shape], folder: Path, device: torch.device) -> Iterator[Shape]:
    """Yields each shape once it is timed. An error ends it, since it may have spoiled the process.

    A path that has failed is left out from then on, or only its graphs if it failed in one.
    """
    earlier = read_figures(folder)
    done = {figure[:3] for figure in earlier}
    failed = [figure for figure in earlier if figure.error]
    exclude({figure.side for figure in failed if not figure.graphed}.intersection(KERNEL_PATHS))
    without_graphs = {figure.side for figure in failed if figure.graphed}
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
    for shape in chosen:
        for side, graphed in wanted(shape, device):
            if (shape, side, graphed) in done or (graphed and side in without_graphs):
                continue
            blank = partial(Figure, shape, side, graphed, device=name)
            try:
                figure = measure(blank(), device)
            except torch.OutOfMemoryError:
                continue  # It says nothing of the path.
            except Exception as error:
                blank(error=str(error).strip().partition("\n")[0] or repr(error)).append_to(folder)
                raise
            if figure:
                figure.append_to(folder)
        yield shape


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the raw figures")
    parser.add_argument("--headline", action="store_true", help="time three layers only")
    parser.add_argument("--device", type=torch.device, default="cuda:0")
    options = parser.parse_args(arguments)
    options.folder.mkdir(parents=True, exist_ok=True)
    chosen, count = HEADLINE if options.headline else shapes(), 0
    with suppress(KeyboardInterrupt):
        for _ in sweep(chosen, options.folder, options.device):
            count += 1
    print(f"{count} of {len(chosen)} shapes timed")


if __name__ == "__main__":
    main()
