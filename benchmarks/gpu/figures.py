"""The sweep's shapes, and its raw figures."""

import json
from itertools import product
from pathlib import Path
from typing import NamedTuple

FILE = "sweep.jsonl"
# Beside our kernels' paths: nn.GRU on the same input and on its padded form, and the rule's choice.
CUDNN, CUDNN_PADDED, AUTO = "cudnn", "cudnn, padded", "auto"


class Shape(NamedTuple):
    """A call of one dense layer. float32 is with torch's default settings."""

    hidden: int  # Also the size of the input.
    batch: int
    dtype: str = "float16"
    packed: bool = False  # If so, lengths fall evenly from `steps` to a quarter of that.
    steps: int = 32
    training: bool = True
    directions: int = 1

    def __str__(self) -> str:
        notes = ["packed"] * self.packed + ["inference"] * (not self.training)
        notes += ["both ways"] * (self.directions == 2)
        sizes = f"hidden {self.hidden}, batch {self.batch}, length {self.steps}"
        return ", ".join([sizes, self.dtype, *notes])


HEADLINE = [
    Shape(hidden, batch, dtype, packed)
    for dtype in ("float32", "float16")
    for hidden, batch, packed in ((96, 64, True), (800, 8, False), (1600, 64, False))
]

# Each value has a cost, and the shapes with the least sum come first. The costlier ones lie between
# the others, on either side of the limits in pyrecipe/ops/cuda/rule.py.
_COSTS = Shape(
    hidden={32: 0, 128: 0, 256: 0, 800: 0, 1600: 0, 64: 2, 192: 2, 512: 2, 160: 3, 1024: 3},
    batch={1: 0, 8: 0, 32: 0, 64: 0, 256: 0, 16: 2, 128: 2},
    dtype={"float16": 0, "float32": 0, "bfloat16": 2},
    packed={False: 0, True: 1},
    steps={32: 0, 8: 1, 256: 2, 16: 2, 1: 3},
    training={True: 0, False: 1},
    directions={1: 0, 2: 2},
)
_MOST_COST = 4


def shapes() -> list[Shape]:
    """Returns the sweep's shapes, the most informative first."""

    def cost(shape: Shape) -> int:
        return sum(costs[value] for costs, value in zip(_COSTS, shape, strict=True))

    chosen = (shape for shape in map(Shape._make, product(*_COSTS)) if cost(shape) <= _MOST_COST)
    return list(dict.fromkeys([*HEADLINE, *sorted(chosen, key=cost)]))


class Figure(NamedTuple):
    """The time of one side on one shape, or why there is none."""

    shape: Shape
    side: str
    graphed: bool
    seconds: float | None = None
    path: str | None = None  # That the call took.
    rounds: int | None = None  # This and the next two are from the plan of one of our paths.
    weights_on_chip: bool | None = None
    blocks: int | None = None
    error: str | None = None
    device: str = ""

    def append_to(self, folder: Path) -> None:
        """Writes at once, so that a crash or a time limit loses nothing earlier."""
        fields = self.shape._asdict() | self._asdict()
        del fields["shape"]
        with (folder / FILE).open("a", encoding="utf-8") as file:
            print(json.dumps(fields), file=file)


def read_figures(folder: Path) -> list[Figure]:
    path = folder / FILE
    rows = map(json.loads, path.read_text("utf-8").splitlines() if path.exists() else [])
    return [Figure(Shape(*map(row.pop, Shape._fields)), **row) for row in rows]
