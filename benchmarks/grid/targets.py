"""What we aim at, and how each case compares."""

from typing import NamedTuple

from benchmarks.grid.measure import (
    INFERENCE,
    LSTM_TRAINING,
    PACKED_LSTM_TRAINING,
    PAPER,
    TRAINING,
    WITH_RESETS,
)
from benchmarks.grid.sides import (
    FROZEN,
    INT8,
    LOOP,
    ONNX_RUNTIME,
    OPENVINO,
    TORCH,
    TORCH_INT8,
    TORCH_LSTM,
)
from benchmarks.report import tables
from benchmarks.results import OURS, Run

SHORT_CALL = 50e-6  # Seconds, below which a ratio would compare overheads only.
RUNTIMES = ONNX_RUNTIME, OPENVINO


class Comparison(NamedTuple):
    ours: float
    peer: float
    floor: float

    @property
    def ratio(self) -> float:
        return self.peer / self.ours

    @property
    def is_short(self) -> bool:
        return self.peer < SHORT_CALL

    @property
    def overhead(self) -> float:
        """In microseconds."""
        return (self.ours - self.peer) * 1e6

    @property
    def floor_allows_double(self) -> bool:
        return self.peer >= 2 * self.floor


class Target(NamedTuple):
    group: str  # As `--only` names it.
    work: str
    side: str
    peers: tuple[str, ...]  # The fastest counts.
    goal: str

    def __str__(self) -> str:
        return f"{self.work}: {self.side} against {' or '.join(self.peers)}"

    @property
    def has_floor(self) -> bool:
        """Floors are float32's."""
        return self.side != INT8

    def compare(self, run: Run) -> dict[str, Comparison]:
        """By case."""
        return {
            case: Comparison(ours.value, min(row[peer].value for peer in self.peers), ours.floor)
            for case, row in tables(run)[self.work].items()
            if (ours := row.get(self.side)) and row.keys() >= set(self.peers)
        }


TARGETS = [
    Target("training", TRAINING, OURS, (TORCH,), "never slower; 2x in geometric mean"),
    Target("lstm", LSTM_TRAINING, OURS, (TORCH_LSTM,), "never under 0.95x; 1.3x in geometric mean"),
    Target("packed", PACKED_LSTM_TRAINING, OURS, (TORCH_LSTM,), "4x"),
    *(Target("resets", work, OURS, (LOOP,), "8x") for work in WITH_RESETS.values()),
    Target("inference", INFERENCE, OURS, RUNTIMES, "never slower"),
    Target("inference", INFERENCE, FROZEN, RUNTIMES, "2x wherever the floor allows"),
    Target("int8", INFERENCE, INT8, (*RUNTIMES, TORCH), "2x"),
    Target("int8", INFERENCE, INT8, (TORCH_INT8,), "faster"),
    *(Target("paper", PAPER, side, (TORCH,), "4x") for side in (OURS, FROZEN, INT8)),
]
