"""Chooses the path for a call: the first by the rule that passes its check, or a forced one."""

import os
from collections.abc import Iterator
from functools import lru_cache, partial

import torch

from pyrecipe.ops.cuda import first_use, launch, runtime, updates
from pyrecipe.ops.cuda.gru_trial import gru_trial, ids_trial
from pyrecipe.ops.cuda.rule import CUDNN, GENERAL, KERNEL_PATHS, REFERENCE, Call, Fit, rank_paths

PATH_VARIABLE = "PYRECIPE_CUDA_PATH"
AUTO = "auto"
_CHOICES = AUTO, CUDNN, *KERNEL_PATHS, REFERENCE
_GENERAL_TRIAL_UNITS, _MOST_TRIAL_BATCH = 200, 512


def format_of(device: torch.device, dtype: torch.dtype) -> str:
    """Names the format in which a layer multiplies. float32 follows the setting of cuDNN's RNNs."""
    if dtype != torch.float32:
        return runtime.FORMATS[dtype]
    is_allowed = torch.backends.cudnn.rnn.fp32_precision == "tf32"  # type: ignore[attr-defined]
    return "tf32" if is_allowed and runtime.capability(device) >= 80 else "float32"


def requested(path: str = AUTO) -> str:
    """Returns `path`, or if that is "auto" what the environment asks for."""
    name, source = path, "cuda_path"
    if path == AUTO:
        name, source = os.environ.get(PATH_VARIABLE, "").lower() or AUTO, PATH_VARIABLE
    if name not in _CHOICES:
        raise ValueError(f"{source} must be one of {', '.join(_CHOICES)}, not {name!r}")
    return name


@lru_cache(maxsize=4096)
def choose(device: torch.device, call: Call, wanted: str = AUTO) -> str:
    """Returns the path to take. One that is `wanted` must suit the call, but may fail its check."""
    if wanted == REFERENCE:
        return wanted
    if wanted != AUTO and (wanted == CUDNN or first_use.has_kernels(device)):
        if wanted not in _ranked(device, call):
            raise RuntimeError(
                f"the {wanted} path was asked for, but cannot run {call.hidden} units and "
                f"{call.batch} sequences in {call.format} with this input and weights on {device}"
            )
        if _works(device, call, wanted):
            return wanted
    return next(working_paths(device, call), REFERENCE)


def working_paths(device: torch.device, call: Call) -> Iterator[str]:
    """Yields the paths that can run `call`, in the rule's order, and checks each as it comes."""
    return (path for path in _ranked(device, call) if _works(device, call, path))


def has_general_path(device: torch.device, dtype: torch.dtype, takes_ids: bool) -> bool:
    """Whether the path that takes any shape works, so that the operator always has one."""
    if not first_use.has_kernels(device):
        return False
    return _works(
        device, Call(format_of(device, dtype), 20, 20, 0, 2, takes_ids=takes_ids), GENERAL
    )


def plan_for(device: torch.device, call: Call, path: str) -> launch.Plan | None:
    return launch.plan(device, path, call.format, call.hidden, call.batch, call.directions)


def _ranked(device: torch.device, call: Call) -> list[str]:
    fits = {}
    for path in KERNEL_PATHS if first_use.has_kernels(device) else ():
        try:
            plan = plan_for(device, call, path)
        except RuntimeError as error:  # The driver could not load the kernel.
            first_use.note_failure(device, _kernel_name(call, path), f"fails ({error})")
            continue
        if plan is not None:
            fits[path] = Fit(plan.weights_on_chip, plan.rounds)
    return rank_paths(call, runtime.capability(device), fits)


def _kernel_name(call: Call, path: str) -> str:
    return f"{path} {call.format} GRU"


def _works(device: torch.device, call: Call, path: str) -> bool:
    if path == CUDNN:
        return True
    dtype = getattr(torch, call.format, torch.float32)
    if call.takes_ids and not updates.work_on(device, dtype):  # It sums the table's gradient.
        return False
    tried, plan = _what_to_try(device, call, path)
    sizes = tried.hidden, tried.batch, tried.directions
    # Batches of a like size count as one, since a data set's last batch may have any size.
    variant = plan.variant, tried.hidden, tried.directions, ((tried.batch - 1) // 8).bit_length()
    name, tolerance = _kernel_name(call, path), first_use.TOLERANCES[call.format]
    return all(
        first_use.passes(
            device, name, partial(trial, device, dtype, plan, *sizes), tolerance, (trial, variant)
        )
        for trial in ((gru_trial, ids_trial) if call.takes_ids else (gru_trial,))
    )


def _what_to_try(device: torch.device, call: Call, path: str) -> tuple[Call, launch.Plan]:
    """Returns `call` and its plan, or a smaller one that runs the same variant of the kernels."""
    hidden = min(call.hidden, _GENERAL_TRIAL_UNITS) if path == GENERAL else call.hidden
    smaller = call._replace(hidden=hidden, batch=min(call.batch, _MOST_TRIAL_BATCH))
    plans: list[launch.Plan] = [plan_for(device, each, path) for each in (smaller, call)]
    return (smaller, plans[0]) if plans[0].variant == plans[1].variant else (call, plans[1])
