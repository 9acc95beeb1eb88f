"""From files of recipes and sentences to a trained model."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import torch

from pyrecipe.actions.data.examples import KINDS, Example, name_of, paths_in, read_examples
from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.gc_threshold import seldom_collected
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.actions.model.recipe_model import RecipeModel, check_size
from pyrecipe.actions.model.serialization import ModelFolder
from pyrecipe.actions.settings import PRESETS, Settings
from pyrecipe.actions.training.checkpointer import Journal
from pyrecipe.actions.training.dataset import Dataset
from pyrecipe.actions.training.disk_cache import Spool
from pyrecipe.actions.training.distributed import Team
from pyrecipe.actions.training.finetune import Origin
from pyrecipe.actions.training.fingerprint import Identity, difference, identify
from pyrecipe.actions.training.label_conflicts import drop_actions, reconcile
from pyrecipe.actions.training.loop import NotFinite, Run
from pyrecipe.actions.training.reporting import Progress
from pyrecipe.actions.training.splits import hold_out, reserve
from pyrecipe.actions.training.weak_labels import choose_labellers, label
from pyrecipe.errors import InputError, PyrecipeError
from pyrecipe.text import Data
from pyrecipe.text.io.lines import STDIN, PathName


class DivergenceWarning(PyrecipeError, RuntimeWarning):
    """The loss stopped being finite, so training ended early with the last good model."""


class Trainer:
    """Trains models with one set of settings. The processes that torchrun starts train as one.

    Args:
        preset: "default", or "paper" for Wan and Choe's model and schedule.
        device: where to train, as torch names it.
        lexicon: a file of verbs and their state changes, in place of the bundled one.
        start_from: "bundled", a model's folder or a model, in place of random first weights.
        verbose: whether to report progress on standard error.
        settings: any field of `Settings`, in place of the preset's value.
    """

    def __init__(
        self,
        preset: str = "default",
        *,
        device: str | torch.device = "cpu",
        lexicon: PathName | None = None,
        start_from: PathName | RecipeModel | None = None,
        verbose: bool = True,
        **settings: Any,
    ) -> None:
        self.team = Team()
        with self.team.together():
            if preset not in PRESETS:
                raise InputError(f"preset must be one of {', '.join(PRESETS)}, not {preset!r}")
            self.origin = None if start_from is None else Origin(start_from)
            self.settings = self._settings(preset, settings)
            self.device = self.team.find_device(device)
            inherited = self.origin.model.encoding.lexicon if self.origin else None
            self.lexicon = inherited if inherited and lexicon is None else Lexicon.load(lexicon)
        self.progress = Progress(verbose and self.team.leads)
        self.log: list[dict[str, Any]] = []  # of the latest `fit`, a row for each epoch
        self._journal: Journal | None = None

    @property
    def can_resume(self) -> bool:
        """Whether the latest `fit` has left a checkpoint of its own in its folder."""
        return self._journal is not None and self._journal.has_checkpoint()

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
        team, self._journal = self.team, None
        with team.together():
            if resume and (overwrite or out is None):
                raise InputError("resume needs out, and excludes overwrite")
            if team.size > 1 and STDIN in paths_in(data) + paths_in(valid):
                raise InputError("several processes cannot all read standard input; name a file")
            folder = ModelFolder(out) if out is not None and team.leads else None
            if folder and self.origin:
                self.origin.check_apart_from(folder.path)
            if folder:
                folder.check(overwrite=overwrite, resume=resume)  # Before the wait for the data.
        with team.together(), seldom_collected():
            train, held_out = self._read(data, valid)
            origin = self.origin.digest() if self.origin else None
            identity = identify(self.settings, self.lexicon, train, held_out, origin)
        self._agree_on(identity)
        with ExitStack() as stack:
            journal = None
            with team.together():
                if folder:
                    stack.enter_context(folder.claim(overwrite=overwrite, resume=resume))
                    if resume and not folder.has_checkpoint():
                        note = f"{folder.path} has no checkpoint, so training starts afresh"
                        self.progress.note(note)
                    journal = self._journal = Journal(folder, identity, overwrite=overwrite)
            train, held_out = self._label(train, held_out, journal)
            return self._train("model", self.settings, train, held_out, journal)

    def _settings(self, preset: str, changes: dict[str, Any]) -> Settings:
        if self.origin is None:
            return PRESETS[preset].replace(**changes)
        if preset != "default":
            raise InputError("start_from goes with the default preset")
        return self.origin.settings(PRESETS[preset], changes)

    def _read(self, data: Data, valid: Data | None) -> tuple[Spool, Spool]:
        settings, note = self.settings, self.progress.note
        examples = Spool(self._usable(data))
        chosen = None if valid is None else Spool(self._usable(valid))
        train, held_out = reserve(examples, chosen, settings, note)
        if not train:
            raise InputError(
                "nothing to learn from: every sentence is in a dev or test split, or in the "
                "validation data"
            )
        if train.count("actions", given=True):
            agreed = reconcile(train, note) if settings.reconcile else train
            wanted = drop_actions(agreed, settings.not_actions, self.lexicon, note)
            train = Spool(example for example in wanted if example.labels or not example.given)
        train, held_out = hold_out(train, held_out, settings)
        if chosen and not chosen.count(given=True) and train.count(given=True):
            note("the validation data gives no labels, so it is not used")
        note(f"{len(train):,} sentences to learn from, {len(held_out):,} to validate on")
        return train, held_out

    def _usable(self, data: Data) -> Iterator[Example]:
        usable = left_out = 0
        for example in read_examples(data, self.lexicon):
            if example.tokens and (example.labels or not example.given):
                usable += 1
                yield example
            else:
                left_out += 1
        if not usable:
            raise InputError(f"{name_of(data)}: no sentences found")
        if left_out:
            self.progress.note(f"left out {left_out:,} sentences with no words or no judged label")

    def _agree_on(self, identity: Identity) -> None:
        leaders = self.team.share(identity)
        with self.team.together():
            if change := difference(leaders, identity):
                raise InputError(f"from process 0 to process {self.team.rank}, {change}")

    @seldom_collected()
    def _label(self, train: Spool, valid: Spool, journal: Journal | None) -> tuple[Spool, Spool]:
        """`train` and `valid`, with labels on the sentences of plain recipes."""
        labellers: dict[str, str] = {}
        origin = self.origin.model if self.origin else None
        if self.origin:
            with self.team.together():
                train = self.origin.with_rehearsal(train, self.settings, self.lexicon)
        if train.count(given=False):
            with self.team.together():
                given = train.only(given=True)
                labellers = choose_labellers(
                    given,
                    self.lexicon,
                    self.settings.labeller,
                    self.progress.note,
                    origin.encoding if origin else None,
                )
            tagger = origin if "origin" in labellers.values() else None
            if "tagger" in labellers.values():
                kept = {name: getattr(self.settings, name) for name in ("seed", "action_set")}
                settings = self._settings("default", kept)
                tagger = self._train("tagger", settings, given, valid, journal)
            with self.team.together():
                train, valid = (
                    Spool(e for e in label(part, labellers, self.lexicon, tagger) if e.labels)
                    for part in (train, valid)
                )
        for kind in KINDS:
            found, made = (
                train.count(kind, given=g) + valid.count(kind, given=g) for g in (True, False)
            )
            by = f" by the {labellers[kind]}" if kind in labellers else ""
            outlook = "" if found or made else ", so the model will predict none"
            counts = f"{found:,} given, {made:,} generated{by}"
            self.progress.note(f"sentences with {kind}: {counts}{outlook}")
        return train, valid

    def _train(
        self,
        role: str,
        settings: Settings,
        train: Spool,
        valid: Spool,
        journal: Journal | None,
    ) -> RecipeModel:
        """Train the model, or the tagger that labels its data, which leaves only a checkpoint."""
        run = self._start(role, settings, train, valid, journal)
        publisher = journal if role == "model" else None
        self.log, steps, failure = run.log, run.train.steps, None
        try:
            with self.progress.bar(role, run.epoch * steps, settings.epochs * steps) as advance:
                while run.epoch < settings.epochs:
                    run.train_epoch(advance)
                    with self.team.together():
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
        with self.team.together():
            if not run.kept:
                raise PyrecipeError(failure or "the model's outputs are not finite; try a lower lr")
            if publisher:
                publisher.publish(run, last=True)
        kept = f"kept the {role} of epoch {run.kept_epoch}"
        kept += f" in {publisher.folder.path}" if publisher else ""
        with self.team.together():  # The warning may be raised.
            if failure:
                warning = DivergenceWarning(f"{failure}; {kept}")
                warnings.warn(warning, stacklevel=3 if role == "model" else 4)
            else:
                self.progress.note(kept)
        return run.finish()

    @seldom_collected()
    def _start(
        self,
        role: str,
        settings: Settings,
        train: Spool,
        valid: Spool,
        journal: Journal | None,
    ) -> Run:
        team = self.team
        with team.together():
            state = journal.read_checkpoint(role) if journal else None
            described = state["encoding"] if state else {}
            if team.leads and not described:
                built = Encoding.build(train, self.lexicon, settings)
                if self.origin:
                    built = self.origin.extend(built, train, settings.action_set)
                described = built.to_json()
        # Only process 0 has the folder, and another machine's tagger may have labelled differently.
        state, described = team.share((state, described))
        with team.together():
            encoding = Encoding.from_json(described)
            check_size(settings, encoding, self.device)
            model = RecipeModel(settings, encoding).to(self.device)
            dataset = Dataset(train, encoding, settings)
            if settings.prior_bias:
                for kind, table in dataset.answers.labels.items():
                    model.network.start_at(kind, table.frequencies())
            if self.origin:
                self.origin.copy_into(model)
        run = Run(model, dataset, valid, team, self.progress.note)
        if state:
            with team.together():
                run.load_state_dict(state)
                if (done := run.epoch) > settings.epochs:
                    raise InputError(f"cannot resume: {done} epochs are done, more than asked for")
            self.progress.note(f"resuming the {role} after epoch {run.epoch}")
        return run
