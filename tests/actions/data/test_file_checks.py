"""Files whose labels could be misread are refused, and the others are read as they are."""

import csv
import json
import random

import pytest

import pyrecipe
from pyrecipe.actions.data.examples import batched_by_tokens, read_examples
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.cli.output import csv as csv_format
from pyrecipe.errors import InputError
from tests.cli.output.helpers import written
from tests.paths import EXAMPLES, PUBLIC_DATA

LEXICON = Lexicon.load()
CORPORA = {
    "examples": (EXAMPLES / "sentences.jsonl", "actions"),
    "examples' states": (EXAMPLES / "sentences.jsonl", "states"),
    "RISeC": (PUBLIC_DATA / "actions" / "risec-train.jsonl", "actions"),
    "RiCoRecA": (PUBLIC_DATA / "actions" / "ricoreca.jsonl", "actions"),
    "OpenPI": (PUBLIC_DATA / "states" / "openpi-food.jsonl", "states"),
    "ten states": (PUBLIC_DATA / "states" / "dev-ten-states.jsonl", "states"),
}


def examples_of(data, blank_labels=None):
    return list(read_examples(data, LEXICON, blank_labels))


@pytest.fixture
def write(tmp_path):
    def write(header, rows, name="labels.csv"):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header, *rows])
        return tmp_path / name

    return write


@pytest.fixture(params=CORPORA)
def corpus(request):
    """A header, and a row for each sentence, whose cell is blank where it has no label."""
    path, kind = CORPORA[request.param]
    if not path.is_file():
        pytest.skip("the public data is not in ../shared/data")
    records = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    return ["text", kind], [[record["text"], "; ".join(record[kind])] for record in records]


def blanked(rows, is_blank):
    return [[text, "" if is_blank(index) else cell] for index, (text, cell) in enumerate(rows)]


def test_in_a_finished_table_blank_means_none(write, corpus):
    header, rows = corpus
    labels = [example.labels[header[1]].names for example in examples_of(write(header, rows))]
    assert labels == [set(filter(None, cell.split("; "))) for _, cell in rows]


@pytest.mark.parametrize("share", [0.28, 0.6, 0.85])
def test_a_table_that_is_labelled_only_at_its_start_is_refused(write, corpus, share):
    header, rows = corpus
    path = write(header, blanked(rows, lambda index: index >= share * len(rows)))
    with pytest.raises(
        InputError, match=rf"labels.csv:\d+: .* blank '{header[1]}'.*--blank-labels"
    ):
        examples_of(path)


@pytest.mark.parametrize("share", [0.28, 0.55])
@pytest.mark.parametrize("seed", range(3))
def test_a_table_that_is_labelled_here_and_there_is_refused(write, corpus, share, seed):
    header, rows = corpus
    draws = random.Random(seed)
    with pytest.raises(InputError, match="not labelled yet"):
        examples_of(write(header, blanked(rows, lambda _: draws.random() > share)))


def test_a_few_skipped_rows_show_by_their_words(write):
    rows = [[f"{verb} the {n} parts.", name] for n in range(50) for verb, name in PAIRS]
    path = write(["text", "actions"], blanked(rows, lambda index: index % 21 == 20))
    with pytest.raises(InputError, match=r"labels.csv:22: 9 of 200 .* labelled in other rows"):
        examples_of(path)


PAIRS = [("Nail", "fasten"), ("Glue", "fasten"), ("Saw", "divide"), ("Paint", "finish")]


def test_each_column_and_each_file_is_judged_apart(write):
    rows = [[f"Chop {n} figs.", "chop", ""] for n in range(8)]
    finished = write(["text", "states"], [["Boil it.", "temperature:hot"]] * 50, "a.csv")
    with pytest.raises(InputError, match=r"labels.csv:2: 8 of 8 rows have a blank 'states'"):
        examples_of([write(["text", "actions", "states"], rows), finished])


def test_records_that_were_read_earlier_are_checked_too(write):
    records = pyrecipe.read(write(["text", "actions"], [["Chop.", "chop"]] + [["Stir.", ""]] * 9))
    with pytest.raises(InputError, match="9 of 10 rows"):
        examples_of(records)


@pytest.mark.parametrize(("meaning", "known"), [("none", 10), ("unknown", 1)])
def test_the_user_says_what_blank_means(write, meaning, known):
    path = write(["text", "actions"], [["Chop.", "chop"]] + [["Stir.", ""]] * 9)
    assert sum("actions" in example.labels for example in examples_of(path, meaning)) == known


@pytest.mark.parametrize("meaning", [None, "none", "unknown"])
def test_a_cell_can_say_it_too(write, meaning):
    cells = ["none", "None", "-", "\N{EN DASH}", "\N{EM DASH}", "[]"] * 2
    cells += ["?", "??", "TODO", "to do", "tbd", "TBC"] * 2 + ['["none"]']
    examples = examples_of(write(["text", "actions"], [["Wait.", cell] for cell in cells]), meaning)
    found = [example.labels["actions"].names if example.labels else None for example in examples]
    assert found == [set()] * 12 + [None] * 12 + [{"none"}]


