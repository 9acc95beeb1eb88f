import pytest

from pyrecipe.actions import jit


@pytest.mark.parametrize("compile_", [jit.compiled, jit.vectorized])
def test_a_loop_runs_where_no_folder_can_be_written(compile_, tmp_path, monkeypatch):
    source = tmp_path / "loop.py"
    source.write_text("def double(x):\n    return 2 * x\n")
    (blocked := tmp_path / "__pycache__").touch()  # A file stops even root from making a folder.
    for name in "HOME", "XDG_CACHE_HOME":
        monkeypatch.setenv(name, str(blocked))
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    names = {"__name__": __name__}
    exec(compile(source.read_text(), source, "exec"), names)
    double = compile_(names["double"])
    assert (double(21), double.stats.cache_path) == (42, None)
