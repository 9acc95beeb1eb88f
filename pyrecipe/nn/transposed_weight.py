"""A weight as torch's layer has it, when the parameter that holds it is its transpose."""

from typing import Any, NoReturn

import torch
from torch import Tensor

# These would change or watch only the view, and so do nothing to the layer.
_OF_THE_VIEW_ALONE = (
    *("as_strided_", "detach_", "resize_", "resize_as_", "set_", "squeeze_", "unsqueeze_"),
    *("swapaxes_", "swapdims_", "t_", "transpose_"),
    *("register_hook", "register_post_accumulate_grad_hook", "retain_grad"),
)


class TransposedWeight(Tensor):
    """A view whose values, `data` and `requires_grad` are its parameter's. Other changes raise."""

    __slots__ = ("parameter", "parameter_name")  # Slots also make `swap_tensors` refuse it.
    __torch_function__ = torch._C._disabled_torch_function_impl  # type: ignore[assignment]

    parameter: Tensor
    parameter_name: str

    @classmethod
    def of(cls, parameter: Tensor, name: str) -> "TransposedWeight":
        with torch.enable_grad():  # Never a leaf that an optimizer would take and leave unchanged.
            view = parameter.t().as_subclass(cls)
        object.__setattr__(view, "parameter", parameter)
        object.__setattr__(view, "parameter_name", name)
        return view

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "data":
            self.parameter.data = value.t().contiguous()
            super().__setattr__(name, self.parameter.data.t())
        elif name == "requires_grad":
            self.parameter.requires_grad = value
        else:
            self._refuse(name)

    def requires_grad_(self, mode: bool = True) -> Tensor:
        return self.of(self.parameter.requires_grad_(mode), self.parameter_name)

    @property
    def grad(self) -> NoReturn:  # type: ignore[override]
        self._refuse("grad")  # The transpose of a sparse gradient is a copy.

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.detach().__reduce_ex__(protocol)

    def __deepcopy__(self, memo: dict[int, Any]) -> Tensor:
        return self.detach().clone()

    def _refuse(self, name: str) -> NoReturn:
        raise RuntimeError(
            f"with sparse=True this weight is a view, and has no {name} of its own: "
            f"use {self.parameter_name}, which is its transpose"
        )


for _name in _OF_THE_VIEW_ALONE:
    setattr(TransposedWeight, _name, lambda self, *_, _name=_name, **__: self._refuse(_name))
