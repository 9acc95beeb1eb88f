import json

import pytest

from pyrecipe.text import read
from tests.text.formats.helpers import TEA, contents

RECIPE = {"@type": "Recipe", "name": "Tea", "supply": ["2 cups water"], "step": TEA[2]}
CUPS = {"@type": "QuantitativeValue", "value": 2, "unitText": "cups"}
SUPPLY = {"@type": "HowToSupply", "name": "water", "description": "Soft is best"}
GRAPHS = {
    "supply": [RECIPE | {"supply": SUPPLY | {"requiredQuantity": CUPS}}],
    "set": [RECIPE | {"step": {"@set": TEA[2]}}],
    "aliases": [
        RECIPE | {"step": [{"id": "a"}, {"type": "HowToTip", "text": "Take care."}, "Pour."]},
        {"id": "a", "text": "Boil water."},
    ],
    "merged": [
        RECIPE | {"@id": "r", "step": "Boil water."},
        {"@id": "r", "name": "Tea", "supply": "2 cups water", "step": "Pour."},
    ],
    "reused id": [RECIPE | {"step": [{"@id": "a", "text": text} for text in TEA[2]]}],
    "position": [
        RECIPE | {"step": [{"@id": "b"}, {"@id": "a"}]},
        {"@id": "a", "text": "Boil water.", "position": 0},
        {"@id": "b", "text": "Pour.", "position": 1},
    ],
}


@pytest.mark.parametrize("case", GRAPHS)
def test_json_ld(write, case):
    text = json.dumps({"@context": "https://schema.org", "@graph": GRAPHS[case]})
    assert contents(write("a.json", text)) == [TEA]


def test_plain_json_has_no_aliases(write):
    entry = {"id": "1", "type": "drink", "title": "Tea", "directions": ["Pour."]}
    entries = [entry, entry | {"directions": ["Stir."]}]
    assert len(read(write("a.json", json.dumps({"recipes": entries})))) == 2
