"""Indexes a recipe's ingredients by their words, to find the ones that a mention means."""

from collections.abc import Container
from itertools import islice

from pyrecipe.actions.tracking import kitchen_words as words
from pyrecipe.actions.tracking.mentions import Mention

# Searches stop here, so that time stays linear in a list of any length.
MAX_INGREDIENTS = 100


class IngredientIndex:
    """The foods of an ingredient list, by name."""

    __slots__ = ("_by_word", "_unused", "foods")

    def __init__(self, unused: Container[str]) -> None:
        """`unused` holds the names that the steps have not used so far."""
        self.foods: dict[str, Mention] = {}
        self._by_word: dict[str, list[Mention]] = {}
        self._unused = unused

    def add(self, food: Mention) -> str:
        """Indexes a food, and returns its name: that of an earlier one, if they are the same."""
        if food.name in self.foods:
            return food.name
        by_word = self._by_word
        for other in by_word.get(food.keys[-1], ()):
            if other.keys == food.keys:  # "1 egg" and "2 eggs"
                return other.name
        self.foods[food.name] = food
        for key in food.keys + food.aliases:
            if key not in by_word:
                by_word[key] = [food]
            elif len(by_word[key]) < MAX_INGREDIENTS:
                by_word[key].append(food)
        return food.name

    def is_listed(self, mention: Mention) -> bool:
        """Whether a food that is no group of others has this head: "mixed spice", for "spice"."""
        head, is_plural = mention.keys[-1], mention.name.endswith("s")
        foods = [food for food in self._by_word.get(head, ()) if food.keys[-1] == head]
        return any(not is_plural or food.name.endswith("s") for food in foods)

    def find(self, mention: Mention) -> list[str]:
        """Returns the names that a mention means: one as a rule, several for "the vegetables"."""
        if mention.name in self.foods:
            return [mention.name]
        keys = mention.keys
        head = keys[-1]
        candidates = self._by_word.get(head, [])
        if head in words.PARTS and len(keys) > 1:
            candidates = candidates + self._by_word.get(keys[-2], [])
        if not candidates and head not in words.CATEGORIES:
            return self._by_other_words(mention) if len(keys) > 1 and self.foods else []
        is_bare_plural = len(candidates) > 1 and len(keys) == 1 and mention.name.endswith("s")
        if is_bare_plural and (names := _varieties(head, candidates)):
            return names
        best = self._best_match(mention, candidates)
        if (
            head in words.CATEGORIES
            and keys[0] in (head, "dry")
            and not (best and best.keys[-1] == head)
        ):
            foods = islice(self.foods, MAX_INGREDIENTS)
            if names := [name for name in foods if self.is_in(words.CATEGORIES[head], name)]:
                return names
        return [best.name] if best else []

    def _by_other_words(self, mention: Mention) -> list[str]:
        """Finds cornmeal for "corn meal", and an unused tomato for "tomato puree"."""
        *others, head = mention.keys
        if joined := self._by_word.get(others[-1] + head):
            return [joined[0].name]
        foods = [
            food for key in others if mention.is_product for food in self._by_word.get(key, ())
        ]
        return [food.name for food in foods if len(food.keys) == 1 and food.name in self._unused]

    def is_in(self, category: frozenset[str], name: str) -> bool:
        return self.foods[name].kind in category

    def _best_match(self, mention: Mention, candidates: list[Mention]) -> Mention | None:
        """Picks the candidate with the highest score; of equals, the first that is unused."""
        best, best_score = None, 0
        for food in candidates:
            score = _match_score(mention, food)
            if score and (score := 2 * score + (food.name in self._unused)) > best_score:
                best, best_score = food, score
        return best


def _varieties(head: str, candidates: list[Mention]) -> list[str]:
    """Returns the foods, each listed as singular, that a plural such as "both sugars" covers."""
    names = [food.name for food in candidates if food.keys[-1] == head]
    return names if len(names) > 1 and not any(name.endswith("s") for name in names) else []


def _match_score(mention: Mention, food: Mention) -> int:
    """Scores a mention against a listed food that shares a word with it; 0 is no match."""
    said, listed = mention.keys, food.keys
    if said == listed:
        return 100
    shared = len([key for key in said if key in listed or key in food.aliases])
    head = said[-1]
    if head == listed[-1] or food.aliases[-1:] == (head,):
        if shared < len(said) and shared < len(listed) and head in words.GENERIC_HEADS:
            return 0
        if mention.is_product and shared < len(said):
            return 0  # "the egg mix" is not the cake mix
        return 10 * shared + 8 - len(listed)
    if _is_another_food(mention, listed, shared):
        return 0
    return 10 * shared + (4 if listed[-1] in words.PARTS else 0) - len(listed)


def _is_another_food(mention: Mention, listed: tuple[str, ...], shared: int) -> bool:
    """Whether two names with different heads, and `shared` words in common, are two foods."""
    head, listed_head = mention.keys[-1], listed[-1]
    if listed_head in words.DERIVED or (mention.is_product and head in words.MIXTURES):
        return True
    if listed_head in words.PARTS:
        return head in words.EGG_PARTS and listed_head in words.EGG_PARTS
    # Lemon zest comes of lemons, but not of lemon curd; and tomatoes are not tomato paste.
    is_plural = mention.name.endswith("s") and listed_head in words.GENERIC_HEADS
    return shared < len(listed) and (shared < len(mention.keys) or is_plural)
