"""Gives each line of one recipe its kind, with the reason, and builds the recipe."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from pyrecipe.text.language import foreign_language
from pyrecipe.text.layout.blocks import Role, TaggedLine
from pyrecipe.text.layout.evidence import Cue, Evidence
from pyrecipe.text.layout.labelling import Zone, best_zones, boundaries, reason
from pyrecipe.text.layout.line_patterns import (
    has_stop,
    is_instruction,
    is_label,
    mentions_action,
    strip_numbering,
)
from pyrecipe.text.layout.remarks import REASONS, is_timed_command, split_note
from pyrecipe.text.layout.scopes import ASIDES, Position, Scope, find_title, positions
from pyrecipe.text.layout.sections import Section
from pyrecipe.text.schema import Kind, SourceLine
from pyrecipe.text.sentences import unwrap

_STATEMENTS_PER_STEP = 3  # with more, text that has no sections is prose
_LONG_STEP = 2_000  # characters
_HEADINGS = {
    Section.INGREDIENTS: "it heads the ingredients",
    Section.STEPS: "it heads the steps",
    Section.EQUIPMENT: "it heads the equipment",
    Section.ASIDE: "it heads notes or other matter",
    Role.HEADING: "it is a heading",
    Role.PART: "it names a part of the dish",
}


class Reading(NamedTuple):
    """The lines of a recipe, each with its kind."""

    lines: list[SourceLine]
    start: int  # the number of the title's line, or of the first
    unsure: list[SourceLine]  # the lines that are no steps, though nothing says that they are not


class _Label(NamedTuple):
    kind: Kind
    reason: str
    is_unsure: bool = False


def read_parts(lines: Sequence[TaggedLine], resumes_steps: bool, is_page: bool) -> Reading | None:
    """Returns the reading of `lines`, if they hold a recipe.

    With `resumes_steps`, they go on from the last segment.
    """
    title = None if resumes_steps else find_title(lines)
    places = list(positions(lines, title, Section.STEPS if resumes_steps else Scope.NONE))
    evidence, before = (
        Evidence(lines, places, title is not None, is_page),
        boundaries(lines, places),
    )
    is_declared = resumes_steps or any(line.role is Section.STEPS for line in lines)
    for trust_order in True, False:
        cues = list(evidence.cues(trust_order))
        zones = best_zones(cues, before)
        if Zone.STEPS in zones:
            break
    else:
        return None
    if not (is_declared or (trust_order and Zone.LIST in zones)):
        steps = [
            lines[place.at]._replace(role=Role.INSTRUCTION) if Cue.WORK in each else lines[place.at]
            for place, each, zone in zip(places, cues, zones, strict=True)
            if zone is Zone.STEPS
        ]
        if (is_page and Zone.LIST not in zones) or not reads_as_instructions(
            steps, title is not None
        ):
            return None
    labels = {
        place.at: _content_label(place, each, zone, is_page)
        for place, each, zone in zip(places, cues, zones, strict=True)
    }
    if title is not None:
        labels[title] = _Label(Kind.TITLE, "it stands over the recipe")
    return _assembled(list(_labelled(lines, labels)), lines[title or 0].block.line)


def reads_as_instructions(lines: Sequence[TaggedLine], has_title: bool = False) -> bool:
    """Whether lines that have no section heading are steps, rather than prose or a list."""
    roles = [line.role for line in lines]
    evidence = roles.count(Role.INSTRUCTION) * _STATEMENTS_PER_STEP
    unsure = [line for line in lines if _could_be_step(line)]
    # Bare lines were given to be read. Under a title, they may as well be minutes or a diary.
    likely = (line.is_numbered or mentions_action(line.text) for line in unsure)
    if evidence or not has_title or any(likely):
        evidence += len(unsure)
    if evidence and evidence >= roles.count(Role.STATEMENT):
        return True
    return foreign_language(" ".join(line.text for line in lines)) is not None


def _could_be_step(line: TaggedLine) -> bool:
    is_long = len(line.text.split()) >= (2 if line.is_numbered else 4)
    return line.role is Role.SENTENCE or (line.role is Role.PHRASE and is_long)


def _content_label(place: Position, cues: tuple[Cue, ...], zone: Zone, is_page: bool) -> _Label:
    why = reason(cues, zone)
    if zone is Zone.STEPS:
        return _Label(Kind.STEP, why)
    if zone is Zone.LIST:
        if place.scope is Section.EQUIPMENT:
            return _Label(Kind.NOTE, "it is under the heading of the equipment")
        return _Label(Kind.INGREDIENT, why)
    # A page has much that is not the recipe's, whereas a writer's own file has little.
    is_note = place.scope is Scope.NOTES or not (is_page or place.scope is Section.ASIDE)
    is_said = place.scope in ASIDES and place.is_first_run
    return _Label(Kind.NOTE if is_note else Kind.FURNITURE, why, not (is_said or is_page))


def _labelled(
    lines: Sequence[TaggedLine], labels: dict[int, _Label]
) -> Iterator[tuple[TaggedLine, _Label]]:
    """Yields every line with its label. Those of headings and remarks depend on their place."""
    steps = [at for at, label in labels.items() if label.kind is Kind.STEP]
    first, last = steps[0], steps[-1]
    in_method = False
    for at, line in enumerate(lines):
        if (label := labels.get(at)) is None:
            if line.kind is Kind.NOTE and first < at < last and not line.block.kind:
                note, step = split_note(line.text)
                if step:
                    yield _with_text(line, note), _Label(Kind.NOTE, REASONS[Kind.NOTE])
                    yield _with_text(line, step), _Label(Kind.STEP, Cue.WORK.reason)
                    continue
            label = _other_label(line, in_method, at < last)
        in_method = label.kind is Kind.STEP or line.role is Section.STEPS
        yield line, label


def _with_text(line: TaggedLine, text: str) -> TaggedLine:
    return TaggedLine(line.block._replace(text=text), line.role, text)


def _other_label(line: TaggedLine, in_method: bool, steps_follow: bool) -> _Label:
    """Returns the label of a heading or a remark."""
    block, text = line.block, line.text
    if line.kind is None:
        if not text:
            return _Label(Kind.FURNITURE, "it is only a number or a bullet")
        is_guess = line.role is Role.HEADING and not (block.level or is_label(text))
        if in_method and is_guess and is_instruction(text, in_kitchen=True):
            return _Label(Kind.STEP, Cue.COMMAND.reason)  # `make_recipe` may yet find it a heading
        return _Label(Kind.SECTION, _HEADINGS[line.role])
    if block.kind:
        return _Label(block.kind, block.reason, block.kind is Kind.FURNITURE and steps_follow)
    if in_method and line.kind is Kind.TIME and is_timed_command(text):
        return _Label(Kind.STEP, "it is a command with its time")
    return _Label(line.kind, REASONS[line.kind])


def _assembled(labelled: Sequence[tuple[TaggedLine, _Label]], start: int) -> Reading:
    """Joins the lines that belong together."""
    found: list[SourceLine] = []
    unsure = []
    for kind, group in groupby(labelled, lambda pair: pair[1].kind):
        if kind is Kind.INGREDIENT:
            found += _ingredients(group)
        elif kind in (Kind.STEP, Kind.NOTE, Kind.FURNITURE):
            for paragraph in _paragraphs(group):
                for line, label in _joined(paragraph):
                    found.append(line)
                    unsure += [line] * label.is_unsure
        else:
            for tagged, label in group:
                text = tagged.text.rstrip(":") if kind is Kind.TITLE else tagged.text
                found.append(SourceLine(kind, text, tagged.block.line, label.reason))
    return Reading(found, start, unsure)


def _ingredients(group: Iterable[tuple[TaggedLine, _Label]]) -> list[SourceLine]:
    found: list[SourceLine] = []
    in_item = False
    for line, label in group:
        is_rest = in_item and not (line.is_item or line.block.gap)
        if is_rest:
            found[-1] = found[-1]._replace(text=f"{found[-1].text} {line.text}")
        else:
            found.append(SourceLine(label.kind, line.text, line.block.line, label.reason))
        in_item = line.is_item
    return found


def _paragraphs(
    group: Iterable[tuple[TaggedLine, _Label]],
) -> list[list[tuple[TaggedLine, _Label]]]:
    paragraphs: list[list[tuple[TaggedLine, _Label]]] = []
    for pair in group:
        if pair[0].block.gap or not paragraphs:
            paragraphs.append([])
        paragraphs[-1].append(pair)
    return paragraphs


def _joined(paragraph: Sequence[tuple[TaggedLine, _Label]]) -> list[tuple[SourceLine, _Label]]:
    """Returns a paragraph's lines, joined where they were wrapped or share a list item."""
    texts = [" ".join(line.block.text.split()) for line, _ in paragraph]
    found: list[tuple[SourceLine, _Label]] = []
    at, in_item = 0, False
    for text in unwrap(texts) if len(texts) > 1 else texts:
        first, label = paragraph[at]
        size = 0
        while size < len(text):
            size, at = size + len(texts[at]) + 1, at + 1
        held = found[-1][0].text if in_item and not first.is_item else ""
        if has_stop(held) and len(held) < _LONG_STEP:
            found[-1] = found[-1][0]._replace(text=f"{held} {text}"), found[-1][1]
            continue
        if label.kind is Kind.NOTE and first.is_item:
            text = strip_numbering(text)
        found.append((SourceLine(label.kind, text, first.block.line, label.reason), label))
        in_item = first.is_item
    return found
