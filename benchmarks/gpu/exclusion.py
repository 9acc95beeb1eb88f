"""Takes paths out of use in a process, as if they could run no shape. Also a pytest plugin."""

import os
from collections.abc import Collection

VARIABLE = "GPU_CHECK_WITHOUT"  # Names of paths, between spaces.


def exclude(more: Collection[str] = ()) -> None:
    """Excludes the paths that the environment names, and `more`."""
    from pyrecipe.ops.cuda import launch, paths  # They import torch, which gpu_check need not.

    excluded, plan = {*os.environ.get(VARIABLE, "").split(), *more}, launch.plan
    if excluded:
        launch.plan = lambda on, path, *shape: None if path in excluded else plan(on, path, *shape)
        paths.choose.cache_clear()


def pytest_configure() -> None:
    exclude()
