"""One table of negations, read by both the recipe reader and the grounder."""

import tomllib
from pathlib import Path
from typing import NamedTuple

import pytest

import pyrecipe
import pyrecipe.ground

TABLE = tomllib.loads(Path(__file__).with_name("negation_cases.toml").read_text(encoding="utf-8"))
CASES = [(sentence, meaning) for meaning, sentences in TABLE.items() for sentence in sentences]


class Action(NamedTuple):
    verb: str
    gerund: str
    rest: str
    postcondition: str

    def put_in(self, sentence):
        return sentence.format(do=f"{self.verb} {self.rest}", doing=f"{self.gerund} {self.rest}")


ACTIONS = [
    Action("open", "opening", "the fridge", "state Fridge DoorIsOpen"),
    Action("put", "putting", "the mug in the sink", "On Mug Sink"),
]


@pytest.fixture(scope="module")
def reader():
    return pyrecipe.load()


@pytest.fixture(scope="module")
def grounder():
    return pyrecipe.ground.load()


@pytest.mark.parametrize(("sentence", "meaning"), CASES)
def test_the_reader(reader, sentence, meaning):
    for action in ACTIONS:
        [record] = reader.predict([action.put_in(sentence)])
        negated = [event["negated"] for event in record["events"] if event["action"] == action.verb]
        assert negated == [meaning != "asked"], record["text"]
        assert (action.verb in record["actions"]) == (meaning == "asked"), record["text"]


@pytest.mark.parametrize(("sentence", "meaning"), CASES)
def test_the_grounder(grounder, sentence, meaning):
    for action in ACTIONS:
        text = action.put_in(sentence)
        result = grounder.run("kitchen", text)
        assert (action.postcondition in result["postconditions"]) == (meaning == "asked"), text
        assert result["complete"] or meaning == "forbidden", text
        # Only a prohibition also stops a later instruction.
        result = grounder.run("kitchen", f"{text} {action.put_in('Now {do}.')}")
        assert (action.postcondition in result["postconditions"]) == (meaning != "forbidden"), text
