from pyrecipe.cli.output import graph
from tests.cli.output.helpers import PIE, flow, minutes


def test_branches_run_side_by_side_and_a_join_waits_for_the_longer():
    assert graph.schedule(graph.events_of(PIE)) == {2: (0, 1800), 4: (0, 1200), 6: (1800, 4500)}


def test_an_alternative_and_an_open_ended_time_take_none():
    recipe = flow(
        ("bake", [], minutes(20)),
        ("grill", [0], minutes(5) | {"alternative": True}),
        ("keep", [1], {"duration": {"text": "up to 3 days", "min_seconds": None}}),
        ("reheat", [2], minutes(1)),
    )
    assert graph.schedule(graph.events_of(recipe)) == {0: (0, 1200), 3: (1200, 1260)}


def test_a_negated_event_does_not_count_as_the_one_before():
    assert not graph.links(flow(("boil", []), ("stir", [0], {"negated": True}), ("drain", [0])))
