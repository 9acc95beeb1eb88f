"""Scores ingredient tracking on RISeC's links and on model-labelled recipes, and times it."""

import argparse
import gc
import json
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from pathlib import Path
from unittest import mock

import pyrecipe
from pyrecipe.actions.data.span_tags import DETAIL, FOOD, TOOL
from pyrecipe.actions.decoding.events import Argument, Event
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.actions.model import predict
from pyrecipe.actions.tracking.mentions import read_phrase
from pyrecipe.actions.tracking.state import RecipeState
from pyrecipe.actions.tracking.tracker import Tracker
from pyrecipe.text import tokenize

RECIPES = Path(__file__).with_name("tracking_recipes.txt")
RESULT_ROLES = ("_X", "_Z")


class NamedOnly:
    """A baseline: an action works on the foods that it names."""

    def __init__(self, ingredients: Sequence[str]) -> None:
        self.recipe = RecipeState(ingredients)

    def follow(self, events: Sequence[Event], text: str) -> dict:
        for event in events:
            phrases = [each.text for each in event.arguments if each.kind == FOOD]
            mentions = [mention for phrase in phrases for mention in read_phrase(phrase)]
            names = [name for each in mentions for name in self.recipe.names(each, False)]
            event.ingredients = self.widen(names)
        return {}

    def widen(self, names: list[str]) -> list[str]:
        return names


class OnePot(NamedOnly):
    """A baseline: an action works on every food named so far."""

    pot: tuple[str, ...] = ()

    def widen(self, names: list[str]) -> list[str]:
        self.pot = tuple(dict.fromkeys([*self.pot, *names]))
        return list(self.pot)


TRACKERS = {"named foods only": NamedOnly, "one pot": OnePot, "tracker": Tracker}


def read_jsonl(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def gold_events(record: dict, lexicon: Lexicon) -> list[Event]:
    """A RISeC sentence's events, without the links that are to be found."""
    text, events = record["text"], []
    for span in sorted(record["action_spans"]):
        word = tokenize(text[slice(*span)])[0]
        events.append(event := Event(lexicon.lemma(word) or word, span, 1.0, False))
        for link in sorted(record["links"], key=lambda link: link["argument"]):
            place = link["argument"]
            if link["action"] == span and place not in record["action_spans"]:
                kind = TOOL if place in record["tool_spans"] else DETAIL
                kind = FOOD if place in record["food_spans"] else kind
                phrase = text[slice(*place)]
                event.arguments.append(Argument(kind, link["role"], place, phrase, []))
    return events


def score_links(records: list[dict], make: Callable) -> str:
    lexicon, counts = Lexicon.load(), Counter()
    for _, sentences in groupby(records, lambda record: record["recipe"]):
        tracker = make([])
        for record in sentences:
            events = gold_events(record, lexicon)
            tracker.follow(events, record["text"])
            foods = {event.span[0]: set(event.ingredients) for event in events}
            links = {
                (link["argument"][0], link["action"][0])
                for link in record["links"]
                if link["role"].endswith(RESULT_ROLES) and link["argument"][0] in foods
            }
            takers = {later for _, later in links}
            unlinked = {pair for pair in pairwise(foods) if pair[1] not in takers}
            for kind, pairs in (("linked", links), ("unlinked", unlinked)):
                counts[kind] += len(pairs)
                counts[kind, "carried"] += sum(set() < foods[a] <= foods[b] for a, b in pairs)
    return " | ".join(
        f"{100 * counts[kind, 'carried'] / counts[kind]:.1f}% of {counts[kind]}"
        for kind in ("linked", "unlinked")
    )


def labelled_recipes(half: str) -> Iterator[tuple[dict, list[dict[str, set[str]]]]]:
    """Each recipe, and for each of its sentences what some of the verbs work on."""
    for block in RECIPES.read_text(encoding="utf-8").split("\n\n"):
        heading, ingredients, *lines = block.strip().splitlines()
        if heading.startswith(f"{half}:"):
            steps, labels = [], []
            for line in lines:
                step, *events = line.split(" | ")
                steps.append(step)
                pairs = (event.partition(":") for event in events)
                labels.append({v: {n.strip() for n in ns.split(",")} - {""} for v, _, ns in pairs})
            yield {"ingredients": ingredients.split("; "), "steps": steps}, labels


def score_recipes(model: object, half: str, make: Callable, verbose: bool) -> str:
    counts = Counter()
    for recipe, labels in labelled_recipes(half):
        with mock.patch.object(predict, "Tracker", make):
            records = model.predict([recipe])
        for record, expected in zip(records, labels, strict=True):
            found = {event["action"]: set(event["ingredients"]) for event in record["events"]}
            for verb, names in expected.items():
                got = found.get(verb, set())
                is_exact = found.get(verb) == names
                counts.update(events=1, exact=is_exact, right=len(got & names))
                counts.update(found=len(got), expected=len(names))
                if verbose and not is_exact:
                    print(f"  {record['text']} {verb}: +{got - names} -{names - got}")
    exact = f"{100 * counts['exact'] / counts['events']:.1f}% of {counts['events']}"
    shares = (f"{100 * counts['right'] / counts[total]:.1f}" for total in ("found", "expected"))
    return " | ".join([exact, *shares])


def microseconds(model: object, path: Path) -> float:
    """The tracker's CPU time per sentence, on events that the model has already found."""
    recipes = []

    class Recorder:
        def __init__(self, ingredients: Sequence[str]) -> None:
            recipes.append((ingredients, []))

        def follow(self, *sentence: object) -> dict:
            recipes[-1][1].append(sentence)
            return {}

    with mock.patch.object(predict, "Tracker", Recorder):
        model.predict(read_jsonl(path))
    gc.disable()  # As in `predict`. It would spend its time on the recorded events.
    start = time.process_time()
    for ingredients, sentences in recipes:
        tracker = Tracker(ingredients)
        for sentence in sentences:
            tracker.follow(*sentence)
    seconds = time.process_time() - start
    gc.enable()
    return 1e6 * seconds / sum(len(each) for _, each in recipes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with actions/ and recipes/")
    parser.add_argument("--development", action="store_true", help="only what rules may be fit to")
    arguments = parser.parse_args()
    model, is_development = pyrecipe.load(), arguments.development
    for split in ("train",) if is_development else ("train", "dev"):
        print(f"\nrisec-{split} | linked, carried over | unlinked, carried over")
        records = read_jsonl(arguments.data / f"actions/risec-{split}.jsonl")
        for name, make in TRACKERS.items():
            print(f"{name} | {score_links(records, make)}")
    for half in ("development",) if is_development else ("development", "held-out"):
        print(f"\n{half} recipes | exact events | precision | recall")
        for name, make in TRACKERS.items():
            verbose = is_development and make is Tracker
            print(f"{name} | {score_recipes(model, half, make, verbose)}")
    for name in () if is_development else ("wikibooks", "feeding-america"):
        cost = microseconds(model, arguments.data / f"recipes/{name}.jsonl")
        print(f"{name}: {cost:.1f} µs a sentence")


if __name__ == "__main__":
    main()
