"""Builds the recipe that a page shows, around the method that was found in it."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

from turbohtml import Element

from pyrecipe.text.formats.html.ingredients import ingredient_lists
from pyrecipe.text.formats.html.method import Method, find_methods
from pyrecipe.text.formats.html.visible import Line, VisiblePage, covered
from pyrecipe.text.io.fields import show
from pyrecipe.text.layout.blocks import BOLD_LEVEL
from pyrecipe.text.layout.cleanup import declared, make_recipe, split_ingredients
from pyrecipe.text.layout.coverage import Wording, only_names, without_copy
from pyrecipe.text.layout.html_text import Veil
from pyrecipe.text.layout.line_patterns import has_stop, is_part_name, names_a_part
from pyrecipe.text.layout.outline import outline_recipes
from pyrecipe.text.layout.remarks import REASONS, remark_kind
from pyrecipe.text.layout.sections import Section, section_of
from pyrecipe.text.schema import Kind, Recipe, SourceLine

Verdicts = dict[int, tuple[Kind, str]]  # a kind and a reason, by the index of the line


def visible_recipes(root: Element, source: str) -> list[Recipe]:
    """Returns the recipes that the page's text gives."""
    for skims_furniture in True, False:
        page = VisiblePage(root, skims_furniture)
        lists = ingredient_lists(page.lines)
        methods = find_methods(page, lists)
        if any(method.is_declared for method in methods):
            break
    for veils_of in _over_the_whole, _over_each_step:
        if veils := methods and veils_of(page, methods):
            page.lift(veils)
            lists = ingredient_lists(page.lines)
            methods = find_methods(page, lists)
    if not methods or _are_separate(page, methods, lists):
        end = _end_of_recipe(page, methods[-1].lines[-1]) if methods else None
        shown = (line.block for line in page.lines[:end] if not line.veil)
        if (recipes := list(outline_recipes(shown, source, needs_sections=True))) or not methods:
            return recipes
    recipe = _recipe(page, methods, lists, source)
    return [recipe] if recipe.steps else []


def _over_the_whole(page: VisiblePage, methods: list[Method]) -> list[Veil]:
    """Returns what hides every method: a closed tab, or a wrapper that is named as a sidebar."""
    veils = [method.veil for method in methods if method.veil]
    return veils if len(veils) == len(methods) else []


def _over_each_step(page: VisiblePage, methods: list[Method]) -> list[Veil]:
    """Returns what hides each of the later steps, where a page shows one step at a time."""
    steps = [line for at in methods[-1].lines if (line := page.lines[at]).worth > 0]
    after = takewhile(
        lambda line: line.veil or line.size < 4, page.lines[methods[-1].lines[-1] + 1 :]
    )
    alike = (line for line in after if line.shape == steps[0].shape and line.instructing)
    veils = list({line.veil for line in alike if line.veil})
    return veils if len(steps) == 1 < len(veils) else []


def _are_separate(page: VisiblePage, methods: list[Method], lists: list[range]) -> bool:
    """Whether methods may be of several recipes: a title and ingredients come before each."""
    starts = {span.start for span in lists}

    def opens_recipe(between: range, level: int) -> bool:
        lines = page.lines[between.start : between.stop]
        titles = (line.text for line in lines if _may_be_title(line) and line.level <= level)
        return not all(map(is_part_name, titles)) and not starts.isdisjoint(between)

    if len(methods) < 2:
        return False
    headings = [line.level for line in page.lines[: methods[0].lines[0]] if _may_be_title(line)]
    level = headings[-1] if headings else BOLD_LEVEL
    return any(
        opens_recipe(range(before.lines[-1], after.lines[0]), level)
        for before, after in pairwise(methods)
    )


