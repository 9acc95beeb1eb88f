"""Random texts in damaged rooms: each must give a plan that replays, or an InputError.

python -m benchmarks.ground_fuzz [CASES] [SEED]
"""

import copy
import json
import random
import sys
import time
from collections import Counter

import pyrecipe.ground
from pyrecipe.errors import InputError
from pyrecipe.ground.parsing import words
from pyrecipe.ground.semantics.lexicon import starter_lexicon
from pyrecipe.ground.tasks import SAMPLE_ROOMS
from pyrecipe.ground.world.domain import HOUSEHOLD, load_domain
from pyrecipe.ground.world.kinds import kinds
from pyrecipe.text.english import word_classes
from pyrecipe.text.english.negation_cues import NEGATIONS

AFFORDANCES = load_domain(HOUSEHOLD).affordances
ROOMS = [json.loads(path.read_text()) for path in sorted(SAMPLE_ROOMS.glob("*.json"))]
VERBS = sorted(starter_lexicon())
NOUNS = sorted({" ".join(phrase) for kind in kinds().values() for phrase in kind.words})
LINKS = sorted(map(" ".join, words.PREPOSITIONS))
CLASSES = [*vars(words).values(), *vars(word_classes).values(), NEGATIONS]
CLOSED = sorted({w for each in CLASSES if isinstance(each, frozenset) for w in each})
ODD = [*"()[].,;!?'\"\n\x00²٣é🙂", "9" * 40, "make sure", "channel 3", "is empty", "ing", "'s"]
JUNK = [None, 0, 1.5, True, "", "Robot", "Mug", [], {}, [[]], [None], {"": ""}, ["On Mug Mug"]]
FLAGS = ["IsOn", "IsOpen", "Water", "Channel6", "ScoopsLeft", "Volume", "Mug", "?x", "DoorIsOpen"]


def text(rng, room):
    own = [name.lower() for name in room["objects"]]

    def thing():
        return rng.choice(
            ["it", "them", *(f"the {rng.choice(each)}" for each in (own, own, NOUNS))]
        )

    parts = []
    for _ in range(rng.randint(1, 3)):
        parts += [rng.choice(VERBS), thing()]
        parts += [rng.choice(["in", "on", *rng.sample(LINKS, 2)]), thing()] * rng.randint(0, 1)
        parts.append(rng.choice([".", "and", ", then", ""]))
    for _ in range(rng.choice([0, 0, 1, 3, 8])):
        extra = rng.choice(rng.choice([CLOSED, CLOSED, LINKS, ODD, ["if", "don't", "until"]]))
        parts[(at := rng.randrange(len(parts))) : at + rng.randint(0, 1)] = [extra]
    return " ".join(parts)


def damaged(rng, room):
    room = copy.deepcopy(room)
    for _ in range(rng.randint(1, 4)):
        one, other = rng.choices(sorted(room["objects"]), k=2)
        match rng.randrange(6):
            case 0:
                room["objects"][one] = rng.sample(sorted(AFFORDANCES), rng.randrange(5))
            case 1:
                room["kinds"][one] = rng.choice([*kinds(), "7", "what's it"])
            case 2:
                room.setdefault("parts", {})[one] = [other]
            case 3:
                room["controls"][one] = other
            case 4:
                room["states"].append(f"{rng.choice(['On', 'In'])} {one} {other}")
            case 5:
                room["states"].append(f"state {one} {rng.choice(FLAGS)}")
    if rng.random() < 0.4:
        key = rng.choice(sorted(room))
        inner = isinstance(room[key], dict) and rng.random() < 0.5
        (room[key] if inner else room)[one if inner else key] = rng.choice(JUNK)
    return room


def fuzz(cases, seed, models):
    rng, counts = random.Random(seed), Counter()
    for _ in range(cases):
        room = rng.choice(ROOMS)
        sentence = text(rng, room)
        room = damaged(rng, room) if rng.random() < 0.2 else room
        start = time.process_time()
        try:
            result = rng.choice(models).run(room, sentence)
        except InputError:
            counts["refused"] += 1
            continue
        except Exception as error:
            error.add_note(f"text: {sentence!r}\nroom: {json.dumps(room)}")
            raise
        milliseconds = round(1000 * (time.process_time() - start))
        counts["slowest, ms"] = max(counts["slowest, ms"], milliseconds)
        next(pyrecipe.ground.simulate([room | {"actions": result["actions"]}]))
        counts["complete" if result["complete"] else "incomplete"] += 1
    return counts


if __name__ == "__main__":
    cases, seed = map(int, [*sys.argv[1:], *["100000", "0"][len(sys.argv) - 1 :]])
    trained = pyrecipe.ground.train("examples/demonstrations.jsonl")
    paper = pyrecipe.ground.train("examples/demonstrations.jsonl", preset="paper")
    print(dict(fuzz(cases, seed, [pyrecipe.ground.load(), trained, paper])))
