"""Scores flow graphs, ingredients and durations on the English Recipe Flow Graph corpus.

python -m benchmarks.accuracy.flow DATA/flow/rfg-dev.jsonl
"""

import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path

import pyrecipe
from pyrecipe.text.english.morphology import singular

NUMBER = re.compile(r"\d+")
PEER_PATTERN = re.compile(r"\d+(?: ?(?:-|to) ?\d+)? ?(?:min|hour|sec)")
COREFERENCES = {"f-eq", "f-part-of", "f-set"}

Answer = tuple[str, set, set]  # a row of the table, the corpus's items, and that reader's


def first_number(text: str) -> set[str]:
    return set(NUMBER.findall(text)[:1])


def heads(names: Iterable[str]) -> set[str]:
    return {singular(name.lower().split()[-1]) for name in names}


def upstream(start: int, parents: Callable[[int], Iterable[int]], stops: Collection[int]) -> set:
    """Returns the nodes that lead to `start`, without going on past any of `stops`."""
    found, waiting = set(), [start]
    while waiting:
        new = set(parents(waiting.pop())) - found - {start}
        found |= new
        waiting += new.difference(stops)
    return found


def placed_events(reader: pyrecipe.Reader, text: str) -> Iterator[dict]:
    """Yields each event, with its `place` in the whole recipe and the peers' answers."""
    offset, pot = 0, []
    for record in reader.predict([{"steps": [text]}]):
        offset = text.index(record["text"], offset)
        events = [event for event in record.get("events", ()) if event["span"]]
        for found in PEER_PATTERN.finditer(record["text"]) if events else ():
            earlier = [event for event in events if event["span"][0] < found.start()]
            (earlier or events[:1])[-1].setdefault("nearest_time", found[0])
        for event in events:
            pot = pot + [food["name"] for food in event["added"]]
            yield event | {"place": [offset + edge for edge in event["span"]], "pot": pot}


def answers(reader: pyrecipe.Reader, recipe: dict) -> Iterator[Answer]:
    """Yields the answers for each of the corpus's actions that overlaps a predicted event."""
    nodes, sources = recipe["nodes"], defaultdict(list)
    words = [recipe["text"][slice(*node["span"])] for node in nodes]
    for start, end, _ in recipe["edges"]:
        sources[end].append(start)
    mentioned_again = {end for _, end, label in recipe["edges"] if label in COREFERENCES}
    events = {event["id"]: event for event in placed_events(reader, recipe["text"])}
    matched = {}
    for index, node in enumerate(nodes):
        left, right = node["span"]
        near = [e for e in events.values() if e["place"][0] < right and left < e["place"][1]]
        if node["kind"] == "Ac" and near:
            matched[index] = near[0]
    node_of = {event["id"]: index for index, event in matched.items()}

    for previous, (index, event) in zip([None, *matched], matched.items(), strict=False):
        foods = upstream(index, sources.__getitem__, ()) - mentioned_again
        given = heads(words[node] for node in foods if nodes[node]["kind"] == "F")
        yield "ingredients: pyrecipe", given, heads(event["ingredients"])
        yield "ingredients: one pot", given, heads(event["pot"])

        given = upstream(index, sources.__getitem__, matched) & matched.keys()
        ours = upstream(event["id"], lambda id: events[id]["after"], node_of)
        yield "edges: pyrecipe", given, {node_of[id] for id in ours if id in node_of}
        yield "edges: each after the last", given, {previous} - {None}

        times = [words[node] for node in sorted(sources[index]) if nodes[node]["kind"] == "D"]
        given = first_number([*times, ""][0])
        yield "durations: pyrecipe", given, first_number((event["duration"] or {}).get("text", ""))
        yield "durations: the verb before", given, first_number(event.get("nearest_time", ""))


def main(path: str) -> None:
    reader, counts = pyrecipe.Reader(), defaultdict(Counter)
    for line in Path(path).read_text("utf-8").splitlines():
        for row, given, found in answers(reader, json.loads(line)):
            counts[row].update(right=len(given & found), given=len(given), found=len(found))
    for row, count in counts.items():
        right, given, found = (count[key] for key in ("right", "given", "found"))
        scores = f"precision {100 * right / found:.1f}, recall {100 * right / given:.1f}"
        print(f"{row}: F1 {200 * right / (given + found):.1f}, {scores} of {given}")


if __name__ == "__main__":
    main(*sys.argv[1:])
