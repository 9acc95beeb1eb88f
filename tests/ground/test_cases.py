"""Texts that once gave a wrong plan. Right is a plan as the case says, or no actions at all."""

import json
from fnmatch import filter as matching
from pathlib import Path

import pytest

CASES = list(map(json.loads, Path(__file__).with_name("cases.jsonl").read_text().splitlines()))


def first(actions, start):
    return next(number for number, action in enumerate(actions) if action.startswith(start))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["text"])
def test_the_plan_is_right_or_there_is_none(run, case):
    result = run(case["text"], case["room"].removesuffix(".json"))
    actions = result["actions"]
    assert result["complete"] == case.get("complete", True)
    if not result["complete"]:
        assert actions == []
        return
    for literal in case["must"]:
        is_true = bool(matching(result["final"], literal.removeprefix("not ")))
        assert is_true != literal.startswith("not "), literal
    assert not any(action.startswith(tuple(case["never"])) for action in actions)
    if "order" in case:
        assert first(actions, case["order"][0]) < first(actions, case["order"][1])
