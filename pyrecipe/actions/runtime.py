"""Finds devices, and keeps our work and the caller's apart in torch's global state."""

import hashlib
import math
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from pyrecipe.errors import InputError


def find_device(name: str | torch.device) -> torch.device:
    """Returns the CPU or the accelerator that `name` means, if this machine has it."""
    try:
        device = torch.device(name)
    except (RuntimeError, TypeError):
        raise InputError(f"unknown device {name!r}; try cpu or cuda") from None
    if device.type == "cpu":
        return device
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    present = accelerator is not None and accelerator.type == device.type
    if not present or (device.index or 0) >= torch.accelerator.device_count():
        raise InputError(f"device {device} is not available here; see `pyrecipe doctor`")
    return device


def total_memory(device: torch.device) -> float:
    """Returns the device's memory in bytes, or infinity where that cannot be told."""
    if device.type == "cuda":
        return float(torch.cuda.get_device_properties(device).total_memory)
    if device.type == "cpu" and hasattr(os, "sysconf"):
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return math.inf


@contextmanager
def seeded(device: torch.device, *purpose: object) -> Iterator[None]:
    """Seeds torch from `purpose` during a block, and then restores the caller's random state.

    Each epoch is seeded afresh, so a checkpoint needs no generator state.
    """
    seed = int.from_bytes(hashlib.sha256(repr(purpose).encode()).digest()[:7])
    on_cpu = device.type == "cpu"
    with torch.random.fork_rng([] if on_cpu else [device], device_type=device.type):
        # Not torch.manual_seed, which would also reseed devices that are not restored.
        torch.default_generator.manual_seed(seed)
        if not on_cpu:
            state = torch.Generator(device).manual_seed(seed).get_state()
            torch.get_device_module(device).set_rng_state(state, device)
        yield


@contextmanager
def torch_defaults() -> Iterator[None]:
    """Suspends the caller's inference mode, autocast, and default type and device."""
    with ExitStack() as stack:
        stack.enter_context(torch.inference_mode(False))
        for device in "cpu", "cuda":
            if torch.is_autocast_enabled(device):
                stack.enter_context(torch.autocast(device, enabled=False))
        if torch.get_default_device().type != "cpu":  # Only then, as it slows every call.
            stack.enter_context(torch.device("cpu"))
        stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        yield
