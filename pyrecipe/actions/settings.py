"""Every setting of a training run, and the presets.

The `train` command builds its options from these fields, so this module imports nothing heavy.
"""

import dataclasses
import difflib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from pyrecipe.errors import InputError


class Rule(NamedTuple):
    """The values that a setting takes."""

    description: str
    holds: Callable[[Any], bool]


# Far above any use: a larger size is a typo, which must not get as far as an allocation.
_LARGEST_SIZE = 65_536
_MOST_REPEATED_SENTENCES = 100_000_000


def _whole(least: int) -> Rule:
    return Rule(f"a whole number, {least} or more", lambda v: type(v) is int and least <= v < 2**63)


def _number(description: str, holds: Callable[[float], bool]) -> Rule:
    return Rule(description, lambda v: isinstance(v, int | float) and holds(v))


def _one_of(*choices: str) -> Rule:
    return Rule("one of " + ", ".join(choices), lambda v: v in choices)


def _list_of(description: str, holds: Callable[[Any], bool], least: int) -> Rule:
    return Rule(description, lambda v: type(v) is tuple and len(v) >= least and all(map(holds, v)))


_FLAG = Rule("true or false", lambda v: type(v) is bool)
_POSITIVE = _number("a number above 0", lambda v: 0 < v < math.inf)
_NON_NEGATIVE = _number("a number, 0 or more", lambda v: 0 <= v < math.inf)
_FRACTION = _number("a number from 0 to below 1", lambda v: 0 <= v < 1)
_FACTOR = _number("a number above 0, at most 1", lambda v: 0 < v <= 1)
_SIZE = Rule(
    f"a whole number from 1 to {_LARGEST_SIZE:,}",
    lambda v: type(v) is int and 1 <= v <= _LARGEST_SIZE,
)
_SIZES = _list_of(f"a list of whole numbers from 1 to {_LARGEST_SIZE:,}", _SIZE.holds, least=1)
_WORDS = _list_of("a list of words", lambda v: type(v) is str, least=0)


def _setting(default: Any, rule: Rule, meaning: str) -> Any:
    return dataclasses.field(default=default, metadata={"rule": rule, "meaning": meaning})


