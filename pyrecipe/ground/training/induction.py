"""Estimates what needs only counting: anchored entries, translations, priors and usage."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pyrecipe.ground.parsing.focus import Focus
from pyrecipe.ground.parsing.frames import Description, Frame, Names, Node, frames_of
from pyrecipe.ground.parsing.references import Scene
from pyrecipe.ground.parsing.roles import OBJECT, assign_roles
from pyrecipe.ground.semantics.features import prior_key
from pyrecipe.ground.semantics.lexicon import ANCHORED, Entry, Lexicon
from pyrecipe.ground.tasks import Task
from pyrecipe.ground.world.pddl import Literal
from pyrecipe.ground.world.terms import State

_MAX_LITERALS = 3  # in one entry: what a longer one adds is mostly fumbling
_ENTRIES_PER_VERB = 10
_EM_ROUNDS = 6
_NULL_WORD = ""  # explains the objects that no word does
_LIKELY = 0.3  # a translation's least probability
_SEEN = 4  # and the least number of texts with its word
_BOOKKEEPING = ("near", "stowed", "within")
# What a variable's object must afford, by the predicate and the variable's place in it.
_TRAITS = {
    "grasping": ("graspable",),
    "on": ("graspable", "surface"),
    "in": ("graspable", "thing"),
    "running": ("switchable",),
    "opened": ("door",),
}


class Example(NamedTuple):
    """A demonstration, parsed and replayed."""

    task: Task
    nodes: tuple[Node, ...]
    states: list[State]


def anchored_lexicon(examples: Sequence[Example]) -> Lexicon:
    """Aligns each clause with a stretch of actions, and abstracts what that stretch changed."""
    anchors: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for example in examples:
        clauses = list(_mentions(example))
        for (frame, mentions), (start, end) in zip(clauses, _align(example, clauses), strict=True):
            changes = _changes(example.states[start : end + 1])
            if text := _abstract(changes, mentions, example.task):
                anchors[frame.verb][text].append(example.task.room_name)
    return {
        verb: [
            Entry(text, ANCHORED, tuple(entries[text]))
            for text in sorted(entries, key=lambda text: -len(entries[text]))[:_ENTRIES_PER_VERB]
        ]
        for verb, entries in anchors.items()
    }


def translations(examples: Sequence[Example]) -> dict[str, dict[str, float]]:
    """Estimates which of the handled objects each word of a description stands for."""
    pairs = [
        ([_NULL_WORD, *_description_words(nodes)], list(handled(task)))
        for task, nodes, _ in examples
    ]
    seen = Counter(word for sentence, _ in pairs for word in sentence)
    likely = {
        word: {name: round(p, 3) for name, p in row.items() if p >= _LIKELY}
        for word, row in ibm_model_1(pairs).items()
        if word != _NULL_WORD and seen[word] >= _SEEN
    }
    return {word: row for word, row in likely.items() if row}


def postcondition_priors(examples: Sequence[Example]) -> dict[str, float]:
    """Returns the log count of each postcondition, with objects reduced to their kinds."""
    counts = Counter(
        prior_key(literal, task.world.room)
        for task, _, states in examples
        for literal in _changes(states)
    )
    return {key: round(math.log1p(count), 3) for key, count in counts.items()}


def usage(examples: Sequence[Example]) -> dict[str, float]:
    """Returns how early each object is handled: near 1 if always first, and 0 if never."""
    earliness, present = defaultdict[str, float](float), Counter[str]()
    for task, _, _ in examples:
        present.update(task.world.room.names)
        for name, index in handled(task).items():
            earliness[name] += 1 - index / len(task.actions)
    return {name: round(total / (present[name] + 1), 3) for name, total in earliness.items()}


def handled(task: Task) -> dict[str, int]:
    """Returns the objects of the actions, with the index of the first action on each."""
    first: dict[str, int] = {}
    for index, action in enumerate(task.actions):
        for name in task.world.read_action(action).arguments:
            first.setdefault(name, index)
    return first


def _description_words(nodes: tuple[Node, ...]) -> list[str]:
    """Returns the distinct words of a text's descriptions, in order."""
    frames = frames_of(nodes)
    groups = [g for frame in frames for g in (frame.objects, *(r.group for r in frame.relations))]
    return list(dict.fromkeys(word for group in groups for each in group for word in each.words))


def expected_counts(
    pairs: Sequence[tuple[list[str], list[str]]], table: dict[str, dict[str, float]]
) -> dict[str, dict[str, float]]:
    """Returns how often each word is expected to stand for each object: IBM Model 1's E-step."""
    counts: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for sentence, names in pairs:
        for name in names:
            mass = sum(table[word][name] for word in sentence)
            for word in sentence:
                counts[word][name] += table[word][name] / mass
    return counts


