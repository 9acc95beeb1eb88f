"""bfloat16 on the CPU: its errors and types beside torch's, and where its products are used."""

from itertools import product

import pytest
import torch
from hypothesis import example, given, settings
from torch.nn.utils.rnn import pack_padded_sequence
from torch.utils._pytree import tree_leaves

from pyrecipe import nn
from pyrecipe.ops.cpu import bfloat16
from pyrecipe.ops.diagnosis import diagnose
from tests.nn.cases import CELLS, Case, cell_cases, make_layer, relative_error, run, threads

MIXED = tuple(1 + index * 5 % 9 for index in range(37))
HALF, SINGLE = torch.bfloat16, torch.float32
needs_kernels = pytest.mark.skipif(not bfloat16.has_kernels(), reason="needs AVX512-BF16")
needs_onednn = pytest.mark.skipif(
    not torch.ops.mkldnn._is_mkldnn_bf16_supported(), reason="torch's LSTM cannot autocast here"
)


@pytest.fixture(autouse=True, scope="module")
def on_any_processor_that_can():
    with pytest.MonkeyPatch.context() as patch:
        if bfloat16.has_kernels():
            patch.setattr(bfloat16, "obstacle", lambda: None)
        yield


def under_autocast(case, peer=False):
    with torch.autocast("cpu", HALF):
        return run(case, peer=peer)


@needs_kernels
@settings(max_examples=120, deadline=None, derandomize=True)
@given(case=cell_cases().filter(lambda case: case.cell != "rnn_relu"))
@example(case=Case(331, MIXED, width=1100, initial=True, cell="lstm", projected=45, resets=True))
@example(case=Case(701, MIXED[:9], width=3, bidirectional=True))
@example(case=Case(17, (9,) * 250, cell="rnn_tanh"))
def test_any_case_matches_float64(case):
    with pytest.MonkeyPatch.context() as patch, threads(3):
        patch.setattr(bfloat16, "is_faster", lambda _: True)
        found = under_autocast(case)
    for name, expected in run(case, dtype=torch.float64, peer=True).items():
        assert relative_error(found[name], expected, least=0.3) < 0.03, name


@needs_onednn
@pytest.mark.parametrize("layout", ["padded", "packed"])
@pytest.mark.parametrize(("cell", "projected"), [*((cell, 0) for cell in CELLS), ("lstm", 70)])
@pytest.mark.filterwarnings("ignore:LSTM with projections")
def test_errors_are_no_larger_than_torchs(cell, projected, layout):
    case = Case(150, MIXED, width=90, layout=layout, cell=cell, projected=projected, initial=True)
    exact = run(case, dtype=torch.float64, peer=True)
    ours, torchs = under_autocast(case), under_autocast(case, peer=True)
    for name, expected in exact.items():
        # Torch rounds some results no more than we do, and chance then decides. A ReLU's
        # gradients are mostly off by the few units that land on the other side of zero.
        slack = 1.5 if cell == "rnn_relu" and name not in ("output", "last") else 1.05
        assert (ours[name] - expected).norm() < slack * (torchs[name] - expected).norm(), name


@needs_onednn
@pytest.mark.parametrize("is_packed", [False, True])
@pytest.mark.parametrize(("cell", "projected"), [*((cell, 0) for cell in CELLS), ("lstm", 3)])
@pytest.mark.filterwarnings("ignore:LSTM with projections")
def test_a_layers_results_have_torchs_types(cell, projected, is_packed):
    case = Case(5, (), layers=2, cell=cell, projected=projected)
    for weights, values, state in product([SINGLE, HALF], [SINGLE, HALF], [None, SINGLE, HALF]):
        input = torch.randn(3, 2, 11, dtype=values)
        input = pack_padded_sequence(input, [3, 2]) if is_packed else input
        hx = state and torch.randn(2, 2, 5, dtype=state)
        hx = (hx[..., : projected or 5], hx) if state and cell == "lstm" else hx
        ours, torchs = (types(make_layer(case, peer).to(weights), input, hx) for peer in (0, 1))
        assert ours == torchs, (weights, values, state)


@pytest.mark.parametrize("autocast_type", [HALF, torch.float16])
@pytest.mark.parametrize("name", ["GRUCell", "LSTMCell", "RNNCell"])
def test_a_cells_results_have_torchs_types(name, autocast_type):
    for values, state in product([SINGLE, HALF], [None, SINGLE, HALF]):
        input, hx = torch.randn(2, 4, dtype=values), state and torch.randn(2, 5, dtype=state)
        hx = (hx, hx) if state and name == "LSTMCell" else hx
        cells = (getattr(module, name)(4, 5) for module in (nn, torch.nn))
        ours, torchs = (types(cell, input, hx, autocast_type) for cell in cells)
        assert ours == torchs, (values, state)


def types(layer, input, hx, autocast_type=HALF):
    with torch.autocast("cpu", autocast_type):
        return [leaf.dtype for leaf in tree_leaves(layer(input, hx)) if leaf is not None]


def both_passes(layer, input, forward_autocasts, backward_autocasts):
    with torch.autocast("cpu", HALF, enabled=forward_autocasts):
        output = layer(input)[0]
    with torch.autocast("cpu", HALF, enabled=backward_autocasts):
        return output, *torch.autograd.grad(output, list(layer.parameters()), output.detach())


@needs_kernels
@pytest.mark.parametrize("compiles", [False, True])
def test_backward_has_the_precision_of_its_forward(compiles):
    layer, input = nn.GRU(128, 128), torch.randn(9, 32, 128)
    called = torch.compile(layer, backend="aot_eager", fullgraph=True) if compiles else layer
    exact, rounded = (
        both_passes(layer, input, autocasts, autocasts) for autocasts in (False, True)
    )
    assert not any(map(torch.equal, exact, rounded))
    assert all(map(torch.equal, both_passes(called, input, False, True), exact))
    assert all(map(torch.equal, both_passes(called, input, True, False), rounded))


@needs_kernels
def test_a_bfloat16_layer_has_the_products_of_autocast():
    layer, input = nn.GRU(128, 128).to(HALF), torch.randn(9, 32, 128, dtype=HALF)
    found = layer(input)[0]
    with torch.autocast("cpu", HALF):
        assert torch.equal(found, layer.float()(input)[0])
    assert not torch.equal(found, layer(input.float())[0].to(HALF))


@pytest.mark.parametrize("cause", ["few tokens", "few units", "processor"])
def test_products_stay_in_float32_where_that_is_faster(monkeypatch, cause):
    case = Case(8 if cause == "few units" else 128, (2,) if cause == "few tokens" else MIXED)
    if cause == "processor":
        monkeypatch.setattr(bfloat16, "obstacle", lambda: "it lacks them")
        assert dict(diagnose())["cpu bfloat16"] == "computed in float32: it lacks them"
    torch.testing.assert_close(under_autocast(case), run(case), rtol=0, atol=0)


@needs_kernels
@pytest.mark.parametrize("cell", CELLS)
def test_an_infinite_recurrent_weight_gives_nan_as_in_float32(cell):
    layer, input = make_layer(Case(128, (), cell=cell)), torch.randn(3, 99, 11)
    with torch.no_grad():
        layer.weight_hh_l0[1, 2] = torch.inf
        expected = layer(input)[0].isnan()
        with torch.autocast("cpu", HALF):
            assert torch.equal(layer(input)[0].isnan(), expected)
