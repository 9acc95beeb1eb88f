import pytest

from pyrecipe.errors import DoubtfulReading, InputError, NoRecipe
from pyrecipe.text import read
from tests.text.formats.helpers import TEA, contents

RECIPE = "title: Tea\ningredients:\n- 2 cups water\nsteps:\n- Boil water.\n- Pour.\n"
TOML = 'title = "Tea"\ningredients = ["2 cups water"]\nsteps = ["Boil water.", "Pour."]\n'
LISTED = "".join(f"  {line}\n" for line in RECIPE.splitlines())


@pytest.mark.parametrize("name", ["a.yaml", "piped"])
@pytest.mark.parametrize(
    "text",
    [
        RECIPE,
        f"---\n# Mine\n{RECIPE}",
        f"-\n{LISTED}",
        f"recipes:\n-\n{LISTED}",
        "name: Tea\ningredients:\n- {amount: 2, unit: cups, name: water}\n"
        "method: |\n  1. Boil water.\n  2. Pour.",
        "name: Tea\ningredients:\n  water: 2 cups\ndirections:\n- step: Boil water.\n- step: Pour.",
        "base: &b {ingredients: [2 cups water]}\nx:\n  <<: *b\n  name: Tea\n"
        "  steps:\n  - Boil water.\n  - Pour.",
    ],
)
def test_layouts(write, name, text):
    assert contents(write(name, text)) == [TEA]


def test_each_document_and_item_has_its_place(write):
    found = read(write("a.yml", f"{RECIPE}---\n-\n{LISTED}-\n{LISTED}"))
    assert [recipe.place for recipe in found] == ["a.yml:1", "a.yml:9", "a.yml:16"]


def test_text_stays_text(write):
    text = "name: No\nsteps:\n- Bake: 20 minutes\n- Stir in these:\n  - 2 eggs\n  - 1 cup milk"
    (found,) = read(write("a.yaml", f"{text}\n- Serve."))
    assert found.title == "No"
    assert found.steps == ("Bake: 20 minutes", "Stir in these: 2 eggs; 1 cup milk", "Serve.")


def test_steps_alone_are_a_recipe(write):
    (found,) = read(write("a.yaml", "steps:\n- Boil it\n- chill: overnight"))
    assert found.steps == ("Boil it", "chill: overnight")


def test_parts_with_their_own_steps_make_one_recipe(write):
    text = "name: Tea\nparts:\n- {name: Pot, steps: [Boil it.]}\n- {name: Cup, steps: [Pour it.]}"
    (found,) = read(write("a.yaml", text))
    assert (found.steps, found.sections) == (("Boil it.", "Pour it."), (("Pot", 0), ("Cup", 1)))


def test_labelled_sentences(write):
    (found,) = read(write("a.yaml", "- text: Stir.\n  actions: [stir]\n  action_spans: [[0, 4]]"))
    assert (found.actions, found.action_spans) == (("stir",), ((0, 4),))


def test_a_tag_runs_nothing(write, tmp_path):
    text = f"{RECIPE}x: !!python/object/apply:os.mkdir [made]"
    assert contents(write("a.yaml", text)) == [TEA]
    assert not (tmp_path / "made").exists()


BOMB = "a0: &a0 [Stir.]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
TOWER = "a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BOMB + "steps: *a12", "7: aliases repeat too much"),
        (f"- &a [{'Stir.,' * 9_000}]\n" + "- *a\n" * 99, r"\d+: aliases repeat too much"),
        ("steps: &a [*a]", "1: not valid YAML: an alias has no anchor"),
        (TOWER, r"\d+: nested more than 64"),
        ("[" * 99 + "]" * 99, "1: nested more than 64"),
        (f"a: {'b' * 10_000_000}", "1: the YAML value, .* is longer than 10,000,000"),
        (f"{RECIPE}- Tip: this: that", "7: not valid YAML: .* put quotes around"),
        (f"{RECIPE}steps: [Stir.]", "1: the key 'steps' appears twice"),
        ("a: \x01", " not valid YAML"),
    ],
    ids=lambda value: value[:20],
)
def test_faults(write, text, cause):
    with pytest.raises(InputError, match=rf"^a\.yaml:{cause}"):
        read(write("a.yaml", text))


@pytest.mark.filterwarnings("error")
def test_settings_are_no_recipe_and_a_folder_passes_over_them(write):
    write("box/ci.yml", "name: CI\nmethod: GET\nsteps:\n- run: make all\n- name: Run the tests\n")
    write("box/tea.yaml", RECIPE)
    assert contents("box") == [TEA]
    with pytest.raises(NoRecipe):
        read("box/ci.yml")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["a.md", "piped"])
@pytest.mark.parametrize(
    "text",
    [
        f"---\n{RECIPE}---\n\nA good start to the day.",
        f"---\n{RECIPE}...\nA good start to the day.",
        f"---\ntitle: Tea\nrecipe:\n{LISTED.partition(chr(10))[2]}---\nA good start.\n",
        "---\ntitle: Tea\ndirections_markdown: |\n  1. Boil water.\n  2. Pour.\n---\n"
        "## Ingredients\n- 2 cups water",
        f"+++\n{TOML}+++\nA good start to the day.",
        f"---\n{RECIPE}---\n## Method\n\n1. Boil water.\n2. Pour.",
        "---\ntitle: Tea\ningredients: [2 cups water]\nmethod: stove\n---\nBoil water.\n\nPour.",
        "---\ntitle: Tea\ningredients: [2 cups water]\nsteps: [Boil water.]\n---\n1. Pour.",
        "---\ntitle: Tea\nserves: 1: or 2\n---\n- 2 cups water\n\n1. Boil water.\n2. Pour.",
    ],
)
def test_front_matter(write, name, text):
    assert contents(write(name, text)) == [TEA]


def test_front_matter_gives_yield_and_times_to_the_steps_below(write):
    (found,) = read(write("a.md", "---\nservings: 2\nprep_time: 5 min\n---\n1. Boil water."))
    assert (found.yields, found.times) == (("2",), ("Prep time: 5 min",))


def test_an_instruction_below_a_recipe_in_front_matter_is_a_doubt(write):
    with pytest.warns(DoubtfulReading, match=r"^a\.md:10: read as a note"):
        (found,) = read(write("a.md", f"---\n{RECIPE}---\n\nStir in the milk."))
    assert found.notes == ("Stir in the milk.",)


@pytest.mark.parametrize("text", [f"---\n{RECIPE}- a: b: c\n---", f"+++\n{TOML}=\n+++"])
def test_broken_front_matter_that_has_steps_is_refused(write, text):
    with pytest.raises(InputError, match=r"^a\.md:(8: not valid YAML| not valid TOML.*line 5)"):
        read(write("a.md", f"{text}\nStir."))
