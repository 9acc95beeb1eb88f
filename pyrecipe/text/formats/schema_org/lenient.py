"""Parses JSON as sites write it: with trailing commas, comments, bad escapes or Python's quotes."""

import json

from pyrecipe.errors import InputError
from pyrecipe.text.io.lines import check_depth, parse_json

MAX_REPAIRED = 200_000  # characters; the tolerant parser is far slower than the standard one

_DECODER = json.JSONDecoder(strict=False)  # lets strings hold raw line breaks


def parse_leniently(
    text: str, source: str, line: int, may_mend: bool = True
) -> tuple[object, InputError | None]:
    """Returns the value in `text`, and the fault that had to be mended to get it, if any."""
    try:
        return parse_json(text, source, line, _DECODER), None
    except InputError as fault:
        if len(text) > MAX_REPAIRED or not may_mend:
            return None, fault
        import json_repair

        try:
            value = json_repair.loads(text, skip_json_loads=True)
            check_depth(value, text, source, line)
        except (ValueError, RecursionError, InputError):
            return None, fault
        return value, fault
