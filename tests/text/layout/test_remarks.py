import pytest

from pyrecipe.text import Kind
from pyrecipe.text.layout.remarks import remark_kind


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("250 calories a slice", Kind.NOTE),
        ("Date: 4 May", Kind.FURNITURE),
        ("Subject: Bake this", Kind.FURNITURE),
        ("Source: Cook's Illustrated.", Kind.FURNITURE),
        ("Date: chop the dates and add them.", None),
        ("To: finish, stir in the cream.", None),
    ],
)
def test_a_label_does_not_hide_an_instruction(line, kind):
    assert remark_kind(line) is kind
