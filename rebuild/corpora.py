"""Loads the public data that the bundled model may learn from, in RISeC's convention.

Each set is read from its makers' own files, or else from a conversion to JSON Lines.
docs/accuracy.md has both layouts.
"""

import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path

from pyrecipe.errors import InputError
from pyrecipe.text import Data, Recipe, Sentence, records, split_sentences, tokenize
from pyrecipe.text.formats.brat import read_standoff
from pyrecipe.text.io.lines import Stream
from pyrecipe.text.schema import Link, Span

# For "bring to a boil", "let cool" and "deep fry" RiCoRecA marks the first word, and we the last.
_DISPUTED = frozenset({"bring", "let", "allow", "leave", "deep"})
# A span's words, the actions or end conditions that it belongs to, its type and its relations.
RICORECA_MARK = re.compile(r"\[([^][|]*) \| [^][|]* \| ([^][|]*) \| (\w+) \|([^][]*)]")

_STEP = re.compile(r"(?m)^(?:\d+\) )? *(\S.*?)\s*$")
_RELATION = re.compile(r"(?m)^R\d+\t(\S+) Arg1:(\S+) Arg2:(\S+)")
# RISeC seldom marks the verb of "before adding the eggs", which is a step like any other.
_VERB_AFTER_BEFORE = re.compile(r"\bbefore (\w+ing)\b")
# It marks these as foods. They are places on a food, and no ingredient.
PLACE_ON_A_FOOD = re.compile(r"(?i)(?:the |each |both |all )?(?:top|bottom|cent[er]+|side|edge)s?")

_METHOD = ("procedure", "directions", "instructions", "method", "preparation")


def risec(data: Path) -> list[Sentence]:
    """Returns the training split, without its few `not` actions and its unfinished links."""
    path = _find(data, "RISeC/data/train", "actions/risec-train.jsonl")
    if path.is_dir():
        sentences = [each for file in sorted(path.glob("*.ann")) for each in _risec_steps(file)]
    else:
        sentences = [record for record in records(path) if isinstance(record, Sentence)]
    return [_in_our_convention(each) for each in sentences if not _misses_a_verb(each)]


def ricoreca_marked(data: Path) -> dict[str, str]:
    """Returns each of RiCoRecA's recipes by its id, with its authors' marks in the text."""
    path = _find(
        data, "RicoReca-Public/long-transformers-cross-val/data", "flow/ricoreca-marked.jsonl"
    )
    if path.is_file():
        rows = map(json.loads, path.read_text("utf-8").splitlines())
        return dict(sorted((row["id"], row["marked"]) for row in rows))
    marked: dict[str, str] = {}
    for part in "train", "validation", "test":  # Any one fold has every recipe.
        with _find(path, f"{part}_2023_2_22_3245_f0.csv").open(
            encoding="utf-8", newline=""
        ) as file:
            marked |= {row["id"]: row["out"] for row in csv.DictReader(file)}
    return dict(sorted(marked.items()))


def ricoreca(data: Path) -> list[Sentence]:
    """Returns RiCoRecA's sentences with only their actions, as its foods follow other rules."""
    return [
        sentence
        for marked in ricoreca_marked(data).values()
        for sentence in _marked_sentences(marked)
        if _DISPUTED.isdisjoint(
            tokenize(sentence.text[start:end])[0] for start, end in sentence.action_spans or ()
        )
    ]


def wikibooks_recipes(data: Path) -> list[Recipe]:
    path = _find(data, "wikibooks-cookbook/recipes_parsed.json", "recipes/wikibooks.jsonl")
    if path.suffix == ".jsonl":
        return recipes_in(path)
    recipes = []
    for page in json.loads(path.read_bytes()):
        title, lines = page["recipe_data"]["title"], page["recipe_data"]["text_lines"]
        if steps := _list_items(lines, _METHOD):
            ingredients = _list_items(lines, ("ingredient",))
            recipes.append({"title": title, "ingredients": ingredients, "steps": steps})
    return recipes_in(recipes)


def recipes_in(data: Data) -> list[Recipe]:
    return [record for record in records(data) if isinstance(record, Recipe)]


def distinct_texts(recipes: list[Recipe]) -> list[str]:
    """Returns each distinct sentence of the recipes, once."""
    texts = (sentence.text for recipe in recipes for sentence in recipe.sentences())
    return list({(*tokenize(text),): text for text in texts}.values())


def _find(folder: Path, *names: str) -> Path:
    for name in names:
        if (folder / name).exists():
            return folder / name
    raise InputError(f"{folder}: has no {' or '.join(names)}; see Public data in docs/accuracy.md")


def _risec_steps(standoff: Path) -> Iterator[Sentence]:
    """Reads a recipe in brat's format. Each line is a numbered step, and no link leaves one."""
    marks = {each.id: each for each in read_standoff(Stream(standoff))}
    relations = _RELATION.findall(standoff.read_text("utf-8"))
    for step in _STEP.finditer(standoff.with_suffix(".txt").read_bytes().decode()):
        first, last = step.span(1)
        spans = {
            name: (start - first, end - first)
            for name, mark in marks.items()
            if first <= (start := mark.fragments[0][0]) < (end := mark.fragments[-1][1]) <= last
        }
        verbs, foods, tools = (
            tuple(sorted(span for name, span in spans.items() if marks[name].type == kind))
            for kind in ("AC", "FOOD", "TOOL")
        )
        links = tuple(
            Link(spans[verb], role, spans[phrase])
            for role, verb, phrase in relations
            if spans.get(verb) in verbs and phrase in spans
        )
        yield Sentence(step[1], action_spans=verbs, food_spans=foods, tool_spans=tools, links=links)


def _misses_a_verb(sentence: Sentence) -> bool:
    starts = {start for start, _ in sentence.action_spans or ()}
    return any(each.start(1) not in starts for each in _VERB_AFTER_BEFORE.finditer(sentence.text))


def _in_our_convention(sentence: Sentence) -> Sentence:
    text, foods = sentence.text, sentence.food_spans or ()
    verbs = [
        span for span in sentence.action_spans or () if tokenize(text[slice(*span)])[0] != "not"
    ]
    return Sentence(
        text,
        action_spans=tuple(verbs),
        food_spans=tuple(span for span in foods if not PLACE_ON_A_FOOD.fullmatch(text, *span)),
        tool_spans=sentence.tool_spans,
        links=tuple(link for link in sentence.links or () if link.role != "TODO"),
    )


def _marked_sentences(marked: str) -> Iterator[Sentence]:
    text, position = "", 0
    verbs: list[Span] = []
    for mark in RICORECA_MARK.finditer(marked):
        text, position = text + marked[position : mark.start()] + mark[1], mark.end()
        if mark[3] == "ACTION":
            verbs.append((len(text) - len(mark[1]), len(text)))
    text, end = text + marked[position:], 0
    for sentence in split_sentences(text):
        if (start := text.find(sentence, end)) >= 0:
            end = start + len(sentence)
            own = ((a - start, b - start) for a, b in verbs if start <= a < b <= end)
            yield Sentence(sentence, action_spans=tuple(own))


def _list_items(lines: list[dict[str, str]], sections: tuple[str, ...]) -> list[str]:
    return [
        line["text"].strip()
        for line in lines
        if line["line_type"] in ("ol", "ul")
        and (line.get("section") or "").strip().lower().startswith(sections)
    ]
