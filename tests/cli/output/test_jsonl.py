import json

from hypothesis import example, given
from hypothesis import strategies as st

from pyrecipe.cli.output import jsonl
from tests.cli.output.helpers import MIXED, written


def test_json_lines_give_the_records_back():
    assert list(map(json.loads, written(jsonl, MIXED).splitlines())) == MIXED


@given(st.text(st.characters(max_codepoint=127)) | st.text(st.characters()), st.integers(0, 1000))
@example("a\udcff.txt", 1)
@example("\x7f", 1000)
def test_a_line_is_what_the_standard_library_writes(text, thousandths):
    record = {"text": text, "events": [{"confidence": thousandths / 1000, "changes": {text: []}}]}
    record |= {"ingredients": {}, "actions": None, "span": [0, 2], "negated": False}
    assert jsonl.render([record]) == json.dumps(record, separators=(",", ":")) + "\n"
