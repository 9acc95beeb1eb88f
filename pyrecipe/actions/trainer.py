"""From files of recipes and sentences to a trained model."""

import warnings
from typing import Any

import torch

from pyrecipe.actions.conventions import drop_actions, reconcile
from pyrecipe.actions.encoding import Encoding
from pyrecipe.actions.examples import KINDS, Example, name_of, read_examples
from pyrecipe.actions.journal import Journal
from pyrecipe.actions.labelling import choose_labellers, label
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.actions.model import RecipeModel
from pyrecipe.actions.progress import Progress
from pyrecipe.actions.run import NotFinite, Run
from pyrecipe.actions.runtime import find_device
from pyrecipe.actions.settings import PRESETS, Settings
from pyrecipe.actions.splits import split
from pyrecipe.actions.storage import Folder
from pyrecipe.errors import InputError, PyrecipeError
from pyrecipe.text import Data
from pyrecipe.text.lines import PathName


class DivergenceWarning(PyrecipeError, RuntimeWarning):
    """The loss stopped being finite, so training ended early with the last good model."""


class Trainer:
    """Trains models with one set of settings.

    Args:
        preset: "default", or "paper" for Wan and Choe's model and schedule.
        device: where to train, as torch names it.
        lexicon: a file of verbs and their state changes, in place of the bundled one.
        verbose: whether to report progress on standard error.
        settings: any field of `Settings`, in place of the preset's value.
    """

    def __init__(
        self,
        preset: str = "default",
        *,
        device: str | torch.device = "cpu",
        lexicon: PathName | None = None,
        verbose: bool = True,
        **settings: Any,
    ) -> None:
        if preset not in PRESETS:
            raise InputError(f"preset must be one of {', '.join(PRESETS)}, not {preset!r}")
        self.settings = PRESETS[preset].replace(**settings)
        self.device = find_device(device)
        self.lexicon = Lexicon.load(lexicon)
        self.progress = Progress(verbose)
        self.log: list[dict[str, Any]] = []  # of the latest `fit`, a row for each epoch

    def fit(
        self,
        data: Data,
        valid: Data | None = None,
        *,
        out: PathName | None = None,
        resume: bool = False,
        overwrite: bool = False,
    ) -> RecipeModel:
        """Train on `data`: a path, or a list of paths and records.

        `valid` chooses the model to keep, in place of a part of `data`. The folder `out` gets the
        model, a checkpoint and the log after every epoch. `resume` continues the run in it, and
        `overwrite` replaces that run.
        """
        if resume and (overwrite or out is None):
            raise InputError("resume needs out, and excludes overwrite")
        if out is None:
            return self._fit(*self._read(data, valid), journal=None)
        folder = Folder(out)
        folder.check(overwrite=overwrite, resume=resume)  # Before the wait for the data.
        train, held_out = self._read(data, valid)
        with folder.claim(overwrite=overwrite, resume=resume):
            if resume and not folder.has_checkpoint():
                self.progress.note(f"{folder.path} has no checkpoint, so training starts afresh")
            journal = Journal(folder, self.settings, self.lexicon, train, held_out)
            return self._fit(train, held_out, journal)

    def _read(self, data: Data, valid: Data | None) -> tuple[list[Example], list[Example]]:
        settings, note = self.settings, self.progress.note
        examples = self._usable(data)
        if settings.reconcile:
            examples = reconcile(examples, note)
        examples = drop_actions(examples, settings.not_actions, self.lexicon, note)
        examples = [example for example in examples if example.labels or not example.given]
        chosen = None if valid is None else self._usable(valid)
        train, held_out = split(examples, chosen, settings)
        if not train:
            raise InputError("nothing to learn from: every sentence is in a dev or test split")
        if chosen and not any(e.given for e in chosen) and any(e.given for e in train):
            note("the validation data gives no labels, so it is not used")
        note(f"{len(train):,} sentences to learn from, {len(held_out):,} to validate on")
        return train, held_out

    def _usable(self, data: Data) -> list[Example]:
        examples = list(read_examples(data, self.lexicon))
        usable = [e for e in examples if e.tokens and (e.labels or not e.given)]
        if not usable:
            raise InputError(f"{name_of(data)}: no sentences found")
        if left_out := len(examples) - len(usable):
            self.progress.note(f"left out {left_out:,} sentences with no words or no label key")
        return usable

    def _fit(
        self, train: list[Example], valid: list[Example], journal: Journal | None
    ) -> RecipeModel:
        labellers: dict[str, str] = {}
        if not all(example.given for example in train):
            labellers = choose_labellers(train, self.lexicon, self.settings.labeller)
            tagger = None
            if "tagger" in labellers.values():
                settings = Settings(seed=self.settings.seed, action_set=self.settings.action_set)
                given = [example for example in train if example.given]
                tagger = self._train("tagger", settings, given, valid, journal)
            train, valid = (label(part, labellers, self.lexicon, tagger) for part in (train, valid))
        for kind in KINDS:
            origins = [example.given for example in train + valid if kind in example.labels]
            by = f" by the {labellers[kind]}" if kind in labellers else ""
            counts = f"{origins.count(True):,} given, {origins.count(False):,} generated{by}"
            outlook = "" if origins else ", so the model will predict none"
            self.progress.note(f"sentences with {kind}: {counts}{outlook}")
        return self._train("model", self.settings, train, valid, journal)

    def _train(
        self,
        role: str,
        settings: Settings,
        train: list[Example],
        valid: list[Example],
        journal: Journal | None,
    ) -> RecipeModel:
        """Train the model, or the tagger that labels its data, which leaves only a checkpoint."""
        run = self._start(role, settings, train, valid, journal)
        publisher = journal if role == "model" else None
        self.log, steps, failure = run.log, run.steps_per_epoch, None
        try:
            with self.progress.bar(role, run.epoch * steps, settings.epochs * steps) as advance:
                while run.epoch < settings.epochs:
                    run.train_epoch(advance)
                    if journal:
                        journal.write_checkpoint(role, run)
                    if publisher:
                        publisher.publish(run, last=False)
                    self.progress.epoch(role, run.log[-1], settings.epochs)
            # Outside the checkpoint, since a longer run would not make this check.
            if valid and run.epoch % settings.check_every:
                run.check()
        except NotFinite:
            failure = f"the loss stopped being finite in epoch {run.epoch + 1}; try a lower lr"
        if not run.kept:
            raise PyrecipeError(failure or "the model's outputs are not finite; try a lower lr")
        if publisher:
            publisher.publish(run, last=True)
        kept = f"kept the {role} of epoch {run.kept_epoch}"
        kept += f" in {publisher.folder.path}" if publisher else ""
        if failure:
            warnings.warn(DivergenceWarning(f"{failure}; {kept}"), stacklevel=4)
        else:
            self.progress.note(kept)
        return run.finish()

    def _start(
        self,
        role: str,
        settings: Settings,
        train: list[Example],
        valid: list[Example],
        journal: Journal | None,
    ) -> Run:
        state = journal.read_checkpoint(role) if journal else None
        if state:
            encoding = Encoding.from_json(state["encoding"])
        else:
            encoding = Encoding.build(train, self.lexicon, settings)
        run = Run(RecipeModel(settings, encoding).to(self.device), train, valid)
        if state:
            run.load_state_dict(state)
            if run.epoch > settings.epochs:
                raise InputError(f"cannot resume: {run.epoch} epochs are done, more than asked for")
            self.progress.note(f"resuming the {role} after epoch {run.epoch}")
        return run
