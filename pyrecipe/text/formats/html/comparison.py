"""Chooses between the readings of a page: its JSON-LD, its microdata and what it shows."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from turbohtml import Element

from pyrecipe.text.formats.html.visible import markup_shape
from pyrecipe.text.formats.html.visible_recipe import visible_recipes
from pyrecipe.text.io.fields import show
from pyrecipe.text.layout.coverage import Wording, instructing_words, words
from pyrecipe.text.layout.line_patterns import has_stop
from pyrecipe.text.schema import Kind, Recipe, SourceLine

_MAX_COMPARED = 20  # recipes; a page with more is a collection
_FEW_WORDS = 3
_TEASER = 400  # characters; one or two steps that are shorter may be a teaser
_NOTABLE = 0.15  # what the data must lack, as a share of what it has, before the page is preferred
_HOLDERS = "//text()[contains(., $phrase)]/parent::*[not(self::script)]"
_PHRASE = re.compile(r"[^\W\d][\w ]{11,23}")


def distinct(recipes: Sequence[Recipe]) -> list[Recipe]:
    """Returns each recipe once, in its fullest form. A theme and a plug-in may both give it."""
    kept = list({(r.title, r.steps): r for r in reversed(recipes)}.values())[::-1]
    if not 1 < len(kept) <= _MAX_COMPARED:
        return kept
    found: list[Recipe] = []
    for recipe in kept:
        twin = next((at for at, other in enumerate(found) if _are_one(recipe, other)), None)
        if twin is None:
            found.append(recipe)
        else:
            found[twin] = _better(found[twin], recipe)
    return found


def _are_one(one: Recipe, other: Recipe) -> bool:
    """Whether two readings are of the same recipe."""
    short, long = sorted((one, other), key=lambda recipe: _size(recipe.steps))
    names = sorted((set(words(one.title)), set(words(other.title))), key=len)
    share = Wording(long.steps).share_of(" ".join(short.steps))
    if names[0] <= names[1]:
        return share > 0.5 or not _instructs(short) or not short.ingredients
    return share > 0.9 and _size(short.steps) > 20 and short.ingredients in ((), long.ingredients)


def _better(first: Recipe, second: Recipe) -> Recipe:
    if _worth(second) > 1.1 * _worth(first):
        return with_steps_of(first, second)
    return first if first.ingredients or not second.ingredients else with_steps_of(second, first)


def on_show(recipes: list[Recipe], root: Element) -> list[Recipe]:
    """Leaves out the recipes that the page only has data for, if it shows another."""
    if not 1 < len(recipes) <= _MAX_COMPARED:
        return recipes
    page = Wording([root.to_text()])
    shown = [recipe for recipe in recipes if page.covers(" ".join(recipe.steps))]
    if not shown:
        return recipes
    doubts = tuple(
        f"{recipe.place}: {show(recipe.title)} is not shown on the page, and was left out"
        for recipe in recipes
        if recipe not in shown
    )
    return [replace(shown[0], doubts=shown[0].doubts + doubts[:1]), *shown[1:]]


def completed(recipe: Recipe, root: Element, source: str) -> Recipe:
    """Returns the recipe that a page's data gives, checked against what the page shows."""
    step = _holder(root, recipe.steps)
    skips_item = step is not None and _skips_an_item(step, recipe)
    if skips_item or _may_show_more(step, recipe):
        shown = visible_recipes(root, source)
        if len(shown) == 1:
            return reconciled(recipe, shown[0], skips_item)
    return recipe


def _skips_an_item(step: Element, recipe: Recipe) -> bool:
    """Whether the list or the paragraphs that show the data's steps have one more command."""
    item = step.closest("li") or step
    siblings = item.parent.children if item.parent else ()
    items = [each for each in siblings if isinstance(each, Element) and each.tag == item.tag]
    if not 0 < len(items) - len(recipe.steps) < len(recipe.steps):
        return False
    said = Wording(line.text for line in recipe.lines)
    texts = (" ".join(each.text.split()) for each in items)
    return any(said.share_of(text) < 0.3 and instructing_words(text) for text in texts)


