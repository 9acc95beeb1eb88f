"""Runs a function once a module has been imported, without paying for that import."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType


def after_import(name: str, patch: Callable[[ModuleType], None]) -> None:
    """Calls `patch` on the module `name`, now if it has been imported and otherwise when it is."""

    def try_to_patch(module: ModuleType) -> None:
        # This runs inside someone else's import, which a change to that module must not break.
        with suppress(Exception):
            patch(module)

    if name in sys.modules:
        try_to_patch(sys.modules[name])
    else:
        sys.meta_path.insert(0, _Finder(name, try_to_patch))


class _Finder(MetaPathFinder):
    def __init__(self, name: str, then: Callable[[ModuleType], None]) -> None:
        self.name, self.then = name, then

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == self.name else None
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_patch(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == name:  # An archive's loader serves other modules too.
                    self.then(module)

            spec.loader.exec_module = execute_and_patch  # type: ignore[method-assign]
        return spec
