"""Makes lists of tensors fit for a kernel, which walks each one's memory in order.

With small tensors these checks are most of an optimizer's time. Reading one attribute takes as long
as updating a hundred weights, so the lists are checked a column at a time, in `map`.
"""

from operator import add, attrgetter, eq, le

import torch
from torch import Tensor, UntypedStorage

from pyrecipe.ops.checks import check_storage, expect

_BYTES, _DEVICE, _DTYPE, _IS_CPU, _SHAPE = map(
    attrgetter, ("nbytes", "device", "dtype", "is_cpu", "shape")
)


class ListCheck:
    """Requires tensors with the shapes of `models`, and the device and type of the first."""

    def __init__(self, models: list[Tensor]) -> None:
        self.models, self.like = models, models[0]
        self.shapes = list(map(_SHAPE, models))
        self.sizes = list(map(_BYTES, models))

    def contiguous(self, name: str, tensors: list[Tensor]) -> list[Tensor]:
        """Raises, or returns contiguous tensors: `tensors` itself, if none had to be copied."""
        if len(tensors) != len(self.models):
            raise RuntimeError(f"{name} must be given {len(self.models)} times, not {len(tensors)}")
        if (
            (tensors is self.models or all(map(eq, map(_SHAPE, tensors), self.shapes)))
            and are_like(tensors, self.like)
            and all(map(Tensor.is_contiguous, tensors))  # No sparse tensor is.
            and have_storage(tensors, self.sizes)
        ):
            return tensors
        for tensor, shape in zip(tensors, self.shapes, strict=True):
            expect(name, tensor, shape, self.like)
        check_storage(*tensors)
        return [tensor.contiguous() for tensor in tensors]


def are_like(tensors: list[Tensor], like: Tensor) -> bool:
    """Whether all have the device and type of `like`."""
    if list(map(_DTYPE, tensors)).count(like.dtype) < len(tensors):
        return False
    if like.is_cpu:  # This is cheaper than comparing devices.
        return all(map(_IS_CPU, tensors))
    return list(map(_DEVICE, tensors)).count(like.device) == len(tensors)


def have_storage(tensors: list[Tensor], sizes: list[int]) -> bool:
    """Whether contiguous tensors, of these sizes in bytes, still have their memory."""
    if any(map(Tensor.storage_offset, tensors)):
        starts = [tensor.storage_offset() * tensor.element_size() for tensor in tensors]
        sizes = list(map(add, starts, sizes))
    return all(map(le, sizes, map(UntypedStorage.nbytes, map(Tensor.untyped_storage, tensors))))


def has_repeats(addresses: list[int]) -> bool:
    """Whether two tensors start at one address, where a kernel's threads would race to write."""
    distinct = set(addresses)
    if len(distinct) == len(addresses):
        return False
    return len(distinct - {0}) < len(addresses) - addresses.count(0)  # Empty tensors are at 0.


def write_back(tensors: list[Tensor], results: list[Tensor]) -> None:
    """Updates those of `tensors` that a kernel had copies of, and tells autograd of all of them."""
    if not tensors:
        return
    if results is not tensors:
        for tensor, result in zip(tensors, results, strict=True):
            if tensor is not result:
                tensor.copy_(result)
    torch.autograd.graph.increment_version(tensors)
