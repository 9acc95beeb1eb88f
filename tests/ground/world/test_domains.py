"""A user's own domain: its actions, spellings and kinds work, and its mistakes get one line."""

import json
import shutil

import pytest

import pyrecipe.ground
from pyrecipe.errors import InputError
from tests.ground.world.rooms import changed, planned, states
from tests.paths import ROOT

GREENHOUSE = ROOT / "examples" / "greenhouse"


@pytest.fixture
def room(tmp_path):
    """The greenhouse, with a copy of its domain in `tmp_path`."""
    shutil.copytree(GREENHOUSE, tmp_path, dirs_exist_ok=True)
    return json.loads((GREENHOUSE / "room.json").read_text()) | {"domain": str(tmp_path)}


def test_new_actions_are_planned_with_the_bundled_ones(room):
    goal = ["state Rose Pruned", "not state Rose Wilted", "not state Fern Wilted"]
    actions, final = planned(room, *goal)
    assert {"prune Rose With Secateurs", "irrigate Rose Can", "irrigate Fern Can"} <= {*actions}
    assert "In Secateurs Toolbox" in final
    assert actions[: actions.index("irrigate Rose Can")].count("turn Tap") == 2


def test_a_new_action_is_simulated_and_checked(room):
    with pytest.raises(InputError, match="'irrigate Fern Can' needs state Can Water"):
        states(room, "moveto Can; grasp Can; moveto Fern; irrigate Fern Can")


def test_the_folder_is_relative_to_the_file_that_names_it(room, tmp_path):
    tasks = tmp_path / "tasks.jsonl"
    tasks.write_text(json.dumps(room | {"domain": ".", "actions": []}))
    assert "state Fern Wilted" in next(pyrecipe.ground.simulate(tasks))["states"][0]


def test_a_bundled_action_can_be_replaced_in_any_letter_case(room, tmp_path):
    (tmp_path / "domain.toml").write_text('[affordances]\nCutsStems = "key"')
    (tmp_path / "domain.pddl").write_text(
        """(DEFINE (DOMAIN Locks) (:predicates (wilted ?x) (Locked ?x) (key ?x))
          (:action UNLOCK :parameters (?x ?k)
            :precondition (AND (key ?k) (grasping ?k) (near ?x) (not (= ?x FLOOR)))
            :effect (not (locked ?x)))
          (:action open :parameters (?d)
            :precondition (and (openable ?d) (not (locked ?d)) (near ?d)) :effect (opened ?d)))"""
    )
    atoms = ["On Can Bench", "On Secateurs Bench", "state Toolbox Locked"]
    actions, _ = planned(room | {"states": atoms}, "In Can Toolbox")
    assert actions.index("unlock Toolbox Secateurs") < actions.index("open Toolbox")


def test_atoms_may_be_spelled_anew_and_constrained(room, tmp_path):
    with (tmp_path / "domain.toml").open("a") as file:
        file.write('[atoms]\n"pruned ?x" = "Trimmed ?x if (plant ?x)"\n')
        file.write('[impossible]\n"?x is no plant" = "(wilted ?x) (not (plant ?x))"\n')
    assert "Trimmed Rose" in planned(room, "Trimmed Rose")[1]
    with pytest.raises(InputError, match="in 'states': Can is no plant"):
        states(changed(room, "state Can Wilted"), [])


def test_a_changed_file_is_read_again(room, tmp_path):
    room = changed(room, Ivy=[])
    assert planned(room, "state Ivy Pruned") is None
    with (tmp_path / "kinds.txt").open("a") as file:
        file.write("ivy < plant | ivy\n")
    assert planned(room, "state Ivy Pruned")


def action(body, parameters="?x"):
    return f"(define (domain d) (:action a :parameters ({parameters}) {body}))"


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("domain.pddl", "", r"expected one \(define"),
        ("domain.pddl", "(define (domain d)", "never closed"),
        ("domain.pddl", "(" * 100, "nested more than"),
        ("domain.pddl", "(define (domain d) (:types plant))", "is not supported"),
        ("domain.pddl", "(define (domain d) (:predicates (near ?a ?b)))", "already has 1"),
        ("domain.pddl", action(":effect (hot ?x)", "?x - plant"), "types are not supported"),
        ("domain.pddl", action(":effect (wet ?x)"), r"action a: '\(wet \?x\)' matches nothing"),
        ("domain.pddl", action(":effect (hot ?y)"), r"\?y is not a parameter"),
        ("domain.pddl", action(":effect (or (hot ?x))"), "is not an effect"),
        ("domain.pddl", action(":effect (when (hot ?x))"), "must have 2 parts"),
        ("domain.pddl", action(":precondition hot"), "is not a formula"),
        ("domain.pddl", action(":effects (hot ?x)"), "expected :parameters"),
        ("domain.toml", "[atoms", "line 1|end of document"),
        ("domain.toml", "[action]", "unknown key 'action'; did you mean actions"),
        ("domain.toml", "affordances = 3", "expected a table, found 3"),
        ("domain.toml", '[atoms]\n"wet ?x" = "state ?x Wet"', "matches nothing in domain.pddl"),
        ("domain.toml", '[actions]\n"prune ?x ?t" = "prune ?x"', r"leaves \?t of"),
        ("domain.toml", 'facts = ["plant ?x"]', "is not a formula"),
        ("domain.toml", '[planner.after]\n"pruned ?x" = "(clean ?y)"', r"has \?y, which"),
        ("kinds.txt", "fern < plnt | fern", "line 1: 'plnt' is not a kind listed before it"),
    ],
)
def test_a_mistake_is_named_with_its_file(room, tmp_path, file, text, message):
    (tmp_path / file).write_text(text)
    with pytest.raises(InputError, match=f"in 'domain': .*{file}: .*({message})") as caught:
        states(room, [])
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["Cornell", "no/such/folder", "a\0b", "x" * 5000])
def test_a_name_that_is_no_domain_is_refused(kitchen, name):
    with pytest.raises(InputError, match="in 'domain': "):
        states(kitchen | {"domain": name}, [])


def test_a_users_verbs_are_grounded_and_prohibitions_bind_them(run, room):
    assert "state Fern Wilted" not in run("Water the fern.", room)["final"]
    assert run("Prune the rose, but don't open the toolbox.", room)["actions"] == []


def test_a_users_verb_with_an_unknown_predicate_is_refused(run, room, tmp_path):
    (tmp_path / "verbs.lexicon").write_text("[repot]\nrepotted ?object:plant\n")
    with pytest.raises(InputError, match=r"verbs\.lexicon: .*repotted"):
        run("Repot the fern.", room)