def ibm_model_1(pairs: Sequence[tuple[list[str], list[str]]]) -> dict[str, dict[str, float]]:
    """Estimates P(object | word) from pairs of words and objects, by expectation maximisation."""
    table: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(lambda: 1.0))
    for _ in range(_EM_ROUNDS):
        table = {word: _normalised(row) for word, row in expected_counts(pairs, table).items()}
    return table


def _normalised(row: dict[str, float]) -> dict[str, float]:
    mass = sum(row.values())
    return {name: count / mass for name, count in row.items()}


def _mentions(example: Example) -> Iterator[tuple[Frame, dict[str, Names]]]:
    """Yields each instruction, with all the objects that each of its roles could mean."""
    task, focus = example.task, Focus()
    room = task.world.room
    for frame in frames_of(example.nodes):
        if frame.verb and not frame.negated and not frame.problem:
            scene = Scene(task.world, task.state, focus, {})
            mentions = {
                role: _possible_referents(relation.group, scene)
                for role, relation in assign_roles(frame, scene).items()
            }
            if OBJECT not in mentions and focus.recent:
                mentions[OBJECT] = focus.recent[0]
            focus = focus.after(tuple(n for n in mentions.get(OBJECT, ()) if n in room.traits))
            yield frame, mentions


def _possible_referents(group: Sequence[Description], scene: Scene) -> Names:
    """Returns the objects that the descriptions name, with their parts and their substances."""
    names = [name for each in group for name in scene.named(each)]
    parts = [part for part, whole in scene.room.whole.items() if whole in names]
    stuff = [s for each in group for s in scene.substances(each)]
    stuff += [s for name in names for s in scene.yields(name)]
    return (*names, *parts, *stuff)


def _align(
    example: Example, clauses: list[tuple[Frame, dict[str, Names]]]
) -> list[tuple[int, int]]:
    """Aligns a stretch of the actions with each clause, so that most touch what it mentions."""
    task, states = example.task, example.states
    touched = [
        {*task.world.read_action(action).arguments, *(x for a in before ^ after for x in a[1:])}
        for action, before, after in zip(task.actions, states, states[1:], strict=False)
    ]
    # best[j]: the score and the cuts of the best way to give the first j actions to the clauses.
    best: list[tuple[float, tuple[int, ...]]] = [(0.0, (0,))]
    best += [(-math.inf, (0,))] * len(touched)
    for _, mentions in clauses:
        hits = [sum(not names.isdisjoint(own) for own in mentions.values()) for names in touched]
        ends, running = [best[0]], (-math.inf, best[0][1])
        for index, hit in enumerate(hits):
            # A clause that gets any action earns a bonus, so that one does not take them all.
            running = max(running, (best[index][0] + 1, best[index][1]))
            running = (running[0] + hit, running[1])
            ends.append(max(running, best[index + 1]))
        best = [(score, (*cuts, end)) for end, (score, cuts) in enumerate(ends)]
    cuts = best[-1][1]
    return list(pairwise(cuts))


def _changes(states: Sequence[State]) -> list[Literal]:
    """Lists what differs between the first state and the last, in the order of the changes."""
    order = {atom: None for old, new in pairwise(states) for atom in sorted(old ^ new)}
    changed = [atom for atom in order if (atom in states[0]) != (atom in states[-1])]
    return [
        (atom in states[-1], atom)
        for atom in changed
        # A thing leaves its place whenever it is grasped, so that says nothing more.
        if atom[0] not in _BOOKKEEPING and (atom in states[-1] or atom[0] not in ("on", "in"))
    ]


def _abstract(changes: list[Literal], mentions: dict[str, Names], task: Task) -> str:
    """Writes the changes to mentioned things as an entry. Other objects become typed variables."""
    room = task.world.room
    role_of = {name: role for role, names in reversed(mentions.items()) for name in names}
    relevant = [literal for literal in changes if not role_of.keys().isdisjoint(literal[1][1:])]
    lasting = [literal for literal in relevant if literal[1][0] != "grasping"]
    patterns: dict[str, None] = {}
    for positive, (predicate, *names) in lasting or relevant:
        terms = []
        for name, trait in zip(names, (*_TRAITS.get(predicate, ("thing",)), ""), strict=False):
            role = role_of.get(name)
            if name not in room.traits:
                terms.append(f"?{role}.stuff" if role else name)
            elif role:
                terms.append(f"?{role}{'~' * (role == OBJECT)}:{trait or 'thing'}")
            else:
                kind = room.kind[name].name
                kind = kind if kind.isidentifier() else "thing"
                terms.append(f"?_{kind}:{kind}")
        if len({*terms}) == len(terms):
            patterns[" ".join(["not"] * (not positive) + [predicate, *terms])] = None
    return ", ".join(patterns) if len(patterns) <= _MAX_LITERALS else ""
