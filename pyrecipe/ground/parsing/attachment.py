"""Attaches a clause's noun phrases to its frame, as objects, relations or durations."""

from collections.abc import Iterator
from dataclasses import replace

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.anaphora import lacks_noun
from pyrecipe.ground.parsing.frames import Description, Frame, Relation
from pyrecipe.ground.parsing.noun_phrases import Chunk, linked, qualify
from pyrecipe.text.english.word_lists import word_set

PUTTING = word_set("put place stick pop")  # "put the mug in" means into what was spoken of
_MOVING = word_set("move take carry bring transfer return")
_BREWS = (("water",), ("coffee",), ("tea",))  # drinks that are of no kind of drink


def split_at_gaps(parts: list[Chunk], verb: str) -> Iterator[list[Chunk]]:
    """Splits "put the mug in the sink and the plate on the table" into two instructions."""
    links = w.DESTINATIONS | {"with"} if verb in ("fill", "refill") else w.DESTINATIONS
    parts, start, placed = list(parts), 0, set[str]()
    for index, (link, description) in enumerate(parts):
        if link == "and" and placed and parts[index + 1 :] == [Chunk("into", None)]:
            parts[-1] = Chunk("in", Description("it"))  # "and the necklace inside"
        later = (part for part in parts[index + 1 : index + 3] if part.link != "from")
        following = next(later, Chunk("", None))
        goes_on = following.link in links and following.description
        # In "move the pen on the bed and the book to the shelf", the bed is where the pen is.
        is_origin = following.link == "to" and placed <= {"in", "on"} and verb in _MOVING
        if link == "and" and placed and goes_on and not is_origin:
            yield parts[start:index]
            start, placed = index, set()
        if link in links and description:
            placed.add(link)
    yield parts[start:]


def assemble(frame: Frame, parts: list[Chunk]) -> Frame:
    """Adds each noun phrase to the frame, as an object, a relation or a duration."""
    for index, (link, description) in enumerate(parts):
        if description is None:
            frame = _with_bare_link(frame, link)
            continue
        head = description.words[-1] if description.words else ""
        if link and frame.verb in ("distribute", "spread") and description.plural:
            description = replace(description, every=True)
        if link == "at" and w.is_number(head):
            frame = doubting(frame, f"at {description.text}")
        if head in w.TIME_UNITS:
            frame = _with_duration(frame, link, description)
        elif (link, description.text) == ("to", "one") and frame.verb in ("change", "switch"):
            break  # "Change the channel to one with music."
        elif head in w.PEOPLE or link == "for" or (link and _is_abstract(description)):
            frame = _ignoring(frame, link, description)
        elif link in ("", "and", "or", "of"):
            frame = _with_conjunct(frame, link, description, parts[index:])
        else:
            frame = _with_relation(frame, linked(link, description))
    return frame


def doubting(frame: Frame, phrase: str) -> Frame:
    return replace(frame, doubts=(*frame.doubts, f'"{phrase}" is not understood'))


def _with_bare_link(frame: Frame, link: str) -> Frame:
    """Adds a preposition that has no noun: "put the mug in", "with the lamp off"."""
    if link in ("in", "into", "on") and frame.objects and frame.verb in PUTTING:
        return _with_relation(frame, Relation(link, (Description("it"),)))
    if link == "from" and [r.preposition for r in frame.relations[-1:]] == ["with"]:
        return doubting(frame, f"with {frame.relations[-1].group[-1].text} off")
    return frame


def _describes(frame: Frame) -> bool:
    """Whether an "in it" that follows belongs to the last relation: "with coffee in it"."""
    relations = frame.relations or (frame.objects[-1].qualifiers if frame.objects else ())
    return bool(relations) and relations[-1].preposition in ("with", "holding", "in", "into")


def _is_abstract(description: Description) -> bool:
    """Whether it is of manner or amount, as "high power" is and "the counter top" is not."""
    words = description.words
    is_top = words[-1:] == ("top",) and any(map(w.is_noun, words[:-1]))
    return bool(words) and words[-1] in w.ABSTRACT and not is_top


def _ignoring(frame: Frame, link: str, description: Description) -> Frame:
    """Passes over a phrase that asks for nothing. After "and" it may be a further order."""
    if link in ("and", "or") and description.qualifiers:
        return doubting(frame, description.text)
    is_speaker = description.text in ("me", "us")
    return frame if is_speaker else replace(frame, ignored=(*frame.ignored, description.text))


