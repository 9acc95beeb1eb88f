"""Reads rooms, tasks, demonstrations and goals from JSON, and checks them against size limits."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from zlib import crc32

from pyrecipe.errors import InputError
from pyrecipe.ground.world.domain import CORNELL, HOUSEHOLD, Domain, load_domain, suggestion
from pyrecipe.ground.world.goals import GoalTest, KindGoal, LiteralGoal, of_kind
from pyrecipe.ground.world.pddl import State
from pyrecipe.ground.world.room import ROBOT, Pairs, Room
from pyrecipe.ground.world.simulator import World, world_of
from pyrecipe.ground.world.states import read_state
from pyrecipe.storage import PathName
from pyrecipe.text.io.fields import Fields, show
from pyrecipe.text.io.json_stream import json_values
from pyrecipe.text.io.lines import MAX_LINE, Stream, parse_json, source_name
from pyrecipe.text.tokens import tokenize

MAX_OBJECTS = 1_000
MAX_ATOMS = 10_000
MAX_ACTIONS = 20_000
MAX_NAME = 100  # characters
MAX_TEXT = 5_000  # characters in one instruction

SAMPLE_ROOMS = Path(__file__).with_name("rooms")

_COMPRESSIONS = {".gz": "gzip", ".bz2": "bzip2", ".xz": "xz"}
_CORNELLS_NAMES = frozenset(["StoveFire_1", "Tv_1PowerButton"])
_shared_room = lru_cache(maxsize=32)(Room)  # Tasks in one room share what is derived from it.

RoomSource = PathName | Mapping[str, object]
Records = PathName | Iterable[Mapping[str, object]]


@dataclass(frozen=True)
class Task:
    """A text in a room. With `actions` it is a demonstration; a `goal` says what it asks for."""

    place: str  # where it came from, for messages
    world: World
    state: State
    text: str = ""
    id: object = None
    actions: tuple[str, ...] = ()
    room_name: str = ""
    goal: GoalTest | None = None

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
        document = parse_json(Stream(path).whole(MAX_LINE), source_name(path), 1)
        fields = Fields(document, source_name(room))
    world, state = _world_and_state(fields, _folder(room))
    return Task(fields.place, world, state, _text(Fields({"text": text}, "the instruction")))


def read_tasks(
    source: Records, *, text: bool = True, actions: bool = False, domain: str | None = None
) -> Iterator[Task]:
    """Reads a file or a list. `text` and `actions` say which keys are required.

    `domain` is for the rooms that name none.
    """
    for task, fields in _rooms(source, None if domain is None else load_domain(domain)):
        task = _with_actions(task, fields) if actions else task
        yield from _with_texts(task, fields) if text else (task,)


def read_demonstrations(source: Records) -> list[Task]:
    """Reads tasks with actions, and checks that there are some and that each replays."""
    return _checked(list(read_tasks(source, actions=True)), "demonstrations")


def read_examples(source: Records) -> list[Task]:
    """Reads tasks that each have `actions`, a `goal` or both, and checks that there are some."""
    examples: list[Task] = []
    for task, fields in _rooms(source):
        if fields.get("goal") is None and fields.get("actions") is None:
            raise fields.error("has neither 'actions' nor a 'goal'")
        task = replace(_with_actions(task, fields, is_needed=False), goal=_goal(fields, task.world))
        examples += _with_texts(task, fields)
    return _checked(examples, "demonstrations or goals")


def _checked(tasks: list[Task], name: str) -> list[Task]:
    if not tasks:
        raise InputError(f"the list: has no {name}")
    for task in tasks:
        task.replay(check=False)  # Fail now on a misspelt action, not minutes later.
    return tasks


def _rooms(source: Records, domain: Domain | None = None) -> Iterator[tuple[Task, Fields]]:
    """Yields each record, with a task that has its room and its id."""
    number, folder = 0, _folder(source)
    for number, fields in _records(source):
        name = fields.get("id")
        if not isinstance(name, str | int | None):
            name = fields.name("id")
        world, state = _world_and_state(fields, folder, domain)
        yield Task(fields.place, world, state, id=number if name is None else name), fields
    if not number and isinstance(source, str | os.PathLike):
        raise InputError(f"{source_name(source)}: has no tasks: it is empty")


def _with_actions(task: Task, fields: Fields, *, is_needed: bool = True) -> Task:
    steps = fields.strings("actions")
    if steps is None and is_needed:
        raise fields.error("has no 'actions'")
    if len(steps or ()) > MAX_ACTIONS:
        raise fields.error(f"has more than {MAX_ACTIONS:,} actions")
    # Demonstrations that name no room are in the same one if they start alike.
    room = fields.name("room") or _room_fingerprint(task.world, task.state)
    return replace(task, actions=steps or (), room_name=room)


def _with_texts(task: Task, fields: Fields) -> list[Task]:
    """Returns the task with its `text`, or one task for each of its `texts`."""
    texts = fields.strings("texts") if fields.get("text") is None else None
    if not texts:
        return [replace(task, text=_text(fields))]
    return [
        replace(task, id=f"{task.id}#{number}", text=_text(Fields({"text": text}, fields.place)))
        for number, text in enumerate(texts, 1)
    ]


def _goal(fields: Fields, world: World) -> GoalTest | None:
    goal = fields.get("goal")
    if goal is None or isinstance(goal, Mapping):
        return None if goal is None else _kind_goal(fields.nested("goal"), world)
    texts = fields.strings("goal") or ()
    if not texts:
        raise fields.error("'goal' is empty, so every plan would meet it")
    try:
        return LiteralGoal(tuple(map(world.notation.read_literal, texts)))
    except InputError as error:
        raise fields.error(f"in 'goal': {error}") from None


def _kind_goal(fields: Fields, world: World) -> KindGoal:
    thing, carrier, place, lamp = map(fields.string, ("thing", "carrier", "place", "lamp"))
    count = 1 if fields.get("count") is None else fields.get("count")
    if not thing or bool(place) == bool(lamp):
        raise fields.error("needs a 'thing', and either a 'place' or a 'lamp'")
    if type(count) is not int or count < 1:
        raise fields.error(f"'count' must be a whole number from 1 up, found {show(count)}")
    for kind in filter(None, (thing, carrier, place, lamp)):
        if not of_kind(world, kind):
            raise fields.error(f"the room has nothing of the kind {show(kind)}")
    goal = KindGoal(thing, count, fields.strings("states") or (), carrier, place, lamp)
    try:
        goal.is_met(world, frozenset())  # Testing it reads its states.
    except InputError as error:
        raise fields.error(str(error)) from None
    return goal


def _room_fingerprint(world: World, state: State) -> str:
    return f"room {crc32(repr((sorted(world.room.names), sorted(state))).encode()):08x}"


def _folder(source: object) -> Path:
    """Returns the folder that a room's `domain` is relative to."""
    return Path(source).parent if isinstance(source, str | os.PathLike) else Path()


