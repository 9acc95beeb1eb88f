"""Reads a run's data, and divides it into training and validation examples."""

from collections.abc import Iterable, Iterator

from pyrecipe.actions.data.examples import Example, name_of, read_examples
from pyrecipe.actions.gc_threshold import infrequent_gc
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.actions.settings import Settings
from pyrecipe.actions.training.disk_cache import ExampleCache
from pyrecipe.actions.training.label_conflicts import drop_actions, reconcile
from pyrecipe.actions.training.reporting import Note
from pyrecipe.actions.training.splits import hold_out, reserve
from pyrecipe.errors import InputError
from pyrecipe.text import Data


@infrequent_gc()
def prepare_examples(
    data: Data, valid: Data | None, settings: Settings, lexicon: Lexicon, note: Note
) -> tuple[ExampleCache, ExampleCache]:
    """Returns the training and validation examples. Those of plain recipes have no labels yet."""

    def read(source: Data) -> ExampleCache:
        return ExampleCache(_usable(read_examples(source, lexicon), name_of(source), note))

    examples, chosen = read(data), None if valid is None else read(valid)
    train, held_out = reserve(examples, chosen, settings, note)
    if not train:
        raise InputError(
            "nothing to learn from: every sentence is in a dev or test split, or in the "
            "validation data"
        )
    if train.count("actions", given=True):
        agreed = reconcile(train, note) if settings.reconcile else train
        wanted = drop_actions(agreed, settings.not_actions, lexicon, note)
        train = ExampleCache(example for example in wanted if example.labels or not example.given)
    train, held_out = hold_out(train, held_out, settings)
    if chosen and not chosen.count(given=True) and train.count(given=True):
        note("the validation data gives no labels, so it is not used")
    note(f"{len(train):,} sentences to learn from, {len(held_out):,} to validate on")
    return train, held_out


def _usable(examples: Iterable[Example], source: str, note: Note) -> Iterator[Example]:
    """Yields the examples that have something to teach, and says how many do not."""
    usable = left_out = 0
    for example in examples:
        if example.tokens and (example.labels or not example.given):
            usable += 1
            yield example
        else:
            left_out += 1
    if not usable:
        raise InputError(f"{source}: no sentences found")
    if left_out:
        note(f"left out {left_out:,} sentences with no words or no judged label")
