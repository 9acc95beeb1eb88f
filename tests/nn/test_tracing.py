"""Traces and ONNX files hold standard operators, and are right for inputs of other shapes."""

import io

import pytest
import torch
from torch import nn
from torch.nn.utils import parametrizations
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torch.testing import assert_close

from pyrecipe.nn import GRU, LSTM, OneHotGRU
from tests.nn.cases import as_hx
from tests.nn.kinds import CELLS, each_kind, input_for, pair, state_for, tensors_of

pytestmark = pytest.mark.filterwarnings("ignore")

DYNAMO = pytest.param("dynamo", marks=pytest.mark.slow)  # Each export takes seconds.
each_tool = pytest.mark.parametrize("tool", ["trace", "torchscript", DYNAMO])
LENGTHS = [6, 2, 5], [0, 8, 3, 8, 1], [1], [0, 0]


class Calling(nn.Module):
    def __init__(self, layer, call):
        super().__init__()
        self.layer, self.call = layer, call

    def forward(self, *inputs):
        return tuple(tensors_of(self.call(self.layer, *inputs)))


def record(tool, model, samples):
    """Returns the graph as a function, and its operators. Sizes that vary are left dynamic."""
    first, second = samples[:2]
    if tool == "trace":
        traced = torch.jit.trace(model, first)
        return traced, [node.kind() for node in traced.inlined_graph.nodes()]
    onnx, runtime = pytest.importorskip("onnx"), pytest.importorskip("onnxruntime")
    names = [f"input{index}" for index in range(len(first))]
    dims = [
        [d for d in range(a.dim()) if a.shape[d] != b.shape[d]]
        for a, b in zip(first, second, strict=True)
    ]
    if tool == "dynamo":
        pytest.importorskip("onnxscript")
        shapes = (tuple(dict.fromkeys(own, torch.export.Dim.DYNAMIC) for own in dims),)
        options = {"input_names": names, "dynamic_shapes": shapes, "verbose": False}
        graph = torch.onnx.export(model, first, dynamo=True, **options).model_proto
    else:
        file, axes = io.BytesIO(), dict(zip(names, dims, strict=True))
        torch.onnx.export(model, first, file, dynamo=False, input_names=names, dynamic_axes=axes)
        graph = onnx.load_from_string(file.getvalue())
    onnx.checker.check_model(graph)
    session = runtime.InferenceSession(graph.SerializeToString())

    def run(*inputs):
        given = {name: input.numpy() for name, input in zip(names, inputs, strict=True)}
        return tuple(map(torch.from_numpy, session.run(None, given)))

    return run, [f"{node.domain}{node.op_type}" for node in graph.graph.node]


def assert_recorded(tool, layer, call, samples):
    model = Calling(layer, call).eval()
    run, operators = record(tool, model, samples)
    assert not [name for name in operators if "pyrecipe" in name or "Python" in name]
    if isinstance(layer, nn.RNNBase) and tool == "trace":
        assert operators.count(f"aten::{layer.mode.lower()}") == 1
    elif isinstance(layer, nn.RNNBase):
        assert operators.count(layer.mode.split("_")[0]) == layer.num_layers
    for sample in samples:
        assert_close(run(*sample), model(*sample))


def assert_refused(tool, layer, call, sample, message):
    with pytest.raises((RuntimeError, TypeError), match=message):
        record(tool, Calling(layer, call).eval(), [sample] * 2)


def samples_for(layer, with_state, with_lengths=False):
    samples = []
    for lengths in LENGTHS:
        input = input_for(layer, max(lengths) + 1, len(lengths))
        states = tensors_of(state_for(layer, len(lengths))) * with_state
        samples.append((input, *[torch.tensor(lengths)] * with_lengths, *states))
    return samples


def plain(layer, input, *states):
    return layer(input, as_hx(states))


def with_lengths(layer, input, lengths, *states):
    return layer(input, as_hx(states), lengths=lengths)


