import copy
import io

import pytest
import torch
from safetensors.torch import load, save
from torch import nn
from torch.nn.utils.rnn import PackedSequence, pack_sequence

from pyrecipe.nn import GRU, OneHotGRU, PackedBuffer

OPTIONS = {"num_layers": 2, "bidirectional": True}
LAYERS = {
    "dense": lambda: GRU(7, 5, **OPTIONS),
    "one-hot": lambda: OneHotGRU(7, 5, **OPTIONS),
    "sparse": lambda: OneHotGRU(7, 5, sparse=True, **OPTIONS),
}
each_layer = pytest.mark.parametrize("make", LAYERS.values(), ids=LAYERS)


def sample_input(layer, *shape):
    return torch.randint(7, shape) if isinstance(layer, OneHotGRU) else torch.randn(*shape, 7)


@each_layer
def test_a_seed_gives_torchs_weights_in_torchs_state_dict(make):
    torch.manual_seed(1)
    expected = nn.GRU(7, 5, **OPTIONS).state_dict()
    torch.manual_seed(1)
    layer = make()
    assert isinstance(layer, nn.GRU)
    assert list(layer.state_dict()) == list(expected)
    torch.testing.assert_close(layer.state_dict(), expected, rtol=0, atol=0, check_stride=True)
    layer.reset_parameters()
    torch.manual_seed(1)
    layer.reset_parameters()
    torch.testing.assert_close(layer.state_dict(), expected, rtol=0, atol=0)


@each_layer
@pytest.mark.parametrize("assign", [False, True])
def test_state_dicts_load_both_ways_inside_a_model(make, assign):
    ours, theirs, back = (
        nn.ModuleDict({"gru": layer})
        for layer in (make(), nn.GRU(7, 5, **OPTIONS), nn.GRU(7, 5, **OPTIONS))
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


@each_layer
def test_copies_are_equal_and_independent(make):
    layer = make()
    input = sample_input(layer, 3, 2)
    expected = layer(input)[0]
    torch.save(layer, io.BytesIO())
    twin = copy.deepcopy(layer)
    for parameter in layer.parameters():
        parameter.data.zero_()
    assert torch.equal(twin(input)[0], expected)
    assert not layer(input)[0].any()


@each_layer
def test_unbatched_input(make):
    layer = make()
    input, initial = sample_input(layer, 4), torch.randn(4, 5)
    output, last = layer(input, initial)
    batched = layer(input.unsqueeze(1), initial.unsqueeze(1))
    assert torch.equal(output, batched[0][:, 0])
    assert torch.equal(last, batched[1][:, 0])


@each_layer
def test_an_empty_batch(make):
    layer = make()
    output, last = layer(sample_input(layer, 3, 0))
    (output.sum() + last.sum()).backward()
    assert (output.shape, last.shape) == ((3, 0, 10), (4, 0, 5))
    assert not any(parameter.grad.to_dense().any() for parameter in layer.parameters())


@each_layer
def test_non_contiguous_tensors(make):
    layer = make()
    input, initial = sample_input(layer, 8, 6)[::2, ::2], torch.randn(4, 5, 3).transpose(1, 2)
    d_output = torch.randn(10, 3, 4).permute(2, 1, 0)

    def results(layer, arrange):
        output, last = layer(arrange(input), arrange(initial))
        grads = torch.autograd.grad(output, list(layer.parameters()), arrange(d_output))
        return [output, last, *(grad.to_dense() for grad in grads)]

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
