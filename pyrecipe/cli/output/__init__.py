"""The formats that `predict` writes: the modules `table`, `jsonl`, `csv` and `html`.

Each has `render(records)`, which takes whole recipes and keeps no state, so that any process may
render any batch. Its `Writer` takes what was rendered, in order, and adds what goes around it. The
output does not depend on where the batches end.
"""

from collections.abc import Sequence
from typing import Any, TextIO

Record = dict[str, Any]  # as `predict` returns it


class TextWriter:
    """Writes rendered text under a header, which waits for it, so that a refusal writes nothing."""

    def __init__(self, stream: TextIO, entities_only: bool = False) -> None:
        self._stream, self._head = stream, self.head(entities_only)

    def head(self, entities_only: bool) -> str:
        return ""

    def write(self, rendered: Sequence[str]) -> None:
        self._stream.write("".join([self._head, *rendered]))
        self._head = ""

    def close(self) -> None:
        """Ends the output, and leaves the stream open."""
