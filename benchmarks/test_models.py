"""A training step of whole models, untouched and under `accelerate()`."""

from collections import defaultdict
from contextlib import nullcontext
from statistics import median

import pytest
import torch

from benchmarks.grid.timing import seconds
from benchmarks.models import MODELS, TrainingStep
from benchmarks.results import OURS, WHOLE_MODELS, Result
from pyrecipe.nn import accelerate

SIDES = {OURS: accelerate, "untouched": nullcontext}
ROUNDS = 7


def checked_steps(kind: type[torch.nn.Module]) -> dict[str, TrainingStep]:
    """Returns each side's step, once their first gradients and their first three losses agree."""
    steps, found = {}, []
    for side, context in SIDES.items():
        with context():
            step = steps[side] = TrainingStep(kind)
            first = step()
            gradients = [p.grad.to_dense() for p in step.model.parameters() if p.requires_grad]
            found.append([first, step(), step(), *gradients])
    for ours, theirs in zip(*found, strict=True):
        assert (ours - theirs).abs().max() <= 1e-3 * theirs.abs().max()
    return steps


@pytest.mark.filterwarnings("ignore:Sparse invariant checks")
@pytest.mark.parametrize("kind", MODELS)
def test_training_step(record, device, kind):
    if device.type != "cpu":
        pytest.skip("accelerate() serves only the CPU")
    steps, times = checked_steps(kind), defaultdict(list)
    for _ in range(ROUNDS):  # The sides take turns, since a shared machine's speed drifts.
        for side, context in SIDES.items():
            with context():
                times[side].append(seconds(steps[side]))
    for side in SIDES:
        record(Result(WHOLE_MODELS, kind.case, side, "", median(times[side]), "s"))
