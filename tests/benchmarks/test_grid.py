"""The grid compares like with like, and reports what it found. No time is asserted."""

import json
import sys

import pytest
import torch

from benchmarks import paper_step
from benchmarks.grid import cells, measure, report, sides, timing
from benchmarks.grid.__main__ import main
from benchmarks.grid.cells import AXES, Cell, grid
from benchmarks.grid.targets import TARGETS
from benchmarks.results import OURS, Result, Run


@pytest.fixture(autouse=True)
def untimed(monkeypatch):
    for name in "seconds", "sampled":
        monkeypatch.setattr(timing, name, lambda call: 1e-3)
    monkeypatch.setattr(timing, "wait_for_idle_threads", lambda: None)
    for module in cells, measure:
        monkeypatch.setattr(module, "peak_flops", lambda *_: 1e9)
    monkeypatch.setattr(Run, "describe", lambda results, *_: Run("cpu", "a CPU", "rates", results))


def test_every_side_agrees_with_torch_and_every_target_is_reported(tmp_path, monkeypatch, capsys):
    for name, size in {"VOCABULARY": 50, "FIRST": 32, "SECOND": 16}.items():
        monkeypatch.setattr(paper_step, name, size)
    main(["--report", str(tmp_path), "--hidden", "256", "--batch", "3", "--length", "1", "5"])
    printed = capsys.readouterr().out
    assert all(str(target) in printed for target in TARGETS)
    assert {path.name for path in tmp_path.iterdir()} == {"grid.md", "grid.json", "grid.png"}
    assert len(json.loads((tmp_path / "grid.json").read_text())["results"]) > 4 * 9
    assert not [name for name in sys.modules if name.startswith("openvino_telemetry")]


def test_a_side_that_computes_something_else_stops_the_run(monkeypatch):
    def wrong(*_):
        return lambda: (torch.zeros(2, 1, 1, 8),)

    monkeypatch.setattr(sides.OnnxGRU, "on_openvino", wrong)
    with pytest.raises(AssertionError, match="OpenVINO differs"):
        measure.inference(Cell(8, 1, 2, 1), {sides.OPENVINO})


def test_the_loop_of_resets_is_checked_against_ours(monkeypatch):
    forward = sides.LSTM.forward
    monkeypatch.setattr(sides.LSTM, "forward", lambda *given, resets: forward(*given))
    with pytest.raises(AssertionError, match="pyrecipe differs"):
        measure.training_with_resets(Cell(8, **cells.ROLLOUT), sides.LSTMS)


def test_the_lstm_runs_alone_and_its_small_layers_are_summed_up(tmp_path, capsys):
    axes = ["--hidden", "8", "--batch", "2", "--length", "3"]
    main(["--report", str(tmp_path), "--only", "lstm", *axes])
    printed = capsys.readouterr().out
    assert [target.group for target in TARGETS if str(target) in printed] == ["lstm"]
    assert "geometric mean 1.00x up to 128 units" in printed


def test_a_run_in_pieces_keeps_each_case_once(tmp_path, capsys):
    options = ["--report", str(tmp_path), "--extend", "--only", "lstm", "--batch", "2"]
    for hidden in "8", "9", "8":
        main([*options, "--length", "3", "--hidden", hidden])
    written = json.loads((tmp_path / "grid.json").read_text())
    assert sorted(Cell.named(each["case"]) for each in written["results"]) == sorted(
        2 * grid([8, 9], [2], [3], [1, 2])
    )
    (tmp_path / "grid.json").write_text(json.dumps(written | {"setting": "a Cray"}))
    with pytest.raises(SystemExit):
        main([*options, "--length", "3", "--hidden", "8"])
    assert "another machine or other versions: a Cray" in capsys.readouterr().err


def test_the_default_grid_leaves_out_only_cells_of_too_many_tokens():
    assert len(grid(*AXES.values())) == 5 * (16 - 2) * 2


def test_the_floor_counts_a_first_recurrent_product_only_with_a_state():
    product = 2 * 3 * 10**2 / 1e9
    assert Cell(10, 1, 1, 1).floor(training=False) == pytest.approx(2 * product)
    assert Cell(10, 4, 5, 2).floor(training=True) == pytest.approx(3 * 2 * 4 * 9 * product)


def test_the_summary_takes_the_fastest_peer_and_sets_short_calls_apart():
    milliseconds = {  # Ours, ONNX Runtime, OpenVINO, the floor.
        "short": (0.03, 0.02, 0.06, 0),
        "lost": (4, 2, 3, 1.5),
        "won": (1, 9, 8, 0.5),
    }
    names = OURS, sides.ONNX_RUNTIME, sides.OPENVINO
    results = [
        Result(measure.INFERENCE, case, name, "", time / 1e3, "s", floor / 1e3)
        for case, (*times, floor) in milliseconds.items()
        for name, time in zip(names, times, strict=True)
    ]
    assert report.summary(Run("cpu", "a CPU", "rates", results)).splitlines()[-4:] == [
        "- geometric mean 2.00x over 2 cells",
        "- worst 0.50x: lost",
        "- 1 below 1x, 1 below 2x (the floor allows 2x in 0 of those)",
        "- overhead +10.0 µs on the peer's 20 µs: short",
    ]
