"""Tensors in memory-mapped temporary files, so that a corpus need not fit in memory."""

import mmap
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping

import torch
from torch import Tensor

from pyrecipe.storage import append_temporary


class Columns:
    """Named tensors, which grow by a part at a time.

    `indices` names the columns that hold row numbers, each with the column whose rows they number.
    A part counts those from its own first row.
    """

    def __init__(self, **indices: str) -> None:
        self._indices = indices
        self._columns = defaultdict[str, _Column](_Column)

    def append(self, part: Mapping[str, Tensor]) -> None:
        shifted = {name: part[name] + self._columns[of].rows for name, of in self._indices.items()}
        for name, rows in {**part, **shifted}.items():
            self._columns[name].append(rows)

    def finish(self) -> dict[str, Tensor]:
        return {name: column.finish() for name, column in self._columns.items()}


def concatenate(parts: Iterable[Tensor]) -> Tensor:
    """Concatenates `parts` like `torch.cat`, but into a mapped file."""
    column = _Column()
    for part in parts:
        column.append(part)
    return column.finish()


class _Column:
    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        self.rows = 0

    def append(self, rows: Tensor) -> None:
        append_temporary(self.file, rows.numpy().tobytes())
        self.rows += len(rows)
        self.dtype, self.row_shape = rows.dtype, rows.shape[1:]

    def finish(self) -> Tensor:
        """Maps the file as a tensor. It has no name, so it is deleted with that tensor."""
        with self.file:
            if not self.file.tell():  # An empty file cannot be mapped.
                return torch.empty(self.rows, *self.row_shape, dtype=self.dtype)
            memory = mmap.mmap(self.file.fileno(), 0)
        return torch.frombuffer(memory, dtype=self.dtype).view(self.rows, *self.row_shape)
