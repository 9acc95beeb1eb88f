"""What every output format of `predict` must do."""

import re

import pytest

from pyrecipe.cli.output import csv as csv_format
from pyrecipe.cli.output import html, jsonl, table
from tests.cli.output.helpers import FRENCH, MIXED, UNSPANNED, place, written

FORMATS = [table, jsonl, csv_format, html]


@pytest.mark.parametrize("output", FORMATS)
def test_where_batches_end_makes_no_difference(output):
    for cut in (0, 4, 5, 6, 8):
        assert written(output, MIXED[:cut], MIXED[cut:]) == written(output, MIXED)


@pytest.mark.parametrize("output", FORMATS)
def test_nothing_is_written_without_a_result(output):
    assert written(output) == ""


@pytest.mark.parametrize("output", FORMATS)
def test_nothing_can_drive_a_terminal_or_fail_to_encode(output):
    assert not re.search("[\0-\t\v-\x1f\x7f-\x9f\u2028-\u202e\ud800]", written(output, MIXED))


@pytest.mark.parametrize("output", [table, csv_format, html])
@pytest.mark.parametrize("origin", [{}, place(1, 1)])
def test_another_language_is_shown_as_not_read(output, origin):
    assert "not read: not in English (fr)" in written(output, [FRENCH | origin])


@pytest.mark.parametrize("output", [table, html])
def test_labels_that_are_no_word_of_the_text_are_shown(output):
    assert "+1, urgent" in written(output, [UNSPANNED])
    assert "kind:bug" in written(output, [UNSPANNED])
