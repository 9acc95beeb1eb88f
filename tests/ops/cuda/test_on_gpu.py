"""What only a GPU can show. The `device` fixture runs the other kernel tests on one too."""

import copy
import warnings

import pytest
import torch
from torch.nn.utils.rnn import pack_sequence

from pyrecipe import ops
from pyrecipe.nn import GRU, OneHotGRU, TanLoss, convert
from pyrecipe.ops.cuda import autotune, first_use, launch, paths
from pyrecipe.ops.cuda.rule import BLOCK, CUDNN, GENERAL, KERNEL_PATHS, REFERENCE
from pyrecipe.optim import RMSprop, clip_grad_norm_
from tests.nn.cases import (
    TOLERANCE,
    Case,
    assert_infinite_weights_give_nan,
    assert_matches_torch,
    errors,
    relative_error,
)

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"),
]
GPU = torch.device("cuda", 0)
LENGTHS = tuple(1 + index * 7 % 13 for index in range(70))
each_format = pytest.mark.parametrize("format", ["float32", "tf32", "float16", "bfloat16"])


@pytest.fixture
def dtype(format, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", format == "tf32")
    return getattr(torch, format, torch.float32)


@pytest.fixture(params=KERNEL_PATHS)
def force(request, monkeypatch):
    """Forces each path in turn, and skips the test if that cannot run the layer."""
    path = request.param

    def force(hidden, batch, dtype=torch.float32, directions=1):
        if launch.plan(GPU, path, paths.format_of(GPU, dtype), hidden, batch, directions) is None:
            pytest.skip(f"the {path} path cannot run this layer here")
        monkeypatch.setenv(paths.PATH_VARIABLE, path)
        return path

    yield force
    # It warns only once, and later tests would pass on another path.
    assert not [kernel for _, kernel in first_use.failures if kernel.startswith(path)]


def force_for(force, case, dtype):
    force(case.hidden, len(case.lengths), dtype, 1 + case.bidirectional)


@each_format
@pytest.mark.parametrize(
    "case",
    [
        Case(48, LENGTHS[:20], bidirectional=True, initial=True),
        Case(96, LENGTHS[:64], "sparse", bidirectional=True),
        Case(800, (9,) * 8, layout="padded"),
    ],
    ids=lambda case: str(case.hidden),
)
def test_each_path_matches_torch(force, case, format, dtype):
    force_for(force, case, dtype)
    found = errors(case, GPU, dtype)
    limit = TOLERANCE[torch.float16 if format == "tf32" else dtype]
    assert all(error < limit for error in found.values()), found


@pytest.mark.parametrize("format", ["float32", "float16", "bfloat16"])
def test_small_enough_for_compute_sanitizer(force, dtype):
    case = Case(70, LENGTHS[:37], "sparse", initial=True)
    force_for(force, case, dtype)
    assert_matches_torch(case, GPU, dtype)


@pytest.mark.parametrize("format", ["tf32"])
def test_weights_that_overflow_shared_memory(force, dtype):
    case = Case(1600, (2,) * 37, "one-hot")
    force_for(force, case, dtype)
    assert max(errors(case, GPU).values()) < 5e-3


@pytest.mark.parametrize(
    ("hidden", "kind"), [(64, "dense"), (256, "dense"), (1600, "sparse"), (2300, "dense")]
)
@each_format
def test_errors_are_within_twice_cudnns(force, hidden, kind, format, dtype):
    case = Case(hidden, LENGTHS[:40], kind, initial=True)
    force_for(force, case, dtype)
    ours, theirs = (errors(case, GPU, dtype, peer) for peer in (False, True))
    pairs = {name: (ours[name], theirs[name]) for name in ours}
    print(*(f"{name} {a:.1e} (cuDNN {b:.1e})" for name, (a, b) in pairs.items()), sep="; ")
    # Under these, errors are noise: half a unit of the format, or in float32 the order of the sums.
    noise = {"float32": 1e-5, "tf32": 2**-11, "float16": 2**-11, "bfloat16": 2**-8}[format]
    assert all(a <= 2 * max(b, noise) for a, b in pairs.values()), pairs


@each_format
@pytest.mark.parametrize("initial", [False, True])
def test_an_infinite_recurrent_weight_gives_nan_as_in_torch(force, dtype, initial):
    force(20, 3, dtype, 2)
    assert_infinite_weights_give_nan(GPU, dtype, initial)


def results(layer, input, **options):
    """Returns a call's output, last states and gradients."""
    output, last = layer(input, **options)
    loss = output.float().square().sum() + last.float().sum()
    return [output, last, *torch.autograd.grad(loss, list(layer.parameters()))]


def assert_near(found, expected, limit=1e-4):
    assert all(relative_error(*pair) < limit for pair in zip(found, expected, strict=True))


@pytest.mark.parametrize(("hidden", "batch"), [(64, 40), (256, 8), (800, 40)])
@pytest.mark.parametrize("format", ["tf32", "float16"])
def test_a_long_run_beside_other_work_repeats_to_the_bit(force, hidden, batch, dtype):
    """A race would show as a difference. The other stream makes blocks start at uneven times."""
    force(hidden, batch, dtype, 2)
    layer = GRU(16, hidden, bidirectional=True).to(GPU, dtype)
    input = torch.randn(500, batch, 16).to(GPU, dtype)
    first, other, large = results(layer, input), torch.cuda.Stream(), torch.ones(2**24, device=GPU)
    torch.cuda.synchronize()
    for repeat in range(12):
        with torch.cuda.stream(other):
            for _ in range(20 * (repeat % 3)):
                large.sin_()
        assert all(map(torch.equal, results(layer, input), first))
    torch.cuda.synchronize()


def test_last_path_names_a_forced_path(force):
    path, layer = force(32, 4), GRU(8, 32).to(GPU)
    assert layer.last_path is None
    layer(torch.randn(5, 4, 8, device=GPU))
    assert layer.last_path == path
    for asked in CUDNN, REFERENCE:  # The layer's choice goes before the environment's.
        layer.cuda_path = asked
        layer(torch.randn(5, 4, 8, device=GPU))
        assert layer.last_path == asked


@pytest.mark.parametrize(("path", "hidden"), [(BLOCK, 1600), (CUDNN, 8)])
def test_a_forced_path_refuses_what_it_cannot_run(path, hidden):
    layer, ids = OneHotGRU(8, hidden).to(GPU), torch.zeros(2, 3, dtype=torch.long, device=GPU)
    layer.cuda_path = path
    with pytest.raises(RuntimeError, match=f"the {path} path was asked for"):
        layer(ids)
    layer.cuda_path = "auto"
    layer(ids)
    assert layer.last_path in KERNEL_PATHS


@pytest.mark.parametrize("made_by", ["cuda", "convert", "deepcopy"])
@pytest.mark.parametrize("format", ["float32", "float16"])
def test_cudnn_gets_flat_weights(made_by, dtype):
    peer, layer = (
        kind(8, 20, 2, bidirectional=True, dtype=dtype).cuda()
        for kind in (torch.nn.GRU, torch.nn.GRU if made_by == "convert" else GRU)
    )
    if made_by == "convert":
        convert(layer)
    elif made_by == "deepcopy":
        layer = copy.deepcopy(layer)
        layer.flatten_parameters()  # As a copy of nn.GRU needs: each weight is cloned by itself.
    input = torch.randn(5, 3, 8).to(GPU, dtype)
    layer.load_state_dict(peer.state_dict())
    with warnings.catch_warnings(action="error"):  # Torch warns of weights that it has to gather.
        found = results(layer, input)
    assert layer.last_path == CUDNN
    assert len({weight.untyped_storage().data_ptr() for weight in layer.parameters()}) == 1
    assert_near(found, results(peer, input), TOLERANCE[dtype])


@pytest.mark.parametrize("lengths", [None, [3, 6, 1], [2, 4, 4]])
@pytest.mark.parametrize("batch_first", [False, True])
def test_cudnn_takes_lengths_and_a_backward_pass_in_eval_mode(lengths, batch_first):
    on_cpu = GRU(8, 20, 2, batch_first=batch_first, dropout=0.5, bidirectional=True).eval()
    layer = copy.deepcopy(on_cpu).to(GPU)
    layer.cuda_path = CUDNN
    input = torch.randn((3, 6, 8) if batch_first else (6, 3, 8))
    found = results(layer, input.to(GPU), lengths=lengths)
    assert layer.last_path == CUDNN
    assert_near(found, results(on_cpu, input, lengths=lengths))


def test_cudnn_benchmark_times_the_paths_once_and_leaves_no_trace(monkeypatch):
    layer, input = GRU(8, 64, 2, dropout=0.5).to(GPU).eval(), torch.randn(20, 4, 8, device=GPU)
    expected, state = results(layer, input), torch.cuda.get_rng_state()
    monkeypatch.setattr(torch.backends.cudnn, "benchmark", True)
    monkeypatch.setattr(autotune, "_fastest", {})
    assert_near(results(layer, input), expected)
    assert list(autotune._fastest.values()) == [layer.last_path]
    assert torch.equal(torch.cuda.get_rng_state(), state)
    assert all(weight.grad is None for weight in layer.parameters())
    monkeypatch.delattr(autotune, "time_paths")
    assert_near(results(layer, input), expected)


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
def test_a_step_never_waits_for_the_device(force, sparse):
    force(40, 3)
    training = Training(sparse)
    training.step()
    torch.cuda.set_sync_debug_mode("error")
    try:
        training.step()
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert training.loss().isfinite()


def test_a_step_on_another_stream_and_in_a_graph(force):
    force(40, 3)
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


@pytest.mark.parametrize("format", ["float16", "bfloat16"])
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


def test_dense_float64_goes_to_cudnn():
    layer = GRU(3, 4).to(GPU, torch.float64)
    with warnings.catch_warnings(action="error"):
        layer(torch.zeros(2, 1, 3).to(GPU, torch.float64))
        assert_matches_torch(Case(20, LENGTHS[:5]), GPU, torch.float64)
    assert layer.last_path == CUDNN


def test_float64_on_ids_says_that_it_takes_the_reference():
    with pytest.warns(UserWarning, match="reference"):
        assert_matches_torch(Case(20, LENGTHS[:5], "one-hot"), GPU, torch.float64)


def test_input_on_the_wrong_device_is_refused():
    with pytest.raises(RuntimeError, match="is on cpu, but the weights are on cuda"):
        GRU(3, 4).cuda()(torch.zeros(2, 1, 3))


def test_doctor_checks_the_card():
    finding = dict(ops.diagnose())["cuda:0"]
    assert GENERAL in finding.partition("checked against the reference:")[2].partition(";")[0]
