"""Reads rooms, tasks and demonstrations from JSON, and checks them against size limits."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from zlib import crc32

from pyrecipe.errors import InputError
from pyrecipe.ground.world.room import AFFORDANCES, ROBOT, Pairs, Room
from pyrecipe.ground.world.simulator import World, world_of
from pyrecipe.ground.world.terms import Notation, State
from pyrecipe.storage import PathName
from pyrecipe.text.io.fields import Fields, show
from pyrecipe.text.io.lines import MAX_LINE, parse_json, read_lines, source_name
from pyrecipe.text.tokens import tokenize

MAX_OBJECTS = 1_000
MAX_ATOMS = 10_000
MAX_ACTIONS = 2_000
MAX_NAME = 100  # characters
MAX_TEXT = 5_000  # characters in one instruction

SAMPLE_ROOMS = Path(__file__).with_name("rooms")

RoomSource = PathName | Mapping[str, object]
Records = PathName | Iterable[Mapping[str, object]]


@dataclass(frozen=True)
class Task:
    """A text in a room. With `actions` it is a demonstration."""

    place: str  # where it came from, for messages
    world: World
    state: State
    text: str = ""
    id: object = None
    actions: tuple[str, ...] = ()
    room_name: str = ""

    def text_fingerprint(self) -> str:
        """Returns a hash of the text that ignores letter case and punctuation."""
        return f"{crc32(' '.join(filter(str.isalnum, tokenize(self.text))).encode()):08x}"

    def replay(self, *, check: bool) -> list[State]:
        """Returns the initial state and the state after each action.

        `check` enforces preconditions.
        """
        try:
            return self.world.replay(self.state, self.actions, check=check)
        except InputError as error:
            raise InputError(f"{self.place}: {error}") from None


def room_task(room: RoomSource, text: str) -> Task:
    """Makes a task from a room's file, its object or a sample room's name."""
    if not isinstance(room, str | os.PathLike):
        fields = Fields(room, "the room")
    else:
        samples = [path for path in SAMPLE_ROOMS.glob("*.json") if room in (path.name, path.stem)]
        path = samples[0] if samples and not Path(room).is_file() else room
        fields = Fields(_document(path), source_name(room))
    return Task(
        fields.place, *_world_and_state(fields), _text(Fields({"text": text}, "the instruction"))
    )


def read_tasks(source: Records, *, text: bool = True, actions: bool = False) -> Iterator[Task]:
    """Reads a JSON Lines file or a list. `text` and `actions` say which keys are required."""
    number = 0
    for number, fields in _records(source):
        world, state = _world_and_state(fields)
        steps = fields.strings("actions") if actions else ()
        if steps is None:
            raise fields.error("has no 'actions'")
        if len(steps) > MAX_ACTIONS:
            raise fields.error(f"has more than {MAX_ACTIONS:,} actions")
        name = fields.get("id")
        if not isinstance(name, str | int | None):
            name = fields.name("id")
        # Demonstrations that name no room are in the same one if they start alike.
        room = (fields.name("room") or _room_fingerprint(world, state)) if actions else ""
        words = _text(fields) if text else ""
        yield Task(fields.place, world, state, words, number if name is None else name, steps, room)
    if not number and isinstance(source, str | os.PathLike):
        raise InputError(f"{source_name(source)}: has no tasks: it is empty")


def read_demonstrations(source: Records) -> list[Task]:
    """Reads tasks with actions, and checks that there are some and that each replays."""
    demonstrations = list(read_tasks(source, actions=True))
    if not demonstrations:
        raise InputError("the list: has no demonstrations")
    for demonstration in demonstrations:
        demonstration.replay(check=False)  # Fail now on a misspelt action, not minutes later.
    return demonstrations


def _room_fingerprint(world: World, state: State) -> str:
    return f"room {crc32(repr((sorted(world.room.names), sorted(state))).encode()):08x}"


def _records(source: Records) -> Iterator[tuple[int, Fields]]:
    if isinstance(source, str | os.PathLike):
        name = source_name(source)
        for number, line in read_lines(source):
            if line:
                yield number, Fields(parse_json(line, name, number), f"{name}:{number}")
    else:
        for number, record in enumerate(source, 1):
            yield number, Fields(record, f"record {number}")


def _document(path: PathName) -> object:
    lines, size = [], 0
    for _, line in read_lines(path):
        lines.append(line)
        if (size := size + len(line) + 1) > MAX_LINE:
            raise InputError(f"{source_name(path)}: is longer than {MAX_LINE:,} characters")
    return parse_json("\n".join(lines), source_name(path), 1)


def _text(fields: Fields) -> str:
    text = fields.string("text")
    if text is None:
        raise fields.error("has no 'text'")
    if len(text) > MAX_TEXT:
        raise fields.error(f"'text' is longer than {MAX_TEXT:,} characters")
    return text


def _world_and_state(fields: Fields) -> tuple[World, State]:
    room = _room(fields)
    states = fields.sequence("states")
    if states is None:
        raise fields.error("has no 'states'")
    # A task lists states, of which the first is the initial one; a room may list just its atoms.
    first = states[0] if states and isinstance(states[0], list | tuple) else states
    atoms = Fields({"states": first}, fields.place).strings("states") or ()
    if len(atoms) > MAX_ATOMS:
        raise fields.error(f"has more than {MAX_ATOMS:,} atoms in a state")
    try:
        state = frozenset(map(Notation(room).read_atom, atoms))
    except InputError as error:
        raise fields.error(f"in 'states': {error}") from None
    return world_of(room, state), state


def _objects(fields: Fields) -> dict[str, tuple[str, ...]]:
    """Returns the room's objects with their affordances, checked."""
    if fields.get("objects") is None:
        raise fields.error("has no 'objects'")
    objects = _lists(fields, "objects")
    if len(objects) > MAX_OBJECTS:
        raise fields.error(f"has more than {MAX_OBJECTS:,} objects")
    for name, affordances in objects.items():
        if name.split() != [name] or len(name) > MAX_NAME or not name.isprintable():
            cause = f"must be one printable word of at most {MAX_NAME} characters"
            raise fields.error(f"the object name {show(name)} {cause}")
        for unknown in (word for word in affordances if word not in AFFORDANCES):
            close = get_close_matches(unknown[:MAX_NAME], AFFORDANCES, 1)
            hint = f"did you mean {close[0]}?" if close else f"expected {', '.join(AFFORDANCES)}"
            raise fields.error(f"{name} has the unknown affordance {show(unknown)}; {hint}")
    return objects


