"""The rule that ranks the ways to run a GRU on a GPU, from the device and the shapes alone.

Its limits are estimates, not measurements. So cuDNN comes first unless ours should win by far.
`benchmarks/gpu_check` times every path on the shapes that would set them.
"""

from typing import NamedTuple

CUDNN, BLOCK, PERSISTENT, GENERAL, REFERENCE = (
    "cudnn",
    "block",
    "persistent",
    "general",
    "reference",
)
KERNEL_PATHS = BLOCK, PERSISTENT, GENERAL

# With fewer steps the host's time decides, and ours is not known to be shorter.
_FEWEST_STEPS = 16
# Up to these sizes torch gives unpacked input to cuDNN's own persistent kernel, by `needs_grad`.
_CUDNN_PERSISTENT_UNITS = {False: 192, True: 128}
# Each block of the persistent path reads the whole batch's state, so its lead shrinks with that.
_MOST_PERSISTENT_BATCH = 32
_MOST_PERSISTENT_ROUNDS = 2  # With more, a library product is the faster.


class Call(NamedTuple):
    """What the choice of a path goes by."""

    format: str  # "float32", "tf32", "float16" or "bfloat16"
    hidden: int
    batch: int
    steps: int
    directions: int
    is_packed: bool = False
    takes_ids: bool = False
    needs_grad: bool = True
    suits_cudnn: bool = False


class Fit(NamedTuple):
    """How one of our paths would run a call on a GPU."""

    weights_on_chip: bool
    rounds: int  # The products that a multiprocessor takes one after another in a step.


def rank_paths(call: Call, capability: int, fits: dict[str, Fit]) -> list[str]:
    """Returns the paths that can run `call`, the likely fastest first.

    `fits` has those of our paths that can, on a GPU of this compute capability.
    """
    ours = [path for path in KERNEL_PATHS if path in fits]
    if PERSISTENT in fits and fits[PERSISTENT].rounds > _MOST_PERSISTENT_ROUNDS:
        ours.sort(key=PERSISTENT.__eq__)
    if not call.suits_cudnn:
        return ours
    ahead = [path for path in ours if _beats_cudnn(path, fits[path], call, capability)]
    return [*ahead, CUDNN, *(path for path in ours if path not in ahead)]


def _beats_cudnn(path: str, fit: Fit, call: Call, capability: int) -> bool:
    has_tensor_cores = call.format == "float16" or (call.format != "float32" and capability >= 80)
    cudnn_persists = not call.is_packed and call.hidden <= _CUDNN_PERSISTENT_UNITS[call.needs_grad]
    if path == GENERAL or cudnn_persists or not has_tensor_cores or call.steps < _FEWEST_STEPS:
        return False
    is_small_batch = path == BLOCK or call.batch <= _MOST_PERSISTENT_BATCH
    return is_small_batch and fit.weights_on_chip and fit.rounds == 1
