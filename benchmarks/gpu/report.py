"""Writes report.md from a folder's raw figures: the targets, and where the rule's choice loses."""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import geometric_mean

from benchmarks.gpu.figures import AUTO, CUDNN, CUDNN_PADDED, HEADLINE, Figure, Shape, read_figures
from benchmarks.paper_step import GATHER, ONE_HOT, STEP_WORK
from benchmarks.plain_epoch import EPOCH_WORK, PLAIN
from benchmarks.results import OURS, Result

NOISE = 1.05  # A smaller loss is not listed.

Row = tuple[str, ...]
Times = dict[tuple[str, bool], Figure]  # One shape's, by side and by whether in a graph.


def by_shape(figures: list[Figure]) -> dict[Shape, Times]:
    """Returns the shapes on which both cuDNN and the rule's choice were timed."""
    found: dict[Shape, Times] = defaultdict(dict)
    for figure in figures:
        if figure.seconds:
            found[figure.shape][figure.side, figure.graphed] = figure
    return {s: t for s, t in found.items() if t.keys() >= {(CUDNN, False), (AUTO, False)}}


def _best(times: Times, *sides: str) -> float:
    return min(figure.seconds for figure in times.values() if figure.side in sides)


def best_ratio(times: Times) -> float:
    """Returns cuDNN's time over that of the rule's choice, each in its best variant."""
    return _best(times, CUDNN, CUDNN_PADDED) / _best(times, AUTO)


def same_call_ratio(times: Times) -> float:
    """Returns the ratio for someone who changes only the import, and uses no graph."""
    return times[CUDNN, False].seconds / times[AUTO, False].seconds


def _judged(work: str, goal: float, ratio: float | None, note: str = "") -> Row:
    if ratio is None:
        return work, f"{goal:g}x", "", "not measured", ""
    return work, f"{goal:g}x", f"{ratio:.2f}x", "met" if ratio >= goal else "MISSED", note


def dense_targets(timed: dict[Shape, Times]) -> Iterator[Row]:
    for name, ratio_of in ("best variants", best_ratio), ("the same call", same_call_ratio):
        ratios = {shape: ratio_of(times) for shape, times in timed.items()}
        worst = min(ratios, key=ratios.get, default=None)
        note = f"{sum(r < 0.95 for r in ratios.values())} of {len(ratios)} under; worst: {worst}"
        yield _judged(f"any dense layer, {name}", 0.95, ratios.get(worst), note)
        small = [ratio for shape, ratio in ratios.items() if shape.training and shape.batch <= 64]
        mean = geometric_mean(small) if small else None
        note = f"geometric mean of {len(small)}"
        yield _judged(f"dense training up to batch 64, {name}", 2, mean, note)


def _ratios(results: list[Result], work: str, *peers: str) -> dict[str, float]:
    """Returns the best of `peers` over our best, by case and precision, where all were timed."""
    times: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for result in results:
        if result.work.startswith(work):
            times[result.case + result.work.removeprefix(work)][result.side].append(result.value)
    return {
        case: min(min(sides[peer]) for peer in peers) / min(sides[OURS])
        for case, sides in times.items()
        if sides.keys() >= {OURS, *peers}
    }


def training_targets(results: list[Result]) -> Iterator[Row]:
    # Each goal, and the goal at batch 256.
    for name, goal, at_256, work, peers in (
        (f"the paper's step against {ONE_HOT}", 4, 4, STEP_WORK, [ONE_HOT]),
        ("the paper's step against the best plain PyTorch", 2, 1.3, STEP_WORK, [ONE_HOT, GATHER]),
        ("an epoch of the default preset", 3, 3, EPOCH_WORK, [PLAIN]),
    ):
        for case, ratio in (_ratios(results, work, *peers) or {"": None}).items():
            yield _judged(name, at_256 if case.startswith("batch 256") else goal, ratio, case)


def _microseconds(figure: Figure | None) -> str:
    return f"{figure.seconds * 1e6:,.0f}" if figure else ""


def headline_rows(timed: dict[Shape, Times]) -> Iterator[Row]:
    for shape in filter(timed.__contains__, HEADLINE):
        times = timed[shape]
        sides = dict.fromkeys(side for side, _ in times)
        each = "; ".join(
            f"{side} {_microseconds(times.get((side, False)))}"
            f" ({_microseconds(times.get((side, True)))})"
            for side in sides
        )
        ratios = (f"{ratio_of(times):.2f}x" for ratio_of in (best_ratio, same_call_ratio))
        yield str(shape), str(times[AUTO, False].path), *ratios, each


def losses(timed: dict[Shape, Times]) -> list[Row]:
    """Returns the calls on which another path beats the rule's choice, the largest loss first."""
    found = []
    for shape, times in timed.items():
        for chosen in (figure for figure in times.values() if figure.side == AUTO):
            rivals = (
                figure
                for figure in times.values()
                if figure.graphed == chosen.graphed and figure.side not in (AUTO, CUDNN_PADDED)
            )
            best = min(rivals, key=lambda figure: figure.seconds, default=chosen)
            if (loss := chosen.seconds / best.seconds) > NOISE and best.path != chosen.path:
                call = f"{shape}{', in a graph' * chosen.graphed}"
                found.append((loss, call, _described(chosen), _described(best)))
    return [(f"{loss:.2f}x", *rest) for loss, *rest in sorted(found, reverse=True)]


def _described(figure: Figure) -> str:
    text = f"{figure.path}, {_microseconds(figure)} µs"
    if figure.rounds is None:
        return text
    return (
        f"{text} (rounds {figure.rounds}, weights {'on' if figure.weights_on_chip else 'off'} chip)"
    )


def _section(title: str, header: Row, rows: Iterable[Row]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, ("---",) * len(header), *rows)]
    return "\n".join([f"## {title}", "", *(lines if len(lines) > 2 else ["None."]), ""])


def markdown(figures: list[Figure], results: list[Result]) -> str:
    timed = by_shape(figures)
    devices = ", ".join(sorted({figure.device for figure in figures})) or "a GPU"
    errors = [
        (f"{figure.side}{', in a graph' * figure.graphed}", str(figure.shape), figure.error)
        for figure in figures
        if figure.error
    ]
    sections = (
        _section(
            "Targets",
            ("work", "goal", "ratio", "verdict", "on"),
            [*dense_targets(timed), *training_targets(results)],
        ),
        _section(
            "Three dense layers against cuDNN",
            ("layer", "path", "best variants", "the same call", "µs (and in a graph)"),
            headline_rows(timed),
        ),
        _section("Failures in the sweep", ("side", "first on", "error"), errors),
        _section(
            "Where the rule's choice loses", ("by", "call", "choice", "fastest"), losses(timed)
        ),
    )
    return "\n".join([f"# gpu_check on {devices}\n", *sections])


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with sweep.jsonl, cuda.jsonl or both")
    folder = parser.parse_args(arguments).folder
    figures, suite = read_figures(folder), folder / "cuda.jsonl"
    results = Result.all_in(suite) if suite.exists() else []
    (folder / "report.md").write_text(markdown(figures, results), encoding="utf-8")
    timed = by_shape(figures)
    print(f"the rule's choice loses {len(losses(timed))} times on {len(timed)} shapes")


if __name__ == "__main__":
    main()
