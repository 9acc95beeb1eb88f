"""`torch.optim.RMSprop` on the fused kernels."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import repeat, zip_longest
from operator import contains, itemgetter
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd.graph import increment_version

from pyrecipe import ops
from pyrecipe.ops.backend import RmspropSettings, RmspropTensors
from pyrecipe.ops.devices import find_update_backend
from pyrecipe.ops.modes import sparing_dynamo
from pyrecipe.ops.tensor_lists import are_like
from pyrecipe.optim.shards import are_sharded_alike, is_sharded, local_parts

_State = dict[str, Tensor]


class _Deferred(NamedTuple):
    """The decay that a parameter's untouched rows are owed."""

    row_steps: Tensor  # The step at which each row's mean square was last right.
    alpha: float

    def settled(self, state: _State) -> Tensor:
        mean_square = state["square_avg"]
        missed = state["step"].to(self.row_steps) - self.row_steps
        decay = (self.alpha ** missed.double()).to(mean_square.dtype)
        return mean_square * decay.view(-1, *[1] * (mean_square.dim() - 1))


class RMSprop(torch.optim.RMSprop):
    """`torch.optim.RMSprop`, in one call and one pass over memory, for dense and sparse gradients.

    Without momentum, centring or weight decay, a row with no gradient only has its mean square
    decayed. That is put off until the row is next touched, so a step costs what its rows cost.
    `state_dict()` has the decay applied, and loads into torch's optimizer; `state` has not.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self._deferred: dict[Tensor, _Deferred] = {}
        super().__init__(*args, **kwargs)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_deferred": self._deferred}

    # Torch's own methods would import dynamo, which takes as long as importing torch.
    def add_param_group(self, param_group: dict[str, Any]) -> None:
        sparing_dynamo(super().add_param_group)(param_group)

    def zero_grad(self, set_to_none: bool = True) -> None:
        sparing_dynamo(super().zero_grad)(set_to_none)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        if self.defaults["differentiable"]:
            return super().step(closure)
        with torch.enable_grad():
            loss = None if closure is None else closure()
        with torch.no_grad():
            for group in self.param_groups:
                for parameters, grads in _by_kind(group["params"]):
                    self._update(parameters, grads, group)
        return loss

    def row_steps(self, parameter: Tensor) -> Tensor | None:
        """Returns the step that last touched each row, if `parameter` is being updated by rows."""
        deferred = self._deferred.get(parameter)
        return deferred.row_steps if deferred else None

    def _update(self, parameters: list[Tensor], grads: list[Tensor], group: dict[str, Any]) -> None:
        """Updates parameters of one kind: those that go by rows singly, and the rest together."""
        settings, lr = settings_of(group), group["lr"]
        if not isinstance(lr, Tensor):
            lr = torch.tensor(lr, dtype=torch.float64, device="cpu")
        states = self._states_of(parameters, group)
        is_fused = find_update_backend(parameters[0]) is not None
        can_defer = is_fused and not (
            group["centered"] or settings.momentum > 0 or settings.weight_decay
        )
        for index in reversed(_sparse_places(grads)):
            if can_defer and _can_go_by_rows(parameters[index], grads[index]):
                own = parameters.pop(index), grads.pop(index), states.pop(index)
                self._update_rows(*own, lr, settings)
            else:
                grads[index] = grads[index].to_dense()
        if not parameters:
            return
        # Those that went by rows at the last step, and do not now, have decay to catch up on.
        for parameter in self._deferred and self._deferred.keys() & parameters:
            state = self.state[parameter]
            state["square_avg"] = self._deferred.pop(parameter).settled(state)
        columns = (
            list(map(itemgetter(name), states)) if is_needed else []
            for name, is_needed in _needed_state(group).items()
        )
        update = _update_fused if is_fused else _update_unfused
        update(RmspropTensors(parameters, grads, *columns), lr, settings)

    def _update_rows(
        self, parameter: Tensor, grad: Tensor, state: _State, lr: Tensor, settings: RmspropSettings
    ) -> None:
        deferred = self._deferred.get(parameter)
        if deferred and deferred.alpha != settings.alpha:
            state["square_avg"] = self._deferred.pop(parameter).settled(state)
        if parameter not in self._deferred:
            row_steps = state["step"].to(parameter.device, torch.int64).repeat(len(parameter))
            self._deferred[parameter] = _Deferred(row_steps, settings.alpha)
            state["square_avg"] = state["square_avg"].contiguous()
            state["step"] = state["step"].double()  # float32 stops counting at 2^24.
        state["step"] += 1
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

    def _states_of(self, parameters: list[Tensor], group: dict[str, Any]) -> list[_State]:
        """Returns each parameter's state, with zeros for whatever it lacked."""
        states = [self.state[parameter] for parameter in parameters]
        is_captured = parameters[0].is_cuda and torch.cuda.is_current_stream_capturing()
        if is_captured and not (group["capturable"] and all(states)):
            raise RuntimeError(
                "to capture RMSprop in a graph, pass capturable=True and take a step first"
            )
        needed = [name for name, is_needed in _needed_state(group).items() if is_needed]
        if all(all(map(contains, states, repeat(name))) for name in needed):  # The usual case.
            return states
        for parameter, state in zip(parameters, states, strict=True):
            if not state:
                self._deferred.pop(parameter, None)
                device = parameter.device if group["capturable"] else "cpu"
                state["step"] = torch.zeros((), dtype=torch.float32, device=device)
            for name in "square_avg", "momentum_buffer", "grad_avg":
                if name in needed and name not in state:
                    state[name] = torch.zeros_like(parameter)
        return states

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
        saved: dict[str, Any] = sparing_dynamo(super().state_dict)()
        saved["deferred"] = {}
        for key, parameter in self._parameters_by_key(saved).items():
            deferred, state = self._deferred.get(parameter), saved["state"].get(key)
            if deferred and state:
                saved["deferred"][key] = deferred._asdict() | {"square_avg": state["square_avg"]}
                saved["state"][key] = state | {"square_avg": deferred.settled(state)}
        return saved

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        sparing_dynamo(super().load_state_dict)(state_dict)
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


