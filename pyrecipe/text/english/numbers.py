"""Numbers as recipes write them: 20, 1.5, 1 1/2, 1½, twenty-five, half a, three quarters."""

import re
import unicodedata

_ONES = [
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_WHOLE = {word: number for number, word in enumerate(_ONES, 1)}
_WHOLE |= {word: 10 * number for number, word in enumerate(_TENS, 2)}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4}

_SIGN = "[¼½¾⅓⅔⅛]"
_FRACTION = rf"(?:{_SIGN}|[1-7] ?[/\u2044] ?[2-8](?!\d))"
_PART = rf"(?:(?:an?|one|two|three)[ -])?(?:{'|'.join(_PARTS)})s?\b"
_WORDS = rf"(?:(?:{'|'.join(_TENS)})(?:[ -](?:{'|'.join(_ONES[:9])}))?|{'|'.join(_ONES)})\b"

_HUNDREDS = rf"(?:a|{'|'.join(_ONES[:9])}) hundred(?: (?:and )?{_WORDS})?"

AND_A_PART = rf"(?: and (?:{_PART}|{_FRACTION}))"
# A pattern without groups, for lower-case text.
NUMBER = (
    rf"(?:{_FRACTION}|{_PART}|\d{{1,4}}[ -]?{_FRACTION}"
    rf"|\d{{0,4}}\.\d{{1,3}}|\d{{1,4}},\d{{1,3}}(?!\d)"
    rf"|{_HUNDREDS}|(?:\d{{1,4}}(?!\d)|{_WORDS}){AND_A_PART}?)"
)

_TERM = re.compile(
    rf"(?P<sign>{_SIGN})|(?P<above>\d) ?[/\u2044] ?(?P<below>\d)"
    rf"|(?:(?P<count>an?|one|two|three)[ -])?(?P<part>{'|'.join(_PARTS)})"
    r"|(?P<hundreds>[a-z]+) hundred|(?P<thousands>\d+,\d{3})"
    r"|(?P<digits>\d*[.,]\d+|\d+?(?=\d ?[/\u2044])|\d+)|(?P<word>[a-z]+)"
)


def value_of(number: str) -> float:
    """Returns the value of a text that matches `NUMBER` or `AND_A_PART`: the sum of its terms."""
    return float(number) if number.isdecimal() else sum(map(_term, _TERM.finditer(number)))


def _term(term: re.Match[str]) -> float:
    if term["sign"]:
        return unicodedata.numeric(term["sign"])
    if term["above"]:
        return int(term["above"]) / int(term["below"])
    if term["part"]:
        return _WHOLE.get(term["count"], 1) / _PARTS[term["part"]]
    if term["hundreds"]:
        return 100 * _WHOLE.get(term["hundreds"], 1)
    if term["thousands"]:
        return int(term["thousands"].replace(",", ""))
    if term["digits"]:
        return float(term["digits"].replace(",", "."))
    return _WHOLE.get(term["word"], 0)
