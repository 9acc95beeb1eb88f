"""Kernels get bare addresses, so everything about a tensor is checked before it goes to one."""

from collections.abc import Sequence

from torch import Tensor, dtype, strided

from pyrecipe.ops.modes import is_plain


def expect(
    name: str,
    tensor: Tensor | None,
    shape: tuple[int, ...],
    like: Tensor,
    of_type: dtype | None = None,
) -> None:
    """Require a dense tensor of this shape, with the device and (by default) type of `like`."""
    if tensor is None:
        return
    if not (tensor.is_cpu and like.is_cpu) and tensor.device != like.device:
        raise RuntimeError(f"{name} is on {tensor.device}, but the weights are on {like.device}")
    if tensor.dtype is not (of_type or like.dtype):
        raise RuntimeError(f"{name} must be {of_type or like.dtype}, not {tensor.dtype}")
    if tensor.shape != shape:
        raise RuntimeError(f"{name} must have shape {list(shape)}, not {list(tensor.shape)}")
    if tensor.layout is not strided:
        raise RuntimeError(f"{name} must be dense, not {tensor.layout}")


def has_storage(tensor: Tensor) -> bool:
    """Whether its memory is all there. Offloading and sharding free that, and leave the shape."""
    if tensor.is_contiguous():
        span = tensor.nbytes
    else:
        strides = zip(tensor.shape, tensor.stride(), strict=True)
        span = tensor.numel() and (1 + sum((n - 1) * by for n, by in strides)) * tensor.itemsize
    offset = tensor.storage_offset()
    return not span or tensor.untyped_storage().nbytes() >= span + (
        offset and offset * tensor.itemsize
    )


def is_readable(tensor: Tensor) -> bool:
    """Whether a CPU kernel may take its address."""
    return is_plain(tensor) and tensor.is_cpu and tensor.layout is strided and has_storage(tensor)


def fits(tensor: Tensor, shape: tuple[int, ...], of_type: dtype) -> bool:
    """Whether it is readable, and has this shape and type."""
    return is_readable(tensor) and tensor.dtype is of_type and tensor.shape == shape


def all_fit(tensors: Sequence[Tensor], shapes: Sequence[tuple[int, ...]], of_type: dtype) -> bool:
    """Whether each is readable and contiguous, and has its shape and this type."""
    for tensor, shape in zip(tensors, shapes, strict=False):
        if not (
            is_readable(tensor)
            and tensor.dtype is of_type
            and tensor.shape == shape
            and tensor.is_contiguous()
        ):
            return False
    return True


def check_storage(*tensors: Tensor | None) -> None:
    for tensor in tensors:
        if tensor is not None and not has_storage(tensor):
            raise RuntimeError("a tensor's storage has been freed, or is smaller than its shape")


def check_ids(ids: Tensor, vocabulary: int) -> None:
    if ids.numel() == 0:
        return
    for extreme in map(int, ids.aminmax()):
        if not 0 <= extreme < vocabulary:
            raise IndexError(f"token id {extreme} is out of range for a vocabulary of {vocabulary}")


def check_batch_sizes(batch_sizes: Tensor, batch: int, rows: int) -> int:
    """Returns the number of tokens."""
    sizes = batch_sizes.tolist()
    if not sizes or sizes[0] != batch or sizes[-1] < 0 or sizes != sorted(sizes, reverse=True):
        raise ValueError(f"batch_sizes must start at the batch size, {batch}, and never rise")
    tokens: int = sum(sizes)
    if tokens > rows:
        raise ValueError(f"batch_sizes add up to {tokens}, but there are {rows} tokens")
    return tokens