def settings_of(group: dict[str, Any]) -> RmspropSettings:
    """Returns a group's options as numbers, though it may hold them as tensors."""
    fields = RmspropSettings.__annotations__.items()
    return RmspropSettings(*(convert(group[name]) for name, convert in fields))


def _by_kind(parameters: list[Tensor]) -> list[tuple[list[Tensor], list[Tensor]]]:
    """Groups the parameters that have gradients, and their gradients, by class, device and type."""
    grads: list[Any] = [parameter.grad for parameter in parameters]
    is_uniform = len(set(map(type, parameters))) == 1 and are_like(parameters, parameters[0])
    if is_uniform and type(None) not in set(map(type, grads)):  # The usual case.
        return [(list(parameters), grads)]
    kinds: dict[object, tuple[list[Tensor], list[Tensor]]] = defaultdict(lambda: ([], []))
    for parameter, grad in zip(parameters, grads, strict=True):
        if grad is not None:
            kind = kinds[type(parameter), parameter.device, parameter.dtype]
            kind[0].append(parameter)
            kind[1].append(grad)
    return list(kinds.values())


def _needed_state(group: dict[str, Any]) -> dict[str, bool]:
    """Says which keys of a parameter's state are used, in the order of `RmspropTensors`."""
    return {
        "square_avg": True,
        "grad_avg": group["centered"],
        "momentum_buffer": group["momentum"] > 0,
        "step": True,
    }


def _sparse_places(grads: list[Tensor]) -> list[int]:
    strided = torch.strided
    return [index for index, grad in enumerate(grads) if grad.layout is not strided]


def _can_go_by_rows(parameter: Tensor, grad: Tensor) -> bool:
    return grad.is_sparse and grad.sparse_dim() == 1 and parameter.is_contiguous()


def _each_parameter(tensors: RmspropTensors) -> Iterator[tuple[Any, ...]]:
    """Yields each parameter's tensors but its step, with None for a state that is not used."""
    return zip_longest(*tensors[:-1])


def _update_fused(tensors: RmspropTensors, lr: Tensor, settings: RmspropSettings) -> None:
    if not is_sharded(tensors.weights[0]):
        ops.rmsprop_(*tensors, lr, *settings)
    elif all(
        are_sharded_alike([t for t in own if t is not None]) for own in _each_parameter(tensors)
    ):
        ops.rmsprop_(*map(local_parts, tensors[:-1]), tensors.steps, lr, *settings)
        increment_version(tensors.weights)
    else:
        _update_unfused(tensors, lr, settings)


def _update_unfused(tensors: RmspropTensors, lr: Tensor, settings: RmspropSettings) -> None:
    for own in _each_parameter(tensors):
        real: list[Any] = [_as_real(tensor) for tensor in own]
        ops.rmsprop_reference_(*real, lr, *settings)
    torch._foreach_add_(tensors.steps, 1)


def _as_real(tensor: Tensor | None) -> Tensor | None:
    return torch.view_as_real(tensor) if tensor is not None and tensor.is_complex() else tensor
