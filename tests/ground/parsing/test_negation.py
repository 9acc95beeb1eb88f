"""Negations and exceptions are obeyed or refused, and never ignored."""

import pytest

BURNERS = {"state Stove LeftBurner", "state Stove RightBurner"}


def ever_true(result):
    return {atom for state in result["states"] for atom in state}


@pytest.mark.parametrize(
    "text",
    [
        "Don't turn on the stove.",
        "Do not turn the stove on. Turn on the stove.",
        "Turn on the stove. Actually, never turn on the stove.",
        "Put the pot on the stove but don’t light it.",  # noqa: RUF001
        "Boil water on the stove without turning it on.",
        "Boil some water without using the stove.",
        "Boil some water without the stove.",
        "Don't open the fridge or turn on the stove.",
        "Neither open the fridge nor turn on the stove.",
        "Do not, under any circumstances, turn on the stove.",
        "Under no circumstances turn on the stove.",
        "You are not allowed to turn on the stove.",
        "The robot must not turn on the stove.",
        "The stove must not be turned on. Boil water on the stove.",
        "Avoid the stove. Boil some water.",
        "Refrain from turning on the stove.",
        "Keep the stove off and boil water on the stove.",
        "Make sure not to turn on the stove.",
        "Be careful not to turn on the stove.",
        "Make sure you don't turn on the stove.",
        "There is no need to turn on the stove.",
        "Turn on the microwave, not the stove.",
        "Use the microwave instead of turning on the stove.",
        "If the pot is dirty, don't turn on the stove. Boil water on the stove.",
        "Don't fire up the stove. Boil water on the stove.",
    ],
)
def test_the_stove_stays_off(run, text):
    assert not BURNERS & ever_true(run(text))


def test_a_prohibition_steers_the_plan_to_another_way(run):
    result = run("Boil some water, but don't turn on the stove.")
    assert result["complete"]
    assert "state Microwave MicrowaveIsOn" in result["final"]


def test_a_prohibition_covers_the_means_and_says_so(run):
    result = run("Get the egg. Never open the fridge.")
    assert result["actions"] == []
    assert "what the text forbids" in result["reason"]


def test_a_prohibition_on_the_branch_not_taken_forbids_nothing(run):
    result = run("If the mug is empty, don't open the fridge. Take the egg.")
    assert "Grasping Robot Egg" in result["final"]


@pytest.mark.parametrize(
    "text",
    [
        "Put all the cups except the mug in the sink.",
        "Put all the cups in the sink, except for the mug.",
        "Put all cups but the mug in the sink.",
        "Put the cups (not the mug) in the sink.",
        "Put the cups other than the mug in the sink.",
        "Put the cups in the sink but leave the mug.",
        "Put the empty cups in the sink.",
        "Put the cups that are not full in the sink.",
        "Take all the cups except the mug and put them in the sink.",
        "Except for the mug, put all the cups in the sink.",
        "Put the cups in the sink. Don't touch the mug.",
    ],
)
def test_exceptions_are_obeyed(run, text):
    result = run(text)
    assert result["complete"]
    assert {"On RedCup Sink", "On BlueCup Sink", "On Mug Table"} <= result["final"]
    assert not any("Mug" in action for action in result["actions"])


@pytest.mark.parametrize(
    "text",
    [
        "Put all the cups except the chipped one in the sink.",
        "Put all the cups except Bob's in the sink.",
        "Put all the cups except that one in the sink.",
        "Put the cups that are not clean in the sink.",
        "Put no cups in the sink.",
        "Put none of the cups in the sink.",
    ],
)
def test_unclear_exceptions_are_refused(run, text):
    result = run(text)
    assert not result["complete"]
    assert result["actions"] == []


def test_a_prohibition_with_an_unclear_exception_is_kept_whole(run):
    result = run("Don't touch the cups except the chipped one. Put the mug in the sink.")
    assert result["actions"] == []
