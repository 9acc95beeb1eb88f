"""Lists this process's children, on Linux."""

import os
from contextlib import suppress
from pathlib import Path


def child_processes():
    """Returns their ids, those of zombies included."""
    found = set()
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(path.read_text().rpartition(")")[2].split()[1]) == os.getpid():
                found.add(int(path.parent.name))
    return found
