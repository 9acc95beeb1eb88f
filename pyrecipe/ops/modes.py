"""Which of torch's modes a call is in. All use of torch's private names for that is here."""

import sys
from collections.abc import Callable
from types import MethodType
from typing import Any, TypeVar

import torch
from torch import _C, Tensor
from torch.autograd import forward_ad

Function = TypeVar("Function", bound=Callable[..., object])

_PLAIN_TYPES = Tensor, torch.nn.Parameter


def is_plain(tensor: Tensor | None) -> bool:
    """Whether its values are what its memory holds. Others need the dispatcher to resolve them."""
    return tensor is None or (
        type(tensor) in _PLAIN_TYPES and not (tensor.is_neg() or tensor._is_zerotensor())
    )


def is_forward_mode() -> bool:
    return forward_ad._current_level >= 0


def is_transformed() -> bool:
    """Inside `torch.func`, or forward-mode differentiation: only plain operations work there."""
    return _C._are_functorch_transforms_active() or is_forward_mode()


def needs_reference_backward(*gradients: Tensor | None) -> bool:
    """With `create_graph` or batched gradients, neither of which a kernel provides for."""
    return (
        torch.is_grad_enabled()
        or is_transformed()
        or any(g is not None and _C._functorch.is_legacy_batchedtensor(g) for g in gradients)
    )


def is_observed() -> bool:
    """Whether something records or replaces operators, and would miss a kernel called directly."""
    return (
        torch.compiler.is_compiling()
        or _C._len_torch_dispatch_stack() > 0
        or _C._get_tracing_state() is not None
        or is_transformed()
    )


def is_compiled_autograd() -> bool:
    """Whether a compiled backward pass is running. It adds gradients up, so none may be None."""
    module = sys.modules.get("torch._dynamo.compiled_autograd")
    return module is not None and getattr(module, "in_compiled_autograd_region", False)


def current_backward_pass() -> int:
    """Returns a number that tells this pass of autograd's engine from others, or -1 outside one."""
    return _C._current_graph_task_id()


def will_run(node: Any) -> bool:
    """Whether the current backward pass needs this autograd node."""
    return bool(_C._will_engine_execute_node(node))


def run_when_ready(node: Any) -> None:
    """Puts an autograd node ahead of all that are ready with it, but for a parameter's own."""
    node._set_sequence_nr(2**63 - 1)


def constant_when_compiled(function: Function) -> Function:
    """Does what `torch.compiler.assume_constant_result` does, without importing dynamo."""
    vars(function)["_dynamo_marked_constant"] = True
    return function


_DISABLES_DYNAMO = torch._disable_dynamo(len).__code__  # type: ignore[attr-defined]


def sparing_dynamo(method: Callable[..., Any]) -> Callable[..., Any]:
    """Returns a bound method without torch's guard against dynamo, if that would import dynamo."""
    if torch.compiler.is_compiling() or "torch._dynamo" in sys.modules:
        return method
    is_guard = getattr(method, "__code__", None) is _DISABLES_DYNAMO
    return MethodType(method.__wrapped__, method.__self__) if is_guard else method  # type: ignore[attr-defined]


@constant_when_compiled  # Dynamo would answer False, whoever is running it.
def _is_in_onnx_export() -> bool:
    return torch.onnx.is_in_onnx_export()


def is_traced() -> bool:
    """Under `torch.jit.trace` or an ONNX exporter, whose graphs need standard operators."""
    if torch.compiler.is_compiling():
        return _is_in_onnx_export()
    return _C._get_tracing_state() is not None


def current_stream(device_index: int) -> int:
    """Returns a GPU's current stream as its address, without the cost of a `Stream` object."""
    return _C._cuda_getCurrentRawStream(device_index)
