import copy
import io
from functools import partial

import pytest
import torch
from safetensors.torch import load, save
from torch import nn
from torch.nn.utils.rnn import PackedSequence, pack_sequence

from pyrecipe.nn import GRU, OneHotGRU, PackedBuffer
from tests.nn import kinds
from tests.nn.cases import as_hx
from tests.nn.kinds import input_for, loss_of, makers, state_for, tensors_of

OPTIONS = {"num_layers": 2, "bidirectional": True}
LAYERS = {
    "dense": lambda: GRU(7, 5, **OPTIONS),
    "one-hot": lambda: OneHotGRU(7, 5, **OPTIONS),
    "sparse": lambda: OneHotGRU(7, 5, sparse=True, **OPTIONS),
} | {kind: partial(makers(kind)[0], 7, 5, **OPTIONS) for kind in ("lstm", "projected", "relu")}
CELLS = {kind: partial(makers(kind)[0], 7, 5) for kind in kinds.CELLS}
each_layer = pytest.mark.parametrize("make", LAYERS.values(), ids=LAYERS)
each_kind = pytest.mark.parametrize("kind", LAYERS | CELLS)


def sample_input(layer, *shape):
    return torch.randint(7, shape) if isinstance(layer, OneHotGRU) else torch.randn(*shape, 7)


def make_torchs(kind):
    make = makers("gru" if kind in ("dense", "one-hot", "sparse") else kind)[1]
    return make(7, 5, **OPTIONS if kind in LAYERS else {})


@each_kind
def test_a_seed_gives_torchs_weights_in_torchs_state_dict(kind):
    torch.manual_seed(1)
    expected = (theirs := make_torchs(kind)).state_dict()
    torch.manual_seed(1)
    layer = (LAYERS | CELLS)[kind]()
    assert isinstance(layer, type(theirs))
    assert list(layer.state_dict()) == list(expected)
    torch.testing.assert_close(layer.state_dict(), expected, rtol=0, atol=0, check_stride=True)
    layer.reset_parameters()
    torch.manual_seed(1)
    layer.reset_parameters()
    torch.testing.assert_close(layer.state_dict(), expected, rtol=0, atol=0)


@each_kind
@pytest.mark.parametrize("assign", [False, True])
def test_state_dicts_load_both_ways_inside_a_model(kind, assign):
    ours, theirs, back = (
        nn.ModuleDict({"gru": layer})
        for layer in ((LAYERS | CELLS)[kind](), make_torchs(kind), make_torchs(kind))
    )
    ours.load_state_dict(theirs.state_dict(), assign=assign)
    back.load_state_dict(load(save(ours.state_dict())))
    torch.testing.assert_close(back.state_dict(), theirs.state_dict(), rtol=0, atol=0)
    assert all(parameter.is_contiguous() for parameter in ours.parameters())


def test_sparse_weights_are_an_embedding_with_a_sparse_gradient():
    layer = OneHotGRU(7, 5, sparse=True)
    layer(torch.tensor([[4, 1], [4, 4]]))[0].sum().backward()
    assert isinstance(layer.embedding, nn.Embedding)
    assert layer.embedding.sparse
    assert layer.embedding.weight.grad._indices().tolist() == [[1, 4]]
    assert torch.equal(layer.weight_ih_l0, layer.embedding.weight.t())


@each_kind
def test_copies_are_equal_and_independent(kind):
    layer = (LAYERS | CELLS)[kind]()
    input = input_for(layer)
    expected = layer(input)[0]
    torch.save(layer, io.BytesIO())
    twin = copy.deepcopy(layer)
    for parameter in layer.parameters():
        parameter.data.zero_()
    assert torch.equal(twin(input)[0], expected)
    assert not layer(input)[0].any()


@each_layer
@pytest.mark.parametrize("batch_first", [False, True])
def test_unbatched_input(make, batch_first):
    layer = make()
    input, initial = sample_input(layer, 4), state_for(layer)
    batched = layer(input.unsqueeze(1), as_hx([s.unsqueeze(1) for s in tensors_of(initial)]))
    layer.batch_first = batch_first
    for found, expected in zip(tensors_of(layer(input, initial)), tensors_of(batched), strict=True):
        assert torch.equal(found, expected[:, 0])


@pytest.mark.parametrize("batch_first", [False, True])
def test_unbatched_input_with_a_length_and_resets(batch_first):
    layer, input = makers("projected")[0](7, 5, batch_first=batch_first), torch.randn(6, 7)
    output, last = layer(input, state_for(layer), lengths=[5], resets=torch.arange(6) == 2)
    torch.testing.assert_close((output[2:5], last), layer(input[2:5]))
    assert not output[5].any()


@each_kind
def test_an_empty_batch(kind):
    layer = (LAYERS | CELLS)[kind]()
    results = tensors_of(layer(input_for(layer, 3, 0)))
    loss_of(results).backward()
    theirs = make_torchs(kind)
    expected = tensors_of(theirs(input_for(theirs, 3, 0)))
    assert [result.shape for result in results] == [result.shape for result in expected]
    assert not any(parameter.grad.to_dense().any() for parameter in layer.parameters())


@each_kind
def test_non_contiguous_tensors(kind):
    layer = (LAYERS | CELLS)[kind]()
    input = input_for(layer, 8, 6)[::2] if kind in CELLS else input_for(layer, 8, 6)[::2, ::2]
    initial = [state.mT.contiguous().mT for state in tensors_of(state_for(layer, 3))]
    d_output = torch.randn_like(tensors_of(layer(input))[0]).transpose(0, -1).contiguous()

    def results(layer, arrange):
        found = tensors_of(layer(arrange(input), as_hx(list(map(arrange, initial)))))
        given = arrange(d_output.transpose(0, -1))
        grads = torch.autograd.grad(found[0], list(layer.parameters()), given)
        return [*found, *(grad.to_dense() for grad in grads)]

    expected = results(layer, torch.Tensor.contiguous)
    for parameter in layer.parameters():
        parameter.data = torch.stack([parameter.data] * 2, dim=-1)[..., 0]
    torch.testing.assert_close(results(layer, lambda tensor: tensor), expected)


