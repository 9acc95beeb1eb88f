"""Tells whether a table's blank label cells mean "no labels" or may mean "not labelled yet".

Reading unfinished rows as "no labels" ruins a model, and reading finished ones as unknown teaches
it that every sentence has a label. So where the table itself leaves doubt, the user must say.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple, get_args

from pyrecipe.errors import InputError

BlankLabels = Literal["none", "unknown"]

# Fewer doubtful cells than this, or than this share of the rows, do little harm.
_FEWEST, _SHARE = 5, 0.04
_MOST_BLANK = 0.4  # Of the rows. A third of OpenPI's steps change no state.
_LONG_RUN = 15  # Blank cells, one after another.
_SAMPLE = 2_000  # Rows of each sort whose words are compared.
_PRECISION, _CHANCE = 0.9, 0.01  # Of a cue word, in predicting its label.
# A table is refused if this share of its blank rows seems unfinished, or that of all its rows.
_ALIKE, _HARMFUL = 0.65, 0.2
_LEAST_RATE = 0.5  # A lower rate counts as this one, since so few cues say little.


class _Row(NamedTuple):
    words: frozenset[str]
    labels: Collection[str]


def check_choice(blank_labels: object) -> None:
    if blank_labels not in (None, *get_args(BlankLabels)):
        raise InputError(f"blank_labels must be 'none' or 'unknown', not {blank_labels!r}")


class LabelColumn:
    """Watches one column of labels as a table is read, in bounded memory."""

    def __init__(self, kind: str, lists_judged: bool) -> None:
        """Starts a column. With `lists_judged`, the table marks its unfinished rows itself."""
        self._kind, self._most_blank = kind, 1 if lists_judged else _MOST_BLANK
        self._rows = self._blanks = 0
        self._first_blank = ""
        self._run = self._longest_run = 0, ""  # The length, and the place where it starts.
        self._labelled: list[_Row] = []
        self._blank: list[tuple[frozenset[str], str]] = []  # with their places

    def add(
        self, tokens: Sequence[str], labels: Collection[str], is_blank: bool, place: str
    ) -> None:
        self._rows += 1
        if not is_blank:
            self._run = 0, ""
            if labels and len(self._labelled) < _SAMPLE:
                self._labelled.append(_Row(frozenset(tokens), labels))
            return
        self._blanks += 1
        self._first_blank = self._first_blank or place
        self._run = self._run[0] + 1, self._run[1] or place
        if self._run[0] > self._longest_run[0]:
            self._longest_run = self._run
        if len(self._blank) < _SAMPLE:
            self._blank.append((frozenset(tokens), place))

    def check(self) -> None:
        """Raises if the blank cells may be unfinished work."""
        if self._blanks < min(_FEWEST, max(self._rows, 2)):
            return
        run, start = self._longest_run
        if self._blanks > self._most_blank * self._rows:
            place, sign = self._first_blank, "starting here"
        elif run >= max(_LONG_RUN, _SHARE * self._rows):
            place, sign = start, f"{run:,} of them in a row from here"
        elif place := self._first_lookalike():
            sign = "and many, like this one, have words that are labelled in other rows"
        else:
            return
        raise InputError(
            f"{place}: {self._blanks:,} of {self._rows:,} rows have a blank {self._kind!r} cell, "
            f'{sign}, and blank could mean "none" or "not labelled yet"; pass --blank-labels '
            "unknown to leave those cells out or --blank-labels none to take them as no labels "
            '(blank_labels= in Python), or write "none" or "?" in each'
        )

    def _first_lookalike(self) -> str:
        """Returns the place of a blank row, if the blank rows read like the labelled ones."""
        cues = _CueWords(self._labelled)
        labelled = [cues.any_in(row.words, without=row.labels) for row in self._labelled]
        cued = [place for words, place in self._blank if cues.any_in(words)]
        rate = sum(labelled) / max(len(labelled), 1)
        # Unfinished rows would have cues at that rate, and finished blank ones hardly ever.
        unfinished = self._blanks * len(cued) / len(self._blank) / max(rate, _LEAST_RATE)
        enough = max(_SHARE * self._rows, min(_ALIKE * self._blanks, _HARMFUL * self._rows))
        return cued[0] if len(cued) >= _FEWEST and unfinished >= enough else ""


class _CueWords:
    """The words that nearly always come with some label, too often for that to be chance."""

    def __init__(self, rows: Sequence[_Row]) -> None:
        self._rows = len(rows)
        self._words = Counter(word for row in rows for word in row.words)
        self._labels = Counter(label for row in rows for label in row.labels)
        pairs = Counter((word, label) for row in rows for word in row.words for label in row.labels)
        # In rising order, so that each word is left with its commonest label.
        self._best = {word: (label, n) for (word, label), n in reversed(pairs.most_common())}

    def any_in(self, words: Iterable[str], without: Collection[str] | None = None) -> bool:
        """Whether a row has a cue. Give a counted row's labels as `without`, to leave it out."""
        for word in filter(self._best.__contains__, words):
            (label, together), seen = self._best[word], self._words[word]
            if without is not None:
                together, seen = together - (label in without), seen - 1
            chance = (self._labels[label] / self._rows) ** together
            is_sure = chance < _CHANCE or (word == label and together > 0)
            if is_sure and together >= _PRECISION * seen:
                return True
        return False
