"""A recipe's ingredients, and which of them a mention means."""

from collections.abc import Container, Iterable
from itertools import islice

from pyrecipe.actions.tracking import kitchen_words as words
from pyrecipe.actions.tracking.mentions import PRODUCT, Mention, read_line

# Searches stop here, so that time stays linear in a list of any length.
MOST_INGREDIENTS = 100


class Pantry:
    __slots__ = ("_by_word", "_used", "foods", "has_list")

    def __init__(self, lines: Iterable[str], used: Container[str]) -> None:
        """`used` holds the names that the steps have come to so far."""
        self.foods: dict[str, Mention] = {}
        self._by_word: dict[str, list[Mention]] = {}
        self._used = used
        for line in lines:
            for food in read_line(line):
                self.add(food)
        self.has_list = bool(self.foods)

    def add(self, food: Mention) -> None:
        if food.name in self.foods:
            return
        by_word = self._by_word
        for other in by_word.get(food.keys[-1], ()):
            if other.keys == food.keys:  # "1 egg" and "2 eggs"
                return
        self.foods[food.name] = food
        for key in food.keys + food.aliases:
            if key not in by_word:
                by_word[key] = [food]
            elif len(by_word[key]) < MOST_INGREDIENTS:
                by_word[key].append(food)

    def find(self, mention: Mention) -> list[str]:
        """The names that a mention means: one as a rule, several for "the vegetables"."""
        if mention.name in self.foods:
            return [mention.name]
        keys = mention.keys
        head = keys[-1]
        candidates = self._by_word.get(head, [])
        if head in words.PARTS and len(keys) > 1:
            candidates = candidates + self._by_word.get(keys[-2], [])
        if len(keys) == 1 and mention.name.endswith("s") and len(candidates) > 1:
            alike = [food for food in candidates if food.keys[-1] == head]
            if len(alike) > 1 and not any(food.name.endswith("s") for food in alike):
                return [food.name for food in alike]  # "both sugars"
        best, best_score = None, 0
        for food in candidates:
            score = _likeness(mention, food)
            if score and (score := 2 * score + (food.name not in self._used)) > best_score:
                best, best_score = food, score
        if (
            head in words.KINDS
            and keys[0] in (head, "dry")
            and not (best and best.keys[-1] == head)
        ):
            return self.among(words.KINDS[head], self._first()) or ([best.name] if best else [])
        return [best.name] if best else []

    def unused(self) -> list[str]:
        return [name for name in self._first() if name not in self._used]

    def among(self, kind: frozenset[str], names: Iterable[str]) -> list[str]:
        """Those of the names that are of this kind."""
        return [name for name in names if self.is_of(kind, name)]

    def is_of(self, kind: frozenset[str], name: str) -> bool:
        keys = self.foods[name].keys
        if "bell" in keys:  # The one pepper that is a vegetable.
            return "bell" in kind
        return keys[-1] in kind or (keys[-1] in words.PARTS and keys[0] in kind)

    def _first(self) -> Iterable[str]:
        return islice(self.foods, MOST_INGREDIENTS)


def _likeness(mention: Mention, food: Mention) -> int:
    """0 if they differ. They have a word in common."""
    said, listed = mention.keys, food.keys
    if said == listed:
        return 100
    shared = len([key for key in said if key in listed or key in food.aliases])
    head = said[-1]
    is_plural = mention.name.endswith("s") and food.keys[-1] in words.BROAD_HEADS
    if head == listed[-1] or food.aliases[-1:] == (head,):
        if shared < len(said) and shared < len(listed) and head in words.BROAD_HEADS:
            return 0
        if mention.kind == PRODUCT and shared < len(said):
            return 0  # "the egg mix" is not the cake mix
        return 10 * shared + 8 - len(listed)
    if listed[-1] in words.DERIVED or (mention.kind == PRODUCT and head in words.MIXTURES):
        return 0
    if listed[-1] not in words.PARTS:
        # Lemon zest comes of lemons, but not of lemon curd; and tomatoes are not tomato paste.
        if shared < len(listed) and (shared < len(said) or is_plural):
            return 0
    elif head in words.EGG_PARTS and listed[-1] in words.EGG_PARTS:
        return 0
    return 10 * shared + (4 if listed[-1] in words.PARTS else 0) - len(listed)
