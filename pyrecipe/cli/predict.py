"""The `predict` command: results to standard output, and what was not read to standard error."""

import io
import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from importlib import import_module

from pyrecipe.actions.model.parallel import BatchPipeline
from pyrecipe.actions.model.predict import Passage, Prediction
from pyrecipe.actions.model.predictor import Predictor
from pyrecipe.errors import InputError
from pyrecipe.terminal import report
from pyrecipe.text import records
from pyrecipe.text.files import warn_skipped

_MOST_NAMED = 10  # Of the recipes in other languages.
_RENDERED_AT_ONCE = 24  # Records.


def write_predictions(model: Predictor, inputs: Sequence[str], style: str) -> None:
    output = import_module(f"pyrecipe.cli.output.{style}")
    if style in ("csv", "html") and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)  # As they declare.
    writer = output.Writer(sys.stdout, model.encoding.entities_only)
    foreign = 0

    def write(result: tuple[list[object], list[str]]) -> None:
        nonlocal foreign
        rendered, unread = result
        writer.write(rendered)
        sys.stdout.flush()
        for message in unread[: max(_MOST_NAMED - foreign, 0)]:
            report(message)
        foreign += len(unread)

    def on_error(error: InputError) -> None:
        pipeline.flush()
        warn_skipped(error)

    by_line = model.encoding.entities_only
    work = partial(_render, model, output.render)
    with closing(writer), BatchPipeline(work, write, model.processes) as pipeline:
        for record in records(inputs, on_error, before_waiting=pipeline.flush, by_line=by_line):
            pipeline.add(Passage.of(record))
        pipeline.flush()
    sys.stdout.flush()
    if foreign > _MOST_NAMED:
        report(f"{foreign - _MOST_NAMED:,} more were not read, as they are not English")


def _render(
    model: Predictor, render: Callable[[list[Prediction]], object], batch: list[Passage]
) -> tuple[list[object], list[str]]:
    """Returns a batch's output in pieces, and a message for each input that was not read.

    Records are rendered and dropped a few at a time, while they are still in the cache.
    """
    pieces, unread, waiting = [], [], []
    for own in model.predict_each(batch):
        waiting += own
        if len(waiting) >= _RENDERED_AT_ONCE:
            pieces.append(render(waiting))
            waiting = []
        if own and (language := own[0].get("language")):
            unread.append(f"{own[0]['source']}: not read: the text is not English ({language})")
    return [*pieces, render(waiting)], unread
