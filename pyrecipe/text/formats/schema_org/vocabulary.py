"""The keys under which schema.org and recipe apps keep each part of a recipe.

Keys are in lower case, without "_", "-" and spaces, and in order of preference.
"""


def _keys(text: str) -> tuple[str, ...]:
    return tuple(text.split())


TITLE = _keys("name title headline recipename recipetitle strmeal")
INGREDIENTS = _keys(
    "recipeingredient recipeingredients ingredients ingredientlines ingredientlist "
    "ingredientgroups extendedingredients supply"
)
SURE_STEPS = _keys(
    "recipeinstructions instructions directions recipesteps recipedirections cookinginstructions "
    "cookingsteps preparationsteps analyzedinstructions instructiongroups strinstructions "
    "howtomake howtocook howtoprepare"
)
# Other programs' settings have these keys too.
STEPS = SURE_STEPS + _keys("steps step method preparation procedure")
# Parts of a dish, if they have steps of their own.
COMPONENTS = _keys("sections components parts stages")
NOTES = _keys("notes note tips tip recipenotes hint warning")
YIELDS = _keys("recipeyield yield yields servings serves")
TIMES = {
    "preptime": "Prep time",
    "cooktime": "Cook time",
    "performtime": "Active time",
    "totaltime": "Total time",
}
SPLIT = _keys("partition split")

# What a step or a section holds: more items, its text, a name for it, and its place in a list.
PARTS = _keys("itemlistelement item items substeps") + STEPS
TEXT = _keys("text instruction direction steptext displaytext description content body details")
NAMES = TITLE + _keys("heading header section group label summary")
POSITION = _keys("position stepnumber number order index step")

# An ingredient as an object: its whole line, or the parts of it.
LINE = _keys("originaltext original rawtext raw display text")
AMOUNT = _keys("requiredquantity amount quantity qty value")
UNIT = _keys("unittext unit units measure")
FOOD = _keys("name food ingredient item product")
COMMENT = _keys("note notes comment preparation")

ALL = frozenset().union(
    *(TITLE, INGREDIENTS, COMPONENTS, NOTES, YIELDS, TIMES, SPLIT, PARTS, TEXT, NAMES, POSITION),
    *(LINE, AMOUNT, UNIT, FOOD, COMMENT, ("actions", "states", "inlanguage")),
)
