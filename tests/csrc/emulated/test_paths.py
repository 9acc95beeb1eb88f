"""The choice among the paths, their timing, and the way on from one that fails."""

import time
import warnings

import _pyrecipe_cuda
import pytest
import torch
from torch.nn.utils.rnn import pack_sequence

from pyrecipe import ops
from pyrecipe.errors import KernelFallback
from pyrecipe.nn import GRU, OneHotGRU, cudnn
from pyrecipe.ops import diagnosis
from pyrecipe.ops.cuda import autotune, first_use, gru_trial, launch, paths
from pyrecipe.ops.cuda.rule import Call
from tests.csrc.emulated.device import CPU, DEVICE, GPUS
from tests.nn.cases import Case, assert_matches_torch


@pytest.fixture
def with_cudnn(monkeypatch):
    monkeypatch.setattr(cudnn, "accepts", lambda *_: True)


@pytest.fixture
def spoil(monkeypatch, unchecked):
    """Makes `fault(output)` follow the forward pass of some paths."""
    monkeypatch.setattr(gru_trial, "STEPS", 5)
    plan, forward, spoiled = launch.plan, launch.forward, []

    def spoil(paths, fault):
        def noted(device, path, *shape):
            made = plan(device, path, *shape)
            spoiled.extend([made] * (path in paths))
            return made

        def faulty(plan, layer, initial, output, *rest):
            forward(plan, layer, initial, output, *rest)
            if plan in spoiled:
                fault(output)

        monkeypatch.setattr(launch, "plan", noted)
        monkeypatch.setattr(launch, "forward", faulty)

    return spoil


def wrong(output):
    output[-4, 0] += 0.5


def racy(output):
    output[0, 0] += 1e-6 * time.perf_counter_ns() % 1e-5


def refused(_):
    raise RuntimeError("cudaLaunchKernelEx failed")


def path_of(layer, input):
    layer(input)
    return layer.last_path


@pytest.mark.usefixtures("with_cudnn")
def test_the_rule_is_followed():
    layer, sequence = GRU(3, 8).half(), torch.randn(16, 3).half()
    assert path_of(layer, pack_sequence([sequence])) == "block"
    assert path_of(layer, pack_sequence([sequence[:2]])) == "cudnn"
    assert path_of(layer, sequence[:, None]) == "cudnn"
    assert path_of(OneHotGRU(3, 8), torch.zeros(2, 1, dtype=torch.int64)) == "block"


def test_a_large_batch_of_a_large_layer_takes_the_general_path():
    DEVICE.processors = 2
    assert path_of(OneHotGRU(3, 400), torch.zeros(1, 40, dtype=torch.int64)) == "general"


def test_a_layers_own_path_comes_before_the_environments(force):
    force("general")
    layer, input = GRU(3, 8), torch.randn(2, 1, 3)
    assert path_of(layer, input) == "general"
    layer.cuda_path = "persistent"
    assert path_of(layer, input) == "persistent"
    DEVICE.cooperative = 0
    with pytest.raises(RuntimeError, match="the persistent path was asked for"):
        layer(torch.randn(2, 5, 3))


@pytest.mark.parametrize(
    ("fault", "cause"),
    [(wrong, "differs from its reference"), (racy, "two runs"), (refused, "cudaLaunchKernelEx")],
)
def test_a_path_that_fails_its_check_gives_one_warning_and_way_to_the_next(spoil, fault, cause):
    spoil(["block"], fault)
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert_matches_torch(Case(4, (2, 1)))
        assert path_of(GRU(3, 6), torch.randn(2, 1, 3)) == "persistent"
    (warning,) = caught
    assert warning.category is KernelFallback
    assert "block float32 GRU" in str(warning.message)
    assert cause in str(warning.message)


@pytest.mark.filterwarnings("ignore::pyrecipe.errors.KernelFallback")
def test_when_all_fail_torch_does_the_work(spoil, monkeypatch):
    spoil(["block", "persistent", "general"], wrong)
    assert_matches_torch(Case(4, (2, 1), "sparse"))
    layer, input = GRU(3, 4), torch.randn(2, 1, 3)
    compiled = torch.compile(layer, backend="eager", fullgraph=True)
    torch.testing.assert_close(compiled(input), layer(input))
    assert layer.last_path == "reference"
    monkeypatch.setattr(cudnn, "accepts", lambda *_: True)
    layer.cuda_path = "general"
    assert path_of(layer, input) == "cudnn"


@pytest.mark.parametrize("table_type", [torch.float32, torch.bfloat16], ids=str)
def test_a_table_of_each_width_is_checked(unchecked, monkeypatch, table_type):
    """The block path has a forward kernel for each, and autocast mixes them."""
    forward = launch.forward

    def faulty(plan, layer, initial, output, *rest):
        forward(plan, layer, initial, output, *rest)
        takes_ids = not layer.input.is_floating_point()
        if (
            takes_ids
            and layer.directions[0].weight_ih.dtype == table_type
            and "warps" in plan.variant
        ):
            output += 0.5

    monkeypatch.setattr(gru_trial, "STEPS", 5)
    monkeypatch.setattr(launch, "forward", faulty)
    call = Call("bfloat16", 4, 2, 5, 1)
    assert paths.choose(CPU, call) == "block"
    with pytest.warns(KernelFallback, match="block bfloat16 GRU kernel differs"):
        assert paths.choose(CPU, call._replace(takes_ids=True)) == "persistent"


