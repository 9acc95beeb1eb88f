import json

from pyrecipe.cli.output import jsonl
from tests.cli.output.helpers import MIXED, written


def test_json_lines_give_the_records_back():
    assert list(map(json.loads, written(jsonl, MIXED).splitlines())) == MIXED
