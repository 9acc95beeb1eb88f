"""Groups the records of `predict` by recipe, for display."""

from pyrecipe.cli.output import Record


def is_recipe(group: list[Record]) -> bool:
    """Whether a group is a recipe, rather than one sentence on its own."""
    return "step" in group[0]


def group_by_recipe(records: list[Record]) -> list[list[Record]]:
    """Returns a group for the records of each recipe, and one for each sentence that is in none."""
    groups: list[list[Record]] = []
    for record in records:
        if groups and record.get("sentence", 1) > 1:
            groups[-1].append(record)
        else:
            groups.append([record])
    return groups