@pytest.mark.parametrize("gpu", GPUS)
@pytest.mark.parametrize("path", ["block", "persistent", "general"])
def test_the_variant_that_a_call_runs_has_been_checked(unchecked, monkeypatch, gpu, path):
    DEVICE.processors, DEVICE.shared = GPUS[gpu]
    tried, one = [], torch.ones(1)
    monkeypatch.setattr(
        paths, "gru_trial", lambda _, __, plan, *sizes: tried.append(plan.variant) or [(one, one)]
    )
    for hidden in 16, 128, 130, 300, 800:
        tried.clear()
        first_use._passed.clear()
        for batch in [*range(1, 300, 7), *range(300, 9000, 190)]:
            call = Call("float16", hidden, batch, 5, 2)
            if plan := paths.plan_for(CPU, call, path):
                assert paths.choose(CPU, call, path) == path
                assert plan.variant in tried
        assert len(tried) < 20


def test_plans_with_other_kernels_name_other_variants():
    DEVICE.processors = 3
    shapes = [
        ("block", 128, 1),
        ("block", 129, 1),
        *(("persistent", 35, n) for n in (8, 9, 17, 33)),
    ]
    variants = {launch.plan(CPU, path, "float16", *sizes, 1).variant for path, *sizes in shapes}
    assert len(variants) == len(shapes)


def test_a_kernel_that_the_driver_cannot_load_is_passed_over(monkeypatch):
    monkeypatch.setattr(_pyrecipe_cuda, "plan_block", lambda *_: refused(None))
    with pytest.warns(KernelFallback, match="block float32 GRU kernel fails"):
        assert path_of(GRU(3, 4), torch.randn(2, 1, 3)) == "persistent"


def test_doctor_names_what_works_and_what_does_not(spoil, monkeypatch):
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Emulator")
    monkeypatch.setattr(diagnosis, "_TRIED_SHAPE", (8, 3, 5, 1))
    spoil(["persistent"], wrong)
    finding = diagnosis._device_finding(CPU)
    assert "checked against the reference: block, general;" in finding
    assert "the persistent float16 GRU kernel differs" in finding


def test_a_check_is_not_captured(unchecked, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: True)
    with pytest.raises(RuntimeError, match="once before capturing"):
        GRU(3, 4)(torch.randn(2, 1, 3))
    assert not first_use.failures


@pytest.mark.usefixtures("with_cudnn")
def test_a_traced_graph_runs_our_kernels():
    layer, input = GRU(3, 4, bidirectional=True), torch.randn(2, 1, 3)
    compiled, before = torch.compile(layer, backend="aot_eager", fullgraph=True), DEVICE.launches
    found = torch.autograd.grad(compiled(input)[0].sum(), layer.weight_hh_l0)
    assert DEVICE.launches > before
    expected = torch.autograd.grad(layer(input)[0].sum(), layer.weight_hh_l0)
    torch.testing.assert_close(found, expected)


def test_an_empty_batch_has_zero_gradients():
    weights = [torch.randn(6, 3, requires_grad=True), torch.randn(6, 2, requires_grad=True)]
    output, _ = ops.recurrent("gru", torch.zeros(0, 3), [weights], [], None, 0)
    assert not any(grad.any() for grad in torch.autograd.grad(output.sum(), weights))


class TestTiming:
    @pytest.fixture(autouse=True)
    def timed(self, monkeypatch, with_cudnn):
        """The paths that were timed. On its clock, the general path is the fastest."""
        paths, rehearse = [], GRU._rehearse
        torch.use_deterministic_algorithms(False)
        monkeypatch.setattr(torch.backends.cudnn, "benchmark", True)
        monkeypatch.setattr(GRU, "_rehearse", lambda *a: (rehearse(*a), paths.append(a[-1])))
        monkeypatch.setattr(autotune, "perf_counter", lambda: len(paths) - paths.count("general"))
        return paths

    def test_each_path_is_timed_once_and_the_fastest_is_kept(self, timed):
        layer = GRU(3, 4)
        assert path_of(layer, torch.randn(2, 1, 3)) == "general"
        assert set(timed) == {"cudnn", "block", "persistent", "general"}
        count = len(timed)
        assert path_of(layer, torch.randn(3, 1, 3)) == "general"
        assert len(timed) == count

    def test_it_leaves_the_random_state_the_gradients_and_the_hooks_alone(self, timed):
        layer, input, seen = GRU(3, 4, 2, dropout=0.5), torch.randn(2, 1, 3), []
        layer.weight_hh_l0.register_hook(seen.append)
        outputs = []
        for _ in range(2):
            torch.manual_seed(1)
            outputs.append(layer(input.requires_grad_())[0])
        assert timed
        assert torch.equal(*outputs)
        assert not seen
        assert all(leaf.grad is None for leaf in (input, *layer.parameters()))

    @pytest.mark.parametrize("obstacle", ["capture", "tracing", "determinism", "a forced path"])
    def test_nothing_is_timed_under(self, timed, monkeypatch, obstacle):
        layer = GRU(3, 4)
        if obstacle == "capture":
            monkeypatch.setattr(torch.cuda, "is_current_stream_capturing", lambda: True)
        monkeypatch.setattr(torch.backends.cudnn, "deterministic", obstacle == "determinism")
        layer.cuda_path = "block" if obstacle == "a forced path" else "auto"
        run = torch.compile(layer, backend="eager") if obstacle == "tracing" else layer
        assert run(torch.randn(2, 1, 3))[0].shape == (2, 1, 4)
        assert not timed