def _may_show_more(step: Element | None, recipe: Recipe) -> bool:
    """Whether a page may show steps that its data lacks. It is far quicker than reading the page.

    It does not if it shows a `step` of the data, and little else that is marked up like it.
    """
    size = sum(map(len, recipe.steps))
    if (
        step is None
        or (len(recipe.steps) <= 2 and size <= _TEASER)
        or not recipe.ingredients
        or (len(step.text.split()) < 8 and not has_stop(step.text.strip()))
    ):
        return True  # the data may have only the names of the steps
    around = step
    while len(around.text) < 2 * size and isinstance(around.parent, Element):
        around = around.parent
    shape = markup_shape(step)
    peers = (each for each in around.iter_elements(step.tag) if markup_shape(each) == shape)
    alike = [" ".join(each.text.split()) for each in peers if not each.select_one(step.tag)]
    if sum(map(len, alike)) < 1.1 * size:
        return False
    said = Wording(line.text for line in recipe.lines)
    lacks = sum(instructing_words(text) for text in alike if not said.covers(text))
    return lacks >= _FEW_WORDS and lacks >= _size(recipe.steps) * _NOTABLE


def _holder(root: Element, steps: Sequence[str]) -> Element | None:
    """Returns the last paragraph or item of the page that shows the longest of the steps."""
    phrases = _PHRASE.findall(max(steps, key=len))
    # Links and bold words break some phrases.
    for phrase in phrases[:3]:
        holders = root.xpath(_HOLDERS, phrase=phrase)
        if isinstance(holders, list) and holders and isinstance(last := holders[-1], Element):
            block = last.closest("li, p, div, td, dd, dt, h1, h2, h3, h4, h5, h6")
            return block if block and block.tag in ("li", "p", "div", "td", "dd") else None
    return None


def reconciled(marked: Recipe, shown: Recipe, skips_item: bool = False) -> Recipe:
    """Returns the recipe that a page's data gives, with the steps that it shows if it has more."""
    if shown.ingredients and not marked.ingredients:
        listed = tuple(line for line in shown.lines if line.kind is Kind.INGREDIENT)
        marked = replace(marked, ingredients=shown.ingredients, lines=listed + marked.lines)
    said = Wording(line.text for line in marked.lines)
    extra = [step for step in shown.steps if not said.covers(step)]
    lacks = sum(map(instructing_words, extra)) or (0 if _instructs(shown) else _size(extra))
    size = _size(marked.steps)
    if lacks < (1 if skips_item else max(_FEW_WORDS, size * _NOTABLE)):
        return marked
    text = " ".join(marked.steps)
    is_method = instructing_words(text) > 25  # and no teaser
    if Wording(shown.steps).share_of(text) > 0.7 or not _instructs(marked):
        return with_steps_of(marked, shown)
    if is_method and Wording(a.text for a in shown.lines if a.kind is not Kind.SECTION).covers(
        text
    ):
        return marked  # the page's other instructions are its story, or a second recipe
    is_fuller = _size(shown.steps) > size * (2 if is_method or len(marked.steps) > 1 else 1)
    recipe = with_steps_of(marked, shown) if is_fuller else marked
    doubt = (
        f"{marked.place}: the page shows other steps than its schema.org data has; "
        f"those of the {'page' if is_fuller else 'data'} were read"
    )
    return replace(recipe, doubts=(*recipe.doubts, doubt))


def with_steps_of(recipe: Recipe, other: Recipe) -> Recipe:
    """Returns a recipe with the steps of another reading, and whatever else only that one has."""
    replaced = tuple(
        SourceLine(Kind.FURNITURE, line.text, line.line, "the page has a fuller method")
        if line.kind is Kind.STEP
        else line
        for line in recipe.lines
    )
    has = {line.kind for line in replaced} - {Kind.SECTION, Kind.FURNITURE}
    added = tuple(
        line._replace(kind=Kind.FURNITURE, reason="the page's data has it")
        if line.kind in has
        else line
        for line in other.lines
    )
    return replace(
        recipe,
        title=recipe.title or other.title,
        ingredients=recipe.ingredients or other.ingredients,
        steps=other.steps,
        sections=other.sections,
        notes=recipe.notes or other.notes,
        yields=recipe.yields or other.yields,
        times=recipe.times or other.times,
        lines=replaced + added,
        doubts=other.doubts,
    )


def _size(steps: Iterable[str]) -> int:
    return sum(len(words(step)) for step in steps)


def _instructs(recipe: Recipe) -> bool:
    return any(map(instructing_words, recipe.steps))


def _worth(recipe: Recipe) -> float:
    return sum(map(instructing_words, recipe.steps)) + _size(recipe.steps) / 4
