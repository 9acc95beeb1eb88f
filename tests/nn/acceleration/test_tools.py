"""Under `accelerate`, torch's tools see plain torch modules."""

import io

import pytest
import torch
from torch import nn
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.autograd import forward_ad
from torch.testing._internal.two_tensor import TwoTensor
from torch.utils.checkpoint import checkpoint
from torch.utils.flop_counter import FlopCounterMode

from pyrecipe.nn import accelerate
from pyrecipe.nn.acceleration import kernels
from tests.nn.acceleration.helpers import (
    floats,
    loss_of,
    module_and_input,
    reasons,
    same_as_torch,
    with_gradients,
)

pytestmark = [pytest.mark.usefixtures("at_any_size"), pytest.mark.filterwarnings("ignore")]


@pytest.fixture(params=["gru", "lstm", "gru_cell", "lstm_cell"])
def case(request):
    return module_and_input(request.param)


def test_a_subclass_with_a_parametrization():
    class Doubled(nn.GRU):
        def forward(self, input):
            return 2 * super().forward(input)[0]

    layer, input = Doubled(4, 6), torch.randn(5, 3, 4)
    nn.utils.parametrizations.weight_norm(layer, "weight_hh_l0")
    assert same_as_torch(lambda: with_gradients(layer, input)).taken


def test_a_whole_module_is_saved_and_opened_with_an_allow_list(case):
    module, input = case

    def run():
        module(input)
        torch.save(module, file := io.BytesIO())
        assert b"pyrecipe" not in file.getvalue()
        with torch.serialization.safe_globals([type(module)]):
            return torch.load(io.BytesIO(file.getvalue()), weights_only=True)(input)

    assert same_as_torch(run).taken.total() == 2


class Holder(nn.Module):
    def __init__(self, module):
        super().__init__()
        self.module = module

    def forward(self, input):
        return self.module(input)


def test_script(case):
    module, input = case

    def run():
        scripted = torch.jit.script(Holder(module))
        return [with_gradients(scripted, input) for _ in range(3)]  # It is optimized as it runs.

    assert same_as_torch(run).taken.total() == 3


def test_trace(case):
    module, input = case
    expected = [node.kind() for node in torch.jit.trace(module, input).graph.nodes()]
    with accelerate():
        traced = torch.jit.trace(module, input)
    assert [node.kind() for node in traced.graph.nodes()] == expected
    torch.testing.assert_close(traced(input + 1), module(input + 1))


