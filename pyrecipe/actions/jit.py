"""Compiles loops with numba, and keeps the code on disk wherever that can be done."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function, **options: object) -> Function:
    """Compiles `function` at its first call. It divides by zero as NumPy does."""
    try:
        jitted = numba.njit(function, cache=True, error_model="numpy", **options)
    except RuntimeError:  # Neither the package's folder nor the user's cache can be written.
        jitted = numba.njit(function, error_model="numpy", **options)
    return cast(Function, jitted)


def vectorized(function: Function) -> Function:
    """Also regroups sums, in the same way on every run. NaN and infinity keep their meaning."""
    return compiled(function, fastmath={"reassoc", "contract"})
