"""Plots the training log."""

import io
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pyrecipe.text.label_keys import KINDS

# Each panel's title, and the name of each log key that it draws.
_PANELS = {
    "training loss": {"loss": "loss"},
    "validation error (equation 4)": {"valid_error": "error"},
    "validation micro F1": {f"valid_{kind}_f1": kind for kind in (*KINDS, "entities")},
    "agreement with generated labels": {f"valid_{kind}_agreement": kind for kind in KINDS},
}


def draw_curve(log: list[dict[str, Any]]) -> bytes:
    """Returns a PNG with a panel for each measure that the log has."""
    logged = {key for row in log for key in row}
    panels = {title: lines for title, lines in _PANELS.items() if logged & lines.keys()}
    figure = Figure(figsize=(4 * len(panels), 3), layout="constrained")
    for index, (title, lines) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(1, len(panels), index, title=title, xlabel="epoch")
        for key, name in lines.items():
            if points := [(row["epoch"], row[key]) for row in log if key in row]:
                axes.plot(*zip(*points, strict=True), marker=".", label=name)
        axes.axvline(log[-1]["kept_epoch"], color="grey", linestyle=":", label="kept")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.legend(frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=100, metadata={"Software": "pyrecipe"})
    return image.getvalue()
