import copy
import pickle
from functools import partial
from unittest.mock import patch

import pytest
import torch
from hypothesis import example, given, settings
from torch.nn.utils import prune, weight_norm
from torch.nn.utils.rnn import pack_padded_sequence
from torch.testing import assert_close

from pyrecipe import ops
from pyrecipe.nn import GRU, OneHotGRU, PackedBuffer
from pyrecipe.nn.sequence_layer import SequenceLayer
from pyrecipe.ops.cpu import inference
from tests.nn.cases import Case, as_hx, cases, cell_cases, make_layer, relative_error, threads
from tests.nn.kinds import (
    each_kind,
    each_layer,
    input_for,
    makers,
    recurrent_weight,
    state_for,
    tensors_of,
)

SERVERS = {
    "eval": lambda layer: layer.eval(),
    "frozen": lambda layer: layer.freeze(),
    "int8": lambda layer: layer.freeze(int8=True),
}
each_server = pytest.mark.parametrize("server", SERVERS)


def arguments_for(case):
    batch, steps = len(case.lengths), max(case.lengths)
    shape = (batch, steps) if case.batch_first else (steps, batch)
    dense = case.kind == "dense"
    input = torch.randn(*shape, case.width) if dense else torch.randint(case.width, shape)
    states = case.layers * (1 + case.bidirectional)
    sizes = (case.projected or case.hidden, case.hidden)[: 1 + (case.cell == "lstm")]
    initial = as_hx([3 * torch.randn(states, batch, size) for size in sizes * case.initial])
    resets = torch.rand(shape) < 0.3 if case.resets else None
    if case.layout == "packed":
        pack = partial(pack_padded_sequence, batch_first=case.batch_first, enforce_sorted=False)
        resets = pack(resets, case.lengths) if case.resets else None
        return pack(input, case.lengths), initial, None, resets
    return input, initial, case.lengths if case.layout == "lengths" else None, resets


@each_server
@settings(max_examples=90, deadline=None, derandomize=True)
@given(case=cases(max_hidden=90, max_length=12) | cell_cases(max_hidden=90, max_length=12))
@example(case=Case(530, (1,), width=700, initial=True, layout="padded"))
@example(case=Case(530, (1,) * 40, width=700, initial=True, bidirectional=True))
@example(case=Case(530, (9,) * 5 + (2,), width=300))
@example(case=Case(300, (3,) * 32, width=530, initial=True, layout="padded"))  # Packs the rows.
@example(case=Case(530, (2,) * 62 + (1,) * 17, width=333, initial=True, bidirectional=True))
@example(case=Case(530, (1,) * 45, width=531, initial=True, cell="lstm", projected=301))
@example(case=Case(530, (1,) * 45, width=531, initial=True, cell="rnn_tanh"))
@example(case=Case(1000, (2, 2), width=750, initial=True))  # Prefetches for dot products.
@example(case=Case(33, tuple(range(1, 200, 3)), bidirectional=True, initial=True))
def test_inference_matches_the_reference_without_the_operator(server, case):
    torch.manual_seed(0)
    layer, arguments = make_layer(case), arguments_for(case)
    with patch.object(ops, "recurrent", ops.recurrent_reference):
        expected = layer(*arguments)
    with torch.no_grad(), patch.object(ops, "recurrent", None), threads(3):
        found = SERVERS[server](layer)(*arguments)
    # int8's error follows the inputs' size, and one or two units may all be near 0 by chance.
    least = 0.5 if server == "int8" and (case.projected or case.hidden) <= 2 else 1e-3
    assert list(map(type, found)) == list(map(type, expected))
    for ours, exact in zip(tensors_of(found), tensors_of(expected), strict=True):
        assert relative_error(ours, exact, least) < (0.06 if server == "int8" else 1e-5)


def test_int8_is_exact_where_nothing_needs_rounding():
    layer = GRU(70, 37, bias=False)
    weights, input = torch.randint(-127, 128, (111, 70)), torch.randint(-127, 128, (1, 9, 70))
    weights[:, 0], input[..., 1] = -127, 127
    layer.weight_ih_l0.data = weights / 2**11
    with torch.no_grad():
        assert_close(layer.freeze(int8=True)(input / 2**7), layer(input / 2**7))


