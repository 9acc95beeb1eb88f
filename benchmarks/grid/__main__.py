"""Times our layers and their peers over a grid of shapes, and compares them with the targets."""

import argparse
import dataclasses
import sys
from collections.abc import Iterator, Sequence
from itertools import chain, product
from pathlib import Path

from benchmarks.grid import measure, report
from benchmarks.grid.cells import (
    AXES,
    CPU,
    LONGEST_PACKED,
    MOST_PACKED_TOKENS,
    MOST_TOKENS,
    ROLLOUT,
    Cell,
    grid,
)
from benchmarks.grid.runtimes import VERSIONS
from benchmarks.grid.sides import GRUS, LSTMS, SMALLEST_INT8
from benchmarks.grid.targets import TARGETS
from benchmarks.results import Result, Run

GROUPS = list(dict.fromkeys(target.group for target in TARGETS))


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.grid", description=__doc__)
    add = parser.add_argument
    add("--report", type=Path, default="build/benchmarks", metavar="DIR", help="for the results")
    add("--only", nargs="+", choices=GROUPS, default=GROUPS)
    add("--extend", action="store_true", help="keep the cases in DIR that this run does not time")
    for axis, values in AXES.items():
        kind = {"choices": values} if axis == "directions" else {"metavar": "N"}
        add(f"--{axis}", nargs="+", type=positive, default=values, help=f"default {values}", **kind)
    arguments = parser.parse_args(argv)

    cells = grid(*(getattr(arguments, axis) for axis in AXES))
    rollouts = [Cell(hidden, **ROLLOUT) for hidden in arguments.hidden]
    results = []
    groups = arguments.only
    for case in chain(_training_cases(cells, rollouts, groups), _inference_cases(cells, groups)):
        best = {each.side: each.value for each in sorted(case, key=lambda each: -each.value)}
        times = ", ".join(f"{side} {report.duration(value)}" for side, value in best.items())
        print(f"{case[0].work}, {case[0].case}: {times}", file=sys.stderr)
        results += case
    if not results:
        parser.error(
            f"a cell has at most {MOST_TOKENS} tokens; a packed one has at most "
            f"{MOST_PACKED_TOKENS}, and a length of 2 to {LONGEST_PACKED} in a batch of 2 or more; "
            f"int8 needs hidden {SMALLEST_INT8}"
        )
    run = Run.describe(results, CPU, None)
    run = dataclasses.replace(run, setting=f"{run.setting}; {VERSIONS}")
    if arguments.extend:
        try:
            run = report.extended(run, arguments.report)
        except ValueError as error:
            parser.error(str(error))
        cells, rollouts = [*map(Cell.named, _cells_in(run))], []
    print(report.summary(run))
    print(f"\nWritten to {report.write(run, cells + rollouts, arguments.report)}")


def _cells_in(run: Run) -> set[str]:
    return {result.case for result in run.results if result.work != measure.PAPER}


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def _training_cases(
    cells: list[Cell], rollouts: list[Cell], groups: list[str]
) -> Iterator[list[Result]]:
    for group, kind in ("training", GRUS), ("lstm", LSTMS):
        if group in groups:
            yield from (measure.training(cell, kind) for cell in cells)
    if "packed" in groups:
        yield from (measure.packed_training(cell) for cell in cells if cell.is_packable)
    if "resets" in groups:
        for kind, cell in product((GRUS, LSTMS), rollouts):
            yield measure.training_with_resets(cell, kind)


def _inference_cases(cells: list[Cell], groups: list[str]) -> Iterator[list[Result]]:
    for cell in cells:
        wanted = {"inference", "int8"} if cell.hidden >= SMALLEST_INT8 else {"inference"}
        targets = [target for target in TARGETS if target.group in wanted.intersection(groups)]
        if names := {name for target in targets for name in (target.side, *target.peers)}:
            yield measure.inference(cell, names)
    if "paper" in groups:
        yield from map(measure.paper, measure.PAPER_BATCHES)


if __name__ == "__main__":
    main()
