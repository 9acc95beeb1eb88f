"""The shapes of the grid, and the least time that each can take."""

import re
from collections.abc import Iterable
from functools import cache
from itertools import product
from typing import NamedTuple

import torch

from benchmarks.floors import peak_bandwidth, peak_flops
from benchmarks.grid.timing import seconds

AXES = {
    "hidden": (32, 100, 256, 640, 1600),
    "batch": (1, 6, 48, 256),
    "length": (1, 12, 64, 512),
    "directions": (1, 2),
}
MOST_TOKENS = 16_384
MOST_PACKED_TOKENS, LONGEST_PACKED = 4096, 64  # Torch's time grows with tokens times length.
ROLLOUT = {"batch": 8, "length": 128, "directions": 1}  # As recurrent PPO trains on.
CPU = torch.device("cpu")
PRIVATE_CACHE = 2**21  # Bytes; no less than a current core's L2, so that floors err low.


class Cell(NamedTuple):
    hidden: int  # Also the size of the input.
    batch: int
    length: int
    directions: int

    def __str__(self) -> str:
        ways = "one way" if self.directions == 1 else "both ways"
        return f"hidden {self.hidden}, batch {self.batch}, length {self.length}, {ways}"

    @classmethod
    def named(cls, name: str) -> "Cell":
        """The cell for which `str` gives this."""
        return cls(*map(int, re.findall(r"\d+", name)), 2 if name.endswith("both ways") else 1)

    @property
    def has_state(self) -> bool:
        """One step is streaming, and without a state its recurrent product could be skipped."""
        return self.length == 1

    @property
    def is_packable(self) -> bool:
        is_small = self.length <= LONGEST_PACKED and self.batch * self.length <= MOST_PACKED_TOKENS
        return is_small and min(self.batch, self.length) > 1

    def lengths(self) -> list[int]:
        """For packing: evenly spread from the whole length down to a quarter of it."""
        return torch.linspace(self.length, self.length / 4, self.batch).ceil().long().tolist()

    def floor(self, training: bool, gates: int = 3) -> float:
        """In float32: the longer of the arithmetic and the reading of the weights."""
        weights = gates * self.hidden**2  # Of one matrix.
        recurrent_steps = self.length - (not self.has_state)
        flops = 2 * weights * (self.length + recurrent_steps) * self.batch * self.directions
        # A call reads all its weights, and each step reads its own direction's again.
        reading = max(
            _reading_time(2 * weights * self.directions),
            _reading_time(weights) * recurrent_steps * self.directions,
        )
        products, passes = (3, 2) if training else (1, 1)
        return max(products * flops / peak_flops(CPU, torch.float32), passes * reading)


def grid(*axes: Iterable[int]) -> list[Cell]:
    cells = map(Cell._make, product(*axes))
    return [cell for cell in cells if cell.batch * cell.length <= MOST_TOKENS]


@cache
def _reading_time(floats: int) -> float:
    """Of the part of an array that the cores' own caches cannot keep between readings."""
    spilled = 1 - PRIVATE_CACHE * torch.get_num_threads() / (4 * floats)
    if spilled <= 0:
        return 0
    array = torch.ones(floats)
    return spilled * min(seconds(array.sum), array.nbytes / peak_bandwidth(CPU))
