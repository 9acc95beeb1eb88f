import copy

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from pyrecipe.optim import RMSprop, clip_grad_norm_

OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "alpha": st.sampled_from([0.0, 0.5, 0.9]),
        "eps": st.just(1e-3),
        "weight_decay": st.just(0.1),
        "momentum": st.just(0.8),
        "centered": st.just(True),
        "maximize": st.just(True),
    },
).filter(lambda options: options.get("alpha") != 0 or is_continuous_without_memory(options))


def is_continuous_without_memory(options):
    """With alpha 0 a step is the gradient's sign, which a decayed weight's last bit can flip."""
    return "centered" not in options and ("weight_decay" not in options or "eps" in options)


def sparse_gradient(shape, seed, device="cpu", count=4):
    """Rows may repeat, as in an embedding's gradient."""
    random = torch.Generator().manual_seed(seed)
    rows = torch.randint(shape[0], (1, count), generator=random)
    values = torch.randn(count, *shape[1:], generator=random)
    return torch.sparse_coo_tensor(rows, values, shape, check_invariants=True).to(device)


class Run:
    def __init__(self, kind, shape=(20, 7), device="cpu", **options):
        start = torch.randn(shape, generator=torch.Generator().manual_seed(0))
        self.weight = nn.Parameter(start.to(device))
        self.optimizer = kind([self.weight], **options)

    def take(self, steps, dense=False, count=4):
        for seed in steps:
            grad = sparse_gradient(self.weight.shape, seed, self.weight.device, count)
            is_ours = isinstance(self.optimizer, RMSprop)
            self.weight.grad = grad if is_ours and not dense else grad.to_dense()
            self.optimizer.step()
        return self

    def continue_from(self, other):
        self.weight.data.copy_(other.weight.data)
        self.optimizer.load_state_dict(copy.deepcopy(other.optimizer.state_dict()))
        return self


def assert_same_run(ours, theirs):
    torch.testing.assert_close(ours.weight, theirs.weight, rtol=1e-4, atol=1e-5)
    found, expected = (run.optimizer.state_dict()["state"] for run in (ours, theirs))
    torch.testing.assert_close(
        found, expected, rtol=1e-4, atol=1e-5, check_dtype=False, check_device=False
    )


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    options=OPTIONS,
    shape=st.sampled_from([(1,), (30,), (20, 7), (9, 3, 11), (50, 1001)]),
    dense=st.lists(st.booleans(), min_size=1, max_size=4),
    count=st.sampled_from([0, 4, 60]),
)
def test_results_are_torchs(device, options, shape, dense, count):
    ours, theirs = (Run(kind, shape, device, **options) for kind in (RMSprop, torch.optim.RMSprop))
    for phase, is_dense in enumerate(dense):
        for run in ours, theirs:
            run.take(range(5 * phase, 5 * phase + 5), is_dense, count)
    assert_same_run(ours, theirs)


def test_untouched_rows_are_not_written():
    run = Run(RMSprop).take(range(5))
    before = run.optimizer.state[run.weight]["square_avg"].clone()
    run.take([5], count=1)
    changed = (run.optimizer.state[run.weight]["square_avg"] != before).any(1)
    assert changed.nonzero().tolist() == run.weight.grad._indices().tolist()


def test_saving_and_resuming_change_no_bit(device):
    unbroken = Run(RMSprop, device=device).take(range(30))
    saved = Run(RMSprop, device=device).take(range(10))
    resumed = Run(RMSprop, device=device).continue_from(saved)
    for run in saved, resumed, copy.deepcopy(saved):
        assert torch.equal(run.take(range(10, 30)).weight, unbroken.weight)


def test_checkpoints_pass_to_torch_and_back():
    first = Run(RMSprop).take(range(10))
    second = Run(torch.optim.RMSprop).continue_from(first).take(range(10, 20))
    third = Run(RMSprop).take(range(3)).continue_from(second).take(range(20, 30))
    assert_same_run(third, Run(torch.optim.RMSprop).take(range(30)))