def test_int8_scales_each_row_by_itself_and_keeps_nan():
    layer, input = GRU(20, 20), torch.randn(2, 4, 20)
    input[:, 0], input[0, 1, 3], input[:, 2] = 0, torch.nan, 1000 * input[:, 2]
    with torch.no_grad():
        found, expected = layer.freeze(int8=True)(input)[0], layer(input)[0]
    assert found[:, 1].isnan().all()
    assert_close(found[:, [0, 3]], expected[:, [0, 3]], rtol=0, atol=0.02)


@each_server
@pytest.mark.parametrize("kind", ["one-hot", "gru", "lstm", "projected", "relu"])
@pytest.mark.parametrize("batch", [(), (3,)])
def test_steps_give_the_whole_sequences_results(server, kind, batch):
    takes_ids = kind == "one-hot"
    layer = SERVERS[server]((OneHotGRU if takes_ids else makers(kind)[0])(7, 20, 2))
    input = torch.randint(7, (6, *batch)) if takes_ids else torch.randn(6, *batch, 7)
    outputs, state = [], None
    with torch.no_grad():
        for token in input:
            output, state = layer.step(token, state)
            outputs.append(output)
        assert_close((torch.stack(outputs), state), layer(input))


def test_a_step_has_a_gradient_and_needs_one_direction():
    layer, token = GRU(7, 5), torch.randn(3, 7, requires_grad=True)
    gradients = (
        torch.autograd.grad(y.sum(), token) for y in (layer.step(token)[0], layer(token[None])[0])
    )
    assert_close(*gradients)
    with pytest.raises(RuntimeError, match="cannot step"):
        GRU(7, 5, bidirectional=True).step(token)


@pytest.mark.parametrize("kind", ["dense", "one-hot", "sparse"])
def test_a_frozen_layer_is_a_snapshot_without_dropout(kind):
    case = Case(9, (4, 4), kind, layers=2, layout="padded")
    layer, arguments = make_layer(case), arguments_for(case)
    expected = layer(*arguments)
    layer.dropout = 0.9
    frozen = layer.double().freeze()
    for parameter in layer.parameters():
        parameter.data.zero_()
    for served in frozen, copy.deepcopy(frozen).train():
        assert_close(served(*arguments), expected)


@each_server
def test_spare_rows_are_zero(server):
    with torch.no_grad():
        output, _ = SERVERS[server](GRU(7, 5))(
            PackedBuffer(torch.ones(9, 7), torch.tensor([2, 1, 0]), 2)
        )
    assert output.data.any(1).tolist() == [True] * 3 + [False] * 6


@pytest.mark.parametrize(
    ("misuse", "error", "message"),
    [
        (lambda gru: gru(torch.zeros(2, 3, 7).double()), ValueError, "float64"),
        (lambda gru: gru(torch.zeros(2, 3, 6)), RuntimeError, "Expected 7"),
        (lambda gru: gru(torch.zeros(2, 3, 7), torch.zeros(1, 2, 5)), RuntimeError, "hidden size"),
        (lambda gru: gru(torch.zeros(2, 3, 7), torch.zeros(1, 3, 5).half()), RuntimeError, "hx is"),
        (lambda gru: gru(torch.zeros(2, 3, 7, device="meta")), RuntimeError, "CPU tensors"),
        (lambda gru: gru(torch.zeros(2, 3, 7, requires_grad=True)), RuntimeError, "no gradient"),
        (lambda gru: torch.vmap(gru)(torch.zeros(2, 3, 7)), RuntimeError, "transformed"),
        (pickle.dumps, TypeError, "save the layer"),
        (lambda gru: torch.nn.Sequential(gru).state_dict(), TypeError, "save the layer"),
    ],
)
def test_a_frozen_layer_refuses(misuse, error, message):
    with pytest.raises(error, match=message):
        misuse(GRU(7, 5).freeze())


