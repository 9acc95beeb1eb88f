"""The file of a frozen layer."""

import json
import random
import subprocess
import sys
from copy import deepcopy
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from pyrecipe import nn, runtime
from pyrecipe.errors import InputError


@pytest.fixture
def path(tmp_path):
    nn.LSTM(3, 5, proj_size=2).freeze().save(tmp_path / "layer.safetensors")
    return tmp_path / "layer.safetensors"


def rewrite(path, tensors=None, **settings):
    with safe_open(path, "numpy") as file:
        header = json.loads(file.metadata()["pyrecipe"]) | settings
    weights = {name: tensor.clone() for name, tensor in load_file(path).items()} | (tensors or {})
    save_file(weights, path, {"pyrecipe": json.dumps(header)})


def test_the_file_is_torchs_state_dict(path):
    layer, input = torch.nn.LSTM(3, 5, proj_size=2), torch.randn(4, 3)
    layer.load_state_dict(load_file(path))
    np.testing.assert_allclose(
        runtime.load(path)(input.numpy())[0], layer(input)[0].detach(), atol=1e-6
    )


@pytest.mark.parametrize("int8", [False, True])
@pytest.mark.parametrize(
    "make",
    [
        partial(nn.LSTM, proj_size=19),
        partial(nn.RNN, bias=False),
        partial(nn.OneHotGRU, sparse=True),
        nn.GRU,
    ],
)
@pytest.mark.parametrize("hidden", [20, 32, 55])
def test_the_weights_are_saved_exactly_as_they_were_when_frozen(tmp_path, make, hidden, int8):
    layer = make(21, hidden, 2, bidirectional=True)
    expected, frozen = deepcopy(layer.state_dict()), layer.freeze(int8)
    for parameter in layer.parameters():
        parameter.data.zero_()
    frozen.save(tmp_path / "layer")
    torch.testing.assert_close(load_file(tmp_path / "layer"), expected, rtol=0, atol=0)


def test_a_file_of_version_1_opens(tmp_path):
    header = {"format": "pyrecipe layer", "version": 1, "cell": "rnn_relu", "crc32": 2266357912}
    header |= {"input_size": 1, "hidden_size": 1, "proj_size": 0, "num_layers": 1, "directions": 1}
    header |= dict.fromkeys(["bias", "takes_ids", "batch_first", "int8"], False)
    weights = {"weight_ih_l0": torch.tensor([[2.0]]), "weight_hh_l0": torch.tensor([[3.0]])}
    save_file(weights, tmp_path / "layer", {"pyrecipe": json.dumps(header)})
    output, _ = runtime.load(tmp_path / "layer")(np.ones((2, 1), np.float32))
    assert output.tolist() == [[2], [8]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "format version 2.*upgrade pyrecipe"),
        ({"cell": "sru"}, "cell must be one of"),
        ({"cell": "gru"}, "no gru layer has these sizes"),
        ({"hidden_size": 2**62}, "weight_ih_l0 must have shape"),
        ({"hidden_size": "5"}, "hidden_size must be int"),
        ({"num_layers": 10**12}, "no lstm layer has these sizes"),
        ({"directions": 2}, "_reverse is missing"),
        ({"bias": False}, "bias_hh_l0 is not expected"),
        ({"batch_first": True}, "checksum"),
        ({"tensors": {"bias_ih_l0": torch.zeros(20)}}, "checksum"),
        ({"tensors": {"bias_ih_l0": torch.zeros(20).double()}}, "must be float32"),
        ({"tensors": {"bias_ih_l0": torch.zeros(20).bfloat16()}}, "is damaged"),
    ],
)
def test_a_changed_file_is_refused(path, change, message):
    rewrite(path, **change)
    with pytest.raises(InputError, match=f"layer.safetensors: .*{message}"):
        runtime.load(path)


def test_a_cut_or_a_flipped_bit_is_refused(path):
    content, draw = path.read_bytes(), random.Random(0)
    for _ in range(200):
        at, damaged = draw.randrange(len(content)), bytearray(content)
        damaged[at] ^= 1 << draw.randrange(8)
        path.write_bytes(draw.choice([content[:at], damaged]))
        with pytest.raises(InputError, match=r"layer\.safetensors: "):
            runtime.load(path)


def test_other_files_are_named_as_such(tmp_path):
    save_file(torch.nn.GRU(3, 5).state_dict(), tmp_path / "plain")
    for name, message in ("plain", r"freeze\(\).save"), ("absent", "not exist"), ("", "not a file"):
        with pytest.raises(InputError, match=message):
            runtime.load(tmp_path / name)


def test_a_file_that_may_not_be_read_is_named_as_such(path):
    refusal = PermissionError(13, "Permission denied")  # Root could read any file.
    with patch.object(Path, "open", side_effect=refusal), pytest.raises(InputError, match="denied"):
        runtime.load(path)


def test_a_failed_save_leaves_nothing(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(IsADirectoryError):
        nn.GRU(3, 5).freeze().save(tmp_path / "folder")
    assert [each.name for each in tmp_path.iterdir()] == ["folder"]


def test_it_runs_without_torch_and_then_beside_it(tmp_path):
    nn.GRU(64, 64).freeze().save(tmp_path / "layer")
    script = """
import sys, numpy, pyrecipe
layer, input = pyrecipe.runtime.load(sys.argv[1], threads=2), numpy.ones((50, 16, 64), "float32")
before = layer(input)[0]
assert "torch" not in sys.modules
import torch, pyrecipe.nn
torch.ones(500, 500).matmul(torch.ones(500, 500))
pyrecipe.nn.GRU(64, 64)(torch.tensor(input))[0].sum().backward()
assert (layer(input)[0] == before).all()
print(len({line.split()[-1] for line in open("/proc/self/maps") if "libgomp" in line}))
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path / "layer"]) == b"1\n"
