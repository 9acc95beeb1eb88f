"""The processes that train one model: those that torchrun started, or this one alone."""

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
_PATIENCE = timedelta(days=1)


class Team:
    """Every process must make the same calls in the same order. Process 0 leads."""

    def __init__(self) -> None:
        self.rank, self.size = _join()
        self.leads = self.rank == 0
        self._host = _group("gloo") if self.size > 1 else None

    def find_device(self, name: str | torch.device) -> torch.device:
        """Among several processes, "cuda" means a card for each."""
        device = find_device(name)
        if self.size > 1 and device.type == "cuda":
            if device.index is None and "LOCAL_RANK" in os.environ:
                device = find_device(f"cuda:{os.environ['LOCAL_RANK']}")
            if device.index is not None:
                torch.cuda.set_device(device)
        return device

    @contextmanager
    def together(self) -> Iterator[None]:
        """If the block raises in one process, it raises in all. It must not call on the team.

        The errors get `is_shared`, so that a caller can leave it to one process to report them.
        """
        try:
            yield
        except Exception as error:
            self._first_failure(str(error) or type(error).__name__)
            self._mark(error)
            raise
        if failure := self._first_failure(None):
            raise self._mark(PyrecipeError(failure))

    def share(self, value: T, source: int = 0) -> T:
        """The `value` of the process `source`: whatever a checkpoint can hold."""
        if self.size == 1:
            return value
        tensors: dict[str, Tensor] = {}
        flat = json.dumps(flatten(value if self.rank == source else None, tensors)).encode()
        flat, content = (self._send(b, source) for b in (flat, safetensors.torch.save(tensors)))
        return cast(T, restore(json.loads(flat), safetensors.torch.load(content)))

    def gather(self, value: float) -> list[float]:
        """The `value` of each process."""
        if self.size == 1:
            return [value]
        mine = torch.tensor([value], dtype=torch.float64)
        return torch.cat(self._gather(mine, self._host)).tolist()

    def parallel(self, network: nn.Module) -> nn.Module:
        """`network`, with a backward pass that sums the gradients of all processes."""
        if self.size == 1:
            return network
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
        """NCCL cannot reduce sparse tensors. But their sum is all of their rows, listed."""
        counts = list(map(int, self.gather(gradient._nnz())))

        def listed(rows: Tensor) -> Tensor:
            parts = self._gather(pad(rows, (0, 0, 0, max(counts) - len(rows))), group)
            return torch.cat([part[:count] for part, count in zip(parts, counts, strict=True)])

        indices, values = listed(gradient._indices().t()).t(), listed(gradient._values())
        return sparse_gradient(indices, values, gradient.shape)

    def _mark(self, error: Exception) -> Exception:
        vars(error)["is_shared"] = self.size > 1
        return error

    def _first_failure(self, mine: str | None) -> str | None:
        for rank, failed in enumerate(self.gather(mine is not None)):
            if failed:
                return f"process {rank}: {self.share(mine, rank)}"
        return None

    def _gather(self, mine: Tensor, group: Any) -> list[Tensor]:
        parts = [mine.new_empty(mine.shape) for _ in range(self.size)]
        dist.all_gather(parts, mine.contiguous(), group)
        return parts

    def _send(self, content: bytes, source: int) -> bytes:
        """Torch's own way to send an object is a pickle."""
        size = int(self.gather(len(content))[source])
        buffer = bytearray(content if self.rank == source else size)
        dist.broadcast(torch.frombuffer(buffer, dtype=torch.uint8), source, self._host)
        return bytes(buffer)


def _join() -> tuple[int, int]:
    """This process's rank, and the number of processes. The caller's own process group serves."""
    if not (dist.is_available() and dist.is_initialized()):
        if "RANK" not in os.environ or os.environ.get("WORLD_SIZE", "1") == "1":
            return 0, 1
        dist.init_process_group("gloo", timeout=_PATIENCE)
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
    return dist.new_group(backend=backend, timeout=_PATIENCE if backend == "gloo" else None)
