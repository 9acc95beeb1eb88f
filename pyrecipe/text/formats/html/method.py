"""Finds the method among a page's lines, by comparing every stretch that may be one.

A stretch starts at a heading such as Directions or after a list of ingredients, or is what a
numbered list or an element named "instructions" holds. It scores by how much of it instructs, and
by how plainly the page declares it.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise, takewhile
from math import ceil
from typing import NamedTuple

from pyrecipe.text.formats.html.visible import Line, VisiblePage, covered
from pyrecipe.text.layout.blocks import BOLD_LEVEL
from pyrecipe.text.layout.coverage import Wording
from pyrecipe.text.layout.html_text import Veil
from pyrecipe.text.layout.line_patterns import has_stop, is_part_name, may_be_command, names_a_part
from pyrecipe.text.layout.sections import Section, section_of

_NAMES = ("instruction", "direction", "method", "step", "preparation", "procedure")
_WIDENINGS = 4  # elements around a heading that are tried
_MAX_OVERLAP = 8  # named elements that a line is scored in, which keeps the time linear
_NEAR = 12  # lines between a list of ingredients and its method


class Method(NamedTuple):
    """A stretch of a page that may be its method."""

    lines: list[int]  # its steps and their headings
    veil: Veil | None
    score: float
    heading: int | None
    is_named: bool

    @property
    def is_declared(self) -> bool:
        return self.heading is not None or self.is_named


def find_methods(page: VisiblePage, lists: list[range]) -> list[Method]:
    """Returns the best stretch, and the others that are laid out like it, in the page's order."""
    found = sorted(_Search(page, lists).methods(), key=lambda method: -method.score)
    if not found:
        return []
    best = found[0]
    chosen, taken = [best], set(range(best.lines[0], best.lines[-1] + 1))
    said, form = Wording(page.lines[at].text for at in best.lines), _form(page, best)
    for method in found[1:]:
        is_peer = _form(page, method) == form and taken.isdisjoint(method.lines)
        if is_peer and not said.covers(" ".join(page.lines[at].text for at in method.lines)):
            chosen.append(method)
            taken.update(range(method.lines[0], method.lines[-1] + 1))
    return sorted(chosen, key=lambda method: method.lines[0])


def _form(page: VisiblePage, method: Method) -> object:
    step = next(line for at in method.lines if (line := page.lines[at]).worth > 0)
    heading = None if method.heading is None else page.lines[method.heading]
    is_plain = heading and (bool(section_of(heading.text)), heading.level)
    return step.shape, step.is_in_furniture, is_plain, method.is_named


