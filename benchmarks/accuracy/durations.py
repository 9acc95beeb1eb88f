"""Scores durations against the English Recipe Flow Graph corpus, beside a simple peer.

python -m benchmarks.accuracy.durations DATA/flow/rfg-dev.jsonl
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import pyrecipe

NUMBER = re.compile(r"\d+")
PEER_PATTERN = re.compile(r"\d+(?: ?(?:-|to) ?\d+)? ?(?:min|hour|sec)")


def first_number(text: str) -> str | None:
    return found[0] if (found := NUMBER.search(text)) else None


def placed_events(reader: pyrecipe.Reader, text: str) -> Iterator[tuple[int, int, dict]]:
    """Yields each event with its offsets in the whole recipe, and what the peer gives it."""
    offset = 0
    for record in reader.predict([{"steps": [text]}]):
        offset = text.index(record["text"], offset)
        events = [event for event in record.get("events", ()) if event["span"]]
        for found in PEER_PATTERN.finditer(record["text"]) if events else ():
            earlier = [event for event in events if event["span"][0] < found.start()]
            (earlier or events[:1])[-1].setdefault("peer", found[0])
        yield from ((offset + e["span"][0], offset + e["span"][1], e) for e in events)


def answers(reader: pyrecipe.Reader, recipe: dict) -> Iterator[list[str | None]]:
    """Yields the corpus's number, ours and the peer's, for each action that both have."""
    text, nodes = recipe["text"], recipe["nodes"]
    events = list(placed_events(reader, text))
    for index, node in enumerate(nodes):
        left, right = node["span"]
        event = next((e for start, end, e in events if start < right and left < end), None)
        if node["kind"] == "Ac" and event:
            sources = sorted(start for start, end, _ in recipe["edges"] if end == index)
            given = [text[slice(*nodes[s]["span"])] for s in sources if nodes[s]["kind"] == "D"]
            texts = [*given, ""][0], (event["duration"] or {}).get("text"), event.get("peer")
            yield [first_number(each or "") for each in texts]


def main(path: str) -> None:
    reader, recipes = pyrecipe.Reader(), map(json.loads, Path(path).read_text("utf-8").splitlines())
    rows = [row for recipe in recipes for row in answers(reader, recipe)]
    given = sum(row[0] is not None for row in rows)
    for column, name in (1, "pyrecipe"), (2, "a pattern and the verb before it"):
        found = [row[column] == row[0] for row in rows if row[column]]
        print(f"{name}: F1 {200 * sum(found) / (len(found) + given):.1f} on {given} durations")


if __name__ == "__main__":
    main(*sys.argv[1:])
