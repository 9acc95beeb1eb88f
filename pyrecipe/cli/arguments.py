"""The commands' arguments."""

import argparse
import dataclasses
from typing import Any, NoReturn

import pyrecipe
from pyrecipe.actions.settings import PRESETS, Settings
from pyrecipe.cli import commands, ground
from pyrecipe.terminal import printable
from pyrecipe.text import SPLITS


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when an option is added.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {printable(message)} (see --help)\n")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="pyrecipe", description=pyrecipe.__doc__)
    parser.add_argument("--version", action="version", version=f"pyrecipe {pyrecipe.__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for run, add_arguments in [
        (commands.train, _train),
        (commands.predict, _predict),
        (commands.inspect, _inspect),
        (commands.evaluate, _evaluate),
        (commands.export, _export),
        (ground.ground, ground.add_arguments),
        (commands.run, _run),
        (commands.doctor, None),
    ]:
        command = subparsers.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        command.set_defaults(run=run)
        if add_arguments:
            add_arguments(command)
    return parser


def _train(command: argparse.ArgumentParser) -> None:
    command.usage = "%(prog)s DATA... --out DIR [options] [settings]"
    add = command.add_argument
    add("data", nargs="+", metavar="DATA", help="files or folders of recipes or labelled sentences")
    add("--out", required=True, metavar="DIR", help="the folder for the model and its log")
    add("--valid", metavar="FILE", help="choose the best model on this, not on a part of DATA")
    add("--preset", choices=PRESETS, default="default", help="the settings to start from")
    add("--lexicon", metavar="FILE", help="your own verbs and their state changes")
    add("--start-from", metavar="DIR", help='a model to build on; "bundled" is the bundled one')
    _blank_labels(command)
    _device(command)
    add("--quiet", action="store_true", help="report errors only")
    earlier = command.add_mutually_exclusive_group()
    earlier.add_argument("--resume", action="store_true", help="continue the run in DIR")
    earlier.add_argument("--overwrite", action="store_true", help="replace the model in DIR")

    names = " | ".join(PRESETS)
    group = command.add_argument_group("settings", f"Each ends with its [{names}] value.")
    for field in dataclasses.fields(Settings):
        values = " | ".join(_spell(getattr(preset, field.name)) for preset in PRESETS.values())
        group.add_argument(
            "--" + field.name.replace("_", "-"),
            default=argparse.SUPPRESS,
            help=f"{field.metadata['meaning']} [{values}]",
            **_parsing(field.default),
        )


def _predict(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="a recipe file or a folder; - is standard input")
    add(
        "--format",
        choices=["table", "jsonl", "csv", "html"],
        default="table",
        help="default: table",
    )
    _model(command)
    _device(command)


def _inspect(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="a recipe file or a folder; - is standard input")
    add("--format", choices=["table", "jsonl"], default="table", help="default: table")


def _evaluate(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("data", nargs="+", metavar="DATA", help="labelled sentences")
    add("--split", choices=SPLITS, help="score only the records of this split")
    add("--format", choices=["table", "json"], default="table", help="default: table")
    _blank_labels(command)
    _model(command)
    _device(command)


def _export(command: argparse.ArgumentParser) -> None:
    _model(command)
    add = command.add_argument
    add("--onnx", required=True, metavar="FILE", help="for the network; FILE.json gets the rest")
    add("--overwrite", action="store_true", help="replace an earlier export")


def _run(command: argparse.ArgumentParser) -> None:
    command.usage = "%(prog)s [--quiet] (SCRIPT | -m MODULE) [ARGUMENT...]"
    add = command.add_argument
    add("--quiet", action="store_true", help="do not report the calls at the end")
    add("-m", action="store_true", dest="is_module", help="run a module, as python -m does")
    add("program", nargs=argparse.REMAINDER, metavar="SCRIPT", help="with its own arguments")


def _model(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--model", metavar="DIR", help="one that `train` wrote; default: the bundled one"
    )


def _blank_labels(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--blank-labels",
        choices=["none", "unknown"],
        help="what a blank cell of labels in a table means; asked for only if that is in doubt",
    )


def _device(command: argparse.ArgumentParser) -> None:
    command.add_argument("--device", default="cpu", help="as torch names it; default: cpu")


def _parsing(default: object) -> dict[str, Any]:
    """Returns the options with which argparse parses a setting that has this default."""
    match default:
        case bool():
            return {"action": argparse.BooleanOptionalAction}
        case (int(), *_):
            return {"type": numbers, "metavar": "N,N"}
        case tuple():
            return {"type": words, "metavar": "A,B"}
    return {"type": type(default), "metavar": {int: "N", float: "X", str: "NAME"}[type(default)]}


# Argparse names these two in its messages: "invalid numbers value".
def words(text: str) -> tuple[str, ...]:
    return tuple(text.replace(",", " ").split())


def numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, words(text)))


def _spell(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(str, value)) or "none"
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)
