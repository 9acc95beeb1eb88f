"""Gives a layer nn.GRU's calling convention: its inputs, checks and order of states."""

from typing import overload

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

_ID_TYPES = (torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8)


class SequenceLayer:
    """Gives `forward` and `step` to a module that has `_recur` and these attributes."""

    input_size: int
    hidden_size: int
    num_layers: int
    batch_first: bool
    bidirectional: bool
    takes_ids = False

    @overload
    def forward(
        self, input: Tensor, hx: Tensor | None = None, lengths: Lengths | None = None
    ) -> tuple[Tensor, Tensor]: ...

    @overload
    def forward(
        self, input: PackedSequence, hx: Tensor | None = None
    ) -> tuple[PackedSequence, Tensor]: ...

    @overload
    def forward(
        self, input: PackedBuffer, hx: Tensor | None = None
    ) -> tuple[PackedBuffer, Tensor]: ...

    def forward(
        self, input: Sequences, hx: Tensor | None = None, lengths: Lengths | None = None
    ) -> tuple[Sequences, Tensor]:
        if isinstance(input, Tensor):
            if self._is_batched(input, dims_of_time=1):
                return self._run_padded(input, hx, lengths)
            return self._run_unbatched(from_padded(input.unsqueeze(1), lengths, False), hx, 1)
        if not isinstance(input, (PackedSequence, PackedBuffer)):
            raise TypeError(f"the input must be a tensor or a PackedSequence, not {type(input)}")
        if lengths is not None:
            raise ValueError("packed input has its own lengths; pass no others")
        is_buffer = isinstance(input, PackedBuffer)
        return self._run(from_buffer(input) if is_buffer else from_packed(input), hx)  # type: ignore[arg-type]

    def step(self, input: Tensor, hx: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Takes one step of a stream: `forward`, with no dimension of time in or out."""
        if self.bidirectional:
            raise RuntimeError("a bidirectional GRU needs the whole sequence, so it cannot step")
        if self._is_batched(input, dims_of_time=0):
            return self._run(from_step(input), hx)  # type: ignore[return-value]
        return self._run_unbatched(from_step(input.unsqueeze(0)), hx, 0)

    def _recur(self, packing: Packing, rows: Tensor, hx: Tensor | None) -> tuple[Tensor, Tensor]:
        """Returns each token's output and the last states. `hx` is checked and sorted."""
        raise NotImplementedError

    def _run_padded(
        self, input: Tensor, hx: Tensor | None, lengths: Lengths | None
    ) -> tuple[Sequences, Tensor]:
        return self._run(from_padded(input, lengths, self.batch_first), hx)

    def _is_batched(self, input: Tensor, dims_of_time: int) -> bool:
        unbatched, dims = dims_of_time + (0 if self.takes_ids else 1), input.dim()
        if dims not in (unbatched, unbatched + 1):
            raise ValueError(
                f"{type(self).__name__}: Expected input to be {unbatched}D or {unbatched + 1}D, "
                f"got {dims}D instead"
            )
        return dims > unbatched

    def _run_unbatched(
        self, packing: Packing, hx: Tensor | None, batch_dim: int
    ) -> tuple[Tensor, Tensor]:
        if hx is not None and hx.dim() != 2:
            raise RuntimeError(f"for unbatched input, hx must be 2-D, not {hx.dim()}-D")
        output, last = self._run(packing, None if hx is None else hx.unsqueeze(1))
        assert isinstance(output, Tensor)
        return output.squeeze(batch_dim), last.squeeze(1)

    def _run(self, packing: Packing, hx: Tensor | None) -> tuple[Sequences, Tensor]:
        rows = self._checked_tokens(packing.tokens)
        if hx is not None:
            states = self.num_layers * (2 if self.bidirectional else 1)
            expected = states, packing.batch, self.hidden_size
            if hx.shape != expected:
                raise RuntimeError(f"Expected hidden size {expected}, got {list(hx.shape)}")
            if packing.order is not None:
                hx = hx.index_select(1, packing.order)
        rows, last = self._recur(packing, rows, hx)
        if packing.inverse_order is not None:
            last = last.index_select(1, packing.inverse_order)
        return packing.restore(rows), last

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


def check_types(rows: Tensor, hx: Tensor | None, dtype: torch.dtype, takes_ids: bool) -> None:
    if not takes_ids and rows.dtype != dtype:
        raise ValueError(f"the input is {rows.dtype}, but the weights are {dtype}")
    if hx is not None and hx.dtype != dtype:
        raise RuntimeError(f"hx is {hx.dtype}, but the weights are {dtype}")
