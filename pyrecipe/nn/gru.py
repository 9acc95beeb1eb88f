"""`torch.nn.GRU` on the fused kernels."""

from typing import overload

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence

from pyrecipe import ops
from pyrecipe.nn.packing import (
    Lengths,
    PackedBuffer,
    Packing,
    Sequences,
    from_buffer,
    from_packed,
    from_padded,
)
from pyrecipe.ops.backend import find_backend


class GRU(nn.GRU):
    """`torch.nn.GRU`, with its arguments, parameters and results.

    `forward` also takes `lengths`, one for each sequence of a padded batch. Padding is then never
    read, its outputs are zero, and each sequence's last state is that of its own last token.
    """

    weight_hh_l0: Tensor
    _token_dims = 1  # Dimensions that one token of the input has.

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
        self,
        input: Sequences,
        hx: Tensor | None = None,
        lengths: Lengths | None = None,
    ) -> tuple[Sequences, Tensor]:
        if isinstance(input, PackedSequence | PackedBuffer) and lengths is not None:
            raise ValueError("packed input has its own lengths; pass no others")
        if isinstance(input, PackedSequence):
            return self._run(from_packed(input), hx)
        if isinstance(input, PackedBuffer):
            return self._run(from_buffer(input), hx)
        if not isinstance(input, Tensor):
            raise TypeError(f"the input must be a tensor or a PackedSequence, not {type(input)}")
        unbatched_dims = 1 + self._token_dims
        if input.dim() == unbatched_dims + 1:
            return self._run(from_padded(input, lengths, self.batch_first), hx)
        if input.dim() != unbatched_dims:
            raise ValueError(
                f"{type(self).__name__}: Expected input to be {unbatched_dims}D or "
                f"{unbatched_dims + 1}D, got {input.dim()}D instead"
            )
        if hx is not None and hx.dim() != 2:
            raise RuntimeError(f"for unbatched input, hx must be 2-D, not {hx.dim()}-D")
        packing = from_padded(input.unsqueeze(1), lengths, batch_first=False)
        output, last = self._run(packing, None if hx is None else hx.unsqueeze(1))
        assert isinstance(output, Tensor)
        return output.squeeze(1), last.squeeze(1)

    def flatten_parameters(self) -> None:
        """Do nothing: the kernels read each parameter where it lies."""

    def _run(self, packing: Packing, hx: Tensor | None) -> tuple[Sequences, Tensor]:
        suffixes = ("", "_reverse") if self.bidirectional else ("",)
        parameter = self.weight_hh_l0
        result_type, kernel_type = _types(parameter)
        rows = self._checked_tokens(packing.tokens, parameter)
        if hx is not None:
            expected = self.num_layers * len(suffixes), packing.batch, self.hidden_size
            self.check_hidden_size(hx, expected)
            if hx.dtype != parameter.dtype and not _autocasting(parameter):
                raise RuntimeError(f"hx is {hx.dtype}, but the weights are {parameter.dtype}")
            hx = self.permute_hidden(hx, packing.order)

        def cast(tensor: Tensor) -> Tensor:
            needs_cast = tensor.dtype != kernel_type and tensor.is_floating_point()
            return tensor.to(kernel_type) if needs_cast else tensor

        lasts: list[Tensor] = []
        for layer in range(self.num_layers):
            if layer and self.dropout:
                rows = functional.dropout(rows, self.dropout, self.training)
            outputs = []
            for suffix in suffixes:
                name = f"l{layer}{suffix}"
                weight_in, sparse = self._input_weight(f"weight_ih_{name}")
                output, last = ops.gru(
                    cast(rows),
                    # The operator casts only the rows that ids pick, not the whole vocabulary.
                    cast(weight_in) if rows.is_floating_point() else weight_in,
                    cast(getattr(self, f"weight_hh_{name}")),
                    cast(getattr(self, f"bias_ih_{name}")) if self.bias else None,
                    cast(getattr(self, f"bias_hh_{name}")) if self.bias else None,
                    None if hx is None else cast(hx[len(lasts)]),
                    packing.batch_sizes,
                    packing.batch,
                    reverse=bool(suffix),
                    sparse=sparse,
                )
                outputs.append(output)
                lasts.append(last)
            rows = torch.cat(outputs, dim=1) if self.bidirectional else outputs[0]
        last = self.permute_hidden(torch.stack(lasts), packing.inverse_order)
        return packing.restore(rows.to(result_type)), last.to(result_type)

    def _checked_tokens(self, tokens: Tensor, parameter: Tensor) -> Tensor:
        castable = _autocasting(parameter) and tokens.is_floating_point()
        if tokens.dtype != parameter.dtype and not castable:
            raise ValueError(f"the input is {tokens.dtype}, but the weights are {parameter.dtype}")
        if tokens.shape[1:] != (self.input_size,):
            raise RuntimeError(
                f"input.size(-1) must be equal to input_size. Expected {self.input_size}, "
                f"got {tokens.shape[-1]}"
            )
        return tokens

    def _input_weight(self, name: str) -> tuple[Tensor, bool]:
        """The operator's `weight_in` and `sparse`."""
        return getattr(self, name).t(), False


def _autocasting(parameter: Tensor) -> bool:
    return not parameter.is_meta and torch.is_autocast_enabled(parameter.device.type)


def _types(parameter: Tensor) -> tuple[torch.dtype, torch.dtype]:
    """The type of the layer's results, and the type in which its kernels run."""
    dtype = parameter.dtype
    if parameter.is_cuda and _autocasting(parameter) and dtype != torch.float64:
        dtype = torch.get_autocast_dtype("cuda")
    backend = find_backend(parameter.device)
    if backend is not None and dtype in backend.DTYPES:
        return dtype, dtype
    return dtype, torch.promote_types(dtype, torch.float32)
