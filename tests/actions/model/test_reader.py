"""`Reader` gives the records of `load().predict`, and imports no torch."""

import itertools
import json
import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

import pyrecipe
from pyrecipe.actions.model import parallel, reader
from pyrecipe.actions.model.loading import BUNDLED
from pyrecipe.actions.model.predictor import Predictor
from pyrecipe.errors import InputError, NonFiniteOutput
from tests.actions.model.children import child_processes
from tests.paths import EXAMPLES

FORMATS = sorted(Path(__file__).with_name("formats").glob("[0-9]*"))
FILES = [EXAMPLES / "lasagne.html", EXAMPLES / "sentences.jsonl"]
ODD = ["", " ", "Do not stri the sauté.", "Faites fondre le beurre dans une casserole.", "x " * 700]
INPUTS = [*itertools.chain(*map(pyrecipe.read, FILES)), *ODD, {"steps": []}]

forks = pytest.mark.skipif(not parallel.CAN_FORK, reason="workers are threads here")


@pytest.fixture(scope="module", params=["bundled", "default", "paper", *FORMATS], ids=str)
def folder(request, tmp_path_factory):
    if request.param not in ("default", "paper"):
        return BUNDLED if request.param == "bundled" else request.param
    sizes = {"hidden_sizes": (20, 7, 9), "head_size": 11, "embedding_size": 5}
    trainer = pyrecipe.Trainer(request.param, epochs=1, threshold=0.01, verbose=False, **sizes)
    trainer.fit(FILES[1]).save(path := tmp_path_factory.mktemp("model"))
    return path


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(parallel, "_BATCH_CHARACTERS", 200)


def assert_same(found, expected):
    """A confidence may be rounded the other way."""

    def parts(records):
        records = json.loads(json.dumps(records))
        events = [event for record in records for event in record.get("events", ())]
        return [event.pop("confidence") for event in events], json.dumps(records)

    (confidences, rest), (expected_confidences, expected_rest) = parts(found), parts(expected)
    assert rest == expected_rest
    assert confidences == pytest.approx(expected_confidences, abs=1.1e-3)


def test_it_gives_the_records_of_the_torch_model(folder):
    expected = pyrecipe.load(folder).predict(INPUTS)
    assert any(record["actions"] or record.get("entities") for record in expected)
    assert_same(pyrecipe.Reader(folder).predict(INPUTS), expected)


def test_its_network_gives_the_logits_of_the_torch_model(folder):
    ours, theirs = pyrecipe.Reader(folder), pyrecipe.load(folder).predictor()
    batches = []

    def network(batch):
        batches.append(batch)
        return ours.network(batch)

    Predictor(network, ours.encoding, 0.5).predict(INPUTS)
    (batch,) = batches
    torch.testing.assert_close(ours.network(batch), theirs.network(batch), atol=1e-4, rtol=1e-4)


def test_neither_it_nor_the_command_imports_torch(folder):
    program = """if True:
        import json, sys, pyrecipe, pyrecipe.cli
        folder, *files = sys.argv[1:]
        pyrecipe.cli.main(["predict", *files, "--model", folder, "--format", "jsonl"])
        inputs = [record for file in files for record in pyrecipe.read(file)]
        print(json.dumps(pyrecipe.Reader(folder, workers=2).predict(inputs)))
        assert not {"numba", "torch"} & {*sys.modules}"""
    output = subprocess.check_output([sys.executable, "-c", program, folder, *FILES])
    *of_command, of_reader = map(json.loads, output.splitlines())
    assert of_command == of_reader
    assert_same(of_reader, pyrecipe.load(folder).predict(INPUTS[: -len(ODD) - 1]))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64])
def test_weights_of_any_precision_open(dtype, tmp_path):
    model = pyrecipe.load().to(dtype)
    model.save(tmp_path)
    torch.testing.assert_close(pyrecipe.load(tmp_path).state_dict(), model.float().state_dict())
    assert_same(pyrecipe.Reader(tmp_path).predict(INPUTS), model.predict(INPUTS))


@pytest.mark.parametrize("open_model", [pyrecipe.Reader, pyrecipe.load])
@pytest.mark.parametrize(
    ("part", "change"),
    [
        ("settings", {"hidden_sizes": [65_536, 65_536]}),
        ("settings", {"head_size": 255}),
        ("settings", {"encoder": "one-hot"}),
        ("encoding", {"words_only": True}),
        ("encoding", {"inputs": ["a"]}),
        ("encoding", {"roles": None}),
    ],
)
def test_a_description_that_does_not_fit_is_refused(open_model, part, change, tmp_path):
    description = json.loads((BUNDLED / "model.json").read_text())
    description[part] |= change
    (tmp_path / "model.json").write_text(json.dumps(description))
    (tmp_path / description["weights"]).symlink_to(BUNDLED / description["weights"])
    with pytest.raises(InputError, match="does not fit its weights"):
        open_model(tmp_path)


