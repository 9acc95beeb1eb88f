"""Recipes with notes, warnings, parts and titles put in at random lose no step in any format."""

import json
import random
import re
import textwrap
from typing import NamedTuple

import pytest
import yaml

from pyrecipe.text import records, split_sentences
from tests.text.formats.helpers import zipped
from tests.text.formats.test_formats_agree import linked, page, table

TITLES = ["Plum Tart", "Roast chicken", "Leek soup", "Grandma's Best Buns", "FISH PIE", "Pancakes"]
PARTS = ["Pastry", "Filling", "For the sauce", "Topping", "To finish", "Icing"]
INGREDIENTS = [
    "2 eggs",
    "200 g flour",
    "1 tsp salt",
    "½ cup milk",
    "3 leeks, sliced",
    "50 g butter",
]
STEPS = [
    "Preheat the oven to 350 F.",
    "Beat the eggs with the sugar until they are pale and have about doubled in volume.",
    "In a large bowl, mix the flour and the salt.",
    "Let rest for ten minutes.",
    "Do not let it burn.",
    "Meanwhile, boil the potatoes. They should be soft.",
    "When it bubbles, turn down the heat.",
    "Butter a tin.",
    "Bake for 20 minutes, or until golden.",
    "Leave to cool on a rack.",
    "Put the lid on and wait.",
    "Season to taste and serve.",
]
REMARKS = [
    "Note: it will look curdled.",
    "Warning: the oil is very hot.",
    "Tip: use cold hands.",
    "Caution! The steam can scald.",
    "Chef's note: we like it dark.",
    "Important: keep children away.",
]


class Draft(NamedTuple):
    title: str
    ingredients: list[str]
    method: list[tuple[str, str]]  # "step", "remark" or "part", and its text

    def texts(self, *kinds):
        return [text for kind, text in self.method if kind in kinds or not kinds]

    def lines(self, step="{text}", remark="{text}", part="{text}:"):
        """The method, with each kind of line in its style."""
        styles, number, lines = {"step": step, "remark": remark, "part": part}, 0, []
        for kind, text in self.method:
            number += kind == "step"
            lines.append(styles[kind].format(text=text, number=number))
        return lines


def draft(chance):
    method = [("step", text) for text in chance.sample(STEPS, chance.randint(2, 7))]
    for name in chance.sample(PARTS, chance.choice([0, 0, 1, 2])):
        at = chance.randrange(len(method))
        if all(kind == "step" for kind, _ in method[max(at - 1, 0) : at + 1]):
            method.insert(at, ("part", name))
    for text in chance.sample(REMARKS, chance.randint(0, 3)):
        method.insert(chance.randint(0, len(method)), ("remark", text))
    return Draft(chance.choice(TITLES), chance.sample(INGREDIENTS, chance.randint(2, 4)), method)


def plain(recipe, chance):
    step = chance.choice(["{text}", "{number}. {text}", "Step {number}: {text}", "- {text}"])
    lines = recipe.lines(step, part=chance.choice(["{text}:", "\n{text}\n"]))
    if chance.random() < 0.3:
        lines = [re.sub(r"^(Note|Warning|Tip): ", r"\1\n", line) for line in lines]
    if chance.random() < 0.3:
        lines = [textwrap.fill(line, 60) if len(line) > 60 else line for line in lines]
    above, below = chance.choice([("", ""), ("Ingredients\n", "Method\n"), ("", "Directions:\n")])
    listed, method = "\n".join(recipe.ingredients), chance.choice(["\n", "\n\n"]).join(lines)
    return f"{recipe.title}\n\n{above}{listed}\n\n{below}{method}\n"


def markdown(recipe, chance):
    above, below = chance.choice([("", "---"), ("## Ingredients", "## Method")])
    lines = recipe.lines(
        chance.choice(["{text}", "{number}. {text}", "* {text}", "### Step {number}\n\n{text}"]),
        chance.choice(["{text}", "> {text}", "*{text}*", "**{text}**", "> [!NOTE]\n> {text}"]),
        chance.choice(["## {text}", "### {text}", "**{text}**", "{text}:"]),
    )
    listed = "\n".join(f"- {item}" for item in recipe.ingredients)
    return "\n\n".join([f"# {recipe.title}", above, listed, below, *lines]) + "\n"


def cooklang(recipe, chance):
    listed = ", ".join(f"@{item}{{}}" for item in recipe.ingredients)
    lines = recipe.lines(remark=chance.choice(["> {text}", "-- {text}"]), part="== {text} ==")
    return "\n\n".join([f">> title: {recipe.title}", f"Weigh {listed}.", *lines])


def visible_page(recipe, chance):
    step, around = chance.choice([("<p>{text}</p>", "{}"), ("<li>{text}</li>", "<ol>{}</ol>")])
    breaks = around.format("|").split("|")
    between = f"{breaks[1]}%s{breaks[0]}"
    lines = recipe.lines(step, between % "<p>{text}</p>", between % "<h3>{text}</h3>")
    listed = "".join(f"<li>{item}</li>" for item in recipe.ingredients)
    return page(
        f"<h1>{recipe.title}</h1><h2>Ingredients</h2><ul>{listed}</ul>"
        f"<h2>Directions</h2>{around.format(''.join(lines))}"
    )


