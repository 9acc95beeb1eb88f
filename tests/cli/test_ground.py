"""The `ground` commands, and what they say about bad input."""

import json
import subprocess
import sys

import pytest

from pyrecipe.cli import main


@pytest.fixture
def ground(capsys):
    def command(*arguments):
        return main(["ground", *map(str, arguments)]), *capsys.readouterr()

    return command


def write(path, *records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def test_train_run_simulate_and_evaluate(ground, demonstrations, tmp_path):
    model = tmp_path / "model"
    assert ground("train", demonstrations, "--out", model)[:2] == (0, "")
    status, out, _ = ground("run", demonstrations, "--model", model, "--format", "jsonl")
    results = [json.loads(line) for line in out.splitlines()]
    assert (status, [result["id"] for result in results]) == (0, list(range(1, 10)))
    assert results[0]["postconditions"] == ["On Plate_1 Sink"]
    _, out, _ = ground("simulate", demonstrations, "--format", "jsonl")
    assert "On Plate_1 Sink" in json.loads(out.splitlines()[0])["states"][-1]
    assert "Grasping Robot Plate_1" in ground("simulate", demonstrations)[1]
    _, out, _ = ground("evaluate", demonstrations, "--model", model, "--format", "json")
    assert json.loads(out)["end"] > 90
    assert "unseen verbs" in ground("evaluate", demonstrations)[1]


def test_an_incomplete_task_fails_with_text_but_not_in_a_file(ground, kitchen, tmp_path):
    text = "Open the fridge. Put the sock in the sink."
    status, out, err = ground("run", "--room", "kitchen", "--text", text)
    assert (status, err.count("\n")) == (1, 1)
    assert "open Fridge" not in out
    assert "the sock" in err
    tasks = write(tmp_path / "tasks.jsonl", kitchen | {"id": "a", "text": text})
    status, out, _ = ground("run", tasks, "--format", "jsonl")
    assert (status, json.loads(out)["complete"], json.loads(out)["id"]) == (0, False, "a")


def test_partial_gives_the_actions_for_what_is_understood(ground, kitchen, tmp_path):
    text = "Open the fridge. Put the sock in the sink."
    tasks = write(tmp_path / "tasks.jsonl", kitchen | {"text": text})
    for source in ([tasks], ["--room", "kitchen", "--text", text]):
        results = [ground("run", *source, "--format", "jsonl", *x)[1] for x in ([], ["--partial"])]
        actions = [json.loads(result)["actions"] for result in results]
        assert actions == [[], ["moveto Fridge", "open Fridge"]]


def test_json_is_one_record_for_a_text_and_a_list_for_a_list(ground, kitchen, tmp_path):
    _, out, _ = ground("run", "--room", "kitchen", "--text", "Open the fridge.", "--format", "json")
    assert json.loads(out)["reason"] is None
    tasks = tmp_path / "tasks.json"
    texts = ["Open the fridge.", "?!"]
    tasks.write_text(json.dumps([kitchen | {"text": text} for text in texts], indent=2))
    results = json.loads(ground("run", tasks, "--format", "json")[1])
    assert [(each["id"], each["complete"]) for each in results] == [(1, True), (2, False)]
    assert results[1]["reason"] in ground("run", tasks)[1]


def test_a_task_without_an_id_has_its_line_number(ground, kitchen, tmp_path):
    tasks = tmp_path / "a 7:b.jsonl"
    tasks.write_text("\n\n" + json.dumps(kitchen | {"texts": ["Open the fridge."] * 2}))
    results = json.loads(ground("run", tasks, "--format", "json")[1])
    assert [each["id"] for each in results] == ["3#1", "3#2"]


def test_evaluate_leads_with_the_goals(ground, demonstrations):
    out = ground("evaluate", demonstrations)[1]
    assert out.index("goal met") < out.index("refused") < out.index("wrong") < out.index("IED")


def test_simulate_replays_a_saved_plan_in_cornells_domain(ground, kitchen, tmp_path):
    actions = ["moveto Sink", "moveto Mug", "grasp Mug", "keep Mug On Sink"]
    tasks = write(tmp_path / "tasks.jsonl", kitchen | {"actions": actions})
    assert "action 4: 'keep Mug On Sink' needs Near Robot Sink" in ground("simulate", tasks)[2]
    assert ground("simulate", tasks, "--domain", "cornell")[0] == 0


def test_export_writes_pddl_and_spares_what_is_there(ground, tmp_path):
    arguments = ("export", "--room", "kitchen", "--text", "Open the fridge.", "--out", tmp_path)
    assert ground(*arguments)[0] == 0
    assert (tmp_path / "plan.pddl").read_text() == "(moveto fridge)\n(open fridge)\n"
    assert "--overwrite" in ground(*arguments)[2]


def test_text_cannot_drive_the_terminal(ground):
    _, out, err = ground("run", "--room", "kitchen", "--text", "Take the \x1b[2J [bold]sock.")
    assert "\x1b" not in out + err
    assert "[bold]" in out


def test_a_room_as_windows_saves_it_gives_the_same_plan(ground, kitchen, tmp_path):
    path = tmp_path / "room.json"
    path.write_bytes(json.dumps(kitchen, indent=2).replace("\n", "\r\n").encode("utf-8-sig"))
    same = ("--text", "Boil water.", "--format", "jsonl")
    assert ground("run", "--room", path, *same) == ground("run", "--room", "kitchen", *same)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"objects": {"Mug": ["Graspable"]}},
            "unknown affordance 'Graspable'; did you mean IsGraspable",
        ),
        ({"objects": {"Tea cup": []}}, "must be one printable word"),
        ({"objects": ["Mug"]}, "'objects' must be an object"),
        ({"objects": {f"Mug_{n}": [] for n in range(1001)}}, "more than 1,000 objects"),
        ({"objects": None}, "has no 'objects'"),
        ({"states": [["On Sock Table"]]}, "'Sock', which is not in the room"),
        ({"states": ["Under Mug Table"]}, "is not an atom"),
        ({"states": [3]}, "must be a string"),
        ({"parts": {"Stove": ["Lid"]}}, "in 'parts': 'Lid' is not an object of the room"),
        ({"controls": {"Tap": 1}}, "must be a string"),
        ({"text": None}, "has no 'text'"),
        ({"text": "go " * 2000}, "longer than 5,000 characters"),
    ],
)
def test_a_bad_task_gets_one_line_with_its_place(ground, kitchen, tmp_path, change, message):
    good = kitchen | {"text": "Open the fridge."}
    tasks = write(tmp_path / "tasks.jsonl", good, good | change)
    status, _, err = ground("run", tasks, "--format", "jsonl")
    assert (status, err.count("\n")) == (1, 1)
    assert err.startswith(f"pyrecipe: {tasks}:2: ")
    assert message in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run"], "either TASKS, or both --room and --text"),
        (["run", "--room", "attic.json", "--text", "Go."], "attic.json: cannot be read"),
        (["run", "--room", "kitchen", "--text", "Go.", "--model", "nowhere"], "is not a folder"),
    ],
)
def test_bad_arguments_get_one_line(ground, arguments, message):
    status, _, err = ground(*arguments)
    assert (status, err.count("\n")) == (1, 1)
    assert message in err


def test_grounding_needs_no_heavy_import_and_ignores_the_hash_seed(demonstrations):
    script = (
        "import sys, pyrecipe\n"
        "print(pyrecipe.ground.load().run('kitchen.json', 'Make ramen. Clean the kitchen.'))\n"
        "assert not {'torch', 'numba', 'numpy', 'pyrecipe.actions'} & set(sys.modules)\n"
        "known = pyrecipe.ground.train(sys.argv[1]).parameters\n"
        "print(known.weights, known.preferences, known.lexicon)"
    )
    command = [sys.executable, "-c", script, demonstrations]
    outputs = {subprocess.check_output(command, env={"PYTHONHASHSEED": seed}) for seed in "12"}
    assert len(outputs) == 1
