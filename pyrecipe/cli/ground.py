"""The `ground` commands and their arguments. Their docstrings are their help."""

import atexit
import gc
import json
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from pyrecipe.errors import InputError
from pyrecipe.terminal import printable

_SWITCHES = {
    "starter": "use the bundled lexicon",
    "anchored": "induce lexical entries from the demonstrations",
    "search": "search the room for the meaning of a verb never seen",
    "extra_features": "use features beyond the paper's",
    "habits": "learn the planner's habits",
    "retrieval": "choose among plans by similar demonstrations",
    "goals": "read a passage as one goal, with a network",
}
_FILE = "JSON Lines or a JSON list, which may be compressed; - is standard input"
_ROOM = "a JSON file, or a sample room: kitchen or living-room"


def ground(arguments: Namespace) -> None:
    """Turn instructions into a robot's plan for a room."""
    atexit.register(gc.freeze)  # Python's last collections would be a sixth of a short command.
    arguments.subcommand(arguments)


def train(arguments: Namespace) -> None:
    """Learn a grounding model from demonstrations."""
    import pyrecipe.ground

    switches = {name: on for name in _SWITCHES if (on := getattr(arguments, name)) is not None}
    pyrecipe.ground.train(
        arguments.demos,
        arguments.out,
        preset=arguments.preset,
        overwrite=arguments.overwrite,
        report=_say,
        **switches,
    )
    _say(f"Wrote {arguments.out}")


def run(arguments: Namespace) -> None:
    """Print the postconditions and the plan for each task, or for one text in a room."""
    from pyrecipe.ground import load

    given = [name for name in ("tasks", "room", "text") if getattr(arguments, name) is not None]
    if given not in (["tasks"], ["room", "text"]):
        raise InputError("ground run takes either TASKS, or both --room and --text")
    model = load(arguments.model)
    if arguments.tasks is not None:
        results = model.run_tasks(arguments.tasks, partial=arguments.partial)
        _write(results, arguments.format, "show_plan")
        return
    result = model.run(arguments.room, arguments.text, partial=arguments.partial)
    if arguments.format == "json":
        print(json.dumps(result, indent=2))
    else:
        _write([result], arguments.format, "show_plan")
    if not result["complete"]:
        raise InputError(f"not wholly grounded: {result['reason']}")


def simulate(arguments: Namespace) -> None:
    """Print the state after each action of each task."""
    import pyrecipe.ground

    records = pyrecipe.ground.simulate(
        arguments.tasks, preconditions=arguments.preconditions, domain=arguments.domain
    )
    _write(records, arguments.format, "show_states")


def evaluate(arguments: Namespace) -> None:
    """Score a model: goals met, refusals and wrong plans, or likeness to demonstrations."""
    from pyrecipe.ground import load

    scores = load(arguments.model).evaluate(arguments.demos)
    _write_scores(scores, {"model": scores}, arguments.format)


def compare(arguments: Namespace) -> None:
    """Cross-validate the baselines, the paper's model and the default one, by room."""
    from pyrecipe.ground.evaluation.cross_validation import cross_validate
    from pyrecipe.ground.tasks import read_demonstrations

    table = cross_validate(read_demonstrations(arguments.demos), arguments.folds, report=_say)
    _write_scores(table, table, arguments.format)


def export(arguments: Namespace) -> None:
    """Write a task as a PDDL domain and problem, with our plan for it."""
    from pyrecipe.ground import load

    pddl = load(arguments.model).export(arguments.room, arguments.text)
    files = {Path(arguments.out, f"{name}.pddl"): text for name, text in pddl._asdict().items()}
    for path in files:
        if path.exists() and not arguments.overwrite:
            raise InputError(f"{path}: exists; --overwrite replaces it")
    Path(arguments.out).mkdir(parents=True, exist_ok=True)
    for path, text in files.items():
        path.write_text(text, encoding="utf-8")
    _say(f"Wrote {', '.join(map(str, files))}")


def add_arguments(parser: ArgumentParser) -> None:
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(function: Callable[[Namespace], None], *formats: str) -> Callable[..., object]:
        about = function.__doc__
        added = subparsers.add_parser(function.__name__, help=about, description=about)
        added.set_defaults(subcommand=function)
        if formats:
            added.add_argument("--format", choices=formats, default="table", help="default: table")
        if function in (run, evaluate, export):
            added.add_argument("--model", metavar="DIR", help="default: the starter model")
        if function in (train, evaluate, compare):
            needs = "actions" if function is compare else "a goal or actions"
            added.add_argument("demos", metavar="DATA", help=f"tasks with {needs}; {_FILE}")
        return added.add_argument

    add = command(run, "table", "json", "jsonl")
    add("tasks", nargs="?", metavar="TASKS", help=_FILE)
    add("--room", metavar="FILE", help=_ROOM)
    add("--text", help="the instruction for --room")
    add(
        "--partial",
        action="store_true",
        help="act on the clauses understood, even if others are not",
    )

    add = command(train)
    add("--out", required=True, metavar="DIR", help="the folder for the model")
    add("--overwrite", action="store_true", help="replace the model in DIR")
    add("--preset", choices=["default", "paper"], default="default", help="the parts to start with")
    for name, meaning in _SWITCHES.items():
        add(f"--{name.replace('_', '-')}", action=BooleanOptionalAction, help=meaning)

    add = command(simulate, "table", "json", "jsonl")
    add("tasks", metavar="TASKS", help=f"tasks with actions; {_FILE}")
    add("--no-preconditions", dest="preconditions", action="store_false", help="refuse no action")
    add("--domain", metavar="NAME", help="for rooms that name none: household, cornell or a folder")

    command(evaluate, "table", "json")
    add = command(compare, "table", "json")
    add("--folds", type=int, default=4, metavar="N", help="default: 4")

    add = command(export)
    add("--room", required=True, metavar="FILE", help=_ROOM)
    add("--text", required=True, help="the instruction")
    add("--out", required=True, metavar="DIR", help="for domain.pddl, problem.pddl and plan.pddl")
    add("--overwrite", action="store_true", help="replace those files")


def _write(records: Iterable[dict[str, Any]], form: str, view: str) -> None:
    if form == "json":
        print(json.dumps(list(records), indent=2))
        return
    for record in records:
        if form == "jsonl":
            print(json.dumps(record), flush=True)
        else:
            from pyrecipe.cli import ground_tables

            getattr(ground_tables, view)(record)


def _write_scores(document: dict[str, Any], rows: dict[str, Any], form: str) -> None:
    if form == "json":
        print(json.dumps(document, indent=2))
    else:
        from pyrecipe.cli.ground_tables import show_evaluation

        show_evaluation(rows)


def _say(message: str) -> None:
    print(printable(message), file=sys.stderr)
