"""What each command does. Their docstrings are their help."""

import dataclasses
import json
import os
import sys
import warnings
from argparse import Namespace

from pyrecipe.actions.gc_threshold import infrequent_gc
from pyrecipe.actions.settings import Settings
from pyrecipe.terminal import printable


def train(arguments: Namespace) -> None:
    """Train a model on recipes, labelled sentences, brat folders or CoNLL files."""
    with infrequent_gc():
        from pyrecipe.actions.training.trainer import DivergenceWarning, Trainer

    names = {field.name for field in dataclasses.fields(Settings)}
    trainer = Trainer(
        arguments.preset,
        device=arguments.device,
        lexicon=arguments.lexicon,
        start_from=arguments.start_from,
        blank_labels=arguments.blank_labels,
        verbose=not arguments.quiet,
        **{name: value for name, value in vars(arguments).items() if name in names},
    )
    try:
        with warnings.catch_warnings(action="error", category=DivergenceWarning):
            trainer.fit(
                arguments.data,
                arguments.valid,
                out=arguments.out,
                resume=arguments.resume,
                overwrite=arguments.overwrite,
            )
    except KeyboardInterrupt:
        if trainer.can_resume:
            raise KeyboardInterrupt("--resume continues from the last whole epoch") from None
        raise


@infrequent_gc()
def predict(arguments: Namespace) -> None:
    """Show what each sentence does, to which food, and how that food changes."""
    # Nothing here uses NumPy's BLAS, which would start a thread for each core and keep it spinning.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from pyrecipe.cli.predict import write_predictions

    if arguments.device in ("cpu", "cpu:0"):
        from pyrecipe.actions.model.parallel import available_cores
        from pyrecipe.actions.model.reader import Reader

        reader = Reader(arguments.model, workers=available_cores())
        write_predictions(reader, arguments.inputs, arguments.format)
    else:
        from pyrecipe.actions.model.recipe_model import load

        model = load(arguments.model, arguments.device)
        write_predictions(model.predictor(), arguments.inputs, arguments.format)


def inspect(arguments: Namespace) -> None:
    """Show what became of each line of a recipe, and why."""
    from pyrecipe.cli.inspect import write_lines

    write_lines(arguments.inputs, arguments.format)


def evaluate(arguments: Namespace) -> None:
    """Score a model against labelled sentences."""
    from pyrecipe.actions.model.recipe_model import load
    from pyrecipe.cli.scores import show_scores

    model = load(arguments.model, arguments.device)
    scores = model.evaluate(arguments.data, arguments.split, blank_labels=arguments.blank_labels)
    if arguments.format == "json":
        print(json.dumps(scores, indent=2))
    else:
        show_scores(scores)


def export(arguments: Namespace) -> None:
    """Write a model for ONNX Runtime, with its vocabulary and labels."""
    from pyrecipe.actions.model.export.writer import export_onnx
    from pyrecipe.actions.model.recipe_model import load

    paths = export_onnx(load(arguments.model), arguments.onnx, overwrite=arguments.overwrite)
    print(printable("Wrote {} and {}".format(*paths)), file=sys.stderr)


def run(arguments: Namespace) -> None:
    """Run a Python program with torch's recurrent layers on the fast kernels."""
    from pyrecipe.cli.run import become_python

    become_python(arguments.program, arguments.is_module, arguments.quiet)


def doctor(arguments: Namespace) -> None:
    """Say which kernels are in use, and why."""
    from pyrecipe.cli.tables import show_rows
    from pyrecipe.ops import diagnose

    show_rows(diagnose())
