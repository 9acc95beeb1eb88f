"""A JSON object to records, whichever of the known layouts it has."""

from collections.abc import Iterable, Mapping

from pyrecipe.errors import InputError, NoRecipe
from pyrecipe.text.formats.bosselut import bosselut_sentences, is_bosselut
from pyrecipe.text.io.fields import Fields
from pyrecipe.text.label_keys import KINDS
from pyrecipe.text.schema import Record, as_record


def object_records(value: object, place: str, source: str) -> Iterable[Record]:
    if isinstance(value, Record):
        return [value]
    if is_bosselut(value):
        return bosselut_sentences(value, place, source)
    # schema.org has 'text' and 'steps' too, with other meanings.
    is_linked_data = isinstance(value, Mapping) and any(
        key in value for key in ("@type", "@graph", "@context")
    )
    try:
        if not is_linked_data:
            return [as_record(value, place, source)]
    except InputError as error:
        if recipes := _other_layouts(value, place, source):
            return recipes
        fields = Fields(value if isinstance(value, Mapping) else {}, place)
        if _has_key(fields, "text", "steps"):
            raise
        if _has_key(fields, "instructions"):
            if _has_key(fields, *KINDS):
                raise
            return []  # a collection's entry that has no steps
        raise NoRecipe(place, str(error).removeprefix(f"{place}: ")) from None
    return _other_layouts(value, place, source)


def _has_key(fields: Fields, *keys: str) -> bool:
    return any(fields.get(key) is not None for key in keys)


def _other_layouts(value: object, place: str, source: str) -> list[Record]:
    from pyrecipe.text.formats.schema_org.recipes import find_recipes

    return [*find_recipes(value, place, source)]
