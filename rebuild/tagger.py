"""Rebuilds the tagger: a teacher learns from labelled sentences, and labels more for a student."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from pyrecipe.actions.model.recipe_model import RecipeModel
from pyrecipe.text import Sentence, records
from pyrecipe.text.schema import Span
from rebuild import corpora, markup, student
from rebuild.augmentation import remarks
from rebuild.distillation import Distiller
from rebuild.substitution import substitutions
from rebuild.teacher_outputs import teacher_logits

_HELD_OUT = 10  # One in so many of Wikibooks' labelled sentences, on which settings are chosen.
_WRITTEN_RECIPES = 395  # Of the flow model's, whose text the teacher labels too.
_LABELLED_WEIGHT = 2  # How often the student's epoch has a labelled sentence.


def rebuild_tagger(data: Path, cache: Path, *, bfloat16: bool) -> RecipeModel:
    """Returns the student, and prints its scores and the teacher's on the held-out sentences."""
    texts = corpora.distinct_texts(corpora.wikibooks_recipes(data))
    with_states, held_out = _split(markup.stand_off("states-wikibooks.txt", texts))
    for_student, more_held_out = _split(markup.stand_off("states-wikibooks-student.txt", texts))
    held_out += more_held_out
    with_states += markup.written("states-written.txt", has_phrases=False)
    for_student += markup.written("written-student.txt", has_phrases=False) * 3
    with_phrases = corpora.risec(data) + markup.written("spans-written.txt", has_phrases=True)
    with_verbs = corpora.ricoreca(data)

    lessons = with_phrases * 5 + with_states * 3 + with_verbs
    labelled = with_phrases * 2 + with_states + with_verbs + for_student
    taken = {markup.key(sentence.text) for sentence in labelled + held_out}
    written = corpora.recipes_in(markup.LABELS / "flow-written.jsonl")
    texts += corpora.distinct_texts(written[:_WRITTEN_RECIPES])
    others = [Sentence(text) for text in texts if markup.key(text) not in taken]
    sentences = labelled * _LABELLED_WEIGHT + others + substitutions(with_phrases) + remarks()
    wanted = [sentence.text for sentence in sentences + held_out]
    distiller = Distiller(teacher_logits(lessons, wanted, cache, bfloat16=bfloat16), labelled)

    _report("teacher", held_out, [distiller.complete(Sentence(each.text)) for each in held_out])
    model = student.train(list(map(distiller.complete, sentences)))
    predicted = records(model.predict([sentence.text for sentence in held_out]))
    _report("student", held_out, [each for each in predicted if isinstance(each, Sentence)])
    return model


def _split(sentences: Sequence[Sentence]) -> tuple[list[Sentence], list[Sentence]]:
    """Returns the sentences to learn from, and those to hold out."""
    parts: tuple[list[Sentence], list[Sentence]] = [], []
    for sentence in sorted(sentences, key=lambda each: each.text):
        parts[int(markup.key(sentence.text), 16) % _HELD_OUT == 0].append(sentence)
    return parts


def _report(name: str, given: Sequence[Sentence], found: Sequence[Sentence]) -> None:
    totals: defaultdict[str, list[int]] = defaultdict(lambda: [0, 0])
    for truth, answer in zip(given, found, strict=True):
        wanted, got = (_items(each, truth.states_among or ()) for each in (truth, answer))
        for kind, total in wanted.items():
            totals[kind][0] += 2 * len(total & got[kind])
            totals[kind][1] += len(total) + len(got[kind])
    scores = ", ".join(f"{kind} {100 * right / all_:.1f}" for kind, (right, all_) in totals.items())
    print(f"F1 of the {name} on {len(given)} held-out sentences: {scores}", flush=True)


def _items(sentence: Sentence, judged: Sequence[str]) -> dict[str, set[object]]:
    def word(span: Span) -> str:
        return sentence.text[slice(*span)].split()[0].rpartition("-")[2]

    changes = [change for change in sentence.changes if change.state in judged]
    return {
        "verbs": set(map(word, sentence.action_spans or ())),
        "states": {change.state for change in changes},
        "states on their verb": {(word(span), state) for span, state in changes},
    }
