import math
import os
import subprocess
import sys

import pytest
import torch

from pyrecipe.nn import TanLoss


def equation_5(probabilities, target, weight=1):
    return (weight * 10 * torch.tan(0.499 * math.pi * (target - probabilities).abs())).sum(-1)


def check_against_equation(loss_of_rows, device, from_logits, shape, dtype, weighted):
    logits = 6 * torch.randn(shape)
    prediction = (logits if from_logits else logits.sigmoid()).to(device, dtype).requires_grad_()
    target = torch.randint(3, shape).to(device) / 2
    weight = torch.rand(shape[-1], device=device) if weighted else None
    d_loss = torch.rand(shape[:-1], device=device) / 1000  # float16 must hold the gradient.
    found = loss_of_rows(prediction, target, weight)
    found.backward(d_loss)

    exact = prediction.detach().double().requires_grad_()
    probabilities = exact.sigmoid() if from_logits else exact
    expected = equation_5(probabilities, target, weight if weighted else 1)
    expected.backward(d_loss.double())
    assert found.dtype == torch.float32
    torch.testing.assert_close(found.double(), expected, rtol=1e-4, atol=1e-4)
    rtol = 3e-4 if dtype == torch.float32 else 1e-2
    torch.testing.assert_close(prediction.grad.double(), exact.grad, rtol=rtol, atol=1e-6)


SHAPES_AND_TYPES = [
    ((1,), torch.float32),
    ((5, 37), torch.float32),
    ((2, 3, 1500), torch.float32),
    ((4, 384), torch.float16),
    ((4, 384), torch.bfloat16),
]
each_problem = pytest.mark.parametrize(
    "problem",
    [
        (from_logits, shape, dtype, weighted)
        for from_logits in (False, True)
        for shape, dtype in SHAPES_AND_TYPES
        for weighted in (False, True)
    ],
    ids=str,
)


@each_problem
def test_the_layer_is_equation_5(device, problem):
    check_against_equation(TanLoss(problem[0], reduction="none"), device, *problem)


@each_problem
@pytest.mark.skipif(not os.getenv("TRITON_INTERPRET"), reason="run by the next test")
def test_interpreted_kernel_is_equation_5(problem):
    def fused(*tensors):
        return torch.ops.pyrecipe.tan_loss(*tensors, problem[0])[0]

    check_against_equation(fused, "cpu", *problem)


@pytest.mark.skipif(not os.getenv("TRITON_INTERPRET"), reason="run by the next test")
def test_interpreted_kernel_takes_an_undefined_gradient():
    class Stop(torch.autograd.Function):
        forward = staticmethod(lambda _, loss: loss.sum())
        backward = staticmethod(lambda *_: None)

    logits = torch.zeros(2, 3, requires_grad=True)
    Stop.apply(torch.ops.pyrecipe.tan_loss(logits, torch.ones(2, 3), None, True)[0]).backward()
    assert logits.grad is None


def test_the_kernel_in_tritons_interpreter():
    pytest.importorskip("triton")
    # Triton reads the variable when it is imported, so this needs a new process.
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "test_interpreted"]
    environment = os.environ | {"TRITON_INTERPRET": "1"}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "21 passed" in result.stdout, result.stdout


@pytest.mark.parametrize("from_logits", [False, True])
def test_the_kernel_compiles_for_sm_90(from_logits):
    triton = pytest.importorskip("triton")
    from triton.backends.compiler import GPUTarget

    from pyrecipe.ops.tan_loss_triton import tan_loss_kernel

    constants = {"FROM_LOGITS": from_logits, "BLOCK": 512, "BLOCKS": 2}
    types = ["*bf16", *["*fp32"] * 4, *["i32"] * 3, *["constexpr"] * 3]
    signature = dict(zip(tan_loss_kernel.arg_names, types, strict=True))
    source = triton.compiler.ASTSource(tan_loss_kernel, signature, constants)
    compiled = triton.compile(source, GPUTarget("cuda", 90, 32), {"debug": True})
    assert ".target sm_90" in compiled.asm["ptx"]
    assert "__assertfail" in compiled.asm["ptx"]
    assert "cos.approx" not in compiled.asm["ptx"]  # Too coarse where the cosine nears zero.


def test_the_package_works_without_triton():
    script = (
        "import sys; sys.modules['triton'] = None\n"
        "import torch, pyrecipe.nn, pyrecipe.ops\n"
        "print(pyrecipe.nn.TanLoss()(torch.ones(1, 1), torch.ones(1, 1)).item())\n"
        "print(dict(pyrecipe.ops.diagnose())['tan loss'])"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.startswith("0.0\n")
    assert "not installed" in output


def test_triton_is_not_used_without_a_c_compiler(tmp_path):
    pytest.importorskip("triton")
    script = "import pyrecipe.ops; print(dict(pyrecipe.ops.diagnose())['tan loss'])"
    environment = {k: v for k, v in os.environ.items() if k != "CC"} | {"PATH": str(tmp_path)}
    assert b"C compiler" in subprocess.check_output([sys.executable, "-c", script], env=environment)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_the_largest_loss_is_3183_in_every_type(device, dtype):
    wrong = torch.ones(1, 1, dtype=dtype, device=device)
    with torch.autocast(device.type, torch.bfloat16):
        assert TanLoss()(wrong, 1 - wrong).item() == pytest.approx(3183.09, rel=1e-4)


def test_a_saturated_wrong_logit_keeps_its_gradient(device):
    logit = torch.tensor([[18.0]], device=device, requires_grad=True)
    TanLoss(from_logits=True)(logit, torch.zeros_like(logit)).backward()
    assert logit.grad.item() == pytest.approx(0.02419, rel=1e-3)


def test_reductions_are_over_the_batch():
    prediction, target = torch.rand(4, 9), torch.rand(4, 9) > 0.5
    rows = equation_5(prediction, target.float())
    torch.testing.assert_close(TanLoss()(prediction, target), rows.mean())
    torch.testing.assert_close(TanLoss(reduction="sum")(prediction, target), rows.sum())


@pytest.mark.parametrize(
    ("prediction", "target", "error", "message"),
    [
        ([[1.5]], [[1.0]], ValueError, "from_logits"),
        ([[-0.1]], [[1.0]], ValueError, "from_logits"),
        ([[0.5]], [[2.0]], ValueError, "target is outside"),
        ([[0.5, 0.5]], [1.0, 0.0], ValueError, "one shape"),
        ([[1]], [[1]], TypeError, "floating point"),
    ],
)
def test_bad_input_is_refused(prediction, target, error, message):
    with pytest.raises(error, match=message):
        TanLoss()(torch.tensor(prediction), torch.tensor(target))


def test_an_unknown_reduction_is_refused():
    with pytest.raises(ValueError, match="reduction"):
        TanLoss(reduction="average")
