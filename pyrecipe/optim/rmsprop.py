"""`torch.optim.RMSprop` on the fused kernels."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from pyrecipe import ops
from pyrecipe.ops.backend import RmspropSettings
from pyrecipe.ops.devices import find_update_backend


class _Deferred(NamedTuple):
    """The decay that a parameter's untouched rows are owed."""

    row_steps: Tensor  # The step at which each row's mean square was last right.
    alpha: float

    def settled(self, state: dict[str, Tensor]) -> Tensor:
        mean_square = state["square_avg"]
        missed = state["step"].to(self.row_steps) - self.row_steps
        decay = (self.alpha ** missed.double()).to(mean_square.dtype)
        return mean_square * decay.view(-1, *[1] * (mean_square.dim() - 1))


class RMSprop(torch.optim.RMSprop):
    """`torch.optim.RMSprop`, in one pass over memory, for dense and sparse gradients.

    Without momentum, centring or weight decay, a row with no gradient only has its mean square
    decayed. That is put off until the row is next touched, so a step costs what its rows cost.
    `state_dict()` has the decay applied, and loads into torch's optimizer; `state` has not.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._deferred: dict[Tensor, _Deferred] = {}
        super().__init__(*args, **kwargs)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_deferred": self._deferred}

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        if self.defaults["differentiable"]:
            return super().step(closure)
        with torch.enable_grad():
            loss = None if closure is None else closure()
        with torch.no_grad():
            for group in self.param_groups:
                # Converted, since a setting may be a tensor.
                fields = RmspropSettings.__annotations__.items()
                settings = RmspropSettings(*(convert(group[name]) for name, convert in fields))
                device = group["lr"].device if isinstance(group["lr"], Tensor) else "cpu"
                lr = torch.as_tensor(group["lr"], dtype=torch.float64, device=device)
                for parameter in group["params"]:
                    if parameter.grad is not None:
                        self._update(parameter, parameter.grad, group, lr, settings)
        return loss

    def _update(
        self,
        parameter: Tensor,
        grad: Tensor,
        group: dict[str, Any],
        lr: Tensor,
        settings: RmspropSettings,
    ) -> None:
        is_captured = parameter.is_cuda and torch.cuda.is_current_stream_capturing()
        if is_captured and not (group["capturable"] and self.state[parameter]):
            raise RuntimeError(
                "to capture RMSprop in a graph, pass capturable=True and take a step first"
            )
        state = self._state_of(parameter, group)
        fused = find_update_backend(parameter) is not None
        mean = state["grad_avg"] if group["centered"] else None
        velocity = state["momentum_buffer"] if settings.momentum > 0 else None
        by_rows = (
            fused
            and grad.is_sparse
            and grad.sparse_dim() == 1
            and mean is None
            and velocity is None
            and settings.weight_decay == 0
            and parameter.is_contiguous()
        )
        deferred = self._deferred.get(parameter)
        if deferred and (not by_rows or deferred.alpha != settings.alpha):
            state["square_avg"] = self._deferred.pop(parameter).settled(state)
        if by_rows and parameter not in self._deferred:
            row_steps = state["step"].to(parameter.device, torch.int64).repeat(len(parameter))
            self._deferred[parameter] = _Deferred(row_steps, settings.alpha)
            state["square_avg"] = state["square_avg"].contiguous()
            state["step"] = state["step"].double()  # float32 stops counting at 2^24.

        state["step"] += 1
        if by_rows:
            ops.rmsprop_rows_(
                parameter,
                grad._indices()[0],
                grad._values(),
                state["square_avg"],
                self._deferred[parameter].row_steps,
                state["step"],
                lr,
                *settings,
            )
            return
        tensors = parameter, grad.to_dense(), state["square_avg"], mean, velocity
        if fused:
            ops.rmsprop_(*tensors, lr, *settings)
        else:
            real: list[Any] = [_as_real(tensor) for tensor in tensors]
            ops.rmsprop_reference_(*real, lr, *settings)

    def _state_of(self, parameter: Tensor, group: dict[str, Any]) -> dict[str, Tensor]:
        state: dict[str, Tensor] = self.state[parameter]
        if not state:
            self._deferred.pop(parameter, None)
            device = parameter.device if group["capturable"] else "cpu"
            state["step"] = torch.zeros((), dtype=torch.float32, device=device)
        needed = {
            "square_avg": True,
            "momentum_buffer": group["momentum"] > 0,
            "grad_avg": group["centered"],
        }
        for name in needed:
            if needed[name] and name not in state:
                state[name] = torch.zeros_like(parameter)
        return state

    def _parameters_by_key(self, saved: dict[str, Any]) -> dict[int, Tensor]:
        return {
            key: parameter
            for saved_group, group in zip(saved["param_groups"], self.param_groups, strict=True)
            for key, parameter in zip(saved_group["params"], group["params"], strict=True)
        }

    def state_dict(self) -> dict[str, Any]:
        """Torch's keys, and "deferred", from which a resumed run repeats this one bit for bit.

        A decay applied in two parts rounds differently, so the live state is left as it is.
        """
        saved = super().state_dict()
        saved["deferred"] = {}
        for key, parameter in self._parameters_by_key(saved).items():
            deferred, state = self._deferred.get(parameter), saved["state"].get(key)
            if deferred and state:
                saved["deferred"][key] = deferred._asdict() | {"square_avg": state["square_avg"]}
                saved["state"][key] = state | {"square_avg": deferred.settled(state)}
        return saved

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        parameters = self._parameters_by_key(state_dict)
        self._deferred = {}
        for key, saved in state_dict.get("deferred", {}).items():
            parameter = parameters[key]
            self.state[parameter]["square_avg"] = saved["square_avg"].to(parameter).contiguous()
            row_steps = saved["row_steps"].to(parameter.device)
            self._deferred[parameter] = _Deferred(row_steps, saved["alpha"])
            # With `capturable`, torch has rounded the count to float32.
            step = self.state[parameter]["step"]
            self.state[parameter]["step"] = state_dict["state"][key]["step"].to(step.device)


def _as_real(tensor: Tensor | None) -> Tensor | None:
    return torch.view_as_real(tensor) if tensor is not None and tensor.is_complex() else tensor
