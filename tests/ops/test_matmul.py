"""The CPU's large product, with strides that the layers do not give it."""

import torch
from hypothesis import example, given, settings
from hypothesis import strategies as st

from pyrecipe.ops.cpu import recurrent as cpu
from tests.nn.cases import relative_error, threads

SIZES = st.integers(1, 9) | st.integers(1, 130)
LAYOUTS = st.sampled_from(["rows", "columns", "spaced", "repeated"])


def matrix(rows, columns, layout):
    return {
        "rows": lambda: torch.randn(rows, columns + 3)[:, 3:],
        "columns": lambda: torch.randn(columns, rows).t(),
        "spaced": lambda: torch.randn(2 * rows, 2 * columns)[::2, ::2],
        "repeated": lambda: torch.randn(1, 1).expand(rows, columns),
    }[layout]()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(SIZES, st.integers(1, 130), st.integers(1, 130), LAYOUTS, LAYOUTS, st.integers(1, 3))
@example(2500, 530, 20, "columns", "rows", 2)
@example(9, 1030, 1700, "rows", "columns", 2)
def test_any_shape_and_strides(rows, depth, columns, left_layout, right_layout, count):
    left, right = matrix(rows, depth, left_layout), matrix(depth, columns, right_layout)
    found = torch.full((rows, columns), torch.nan)
    with threads(count):
        cpu.matmul(left, right, found)
    assert relative_error(found, left.double() @ right.double()) < 1e-5
