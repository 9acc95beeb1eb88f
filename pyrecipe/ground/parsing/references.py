"""Which objects a description may mean: by category, containment, similarity or translation."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.focus import Focus
from pyrecipe.ground.parsing.frames import Description, Names, Relation
from pyrecipe.ground.parsing.object_names import vocabulary
from pyrecipe.ground.parsing.state_view import StateView
from pyrecipe.ground.world.kinds import Words, kinds, name_words
from pyrecipe.ground.world.room import number_of
from pyrecipe.ground.world.simulator import World
from pyrecipe.ground.world.terms import State

Translations = Mapping[str, Mapping[str, float]]  # word -> object -> probability

FLOORS = frozenset([("floor",), ("ground",)])


class Tier(NamedTuple):
    """The objects that one rule gives. A later tier counts only if no earlier object fits."""

    rule: str
    names: Names
    rho: float


class Scene(StateView):
    """A room in one state, as the text so far has left it."""

    def __init__(
        self,
        world: World,
        state: State,
        focus: Focus,
        table: Translations,
        spared: frozenset[str] = frozenset(),
        start: State = frozenset(),
    ) -> None:
        """`spared` are the things not to be touched, and `start` is the state before the text."""
        super().__init__(world, state)
        self.focus, self.spared, self.start = focus, spared, start
        self._is_wide = False
        self._table, self._vocabulary = table, vocabulary(world.room)
        self._tiers: dict[Description, list[Tier]] = {}
        recent = list(enumerate(focus.recent))[::-1]
        self.salience = {name: 1 - rank / 20 for rank, group in recent for name in group}
        self.beneath_focus = {self.place.get(name) for name in self.salience}

    def after(self, state: State, focus: Focus) -> "Scene":
        return Scene(self.world, state, focus, self._table, self.spared, self.start)

    def widest(self, *, fixtures: bool) -> "Scene":
        """Returns the scene for a prohibition, in which descriptions reach widest.

        "The stove" is every burner, and "anything" may include `fixtures`.
        """
        scene = self.after(self.state, self.focus)
        scene.salience, scene._is_wide = {}, fixtures
        return scene

    def with_spared_in_focus(self) -> "Scene":
        """Returns the scene for "leave the book there", which may speak of what it spares."""
        focus = self.focus.after(tuple(sorted(self.spared)), gathered=self.focus.gathered)
        return Scene(self.world, self.state, focus, self._table, start=self.start)

    def tiers(self, description: Description) -> list[Tier]:
        if description not in self._tiers:
            excepted = self.excepted(description)
            found = [
                tier._replace(names=names)
                for tier in self._rules(description)
                if (names := self._narrow(description, tier, excepted))
            ]
            self._tiers[description] = self._sources(description, found) or found
        return self._tiers[description]

    def named(self, description: Description) -> Names:
        return next((tier.names for tier in self.tiers(description)), ())

    def excepted(self, description: Description) -> set[str]:
        """Returns the objects left out. "The coffee, not the mug" leaves out neither."""
        is_one = bool(description.words) and not description.plural
        return {
            name
            for other in description.exceptions
            if not is_one or bool(self.substances(other)) == bool(self.substances(description))
            for name in self.named(other)
        }

    def rule_for(self, description: Description, name: str) -> str:
        """Returns the first rule by which the description may mean `name`."""
        return next((tier.rule for tier in self.tiers(description) if name in tier.names), "")

    def knows(self, word: str) -> bool:
        """Whether the word is in a phrase that one of the room's objects answers to."""
        return word in self._vocabulary.words

    def is_called(self, name: str, word: str) -> bool:
        """Whether the word is in the object's own name."""
        return word in name_words(name)

    def is_one_name(self, description: Description, name: str) -> bool:
        """Whether both sides of an "of" name the object: "a bag of chips", "a can of cola"."""
        inner = _after_of(description)
        is_compound = (*description.words[-1:], "of", *inner[0].words) in self._vocabulary.exact
        return is_compound or name in self.named(inner[0])

    def bears_out(self, name: str, word: str, description: Description) -> bool:
        """Whether a modifier is true of the object, or is part of a phrase for it."""
        words = description.words
        if self.rule_for(description, name) == "door":
            return name in self._vocabulary.exact.get((word,), ())
        phrases = (words[start:] for start in range(words.index(word) + 1))
        is_in_phrase = any(name in self._vocabulary.exact.get(phrase, ()) for phrase in phrases)
        return is_in_phrase or self._fits(name, word, description)

    def has_ordinal(self, name: str, description: Description) -> bool:
        """Whether the object's number is the description's: `Book_2` is the second book."""
        return number_of(name) == str(w.ORDINALS.get(description.ordinal))

    def substances(self, description: Description) -> Names:
        """Returns the substances that the words name: "hot water", "two cups of water"."""
        inner = _after_of(description)
        words = (inner[0] if inner else description).words
        return tuple(name for name in self.world.substances if _ends_with(words, name))

    def unknown_words(self, description: Description) -> list[str]:
        """Returns the modifiers that neither a name nor a state in this room can show."""
        known = {word for name in self.world.substances for word in name_words(name)}
        known |= {*w.OPPOSITES, *w.NUMBERS}
        modifiers = (word for word in description.words[:-1] if word.isalpha())
        return [x for x in modifiers if x not in known and x not in self._vocabulary.words]

    def stands_in(self, name: str, relation: Relation) -> bool:
        """Whether `name` is on, in or near what the relation names, or holds it."""
        if relation.preposition in ("with", "holding", "of"):
            held = [self._holds(name, other) for other in relation.group]
            return any(held) and (relation.either or all(held))
        return any(self._is_at(name, relation.preposition, other) for other in relation.group)

    def _holds(self, name: str, other: Description) -> bool:
        """Whether `name` contains or carries what `other` names, or is a part of it."""
        others, inside = self.named(other), self.contents.get(name, [])
        wanted = {*self.substances(other), *(s for o in others for s in self.yields(o))}
        is_vague = other.words[-1:] in [("food",), ("something",), ("anything",)]
        if wanted.intersection(inside) or (is_vague and inside):
            return True
        return self.room.whole.get(name) in others or name in map(self.place.get, others)

    def _is_at(self, name: str, preposition: str, other: Description) -> bool:
        """Whether `name` is on, in or near what `other` names."""
        others = self.named(other)
        if name in others and preposition in ("in", "where", "from"):
            return True  # "The water in the mug" is known by the mug.
        if preposition == "near" and name in map(self.place.get, others):
            return True
        if self.room.whole.get(name) in others:
            return True  # "the door on the fridge"
        if name not in self.place:
            # Cornell's rooms give no place for what is on the floor or on a counter.
            is_loose = "graspable" in self.room.traits[name] and not self.is_held(name)
            is_counter = not set(others).isdisjoint(self.room.having("counter"))
            return is_loose and (other.words[-1:] in FLOORS or is_counter)
        place = self.place[name]
        if place in others or self.room.whole.get(place) in others:
            return True
        return preposition == "near" and place in map(self.place.get, others)

    def familiar(self, names: Sequence[str]) -> list[str]:
        """Keeps the objects that the text has been about lately, or all if there are none."""
        return [name for name in names if name in self.salience] or list(names)

    def _rules(self, description: Description) -> Iterator[Tier]:
        words = description.words
        if description.names:
            yield Tier("category", description.names, 1.0)
            return
        if not words:
            yield from self._antecedents(description)
            return
        if self._is_wide and words in (("anything",), ("everything",)):
            yield Tier("category", self.room.names, 1.0)
            return
        exact = self._vocabulary.exact
        is_packed = words[-1] in w.PACKAGING and words[-1:] not in exact and words[-2:-1] in exact
        if (is_packed or (words[-1] == "top" and words[:-1])) and words[-2:] not in exact:
            words = words[:-1]  # "the table top", "the milk bottle"
        if words[-1] in ("door", "lid") and (
            owners := self._own_doors(words, is_plural=description.plural)
        ):
            yield Tier("door", owners, 1.0)
        inner = _after_of(description)
        compound = (*words, "of", *inner[0].words) if inner else ()
        if compound in self._vocabulary.exact:  # "bag of chips"
            words = compound
        if not self._vocabulary.lacks_compound(words):
            yield from self._named_by(words, description)

    def _named_by(self, words: Words, description: Description) -> Iterator[Tier]:
        """Yields what the words name, then what holds that, then what they may misspell."""
        found = list(self._category(words, "category", 1.0, self._by_spelling(description)))
        substances = {*self.substances(description)}
        substances.update(self._yielded(found[0].names if found else ()))
        if holders := tuple(n for n, inside in self.contents.items() if substances & {*inside}):
            found.append(Tier("containment", holders, 0.9))
        yield from found
        if words[-1] in ("everything", "anything"):  # What is turned off need not be portable.
            yield Tier("fixtures", self.room.names, 0.5)
        for other in _after_of(description):  # "a can of coke"
            yield from self.tiers(other)
        if not found and not substances and not w.is_noun(words[-1]):
            respelt = tuple(w.respelt(word, self._vocabulary.words) for word in words)
            yield from self._category(respelt, "similarity", 0.85)
            yield from self._translations(words)

    def _sources(self, description: Description, tiers: list[Tier]) -> list[Tier]:
        """Returns the bowl of "the milk from the bowl", or of noodles that are in one."""
        places = (r for r in description.qualifiers if r.preposition in ("from", "where"))
        named = {name for r in places for each in r.group for name in self.named(each)}
        if tiers and self.room.domain.tidy and {*tiers[0].names} <= {*self.room.having("ramen")}:
            named.update(self.place.get(name, "") for name in tiers[0].names)
        return [tier for tier in tiers if tier.rule == "containment" and named & {*tier.names}]

    def _own_doors(self, words: Words, *, is_plural: bool) -> Names:
        """Returns what is its own door: the fridge, for "the fridge door" or then "the door"."""
        whole = {name for name, doors in self.room.doors.items() if doors == (name,)}
        whole -= {self.room.whole.get(door) for door in self.room.having("door")}
        if owner := words[:-1]:
            named = next(self._category(owner, "", 0.0), Tier("", (), 0.0)).names
        else:
            named = self.room.names if is_plural else tuple(self.salience)
            # It is the room's, unless a cupboard has been opened.
            if words[-1] == "door" and self.room.having("door"):
                named = () if is_plural else tuple(filter(self._is_left_open, named))
        return tuple(name for name in named if name in whole)

    def _is_left_open(self, name: str) -> bool:
        """Whether the text has opened something that has a door, unlike a drawer or a box."""
        traits = self.room.traits.get(name, frozenset())
        has_door = "container" in traits and traits.isdisjoint(("graspable", "drawer", "bin"))
        return has_door and ("opened", name) in self.state - self.start

    def _yielded(self, names: Names) -> Iterator[str]:
        """Yields the substances that come from those of `names` that are not mere vessels."""
        sources = (name for name in names if "vessel" not in self.room.traits[name])
        return (substance for name in sources for substance in self.yields(name))

    def _antecedents(self, pronoun: Description) -> Iterator[Tier]:
        if self.focus.is_lost:
            return
        groups = {self.focus.gathered: "pronoun"} if pronoun.plural and self.focus.gathered else {}
        rule, latest = "pronoun", self.focus.clauses[0] if self.focus.clauses else ()
        pair = tuple(x for group in latest for x in group if x in self.room.having("graspable"))
        if "both" in pronoun.text.split() and len(pair) == 2 and not groups:  # "A in B; move both"
            groups[pair] = rule
        for clause in self.focus.clauses:
            groups |= {group: groups.get(group, rule) for group in clause}
            if any(group[0] in self.room.having("graspable") for group in clause):
                rule = "far pronoun"
        several = pronoun.plural and bool(pronoun.text)
        for rank, group in enumerate(sorted(groups, key=lambda group: several and len(group) == 1)):
            yield Tier(groups[group], group, 1 / (1 + rank))

    def _by_spelling(self, description: Description) -> Names:
        """Returns the objects whose own name is a plural that the description has: `Glasses`."""
        said = description.text.split()
        return tuple(name for word in said for name in self._vocabulary.plurals.get(word, ()))

    def _category(self, words: Words, rule: str, rho: float, spelt: Names = ()) -> Iterator[Tier]:
        """Yields the longest known phrase that ends last, since English heads come last.

        The objects that have the phrase as their name come before those that it is a synonym for.
        """
        for end in range(len(words), 0, -1):
            phrases = [words[start:end] for start in range(max(0, end - 4), end)]
            for phrase in phrases:
                exact = self._vocabulary.exact.get(phrase, [])
                hinted = [n for n in self._vocabulary.hints.get(phrase, []) if n not in exact]
                if exact or hinted:
                    best = self._vocabulary.best_named(phrase, spelt)
                    yield Tier(rule, best, rho)
                    yield Tier("synonym", tuple(n for n in exact if n not in best), 0.8 * rho)
                    yield Tier("hint", tuple(hinted), 0.6 * rho)
                    return
            if w.is_noun(words[end - 1]):
                return  # A "coffee table" is not coffee, even where there is no table.

    def _translations(self, words: Words) -> Iterator[Tier]:
        scores = {
            name: probability
            for word in words[-1:]
            for name, probability in self._table.get(word, {}).items()
            if name in self.room.traits
        }
        if scores:
            yield Tier("translation", tuple(scores), max(scores.values()))

    def _narrow(self, description: Description, tier: Tier, excepted: set[str]) -> Names:
        """Keeps the objects that fit the description's modifiers, qualifiers and exceptions."""
        names = [name for name in tier.names if name not in excepted]
        if description.other:
            names = [name for name in names if name not in self.salience]
        for word in description.words:
            names = self._with_modifier(names, word, description)
        names = [name for name in names if self.has_ordinal(name, description)] or names
        for relation in description.qualifiers:
            met = [name for name in names if self.stands_in(name, relation)]
            if not description.plural:  # One "between the book and the mug" is near both.
                each = [relation._replace(group=(other,)) for other in relation.group]
                met = [n for n in met if all(self.stands_in(n, r) for r in each)] or met
            # Writers misjudge where a named thing is, but "everything" has nothing else to go by.
            is_strict = description.words[-1:] in kinds()["item"].words
            names = met if met or is_strict else names
        if description.words[-1:] == ("dish",) and not description.plural:  # One dish is no cup.
            names = [name for name in names if "cup" not in self.room.traits[name]] or names
        if description.words and not description.plural and not description.indefinite:
            # After "the novel" it is "the book", but after "the desk", "the table" is another.
            called = [name for name in names if self.is_called(name, description.words[-1])]
            is_furniture = all("furniture" in self.room.traits[name] for name in names)
            names = self.familiar(called if called and is_furniture else names)
        free = [name for name in names if name not in self.spared]
        return tuple(free or names)

    def _with_modifier(self, names: list[str], word: str, description: Description) -> list[str]:
        """Keeps the objects that the word fits.

        Only a colour, a number, or a state that the room shows may leave none.
        """
        if word in w.COLOURS and any(w.COLOURS.intersection(name_words(n)) for n in names):
            names = [name for name in names if word in name_words(name)]
        elif word.isdecimal() and word == description.words[-1] and any(map(number_of, names)):
            names = [name for name in names if self._fits(name, word, description)]
        elif description.plural and not description.count and self._picks_by_state(word):
            names = [name for name in names if self.is_in_state(name, word)]
        # A room that shows which shirt is dirty shows which is clean.
        possible = (
            [name for name in names if self.is_in_state(name, word) is None]
            if word in w.STATE_OF_WORD
            else []
        )
        fitting = [name for name in names if self._fits(name, word, description)]
        if word in ("open", "closed", "running", "idle") and len(fitting) > 1 and self.start:
            # "Open the closed one and close the open one" speaks of them as they were.
            before = self.after(self.start, self.focus)
            as_seen = [name for name in fitting if before.is_in_state(name, word)]
            fitting = fitting if description.plural else as_seen or fitting
        return fitting or possible or names

    def _picks_by_state(self, word: str) -> bool:
        """Whether the room says which things the adjective is true of."""
        return word in ("empty", "full") or (
            (word in w.STATE_OF_WORD or self.room.domain.fluents.get(word) == 1)
            and any(atom[0] == w.STATE_OF_WORD.get(word, word) for atom in self.start)
        )

    def _fits(self, name: str, word: str, description: Description) -> bool:
        """Whether a word singles `name` out: "chocolate syrup", "fridge door", "cup 2"."""
        if w.is_number(word):
            return number_of(name) == str(w.NUMBERS.get(word, word))
        if word == description.words[-1]:
            return False
        whole = self.room.whole.get(name)
        if word in name_words(name) or (whole and whole in self._vocabulary.exact.get((word,), ())):
            return True
        others = self._vocabulary.exact.get((word,), ())  # "the desk lamp", "the sock drawer"
        if self.place.get(name) in others or name in map(self.place.get, others):
            return True
        is_chilled = self.place.get(name) in self.room.having("fridge")
        if is_chilled and w.STATE_OF_WORD.get(word) == "cold" and description.text[:4] == "the ":
            return True
        inside = self.contents.get(name, ())
        return any(_ends_with((word,), s) for s in inside) or bool(self.is_in_state(name, word))


def _after_of(description: Description) -> list[Description]:
    return [d for r in description.qualifiers if r.preposition == "of" for d in r.group]


def _ends_with(words: Words, substance: str) -> bool:
    own = name_words(substance)
    return bool(own) and (words[-len(own) :] == own or words[-1:] == ("".join(own),))
