"""Data-parallel training: the process group that torchrun started, or this process alone."""

import atexit
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar, cast

import safetensors.torch
import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.futures import Future
from torch.nn.functional import pad
from torch.nn.parallel import DistributedDataParallel

from pyrecipe.actions.runtime import find_device
from pyrecipe.actions.training.checkpoint import flatten, restore
from pyrecipe.errors import PyrecipeError
from pyrecipe.ops.sparse import sparse_gradient

T = TypeVar("T")

# One process may wait while another reads a whole corpus. One that dies is noticed at once.
_TIMEOUT = timedelta(days=1)


class ProcessGroup:
    """Collective operations that also carry errors. Rank 0 is the main process.

    Every process must make the same calls in the same order. Each call begins by gathering a flag
    that says whether a process has failed. One that fails inside `shared_errors` sends that flag
    once, and so answers whichever call the others have reached: they raise, and none waits.
    """

    def __init__(self) -> None:
        self.rank, self.size = _join()
        self.is_main = self.rank == 0
        self._host = _group("gloo") if self.size > 1 else None

    def find_device(self, name: str | torch.device) -> torch.device:
        """Returns this process's device. Among several processes, "cuda" means a GPU for each."""
        device = find_device(name)
        if self.size > 1 and device.type == "cuda":
            if device.index is None and "LOCAL_RANK" in os.environ:
                device = find_device(f"cuda:{os.environ['LOCAL_RANK']}")
            if device.index is not None:
                torch.cuda.set_device(device)
        return device

    @contextmanager
    def shared_errors(self) -> Iterator[None]:
        """Makes an error in one process's block raise in every process.

        The errors get `is_shared`, so that a caller can leave it to one process to report them.
        """
        try:
            yield
            self.barrier()
        except Exception as error:
            if self.size > 1 and not hasattr(error, "is_shared"):
                self._exchange(0, str(error) or type(error).__name__)
                vars(error)["is_shared"] = True
            raise

    @contextmanager
    def lockstep(self) -> Iterator[None]:
        """Marks a block that uses torch's own collectives, as DistributedDataParallel does.

        Those carry no flag, so an error here is not sent. The others notice the process's end.
        """
        self.barrier()
        try:
            yield
        except Exception as error:
            vars(error).setdefault("is_shared", False)
            raise

    def barrier(self) -> None:
        """Waits for every process."""
        self.all_gather(0)

    def all_gather(self, value: float) -> list[float]:
        """Returns the `value` of each process."""
        if self.size == 1:
            return [value]
        values, failure = self._exchange(value)
        if failure is not None:
            error = PyrecipeError(failure)
            vars(error)["is_shared"] = True
            raise error
        return values

    def broadcast(self, value: T) -> T:
        """Returns the main process's `value`, which may be whatever a checkpoint can hold."""
        if self.size == 1:
            return value
        tensors: dict[str, Tensor] = {}
        flat = json.dumps(flatten(value if self.is_main else None, tensors)).encode()
        parts = flat, safetensors.torch.save(tensors)
        self.barrier()
        flat, content = (self._broadcast_bytes(part, source=0) for part in parts)
        return cast(T, restore(json.loads(flat), safetensors.torch.load(content)))

    def parallelize(self, network: nn.Module) -> nn.Module:
        """Wraps `network`, so that its backward pass sums the gradients of all processes."""
        if self.size == 1:
            return network
        with self.lockstep():
            group = _group("nccl") if next(network.parameters()).is_cuda else self._host
            parallel = DistributedDataParallel(network, process_group=group)
        parallel.register_comm_hook(None, lambda _, bucket: self._sum(bucket.buffer(), group))
        return parallel

    def _sum(self, gradient: Tensor, group: Any) -> Future[Tensor]:
        if not gradient.is_sparse:
            work = dist.all_reduce(gradient, group=group, async_op=True)
            return cast(Future[Tensor], work.get_future().then(lambda done: done.value()[0]))
        result = Future[Tensor](devices=[gradient.device] if gradient.is_cuda else None)
        result.set_result(self._sum_sparse(gradient, group))
        return result

    def _sum_sparse(self, gradient: Tensor, group: Any) -> Tensor:
        """Sums sparse gradients by listing all of their rows, since NCCL cannot reduce them."""
        counts = list(map(int, self.all_gather(gradient._nnz())))

        def listed(rows: Tensor) -> Tensor:
            parts = self._gather(pad(rows, (0, 0, 0, max(counts) - len(rows))), group)
            return torch.cat([part[:count] for part, count in zip(parts, counts, strict=True)])

        indices, values = listed(gradient._indices().t()).t(), listed(gradient._values())
        return sparse_gradient(indices, values, gradient.shape)

    def _exchange(self, value: float, failure: str | None = None) -> tuple[list[float], str | None]:
        """Returns each process's value, and the message of the first one that has failed."""
        mine = torch.tensor([value, failure is not None], dtype=torch.float64)
        values, failed = torch.stack(self._gather(mine, self._host), dim=1).tolist()
        if not any(failed):
            return values, None
        rank = failed.index(1)
        message = json.loads(self._broadcast_bytes(json.dumps(failure).encode(), rank))
        return values, f"process {rank}: {message}"

    def _gather(self, mine: Tensor, group: Any) -> list[Tensor]:
        parts = [mine.new_empty(mine.shape) for _ in range(self.size)]
        dist.all_gather(parts, mine.contiguous(), group)
        return parts

    def _broadcast_bytes(self, content: bytes, source: int) -> bytes:
        """Returns the `content` of the process `source`. Torch's own way to do so is a pickle."""
        size = int(self._gather(torch.tensor([len(content)]), self._host)[source])
        buffer = bytearray(content if self.rank == source else size)
        dist.broadcast(torch.frombuffer(buffer, dtype=torch.uint8), source, self._host)
        return bytes(buffer)


def _join() -> tuple[int, int]:
    """Returns this process's rank and the world size, from the caller's group if it has one."""
    if not (dist.is_available() and dist.is_initialized()):
        if "RANK" not in os.environ or os.environ.get("WORLD_SIZE", "1") == "1":
            return 0, 1
        dist.init_process_group("gloo", timeout=_TIMEOUT)
        atexit.register(_leave)
    return dist.get_rank(), dist.get_world_size()


def _leave() -> None:
    # Gloo's threads need the GIL to let go of their last tensors, and abort the process if they
    # ask for it once Python has begun to shut down. Nothing waits for them, so give them a turn.
    time.sleep(0.25)
    if dist.is_initialized():
        dist.destroy_process_group()


def _group(backend: str) -> Any:
    if backend in dist.get_backend_config():
        return dist.group.WORLD
    return dist.new_group(backend=backend, timeout=_TIMEOUT if backend == "gloo" else None)