def _recipe(page: VisiblePage, methods: list[Method], lists: list[range], source: str) -> Recipe:
    lines = page.lines
    within = [at for method in methods for at in method.lines]
    is_listed = (
        sum(lines[at].worth if lines[at].list else -lines[at].instructing for at in within) > 0
    )
    verdicts = {at: _in_method(lines[at], is_listed) for at in within}
    first, last = methods[0].lines[0], methods[-1].lines[-1]
    verdicts |= {m.heading: _in_method(lines[m.heading]) for m in methods if m.heading is not None}
    verdicts = _ingredients(page, lists, first, last) | verdicts
    verdicts |= _repeated_ingredients(lines, verdicts, first)
    title = _title(page, min(verdicts), has_parts=len(methods) > 1)
    if title is not None:
        verdicts[title] = Kind.TITLE, "it is the heading over the recipe"
    start = min(verdicts)
    verdicts = _remarks(page, range(start, _end_of_recipe(page, last)), first, verdicts) | verdicts
    place = f"{source}:{lines[start].block.line}"
    doubts = _doubts(lines, methods, verdicts, source)
    return make_recipe(
        without_copy(list(_source_lines(lines, verdicts))), place, source, doubts=doubts
    )


def _in_method(line: Line, is_listed: bool = False) -> tuple[Kind, str]:
    heading = section_of(line.text)
    if heading and heading[1]:
        return Kind.STEP, "it follows the heading of the method"
    if line.section or only_names(line.block):
        return Kind.SECTION, "it is marked as a heading"
    if line.is_link and not (line.is_item or has_stop(line.text)):
        return Kind.FURNITURE, "it is a link"
    if line.is_amount and not (line.is_numbered or has_stop(line.text)):
        return Kind.INGREDIENT, "it has an amount"
    if is_listed and not (line.list or line.is_item) and line.worth < 0 and has_stop(line.text):
        return Kind.NOTE, "it is a statement between the listed steps"
    return Kind.STEP, "it is in the method"


def _ingredients(page: VisiblePage, lists: list[range], first: int, last: int) -> Verdicts:
    """Chooses the lists among the steps, and the likeliest of the others."""
    lines = page.lines
    named = set(covered(page.named_spans("ingredient")))

    def likelihood(span: range) -> float:
        is_declared = lines[span.start].section is Section.INGREDIENTS or span.stop - 1 in named
        distance = max(first - span.stop, 2 * (span.start - last), 0)
        size = sum(lines[at].is_amount for at in span) + 1
        return (
            size * (10 if is_declared else 1) / (10 + distance) / (2 if lines[span[-1]].veil else 1)
        )

    chosen = [span for span in lists if first < span.start < last]
    if others := [span for span in lists if not first < span.start < last]:
        best = max(others, key=likelihood)
        chosen += [best] if best.start < first or not chosen else []
    verdicts: Verdicts = {}
    for span in chosen:
        veil = lines[span[-1]].veil
        for at in (at for at in span if lines[at].is_seen_from(veil)):
            line = lines[at]
            if line.is_heading and not (line.is_amount or _listed_after_colon(line)):
                verdicts[at] = Kind.SECTION, "it is marked as a heading"
            elif not remark_kind(line.text):
                verdicts[at] = Kind.INGREDIENT, "it is in the list of ingredients"
    return verdicts


def _repeated_ingredients(lines: list[Line], verdicts: Verdicts, first: int) -> Verdicts:
    """Finds where a page lists under a step the ingredients that it has listed above."""
    listed = [at for at, verdict in verdicts.items() if verdict[0] is Kind.INGREDIENT]
    above = Wording(lines[at].text for at in listed if at < first)
    return {
        at: (Kind.FURNITURE, "it repeats the ingredients")
        for at in listed
        if at > first and not lines[at].is_item and above.covers(lines[at].text)
    }


def _listed_after_colon(line: Line) -> list[str]:
    heading = section_of(line.text) if line.section is Section.INGREDIENTS else None
    return split_ingredients(heading[1]) if heading and heading[1] else []


def _may_be_title(line: Line) -> bool:
    is_name = not (line.veil or line.section or names_a_part(line.text) or line.text.endswith(":"))
    return line.level > 0 and is_name


