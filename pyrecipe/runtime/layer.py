"""A saved layer, called on NumPy arrays as torch's is on tensors."""

from collections.abc import Callable
from itertools import chain, repeat
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from pyrecipe.runtime import serialization
from pyrecipe.runtime.padding import Lengths, pack_order
from pyrecipe.runtime.weights import StackWeights
from pyrecipe.storage import PathName

Array = NDArray[Any]
State = Array | tuple[Array, Array]  # h, or an LSTM's h and c.

_MOST_THREADS, _MOST_STREAMED = 1024, 2**24


class Stream(Protocol):
    """Takes a sequence a piece at a time, and keeps the state. It serves one thread at a time."""

    state: State  # Reading and setting it both copy.

    def __call__(self, input: Array, /) -> Array:
        """Returns the output of a frame, [batch, width], or of a block, [steps, batch, width]."""

    def reset(self) -> None:
        """Sets the state to zero."""


class Layer:
    """What `load` returns. Threads may call it at the same time."""

    def __init__(self, weights: StackWeights, threads: int = 1) -> None:
        if not isinstance(weights, StackWeights):
            raise TypeError(f"expected StackWeights.of(cell, arrays), not {type(weights).__name__}")
        threads = _checked_count("threads", threads, 1, _MOST_THREADS)
        shape, self._stack = weights.shape, weights.pack().for_numpy(threads)
        self.cell, self.int8, self.batch_first = weights.cell, weights.int8, weights.batch_first
        self.input_size, self.hidden_size, self.proj_size, self.num_layers = shape[:4]
        self.bidirectional, self.takes_ids = shape.directions == 2, shape.takes_ids

    def __repr__(self) -> str:
        return f"Layer({self.cell}, {self.input_size}, {self.hidden_size}, int8={self.int8})"

    def __deepcopy__(self, _: Any = None) -> Self:
        return self  # Nothing in it changes.

    __copy__ = __deepcopy__

    def __reduce__(self) -> Any:
        raise TypeError("a layer is packed for this process: pickle its path, and load it again")

    def __call__(
        self, input: Array, state: State | None = None, lengths: Lengths | None = None
    ) -> tuple[Array, State]:
        """Returns every step's output and the last state, shaped as torch's layer has them.

        With `lengths`, each sequence ends at its own, and its later outputs are zero.
        """
        if not isinstance(input, np.ndarray):
            raise TypeError(f"the input must be a plain NumPy array, not {type(input).__name__}")
        width = () if self.takes_ids else (self.input_size,)
        leading = input.ndim - len(width)
        if leading not in (1, 2) or input.shape[leading:] != width:
            batched = ["batch", "steps"] if self.batch_first else ["steps", "batch"]
            shapes = (", ".join(map(str, [*own, *width])) for own in (batched, ["steps"]))
            raise ValueError(
                "the input must have shape [{}] or [{}], not {}".format(*shapes, list(input.shape))
            )
        if leading == 1:
            output, last = self._run(input[:, None], self._with_batch(state), lengths)
            return output[:, 0], _each(lambda array: array[:, 0], last)
        if not self.batch_first:
            return self._run(input, state, lengths)
        output, last = self._run(input.swapaxes(0, 1), state, lengths)
        return output.swapaxes(0, 1), last

    def packed(
        self, rows: Array, batch_sizes: Array, state: State | None = None
    ) -> tuple[Array, State]:
        """Returns every token's output and the last state, for a PackedSequence's two arrays.

        The tokens, [tokens, width] or ids, lie step by step, longest sequence first. The states
        have the sequences in that order too.
        """
        return self._stack.packed(rows, batch_sizes, state)  # type: ignore[no-any-return]

    def stream(self, batch: int = 1) -> Stream:
        """Returns a stream of `batch` sequences, whose state starts at zero."""
        if self.bidirectional:
            raise ValueError("a bidirectional layer needs the whole sequence, so it cannot stream")
        batch = _checked_count("the batch size", batch, 0, _MOST_STREAMED)
        return self._stack.stream(batch)  # type: ignore[no-any-return]

    def _with_batch(self, state: Any) -> Any:
        """Gives an unbatched state a batch of one, and leaves what is no array to be refused."""
        count = self.num_layers * (1 + self.bidirectional)
        sizes = chain([self.proj_size or self.hidden_size], repeat(self.hidden_size))

        def batched(part: Any) -> Any:
            if not isinstance(part, np.ndarray):
                return part
            if part.shape != (wanted := (count, next(sizes))):
                raise ValueError(
                    f"for unbatched input the state must have shape {list(wanted)}, "
                    f"not {list(part.shape)}"
                )
            return part[:, None]

        return _each(batched, state)

    def _run(
        self, block: Array, state: State | None, lengths: Lengths | None
    ) -> tuple[Array, State]:
        if lengths is None:
            return self._stack.padded(block, state)  # type: ignore[no-any-return]
        batch_sizes, order, positions = pack_order(lengths, *block.shape[:2])
        # No steps give a checked copy of the state, which is also the last of an empty sequence.
        _, last = self._stack.padded(block[:0], state)
        initial = None if state is None else _each(lambda array: array[:, order], last)
        rows, ends = self.packed(block[positions], batch_sizes, initial)
        output = np.zeros((*block.shape[:2], rows.shape[1]), np.float32)
        output[positions] = rows
        for whole, part in zip(_parts(last), _parts(ends), strict=True):
            whole[:, order] = part
        return output, last


def load(path: PathName, threads: int = 1) -> Layer:
    """Opens a file that `layer.freeze().save(path)` wrote, and packs it for this processor."""
    return Layer(serialization.read(path), threads)


def _checked_count(name: str, count: Any, least: int, most: int) -> int:
    if isinstance(count, bool) or not isinstance(count, (int, np.integer)):
        raise TypeError(f"{name} must be an integer, not {type(count).__name__}")
    if not least <= count <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {count}")
    return int(count)


def _parts(state: State) -> tuple[Array, ...]:
    return state if isinstance(state, tuple) else (state,)


def _each(change: Callable[[Any], Any], state: Any) -> Any:
    return tuple(map(change, state)) if isinstance(state, (tuple, list)) else change(state)
