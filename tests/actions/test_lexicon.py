import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.errors import InputError
from pyrecipe.text import read, tokenize
from pyrecipe.text.english.verbs import imperatives
from tests.paths import ROOT

RISEC = ROOT.parent / "shared" / "data" / "actions" / "risec-train.jsonl"

LEXICON = Lexicon.load()


def labels(text, lexicon=LEXICON):
    tokens = tokenize(text)
    positions = lexicon.find_actions(tokens)
    return [lexicon.lemma(tokens[i]) for i in positions], list(lexicon.states(tokens, positions))


def test_the_bundled_verbs_use_bosseluts_dimensions():
    assert len(LEXICON.verbs) >= 380
    assert {s for states in LEXICON.verbs.values() for s in states if "location:" not in s} == {
        "cookedness:cooked",
        "composition:composed",
        *(f"temperature:{value}" for value in ("hot", "cold", "room")),
        *(f"shape:{value}" for value in ("separated", "deformed", "hit", "molded")),
        *(f"cleanliness:{value}" for value in ("clean", "dirty", "dry")),
    }


def test_the_splitter_knows_the_same_verbs():
    assert set(map(LEXICON.lemma, imperatives())) == set(LEXICON.verbs)
    assert [imperatives().get(w) for w in ("chop", "mould", "chopped")] == [False, True, None]


def test_inflections():
    forms = tokenize("Sautéed fries chopping shredded frozen ground moulded caramelising bowl")
    lemmas = ["saute", "fry", "chop", "shred", "freeze", "grind", "mould", "caramelise", None]
    assert [LEXICON.lemma(form) for form in forms] == lemmas


@pytest.mark.parametrize(
    ("text", "actions"),
    [
        ("Melt the butter and whisk in the brown sugar.", "melt whisk"),
        ("Brown the beef, then butter a baking dish.", "brown butter"),
        ("Add flour, brown sugar, baking soda and 1 tsp. salt.", "add"),
        ("In a large bowl, cream butter and sugar.", "cream"),
        ("In an oven-proof pan mix the chopped nuts.", "mix"),
        ("Bring the milk, sugar and salt to a boil.", "boil"),
        ("Let cool, then allow the dough to rise.", "cool rise"),
        ("Cook until crisp and brown, stirring often.", "cook stir"),
        ("Quickly stir-fry the greens.", "fry"),
        ("Mould it and flavour with mint.", "mould flavour"),
        ("Simmer, but do not stir or shake; drain.", "simmer drain"),
        ("In another separate bowl, mix it, still whisking.", "mix whisk"),
        ("Make sure the pan is warm.", ""),
        ("", ""),
    ],
)
def test_actions(text, actions):
    assert labels(text)[0] == actions.split()


@pytest.mark.parametrize(
    ("text", "states"),
    [
        ("Melt the butter and pour it into a bowl.", "location:bowl temperature:hot"),
        ("Transfer from the pan to a casserole dish.", "location:dish"),
        ("Into the jars, spoon the jam.", "location:jar"),
        ("Put it in the fridge.", "location:refrigerator"),
        ("Remove from the oven and cool on a rack.", "temperature:room"),
        ("Tip it into a microwave-safe bowl.", "location:bowl"),
        ("Put it in an oven-proof glass dish.", "location:dish"),
        ("Pour in a cup of milk.", ""),
        ("Bring to a boil.", "cookedness:cooked temperature:hot"),
    ],
)
def test_states(text, states):
    assert labels(text)[1] == states.split()


def test_negated_and_unknown_actions_cause_nothing():
    assert LEXICON.states(tokenize("Don't boil it; zhuzh it."), [1, 4]) == ()


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(tokenize("in a bowl, let to - not pour brown boil bring stirring")))
)
def test_any_order_of_words_is_labelled(tokens):
    assert all(LEXICON.lemma(tokens[i]) for i in LEXICON.find_actions(tokens))
    assert "location:*" not in LEXICON.states(tokens, range(len(tokens)))


def test_a_users_lexicon_survives_saving(tmp_path):
    path = tmp_path / "lab.txt"
    content = "# Mine\nSpin, spun | phase:split\npipette | location:*\n[Places]\ntube tubes # x\n"
    path.write_text(content, encoding="utf-8-sig", newline="\r\n")
    lexicon = Lexicon.load(path)
    for copy in lexicon, Lexicon.from_json(json.loads(json.dumps(lexicon.to_json()))):
        assert labels("Pipette into tubes, spin and stir.", copy) == (
            ["pipette", "spin"],
            ["location:tube", "phase:split"],
        )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("stir\nmelt | hot", ":2: a state is dimension:value, found 'hot'"),
        ("melt temperature:hot", ":1: expected one word, found 'temperature:hot'; states go"),
        ("stir-fry", ":1: expected one word"),
        ("lay laid\nlie lay", ":2: 'lay' is already a form of 'lay'"),
        ("| shape:hit", ":1: expected a verb"),
        ("[nouns]", ":1: expected [verbs], [ambiguous], [places]"),
        ("pour | location:*", ": location:* needs a [places] section"),
        ("# nothing", ": the lexicon has no verbs"),
    ],
)
def test_a_fault_is_named_by_file_and_line(tmp_path, content, cause):
    path = tmp_path / "mine.txt"
    path.write_text(content)
    with pytest.raises(InputError, match=re.escape(f"{path}{cause}")):
        Lexicon.load(path)


@pytest.mark.parametrize("value", [None, {}, {"lines": "stir"}])
def test_a_damaged_saved_lexicon_is_refused(value):
    with pytest.raises(InputError, match=r"^the model's lexicon: "):
        Lexicon.from_json(value)


def test_the_sample_sentences_actions_are_their_spans_lemmas():
    for sentence in read(ROOT / "examples" / "sentences.jsonl"):
        words = [tokenize(sentence.text[start:end])[0] for start, end in sentence.action_spans]
        assert set(map(LEXICON.lemma, words)) == set(sentence.actions), sentence.place


@pytest.mark.skipif(not RISEC.exists(), reason="RISeC is not in ../shared/data")
def test_agrees_with_risecs_training_labels():
    pairs = [(set(labels(s.text)[0]), set(s.actions) - {"not"}) for s in read(RISEC)]
    hits = sum(len(found & given) for found, given in pairs)
    assert 2 * hits / sum(len(found) + len(given) for found, given in pairs) > 0.97
