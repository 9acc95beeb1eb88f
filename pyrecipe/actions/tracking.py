"""Follows a recipe's ingredients through its events."""

from collections.abc import Sequence

from pyrecipe.actions.events import Event


class Tracker:
    def __init__(self, ingredients: Sequence[str]) -> None:
        self.ingredients = ingredients

    def follow(self, events: Sequence[Event]) -> dict[str, list[str]]:
        return {}
