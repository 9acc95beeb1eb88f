"""A whole epoch of each preset through `Trainer`: batching, steps and reading the loss."""

import pytest
from torch.nn.utils.rnn import unpack_sequence

import pyrecipe
from benchmarks.floors import peak_flops
from benchmarks.paper_step import VOCABULARY, step_flops
from benchmarks.plain_epoch import EPOCH_WORK, PLAIN, epoch_seconds, plain_batch, plain_network
from benchmarks.results import OURS, Result
from benchmarks.variants import PRECISIONS
from benchmarks.workload import batches
from pyrecipe.actions.training.dataset import Dataset
from pyrecipe.actions.training.preparation import prepare_examples, read_usable

LETTERS = str.maketrans("0123456789", "abcdefghij")  # So that an id is one word.


def labelled_records(count, corpus):
    (batch,) = batches(count, VOCABULARY, corpus, "cpu")
    return [
        {
            "text": " ".join(map(str, ids.tolist())).translate(LETTERS),
            "actions": [f"a{label}" for label in actions.nonzero()[:, 0].tolist()],
            "states": [f"s:{label}" for label in states.nonzero()[:, 0].tolist()],
        }
        for ids, actions, states in zip(
            unpack_sequence(batch.ids), batch.actions, batch.states, strict=True
        )
    ], batch.tokens


def sentence_count(device):
    return 8192 if device.type == "cuda" else 512


def test_default_preset(record, corpus, device):
    records, _ = labelled_records(sentence_count(device), corpus)
    for precision, dtypes in PRECISIONS[device.type].items():
        name = str(dtypes[-1]).removeprefix("torch.")
        trainer = pyrecipe.Trainer(
            device=device, verbose=False, precision=name, epochs=4, valid_share=0
        )
        model, settings = trainer.fit(records), trainer.settings
        work, case = f"{EPOCH_WORK} ({precision})", f"{len(records):,} sentences"
        seconds = min(row["seconds"] for row in trainer.log[1:])  # The first warms up.
        record(Result(work, case, OURS, "", seconds, "s"))

        examples, _ = prepare_examples(
            read_usable(records, trainer.lexicon, print), None, settings, trainer.lexicon, print
        )
        data = Dataset(examples, model.encoding, settings)
        cut = (data.batch(each, data.corpus.capacity(each), len(each)) for each in data.shuffle())
        ready = [plain_batch(labelled, device) for labelled in cut]
        for dtype in dtypes:
            seconds = epoch_seconds(plain_network(model.network), ready, settings, dtype)
            variant = str(dtype).removeprefix("torch.") * (len(dtypes) > 1)
            record(Result(work, case, PLAIN, variant, seconds, "s"))


@pytest.mark.parametrize("size", [8, 64, 256])
def test_paper_preset(record, corpus, device, size):
    count = sentence_count(device)
    records, tokens = labelled_records(count, corpus)
    for precision, dtypes in PRECISIONS[device.type].items():
        trainer = pyrecipe.Trainer(
            "paper",
            device=device,
            verbose=False,
            precision=str(dtypes[-1]).removeprefix("torch."),
            batch_size=size,
            epochs=3,
            valid_share=0,
        )
        trainer.fit(records)
        seconds = min(row["seconds"] for row in trainer.log[1:])  # The first warms up.
        floor = step_flops(tokens, count) / peak_flops(device, dtypes[-1])
        work = f"An epoch of {count:,} sentences through Trainer ({precision})"
        record(Result(work, f"batch {size}", OURS, "", seconds, "s", floor))
