"""Parses a task's text, given the starter lexicon's verbs and the nouns of the task's room."""

from functools import lru_cache

from pyrecipe.ground.parsing.frames import Node, frames_of
from pyrecipe.ground.parsing.object_names import vocabulary
from pyrecipe.ground.parsing.parser import Parser
from pyrecipe.ground.semantics.lexicon import given_lexicon
from pyrecipe.ground.tasks import Task
from pyrecipe.ground.world.domain import Domain


def parse_task(task: Task) -> tuple[Node, ...]:
    """Returns the control-flow graph of the task's text. It is the same for every model."""
    room = task.world.room
    return _parser(room.domain).parse(task.text, vocabulary(room).words)


def verbs_of(task: Task) -> list[str]:
    """Returns the verb of each clause of the task's text."""
    return [frame.verb for frame in frames_of(parse_task(task)) if frame.verb]


@lru_cache(maxsize=8)
def _parser(domain: Domain) -> Parser:
    return Parser(given_lexicon(domain))
