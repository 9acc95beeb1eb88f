"""The whole grid as a picture: a panel for each target and number of directions."""

import math

from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from benchmarks.grid.cells import Cell
from benchmarks.grid.targets import TARGETS, Comparison
from benchmarks.results import Run

COLOURS = ScalarMappable(Normalize(-3, 3), "RdBu")  # By the ratio's logarithm to base 2.
KEY = (
    "The peer's time over ours: blue wins, red loses. Grey: the peer takes under 50 µs, and ours "
    "that many µs more.\n* The floor is more than half of the peer's time, so 2x is out of reach."
)


def heat_map(run: Run, cells: list[Cell]) -> Figure:
    panels = {}
    for target in TARGETS:
        compared = target.compare(run)
        if found := {cell: compared[str(cell)] for cell in cells if str(cell) in compared}:
            panels[target] = found
    columns = max(len(_shapes(found)) for found in panels.values())
    most_ways = len({cell.directions for found in panels.values() for cell in found})
    heights = [2.6 + len({cell.hidden for cell in found}) for found in panels.values()]
    size = max(9, 0.8 + most_ways * (0.5 * columns + 0.5)), 0.9 + 0.3 * sum(heights)
    figure = Figure(figsize=size, layout="constrained")
    figure.suptitle(f"{KEY}\n{run.setting}", fontsize=9)
    rows = figure.subfigures(len(panels), height_ratios=heights, squeeze=False)[:, 0]
    for row, (target, found) in zip(rows, panels.items(), strict=True):
        row.suptitle(str(target), x=0.01, ha="left", fontsize=10, fontweight="bold")
        ways = sorted({cell.directions for cell in found})
        for axes, way in zip(row.subplots(1, len(ways), squeeze=False)[0], ways, strict=True):
            own = {cell: each for cell, each in found.items() if cell.directions == way}
            _panel(axes, own, _shapes(found), target.has_floor)
            axes.set_title("one direction" if way == 1 else "two directions", fontsize=8, pad=2)
    return figure


def _shapes(found: dict[Cell, Comparison]) -> list[tuple[int, int]]:
    return sorted({(cell.length, cell.batch) for cell in found})


def _panel(
    axes: Axes, found: dict[Cell, Comparison], shapes: list[tuple[int, int]], has_floor: bool
) -> None:
    sizes = sorted({cell.hidden for cell in found})
    for cell, each in found.items():
        x, y = shapes.index((cell.length, cell.batch)), sizes.index(cell.hidden)
        if each.is_short:
            text, colour, ink = f"{each.overhead:+.0f}", "0.85", "black"
        else:
            text = f"{each.ratio:.{2 if each.ratio < 1.1 else 1}f}"
            text += "*" * (has_floor and not each.floor_allows_double)
            shade = math.log2(each.ratio)
            colour, ink = COLOURS.to_rgba(shade), "white" if abs(shade) > 1.7 else "black"
        axes.add_patch(Rectangle((x - 0.5, y - 0.5), 1, 1, facecolor=colour, edgecolor="white"))
        axes.text(x, y, text, color=ink, ha="center", va="center", fontsize=8)
    axes.set(xlim=(-0.5, len(shapes) - 0.5), ylim=(len(sizes) - 0.5, -0.5))
    axes.set_xticks(range(len(shapes)), [f"{length}\n{batch}" for length, batch in shapes])
    axes.set_yticks(range(len(sizes)), map(str, sizes))
    axes.set_ylabel("hidden", fontsize=8)
    axes.annotate(
        "length\nbatch",
        (0, 0),
        (-3, -3.5),
        xycoords="axes fraction",
        textcoords="offset points",
        ha="right",
        va="top",
        fontsize=8,
    )
    axes.tick_params(length=0, labelsize=8)
    axes.spines[:].set_visible(False)
