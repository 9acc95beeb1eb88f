"""A run's summary, tables, heat map and raw figures."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from statistics import geometric_mean

from benchmarks.grid.cells import Cell
from benchmarks.grid.heat_map import heat_map
from benchmarks.grid.measure import LSTM_TRAINING, PAPER
from benchmarks.grid.targets import TARGETS, Comparison, Target
from benchmarks.report import Table, tables
from benchmarks.results import Result, Run

SMALL_LAYER = 128  # Units, up to which an LSTM aims at 2x.
NOTES = (
    "Floors are float32's. ONNX Runtime has no int8 GRU, and OpenVINO's quantizer leaves out a GRU "
    "with `nn.GRU`'s equations, so the only int8 peer is torch's dynamic quantization. On the "
    "paper's model, `nn.GRU` reads one-hot rows."
)


def duration(seconds: float) -> str:
    value, unit = (seconds * 1e6, "µs") if seconds < 1e-3 else (seconds * 1e3, "ms")
    return f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"


def summary(run: Run) -> str:
    lines = [f"{run.setting}.", f"Best rates in this run: {run.rates}."]
    for target in TARGETS:
        if compared := target.compare(run):
            lines += ["", f"**{target}** (goal: {target.goal})", ""]
            lines += [f"- {line}" for line in _findings(target, compared)]
    return "\n".join(lines)


def _findings(target: Target, compared: dict[str, Comparison]) -> Iterator[str]:
    ratios = {case: each.ratio for case, each in compared.items() if not each.is_short}
    if ratios:
        worst = min(ratios, key=ratios.__getitem__)
        yield f"geometric mean {geometric_mean(ratios.values()):.2f}x over {len(ratios)} cells"
        yield f"worst {ratios[worst]:.2f}x: {worst}"
        if target.work == LSTM_TRAINING and (small := _of_small_layers(ratios)):
            yield f"geometric mean {geometric_mean(small):.2f}x up to {SMALL_LAYER} units"
        below = [case for case, ratio in ratios.items() if ratio < 2]
        counts = f"{sum(ratio < 1 for ratio in ratios.values())} below 1x, {len(below)} below 2x"
        allowed = sum(compared[case].floor_allows_double for case in below)
        yield counts + f" (the floor allows 2x in {allowed} of those)" * target.has_floor
    for case, each in compared.items():
        if each.is_short:
            yield f"overhead {each.overhead:+.1f} µs on the peer's {duration(each.peer)}: {case}"


def _of_small_layers(ratios: dict[str, float]) -> list[float]:
    return [ratio for case, ratio in ratios.items() if Cell.named(case).hidden <= SMALL_LAYER]


def _table(table: Table) -> Iterator[str]:
    sides = list(dict.fromkeys(side for row in table.values() for side in row))

    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    yield line(["", *sides, "floor"])
    yield line(["---", *["---:"] * (len(sides) + 1)])
    for case, row in table.items():
        times = (duration(row[side].value) if side in row else "" for side in sides)
        yield line([case, *times, duration(row[sides[0]].floor)])


def extended(run: Run, folder: Path) -> Run:
    """Adds the results in `folder` for the cases that `run` lacks."""
    if not (path := folder / "grid.json").exists():
        return run
    earlier, timed = json.loads(path.read_text()), {(each.work, each.case) for each in run.results}
    if earlier["setting"] != run.setting:
        raise ValueError(f"{path} is from another machine or other versions: {earlier['setting']}")
    kept = [Result(**own) for own in earlier["results"] if (own["work"], own["case"]) not in timed]
    results = sorted(
        kept + run.results, key=lambda each: () if each.work == PAPER else Cell.named(each.case)
    )
    return replace(run, results=results)


def write(run: Run, cells: list[Cell], folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    page = folder / "grid.md"
    page.with_suffix(".json").write_text(json.dumps(asdict(run), indent=1) + "\n")
    lines = ["# The grid", "", summary(run), "", NOTES]
    if any(result.work != PAPER for result in run.results):
        heat_map(run, cells).savefig(page.with_suffix(".png"), dpi=110)
        lines += ["", "![Speed-ups over the grid](grid.png)"]
    for work, table in tables(run).items():
        lines += ["", f"## {work}", "", *_table(table)]
    page.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return page
