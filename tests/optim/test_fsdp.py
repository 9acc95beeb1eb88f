"""The optimizer and clipping on FSDP2's sharded tensors, in two processes on gloo."""

from pathlib import Path

import pytest

from tests.actions.training.test_distributed import torchrun


@pytest.mark.slow
def test_a_sharded_model_trains_as_a_whole_one_does():
    torchrun(2, Path(__file__).with_name("fsdp_worker.py"))