def json_ld(recipe, chance):
    if chance.random() < 0.5:
        return linked(recipe.title, recipe.ingredients, recipe.texts())
    items = steps = []
    for kind, text in recipe.method:
        if kind == "part":
            steps.append({"@type": "HowToSection", "name": text, "itemListElement": (items := [])})
        else:
            items.append({"@type": "HowToStep" if kind == "step" else "HowToTip", "text": text})
    return linked(recipe.title, recipe.ingredients, steps)


def microdata(recipe, chance):
    listed = "".join(f'<li itemprop="recipeIngredient">{item}</li>' for item in recipe.ingredients)
    lines = "".join(recipe.lines("<p>{text}</p>", "<p><i>{text}</i></p>", "<h3>{text}</h3>"))
    return page(
        f'<div itemscope itemtype="https://schema.org/Recipe"><h1 itemprop="name">{recipe.title}'
        f'</h1><ul>{listed}</ul><div itemprop="recipeInstructions">{lines}</div></div>'
    )


def sheet(recipe, chance):
    rows = [["Our recipes", "", ""]] * chance.randint(0, 1) + [["Title", "Ingredients", "Steps"]]
    listed = "\n".join(recipe.ingredients)
    if chance.random() < 0.5:
        return table([*rows, [recipe.title, listed, "\n".join(recipe.lines("{number}. {text}"))]])
    first, *others = recipe.lines()
    return table([*rows, [recipe.title, listed, first], *(["", "", line] for line in others)])


def settings(recipe):
    return {"title": recipe.title, "ingredients": recipe.ingredients, "directions": recipe.lines()}


def mealie(recipe, chance):
    steps = [{"title": "", "text": line} for line in recipe.lines(part="**{text}**")]
    listed = [{"note": item} for item in recipe.ingredients]
    return {
        "name": recipe.title,
        "slug": "a",
        "recipe_ingredient": listed,
        "recipe_instructions": steps,
    }


def tandoor(recipe, chance):
    listed = [{"food": {"name": item}, "amount": 0} for item in recipe.ingredients]
    step = {"instruction": "\n\n".join(recipe.lines(part="## {text}")), "ingredients": listed}
    return {"name": recipe.title, "working_time": 0, "steps": [step]}


def paprika(recipe, chance):
    listed, method = "\n".join(recipe.ingredients), "\n".join(recipe.lines())
    return {"name": recipe.title, "ingredients": listed, "directions": method}


def mela(recipe, chance):
    listed, method = "\n".join(recipe.ingredients), "\n".join(recipe.lines(part="# {text}"))
    return {
        "title": recipe.title,
        "text": "So good.",
        "ingredients": listed,
        "instructions": method,
    }


def open_recipe(recipe, chance):
    listed = [{item: None} for item in recipe.ingredients]
    steps = [{"step": line} for line in recipe.lines()]
    return yaml.dump({"recipe_name": recipe.title, "ingredients": listed, "steps": steps})


def meal_master(recipe, chance):
    listed = "\n".join(" " * 11 + item for item in recipe.ingredients)
    method = "\n\n".join(textwrap.indent(textwrap.fill(line), "  ") for line in recipe.lines())
    opening = f"MMMMM----- Recipe via Meal-Master\n\n      Title: {recipe.title}\n      Yield: 2"
    return f"{opening}\n\n{listed}\n\n{method}\n\nMMMMM\n"


WRITERS = {
    "a.txt": plain,
    "a.md": markdown,
    "a.cook": cooklang,
    "visible.html": visible_page,
    "linked.html": lambda recipe, chance: page("", json_ld(recipe, chance)),
    "microdata.html": microdata,
    "linked.json": json_ld,
    "a.csv": sheet,
    "a.yaml": lambda recipe, chance: yaml.dump(settings(recipe)),
    "front.md": lambda recipe, chance: f"---\n{yaml.dump(settings(recipe))}---\n\nSo good.\n",
    "mealie.json": mealie,
    "tandoor.json": tandoor,
    "a.paprikarecipe": paprika,
    "a.melarecipe": mela,
    "open.yaml": open_recipe,
    "a.mmf": meal_master,
    "a.zip": lambda recipe, chance: zipped({"a.md": markdown(recipe, chance).encode()}),
}


def words(texts):
    return set(re.findall(r"\w+", " ".join(texts)))


@pytest.mark.parametrize("name", WRITERS)
def test_no_step_and_no_word_is_lost(write, name):
    is_document = name in ("a.txt", "a.md")  # these may hold several recipes
    for seed in range(300 if is_document else 40):
        chance = random.Random(seed)
        drafts = [draft(chance) for _ in range(chance.randint(1, 2) if is_document else 1)]
        written = [WRITERS[name](each, chance) for each in drafts]
        content = "\n".join(written) if is_document else written[0]
        content = json.dumps(content) if isinstance(content, dict) else content
        found = list(records(write(name, content), on_doubt=lambda doubt: None))
        assert [recipe.title for recipe in found] == [each.title for each in drafts], content
        for recipe, each in zip(found, drafts, strict=True):
            expected = [text for step in each.texts("step") for text in split_sentences(step)]
            sentences = [text for step in recipe.steps for text in split_sentences(step)]
            assert [text for text in sentences if text in expected] == expected, content
            assert recipe.ingredients == tuple(each.ingredients), content
            given = words([each.title, *each.ingredients, *each.texts()])
            assert given <= words(line.text for line in recipe.lines), content
            assert all(line.reason for line in recipe.lines), content
