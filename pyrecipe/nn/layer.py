"""What makes one of torch's recurrent layers ours."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from pyrecipe import ops
from pyrecipe.nn import cudnn
from pyrecipe.nn.dynamo import let_dynamo_trace
from pyrecipe.nn.module import refresh_weights, refuse_script
from pyrecipe.nn.packing import (
    Lengths,
    PackedBuffer,
    Packing,
    Sequences,
    checked_resets,
    from_padded,
)
from pyrecipe.nn.resets import recur_between_resets
from pyrecipe.nn.sequence_layer import SequenceLayer, State, States
from pyrecipe.nn.single_step import single_step
from pyrecipe.nn.stack import AllWeights, Stack
from pyrecipe.nn.tracing import trace_padded, untraceable
from pyrecipe.ops import devices
from pyrecipe.ops.cpu.dtypes import DTYPES
from pyrecipe.ops.cuda.rule import CUDNN
from pyrecipe.ops.modes import is_observed, is_traced, is_transformed

_INSTEAD_OF_RESETS = "trace `step`, which takes them too, or use torch.export"


class RecurrentLayer(Stack[State], nn.RNNBase):
    """Runs torch's layer on our kernels on the CPU, and on torch's own elsewhere."""

    __prepare_scriptable__ = refuse_script

    def step(
        self, input: Tensor, hx: State | None = None, resets: Tensor | None = None
    ) -> tuple[Tensor, State]:
        refresh_weights(self)
        return super().step(input, hx, resets)

    def _weights(self) -> AllWeights:
        """Returns `all_weights`, without the cost of a module's attribute look-up.

        Call it once for each pass, since a parametrization computes its weight at every read.
        """
        if len(self._all_weights) != self.num_layers * (2 if self.bidirectional else 1):
            raise RuntimeError("num_layers and bidirectional no longer match the weights")
        own = self._parameters
        return [
            [own[name] if name in own else self._computed_weight(name) for name in names]  # type: ignore[misc]
            for names in self._all_weights
        ]

    def _computed_weight(self, name: str) -> Tensor:
        return getattr(self, name)  # type: ignore[no-any-return]

    def _dropout(self) -> float:
        return self.dropout if self.training else 0.0

    def _run_padded(
        self, input: Tensor, states: States, lengths: Lengths | None, resets: Tensor | None
    ) -> tuple[Sequences, State]:
        if is_traced():
            if resets is not None:
                raise untraceable("resets", _INSTEAD_OF_RESETS)
            input = input.transpose(0, 1) if self.batch_first else input
            output, hx = self._trace(input, states, lengths)
            return output.transpose(0, 1) if self.batch_first else output, hx
        path = None
        if lengths is None and resets is None:
            if _is_off_cpu(input):
                path = None if is_observed() else self._path_of_padded(input)
            elif found := self._single_step(input, states):
                return found
        if path != CUDNN:
            return self._run(from_padded(input, self.batch_first, lengths, resets, path), states)
        # cuDNN gets the input as it is, since views of it as rows would add to a small call's time.
        weights = cudnn.flat_weights(self)
        if states:
            self.check_forward_args(input, self._hx_of(states), None)  # type: ignore[arg-type]
        else:
            self.check_input(input, None)
        options = self._dropout(), self.batch_first
        output, last = cudnn.run_padded(self, weights, input, states, *options)
        return output, self._hx_of(last)

    def _run_packed(
        self, input: PackedSequence | PackedBuffer, states: States, resets: Sequences | None
    ) -> tuple[Sequences, State]:
        if not is_traced():
            return super()._run_packed(input, states, resets)
        if resets is not None:
            raise untraceable("resets", _INSTEAD_OF_RESETS)
        if self.takes_ids or isinstance(input, PackedBuffer):
            raise untraceable("packed ids or a PackedBuffer", "pass padded input with lengths=")
        hx = self._hx_of(states) if states else None
        return super(SequenceLayer, self).forward(input, hx)  # type: ignore[no-any-return]

    def _run_step(
        self, input: Tensor, states: States, resets: Tensor | None
    ) -> tuple[Sequences, State]:
        if not is_traced():
            is_plain = resets is None and not _is_off_cpu(input)
            found = self._single_step(input, states) if is_plain else None
            return found or super()._run_step(input, states, resets)
        if (mask := checked_resets(resets, input, 1)) is not None:
            states = [state.masked_fill(mask[:, None], 0) for state in states]
        output, hx = self._trace(input.unsqueeze(0), states, None)
        return output.squeeze(0), hx

    def _single_step(self, input: Tensor, states: States) -> tuple[Tensor, State] | None:
        """Runs `input` if it is a single step that cells can take, and otherwise returns None."""
        if (
            self.bidirectional
            or self.takes_ids
            or torch.compiler.is_compiling()  # Looking at the length would tie the graph to it.
            or (input.dim() == 3 and input.shape[self.batch_first] != 1)
            or is_observed()
            or self.proj_size
            or input.dtype not in DTYPES
            or torch.is_autocast_enabled("cpu")
        ):
            return None
        found = single_step(self._cell, self._weights(), input, states, self._dropout())
        return None if found is None else (found[0], self._hx_of(found[1:]))

    def _trace(
        self, input: Tensor, states: States, lengths: Lengths | None
    ) -> tuple[Tensor, State]:
        if input.is_floating_point() == self.takes_ids:
            raise TypeError(f"{type(self).__name__} does not take input of {input.dtype}")
        weights = self._in_torchs_layout(self._weights())
        output, last = trace_padded(self, weights, input, states, lengths)
        return output, self._hx_of(last)

    def _path_of_padded(self, padded: Tensor) -> str | None:
        """Returns the path of a call off the CPU, if that can be told without running anything."""
        return CUDNN

    def _recur(self, packing: Packing, rows: Tensor, states: States) -> tuple[Tensor, States]:
        weights = self._weights()
        if not _is_off_cpu(weights[0][1]):
            return self._recur_on_cpu(weights, packing, rows, states)
        if rows.device != (device := weights[0][1].device):
            raise RuntimeError(f"the input is on {rows.device}, but the weights are on {device}")
        if is_transformed():  # The operator then runs its reference.
            options = self._types(weights[0][1], rows, states)[1], self._dropout()
            return self._run_layers(ops.recurrent, weights, packing, rows, states, *options)
        if packing.resets is None:
            return self._recur_off_cpu(weights, packing, rows, states)
        return recur_between_resets(partial(self._recur_off_cpu, weights), packing, rows, states)

    def _recur_off_cpu(
        self, weights: AllWeights, packing: Packing, rows: Tensor, states: States
    ) -> tuple[Tensor, States]:
        if torch.compiler.is_dynamo_compiling():  # It would unroll the steps.
            recur = torch.compiler.disable(RecurrentLayer._recur_off_cpu)
            return recur(self, weights, packing, rows, states)  # type: ignore[no-any-return]
        self._types(weights[0][1], rows, states)
        return cudnn.run_rows(self, cudnn.flat_weights(self), packing, states, self._dropout())


def _is_off_cpu(tensor: Tensor) -> bool:
    return devices.on_gpu(tensor) or not (tensor.is_cpu or tensor.is_meta)


let_dynamo_trace(RecurrentLayer)