class _Search:
    def __init__(self, page: VisiblePage, lists: list[range]) -> None:
        self._page, self._lines = page, page.lines
        self._named = page.named_spans(*_NAMES)
        self._is_named = set(covered(self._named))
        self._list_ends = [span[-1] for span in lists]
        self._after_list = {at + step for at in self._list_ends for step in range(1, _NEAR)}

    def methods(self) -> Iterator[Method]:
        headings = [at for at, line in enumerate(self._lines) if line.section is Section.STEPS]
        ends = dict.fromkeys(range(BOLD_LEVEL + 2), len(self._lines))  # by level
        for at in reversed(headings):
            level = self._lines[at].level or BOLD_LEVEL + 1
            start = at if _after_colon(self._lines[at]) else at + 1
            for stop in self._stops(at, ends[level]):
                yield from self._scored(range(start, stop), at)
            ends |= dict.fromkeys(range(level, BOLD_LEVEL + 2), at)
        for at, end in pairwise([*self._list_ends, len(self._lines)]):
            for stop in self._stops(at, end):
                yield from self._scored(range(at + 1, stop), None)
        lists = [self._page.spans.get(ol) for ol in self._page.root.iter_elements("ol")]
        stops: list[int] = []
        for span in sorted(
            set(filter(None, lists + self._named)), key=lambda s: (s.start, -s.stop)
        ):
            stops = [stop for stop in stops if stop > span.start]
            if len(stops) < _MAX_OVERLAP:
                stops.append(span.stop)
                yield from self._scored(span, None)

    def _stops(self, at: int, end: int) -> list[int]:
        """Returns where the elements around a line end, as far as `end`."""
        wider = dict.fromkeys(min(span.stop, end) for span in self._page.around(at))
        return list(islice((stop for stop in wider if stop > at + 1), _WIDENINGS))

    def _scored(self, span: range, heading: int | None) -> Iterator[Method]:
        lines = self._lines
        veil = self._veil(span)
        seen = [at for at in span if lines[at].is_seen_from(veil)]
        kept = _trimmed(lines, _up_to_the_end(lines, seen, heading))
        worth = sum(lines[at].worth for at in kept)
        if worth <= 0:
            return
        steps = [at for at in kept if lines[at].worth > 0]
        is_named = 2 * sum(at in self._is_named for at in steps) > len(steps)
        is_listed = 2 * sum(lines[at].is_item for at in steps) > len(steps)
        follows_list = (kept[0] if heading is None else heading) in self._after_list
        if heading is None and not (is_named and self._list_ends) and not follows_list:
            return
        score = worth**0.75 * (1 + is_named) * (1 + is_listed / 2) * (1 + follows_list)
        if heading is not None:
            score *= 3 if section_of(lines[heading].text) else 1.5
        if veil:
            score *= 0.2 if lines[steps[0]].is_in_furniture else 0.7
        yield Method(kept, veil, score, heading, is_named)

    def _veil(self, span: range) -> Veil | None:
        """Returns the veil over the whole of a stretch, such as a tab that is not open."""
        veils = []
        for line in map(self._lines.__getitem__, span):
            if line.size > 1 and line.worth > 0:
                if line.veil is None:
                    return None
                veils.append(line.veil)
        return min(veils, key=_depth, default=None)


def _up_to_the_end(lines: list[Line], seen: list[int], heading: int | None) -> list[int]:
    """Returns the lines up to where the method ends, without the notes among them."""
    kept: list[int] = []
    shapes: set[object] = set()
    level = 1 if heading is None else _ending_level(lines[heading], [lines[at] for at in seen[:1]])
    is_broken_off = False
    for chunk in _chunks(lines, seen):
        top = lines[chunk[0]]
        if top.section not in (None, Section.STEPS):
            steps = [lines[at] for at in kept[-_NEAR:] if lines[at].worth > 0]
            chunk = chunk[_end_of_aside([lines[at] for at in chunk], steps, level) :]
        elif shapes and (is_broken_off or 0 < top.level <= level):
            is_part = _is_further_part([lines[at] for at in chunk], shapes, is_broken_off)
            chunk = chunk if is_part else []
        is_broken_off = bool(shapes) and not chunk
        kept += chunk
        shapes.update(lines[at].shape for at in chunk if lines[at].worth > 0)
    return kept


def _ending_level(heading: Line, first: list[Line]) -> int:
    """Returns the level of the headings that end a method. Its steps may have larger ones."""
    inner = [
        line.level - 1 for line in first if line.level > 1 and line.shape[1:] != heading.shape[1:]
    ]
    return min(heading.level or BOLD_LEVEL, BOLD_LEVEL - 1, *inner)


def _end_of_aside(chunk: list[Line], steps: list[Line], level: int) -> int:
    """Returns where the `steps` go on after a heading such as Tip, or else the chunk's length."""
    if not steps:
        return len(chunk)
    top, last = chunk[0], steps[-1]
    number = next((step.number for step in reversed(steps) if step.number), 0)
    is_boxed = top.element.parent is not (last.list or last.element).parent
    # One tip is one paragraph, but a list of tips is a list of its own.
    is_single = top.level > level and not top.text.lower().rstrip(":!").endswith("s")
    for at, line in enumerate(chunk):
        if (line.is_item and line.list and line.list is last.list) or 1 < line.number == number + 1:
            return at
        is_beside = (line.list or line.element).parent is (last.list or last.element).parent
        goes_on = line.list and line.list.attr("start") not in (None, "1")
        if (
            is_beside
            and line.shape == last.shape
            and (goes_on or (at > 1 and line.instructing and (is_boxed or is_single)))
        ):
            return at
    return len(chunk)