def test_weights_that_are_not_numbers_give_one_kind_of_warning(tmp_path):
    model = pyrecipe.load()
    torch.nn.init.constant_(model.network.embedding.weight, math.nan)
    model.save(tmp_path)
    with pytest.warns(NonFiniteOutput) as caught:
        (record,) = pyrecipe.Reader(tmp_path).predict(["Chop the onion."])
    assert {warning.category for warning in caught} == {NonFiniteOutput}
    assert (record["actions"], record["states"], record["events"]) == ([], [], [])


@pytest.mark.parametrize("workers", [0, -1, 2.0, True, "2", None, 10**6])
def test_a_bad_number_of_workers_is_refused(workers):
    with pytest.raises(InputError, match="workers must be"):
        pyrecipe.Reader(workers=workers)


@forks
def test_workers_keep_the_order_and_end_with_the_call(small_batches):
    before = child_processes()
    batches = pyrecipe.Reader(workers=3).predict_batches(INPUTS)
    first = [*itertools.islice(batches, 4)]
    assert len(child_processes() - before) == 3
    assert [*itertools.chain(*first, *batches)] == pyrecipe.Reader().predict(INPUTS)
    assert child_processes() <= before


def test_a_large_network_gets_threads_in_place_of_processes(monkeypatch):
    expected = pyrecipe.Reader().predict(INPUTS)
    monkeypatch.setattr(reader, "_UNITS_FOR_THREADS", 64)
    threaded = pyrecipe.Reader(workers=2)
    assert threaded.processes == 1
    assert_same(threaded.predict(INPUTS), expected)


@pytest.mark.parametrize("workers", [1, 2])
def test_all_that_comes_before_a_bad_record_is_given(small_batches, workers):
    given = []
    batches = pyrecipe.Reader(workers=workers).predict_batches([*["Stir."] * 95, {"text": 3}])
    with pytest.raises(InputError, match="record 96"):
        given.extend(itertools.chain.from_iterable(batches))
    assert len(given) == 95


@pytest.mark.parametrize("workers", [1, 2])
def test_all_that_a_generator_gave_before_it_failed_is_given(small_batches, workers):
    def sentences():
        yield from ["Stir."] * 95
        raise KeyError("the database")

    given, batches = [], pyrecipe.Reader(workers=workers).predict_batches(sentences())
    with pytest.raises(KeyError, match="the database"):
        given.extend(itertools.chain.from_iterable(batches))
    assert len(given) == 95


def test_threads_may_share_one():
    shared = pyrecipe.Reader()
    inputs = [[f"Add {n} cups of zq{n}x to bowl{k}." for n in range(300)] for k in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(shared.predict, inputs)) == list(map(shared.predict, inputs))


@pytest.mark.parametrize(("asked", "cores"), [("3", 3), ("4,2", 4), ("0", 5), ("x", 5), ("", 5)])
def test_omp_num_threads_sets_the_cores(monkeypatch, asked, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(5), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 5)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert parallel.available_cores() == cores


def test_another_network_may_work_on_padded_arrays():
    own = pyrecipe.Reader()

    def network(batch):
        padded = batch.pad(batch.features)
        assert padded.shape == (len(batch), batch.lengths[0], 4)
        assert (batch.pad(np.ones_like(batch.rows)).sum(1) == batch.lengths).all()
        assert (batch.pack(padded) == batch.features).all()
        return {name: each.astype(np.float64) for name, each in own.network(batch).items()}

    other = pyrecipe.Reader.from_network(network, pyrecipe.load().describe())
    assert other.predict(INPUTS) == own.predict(INPUTS)


@pytest.mark.parametrize("outputs", [{}, {"actions": np.zeros((1, 3))}])
def test_a_network_that_gives_the_wrong_arrays_is_named(outputs):
    other = pyrecipe.Reader.from_network(lambda _: outputs, pyrecipe.load().describe())
    with pytest.raises(InputError, match=r"must give 'actions' of shape \[1, \d+\]"):
        other.predict(["Stir."])


@pytest.mark.parametrize("description", [None, {}, "model.json"])
def test_a_bad_description_is_refused(description):
    with pytest.raises(InputError, match="description is damaged"):
        pyrecipe.Reader.from_network(dict, description)