@pytest.mark.parametrize("cell", ["NA", "n/a", "na", "#N/A", "<NA>", "NAN", "Null", r"\N", "#REF!"])
def test_a_missing_value_is_blank_and_not_a_label(write, cell):
    path = write(["text", "actions"], [["Chop.", "chop"]] + [["Stir.", cell]] * 9)
    with pytest.raises(InputError, match="9 of 10 rows have a blank"):
        examples_of(path)
    assert sum("actions" in example.labels for example in examples_of(path, "unknown")) == 1


def test_an_unknown_meaning_is_refused():
    with pytest.raises(InputError, match="blank_labels must be 'none' or 'unknown'"):
        pyrecipe.Trainer(blank_labels="skip")


def test_the_csv_of_predict_is_a_finished_table(tmp_path):
    records = pyrecipe.load().predict(pyrecipe.read(EXAMPLES / "recipes.jsonl"))
    (tmp_path / "a.csv").write_text(written(csv_format, records), "utf-8")
    states = [example.labels["states"].names for example in examples_of(tmp_path / "a.csv")]
    assert states == [set(record["states"]) for record in records]


@pytest.mark.parametrize(
    ("key", "value", "meant"),
    [
        ("action", ["stir"], "actions"),
        ("Action", "stir", "actions"),
        ("actoins", ["stir"], "actions"),
        ("action_labels", ["mixing"], "actions"),
        ("state", ["shape:hit"], "states"),
        ("State changes", "shape:hit", "states"),
        ("food_span", [[5, 7]], "food_spans"),
        ("toolSpans", [[5, 7]], "tool_spans"),
    ],
)
def test_a_near_miss_of_a_label_key_is_named(key, value, meant):
    good = {"text": "Stir it.", "actions": ["stir"], "states": []}
    bad = {name: each for name, each in good.items() if name != meant} | {key: value}
    with pytest.raises(InputError, match=f"record 2: found '{key}' but no '{meant}'"):
        examples_of([good, bad])
    assert len(pyrecipe.load().predict([bad])) == 1


@pytest.mark.parametrize(
    "extra",
    [
        {"state": "draft"},
        {"status": "ok"},
        {"link": "a.org/b:c"},
        {"action": ["x"]},
        {"stats": [1]},
    ],
)
def test_other_keys_are_still_ignored(extra):
    (example,) = examples_of([{"text": "Stir it.", "actions": ["stir"]} | extra])
    assert example.labels.keys() == {"actions"}


def test_a_near_miss_in_a_header_is_named(write):
    path = write(["Text", "Actoins", "States", "Status"], [["Stir it.", "stir", "none", "ok"]])
    with pytest.raises(InputError, match=r"labels.csv:2: found 'Actoins' but no 'actions'"):
        examples_of(path)


@pytest.mark.parametrize("words", ["Instructions", "step", "method"])
@pytest.mark.parametrize(
    ("key", "cell", "meant"),
    [("actoins", "stir; add", "actions"), ("State labels", "shape:hit", "states")],
)
def test_a_near_miss_is_named_where_it_leaves_a_table_of_recipes(write, words, key, cell, meant):
    path = write([words, key], [["Wait.", ""], ["Stir it.", cell]])
    with pytest.raises(InputError, match=rf"labels.csv:2: found '{key}' but no '{meant}'"):
        examples_of(path)
    assert pyrecipe.read(path)[0].steps == ("Wait.", "Stir it.")


@pytest.mark.parametrize("words", [{"instructions": "Stir it."}, {"steps": ["Stir it."]}])
def test_a_near_miss_in_a_recipe_is_named(words):
    with pytest.raises(InputError, match="record 1: found 'action' but no 'actions'"):
        examples_of([words | {"action": ["stir"]}])


def test_labels_beside_a_misnamed_text_are_not_dropped():
    good = {"text": "Stir it.", "actions": ["stir"]}
    with pytest.raises(InputError, match=r"record 2: a sentence needs 'text'.*'instructions'"):
        examples_of([good, {"instructions": "Stir it.", "actions": ["stir"]}])


def test_the_other_keys_of_a_recipe_are_ignored(write):
    extra = {"State of origin": "Ohio", "Captions": "The finished soup", "Stages": "prep"}
    path = write(["Method", *extra], [["Stir the soup.", *extra.values()]])
    recipe = {"steps": ["Stir the soup."], "stats": ["vegan"], **extra}
    assert len(examples_of([path, recipe])) == 2


def test_a_file_with_no_labels_lists_its_keys_and_a_guess(write):
    with pytest.raises(InputError, match=r"'text', 'Verbs', 'Sates'; should 'Sates' be 'states'"):
        examples_of(write(["text", "Verbs", "Sates"], [["Stir it.", "stir", "hot"]]))


def test_batches_of_very_long_sentences_are_short():
    examples = examples_of([{"text": "stir " * 15_000, "actions": []}] * 5)
    assert [len(batch) for batch in batched_by_tokens(examples)] == [2, 2, 1]