@pytest.mark.parametrize("dynamo", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", ["gru", "lstm"])
def test_onnx(name, dynamo, tmp_path):
    onnx = pytest.importorskip("onnx")
    if dynamo:
        pytest.importorskip("onnxscript")
    layer, input = module_and_input(name)
    with accelerate():
        torch.onnx.export(layer.eval(), (input,), tmp_path / "a.onnx", dynamo=dynamo)
    assert name.upper() in {node.op_type for node in onnx.load(tmp_path / "a.onnx").graph.node}


@pytest.mark.slow
def test_export(case):
    module, input = case

    def graphs():
        program = torch.export.export(module, (input,))
        programs = program, program.run_decompositions({}), program.run_decompositions()
        return [[str(node.target) for node in each.graph.nodes] for each in programs]

    expected = graphs()
    with accelerate():
        assert graphs() == expected
    assert graphs() == expected


@pytest.mark.parametrize("allow_rnn", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", ["gru", "lstm_cell"])
def test_compile_makes_the_same_graphs(name, allow_rnn):
    from torch._dynamo.testing import CompileCounterWithBackend

    module, input = module_and_input(name)

    def run():
        torch.compiler.reset()
        counter = CompileCounterWithBackend("aot_eager" if allow_rnn else "eager")
        loss = torch.compile(lambda x: module(x.cos())[0].sin().sum(), backend=counter)(input)
        gradients = torch.autograd.grad(loss, [*module.parameters()])
        return loss, gradients, counter.frame_count, counter.op_count

    with torch._dynamo.config.patch(allow_rnn=allow_rnn):
        assert bool(same_as_torch(run).taken) == (not allow_rnn)


@pytest.mark.slow
def test_compile_decomposes_in_inference_mode():
    from torch._dynamo.testing import AotEagerAndRecordGraphs

    cell, input = module_and_input("gru_cell")
    with accelerate(), torch.inference_mode():
        torch.compile(cell, backend=(backend := AotEagerAndRecordGraphs()), fullgraph=True)(input)
    assert "gru_cell" not in backend.fw_graphs[0].code


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_flop_counts(case, mode):
    module, input = case

    def count():
        with mode(), FlopCounterMode(display=False) as counter:
            module(input)
        return counter.get_total_flops()

    assert not same_as_torch(count).taken


def test_the_profiler_names_torchs_operator():
    layer, input = module_and_input("gru")
    with accelerate() as acceleration, torch.profiler.profile() as profile:
        layer(input)
    assert acceleration.taken
    assert [event.name for event in profile.events()].count("aten::gru") == 1


def test_quantize_dynamic(case):
    module, input = case
    same_as_torch(lambda: torch.ao.quantization.quantize_dynamic(nn.Sequential(module))(input), 0)


def test_func_grad(case):
    module, input = case
    gradient = torch.func.grad(lambda x: loss_of(module(x)))
    assert reasons(same_as_torch(lambda: gradient(input))) == {kernels.TRANSFORMED}


@pytest.mark.parametrize("name", ["gru_cell", "rnn_tanh_cell"])
def test_per_sample_gradients_by_vmap(name):
    cell, input = module_and_input(name)

    def loss(weights, sample):
        return loss_of(torch.func.functional_call(cell, weights, (sample, sample.new_zeros(6))))

    each = torch.func.vmap(torch.func.grad(loss), in_dims=(None, 0))
    same_as_torch(lambda: each(dict(cell.named_parameters()), input))


def test_per_sample_gradients_by_hooks(case):
    """As Opacus finds them: it keeps a module's input, and runs it again in a backward hook."""
    module, input = case

    def run():
        found = []

        def replay(_, __, d_results):
            with torch.enable_grad():
                for index in range(3):
                    sample, d_sample = (t.narrow(-2, index, 1) for t in (input, d_results[0]))
                    output = floats(module.forward(sample))[0]
                    found.append(torch.autograd.grad(output, [*module.parameters()], d_sample))

        with module.register_full_backward_hook(replay):
            floats(module(input.clone().requires_grad_()))[0].sin().sum().backward()
        return found

    assert same_as_torch(run).taken.total() == 4


@pytest.mark.parametrize("name", ["gru", "lstm_cell"])
def test_forward_mode(name):
    module, input = module_and_input(name)

    def run():
        with forward_ad.dual_level():
            output = module(forward_ad.make_dual(input, input.cos()))[0]
            return forward_ad.unpack_dual(output).tangent

    assert reasons(same_as_torch(run)) == {kernels.TRANSFORMED}


@pytest.mark.parametrize("name", ["gru", "lstm", "gru_cell", "lstm_cell"])
def test_double_backward(name):
    module, input = module_and_input(name, dtype=torch.float64)

    def run():
        loss = loss_of(module(input.requires_grad_()))
        (slope,) = torch.autograd.grad(loss, input, create_graph=True)
        return torch.autograd.grad(slope.square().sum(), [*module.parameters()])

    assert same_as_torch(run, 1e-10).taken


@pytest.mark.parametrize("use_reentrant", [False, True])
def test_checkpointing(use_reentrant):
    layer, input = module_and_input("gru", num_layers=2, dropout=0.5)

    def run():
        leaf = input.clone().requires_grad_()
        loss_of(checkpoint(layer, leaf, use_reentrant=use_reentrant)).backward()
        return leaf.grad

    acceleration = same_as_torch(run)
    assert acceleration.taken
    assert not acceleration.passed


def test_a_subclass_of_tensor_keeps_its_class(case):
    class Tagged(torch.Tensor):
        pass

    module, input = case
    with accelerate():
        assert type(floats(module(input.as_subclass(Tagged)))[0]) is Tagged
    same_as_torch(lambda: with_gradients(module, input.as_subclass(Tagged)))


@pytest.mark.parametrize("name", ["gru", "gru_cell"])
def test_a_tensor_that_wraps_others(name):
    module, input = module_and_input(name)
    acceleration = same_as_torch(lambda: floats(module(TwoTensor(input, input + 1)))[0].b)
    assert reasons(acceleration) == {kernels.OBSERVED}


@pytest.mark.parametrize("name", ["gru", "lstm", "gru_cell"])
@pytest.mark.parametrize("mode", [lambda: torch.device("meta"), FakeTensorMode])
def test_tensors_without_values(name, mode):
    def shapes():
        with mode():
            module, input = module_and_input(name)
            return [result.shape for result in floats(module(input))]

    assert not same_as_torch(shapes).taken
