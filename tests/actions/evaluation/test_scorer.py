import os
import subprocess
import sys

import numpy as np
import pytest

from pyrecipe.actions.data.examples import Labels
from pyrecipe.actions.data.vocabulary import Vocabulary
from pyrecipe.actions.evaluation.metrics import tally, total_error
from pyrecipe.actions.evaluation.scorer import Scorer
from pyrecipe.errors import InputError


def softmax(x):
    return np.exp(x) / np.exp(x).sum()


def equation_4(prediction, label):
    def cross_entropy(p, q):
        return -(p * np.log2(q)).sum()

    p, q = softmax(prediction.astype(float)), softmax(label.astype(float))
    return abs(cross_entropy(p, q) - cross_entropy(q, q))


@pytest.mark.parametrize("seed", range(5))
def test_the_error_is_equation_4(seed):
    rng = np.random.default_rng(seed)
    probabilities = rng.random((30, 9), np.float32)
    given, judged = rng.random((2, 30, 9)) < [[[0.2]], [[0.8]]]
    rows = zip(probabilities, given, judged, strict=True)
    expected = sum(equation_4(p[known], y[known]) for p, y, known in rows)
    assert total_error(probabilities, given, judged) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_the_tally_matches_numpy(seed):
    predicted, given = np.random.default_rng(seed).random((2, 200, 4)) < 0.3
    right, extra, missing = predicted & given, predicted & ~given, given & ~predicted
    labels, sentences = tally(predicted, given)
    assert labels.T.tolist() == [cells.sum(0).tolist() for cells in (right, extra, missing)]
    assert sentences.tolist() == [(~extra.any(1) & (missing.sum(1) <= n)).sum() for n in (0, 1)]


def test_scores_of_a_worked_example():
    cases = [
        ("ab", "ab", None),  # exact
        ("ab", "a", None),  # one missing
        ("a", "ab", None),  # one extra
        ("xy", "", None),  # two labels that the model never saw
        ("a", "ab", frozenset("a")),  # exact, as b was not judged
    ]
    scorer = Scorer(Vocabulary("ab"))
    for given, predicted, among in cases:
        scorer.add([Labels(frozenset(given), among)], [set(predicted)], np.zeros((1, 3), "f"))
    summary = scorer.summary()
    assert (summary["exact_match"], summary["one_missing"]) == (2 / 5, 3 / 5)
    assert (summary["precision"], summary["recall"]) == (5 / 6, 5 / 8)
    assert summary["micro_f1"] == 10 / 14
    assert summary["macro_f1"] == (1 + 0.5 + 0 + 0) / 4
    assert scorer.labels()["x"] == dict.fromkeys(["predicted", "precision", "recall", "f1"], 0) | {
        "given": 1,
        "mistakes": [],
    }


def test_only_given_labels_are_scored(sample_model, recipes):
    data = [
        {"text": "Melt the butter.", "actions": ["melt"], "split": "test"},
        {"text": "", "actions": ["stir", "bake"]},
        {"text": "Bake the bread."},
        *recipes,
    ]
    scores = sample_model.evaluate(data)
    assert list(scores) == ["actions"]
    assert (scores["actions"]["sentences"], scores["actions"]["micro_f1"]) == (2, 0.5)
    empty = scores["actions"]["empty"]
    assert (empty["micro_f1"], empty["one_missing"]) == (0, 0.5)
    assert sample_model.evaluate(data, split="test")["actions"]["micro_f1"] == 1
    with pytest.raises(InputError, match="no labelled sentence in the split 'dev'"):
        sample_model.evaluate(data, split="dev")
    with pytest.raises(InputError, match="no labelled sentence"):
        sample_model.evaluate(recipes)


def test_a_second_run_does_not_compile(tmp_path):
    script = """
import numpy as np
from pyrecipe.actions.evaluation.metrics import tally, total_error
cells = np.ones((1, 1), bool)
tally(cells, cells), total_error(cells.astype("f"), cells, cells)
print([len(function.stats.cache_misses) for function in (tally, total_error)])
"""
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-c", script]
    compiled = [subprocess.check_output(command, env=environment, text=True) for _ in range(2)]
    assert compiled == ["[1, 1]\n", "[0, 0]\n"]
