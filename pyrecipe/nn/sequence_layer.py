"""Gives a layer the calling convention of torch's: its inputs, checks and order of states."""

from collections.abc import Sequence
from typing import Any, Generic, TypeVar, overload

import torch
from torch import Tensor
from torch.nn.utils.rnn import PackedSequence

from pyrecipe.nn.packing import (
    Lengths,
    PackedBuffer,
    Packing,
    Sequences,
    from_buffer,
    from_packed,
    from_padded,
    from_step,
)
from pyrecipe.ops import devices
from pyrecipe.ops.cpu import inference

State = TypeVar("State")  # A tensor, or an LSTM's pair of them.
States = Sequence[Tensor]  # All of a cell's, or none for zeros.

_ID_TYPES = (torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8)


class LayerShape:
    """The attributes that say what a layer takes and returns."""

    input_size: int
    hidden_size: int
    proj_size: int
    num_layers: int
    batch_first: bool
    bidirectional: bool
    takes_ids = False
    _state_count = 1

    def _state_sizes(self) -> tuple[int, ...]:
        return (self.proj_size or self.hidden_size, self.hidden_size)[: self._state_count]


# Python lets `convert` swap a module's class only while the first base is a plain one.
class SequenceLayer(LayerShape, Generic[State]):
    """Gives `forward` and `step` to a class that has `_recur` and `_bind`."""

    _is_trainable = True

    @overload
    def forward(
        self,
        input: Tensor,
        hx: State | None = None,
        lengths: Lengths | None = None,
        resets: Tensor | None = None,
    ) -> tuple[Tensor, State]: ...

    @overload
    def forward(
        self, input: PackedSequence, hx: State | None = None, *, resets: Sequences | None = None
    ) -> tuple[PackedSequence, State]: ...

    @overload
    def forward(
        self, input: PackedBuffer, hx: State | None = None, *, resets: Sequences | None = None
    ) -> tuple[PackedBuffer, State]: ...

    def forward(
        self,
        input: Sequences,
        hx: State | None = None,
        lengths: Lengths | None = None,
        resets: Any = None,
    ) -> tuple[Sequences, State]:
        states = self._states_of(hx)
        if resets is not None and self.bidirectional:
            raise ValueError("resets need a layer with one direction")
        if isinstance(input, Tensor):
            is_dense = lengths is None and resets is None
            if is_dense and (found := self._infer_dense(input, states, dims_of_time=1)):
                return found
            if self._is_batched(input, dims_of_time=1):
                return self._run_padded(input, states, lengths, resets)
            dim = 0 if self.batch_first else 1
            given = input.unsqueeze(dim), _with_batch(states), lengths, _batched(resets, dim)
            return self._without_batch(*self._run_padded(*given), dim)
        if not isinstance(input, (PackedSequence, PackedBuffer)):
            raise TypeError(f"the input must be a tensor or a PackedSequence, not {type(input)}")
        if lengths is not None:
            raise ValueError("packed input has its own lengths; pass no others")
        return self._run_packed(input, states, resets)

    def step(
        self, input: Tensor, hx: State | None = None, resets: Tensor | None = None
    ) -> tuple[Tensor, State]:
        """Takes one step of a stream: `forward`, with no dimension of time in or out."""
        if self.bidirectional:
            raise RuntimeError("a bidirectional layer needs the whole sequence, so it cannot step")
        states = self._states_of(hx)
        if resets is None and (found := self._infer_dense(input, states, dims_of_time=0)):
            return found
        if self._is_batched(input, dims_of_time=0):
            return self._run_step(input, states, resets)  # type: ignore[return-value]
        given = input.unsqueeze(0), _with_batch(states), _batched(resets, 0)
        return self._without_batch(*self._run_step(*given), 0)

    def _recur(self, packing: Packing, rows: Tensor, states: States) -> tuple[Tensor, States]:
        """Returns each token's output and the last states. `states` are checked and sorted."""
        raise NotImplementedError

    def _bind(self, rows: Tensor) -> inference.Bound | None:
        """Binds the input to a kernel for the whole stack, if one can serve it in inference."""
        raise NotImplementedError

    def _infer_dense(
        self, input: Tensor, states: States, dims_of_time: int, is_cell: bool = False
    ) -> tuple[Tensor, State] | None:
        """Runs a whole batch of float32 in inference on the CPU, and returns None for other calls.

        It makes no view, since each takes longer than a small layer's step. A cell's states have
        no dimension for the layers.
        """
        if (self._is_trainable and torch.is_grad_enabled()) or self.takes_ids:
            return None
        if devices.on_gpu(input) or not inference.are_plain_floats(input, *states):
            return None
        is_transposed, shape = dims_of_time and self.batch_first, input.shape
        if len(shape) != 2 + dims_of_time or shape[-1] != self.input_size or 0 in shape:
            return None
        leading = (shape[1], shape[0]) if is_transposed else tuple(shape)[:-1]
        directions, sizes = 2 if self.bidirectional else 1, self._state_sizes()
        count = leading if is_cell else (directions * self.num_layers, leading[-1])
        for state, size in zip(states, sizes, strict=False):
            if state.shape != (*count, size):
                return None
        if not (bound := self._bind(input.transpose(0, 1) if is_transposed else input)):
            return None
        last = [input.new_empty(*count, size) for size in sizes]
        output = last[0] if is_cell else input.new_empty(*leading, directions * sizes[0])
        inference.launch(
            bound, states, last, output, leading[0] if dims_of_time else 1, leading[-1]
        )
        return output.transpose_(0, 1) if is_transposed else output, self._hx_of(last)

    def _states_of(self, hx: Any) -> States:
        if hx is None:
            return ()
        if self._state_count == 1 and isinstance(hx, Tensor):
            return (hx,)
        # As for torch's LSTM, one tensor that stacks h and c will do.
        states = tuple(hx) if self._state_count > 1 else ()
        if len(states) != self._state_count or not all(isinstance(s, Tensor) for s in states):
            wanted = "a tensor" if self._state_count == 1 else "two tensors, h and c"
            raise TypeError(f"{type(self).__name__}: hx must be {wanted}")
        return states

    def _hx_of(self, states: States) -> State:
        return states[0] if self._state_count == 1 else tuple(states)  # type: ignore[return-value]

    def _run_padded(
        self, input: Tensor, states: States, lengths: Lengths | None, resets: Tensor | None
    ) -> tuple[Sequences, State]:
        return self._run(from_padded(input, self.batch_first, lengths, resets), states)

    def _run_packed(
        self, input: PackedSequence | PackedBuffer, states: States, resets: Sequences | None
    ) -> tuple[Sequences, State]:
        if isinstance(input, PackedBuffer):
            return self._run(from_buffer(input, resets), states)
        return self._run(from_packed(input, resets), states)

    def _run_step(
        self, input: Tensor, states: States, resets: Tensor | None
    ) -> tuple[Sequences, State]:
        return self._run(from_step(input, resets), states)

    def _is_batched(self, input: Tensor, dims_of_time: int) -> bool:
        unbatched, dims = dims_of_time + (0 if self.takes_ids else 1), input.dim()
        if dims not in (unbatched, unbatched + 1):
            raise ValueError(
                f"{type(self).__name__}: Expected input to be {unbatched}D or {unbatched + 1}D, "
                f"got {dims}D instead"
            )
        return dims > unbatched

    def _without_batch(self, output: Sequences, hx: State, batch_dim: int) -> tuple[Tensor, State]:
        assert isinstance(output, Tensor)
        return output.squeeze(batch_dim), self._hx_of([s.squeeze(1) for s in self._states_of(hx)])

    def _run(self, packing: Packing, states: States) -> tuple[Sequences, State]:
        rows, ordered = self._checked_tokens(packing.tokens), states
        if states:
            count = self.num_layers * (2 if self.bidirectional else 1)
            for state, size in zip(states, self._state_sizes(), strict=True):
                if state.shape != (expected := (count, packing.batch, size)):
                    raise RuntimeError(f"Expected hidden size {expected}, got {list(state.shape)}")
            if packing.order is not None:
                ordered = [state.index_select(1, packing.order) for state in states]
        rows, last = self._recur(packing, rows, ordered)
        if packing.inverse_order is not None:
            last = [state.index_select(1, packing.inverse_order) for state in last]
        if packing.is_empty is not None:
            is_empty = packing.is_empty[:, None]
            last = [
                torch.where(is_empty, states[index].to(state.dtype) if states else 0, state)
                for index, state in enumerate(last)
            ]
        return packing.restore(rows), self._hx_of(last)

    def _checked_tokens(self, tokens: Tensor) -> Tensor:
        if self.takes_ids:
            if tokens.dtype not in _ID_TYPES:
                raise TypeError(f"OneHotGRU takes integer token ids, not {tokens.dtype}")
            if tokens.dim() != 1:
                raise RuntimeError(f"packed token ids must have shape [tokens], not {tokens.shape}")
            return tokens.long()
        if tokens.dim() != 2:
            raise RuntimeError(f"input must have 2 dimensions, got {tokens.dim()}")
        if tokens.shape[1] != self.input_size:
            raise RuntimeError(
                f"input.size(-1) must be equal to input_size. Expected {self.input_size}, "
                f"got {tokens.shape[1]}"
            )
        return tokens


def _with_batch(states: States) -> States:
    for state in states:
        if state.dim() != 2:
            raise RuntimeError(f"for unbatched input, hx must be 2-D, not {state.dim()}-D")
    return [state.unsqueeze(1) for state in states]


def _batched(resets: Any, dim: int) -> Any:
    """Gives an unbatched mask a batch of one, and leaves what is no mask to be refused."""
    return resets.unsqueeze(min(dim, resets.dim())) if isinstance(resets, Tensor) else resets


def check_types(rows: Tensor, states: States, dtype: torch.dtype, takes_ids: bool) -> None:
    if not takes_ids and rows.dtype != dtype:
        raise ValueError(f"the input is {rows.dtype}, but the weights are {dtype}")
    for state in states:
        if state.dtype != dtype:
            raise RuntimeError(f"hx is {state.dtype}, but the weights are {dtype}")