def _title(page: VisiblePage, start: int, has_parts: bool) -> int | None:
    """Returns the heading that the page is named after, or else the nearest above the recipe's."""
    lines = page.lines
    headings = [at for at in range(start) if lines[at].level and _may_be_title(lines[at])]
    name = Wording(title.text for title in page.root.select("head title"))
    named = [at for at in headings if lines[at].size > 1 and name.share_of(lines[at].text) == 1]
    higher = [at for at in headings if lines[at].level < (lines[start].level or BOLD_LEVEL)]
    top = [at for at in headings if lines[at].level == 1]
    near = [at for at in higher[-1:] if start - at < 4 and not lines[at].is_link]
    named.sort(key=lambda at: (lines[at].size, at))
    return next(
        iter(
            named[-1:]
            + (top[-1:] + near if has_parts else near + top[-1:])
            + higher[-1:]
            + headings[-1:]
        ),
        None,
    )


def _end_of_recipe(page: VisiblePage, last: int) -> int:
    """Returns the index after the paragraphs and the notes that follow the last step."""
    for at in range(last + 1, len(page.lines)):
        line = page.lines[at]
        is_note = line.section is Section.ASIDE and remark_kind(f"{line.text.rstrip(':')}: x")
        if not line.veil and (line.is_link or (line.is_heading and is_note is not Kind.NOTE)):
            return at
    return len(page.lines)


def _remarks(page: VisiblePage, span: range, first: int, known: Verdicts) -> Verdicts:
    """Finds the yields, the times and the notes between the title and the recipe's end."""
    verdicts: Verdicts = {}
    for at in span:
        line = page.lines[at]
        if at in known or line.veil:
            continue
        if kind := remark_kind(line.text):
            verdicts[at] = kind, REASONS[kind]
        elif line.is_heading and at + 1 in known:
            verdicts[at] = Kind.SECTION, "it is marked as a heading"
        elif at > first and has_stop(line.text) and not line.is_link:
            verdicts[at] = Kind.NOTE, "it stands apart from the steps"
    return verdicts


def _doubts(lines: list[Line], methods: list[Method], verdicts: Verdicts, source: str) -> list[str]:
    """Names the first line in or just after a method that looks like its steps, but is left out."""
    steps = {at for at, verdict in verdicts.items() if verdict[0] is Kind.STEP}
    said = Wording(lines[at].text for at in steps)
    for method in methods:
        own = [lines[at] for at in method.lines if at in steps]
        shapes = {step.shape for step in own}
        parents = {(step.list or step.element).parent for step in own}
        section = None
        for at in range(method.lines[0], min(method.lines[-1] + 4, len(lines))):
            line = lines[at]
            section = line.section if line.is_heading else section
            is_near = line.shape in shapes or (line.list or line.element).parent in parents
            if at in steps or not is_near or line.is_in_furniture or section is Section.ASIDE:
                continue
            if line.instructing > 3 and not (line.is_heading or said.covers(line.text)):
                cause = f"this {'hidden ' * bool(line.veil)}line reads as a step, but was left out"
                return [f"{source}:{line.block.line}: {cause}: {show(line.text)}"]
    return []


def _source_lines(lines: list[Line], verdicts: Verdicts) -> Iterator[SourceLine]:
    """Yields every line with its kind, joining those that are one step or one ingredient."""
    held: list[Line] = []
    verdict = Kind.FURNITURE, ""
    for at, line in enumerate(lines):
        why = line.veil.reason if line.veil else "it is outside the recipe"
        own = verdicts.get(at, (Kind.FURNITURE, why))
        if held and not (own == verdict and _goes_on(held, line, own[0])):
            yield from _joined(held, *verdict)
            held = []
        held.append(line)
        verdict = own
    yield from _joined(held, *verdict)


def _goes_on(held: list[Line], line: Line, kind: Kind) -> bool:
    if kind is Kind.STEP:  # `make_recipe` knows a wrapped line from a new step
        return not line.block.gap
    # An ingredient's amount and its name may each be a block.
    item = line.element.closest("li") if kind is Kind.INGREDIENT else None
    is_new = line.is_item or (line.is_amount and held[0].is_amount)
    return item is not None and item is held[0].element.closest("li") and not is_new


def _joined(held: list[Line], kind: Kind, reason: str) -> list[SourceLine]:
    text = "\n".join(line.block.text for line in held)
    listed = _listed_after_colon(held[0]) if kind is Kind.INGREDIENT else []
    return declared(kind, listed or [text], held[0].block.line, reason)
