"""What only a GPU can show. The `device` fixture runs the other kernel tests on one too."""

import pytest
import torch
from torch.nn.utils.rnn import pack_sequence

from pyrecipe import ops
from pyrecipe.nn import GRU, OneHotGRU, TanLoss
from pyrecipe.ops.cuda.paths import PATH_VARIABLE
from pyrecipe.optim import RMSprop, clip_grad_norm_
from tests.nn.cases import Case, assert_matches_torch, errors, relative_error

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"),
]
LENGTHS = tuple(1 + index * 7 % 13 for index in range(70))


@pytest.fixture(params=["auto", "general"])
def path(request, monkeypatch):
    monkeypatch.setenv(PATH_VARIABLE, request.param)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16], ids=str)
def test_small_enough_for_compute_sanitizer(path, dtype):
    assert_matches_torch(Case(70, LENGTHS[:37], "sparse", initial=True), "cuda", dtype)


def test_weights_that_overflow_shared_memory(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)
    assert max(errors(Case(1600, (2,) * 37, "one-hot"), "cuda").values()) < 5e-3


@pytest.mark.parametrize(("hidden", "kind"), [(256, "dense"), (1600, "sparse"), (2300, "dense")])
@pytest.mark.parametrize("format", ["ieee", "tf32", "float16", "bfloat16"])
def test_errors_are_within_twice_cudnns(path, monkeypatch, hidden, kind, format):
    if format == "tf32":
        monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)
    case, dtype = (
        Case(hidden, LENGTHS[:40], kind, initial=True),
        getattr(torch, format, torch.float32),
    )
    ours, theirs = (errors(case, "cuda", dtype, peer) for peer in (False, True))
    pairs = {name: (ours[name], theirs[name]) for name in ours}
    print(*(f"{name} {a:.1e} (cuDNN {b:.1e})" for name, (a, b) in pairs.items()), sep="; ")
    # Either may by chance be nearer than the type can tell.
    assert all(a <= 2 * max(b, torch.finfo(dtype).eps / 2) for a, b in pairs.values()), pairs


class Training:
    def __init__(self, sparse=True, **options):
        torch.manual_seed(0)
        self.layer = OneHotGRU(50, 40, num_layers=2, sparse=sparse).cuda()
        self.optimizer = RMSprop(self.layer.parameters(), lr=1e-3, **options)
        self.ids = pack_sequence([torch.randint(50, (n,)) for n in (5, 3, 2)]).to("cuda")
        self.target = torch.zeros(3, 40, device="cuda")

    def loss(self):
        return TanLoss(from_logits=True)(self.layer(self.ids)[1][-1], self.target)

    def step(self):
        self.optimizer.zero_grad()
        self.loss().backward()
        clip_grad_norm_(self.layer.parameters(), 1.0)
        self.optimizer.step()

    def assert_same_as(self, other):
        torch.testing.assert_close(
            self.layer.state_dict(), other.layer.state_dict(), rtol=0, atol=0
        )


@pytest.mark.parametrize("sparse", [False, True])
def test_a_step_never_waits_for_the_device(path, sparse):
    training = Training(sparse)
    training.step()
    torch.cuda.set_sync_debug_mode("error")
    try:
        training.step()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert training.loss().isfinite()


def test_a_step_on_another_stream_and_in_a_graph(path):
    direct, replayed = Training(capturable=True), Training(capturable=True)
    for _ in range(4):
        direct.step()
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        replayed.step()
    with torch.cuda.graph(graph, stream=stream):
        replayed.step()
    for _ in range(3):
        graph.replay()
    replayed.assert_same_as(direct)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
@pytest.mark.parametrize("sparse", [False, True])
def test_autocast_and_grad_scaler(dtype, sparse):
    exact, mixed = Training(sparse), Training(sparse)
    exact.loss().backward()
    scaler = torch.amp.GradScaler(init_scale=16.0)
    with torch.autocast("cuda", dtype):
        assert mixed.layer(mixed.ids)[1].dtype == dtype
        loss = mixed.loss()
    scaler.scale(loss).backward()
    scaler.step(mixed.optimizer)
    for ours, expected in zip(mixed.layer.parameters(), exact.layer.parameters(), strict=True):
        assert ours.grad.dtype == torch.float32
        assert relative_error(ours.grad.to_dense(), expected.grad.to_dense()) < 5e-2
        assert not torch.equal(ours, expected)


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_a_device_that_is_not_the_current_one():
    assert_matches_torch(Case(20, LENGTHS[:5], "sparse"), "cuda:1", torch.float16)
    assert torch.cuda.current_device() == 0


def test_float64_says_that_it_takes_the_reference():
    with pytest.warns(UserWarning, match="reference"):
        assert_matches_torch(Case(20, LENGTHS[:5]), "cuda", torch.float64)


def test_input_on_the_wrong_device_is_refused():
    with pytest.raises(RuntimeError, match="is on cpu, but the weights are on cuda"):
        GRU(3, 4).cuda()(torch.zeros(2, 1, 3))


def test_doctor_checks_the_card():
    assert "checked against the reference" in dict(ops.diagnose())["cuda:0"]
