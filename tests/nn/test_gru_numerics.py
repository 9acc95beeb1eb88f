import pytest
import torch
from hypothesis import given, settings

from pyrecipe.nn import GRU
from tests.nn.cases import Case, assert_matches_torch, cases, run, threads

MIXED = tuple(1 + index * 5 % 9 for index in range(67))


@settings(max_examples=100, deadline=None, derandomize=True)
@given(case=cases())
def test_any_case_matches_float64_torch(device, case):
    assert_matches_torch(case, device)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(case=cases())
def test_float64_is_as_exact_as_torch(case):
    assert_matches_torch(case, dtype=torch.float64)


@pytest.mark.parametrize("hidden", [1, 37, 250])
@pytest.mark.parametrize(
    "lengths", [(1,), (9,), (1,) * 67, MIXED], ids=["1x1", "1x9", "67x1", "67"]
)
@pytest.mark.parametrize("kind", ["dense", "one-hot", "sparse"])
def test_odd_sizes(device, hidden, lengths, kind):
    assert_matches_torch(Case(hidden, lengths, kind, bidirectional=True, initial=True), device)


def test_sizes_beyond_every_cache_block(device):
    assert_matches_torch(Case(613, MIXED[:9], width=1100), device)
    assert_matches_torch(Case(20, (30,) * 45, width=1300), device)


def test_a_long_sequence(device):
    assert_matches_torch(Case(24, (512, 300), "sparse", uses="last"), device)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("kind", ["dense", "one-hot", "sparse"])
def test_16_bit_layers(device, dtype, kind):
    assert_matches_torch(Case(40, MIXED[:10], kind, layers=2, initial=True), device, dtype)


@pytest.mark.parametrize("count", [2, 3, 7])
@pytest.mark.parametrize(("hidden", "batch"), [(70, 67), (330, 5), (130, 3)])
def test_any_number_of_threads(count, hidden, batch):
    case = Case(hidden, MIXED[:batch], "sparse", bidirectional=True, initial=True)
    with threads(1):
        alone = run(case)
    with threads(count):
        assert_matches_torch(case)
        together = run(case)
    for name in ("output", "last", "initial", "weight_ih_l0"):
        assert torch.equal(alone[name], together[name]), name


def test_the_same_seed_gives_the_same_bits(device):
    case = Case(96, MIXED, "sparse", layers=2)
    first, second = run(case, device), run(case, device)
    assert all(torch.equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize("scale", [1e-6, 1.0, 1e4, 1e30])
def test_activations_are_accurate_from_tiny_to_saturated(device, scale):
    layer = GRU(1, 33, bias=False).to(device)
    peer = torch.nn.GRU(1, 33, bias=False).double()
    peer.load_state_dict(layer.state_dict())
    input = scale * torch.randn(3, 50, 1)
    found, expected = layer(input.to(device))[0].cpu().double(), peer(input.double())[0]
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-6 * min(scale, 1))


def test_nan_stays_in_its_own_sequence(device):
    input = torch.randn(4, 3, 5, device=device)
    input[1, 2, 0] = torch.nan
    output, _ = GRU(5, 20).to(device)(input)
    assert output[1:, 2].isnan().all()
    assert output.isnan().sum() == 3 * 20
