"""Parses a task's text with the verbs that are bundled and the nouns of its room."""

from functools import cache

from pyrecipe.ground.language.frames import Node
from pyrecipe.ground.language.parser import Parser
from pyrecipe.ground.language.references import vocabulary
from pyrecipe.ground.lexicon import starter_lexicon
from pyrecipe.ground.tasks import Task


def parse(task: Task) -> tuple[Node, ...]:
    """The same for every model: what is learned never changes where a clause begins."""
    return _parser().parse(task.text, vocabulary(task.world.room).words)


@cache
def _parser() -> Parser:
    return Parser(starter_lexicon())