@dataclass(frozen=True)
class Settings:
    """The settings of a run. The defaults are the default preset."""

    # The network
    encoder: str = _setting(
        "tagger",
        _one_of("tagger", "one-hot", "entities"),
        "tagger: bidirectional GRUs that score each token; one-hot: the paper's; entities: a "
        "tagger of entities alone, for any domain",
    )
    hidden_sizes: tuple[int, ...] = _setting((96, 64), _SIZES, "units of each GRU layer")
    head_size: int = _setting(256, _SIZE, "hidden units of each of the two MLPs")
    embedding_size: int = _setting(64, _SIZE, "width of the tagger's input")
    dropout: float = _setting(0.3, _FRACTION, "dropout on what the GRUs and the MLPs read")
    word_dropout: float = _setting(0.2, _FRACTION, "share of words that training reads as UNK")
    min_count: int = _setting(2, _whole(1), "words that occur less often are UNK")
    input_std: float = _setting(0.1, _POSITIVE, "standard deviation of a word's first weights")
    prior_bias: bool = _setting(True, _FLAG, "start each output at its label's frequency")
    threshold: float = _setting(0.5, _FRACTION, "a label is predicted above this probability")

    # The labels
    labeller: str = _setting(
        "auto", _one_of("auto", "tagger", "lexicon"), "where plain recipes get their labels"
    )
    action_set: str = _setting(
        "auto",
        _one_of("auto", "open", "closed"),
        "open: the tagger may also answer with a verb that is no training label",
    )
    reconcile: bool = _setting(
        True, _FLAG, "where files disagree on whether a word is an action, follow the earlier"
    )
    not_actions: tuple[str, ...] = _setting(("not",), _WORDS, "given labels that are not learned")

    # The data
    subset: int = _setting(0, _whole(0), "use this many recipes, drawn at random; 0 for all")
    use_dev: bool = _setting(True, _FLAG, "validate on the dev split, where the data has one")
    valid_share: float = _setting(0.1, _FRACTION, "otherwise, the share of recipes to hold out")
    min_valid: int = _setting(50, _whole(1), "hold out nothing if that gives fewer sentences")
    max_valid: int = _setting(10_000, _whole(1), "hold out at most this many recipes")
    given_share: float = _setting(
        0.25, _FRACTION, "repeat given sentences, up to ten times, to be this share of an epoch"
    )

    # The schedule
    epochs: int = _setting(8, _whole(1), "passes over the data")
    batch_size: int = _setting(64, _SIZE, "sentences in a step, over all processes")
    min_steps: int = _setting(30, _whole(1), "repeat small data until an epoch has this many steps")
    loss: str = _setting("cross-entropy", _one_of("cross-entropy", "tan"), "the loss of each label")
    optimizer: str = _setting("rmsprop", _one_of("rmsprop", "adamw"), "the optimizer")
    lr: float = _setting(3e-3, _POSITIVE, "learning rate of the first epoch")
    lr_decay: float = _setting(0.75, _FACTOR, "its factor from one epoch to the next")
    alpha: float = _setting(0.99, _FRACTION, "decay of the optimizer's mean square")
    clip: float = _setting(5.0, _NON_NEGATIVE, "largest gradient norm; 0 for no clipping")
    averaging: float = _setting(
        0.0, _FRACTION, "keep a running mean of the epochs' weights, with this decay; 0 for none"
    )
    precision: str = _setting(
        "float32", _one_of("float32", "bfloat16"), "of training's products; weights stay float32"
    )
    seed: int = _setting(0, _whole(0), "fixes the split, the first weights and the batches")

    # The choice of the model to keep
    check_every: int = _setting(1, _whole(1), "epochs between validations")
    select: str = _setting(
        "f1", _one_of("f1", "error"), "keep the model of best micro F1, or of least equation 4"
    )
    tolerance: float = _setting(
        0.01, _NON_NEGATIVE, "prefer a later model that is within this of the best score"
    )

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value, rule = getattr(self, field.name), field.metadata["rule"]
            if not rule.holds(value):
                raise InputError(f"{field.name} must be {rule.description}, not {value!r}")
        if self.min_steps * self.batch_size > _MOST_REPEATED_SENTENCES:
            raise InputError(
                f"min_steps times batch_size must be at most {_MOST_REPEATED_SENTENCES:,}"
            )

    def replace(self, **changes: Any) -> Self:
        """Returns these settings with `changes`, which are checked by name and by value."""
        names = [field.name for field in dataclasses.fields(self)]
        for name in changes:
            if name not in names:
                close = difflib.get_close_matches(name, names)
                raise InputError(f"unknown setting {name!r}; try {', '.join(close or names)}")
        return dataclasses.replace(self, **{name: _plain(v) for name, v in changes.items()})


def _plain(value: Any) -> Any:
    """Converts NumPy's numbers to Python's, and lists to tuples."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return tuple(value) if isinstance(value, list) else value


PRESETS = {
    "default": Settings(),
    # docs/models.md says which of these the paper states, and which it leaves open.
    "paper": Settings(
        encoder="one-hot",
        hidden_sizes=(1600, 800),
        head_size=500,
        dropout=0.0,
        word_dropout=0.0,
        min_count=2,
        input_std=1.0,
        prior_bias=True,
        threshold=0.5,
        reconcile=False,
        not_actions=(),
        subset=10_000,
        use_dev=False,
        valid_share=0.1,
        min_valid=1,
        given_share=0.0,
        epochs=201,
        batch_size=32,
        min_steps=1,
        loss="tan",
        optimizer="rmsprop",
        lr=1e-4,
        lr_decay=1.0,
        alpha=0.9,
        clip=0.0,
        check_every=2,
        select="error",
        tolerance=0.0,
    ),
    # It takes the default's place where the data gives only entities.
    "entities": Settings(
        encoder="entities",
        hidden_sizes=(384,),
        embedding_size=128,
        dropout=0.5,
        threshold=0.4,
        valid_share=0.05,
        epochs=14,
        batch_size=32,
        min_steps=100,
        lr=2e-3,
        lr_decay=0.95,
        averaging=0.7,
    ),
}