@each_tool
@each_kind
def test_a_layer_or_cell_with_a_state(tool, kind):
    layer = pair(kind)[0]
    samples = samples_for(layer, with_state=True)
    if kind == "projected" and tool != "trace":
        assert_refused(tool, layer, plain, samples[0], "no standard operator for proj_size")
    else:
        assert_recorded(tool, layer, plain, samples)


@pytest.mark.parametrize("tool", ["trace", "torchscript", "dynamo"])
def test_batch_first_without_a_state_or_a_bias_and_with_a_computed_weight(tool):
    layer = parametrizations.weight_norm(LSTM(4, 5, bias=False, batch_first=True), "weight_hh_l0")
    assert_recorded(tool, layer, plain, samples_for(layer, with_state=False))


@each_tool
@pytest.mark.parametrize(
    ("make", "with_state"),
    [
        (lambda: pair("lstm", batch_first=True)[0], True),
        (lambda: pair("relu", num_layers=1, bidirectional=False)[0], False),
        (lambda: OneHotGRU(7, 5, 2, bidirectional=True, sparse=True), False),
        (lambda: OneHotGRU(7, 5, batch_first=True), True),
    ],
    ids=["lstm", "relu", "sparse", "one-hot"],
)
def test_lengths_are_an_input_and_padding_is_not_read(tool, make, with_state):
    layer = make()
    samples = samples_for(layer, with_state, with_lengths=True)
    for input, *_ in samples:
        input.select(int(layer.batch_first), -1).fill_(-100 if layer.takes_ids else torch.nan)
    assert_recorded(tool, layer, with_lengths, samples)


@each_tool
def test_a_list_of_lengths_that_the_model_computes(tool):
    def call(layer, input):
        return layer(input, lengths=[input.shape[0] - 1, 1])

    assert_recorded(tool, GRU(4, 5), call, [(torch.randn(steps, 2, 4),) for steps in (6, 9, 3)])


@each_tool
def test_unbatched_ids(tool):
    samples = [(torch.randint(7, (steps,)), torch.randn(1, 5)) for steps in (6, 9, 1)]
    assert_recorded(tool, OneHotGRU(7, 5, batch_first=True), plain, samples)


@each_tool
def test_a_step_with_resets(tool):
    def call(layer, input, resets, *states):
        return layer.step(input, states, resets)

    layer = LSTM(4, 5, 2)
    masks = [False, False], [True, False, True], [True]
    samples = [(torch.randn(len(m), 4), torch.tensor(m), *state_for(layer, len(m))) for m in masks]
    assert_recorded(tool, layer, call, samples)


@pytest.mark.parametrize("tool", ["trace", "torchscript"])  # Dynamo cannot trace the packing.
def test_a_model_that_packs_its_input(tool):
    def call(layer, input, lengths):
        output, last = layer(pack_padded_sequence(input, lengths, enforce_sorted=False))
        return pad_packed_sequence(output)[0], last

    samples = [(torch.randn(max(n), len(n), 4), torch.tensor(n)) for n in ([6, 2, 5], [1, 8])]
    assert_recorded(tool, pair("lstm")[0], call, samples)


@each_tool
def test_what_has_no_standard_graph_is_refused(tool):
    input, resets = torch.randn(6, 3, 4), torch.zeros(6, 3, dtype=torch.bool)
    message = "no standard operator for resets: trace `step`"
    assert_refused(tool, GRU(4, 5), lambda f, x, m: f(x, resets=m), (input, resets), message)
    for kind in "lstm", *list(CELLS)[:1]:
        layer = pair(kind)[0]
        assert_refused(tool, layer.freeze(), plain, (input_for(layer),), "a frozen layer cannot be")


@each_kind
def test_script_names_what_to_do_instead(kind):
    with pytest.raises(RuntimeError, match=r"nn\.revert.*nn\.accelerate"):
        torch.jit.script(nn.Sequential(pair(kind)[0]))
