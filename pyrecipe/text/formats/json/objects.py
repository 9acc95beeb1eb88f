"""A JSON object to records, whichever of the known layouts it has."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from pyrecipe.errors import InputError, NoRecipe
from pyrecipe.text.formats.bosselut import bosselut_sentences, is_bosselut
from pyrecipe.text.io.fields import Fields
from pyrecipe.text.label_keys import KINDS
from pyrecipe.text.schema import Recipe, Record, as_record

_METHODS = {"instructions", "directions", "recipeinstructions", "recipe_instructions"}
_NAMES = {"name", "recipe_name"}


def object_records(value: object, place: str, source: str) -> Iterable[Record]:
    if isinstance(value, Record):
        return [value]
    if is_bosselut(value):
        return bosselut_sentences(value, place, source)
    if isinstance(value, Mapping) and _is_no_record(tuple(value)):
        return object_recipes(value, place, source)
    try:
        return [as_record(value, place, source)]
    except InputError as error:
        if recipes := list(object_recipes(value, place, source)):
            return recipes
        fields = Fields(value if isinstance(value, Mapping) else {}, place)
        if _has_key(fields, "text", "steps") and not _has_steps_as_objects(fields):
            raise
        if _has_key(fields, "steps", *_METHODS):
            if _has_key(fields, *KINDS):
                raise
            return []  # a collection's entry that has no steps
        raise NoRecipe(place, str(error).removeprefix(f"{place}: ")) from None


def object_recipes(value: object, place: str, source: str) -> Iterator[Recipe]:
    """Yields the recipes in a value that is not a record: schema.org's, or a recipe manager's."""
    from pyrecipe.text.formats.json.data_frames import as_rows
    from pyrecipe.text.formats.managers import mealie
    from pyrecipe.text.formats.managers.adapters import adapted
    from pyrecipe.text.formats.schema_org.recipes import find_recipes

    if isinstance(value, Mapping) and mealie.is_backup(value):
        for number, recipe in enumerate(mealie.backup_recipes(value), 1):
            yield from find_recipes(adapted(recipe), f"{place}: recipe {number}", source)
    else:
        yield from find_recipes(adapted(as_rows(value)), place, source)


@lru_cache(256)
def _is_no_record(keys: tuple[object, ...]) -> bool:
    """Whether 'text' and 'steps' would have other meanings beside these keys than in a record."""
    names = {str(key).strip().lower() for key in keys}
    if names & {"@type", "@graph", "@context"}:
        return True
    if names.intersection(KINDS):
        return False
    # Mela keeps its blurb under 'text'.
    has_method = names & _METHODS or names >= {"method", "ingredients", "text"}
    return bool(has_method and names & {"title", "ingredients", *_NAMES})


def _has_key(fields: Fields, *keys: str) -> bool:
    return any(fields.get(key) is not None for key in keys)


def _has_steps_as_objects(fields: Fields) -> bool:
    """Tandoor gives a recipe with no method one step, whose instruction is empty."""
    steps = fields.get("steps")
    return isinstance(steps, list) and any(
        isinstance(s, Mapping) and "instruction" in s for s in steps
    )
