"""Precision, recall and F1, from counts."""

from typing import Any

MISTAKES_KEPT = 3  # for each label or type


def rates(right: int, extra: int, missing: int) -> dict[str, Any]:
    return {
        "given": right + missing,
        "predicted": right + extra,
        "precision": ratio(right, right + extra),
        "recall": ratio(right, right + missing),
        "f1": ratio(2 * right, 2 * right + extra + missing),
    }


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
