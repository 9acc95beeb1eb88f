"""Reads a run's data, and divides it into training and validation examples."""

from collections.abc import Iterable, Iterator

from pyrecipe.actions.data.blank_labels import BlankLabels
from pyrecipe.actions.data.examples import Example, name_of, read_examples
from pyrecipe.actions.gc_threshold import infrequent_gc
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.actions.settings import Settings
from pyrecipe.actions.training.disk_cache import ExampleCache
from pyrecipe.actions.training.entity_data import as_phrases, check_entities, learnable
from pyrecipe.actions.training.label_conflicts import drop_actions, reconcile
from pyrecipe.actions.training.reporting import Note
from pyrecipe.actions.training.splits import hold_out, reserve
from pyrecipe.errors import InputError
from pyrecipe.text import Data

# Of a sentence. A step's memory grows with its tokens, and real sentences stay far below this.
MAX_TOKENS = 1_000


@infrequent_gc()
def read_usable(
    data: Data, lexicon: Lexicon, note: Note, blank_labels: BlankLabels | None = None
) -> ExampleCache:
    """Reads the examples that have something to teach. Those of plain recipes have no labels."""
    examples = _within_length(read_examples(data, lexicon, blank_labels), note)
    return ExampleCache(_usable(examples, name_of(data), note))


@infrequent_gc()
def prepare_examples(
    examples: ExampleCache,
    chosen: ExampleCache | None,
    settings: Settings,
    lexicon: Lexicon,
    note: Note,
) -> tuple[ExampleCache, ExampleCache]:
    """Returns the training and validation examples. `chosen` is the user's validation data."""
    if settings.encoder == "entities" and not examples.entity_types:
        raise InputError(
            "nothing to learn from: no sentence has an entity, and a model of entities alone "
            "learns nothing else"
        )
    usable = None if chosen is None else learnable(chosen, settings, lambda _: None)
    train, held_out = reserve(learnable(examples, settings, note), usable, settings, note)
    if not train:
        raise InputError(
            "nothing to learn from: every sentence is in a dev or test split, or in the "
            "validation data"
        )
    if train.count("actions", given=True):
        agreed = reconcile(train, note) if settings.reconcile else train
        wanted = drop_actions(agreed, settings.not_actions, lexicon, note)
        train = ExampleCache(example for example in wanted if example.kinds or not example.given)
    train, held_out = hold_out(train, held_out, settings)
    if chosen and not (usable and usable.count(given=True)) and train.count(given=True):
        note("the validation data gives no labels, so it is not used")
    note(f"{len(train):,} sentences to learn from, {len(held_out):,} to validate on")
    check_entities(train, settings, note)
    return as_phrases(train, note) if settings.encoder == "tagger" else train, held_out


def _within_length(examples: Iterable[Example], note: Note) -> Iterator[Example]:
    """Refuses a labelled sentence that is too long, and leaves out an unlabelled one."""
    first, count = "", 0
    for example in examples:
        if len(example.tokens) <= MAX_TOKENS:
            yield example
            continue
        place = example.sentence.place if example.sentence else example.source
        if example.kinds:
            raise InputError(
                f"{place}: the sentence has {len(example.tokens):,} tokens, and training takes at "
                f"most {MAX_TOKENS:,}; give each sentence a record of its own"
            )
        first, count = first or place, count + 1
    if count:
        note(f"left out {count:,} sentences of over {MAX_TOKENS:,} tokens, the first at {first}")


def _usable(examples: Iterable[Example], source: str, note: Note) -> Iterator[Example]:
    """Yields the examples that have something to teach, and says how many do not."""
    usable = left_out = 0
    for example in examples:
        if example.tokens and (example.kinds or not example.given):
            usable += 1
            yield example
        else:
            left_out += 1
    if not usable:
        raise InputError(f"{source}: no sentences found")
    if left_out:
        note(f"left out {left_out:,} sentences with no words or no judged label")
