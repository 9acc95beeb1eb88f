"""The whole models train alike with and without `accelerate`. Nothing here is timed."""

import pytest

from benchmarks import report
from benchmarks.models import MODELS
from benchmarks.results import OURS, WHOLE_MODELS, Result, Run
from benchmarks.test_models import checked_steps


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Sparse invariant checks")
@pytest.mark.parametrize("kind", MODELS)
def test_both_sides_agree(kind):
    checked_steps(kind)


def test_the_report_gives_the_geometric_mean():
    times = [("a", OURS, 1), ("a", "peer", 2), ("b", OURS, 1), ("b", "peer", 8)]
    results = [Result(WHOLE_MODELS, case, side, "", time, "s") for case, side, time in times]
    assert "Geometric mean: **4.00x**. Lowest: 2.00x." in report.markdown(
        Run("cpu", "", "", results)
    )
