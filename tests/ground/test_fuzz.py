"""A short run of the fuzzer; `python -m benchmarks.ground_fuzz` runs 100,000 cases."""

from benchmarks.ground_fuzz import fuzz


def test_random_texts_and_rooms_give_a_valid_plan_or_a_message(trained):
    counts = fuzz(1500, seed=0, models=[trained])
    assert min(counts[outcome] for outcome in ("complete", "incomplete", "refused")) > 30
