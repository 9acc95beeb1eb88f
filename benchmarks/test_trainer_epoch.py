"""A whole epoch of the paper's preset through `Trainer`: batching, steps and reading the loss."""

import pytest
from torch.nn.utils.rnn import unpack_sequence

import pyrecipe
from benchmarks.floors import peak_flops
from benchmarks.paper_step import VOCABULARY, step_flops
from benchmarks.results import OURS, Result
from benchmarks.variants import PRECISIONS
from benchmarks.workload import batches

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


@pytest.mark.parametrize("size", [8, 64, 256])
def test_epoch(record, corpus, device, size):
    count = 8192 if device.type == "cuda" else 512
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
