"""Gathers flattened JSON-LD: a list whose items are the nodes of one graph."""

from collections.abc import Iterable, Iterator, Mapping

from pyrecipe.text.io.json_stream import MAX_VALUE

_BATCH = MAX_VALUE // 4  # characters held at a time


def whole_graphs(values: Iterable[tuple[object, str]]) -> Iterator[tuple[object, str]]:
    """Yields each value with its place, and the nodes that refer to each other as one value."""
    held: list[object] = []
    size, start = 0, ""
    for value, place in values:
        if not (isinstance(value, Mapping) and _is_piece(value)):
            yield value, place
            continue
        start = start if held else place
        held.append(value)
        size += len(repr(value))
        if size > _BATCH:
            yield {"@graph": held}, start
            held, size = [], 0
    if held:
        yield {"@graph": held}, start


def _is_piece(node: Mapping[str, object]) -> bool:
    """Whether a node may be part of a recipe, or is a recipe whose parts are elsewhere."""
    if "Recipe" not in str(node.get("@type")):
        return "@id" in node and "@graph" not in node and "mainEntity" not in node
    names = ("ingredient", "instruction", "step")
    return any(
        _has_reference(value) for key, value in node.items() if any(n in key.lower() for n in names)
    )


def _has_reference(value: object) -> bool:
    if isinstance(value, dict):
        if "@id" in value and value.keys() <= {"@id", "@type"}:
            return True
        value = [item for key, item in value.items() if key not in ("image", "video")]
    return isinstance(value, list) and any(
        _has_reference(item) for item in value if not isinstance(item, str)
    )
