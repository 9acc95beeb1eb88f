"""Training neither depends on the calling program's global state, nor changes it."""

import gc
import os
import warnings
from contextlib import contextmanager

import pytest
import torch


@contextmanager
def default_dtype(dtype):
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


MODES = {
    "no_grad": torch.no_grad,
    "inference_mode": torch.inference_mode,
    "autocast": lambda: torch.autocast("cpu"),
    "float64": lambda: default_dtype(torch.float64),
    "bfloat16": lambda: default_dtype(torch.bfloat16),
    "another device": lambda: torch.device("meta"),
}


def global_state():
    modes = torch.is_grad_enabled(), torch.is_inference_mode_enabled()
    defaults = torch.get_default_dtype(), torch.get_default_device(), torch.get_num_threads()
    python = gc.get_threshold(), gc.get_freeze_count(), dict(os.environ), list(warnings.filters)
    return modes, defaults, python, torch.is_autocast_enabled("cpu"), torch.get_rng_state().tolist()


@pytest.mark.parametrize("mode", MODES)
def test_any_mode_gives_the_same_model_and_is_left_as_it_was(trainer, sentences, mode):
    expected = trainer().fit(sentences)
    with MODES[mode]():
        before = global_state()
        model = trainer().fit(sentences)
        assert global_state() == before
    torch.testing.assert_close(model.state_dict(), expected.state_dict(), rtol=0, atol=0)
