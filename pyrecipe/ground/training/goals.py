"""Learns a goal model from texts whose goals are known."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from pyrecipe.errors import InputError
from pyrecipe.ground.goals.encoding import Sort, encode, sorts_of
from pyrecipe.ground.goals.inference import packed
from pyrecipe.ground.goals.labels import state_label
from pyrecipe.ground.goals.mentions import NOUN, OBJECT, WITH, terms_in, tokens_in
from pyrecipe.ground.goals.model import GoalModel
from pyrecipe.ground.goals.network import MOST
from pyrecipe.ground.parsing.frames import frames_of
from pyrecipe.ground.semantics.task_parser import parse_task
from pyrecipe.ground.tasks import Task
from pyrecipe.ground.training.goal_network import Labels, fit_network
from pyrecipe.ground.training.induction import expected_counts, ibm_model_1
from pyrecipe.ground.world.goals import KindGoal
from pyrecipe.text.english.morphology import singular

_SEEN = 2  # uses, below which a word or a meaning is taken for a slip
_LEAST_SHARE = 0.01
_SMOOTHING = 2  # uses that each word is given for nothing, so that a rare word says less
_NO_LABEL = ""  # explains the words that no part of the goal does


def learn_goals(
    examples: Sequence[tuple[Task, KindGoal]], report: Callable[[str], None]
) -> GoalModel:
    """Trains the network, and aligns the texts' words with their goals' parts."""
    report(f"Reading {len(examples):,} goals")
    parsed = [(task, goal, frames_of(parse_task(task))) for task, goal in examples]
    parsed = [each for each in parsed if tokens_in(each[2])]
    if not parsed:
        raise InputError(f"{examples[0][0].place}: no goal's text has an instruction")
    states = tuple(sorted({state for _, goal in examples for state in goal.states}))
    tokens = [tokens_in(frames) for _, _, frames in parsed]
    counts = Counter(singular(token) for own in tokens for token in own)
    counts.update(
        x for task, *_ in parsed for sort in sorts_of(task.world.room) for x in sort.words
    )
    words = ("<pad>", "<unknown>", *sorted(word for word in counts if counts[word] >= _SEEN))
    ids = {word: number for number, word in enumerate(words)}

    texts, labels, pairs = [], [], list[tuple[list[str], list[str]]]()
    for own, (task, goal, frames) in zip(tokens, parsed, strict=True):
        sorts = sorts_of(task.world.room)
        kinds = (goal.thing, goal.carrier, goal.place or goal.lamp)
        thing, carrier, target = slots = [_number(kind, sorts, task) for kind in kinds]
        wanted = tuple(state in goal.states for state in states)
        texts.append(encode(own, task.world.room, task.state, ids))
        labels.append(Labels(thing, carrier, target, min(goal.count, MOST) - 1, wanted))
        pairs += _candidates(terms_in(frames), [sorts[number] for number in slots], goal)
    weights = packed(fit_network(texts, labels, len(words), report))
    return GoalModel(words, states, _meanings(pairs), weights)


def _number(kind: str | None, sorts: Sequence[Sort], task: Task) -> int:
    """Returns the number of the room's first sort of a goal's `kind`, or 0 for none."""
    if not kind:
        return 0
    for number, sort in enumerate(sorts):
        if any(kind in (name, name.partition("_")[0]) for name in sort.names):
            return number
    raise InputError(f"{task.place}: the room has no {kind}, which its goal needs")


def _candidates(
    terms: Sequence[str], slots: Sequence[Sort], goal: KindGoal
) -> Iterator[tuple[list[str], list[str]]]:
    """Pairs each term with the labels that it may stand for. What is moved is no place."""
    thing, carrier, target = (sort.label for sort in slots)
    for term in terms:
        link = term.partition(" ")[0]
        is_anything = goal.lamp or link in ("verb", "word", NOUN, WITH)
        names = [
            carrier,
            *([thing, target] if is_anything else [thing if link == OBJECT else target]),
        ]
        yield [_NO_LABEL, *filter(None, names), *map(state_label, goal.states)], [term]


def _meanings(pairs: Sequence[tuple[list[str], list[str]]]) -> dict[str, dict[str, float]]:
    """Returns each term's share of uses for each label, from pairs of labels and terms."""
    uses: dict[str, dict[str, float]] = defaultdict(dict)
    for label, counts in expected_counts(pairs, ibm_model_1(pairs)).items():
        for term, count in counts.items():
            uses[term][label] = count
    totals = Counter(term for _, terms in pairs for term in terms)
    return {
        term: {
            label: round(count / (totals[term] + _SMOOTHING), 3)
            for label, count in sorted(uses[term].items())
            if label and count >= max(_SEEN - 0.5, _LEAST_SHARE * totals[term])
        }
        for term in sorted(uses)
        if totals[term] >= _SEEN
    }
