"""The parts of the tagger's rebuild that need no teacher: labels, corpora and augmentation."""

import json
from dataclasses import replace

import pytest

from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.errors import InputError
from pyrecipe.text import tokenize
from rebuild import corpora, markup
from rebuild.augmentation import Augmenter
from rebuild.editing import edited


def words(sentence, spans):
    return [sentence.text[start:end] for start, end in spans]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def test_markup_gives_spans_states_and_doubts():
    sentence = markup.parse("<Stir in:M> [milk], <pan-fry:CH> in {a wok}. ?C", has_phrases=True)
    assert sentence.text == "Stir in milk, pan-fry in a wok."
    assert words(sentence, sentence.action_spans) == ["Stir in", "fry"]
    assert words(sentence, sentence.food_spans + sentence.tool_spans) == ["milk", "a wok"]
    assert sentence.states == ("composition:composed", "temperature:hot")
    assert "cookedness:cooked" not in sentence.states_among


def test_spans_follow_an_edit():
    sentence = markup.parse("<Chop:S> [the figs].", has_phrases=True)
    sentence = edited(sentence, [(0, 0, "She "), (0, 4, "chops"), (5, 9, ""), (13, 13, " finely")])
    assert sentence.text == "She chops figs finely."
    spans = [*sentence.action_spans, *sentence.food_spans, sentence.changes[0].action]
    assert words(sentence, spans) == ["chops", "figs", "chops"]


def test_variations_keep_their_verbs_and_states():
    lexicon = Lexicon.load()
    written = markup.written("spans-written.txt", has_phrases=True)
    sentences = [replace(each, links=()) for each in written]
    augmenter = Augmenter(sentences, lexicon)

    def verbs(sentence):
        first = (tokenize(verb)[0] for verb in words(sentence, sentence.action_spans))
        return [lexicon.lemma(word) or word for word in first]

    variations = [(sentence, augmenter.vary(sentence)) for sentence in sentences * 3]
    assert sum(a.text != b.text for a, b in variations) > len(variations) / 2
    for sentence, varied in variations:
        assert verbs(varied)[: len(sentence.action_spans)] == verbs(sentence)
        assert {change.action for change in varied.changes} <= {*varied.action_spans}
        assert all(food and food == food.strip() for food in words(varied, varied.food_spans))


def test_risec_is_read_from_its_brat_files(tmp_path):
    write(tmp_path / "RISeC/data/train/a.txt", "1) Melt the ghee.\n2) Pour over top.\n")
    write(
        tmp_path / "RISeC/data/train/a.ann",
        "T1\tAC 3 7\tMelt\nT2\tFOOD 8 16\tthe ghee\nT3\tAC 21 25\tPour\nT4\tFOOD 31 34\ttop\n"
        "R1\tArg1_PPT Arg1:T1 Arg2:T2\t\nR2\tArg1_PPT_X Arg1:T3 Arg2:T1\t\n"
        "#1\tAnnotatorNotes T1\tthe melted ghee\n",
    )
    melt, pour = corpora.risec(tmp_path)
    assert (melt.text, melt.links) == ("Melt the ghee.", (((0, 4), "Arg1_PPT", (5, 13)),))
    assert (pour.action_spans, pour.food_spans, pour.links) == (((0, 4),), (), ())


def test_ricoreca_is_read_from_its_tables(tmp_path):
    folder = tmp_path / "RicoReca-Public/long-transformers-cross-val/data"
    marked = "[Let |  | Let | ACTION | ] it sit. "
    marked += "[Fry |  | Fry | ACTION | ] [okra | okra | Fry | INGR | ]."
    for part, rows in ("train", f'1,x,"{marked}"\n'), ("validation", ""), ("test", ""):
        write(folder / f"{part}_2023_2_22_3245_f0.csv", f"id,recipe,out\n{rows}")
    (sentence,) = corpora.ricoreca(tmp_path)
    assert (sentence.text, sentence.action_spans) == ("Fry okra.", ((0, 3),))


def test_wikibooks_is_read_from_its_parsed_pages(tmp_path):
    lines = (None, "p", "A snack."), ("Ingredients", "ul", "Okra"), ("Procedure", "ol", "Fry it.")
    lines = [dict(zip(("section", "line_type", "text"), line, strict=True)) for line in lines]
    pages = [{"recipe_data": {"title": "Okra", "text_lines": each}} for each in (lines, lines[:2])]
    write(tmp_path / "wikibooks-cookbook/recipes_parsed.json", json.dumps(pages))
    (recipe,) = corpora.wikibooks_recipes(tmp_path)
    assert (recipe.ingredients, recipe.steps) == (("Okra",), ("Fry it.",))


def test_a_missing_corpus_is_named(tmp_path):
    with pytest.raises(InputError, match="has no RISeC/data/train"):
        corpora.risec(tmp_path)
