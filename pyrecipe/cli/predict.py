"""The `predict` command: results to standard output, and what was not read to standard error."""

import io
import sys
from collections.abc import Sequence
from importlib import import_module

from pyrecipe.actions.model.parallel import BatchPipeline
from pyrecipe.actions.model.predictor import Predictor
from pyrecipe.errors import InputError
from pyrecipe.terminal import report
from pyrecipe.text import Record, records
from pyrecipe.text.files import warn_skipped

_MOST_NAMED = 10  # Of the recipes in other languages.


def write_predictions(model: Predictor, inputs: Sequence[str], style: str) -> None:
    output = import_module(f"pyrecipe.cli.output.{style}")
    if style in ("csv", "html") and isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)  # As they declare.
    head = [output.head()]  # It waits for the first result, so that a refusal leaves no page.
    foreign = 0

    def render(given: list[Record]) -> tuple[str, list[str]]:
        batch = model.predict_batch(given)
        unread = [
            f"{record['source']}: not read: the text is not English ({record['language']})"
            for record in batch
            if "language" in record and record.get("sentence", 1) == 1
        ]
        return output.render(batch), unread

    def write(rendered: tuple[str, list[str]]) -> None:
        nonlocal foreign
        text, unread = rendered
        sys.stdout.write(head.pop() + text if head else text)
        sys.stdout.flush()
        for message in unread[: max(_MOST_NAMED - foreign, 0)]:
            report(message)
        foreign += len(unread)

    def on_error(error: InputError) -> None:
        pipeline.flush()
        warn_skipped(error)

    with BatchPipeline(render, write, model.processes) as pipeline:
        for record in records(inputs, on_error, before_waiting=pipeline.flush):
            pipeline.add(record)
        pipeline.flush()
    if not head:
        print(output.foot(), end="", flush=True)
    if foreign > _MOST_NAMED:
        report(f"{foreign - _MOST_NAMED:,} more were not read, as they are not English")