def _room(fields: Fields) -> Room:
    objects = _objects(fields)
    kinds, controls = _names(fields, "kinds"), _names(fields, "controls")
    wholes = tuple((p, whole) for whole, parts in _lists(fields, "parts").items() for p in parts)
    mentioned = {
        "kinds": [name for name, _ in kinds],
        "parts": [name for pair in wholes for name in pair],
        "controls": [name for pair in controls for name in pair],
    }
    for key, names in mentioned.items():
        for absent in (name for name in names if name not in objects or name == ROBOT):
            raise fields.error(f"in {key!r}: {show(absent)} is not an object of the room")
    return Room(tuple(objects.items()), kinds, wholes, controls)


def _entries(fields: Fields, key: str) -> Iterator[tuple[str, Fields]]:
    """Yields the items of an object whose keys are names, which differ by letter case."""
    value = fields.get(key)
    if not isinstance(value, Mapping | None):
        raise fields.error(f"{key!r} must be an object, found {show(value)}")
    for name, item in (value or {}).items():
        yield str(name), Fields({key: item}, f"{fields.place}: for {show(name)}")


def _lists(fields: Fields, key: str) -> dict[str, tuple[str, ...]]:
    return {name: item.strings(key) or () for name, item in _entries(fields, key)}


def _names(fields: Fields, key: str) -> Pairs:
    pairs = ((name, (item.string(key) or "").strip()) for name, item in _entries(fields, key))
    return tuple((name, value[:MAX_NAME]) for name, value in pairs if value)
