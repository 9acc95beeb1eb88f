"""Evidence for choosing between readings: does one repeat another, and how much of it instructs?"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, pairwise

from pyrecipe.text.layout.blocks import Block
from pyrecipe.text.layout.line_patterns import has_stop, is_instruction, strip_numbering
from pyrecipe.text.schema import Kind, SourceLine
from pyrecipe.text.sentences import split_sentences

# In scripts without spaces, each character counts as a word.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W_\u0e00-\u0eff\u3040-\u9fff]+")
_SAME = 0.9  # the share of words that two copies of a method have in common


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower())


class Wording:
    """The words of some texts, and which follow each other."""

    def __init__(self, texts: Iterable[str]) -> None:
        found = words(" ".join(texts))
        self._words, self._pairs = set(found), set(pairwise(found))

    def share_of(self, text: str) -> float:
        """Returns how much of `text` is said here in the same words, from 0 to 1."""
        found = words(text)
        if len(found) < 2:
            return float(self._words.issuperset(found))
        return sum(map(self._pairs.__contains__, pairwise(found))) / (len(found) - 1)

    def covers(self, text: str) -> bool:
        return self.share_of(text) >= 0.6


def instructing_words(text: str) -> int:
    """Counts the words of the sentences that tell the cook to do something."""
    sentences = split_sentences(strip_numbering(text))
    return sum(len(each.split()) for each in sentences if is_instruction(each, in_kitchen=True))


def only_names(block: Block) -> bool:
    """Whether a line among steps is a heading, and not a step that is set as one."""
    if not block.level or has_stop(block.text):
        return False
    return block.level < 7 or block.text.istitle() or not instructing_words(block.text)


def without_copy(lines: list[SourceLine]) -> list[SourceLine]:
    """Makes furniture of a second copy of the method, such as a page has for small screens."""
    steps = [at for at, line in enumerate(lines) if line.kind is Kind.STEP]
    texts = [lines[at].text for at in steps]
    if len(texts) > 2 and texts[::2] == texts[1::2] and texts[0] != texts[2]:  # step by step
        copies = set(steps[1::2])
    elif (cut := _start_of_copy(texts)) is not None:
        copies = set(range(steps[cut - 1] + 1, steps[-1] + 1))
    else:
        return lines
    return [
        line._replace(kind=Kind.FURNITURE, reason="it repeats the steps")
        if at in copies and line.kind not in (Kind.NOTE, Kind.FURNITURE)
        else line
        for at, line in enumerate(lines)
    ]


def _start_of_copy(steps: Sequence[str]) -> int | None:
    """Returns where the steps start over, if the rest only says them again, once or twice."""
    if len(steps) < 2 or not any(step.endswith(steps[-1][-8:]) for step in steps[:-1]):
        return None
    texts = [words(strip_numbering(step)) for step in steps]
    sizes = list(accumulate(map(len, texts)))
    for copies in 3, 2:
        cut = 1 + min(range(len(steps) - 1), key=lambda at: abs(copies * sizes[at] - sizes[-1]))
        first, rest = list(chain(*texts[:cut])), list(chain(*texts[cut:]))
        expected = first * (copies - 1)
        shared = (Counter(expected) & Counter(rest)).total()
        is_copy = first[:3] == rest[:3] and shared >= _SAME * max(len(expected), len(rest))
        # A method that goes round and round has no copy, and "Fold. Fold." may be meant.
        is_method = len(set(steps[:cut])) > max(cut / 2, 1) or (cut == 1 and len(first) > 7)
        if is_copy and is_method and _numbers(first) == _numbers(rest):
            return cut
    return None


def _numbers(found: list[str]) -> set[str]:
    """Returns the numbers, by which "Fill jar 2" is no copy of "Fill jar 1"."""
    return set(filter(str.isdigit, found))