def _with_duration(frame: Frame, link: str, time: Description) -> Frame:
    """Adds "for a minute" to the frame. "In a minute" and "every minute" say when, instead."""
    is_when = time.words[-1] != "time" and (link in ("in", "at") or time.every)
    doubts = (f'the robot cannot keep to "{time.text}"',) * is_when
    timed = frame.timed or time.words[-1] != "time" or link == "for"
    return replace(frame, timed=timed, doubts=frame.doubts + doubts)


def _with_conjunct(frame: Frame, link: str, description: Description, rest: list[Chunk]) -> Frame:
    """Adds a description to the list before it: the last relation's, or else the objects."""
    # In "the cups in the sink, just the red ones", it is the cups that are red.
    is_place_bare = all(len(each.words) < 2 for r in frame.relations for each in r.group)
    is_place_bare &= all(relation.preposition != "from" for relation in frame.relations[-1:])
    if frame.relations and not (lacks_noun(description) and is_place_bare):
        *others, last = frame.relations
        goes_on = any(later.link in w.DESTINATIONS for later in rest)
        # "the egg from the fridge and the cup", "the bowl with chips and the coke on ..."
        has_article = description.text.split()[0] in w.DETERMINERS
        has_source = [later.link for later in rest[1:2]] == ["from"]
        is_source = last.preposition == "from" and (has_article or has_source)
        is_inside = last.preposition == "with" and _is_also_inside(frame, description, rest)
        is_own = last.preposition == "with" and goes_on and not is_inside and frame.verb in PUTTING
        if (is_source or is_own) and frame.objects:  # The relation is the earlier object's alone.
            placed = (*frame.objects[:-1], qualify(frame.objects[-1], last))
            return replace(frame, objects=(*placed, description), relations=tuple(others))
        if not is_source and (last.preposition != "with" or not goes_on or is_inside):
            longer = last._replace(group=(*last.group, description), either=link == "or")
            return replace(frame, relations=(*others, longer))
    elif frame.objects and _is_also_inside(frame, description, rest):
        *others, held = frame.objects[-1].qualifiers or [Relation("", ())]
        if held.preposition == "holding":
            longer = held._replace(group=(*held.group, description))
            holder = replace(frame.objects[-1], qualifiers=(*others, longer))
            return replace(frame, objects=(*frame.objects[:-1], holder))
    objects = (*frame.objects, description)
    if len(frame.objects) == 1 and (narrower := _apposed(frame.objects[0], description)):
        objects = (narrower,)
    return replace(frame, objects=objects, either=frame.either or link == "or")


def _is_also_inside(frame: Frame, description: Description, rest: list[Chunk]) -> bool:
    """Whether it is the knife of "a pan with an egg and a knife", which goes in the pan too."""
    if not frame.objects:
        return False
    is_holder = ["vessel" in w.kinds_called(x.words[-1:]) for x in (*frame.objects, description)]
    is_said = any(x.link in ("in", "on") and x.description == Description("it") for x in rest[1:2])
    is_apart = description.text.startswith(("the ", "my ")) or is_holder[-1]
    held = (x for r in frame.relations or frame.objects[-1].qualifiers for x in r.group)
    is_apart |= any(x.words[-1:] in _BREWS or "drink" in w.kinds_called(x.words[-1:]) for x in held)
    return is_holder[:-1] == [True] and (is_said or not is_apart)


def _apposed(bare: Description, description: Description) -> Description | None:
    """Returns the one description that "the cup, the blue one" makes, if the two are like that."""
    if len(bare.words) != 1 or not bare.text.startswith("the ") or bare.text.count(" ") > 1:
        return None
    modifiers = tuple(word for word in description.words if word not in (*bare.words, "one"))
    is_same = lacks_noun(description) or description.words[-1:] == bare.words
    if not is_same or not (modifiers or description.text in ("the one", "the ones")):
        return None
    return replace(
        bare, text=description.text if modifiers else bare.text, words=modifiers + bare.words
    )


def _with_relation(frame: Frame, relation: Relation) -> Frame:
    """Adds a relation to the frame, or a relative clause to the description before it."""
    link, objects, relations = relation.preposition, frame.objects, frame.relations
    if link in ("holding", "where") and relations:
        *others, described = relations[-1].group
        last = relations[-1]._replace(group=(*others, qualify(described, relation)))
        return replace(frame, relations=(*relations[:-1], last))
    if link in ("holding", "where") and objects:
        return replace(frame, objects=(*objects[:-1], qualify(objects[-1], relation)))
    if not relation.group[0].words and link in ("in", "on") and _describes(frame):
        return frame
    return replace(frame, relations=(*relations, relation))
