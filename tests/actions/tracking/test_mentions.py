import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyrecipe.actions.tracking.ingredient_list import IngredientList
from pyrecipe.actions.tracking.mentions import read_heading, read_line, read_phrase


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("1 ½ cups finely chopped red onion, divided", ["red onion"]),
        ("2 sticks (½ lb / 225 g) unsalted butter, softened", ["butter"]),
        ("3 large, ripe pears, cored", ["pears"]),
        ("3 cloves garlic", ["garlic"]),
        ("2 garlic cloves", ["garlic"]),
        ("6 whole cloves", ["cloves"]),
        ("Juice of 2 lemons", ["lemon juice"]),
        ("1 tsp cream of tartar", ["cream of tartar"]),
        ("Salt and freshly ground black pepper to taste", ["salt", "black pepper"]),
        ("2 cups chicken or vegetable broth", ["chicken broth"]),
        ("1 tbsp butter or olive oil", ["butter"]),
        ("1 cup low-fat or whole milk", ["milk"]),
        ("dark or milk chocolate chips", ["dark chocolate chips"]),
        ("4 bone-in pork chops", ["pork chops"]),
        ("1 cup hot milk", ["milk"]),
        ("A dash of hot sauce", ["hot sauce"]),
        ("2 JALAPEÑOS", ["jalapeños"]),
        ("Topping: 1 cup cream", ["cream"]),
        ("Flour: 200 g", ["flour"]),
        ("For the sauce:", []),
        ("", []),
    ],
)
def test_a_line_gives_short_names(line, names):
    assert [food.name for food in read_line(line)] == names


LIST = [
    "1 cup brown sugar",
    "1 cup white sugar",
    "2 cups chicken stock",
    "4 chicken thighs",
    "2 tomatoes",
    "1 tsp vanilla extract",
    "1 cup orange juice",
    "1 lemon",
    "3 carrots",
    "butter or margarine",
]


@pytest.mark.parametrize(
    ("phrase", "names"),
    [
        ("the white sugar", ["white sugar"]),
        ("both sugars", ["brown sugar", "white sugar"]),
        ("the chicken", ["chicken thighs"]),
        ("the meat", ["chicken thighs"]),
        ("the broth", ["chicken stock"]),
        ("tomato slices", ["tomatoes"]),
        ("vanilla", ["vanilla extract"]),
        ("lemon juice", ["lemon"]),
        ("the vegetables", ["tomatoes", "carrots"]),
        ("melted margarine", ["butter"]),
        ("parsley", []),
    ],
)
def test_a_phrase_finds_its_line(phrase, names):
    assert IngredientList(LIST).index.find(*read_phrase(phrase)) == names


@pytest.mark.parametrize(
    ("one", "several"),
    [
        ("tomato", "tomatoes"),
        ("leaf", "leaves"),
        ("cookie", "cookies"),
        ("brioche", "brioches"),
        ("sloe", "sloes"),
        ("octopus", "octopuses"),
        ("goose", "geese"),
        ("chile", "chillies"),
    ],
)
def test_a_singular_finds_its_plural(one, several):
    assert IngredientList([f"2 {several}"]).index.find(*read_phrase(f"the {one}")) == [several]


@pytest.mark.parametrize(
    ("line", "keys"),
    [
        ("For the sauce:", ("sauce",)),
        ("**Topping**", ("topping",)),
        ("To serve", ("serve",)),
        ("Dry ingredients", ("dry", "ingredient")),
        ("Topping: cream", None),
        ("Soy sauce", None),
        ("500 g pastry", None),
        ("Salt", None),
    ],
)
def test_a_heading_is_told_from_a_food(line, keys):
    assert read_heading(line) == keys


@given(
    st.text() | st.lists(st.sampled_from(["of", "or", "and", "juice", "(", ",", "2"])).map(" ".join)
)
def test_any_line_gives_lower_case_names_or_none(line):
    assert all(food.name and food.name == food.name.lower() for food in read_line(line))
