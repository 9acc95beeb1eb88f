"""The table of `evaluate`."""

import pytest

from pyrecipe.cli.scores import show_scores

RATES = {"micro_f1": 0.912, "precision": 0.9, "recall": 0.925}
SUMMARY = RATES | {"macro_f1": 0.5, "exact_match": 0.8, "one_missing": 0.95, "error": 0.001}


def label(right, missed=0, extra=0, text="Stir."):
    mistakes = [{"error": "missed", "text": text, "source": "dev.jsonl:4"}] * bool(missed)
    counts = {"given": right + missed, "predicted": right + extra}
    return counts | {"recall": right / (right + missed or 1), "f1": 0.5, "mistakes": mistakes}


@pytest.fixture
def shown(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def lines(labels, **others):
        actions = SUMMARY | {"sentences": 1200, "empty": SUMMARY, "labels": labels}
        show_scores({"actions": actions, **others})
        return [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]

    return lines


def test_the_labels_with_most_errors_come_first_with_examples(shown):
    labels = {f"rare{n}": label(0, extra=1) for n in range(50)}
    lines = shown(labels | {"add": label(500), "stir": label(97, 3, 2)})
    assert lines[0] == "actions: errors in 51 of 52 labels; the worst 5 (--format json has all)"
    assert lines[2:4] == ["stir 3 missed of 100, 2 extra, F1 50.0", "missed Stir. dev.jsonl:4"]
    assert sum("rare" in line for line in lines) == 4


def test_the_totals_come_last_with_those_of_phrases(shown):
    lines = shown({"add": label(5)}, foods=RATES | {"sentences": 40})
    assert lines[0] == "actions: no errors"
    assert lines[-2:] == ["actions 91.2 90.0 92.5 1,200", "foods 91.2 90.0 92.5 40"]


def test_labels_and_examples_stay_text(shown):
    text = "\n".join(shown({"[/b]\x1b[2J": label(1, 1, text="[red]:pizza:\x07")}))
    assert r"[/b]\x1b[2J" in text
    assert r"[red]:pizza:\x07" in text
