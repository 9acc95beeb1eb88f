import pytest
import torch
from torch.nn.utils.rnn import PackedSequence

from pyrecipe.nn import PackedBuffer
from tests.nn.cases import Case, make_layer, weight_gradients


@pytest.mark.parametrize("kind", ["dense", "one-hot", "sparse"])
def test_a_buffer_gives_the_packed_sequences_results(device, kind):
    layer = make_layer(Case(9, (), kind, width=6, layers=2, bidirectional=True)).to(device)
    sizes, tokens = torch.tensor([3, 3, 1, 0, 0]), 7
    data = (torch.randn(10, 6) if kind == "dense" else torch.randint(6, (10,))).to(device)
    initial = torch.randn(4, 3, 9, device=device, requires_grad=True)
    d_output = torch.randn(10, 18, device=device)

    def results(input):
        layer.zero_grad()
        initial.grad = None
        output, last = layer(input, initial)
        assert type(output) is type(input)
        assert not output.data[tokens:].any()
        ((output.data * d_output[: len(output.data)]).sum() + last.sum()).backward()
        return output.data[:tokens], last, initial.grad, weight_gradients(layer)

    expected = results(PackedSequence(data[:tokens], sizes[:3]))
    torch.testing.assert_close(results(PackedBuffer(data, sizes.to(device), 3)), expected)
