"""The sweep and its report, on the CPU with stand-in plans, and on made-up figures."""

from types import SimpleNamespace

import pytest
import torch

from benchmarks.gpu import report, sweep
from benchmarks.gpu.figures import (
    AUTO,
    CUDNN,
    CUDNN_PADDED,
    HEADLINE,
    Figure,
    Shape,
    read_figures,
    shapes,
)
from benchmarks.paper_step import GATHER, ONE_HOT, STEP_WORK
from benchmarks.plain_epoch import EPOCH_WORK, PLAIN
from benchmarks.results import OURS, Result
from pyrecipe.nn import GRU
from pyrecipe.ops.cuda import launch

CPU = torch.device("cpu")
SMALL = [
    Shape(8, 3, "float32", steps=5),
    Shape(8, 3, "float32", packed=True, steps=5, training=False),
    Shape(16, 1, "bfloat16", packed=True, steps=1, directions=2),
]


@pytest.fixture
def faulty(monkeypatch):
    """Gives the sweep paths and graphs. The paths that a test adds to this list raise."""
    paths = []

    class Layer(GRU):
        def forward(self, input):
            self.last_path = "general" if self.cuda_path == AUTO else self.cuda_path
            if self.last_path in paths:
                raise RuntimeError("an illegal memory access\nAdvice.")
            return super().forward(input)

    def plan(device, path, format, hidden, batch, directions):
        found = SimpleNamespace(rounds=2, weights_on_chip=True, blocks=4)
        return None if path == "block" and hidden > 8 else found

    monkeypatch.setattr(launch, "plan", plan)
    monkeypatch.setattr(sweep, "GRU", Layer)
    monkeypatch.setattr(sweep, "devices", SimpleNamespace(on_gpu=lambda _: True))
    monkeypatch.setattr(sweep, "shapes", lambda: SMALL)
    monkeypatch.setattr(sweep, "ROUND_SECONDS", 0)
    return paths


def run(folder):
    sweep.main([str(folder), "--device=cpu"])
    return read_figures(folder)


def test_the_first_shapes_span_the_targets_and_all_cover_each_limit():
    every = shapes()
    assert every[: len(HEADLINE)] == HEADLINE
    assert len(set(every)) == len(every)
    corners = {Shape(h, b, t) for h in (32, 1600) for b in (1, 256) for t in ("float16", "float32")}
    assert corners <= set(every[:60])
    values = Shape(*map(set, zip(*every, strict=True)))
    assert values.hidden >= {128, 160, 192, 256}
    assert values.batch >= {16, 32, 64}
    assert values.steps >= {1, 8, 16, 32, 256}
    assert [*map(len, (values.dtype, values.packed, values.training, values.directions))] == [
        3,
        2,
        2,
        2,
    ]


@pytest.mark.parametrize("shape", [shape._replace(dtype="float32") for shape in SMALL], ids=str)
def test_both_sides_compute_the_same(shape):
    torch.testing.assert_close(*(sweep.prepare(shape, side, CPU)[1]() for side in (AUTO, CUDNN)))


def test_every_path_that_can_run_is_timed_once(faulty, tmp_path, capsys):
    figures = run(tmp_path)
    sides = [[figure.side for figure in figures if figure.shape == shape] for shape in SMALL]
    assert sides == [
        [CUDNN, "block", "persistent", "general", AUTO],
        [CUDNN, CUDNN_PADDED, "block", "persistent", "general", AUTO],
        [CUDNN, "persistent", "general", AUTO],
    ]
    assert all(figure.seconds > 0 for figure in figures)
    assert (figures[-1].path, figures[-1].rounds, figures[-1].weights_on_chip) == (
        "general",
        2,
        True,
    )
    assert run(tmp_path) == figures
    assert capsys.readouterr().out.endswith("3 of 3 shapes timed\n")


def test_a_second_run_goes_on_without_the_path_that_failed(faulty, tmp_path):
    faulty.append("persistent")
    with pytest.raises(RuntimeError, match="illegal"):
        run(tmp_path)
    figures = run(tmp_path)
    assert [f.error for f in figures if f.side == "persistent"] == ["an illegal memory access"]
    assert list(report.by_shape(figures)) == SMALL
    assert sweep.plan_of(SMALL[0], "persistent", CPU) is None  # Nor can the rule choose it.
    report.main([str(tmp_path)])
    assert "| an illegal memory access |" in (tmp_path / "report.md").read_text("utf-8")


def test_a_side_that_no_graph_can_hold_is_still_timed_without(faulty, tmp_path, monkeypatch):
    monkeypatch.setattr(sweep, "wanted", lambda *_: [("block", False), ("block", True)])
    monkeypatch.setattr(sweep, "as_graph", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run(tmp_path)
    found = [(figure.graphed, bool(figure.seconds)) for figure in run(tmp_path)]
    assert found == [(False, True), (True, False), (False, True)]


def test_an_interrupted_sweep_keeps_its_figures(faulty, tmp_path, monkeypatch, capsys):
    def seconds(call, _):
        if len(read_figures(tmp_path)) == 6:
            raise KeyboardInterrupt
        call()
        return 1.0

    monkeypatch.setattr(sweep, "seconds", seconds)
    assert len(run(tmp_path)) == 6
    assert capsys.readouterr().out == "1 of 3 shapes timed\n"


def test_the_report_gives_each_target_and_each_loss():
    won, lost = HEADLINE[:2]
    figures = [
        Figure(won, CUDNN, False, 900e-6, CUDNN),
        Figure(won, CUDNN_PADDED, True, 400e-6, CUDNN),
        Figure(won, AUTO, False, 100e-6, "block", 1, True),
        Figure(lost, CUDNN, False, 300e-6, CUDNN),
        Figure(lost, "general", False, 200e-6, "general", 1, False),
        Figure(lost, AUTO, False, 600e-6, "persistent", 3, True),
    ]
    step = [(OURS, 2), (OURS, 3), (ONE_HOT, 7), (GATHER, 3)]
    results = [Result(f"{STEP_WORK} (16 bits)", "batch 256", side, "", t, "s") for side, t in step]
    results += [
        Result(f"{EPOCH_WORK} (float32)", "few", s, "", t, "s") for s, t in [(OURS, 1), (PLAIN, 4)]
    ]
    text = report.markdown(figures, results)
    for expected in (
        f"best variants | 0.95x | 0.50x | MISSED | 1 of 2 under; worst: {lost} |",
        "batch 64, best variants | 2x | 1.41x | MISSED |",
        "batch 64, the same call | 2x | 2.12x | met |",
        "one-hots | 4x | 3.50x | MISSED | batch 256 (16 bits) |",
        "plain PyTorch | 1.3x | 1.50x | met |",
        "default preset | 3x | 4.00x | met |",
        f"| {won} | block | 4.00x | 9.00x |",
    ):
        assert expected in text
    assert report.losses(report.by_shape(figures)) == [
        (
            "3.00x",
            str(lost),
            "persistent, 600 µs (rounds 3, weights on chip)",
            "general, 200 µs (rounds 1, weights off chip)",
        )
    ]


def test_the_report_of_no_figures_claims_nothing():
    assert report.markdown([], []).count("not measured") == 7
