"""Parses a task's text, given the starter lexicon's verbs and the nouns of the task's room."""

from functools import cache

from pyrecipe.ground.parsing.frames import Node, frames_of
from pyrecipe.ground.parsing.object_names import vocabulary
from pyrecipe.ground.parsing.parser import Parser
from pyrecipe.ground.semantics.lexicon import starter_lexicon
from pyrecipe.ground.tasks import Task


def parse_task(task: Task) -> tuple[Node, ...]:
    """Returns the control-flow graph of the task's text. It is the same for every model."""
    return _parser().parse(task.text, vocabulary(task.world.room).words)


def verbs_of(task: Task) -> list[str]:
    """Returns the verb of each clause of the task's text."""
    return [frame.verb for frame in frames_of(parse_task(task)) if frame.verb]


@cache
def _parser() -> Parser:
    return Parser(starter_lexicon())
