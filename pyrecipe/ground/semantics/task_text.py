"""Parses a task's text with the verbs that are bundled and the nouns of its room."""

from functools import cache
from zlib import crc32

from pyrecipe.ground.parsing.frames import Node, frames_of
from pyrecipe.ground.parsing.object_names import vocabulary
from pyrecipe.ground.parsing.parser import Parser
from pyrecipe.ground.semantics.lexicon import starter_lexicon
from pyrecipe.ground.tasks import Task
from pyrecipe.text.tokens import tokenize


def parse(task: Task) -> tuple[Node, ...]:
    """The same for every model: what is learned never changes where a clause begins."""
    return _parser().parse(task.text, vocabulary(task.world.room).words)


def verbs_of(task: Task) -> list[str]:
    return [frame.verb for frame in frames_of(parse(task)) if frame.verb]


def text_key(task: Task) -> str:
    """The same for texts that differ only in case and punctuation."""
    return f"{crc32(' '.join(filter(str.isalnum, tokenize(task.text))).encode()):08x}"


@cache
def _parser() -> Parser:
    return Parser(starter_lexicon())
