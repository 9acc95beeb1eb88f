import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyrecipe.text.english.temperatures import find_temperatures


def found(text):
    return [(text[start:end], celsius) for start, end, celsius in find_temperatures(text.lower())]


@pytest.mark.parametrize(
    ("phrase", "celsius"),
    [
        ("350 F", 177),
        ("350°F", 177),
        ("350ºf", 177),
        ("350℉", 177),
        ("350 degrees Fahrenheit", 177),
        ("350 deg. F", 177),
        ("180C", 180),
        ("4 °C", 4),
        ("-18°C", -18),
        ("62.8°C", 63),
        ("350°F (175°C)", 175),
        ("350 degrees F (175 degrees C)", 175),
        ("200C/180C fan/gas 6", 200),
        ("200 C / Gas 6", 200),
        ("190°C (170°C fan, gas mark 5)", 190),
        ("gas mark 4", 180),
        ("gas mark ½", 120),
        ("350 to 375 F", 177),
        ("350\u2013375°F", 177),
        ("400 degrees", 204),
        ("425°", 218),
        ("200 degrees", None),
        ("medium heat", None),
        ("medium-high heat", None),
        ("low to medium flame", None),
        ("room temperature", None),
        ("180oC", 180),
        ("350*F", 177),
        ("4C", 4),
        ("56.8C", 57),
        ("62,8 °C", 63),
        ("minus 18 degrees C", -18),
        ("425", 218),
        ("gas mark four", 180),
        ("350°F-375°F", 177),
        ("between 350 and 375°F", 177),
        ("180°C fan (200°C conventional)", 200),
        ("40 F (4 C)", 4),
    ],
)
def test_a_temperature(phrase, celsius):
    assert found(f"Keep it at {phrase} for 20 minutes.") == [(phrase, celsius)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Preheat the oven to 375.", [("375", 191)]),
        ("Microwave on high for 2 minutes.", [("high", None)]),
        ("Turn the oven down to 300 degrees.", [("300 degrees", 149)]),
        ("Rotate the pan 180 degrees.", []),
        ("Cut at a 45 degree angle.", []),
        ("Add 2 c flour, 12 c. water and 10 figs to a medium bowl.", []),
        ("Add to medium saucepan.", []),
        ("Fill to mark 2.", []),
        ("Bake in a 350-degree oven.", [("350-degree", 177)]),
        ("Reduce the oven by 25°F.", [("25°F", None)]),
        ("Set it 20C lower.", [("20C", None)]),
        ("Reduce from 425°F (220°C) to 350°F (175°C).", [("350°F (175°C)", 175)]),
        ("Raise the heat from 180 to 220C.", [("220C", 220)]),
        ("Rotate the pan and bake at 360 degrees.", [("360 degrees", 182)]),
        ("Turn the tray 180 degrees to brown evenly.", []),
        ("Slice at 45° to the grain.", []),
        ("Add 1.5 c milk and reduce to 1 c.", []),
        ("Heat to 350F, 2 c at a time.", [("350F", 177)]),
    ],
)
def test_what_the_words_around_it_decide(text, expected):
    assert found(text) == expected


PIECES = "1 20 350 .5 - / ( ) , ° c f gas mark ½ 1/4 fan to or degrees low heat oven bake at"
PIECES += " by minus from turn between and"


@settings(derandomize=True, max_examples=500)
@given(st.lists(st.sampled_from([*PIECES.split(), *" " * 12]), max_size=16).map("".join))
def test_any_text_gives_ordered_spans(text):
    done = 0
    for start, end, _ in find_temperatures(text):
        assert done <= start < end <= len(text)
        done = end
