"""One recipe, written in every format and as people save it, gives the same result."""

import csv
import html
import io
import json
import textwrap

import pytest

from pyrecipe.text import read, split_sentences

TITLE = "Roast Leek & Feta Pie"
INGREDIENTS = ["2 leeks", "50 g butter", "Salt", "200 g feta", "Brown sugar"]
STEPS = [
    "Slice the leeks, then melt the butter in a wide pan & add 1 tsp. salt. Sauté for 5 minutes.",
    "In a bowl, mash the feta with the brown sugar and all of the other remaining ingredients.",
    "Bake at 350 F. Cool on a rack.",
    "Serve.",
]
NUMBERINGS = ["", "{}. ", "{}) ", "Step {}: ", "{} - ", "{} ", "- ", "• "]


def lines(items, before=""):
    return "\n".join(before + item for item in items)


def tags(tag, items, attributes=""):
    return "".join(f"<{tag}{attributes}>{html.escape(item)}</{tag}>\n" for item in items)


def table(rows, separator=","):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def linked(title, ingredients, steps):
    return {
        "@context": "https://schema.org",
        "@type": "Recipe",
        "name": title,
        "description": "Bake this tonight.",
        "recipeIngredient": ingredients,
        "recipeInstructions": steps,
    }


def how_to(steps):
    return [{"@type": "HowToStep", "name": "Do this", "text": step} for step in steps]


def page(body, data=None):
    script = f'<script type="application/ld+json">{json.dumps(data)}</script>' if data else ""
    return (
        f"<!DOCTYPE html><html><head><title>Blog</title>{script}</head><body>"
        f"<nav><ul><li>Browse recipes</li></ul></nav>{body}"
        '<div class="comments"><p>Add more salt next time.</p></div>'
        "<footer><p>Join the club.</p></footer></body></html>"
    )


def graph(title, ingredients, steps):
    sections = [
        {"@type": "HowToSection", "name": "Make the filling", "itemListElement": how_to(steps[:2])},
        {"@type": "HowToSection", "name": "Bake it", "itemListElement": how_to(steps[2:])},
    ]
    site = {"@type": "WebSite", "name": "Blog"}
    return {"@graph": [site, linked(title, ingredients, sections) | {"@type": ["Recipe", "Thing"]}]}


def microdata(title, ingredients, steps):
    return page(
        '<div itemscope itemtype="https://schema.org/Recipe">'
        '<p itemprop="author" itemscope><span itemprop="name">Sam</span></p>'
        + tags("h1", [title], ' itemprop="name"')
        + tags("li", ingredients, ' itemprop="recipeIngredient"')
        + f'<ol itemprop="recipeInstructions">{tags("li", steps)}</ol></div>'
    )


def wrapped(steps):
    return [textwrap.fill(step, 78, subsequent_indent="   ") for step in steps]


