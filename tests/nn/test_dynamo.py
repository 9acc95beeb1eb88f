"""No change to torch's private names can break the import of dynamo, or another's compilation."""

import sys
from importlib import import_module

import pytest

from pyrecipe.nn import dynamo

CONFIG = """
from contextlib import contextmanager
class config:
    allow_rnn = False
    @contextmanager
    def patch(allow_rnn):
        config.allow_rnn = allow_rnn
        yield
        config.allow_rnn = False
"""
BUILDER = """
class VariableBuilder:
    def wrap_module(self, value, *, new_option=None):
        return getattr(globals().get("config"), "allow_rnn", False)
"""


class Ours:
    pass


@pytest.fixture(params=["imported before", "imported after"])
def patched(request, tmp_path, monkeypatch):
    """Imports a stand-in for dynamo's builder that has this source."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", sys.meta_path.copy())
    monkeypatch.setattr(dynamo, "_BUILDER", "changed_builder")

    def patched(source):
        (tmp_path / "changed_builder.py").write_text(source)
        if request.param == "imported before":
            import_module("changed_builder")
        dynamo.let_dynamo_trace(Ours)
        return import_module("changed_builder")

    yield patched
    del sys.modules["changed_builder"]


@pytest.mark.parametrize(
    "source", [CONFIG, CONFIG + "class VariableBuilder: pass", CONFIG + "VariableBuilder = None"]
)
def test_the_import_survives_the_loss_of_the_class_or_its_method(patched, source):
    assert not hasattr(getattr(patched(source), "VariableBuilder", None), "wrap_module")


@pytest.mark.parametrize("config", ["", "class config:\n    def patch(): pass"])
def test_without_the_flag_nothing_is_patched(patched, config):
    assert patched(config + BUILDER).VariableBuilder().wrap_module(Ours()) is False


def test_the_flag_is_set_for_our_layers_alone_whatever_the_arguments(patched):
    builder = patched(CONFIG + BUILDER).VariableBuilder()
    assert builder.wrap_module(value=Ours(), new_option=1) is True
    assert builder.wrap_module(object(), new_option=1) is False