def _records(source: Records) -> Iterator[tuple[int, Fields]]:
    """Yields each record with its number: its line, or its place in a list."""
    if not isinstance(source, str | os.PathLike):
        for number, record in enumerate(source, 1):
            yield number, Fields(record, f"record {number}")
        return
    stream = Stream(source)
    if compression := _COMPRESSIONS.get(Path(source).suffix.lower()):
        from pyrecipe.text.io.archives import Unpacker  # slow to import

        stream = Unpacker(stream.source).decompressed(stream, compression, 0)
    for value, place in json_values(stream):
        yield int(place.replace(" ", ":").rpartition(":")[2]), Fields(value, place)


def _text(fields: Fields) -> str:
    text = fields.string("text")
    if text is None:
        raise fields.error("has no 'text'")
    if len(text) > MAX_TEXT:
        raise fields.error(f"'text' is longer than {MAX_TEXT:,} characters")
    return text


def _world_and_state(
    fields: Fields, folder: Path, domain: Domain | None = None
) -> tuple[World, State]:
    room = _room(fields, folder, domain)
    states = fields.sequence("states")
    if states is None:
        raise fields.error("has no 'states'")
    # A task lists states, of which the first is the initial one; a room may list just its atoms.
    first = states[0] if states and isinstance(states[0], list | tuple) else states
    atoms = Fields({"states": first}, fields.place).strings("states") or ()
    if len(atoms) > MAX_ATOMS:
        raise fields.error(f"has more than {MAX_ATOMS:,} atoms in a state")
    try:
        state = read_state(room, atoms)
    except InputError as error:
        raise fields.error(f"in 'states': {error}") from None
    return world_of(room, state), state


def _objects(fields: Fields) -> dict[str, tuple[str, ...]]:
    """Returns the room's objects with their affordances."""
    if fields.get("objects") is None:
        raise fields.error("has no 'objects'")
    objects = _lists(fields, "objects")
    if len(objects) > MAX_OBJECTS:
        raise fields.error(f"has more than {MAX_OBJECTS:,} objects")
    for name in objects:
        if (
            name.split() != [name]
            or name[0] == "?"
            or len(name) > MAX_NAME
            or not name.isprintable()
        ):
            cause = f"must be one printable word of at most {MAX_NAME} characters"
            raise fields.error(f"the object name {show(name)} {cause}")
    return objects


def _room(fields: Fields, folder: Path, default: Domain | None) -> Room:
    objects = _objects(fields)
    kinds, controls = _names(fields, "kinds"), _names(fields, "controls")
    wholes = tuple((p, whole) for whole, parts in _lists(fields, "parts").items() for p in parts)
    # Cornell's rooms give no `kinds`, list the robot, and have a telltale name.
    is_cornells = not kinds and ROBOT in objects and not _CORNELLS_NAMES.isdisjoint(objects)
    domain = (
        _domain(fields, folder) or default or load_domain(CORNELL if is_cornells else HOUSEHOLD)
    )
    for name, affordances in objects.items():
        for unknown in (word for word in affordances if word not in domain.affordances):
            hint = suggestion(unknown, domain.affordances)
            raise fields.error(f"{name} has the unknown affordance {show(unknown)}; {hint}")
    mentioned = {
        "kinds": [name for name, _ in kinds],
        "parts": [name for pair in wholes for name in pair],
        "controls": [name for pair in controls for name in pair],
    }
    for key, names in mentioned.items():
        for absent in (name for name in names if name not in objects or name == ROBOT):
            raise fields.error(f"in {key!r}: {show(absent)} is not an object of the room")
    return _shared_room(tuple(objects.items()), domain, kinds, wholes, controls)


def _domain(fields: Fields, folder: Path) -> Domain | None:
    name = fields.string("domain")
    try:
        return None if name is None else load_domain(name, folder)
    except InputError as error:
        raise fields.error(f"in 'domain': {error}") from None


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
