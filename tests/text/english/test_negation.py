import pytest

from pyrecipe.text import tokenize
from pyrecipe.text.english.negation import NEGATIONS, Scope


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
    ],
)
def test_forbidden(text, word):
    tokens = tokenize(text)
    context = Scope(tokens, tokens.index(word))
    assert not NEGATIONS.isdisjoint(tokens)
    assert context.is_negated()
    assert context.is_forbidden(is_verb=True)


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
    ],
)
def test_not_negated(text, word):
    tokens = tokenize(text)
    assert not Scope(tokens, tokens.index(word)).is_negated()