def test_padding_is_never_read():
    layer = OneHotGRU(7, 5)
    output, last = layer(torch.tensor([[1, 2], [-100, 3], [99, 99]]), lengths=[1, 2])
    assert output.shape == (3, 2, 5)
    assert torch.equal(last[0], torch.stack([output[0, 0], output[1, 1]]))
    assert not output[1:, 0].any()


def test_dropout_acts_between_layers_in_training_only():
    layer, input = GRU(7, 5, num_layers=2, dropout=0.5), torch.randn(3, 2, 7)
    first, second = layer(input)[1], layer(input)[1]
    assert torch.equal(first[0], second[0])
    assert not torch.equal(first[1], second[1])
    assert torch.equal(layer.eval()(input)[1], layer(input)[1])


def test_the_output_may_be_changed_in_place_and_the_graph_used_twice():
    layer, input = GRU(7, 5), torch.randn(3, 2, 7, requires_grad=True)
    (expected,) = torch.autograd.grad(layer(input)[0].relu().sum(), input)
    loss = layer(input)[0].relu_().sum()
    for _ in range(2):
        assert torch.equal(torch.autograd.grad(loss, input, retain_graph=True)[0], expected)


def test_frozen_parameters_get_no_gradient():
    layer = GRU(7, 5).requires_grad_(False)
    layer.bias_hh_l0.requires_grad_()
    layer(torch.randn(3, 2, 7))[0].sum().backward()
    assert [p.grad is not None for p in layer.parameters()] == [False, False, False, True]


IDS, ROWS = torch.zeros(3, 2, dtype=torch.int64), torch.zeros(3, 2, 7)


@pytest.mark.parametrize(
    ("kind", "arguments", "error", "message"),
    [
        ("one-hot", [IDS + 7], IndexError, "id 7 is out of range for a vocabulary of 7"),
        ("sparse", [IDS - 1], IndexError, "id -1 is out of range"),
        ("sparse", [IDS + 2**40], IndexError, "out of range"),
        ("one-hot", [IDS.float()], TypeError, "integer token ids"),
        ("one-hot", [IDS.bool()], TypeError, "integer token ids"),
        ("one-hot", [ROWS.long()], ValueError, "1D or 2D, got 3D"),
        ("one-hot", [pack_sequence([IDS])], RuntimeError, "token ids must have shape"),
        ("one-hot", [IDS.to("meta")], RuntimeError, "is on meta, but the weights are on cpu"),
        ("one-hot", [[1, 2]], TypeError, "must be a tensor"),
        ("dense", [ROWS.double()], ValueError, "float64, but the weights are torch.float32"),
        ("dense", [ROWS.long()], ValueError, "int64"),
        ("dense", [ROWS[..., :6]], RuntimeError, "Expected 7, got 6"),
        ("dense", [ROWS[:0]], RuntimeError, "sequence length"),
        ("dense", [ROWS, torch.zeros(4, 3, 5)], RuntimeError, "Expected hidden size"),
        ("dense", [ROWS, torch.zeros(4, 2, 5).double()], RuntimeError, "hx is torch.float64"),
        ("dense", [ROWS[:, 0], torch.zeros(4, 1, 5)], RuntimeError, "hx must be 2-D"),
        ("dense", [ROWS, None, [3]], ValueError, "for a batch of 2"),
        ("dense", [ROWS, None, [[3, 3]]], ValueError, "for a batch of 2"),
        ("dense", [ROWS, None, [3, 4]], ValueError, "from 0 to the input's 3 steps, not 4"),
        ("dense", [ROWS, None, [-1, 3]], ValueError, "not -1"),
        ("dense", [ROWS, None, [1.5, 3]], TypeError, "must be integers"),
        ("dense", [pack_sequence([ROWS[0]]), None, [2]], ValueError, "its own lengths"),
        ("dense", [PackedSequence(ROWS[0], torch.tensor([2, 1]))], ValueError, "add up to 3"),
        ("dense", [PackedSequence(ROWS[0], torch.tensor([1]))], ValueError, "add up to 1"),
        ("dense", [PackedBuffer(ROWS[0], torch.tensor([2, 1]), 2)], ValueError, "add up to 3"),
        ("dense", [PackedSequence(ROWS[:, 0], torch.tensor([1, 2]))], ValueError, "never rise"),
        ("dense", [PackedSequence(ROWS[0], torch.tensor([3, -1]))], ValueError, "never rise"),
        ("dense", [PackedSequence(ROWS[0], torch.tensor([2]).int())], RuntimeError, "int64"),
    ],
)
def test_bad_input_is_refused(kind, arguments, error, message):
    with pytest.raises(error, match=message):
        LAYERS[kind]()(*arguments)


@each_layer
def test_what_is_kept_for_backward_does_not_grow_with_the_padding(make):
    def kept_floats(steps):
        sizes = []

        def note(tensor):
            sizes.append(tensor.numel() * tensor.is_floating_point())
            return tensor

        layer = make()
        input = sample_input(layer, steps, 3)
        with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
            layer(input.requires_grad_(input.is_floating_point()), lengths=[4, 1, 2])
        return sum(sizes)

    assert kept_floats(4) == kept_floats(400) > 0