def _is_further_part(chunk: list[Line], shapes: set[object], follows_notes: bool) -> bool:
    """Whether a heading that would end the method is over more of it: "Icing", "Step 4"."""
    top, *body = chunk
    body = [line for line in body if not line.is_amount]
    if not body or top.level == 1 or top.text.endswith("?"):
        return False
    if names_a_part(top.text) or top.is_item or top.section is Section.STEPS:
        return True
    if body[0].is_numbered and body[0].shape in shapes and body[0].worth > 0:
        return True
    work = sum(line.instructing for line in body)
    if not body[0].instructing or 2 * work < sum(line.size for line in body):
        return False
    return is_part_name(top.text) or (top.size <= 4 and work > 5 and not follows_notes)


def _trimmed(lines: list[Line], kept: list[int]) -> list[int]:
    """Cuts off what stands before the first step and after the last."""
    start, stop = _best_run([lines[at].worth for at in kept])
    steps = [lines[at] for at in kept[start:stop] if lines[at].worth > 0]
    if not steps:
        return []
    worths: Counter[object] = Counter()
    for step in steps:
        worths[step.shape] += ceil(step.worth) * (2 if step.is_numbered else 1)
    main = worths.most_common(1)[0][0]
    lists = {step.list for step in steps if step.list and (step.is_numbered or step.shape == main)}
    # The lists of steps and the paragraphs among them have the same parents.
    parents = {(step.list or step.element).parent for step in steps if step.shape == main}

    def is_alike(line: Line) -> bool:
        if line.is_link or line.is_heading:
            return False
        is_terse = line.element.parent in parents and may_be_command(line.text)
        is_step = line.worth > 0 or has_stop(line.text) or is_terse
        return line.list in lists or (line.shape == main and is_step)

    def is_beside(line: Line) -> bool:
        return line.instructing > 0 and (line.list or line.element).parent in parents

    # A long warning may outweigh the steps on one side of it.
    sure = [n for n, at in enumerate(kept) if lines[at].instructing and is_alike(lines[at])]
    start, stop = min([start, *sure[:1]]), max([stop, *(n + 1 for n in sure[-1:])])
    while not (is_alike(last := lines[kept[stop - 1]]) or is_beside(last)) and stop > start + 1:
        stop -= 1
    while stop < len(kept) and is_alike(lines[kept[stop]]):
        stop += 1
    if lines[kept[stop - 1]].text.endswith(":"):
        stop += len(list(takewhile(lambda at: lines[at].is_item, kept[stop:])))
    while start and is_alike(lines[kept[start - 1]]):
        start -= 1
    headings = takewhile(lambda at: lines[at].is_heading, reversed(kept[:start]))
    return kept[start - len(list(headings)) : stop]


def _after_colon(line: Line) -> bool:
    heading = section_of(line.text)
    return bool(heading and heading[1])


def _chunks(lines: list[Line], seen: list[int]) -> Iterator[list[int]]:
    """Divides lines at their headings."""
    starts = [n for n, at in enumerate(seen) if not n or lines[at].is_heading]
    return (seen[start:stop] for start, stop in pairwise([*starts, len(seen)]))


def _best_run(worths: list[float]) -> tuple[int, int]:
    """Returns the start and the end of the run with the largest sum."""
    best, start, total = (0.0, 0, 0), 0, 0.0
    for at, worth in enumerate(worths):
        if total <= 0:
            start, total = at, 0
        total += worth
        if total > best[0]:
            best = total, start, at + 1
    return best[1:]


def _depth(veil: Veil | None) -> int:
    depth = 0
    while veil:
        veil, depth = veil.outer, depth + 1
    return depth
