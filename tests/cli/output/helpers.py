"""Records for the tests of the output formats, written out so that no model is involved."""

import io

HOSTILE = '=1+1;@x "><script>alert(1)</script> \x1b[2J\x9b\u202e\u2028\x85\r\n\ud800 é'


def event(action, span, foods=(), tools=(), changes=None, negated=False, **more):
    phrases = {"foods": list(foods), "tools": list(tools), "changes": changes or {}}
    phrases |= dict.fromkeys(["duration", "temperature", "until"])
    phrases |= dict.fromkeys(["optional", "alternative"], False)
    return {"action": action, "span": span, "confidence": 1, "negated": negated} | phrases | more


def sentence(text, *events, **more):
    actions = [each["action"] for each in events if not each["negated"]]
    states = [state for each in events for state in each["changes"]]
    return {"text": text, "actions": actions, "states": states, "events": list(events)} | more


def place(step, number):
    return {"source": "sauce.md:3", "title": "White sauce", "step": step, "sentence": number}


def flow(*steps, **last):
    """Returns a recipe with an event in each step. A step is (action, after) or that and keys."""
    records = []
    for number, (action, after, *more) in enumerate(steps):
        own = event(action, [0, len(action)], id=number, after=after) | dict(*more)
        records.append(sentence(f"{action.title()}.", own, **place(number + 1, number + 1)))
    records[-1] |= last
    return records


def foods(*names):
    return [{"name": name, "line": line} for line, name in enumerate(names)]


def minutes(count):
    return {"duration": {"text": f"{count} minutes", "min_seconds": 60 * count}}


HOT = {"temperature:hot": ["the butter"], "location:pan": ["the butter"]}
RECIPE = [
    sentence(
        "🧈 Melt the butter in a pan.",
        event("melt", [2, 6], ["the butter"], ["a pan"], HOT, ingredients=["butter"]),
        food_spans=[[7, 17]],
        tool_spans=[[21, 26]],
        ingredients={"butter": list(HOT)},
        **place(1, 1),
    ),
    sentence("Do not stir.", event("stir", [7, 11], negated=True), ingredients={}, **place(1, 2)),
    sentence("Enjoy the smell.", ingredients={}, **place(2, 3)),
    sentence(
        "Chill.",
        event("chill", [0, 5], changes={"temperature:cold": []}, ingredients=["butter", "milk"]),
        ingredients={"butter": ["temperature:cold"], "milk": ["temperature:cold"]},
        **place(3, 4),
    ),
]
TIMED = sentence(
    "Or bake at 350 F for an hour, until set.",
    event("bake", [3, 7], duration={"text": "an hour"}, temperature={"text": "350 F"})
    | {"until": "set", "alternative": True},
)
PIE = flow(
    ("preheat", [], {"temperature": {"text": "200 C"}}),
    ("knead", [], {"added": foods("flour", "water", "water"), "ingredients": ["flour", "water"]}),
    ("rest", [1], minutes(30) | {"ingredients": ["flour", "water"]}),
    ("cover", [2], {"negated": True}),
    ("stew", [], minutes(20) | {"added": foods("plums"), "ingredients": ["plums"]}),
    ("fill", [2, 4], {"ingredients": ["flour", "water", "plums"]}),
    ("bake", [0, 5], minutes(45) | {"until": "golden"}),
    ("dust", [6], minutes(5) | {"optional": True}),
    unused=foods("salt", "cream"),
)
PROTOCOL = {
    "text": "Add 5 ml of buffer.",
    "actions": None,
    "states": None,
    "events": [],
    "entities": [{"span": [4, 8], "type": "Amount"}, {"span": [12, 18], "type": "Reagent"}],
    "source": "lysis.txt:2",
}
FRENCH = {"text": "Faites fondre le beurre.", "actions": None, "states": None, "language": "fr"}
UNSPANNED = sentence("It crashed", event("+1, urgent", None), states=["kind:bug"], recipe="7")
EVERYWHERE = sentence(
    HOSTILE,
    event(HOSTILE, [0, 12], [HOSTILE], [HOSTILE], {HOSTILE: ["x", HOSTILE]}, ingredients=[HOSTILE]),
    event(HOSTILE, None, changes={f"location:{HOSTILE}": []}, ingredients=[f"a {HOSTILE}"]),
    event(HOSTILE, None, negated=True, duration={"text": HOSTILE}, until=HOSTILE, optional=True),
    event(HOSTILE, None, id=3, after=[]),
    event(HOSTILE, None, id=4, after=[], added=foods(HOSTILE), temperature={"text": HOSTILE}),
    event(HOSTILE, None, id=5, after=[3]),
    unused=foods(HOSTILE),
    entities=[{"span": [0, 30], "type": HOSTILE}],
    food_spans=[[5, 8], [12, 60]],
    tool_spans=[[0, 4]],
    ingredients={HOSTILE: [HOSTILE]},
    **place(1, 1) | {"source": HOSTILE, "title": HOSTILE},
)
TAGGED = PROTOCOL | {key: EVERYWHERE[key] for key in ("text", "entities", "source")}
MIXED = [*RECIPE, FRENCH, UNSPANNED, sentence(""), FRENCH | place(1, 1), *PIE, TAGGED, EVERYWHERE]


def written(output, *batches, entities_only=False):
    writer = output.Writer(stream := io.StringIO(), entities_only)
    for records in batches:
        writer.write([output.render(records)])
    writer.close()
    return stream.getvalue()
