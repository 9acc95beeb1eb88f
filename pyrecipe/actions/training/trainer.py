"""Trains a model from files of recipes and sentences. `Trainer.fit` has the sequence."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from pyrecipe.actions.data.blank_labels import BlankLabels, check_choice
from pyrecipe.actions.data.examples import paths_in
from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.gc_threshold import infrequent_gc
from pyrecipe.actions.lexicon import NO_LEXICON, Lexicon
from pyrecipe.actions.model.recipe_model import RecipeModel, check_size, load
from pyrecipe.actions.model.serialization import ModelFolder
from pyrecipe.actions.runtime import torch_defaults
from pyrecipe.actions.settings import PRESETS, Settings
from pyrecipe.actions.training.checkpointer import Checkpointer, saved_lexicon, saved_start
from pyrecipe.actions.training.dataset import Dataset
from pyrecipe.actions.training.disk_cache import ExampleCache
from pyrecipe.actions.training.distributed import ProcessGroup
from pyrecipe.actions.training.entity_data import gives_only_entities
from pyrecipe.actions.training.finetune import Pretrained
from pyrecipe.actions.training.fingerprint import Fingerprint, difference, fingerprint_of
from pyrecipe.actions.training.loop import NotFinite, TrainingLoop
from pyrecipe.actions.training.preparation import prepare_examples, read_usable
from pyrecipe.actions.training.reporting import Reporter
from pyrecipe.actions.training.weak_labels import (
    STARTING_MODEL,
    add_weak_labels,
    choose_labellers,
    report_label_counts,
)
from pyrecipe.errors import InputError, PyrecipeError
from pyrecipe.storage import PathName
from pyrecipe.text import Data
from pyrecipe.text.io.lines import STDIN
from pyrecipe.text.label_keys import RECIPE_TYPES


class DivergenceWarning(PyrecipeError, RuntimeWarning):
    """The loss stopped being finite, so training ended early with the last good model."""


class Trainer:
    """Trains models with one set of settings. The processes that torchrun starts train as one.

    Args:
        preset: "default"; "paper" for Wan and Choe's model and schedule; or "entities" for spans
            in any domain, which "default" also means where the data gives only entities.
        device: where to train, as torch names it.
        lexicon: a file of verbs and their state changes, in place of the bundled one.
        start_from: "bundled", a model's folder or a model, in place of random first weights.
        blank_labels: what a blank cell of labels in a table means, "none" or "unknown". Without
            it, such a cell means none, and a table that looks unfinished is refused.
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
        blank_labels: BlankLabels | None = None,
        verbose: bool = True,
        **settings: Any,
    ) -> None:
        self.group = ProcessGroup()
        with torch_defaults(), self.group.shared_errors():
            if preset not in PRESETS:
                raise InputError(f"preset must be one of {', '.join(PRESETS)}, not {preset!r}")
            check_choice(blank_labels)
            self.blank_labels = blank_labels
            self.pretrained = None if start_from is None else Pretrained(start_from)
            self._preset, self._changes = preset, settings
            self.settings = self._settings(preset, settings)  # `fit` may choose another preset.
            self.device = self.group.find_device(device)
            inherited = self.pretrained.model.encoding.lexicon if self.pretrained else None
            self.lexicon = inherited if inherited and lexicon is None else Lexicon.load(lexicon)
            self._is_lexicon_given = lexicon is not None
        self.reporter = Reporter(verbose and self.group.is_main)
        self.log: list[dict[str, Any]] = []  # of the latest `fit`, a row for each epoch
        self._checkpointer: Checkpointer | None = None  # Only the main process has one.

    @property
    def can_resume(self) -> bool:
        """Whether the latest `fit` has left a checkpoint of its own in its folder."""
        return self._checkpointer is not None and self._checkpointer.has_checkpoint()

    def fit(
        self,
        data: Data,
        valid: Data | None = None,
        *,
        out: PathName | None = None,
        resume: bool = False,
        overwrite: bool = False,
    ) -> RecipeModel:
        """Trains on `data`: a path, or a list of paths and records.

        `valid` chooses the model to keep, in place of a part of `data`. The folder `out` gets the
        model, a checkpoint and the log after every epoch. `resume` continues the run in it, and
        `overwrite` replaces that run.
        """
        self._checkpointer = None
        with torch_defaults(), self.group.shared_errors():
            folder = self._output_folder(out, resume, overwrite)  # Before the wait for the data.
            if self.group.size > 1 and STDIN in paths_in(data) + paths_in(valid):
                raise InputError("several processes cannot all read standard input; name a file")
            if resume and out is not None:
                self._keep_the_run_s_defaults(folder, out)
            train, held_out = self._prepare(data, valid)
            fingerprint = self._common_fingerprint(train, held_out)
            with self._writing_to(folder, fingerprint, resume, overwrite):
                train, held_out = self._label_recipes(train, held_out)
                return self._train("model", self.settings, train, held_out)

    def _keep_the_run_s_defaults(self, folder: ModelFolder | None, out: PathName) -> None:
        """Lets a run resume although the bundled lexicon or model has changed since it began."""
        if not self._is_lexicon_given:
            saved = self.group.broadcast(folder and saved_lexicon(folder))
            if saved and saved != NO_LEXICON.to_json():
                self.lexicon = Lexicon.from_json(saved)
        if self.pretrained and self.pretrained.is_bundled:
            start = self.group.broadcast(folder and saved_start(folder))
            if start and start != self.pretrained.digest():
                self.pretrained = Pretrained(load(out), start)
                self.reporter.note(
                    "the run began from an earlier bundled model, so its own best model stands in"
                )

    def _settings(self, preset: str, changes: dict[str, Any]) -> Settings:
        start = self.pretrained.model.settings.encoder if self.pretrained else None
        if preset == "default" and changes.get("encoder", start) == "entities":
            preset = "entities"
        if self.pretrained is None:
            return PRESETS[preset].replace(**changes)
        if preset == "paper":
            raise InputError("start_from goes with the default preset, not with the paper's")
        return self.pretrained.settings(PRESETS[preset], changes)

    def _prepare(self, data: Data, valid: Data | None) -> tuple[ExampleCache, ExampleCache]:
        """Reads and divides the data, and settles the settings, which may depend on it."""
        reading = self.lexicon, self.reporter.note, self.blank_labels
        examples = read_usable(data, *reading)
        chosen = None if valid is None else read_usable(valid, *reading)
        self.settings = self._settings(self._preset, self._changes)
        if self._is_for_entities(examples):
            self.settings = self._settings("entities", self._changes)
            self.reporter.note("the data gives only entities, so the preset is `entities`")
        return prepare_examples(examples, chosen, self.settings, self.lexicon, self.reporter.note)

    def _is_for_entities(self, examples: ExampleCache) -> bool:
        """Whether to train a model of entities alone, where the user has chosen no network."""
        is_open = self.settings.encoder == "tagger" and self.settings.labeller == "auto"
        corrects_recipes = self.pretrained and RECIPE_TYPES.issuperset(examples.entity_types)
        is_chosen = "encoder" in self._changes or not is_open or corrects_recipes
        return gives_only_entities(examples) and not is_chosen

    def _output_folder(
        self, out: PathName | None, resume: bool, overwrite: bool
    ) -> ModelFolder | None:
        """Returns the folder that this process will write to, if any, once that is safe."""
        if resume and (overwrite or out is None):
            raise InputError("resume needs out, and excludes overwrite")
        if out is None or not self.group.is_main:
            return None
        folder = ModelFolder(out)
        if self.pretrained:
            self.pretrained.check_apart_from(folder.path)
        folder.check(overwrite=overwrite, resume=resume)
        return folder

    @infrequent_gc()
    def _common_fingerprint(self, train: ExampleCache, valid: ExampleCache) -> Fingerprint:
        """Returns the run's fingerprint, and refuses processes that differ in it."""
        pretrained = self.pretrained.digest() if self.pretrained else None
        lexicon = NO_LEXICON if self.settings.encoder == "entities" else self.lexicon
        fingerprint = fingerprint_of(self.settings, lexicon, train, valid, pretrained)
        if change := difference(self.group.broadcast(fingerprint), fingerprint):
            raise InputError(f"from process 0 to process {self.group.rank}, {change}")
        self.group.barrier()  # So that a refused run leaves no folder.
        return fingerprint

    @contextmanager
    def _writing_to(
        self, folder: ModelFolder | None, fingerprint: Fingerprint, resume: bool, overwrite: bool
    ) -> Iterator[None]:
        """Locks the folder, and saves checkpoints there during the block."""
        if folder is None:
            yield
            return
        with folder.claim(overwrite=overwrite, resume=resume):
            if resume and not folder.has_checkpoint():
                self.reporter.note(f"{folder.path} has no checkpoint, so training starts afresh")
            self._checkpointer = Checkpointer(folder, fingerprint, overwrite=overwrite)
            yield

    @infrequent_gc()
    def _label_recipes(
        self, train: ExampleCache, valid: ExampleCache
    ) -> tuple[ExampleCache, ExampleCache]:
        """Returns `train` and `valid`, with weak labels on the sentences of plain recipes."""
        if self.pretrained:
            train = self.pretrained.with_own_entities(train)
        if self.settings.encoder == "entities":
            return train, valid
        labellers: dict[str, str] = {}
        note, start = self.reporter.note, self.pretrained.model if self.pretrained else None
        encoding = start.encoding if start else None
        if self.pretrained:
            train = self.pretrained.with_rehearsal(train, self.settings, self.lexicon)
        if train.count(given=False):
            given = train.only(given=True)
            labellers = choose_labellers(
                given, self.lexicon, self.settings.labeller, note, encoding
            )
            tagger = start if STARTING_MODEL in labellers.values() else None
            if "tagger" in labellers.values():
                kept = {name: getattr(self.settings, name) for name in ("seed", "action_set")}
                tagger = self._train("tagger", self._settings("default", kept), given, valid)
            train, valid = (
                ExampleCache(add_weak_labels(part, labellers, self.lexicon, tagger))
                for part in (train, valid)
            )
        report_label_counts((train, valid), labellers, encoding, note)
        if valid and not valid.count(given=True):
            note(
                "no validation sentence has given labels, so the scores are agreement with "
                "generated ones, and do not measure accuracy"
            )
        return train, valid

    def _train(
        self, role: str, settings: Settings, train: ExampleCache, valid: ExampleCache
    ) -> RecipeModel:
        """Trains the model, or the tagger that labels its data, which leaves only a checkpoint."""
        loop, failure = self._build_loop(role, settings, train, valid), None
        self.log = loop.log
        try:
            self._run_epochs(role, loop)
        except NotFinite:
            failure = f"the loss stopped being finite in epoch {loop.epoch + 1}; try a lower lr"
        if not loop.kept:
            raise PyrecipeError(failure or "the model's outputs are not finite; try a lower lr")
        kept = f"kept the {role} of epoch {loop.kept_epoch}"
        if self._checkpointer and role == "model":
            self._checkpointer.publish(loop, last=True)
            kept += f" in {self._checkpointer.folder.path}"
        if failure:
            warning = DivergenceWarning(f"{failure}; {kept}")
            warnings.warn(warning, stacklevel=3 if role == "model" else 5)
        else:
            self.reporter.note(kept)
        return loop.finish()

    def _run_epochs(self, role: str, loop: TrainingLoop) -> None:
        epochs, steps = loop.settings.epochs, loop.train.steps
        with self.reporter.bar(role, loop.epoch * steps, epochs * steps) as advance:
            while loop.epoch < epochs:
                loop.train_epoch(advance)
                if self._checkpointer:
                    self._checkpointer.save_epoch(role, loop)
                self.reporter.epoch(role, loop.log[-1], epochs)
        # Outside the checkpoint, since a longer run would not validate here.
        if loop.valid and loop.epoch % loop.settings.check_every:
            loop.validate()

    @infrequent_gc()
    def _build_loop(
        self, role: str, settings: Settings, train: ExampleCache, valid: ExampleCache
    ) -> TrainingLoop:
        """Builds the model and its tensors, and restores the checkpoint if there is one."""
        state = self._checkpointer.read_checkpoint(role) if self._checkpointer else None
        described = state["encoding"] if state else None
        if self.group.is_main and not described:
            described = self._build_encoding(train, settings).to_json()
        # Only process 0 has the folder, and another machine's tagger may have labelled differently.
        state, described = self.group.broadcast((state, described))
        encoding = Encoding.from_json(described or {})
        check_size(settings, encoding, self.device)
        model = RecipeModel(settings, encoding).to(self.device)
        dataset = Dataset(train, encoding, settings)
        if settings.prior_bias:
            for kind in encoding.heads:
                model.network.set_prior_bias(kind, dataset.labels.tables[kind].frequencies())
        if self.pretrained:
            self.pretrained.copy_into(model)
        loop = TrainingLoop(model, dataset, valid, self.group, self.reporter.note)
        if state:
            loop.load_state_dict(state)
            if loop.epoch > settings.epochs:
                raise InputError(
                    f"cannot resume: {loop.epoch} epochs are done, more than asked for"
                )
            self.reporter.note(f"resuming the {role} after epoch {loop.epoch}")
        return loop

    def _build_encoding(self, train: ExampleCache, settings: Settings) -> Encoding:
        encoding = Encoding.build(train, self.lexicon, settings)
        if self.pretrained:
            return self.pretrained.extend(encoding, train, settings.action_set)
        return encoding
