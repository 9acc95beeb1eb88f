"""Saving and loading a grounding model's folder."""

import shutil
from pathlib import Path

import pytest

import pyrecipe.ground
from pyrecipe.errors import InputError
from pyrecipe.ground.serialization import FILE, FORMAT, GroundingFolder

VERSION_1 = Path(__file__).with_name("model-v1")


def test_a_saved_model_loads_as_it_was(trained, tmp_path):
    trained.save(tmp_path)
    assert pyrecipe.ground.load(tmp_path).parameters == trained.parameters


@pytest.mark.parametrize("version", range(1, FORMAT.version + 1))
def test_a_model_of_each_format_version_still_runs(run, version):
    model = pyrecipe.ground.load(Path(__file__).with_name(f"model-v{version}"))
    assert "On Fork Sink" in run("Bus the fork.", model=model)["final"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 4', "upgrade pyrecipe"),
        ("pyrecipe grounding model", "something else", "is not a pyrecipe grounding model"),
        ('"memories"', "", "truncated or damaged"),
        ('"weights"', '"other"', "is damaged"),
        ('"rho": ', '"rho": NaN, "x": ', "is damaged"),
        ("on ?object~", "levitate ?object~", "is damaged"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(tmp_path, old, new, message):
    (tmp_path / FILE).write_text((VERSION_1 / FILE).read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        pyrecipe.ground.load(tmp_path)


def test_saving_spares_earlier_models_foreign_files_and_other_runs(trained, tmp_path):
    shutil.copy(VERSION_1 / FILE, tmp_path)
    with pytest.raises(InputError, match="holds an earlier model"):
        trained.save(tmp_path)
    with (
        GroundingFolder(tmp_path).claim(overwrite=True),
        pytest.raises(InputError, match="another run"),
    ):
        trained.save(tmp_path, overwrite=True)
    (tmp_path / FILE).write_text("my notes")
    with pytest.raises(InputError, match="will not be overwritten"):
        trained.save(tmp_path, overwrite=True)
    assert (tmp_path / FILE).read_text() == "my notes"
