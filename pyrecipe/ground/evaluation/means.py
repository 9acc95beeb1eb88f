"""Means over tasks, with standard errors that are clustered by room."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pyrecipe.ground.decoding.records import Record


def means(names: Sequence[str], rows: NDArray[np.float64], rooms: np.ndarray) -> Record:
    """Returns each column's mean under its name, and its error. Tasks in one room are alike."""
    figures: Record = {}
    _, cluster = np.unique(rooms, return_inverse=True)
    for name, column in zip(names, rows.T, strict=True):
        figures[name] = float(column.mean()) if len(rows) else None
        residuals = np.bincount(cluster, column - column.mean()) if len(rows) else np.zeros(0)
        count = len(residuals)
        variance = count / (count - 1) * (residuals**2).sum() if count > 1 else None
        figures[f"{name}_se"] = variance and float(np.sqrt(variance) / len(rows))
    return figures