def test_settings_may_change_and_steps_be_skipped():
    ours, theirs = Run(RMSprop), Run(torch.optim.RMSprop)
    for run in ours, theirs:
        scheduler = torch.optim.lr_scheduler.StepLR(run.optimizer, 1, gamma=0.5)
        run.take(range(8))
        scheduler.step()
        run.optimizer.zero_grad()
        run.optimizer.step()
        run.optimizer.param_groups[0]["alpha"] = 0.5
        run.take(range(8, 16))
    assert_same_run(ours, theirs)


@pytest.mark.parametrize("dtype", [torch.float64, torch.bfloat16, torch.complex64])
@pytest.mark.parametrize("arrange", [torch.Tensor.contiguous, torch.Tensor.t])
def test_other_types_and_strides(dtype, arrange):
    start, grad = (arrange(torch.randn(6, 6, dtype=dtype)) for _ in range(2))
    weights = [nn.Parameter(start.clone()) for _ in range(2)]
    for weight, kind in zip(weights, (RMSprop, torch.optim.RMSprop), strict=True):
        optimizer = kind([weight], momentum=0.5, centered=True)
        weight.grad = grad
        assert [optimizer.step(lambda: 3.0) for _ in range(2)] == [3.0, 3.0]
    torch.testing.assert_close(*weights)


def test_autograd_notices_an_update_between_forward_and_backward():
    run = Run(RMSprop)
    loss = run.weight.square().sum()
    run.take([0])
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_row_out_of_range_is_refused():
    run = Run(RMSprop)
    run.weight.grad = torch.sparse_coo_tensor(
        [[20]], torch.ones(1, 7), (20, 7), check_invariants=False
    )
    with pytest.raises(IndexError, match="out of range"):
        run.optimizer.step()


@pytest.mark.parametrize("max_norm", [0.5, 1e6])
@pytest.mark.parametrize("norm_type", [1, 2, float("inf")])
@pytest.mark.parametrize("count", [0, 30])
def test_clipping_is_torchs_on_the_dense_gradient(device, max_norm, norm_type, count):
    shapes = (10, 3), (8,), (5, 2)
    ours, theirs = ([nn.Parameter(torch.ones(s, device=device)) for s in shapes] for _ in range(2))
    ours[0].grad = sparse_gradient(shapes[0], 0, device, count)
    ours[1].grad = torch.randn(8, device=device)
    for index in range(2):
        theirs[index].grad = ours[index].grad.to_dense().clone()
    expected = nn.utils.clip_grad_norm_(theirs, max_norm, norm_type)
    torch.testing.assert_close(clip_grad_norm_(iter(ours), max_norm, norm_type), expected)
    assert ours[0].grad.is_sparse
    for index in range(2):
        torch.testing.assert_close(ours[index].grad.to_dense(), theirs[index].grad)


def test_clipping_can_refuse_a_norm_that_is_not_finite():
    weight = nn.Parameter(torch.zeros(4, 2))
    weight.grad = sparse_gradient((4, 2), 0) * torch.inf
    with pytest.raises(RuntimeError, match="non-finite"):
        clip_grad_norm_(weight, 1.0, error_if_nonfinite=True)


def test_sparse_gradients_that_share_their_values_are_each_clipped_once():
    words, places = nn.Embedding(10, 4, sparse=True), nn.Embedding(10, 4, sparse=True)
    ids = torch.tensor([1, 2, 3])
    (words(ids) + places(ids)).square().sum().mul(10).backward()
    clip_grad_norm_([words.weight, places.weight], 1.0)
    clipped = torch.cat([table.weight.grad.to_dense() for table in (words, places)])
    assert float(clipped.norm()) == pytest.approx(1.0)


@pytest.mark.parametrize("sparse", [False, True])
def test_autograd_sees_that_a_step_changes_the_state(sparse):
    weight = nn.Parameter(torch.ones(5, 3))
    optimizer = RMSprop([weight])
    weight.grad = torch.ones(5, 3).to_sparse(1) if sparse else torch.ones(5, 3)
    optimizer.step()
    product = torch.ones((), requires_grad=True) * optimizer.state[weight]["square_avg"]
    optimizer.step()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        product.sum().backward()