# Each takes a title, ingredients and steps.
FORMATS = {
    "own.jsonl": lambda t, i, s: json.dumps({"title": t, "ingredients": i, "steps": s}),
    "headed.txt": lambda t, i, s: (
        f"{t}\n=====\nBy Sam Cook\nServes 4\n\nIt is a good pie. Try it.\n\nIngredients:\n"
        f"{lines(i, '- ')}\n\nDirections:\n{lines(s)}\n\nNotes:\nFreeze any that is left.\n"
    ),
    "tight.txt": lambda t, i, s: lines([t, "INGREDIENTS", *i, "METHOD", *s, "Source: my aunt"]),
    "inline.txt": lambda t, i, s: f"Title: {t}\nIngredients: {', '.join(i)}\nMethod: {lines(s)}",
    "no headings.txt": lambda t, i, s: f"{t}\n\n{lines(i)}\n\n{lines(s)}",
    "no blank lines.txt": lambda t, i, s: lines([t, *i, *s]),
    "paragraphs.txt": lambda t, i, s: "\n\n".join([t, *i, *s]),
    "wrapped.txt": lambda t, i, s: f"{t}\n\n{lines(i, '* ')}\n\nMethod\n\n{lines(wrapped(s))}",
    "headed.md": lambda t, i, s: (
        f"# {t}\n\n![Serve it hot](pie.jpg)\n\nMake this often.\n\n## Ingredients\n\n"
        f"{lines(i, '- [ ] ')}\n\n## Steps\n\n### Filling\n\n{lines(s[:2])}\n\n### Oven\n\n"
        f"{lines(s[2:])}\n\n## Why it works\n\nCut the leeks thinly and they melt.\n"
    ),
    "front matter.md": lambda t, i, s: (
        f'---\ntitle: "{t}"\ntags: [pie]\n---\n\n- Prep time: 5 min\n\n**Ingredients**\n'
        f"{lines(i, '* ')}\n\n**Directions:**\n\n{lines(wrapped(s))}\n\nTags: pie, leek\n"
    ),
    "lists.md": lambda t, i, s: f"# {t}\n\n{lines(i, '- ')}\n\n---\n\n" + "\n\n".join(s),
    "steps.json": lambda t, i, s: json.dumps(linked(t, i, how_to(s)), indent=2),
    "one string.json": lambda t, i, s: json.dumps([linked(t, i, " ".join(s))]),
    "lines.json": lambda t, i, s: json.dumps(linked(t, lines(i), lines(s))),
    "graph.json": lambda t, i, s: json.dumps(graph(t, i, s)),
    "layer1.json": lambda t, i, s: json.dumps(
        [
            {
                "title": t,
                "ingredients": [{"text": text} for text in i],
                "instructions": [{"text": text} for text in s],
            }
        ]
    ),
    "graph.html": lambda t, i, s: page("<p>Read on.</p>", graph(t, i, s)),
    "escaped.html": lambda t, i, s: page("", linked(html.escape(t), i, html.escape(tags("p", s)))),
    "microdata.html": microdata,
    "headings.html": lambda t, i, s: page(
        f"{tags('h1', [t])}<p>Make it now.</p><h2>Ingredients</h2><ul>{tags('li', i)}</ul>"
        f"<h2>Directions</h2><ol>{tags('li', s)}</ol><h2>Try next</h2><p>Bake a cake.</p>"
    ),
    "breaks.html": lambda t, i, s: page(
        f"{tags('h2', [t])}<p><b>Ingredients</b><br>{'<br>'.join(i)}</p>"
        f"<p><b>Method</b><br>{'<br>'.join(map(html.escape, s))}</p>"
    ),
    "recipenlg.csv": lambda t, i, s: table(
        [
            ["", "title", "ingredients", "directions", "link", "source", "NER"],
            [0, t, json.dumps(i), json.dumps(s), "example.org", "Gathered", "[]"],
        ]
    ),
    "pandas.csv": lambda t, i, s: table([["name", "steps", "ingredients"], [t, s, i]]),
    "sheet.csv": lambda t, i, s: table(
        [
            ["Our recipes", "", ""],
            ["", "", ""],
            ["Recipe Name", " INGREDIENTS ", "Method"],
            [],
            [t, lines(i), lines(s)],
            ["", "", ""],
        ],
        ";",
    ),
    "row a step.tsv": lambda t, i, s: table(
        [["Recipe", "Ingredients", "Step", "Instruction"]]
        + [[t, "; ".join(i), number, step] for number, step in enumerate(s, 1)],
        "\t",
    ),
    "merged cells.csv": lambda t, i, s: table(
        [["Dish", "Ingredient", "Step"], [t, i[0], s[0]]]
        + [["", item, step] for item, step in zip(i[1:], [*s[1:], ""], strict=True)]
    ),
    "column a step.csv": lambda t, i, s: table(
        [["Title", "Ingredients", *(f"Step {n}" for n in range(1, 6))], [t, ", ".join(i), *s]]
    ),
}

COOKLANG = f"""---
title: {TITLE}
---
> Serve this on Sundays.

== Filling ==
Slice the @leeks{{2}}, then melt the @butter{{50%g}} in a #wide pan{{}} & add 1 tsp. @salt.
-- Stir a lot
Sauté for ~{{5%minutes}}.

In a #bowl, mash the @feta{{200%g}} with the @brown sugar{{}} [- or honey -] and all of the other
remaining ingredients.

Bake at 350 F. Cool on a #rack.

Serve.
"""

SAVINGS = [
    str,
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: "\n\n" + text.rstrip("\n"),
    lambda text: f"\x1b[32m{text}\x1b[0m",
]


def contents(records):
    return [
        (r.title, list(r.ingredients), [text for step in r.steps for text in split_sentences(step)])
        for r in records
    ]


@pytest.mark.parametrize("case", [str, str.upper], ids=["as typed", "capitals"])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_recipe(write, piped, name, case):
    title, ingredients = case(TITLE), [*map(case, INGREDIENTS)]
    expected = [(title, ingredients, [case(text) for s in STEPS for text in split_sentences(s)])]
    for numbering in NUMBERINGS:
        steps = [case(numbering.format(n) + step) for n, step in enumerate(STEPS, 1)]
        if name in ("own.jsonl", "one string.json") and numbering == "{} ":
            continue  # within a step's own text, a bare number is an amount
        for save in SAVINGS:
            text = save(FORMATS[name](title, ingredients, steps))
            assert contents(read(write(name, text))) == expected, text
            assert contents(piped(text)) == expected, text


@pytest.mark.parametrize("save", SAVINGS)
def test_cooklang_gives_the_same_recipe(write, piped, save):
    sentences = [text for step in STEPS for text in split_sentences(step)]
    expected = [(TITLE, [item.lower() for item in INGREDIENTS], sentences)]
    assert contents(read(write("a.cook", save(COOKLANG)))) == expected
    assert contents(piped(save(COOKLANG))) == expected


@pytest.mark.parametrize(
    "name", [n for n in FORMATS if n.endswith(".txt")] + ["headed.md", "lists.md"]
)
def test_two_recipes_in_a_document_stay_two(write, name):
    texts = [FORMATS[name](title, INGREDIENTS, STEPS) for title in (TITLE, "Green Tart")]
    apart = [recipe for text in texts for recipe in read(write(name, text))]
    assert contents(read(write(name, "\n\n".join(texts)))) == contents(apart)
