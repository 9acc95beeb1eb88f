"""int8 where some features, states or weights are far larger than the rest."""

import pytest
import torch

from benchmarks.accuracy.int8_outliers import CHANGES, LAYERS, changed_layer, error_of
from pyrecipe.nn import GRU
from tests.nn.cases import threads


@pytest.mark.parametrize("hidden", [50, 200])
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("kind", LAYERS)
def test_the_error_is_under_3_percent(kind, change, hidden):
    assert error_of(*changed_layer(kind, change, hidden)) < 0.03


@torch.no_grad()
def test_a_sequences_results_do_not_depend_on_its_neighbours_or_the_threads():
    layer, input = GRU(70, 130).freeze(int8=True), torch.randn(5, 21, 70)
    input[..., 3] *= torch.where(torch.rand(5, 21) < 0.4, 300, 1)
    with threads(3):
        together = layer(input)[0]
    alone = torch.stack([layer(sequence)[0] for sequence in input.unbind(1)], 1)
    assert torch.equal(together, alone)


@pytest.mark.parametrize("columns", [slice(1), slice(30), slice(None)])
@torch.no_grad()
def test_a_feature_that_no_weight_reads_may_be_huge(columns):
    layer, input = GRU(40, 40), torch.randn(5, 4, 40)
    layer.weight_ih_l0[:, columns] = 0
    input[..., columns] *= 1e6
    assert error_of(layer, input) < 0.03
