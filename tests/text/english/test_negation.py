import pytest

from pyrecipe.text import tokenize
from pyrecipe.text.english.negation import NegationScope
from pyrecipe.text.english.negation_cues import NEGATIONS
from pyrecipe.text.spelling import Speller


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Don't ever freeze it.", "freeze"),
        ("Do not, under any circumstances, stir.", "stir"),
        ("Make sure it doesn't boil.", "boil"),
        ("Don't let it come to a boil.", "boil"),
        ("Neither stir nor shake.", "stir"),
        ("Neither stir nor shake.", "shake"),
        ("Be careful to not stir or shake.", "shake"),
        ("Shake, not stir.", "stir"),
        ("Heat it, not allowing it to boil.", "boil"),
        ("Stop stirring and cover.", "stirring"),
        ("Refrain from stirring.", "stirring"),
        ("No stirring!", "stirring"),
        ("When it boils do not stir.", "stir"),
        ("Once cooked don't stir.", "stir"),
        ("Fry in batches if needed to avoid crowding the pan.", "crowding"),
    ],
)
def test_forbidden(text, word):
    tokens = tokenize(text)
    scope, position = NegationScope(tokens), tokens.index(word)
    assert not NEGATIONS.isdisjoint(tokens)
    assert scope.is_negated(position)
    assert scope.is_forbidden(position, is_verb=True)


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("When it is hot but not smoking add the onions.", "add"),
        ("Why not add some chilli?", "add"),
        ("Do not stop stirring.", "stirring"),
        ("Stop stirring and cover.", "cover"),
        ("Use no baking soda.", "baking"),
        ("If you do not, drain, chop and fry.", "chop"),
        ("If it doesn't thicken add flour.", "add"),
        ("If the mug isn't empty open the fridge.", "open"),
        ("If you find they don't rise add yeast.", "add"),
        ("Never stop whisking or stirring.", "stirring"),
        ("Prepare it, not forgetting to stir.", "stir"),
    ],
)
def test_not_negated(text, word):
    tokens = tokenize(text)
    assert not NegationScope(tokens).is_negated(tokens.index(word))


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("Discard any mussels that do not open.", "open"),
        ("Never add brown rice.", "brown"),
        ("Do not add salt or pepper.", "pepper"),
        ("Do not wash under running water.", "running"),
        ("Don't do this on the plate.", "this"),
    ],
)
def test_neither_an_action_nor_forbidden(text, word):
    tokens = tokenize(text)
    scope, position = NegationScope(tokens), tokens.index(word)
    assert scope.is_negated(position)
    assert not scope.is_forbidden(position, is_verb=True)


def test_a_negation_is_never_corrected_into_another_word():
    speller = Speller(["must", "shan", "want", "ever", "forge", "needs"])
    written = ["mustnt", "shant", "wont", "never", "forget", "neednt"]
    meant = ["mustn't", "shan't", "won't", "never", "forget", "needn't"]
    assert list(map(speller.correct, written)) == meant
