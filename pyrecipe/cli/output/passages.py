"""How records divide for display: into recipes, and each sentence into its marked pieces."""

from collections.abc import Iterator

from pyrecipe.cli.output import Record


def is_recipe(passage: list[Record]) -> bool:
    return "step" in passage[0]


def passages(records: list[Record]) -> list[list[Record]]:
    """The records of each recipe together, and each lone sentence by itself."""
    found: list[list[Record]] = []
    for record in records:
        if found and record.get("sentence", 1) > 1:
            found[-1].append(record)
        else:
            found.append([record])
    return found


def pieces(record: Record) -> Iterator[tuple[str, str]]:
    """The whole text in order, each piece an "action", "negated", "food", "tool" or ""."""
    marks: list[tuple[int, int, str]] = [
        (event["span"][0], event["span"][1], "negated" if event["negated"] else "action")
        for event in record.get("events", ())
        if event["span"]
    ]
    for kind in ("food", "tool"):
        marks += [(start, end, kind) for start, end in record.get(f"{kind}_spans", ())]
    text, done = record["text"], 0
    for start, end, kind in sorted(marks):
        if start > done:
            yield text[done:start], ""
        if start >= done:
            yield text[start:end], kind
            done = end
    if done < len(text):
        yield text[done:], ""
