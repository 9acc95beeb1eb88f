import pytest


@pytest.fixture
def at_any_size(monkeypatch):
    """Takes the small calls that tests make, which torch may be faster at."""
    monkeypatch.setattr("pyrecipe.nn.acceleration.rule.is_faster", lambda *_: True)
    monkeypatch.setattr("pyrecipe.nn.acceleration.rule._LEAST_BFLOAT16_STEPS", 2)
