"""Several processes under torchrun, on gloo. Starting them is slow, so they run many jobs."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import pyrecipe
from tests.paths import EXAMPLES

WORKER = Path(__file__).with_name("distributed_worker.py")
SENTENCES = str(EXAMPLES / "sentences.jsonl")
LOOPBACK = next(name for _, name in socket.if_nameindex() if name.startswith("lo"))

# 145 sentences make 16 batches of 9, which two share unevenly, and one of 1, which one gets.
SMALL = {"hidden_sizes": [12, 8], "head_size": 16, "embedding_size": 8, "batch_size": 9}
BRIEF = SMALL | {"epochs": 2, "min_steps": 1}
EXACT = BRIEF | {"dropout": 0, "word_dropout": 0, "valid_share": 0, "not_actions": []}
COMPARED = {
    "default": EXACT,
    "paper": EXACT | {"preset": "paper"},
    "dense": EXACT | {"optimizer": "adamw"},
}
PRESETS = ["default", "paper"]


def torchrun(processes, *arguments, status=0):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={processes}"]
    address = ["--master-addr=127.0.0.1", f"--master-port={port}"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": LOOPBACK, "OMP_NUM_THREADS": "1"}
    command = [*launcher, *address, *map(str, arguments)]
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            report = process.communicate(timeout=300)[1]
        finally:
            process.terminate()  # Unlike a kill, this lets torchrun end its processes.
    assert process.returncode == status, report
    return report


def run_jobs(folder, processes, jobs):
    """For each job, its result in each process."""
    (folder / "jobs.json").write_text(json.dumps(jobs))
    torchrun(processes, WORKER, folder)
    results = [json.loads((folder / f"results-{n}.json").read_text()) for n in range(processes)]
    return {name: [result[name] for result in results] for name in jobs}


def job(settings=BRIEF, in_process_1=None, **arguments):
    return {"data": SENTENCES, "settings": settings, "in process 1": in_process_1 or {}} | arguments


def resumed_jobs(preset):
    settings = BRIEF | {"preset": preset, "min_valid": 1}
    return {
        f"{preset} whole": job(settings | {"epochs": 3}),
        f"{preset} begun": job(settings | {"epochs": 1}, out=preset),
        # Only process 0 needs the folder.
        f"{preset} resumed": job(settings | {"epochs": 3}, {"out": "no"}, out=preset, resume=True),
    }


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("group")


@pytest.fixture(scope="module")
def results(folder):
    given = [{"text": f"{verb} it.", "actions": [verb]} for verb in ("boil", "chop", "stir")]
    jobs = {name: job(settings) for name, settings in COMPARED.items()}
    jobs |= resumed_jobs("default") | resumed_jobs("paper")
    jobs |= {
        "saved": job(save="saved"),
        "tagger": job(BRIEF | {"labeller": "tagger"}, data=[*given, {"steps": ["Boil. Stir."]}]),
        "taken folder": job(out="saved"),
        "missing file": job(in_process_1={"data": str(folder / "missing.jsonl")}),
        "bad setting": job(in_process_1={"settings": {"lr": -1}}),
        "other setting": job(in_process_1={"settings": BRIEF | {"epochs": 3}}),
        "other data": job(in_process_1={"data": given}),
        "standard input": job(data="-"),
        "not finite": job(EXACT, {"poisoned_step": 25}, out="diverged"),
    }
    return run_jobs(folder, 2, jobs)


@pytest.mark.parametrize("name", COMPARED)
def test_two_processes_follow_one_on_the_same_batches(results, name):
    trainer = pyrecipe.Trainer(**COMPARED[name])
    alone = trainer.fit(SENTENCES).state_dict()
    first, second = results[name]
    assert "145 sentences to learn from" in first["report"]
    assert first["weights"] == second["weights"]
    assert first["losses"] == pytest.approx([row["loss"] for row in trainer.log], rel=1e-5)
    weights = {name: torch.tensor(weight) for name, weight in first["weights"].items()}
    torch.testing.assert_close(weights, dict(alone), rtol=0, atol=2e-5)


@pytest.mark.parametrize("preset", PRESETS)
def test_a_resumed_run_equals_an_unbroken_one(results, folder, preset):
    whole, resumed = results[f"{preset} whole"], results[f"{preset} resumed"]
    assert "resuming the model after epoch 1" in resumed[0]["report"]
    assert whole[0]["weights"] == resumed[0]["weights"] == resumed[1]["weights"]
    assert not (folder / "no").exists()


def test_three_processes_resume_exactly_too(tmp_path):
    """From three terms on, the order of a sum shows."""
    results = run_jobs(tmp_path, 3, resumed_jobs("default"))
    assert results["default whole"][0]["weights"] == results["default resumed"][2]["weights"]


def test_only_process_0_writes_and_reports(results, folder):
    assert not any(second["report"] for _, second in results.values())
    saved = {k: v.tolist() for k, v in pyrecipe.load(folder / "saved").state_dict().items()}
    assert saved == results["saved"][1]["weights"]


def test_they_train_the_tagger_together(results):
    first, second = results["tagger"]
    assert "2 generated by the tagger" in first["report"]
    assert first["weights"] == second["weights"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("taken folder", "holds an earlier model"),
        ("missing file", "missing.jsonl: cannot be read"),
        ("bad setting", "lr must be"),
        ("other setting", "epochs was 2, and is now 3"),
        ("other data", "the training data has changed"),
        ("standard input", "standard input"),
        ("not finite", "finite in epoch 2; try a lower lr; kept the model of epoch 1"),
    ],
)
def test_a_failure_in_one_process_ends_all(results, name, message):
    assert [message in result["error"] for result in results[name]] == [True, True]


def test_the_command_reports_a_shared_error_once(tmp_path):
    train = ["-m", "pyrecipe", "train", tmp_path / "missing.jsonl", "--out", tmp_path]
    assert torchrun(2, *train, status=1).count("missing.jsonl: cannot be read") == 1


def test_the_command_continues_what_one_process_began(tmp_path):
    pyrecipe.Trainer(epochs=1).fit(SENTENCES, out=tmp_path)
    train = ["-m", "pyrecipe", "train", SENTENCES, "--out", tmp_path]
    report = torchrun(2, *train, "--epochs", "2", "--resume")
    assert (report.count("epoch 1/2"), report.count("epoch 2/2")) == (0, 1)
    assert pyrecipe.load(tmp_path).settings.epochs == 2
