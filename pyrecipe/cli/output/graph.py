"""Reads the flow graph out of a recipe's records: its edges, and the times that follow."""

from collections.abc import Sequence
from typing import NamedTuple

from pyrecipe.cli.output import Record


class Interval(NamedTuple):
    start: float  # in seconds from the start of the recipe
    end: float


def events_of(records: Sequence[Record]) -> list[Record]:
    return [event for record in records for event in record.get("events", ())]


def parents(events: Sequence[Record]) -> dict[int, list[int]]:
    """Returns what each event follows, by position in `events`. Negated events are left out."""
    rows = {e["id"]: row for row, e in enumerate(events) if "id" in e and not e["negated"]}
    return {row: [rows[each] for each in events[row]["after"]] for row in rows.values()}


def links(records: Sequence[Record], every: bool = False) -> dict[int, str]:
    """Says in words, by id, what each event follows: "after chop (step 1), melt (step 4)".

    Unless `every` is set, an event that follows just the one before it is left out.
    """
    names: dict[int, str] = {}
    words: dict[int, str] = {}
    previous: list[int] = []
    for record in records:
        step = f" (step {record['step']})" if "step" in record else ""
        for event in record.get("events", ()):
            if "id" not in event or event["negated"]:
                continue
            if every or event["after"] != previous:
                earlier = ", ".join([names[each] for each in event["after"]])
                words[event["id"]] = f"after {earlier}" if earlier else "new branch"
            names[event["id"]], previous = event["action"] + step, [event["id"]]
    return words


def schedule(events: Sequence[Record]) -> dict[int, Interval]:
    """Returns when each timed event runs, by position, if each starts as early as it can.

    An event takes the least time that the text gives. One with none, or a choice, takes no time.
    """
    ends: dict[int, float] = {}
    timed: dict[int, Interval] = {}
    for row, own in parents(events).items():
        event = events[row]
        ends[row] = start = max([ends[parent] for parent in own], default=0)
        seconds = event["duration"] and event["duration"]["min_seconds"]
        if seconds and not (event["optional"] or event["alternative"]):
            ends[row] += seconds
            timed[row] = Interval(start, ends[row])
    return timed
