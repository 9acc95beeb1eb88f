import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyrecipe.text.english.durations import find_durations

MINUTE = 60


def found(text):
    return [(text[start:end], *seconds) for start, end, *seconds in find_durations(text)]


@pytest.mark.parametrize(
    ("phrase", "least", "most"),
    [
        ("20 minutes", 20, 20),
        ("5min", 5, 5),
        ("30 secs", 0.5, 0.5),
        ("20 to 25 minutes", 20, 25),
        ("20-25 mins", 20, 25),
        ("20 \u2013 25 minutes", 20, 25),
        ("3 or 4 minutes", 3, 4),
        ("between 5 and 10 minutes", 5, 10),
        ("twenty-five minutes", 25, 25),
        ("twenty to twenty-five minutes", 20, 25),
        ("seventeen minutes", 17, 17),
        ("an hour and a half", 90, 90),
        ("one and a half hours", 90, 90),
        ("one and one-half hours", 90, 90),
        ("1 1/2 hours", 90, 90),
        ("1-1/2 hours", 90, 90),
        ("1½ hours", 90, 90),
        ("1.5 hrs", 90, 90),
        ("1,5 h", 90, 90),
        ("1h30", 90, 90),
        ("1 hr 30 min", 90, 90),
        ("1 hour and 15 minutes", 75, 75),
        ("1 to 1 1/2 hours", 60, 90),
        ("1½-2 hours", 90, 120),
        ("1/2 hour", 30, 30),
        ("half an hour", 30, 30),
        ("a half hour", 30, 30),
        ("a quarter of an hour", 15, 15),
        ("three-quarters of an hour", 45, 45),
        ("45 minutes to an hour", 45, 60),
        ("45 to 1 hour", 45, 60),
        ("1 hour to 1 hour 15 minutes", 60, 75),
        ("a minute or two", 1, 2),
        ("a couple of minutes", 2, 2),
        ("another minute", 1, 1),
        ("10 more minutes", 10, 10),
        ("3 minutes per side", 3, 3),
        ("overnight", 480, 720),
        ("4 hours or overnight", 240, 720),
        ("at least 2 hours", 120, None),
        ("2 hours or more", 120, None),
        ("at least 2 hours and up to 2 days", 120, 2880),
        ("up to 3 days", None, 4320),
        ("2 weeks", 20_160, 20_160),
        ("a few minutes", None, None),
        ("1 hr 10", 70, 70),
        ("1h30m", 90, 90),
        ("1h30min", 90, 90),
        ("1m 30s", 1.5, 1.5),
        ("45m", 45, 45),
        ("1.125 hours", 67.5, 67.5),
        ("1,200 seconds", 20, 20),
        ("one hundred and twenty minutes", 120, 120),
        ("1 hour and 15 to 20 minutes", 75, 80),
        ("20 or so minutes", 20, 20),
        ("20+ minutes", 20, None),
        ("30 minutes minimum", 30, None),
        ("2 hours max", None, 120),
        ("more than 2 hours", 120, None),
        ("over an hour", 60, None),
        ("not less than 20 minutes", 20, None),
        ("no more than 20 minutes", None, 20),
        ("at least 2 and up to 24 hours", 120, 1440),
        ("at least 30 minutes and no more than 2 hours", 30, 120),
        ("overnight or for at least 4 hours", 240, 720),
        ("20 minutes per 500g", 20, 20),
        ("a year", 525600, 525600),
    ],
)
def test_a_duration_in_minutes(phrase, least, most):
    seconds = [minutes and minutes * MINUTE for minutes in (least, most)]
    assert found(f"cook for {phrase}, and serve.") == [(phrase, *seconds)]


@pytest.mark.parametrize(
    "text",
    [
        "baste every 5 minutes",
        "after about an hour, turn it",
        "make it a day ahead",
        "an hour before serving, take it out",
        "add the cheese during the last 5 minutes",
        "feed it once a day",
        "in a second bowl, mince 2 handfuls of mint",
        "use 2 day-old rolls",
        "add 2 heaped spoons",
        "after another 5 minutes, add the peas",
        "add them 5 minutes from the end",
        "add them 2 minutes after the carrots",
        "when 5 minutes remain, add them",
        "add the 5-minute rice",
        "cut 2m of string, as in the 1970s",
    ],
)
def test_a_moment_or_a_frequency_is_no_duration(text):
    assert found(text) == []


def test_a_wait_before_something_is_a_duration():
    assert found("let rest 5 minutes before serving") == [("5 minutes", 300, 300)]
    assert found("bake 5 minutes after adding the cheese") == [("5 minutes", 300, 300)]


def test_the_end_of_a_number_is_not_read_alone():
    assert found("bake for 1:30 hours") == []


def test_a_negation_turns_a_lower_bound_into_an_upper():
    assert found("it should not take more than 5 minutes") == [("more than 5 minutes", None, 300)]


def test_two_durations_stay_apart():
    assert [text for text, *_ in found("boil 5 minutes or steam 1 hour")] == ["5 minutes", "1 hour"]
    assert found("boil an hour, 10 minutes more if tough")[0] == ("an hour", 3600, 3600)


PIECES = (
    "0 1 7 45 1/2 ½ . , - / a an half one twenty and or to h m s + hour min day overnight couple of"
)


@settings(derandomize=True, max_examples=500)
@given(st.lists(st.sampled_from([*PIECES.split(), *" " * 12]), max_size=16).map("".join))
def test_any_text_gives_ordered_spans_and_bounds(text):
    done = 0
    for start, end, least, most in find_durations(text):
        assert done <= start < end <= len(text)
        assert least is None or most is None or 0 <= least <= most
        done = end
