import pytest

from pyrecipe.text import read


@pytest.mark.parametrize(("names", "titles"), [("AB", ["A", "B"]), ("A", ["My recipes"])])
def test_a_collections_name_is_no_title(write, names, titles):
    text = "".join(f"## {name}\n- 1 slice bread\n\nToast the bread.\n\n" for name in names)
    assert [recipe.title for recipe in read(write("a.md", f"# My recipes\n{text}"))] == titles
