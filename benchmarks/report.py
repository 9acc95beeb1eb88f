"""A run's tables and chart."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from matplotlib.figure import Figure

from benchmarks.results import OURS, WHOLE_MODELS, Result, Run

Table = dict[str, dict[str, Result]]  # By case, then by side.


def tables(run: Run) -> dict[str, Table]:
    """Each side's best variant, by work."""
    best: dict[str, Table] = defaultdict(lambda: defaultdict(dict))
    for result in run.results:
        row = best[result.work][result.case]
        row[result.side] = min(result, row.get(result.side, result), key=_value)
    return best


def _value(result: Result) -> float:
    return result.value


def _peers(table: Table) -> list[str]:
    return list(dict.fromkeys(side for row in table.values() for side in row if side != OURS))


def _figure(result: Result | None) -> str:
    if result is None:
        return ""
    if result.unit == "bytes":
        text = f"{result.value / 2**20:,.0f} MiB"
    else:
        milliseconds = result.value * 1e3
        text = f"{milliseconds:,.0f} ms" if milliseconds >= 100 else f"{milliseconds:.3g} ms"
    return f"{text} ({result.variant})" if result.variant else text


def _ratio(row: dict[str, Result], peer: str) -> float | None:
    return row[peer].value / row[OURS].value if {peer, OURS} <= row.keys() else None


def _markdown_table(table: Table) -> list[str]:
    peers = _peers(table)
    has_floor = any(result.floor for row in table.values() for result in row.values())
    header = ["", OURS, *(name for peer in peers for name in (peer, "ratio"))]
    header += ["floor ÷ ours"] * has_floor
    lines = [header, ["---", *["---:"] * (len(header) - 1)]]
    for case, row in table.items():
        ours = row.get(OURS)
        cells = [case, _figure(ours)]
        for peer in peers:
            ratio = _ratio(row, peer)
            cells += [_figure(row.get(peer)), f"**{ratio:.1f}x**" if ratio else ""]
        if has_floor:
            cells.append(f"{ours.floor / ours.value:.0%}" if ours else "")
        lines.append(cells)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return [f"| {' | '.join(map(str.rjust, cells, widths))} |" for cells in lines]


def _mean_line(table: Table, peer: str) -> str:
    ratios = [ratio for row in table.values() if (ratio := _ratio(row, peer))]
    return f"Geometric mean: **{geometric_mean(ratios):.2f}x**. Lowest: {min(ratios):.2f}x."


def markdown(run: Run) -> str:
    lines = [
        f"{run.setting}.",
        f"Floors are at the best rates measured in this run: {run.rates}.",
    ]
    for work, table in tables(run).items():
        lines += ["", f"## {work}", "", *_markdown_table(table)]
        if work == WHOLE_MODELS:
            lines += ["", *map(partial(_mean_line, table), _peers(table))]
    return "\n".join(lines) + "\n"


def chart(run: Run) -> Figure:
    """Each peer's time over ours, a panel for each kind of work."""
    timed = {result.work for result in run.results if result.unit == "s"}
    panels = {work: table for work, table in tables(run).items() if work in timed and _peers(table)}
    heights = [1.5 + len(table) * len(_peers(table)) for table in panels.values()] or [1]
    figure = Figure(figsize=(9, 0.9 + 0.27 * sum(heights)), layout="constrained")
    figure.suptitle(f"Times faster than each peer\n{run.setting}", fontsize=10)
    grid = figure.subplots(len(heights), sharex=True, height_ratios=heights, squeeze=False)
    colours: dict[str, str] = {}
    for axes, (work, table) in zip(grid[:, 0], panels.items(), strict=False):
        peers = _peers(table)
        thickness = 0.8 / len(peers)
        for index, peer in enumerate(peers):
            offset = (index - (len(peers) - 1) / 2) * thickness
            bars = axes.barh(
                [position + offset for position in range(len(table))],
                [_ratio(row, peer) or 0 for row in table.values()],
                thickness,
                label=peer,
                color=colours.setdefault(peer, f"C{len(colours)}"),
            )
            axes.bar_label(bars, fmt="%.1fx", padding=3, fontsize=8)
        axes.axvline(1, color="black", linewidth=0.8, linestyle=":")
        axes.set_yticks(range(len(table)), list(table), fontsize=8)
        axes.set_title(work, loc="left", fontsize=9, fontweight="bold")
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), fontsize=8, frameon=False)
        axes.spines[["top", "right"]].set_visible(False)
        axes.invert_yaxis()
        axes.margins(x=0.1)
    return figure


def write(run: Run, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    page = folder / f"{run.device}.md"
    chart(run).savefig(page.with_suffix(".png"), dpi=110)
    image = f"![Speed-ups over each peer]({run.device}.png)"
    text = f"# Benchmark results: {run.device}\n\n{markdown(run)}\n{image}\n"
    page.write_text(text, encoding="utf-8")
    return page