@each_server
def test_ids_are_checked(server):
    with pytest.raises(IndexError, match="out of range"), torch.no_grad():
        SERVERS[server](OneHotGRU(7, 5))(torch.tensor([[7]]))


@each_layer
def test_a_weight_of_the_wrong_shape_is_refused(kind):
    layer = makers(kind)[0](7, 5)
    layer.weight_hh_l0.data = torch.zeros(len(layer.weight_hh_l0), 4)
    for use in type(layer).freeze, lambda layer: layer(torch.zeros(2, 3, 7)):
        with pytest.raises(RuntimeError, match="must have shape"), torch.no_grad():
            use(layer)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "hook", [weight_norm, lambda layer, name: prune.l1_unstructured(layer, name, 0.5)]
)
@each_layer
def test_freeze_and_step_see_weights_that_a_hook_computes(hook, kind):
    make = makers(kind)[0]
    trained, input = hook(make(7, 5), "weight_hh_l0"), torch.randn(3, 7)
    state = state_for(trained, 3)
    expected = trained(input[None], state)[1]
    for use in lambda layer: layer.step, lambda layer: layer.freeze().step:
        layer = hook(make(7, 5), "weight_hh_l0")
        layer.load_state_dict(trained.state_dict())
        assert_close(use(layer)(input, state)[1], expected)


@each_kind
def test_a_dense_batch_in_inference_makes_no_view(kind):
    layer = makers(kind)[0](7, 5)
    inputs = input_for(layer), state_for(layer, 3)
    expected, frozen = layer(*inputs), layer.freeze()
    with torch.no_grad(), patch.object(SequenceLayer, "_run", None):
        assert_close([layer(*inputs), frozen(*inputs)], [expected] * 2)


def test_no_rows_are_gathered_for_weights_that_do_not_fit():
    layer, ids = OneHotGRU(7, 5), torch.arange(7)
    layer.weight_hh_l0.data = layer.weight_hh_l0.data.t().contiguous().t()
    expected = layer(ids)
    with torch.no_grad(), patch.object(inference, "table_rows", None):
        assert_close(layer(ids), expected)


def test_a_pruned_embedding_follows_its_original():
    layer = OneHotGRU(7, 5, sparse=True, bias=False)
    prune.l1_unstructured(layer.embedding, "weight", 0.5)
    layer.embedding.weight_orig.data.zero_()
    assert not layer(torch.arange(7))[0].any()


def test_a_subclass_with_its_own_forward_is_not_frozen():
    class Doubled(GRU):
        def forward(self, input):
            return 2 * super().forward(input)[0]

    with pytest.raises(TypeError, match="Doubled has its own forward"):
        Doubled(7, 5).freeze()


@each_kind
def test_every_frozen_kind_is_a_snapshot_that_cannot_be_saved_or_trained(kind):
    layer = makers(kind)[0](7, 5)
    inputs = input_for(layer), state_for(layer, 3)
    expected, frozen = layer(*inputs), layer.freeze()
    getattr(layer, recurrent_weight(layer)).data.zero_()
    assert_close([frozen(*inputs), copy.deepcopy(frozen)(*inputs)], [expected] * 2)
    for save in pickle.dumps, torch.nn.Module.state_dict:
        with pytest.raises(TypeError, match="save the layer"):
            save(frozen)
    with pytest.raises(RuntimeError, match="no gradient"):
        frozen(inputs[0], state_for(layer, 3, requires_grad=True))


@torch.no_grad()
def test_a_frozen_layer_inside_a_model_that_is_compiled_or_autocast():
    model, input = torch.nn.Sequential(torch.nn.Linear(3, 7), GRU(7, 5)), torch.randn(4, 2, 3)
    expected = model(input)
    model[1] = model[1].freeze()
    model[1].flatten_parameters()
    assert_close(torch.compile(model, backend="eager")(input), expected)
    with torch.autocast("cpu"):
        assert_close(model(input), expected, rtol=0, atol=0.02)
