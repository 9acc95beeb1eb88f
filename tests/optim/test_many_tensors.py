"""One call updates or clips a whole list of tensors."""

import pytest
import torch
from torch import nn
from torch.utils._python_dispatch import TorchDispatchMode

from pyrecipe import ops
from pyrecipe.optim import RMSprop, clip_grad_norm_, clip_grad_value_
from tests.optim.test_optim import sparse_gradient

# Empty, smaller than a vector, and across the edges of blocks and threads' shares.
SHAPES = [(0,), (), (3,), (257,), (5, 1000), (0, 4), (33, 31), (70, 501), (1,)]
ALL_OPTIONS = {"momentum": 0.8, "centered": True, "weight_decay": 0.1, "maximize": True}


def parameters_of(shapes, device="cpu", sparse=(), dtype=torch.float32):
    """The same for the same shapes. Those whose indices are in `sparse` have such gradients."""
    random, parameters = torch.Generator().manual_seed(0), []
    for index, shape in enumerate(shapes):
        start, grad = (torch.randn(shape, generator=random).to(device, dtype) for _ in range(2))
        parameters.append(nn.Parameter(start))
        if index in sparse:
            grad = sparse_gradient(shape, index, device, count=index % 7).to(dtype)
        parameters[-1].grad = grad
    return parameters


def with_dense_gradients(parameters):
    copies = [nn.Parameter(parameter.detach().clone()) for parameter in parameters]
    for copy, parameter in zip(copies, parameters, strict=True):
        copy.grad = parameter.grad.to_dense().clone()
    return copies


def gradients(parameters):
    return [parameter.grad.to_dense() for parameter in parameters]


def assert_updated_as_by_torch(ours, **options):
    theirs = with_dense_gradients(ours)
    optimizers = RMSprop(ours, **options), torch.optim.RMSprop(theirs, **options)
    for optimizer in optimizers * 2:
        optimizer.step()
    found, expected = (optimizer.state_dict()["state"] for optimizer in optimizers)
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-5)
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-5, check_dtype=False)


def assert_clipped_as_by_torch(ours, max_norm=1.0, **tolerances):
    theirs = with_dense_gradients(ours)
    expected = nn.utils.clip_grad_norm_(theirs, max_norm)
    torch.testing.assert_close(clip_grad_norm_(ours, max_norm), expected, **tolerances)
    torch.testing.assert_close(gradients(ours), gradients(theirs), equal_nan=True, **tolerances)


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.names = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        if operator.namespace != "profiler":
            self.names.append(operator.name())
        return operator(*args, **kwargs or {})


@pytest.fixture
def threads():
    before = torch.get_num_threads()
    yield torch.set_num_threads
    torch.set_num_threads(before)


@pytest.mark.parametrize("options", [{}, ALL_OPTIONS])
def test_the_update_is_torchs(device, options):
    assert_updated_as_by_torch(parameters_of(SHAPES * 9, device, sparse=[4, 6]), **options)


@pytest.mark.parametrize("max_norm", [1.0, 1e6])
def test_clipping_is_torchs(device, max_norm):
    parameters = parameters_of(SHAPES * 30, device, sparse=[3, 4, 6, 7, 13])
    assert_clipped_as_by_torch(parameters, max_norm, rtol=1e-5, atol=1e-7)


def test_a_group_may_mix_types_and_strides(device):
    def mixed():
        types = torch.float32, torch.float64, torch.float32
        parameters = [p for own in types for p in parameters_of([(6, 5)], device, dtype=own)]
        parameters[0].data = parameters[0].data.t().contiguous().t()
        parameters[0].grad = parameters[0].grad.t().contiguous().t()
        return parameters

    assert_updated_as_by_torch(mixed(), momentum=0.5)
    assert_clipped_as_by_torch(mixed(), rtol=1e-5, atol=1e-7)
    assert_clipped_as_by_torch(mixed()[::2])


@pytest.mark.parametrize("options", [{}, ALL_OPTIONS])
def test_no_bit_of_an_update_depends_on_the_other_tensors_or_on_threads(threads, options):
    together, apart = parameters_of(SHAPES), parameters_of(SHAPES)
    threads(3)
    RMSprop(together, **options).step()
    threads(1)
    RMSprop([{"params": [parameter]} for parameter in apart], **options).step()
    torch.testing.assert_close(together, apart, rtol=0, atol=0)


def test_no_bit_of_the_norm_depends_on_threads(threads):
    results = []
    for count in 1, 3:
        threads(count)
        parameters = parameters_of(SHAPES, dtype=torch.float64)
        results.append([clip_grad_norm_(parameters, 1.0), *gradients(parameters)])
    torch.testing.assert_close(*results, rtol=0, atol=0)


def test_clipping_and_the_update_are_one_operation_each(device):
    parameters = parameters_of(SHAPES * 9, device)
    optimizer = RMSprop(parameters, torch.tensor(0.01))
    optimizer.step()
    with Operations() as operations:
        clip_grad_norm_(parameters, 1.0)
        optimizer.step()
    assert operations.names == ["pyrecipe::clip_norm_", "pyrecipe::rmsprop_"]


def test_the_operators_declare_what_they_do():
    def draw():
        return [torch.rand(5, 3), torch.rand(4)]

    checks = "test_schema", "test_faketensor"
    clipped = draw(), [torch.tensor([1, 1])], [torch.rand(2, 3)], [4], 0.5
    torch.library.opcheck(ops.clip_norm_, clipped, test_utils=checks)
    steps, settings = [torch.zeros(()), torch.zeros(())], (0.9, 1e-8, 0.0, 0.5, False)
    updated = draw(), draw(), draw(), [], draw(), steps, torch.tensor(0.1), *settings
    torch.library.opcheck(ops.rmsprop_, updated, test_utils=checks)


@pytest.mark.parametrize("name", ["weight", "grad", "square_avg", "momentum_buffer", "step"])
def test_a_tensor_that_is_freed_between_steps_is_refused(name):
    parameters = parameters_of([(4,), (6,)])
    optimizer, last = RMSprop(parameters, momentum=0.5), parameters[-1]
    optimizer.step()
    before = parameters[0].detach().clone()
    tensor = (optimizer.state[last] | {"weight": last, "grad": last.grad})[name]
    tensor.untyped_storage().resize_(0)
    with pytest.raises(RuntimeError, match="has been freed"):
        optimizer.step()
    assert torch.equal(parameters[0], before)


def test_a_freed_gradient_is_not_clipped():
    parameters = parameters_of([(4,), (6,)])
    parameters[1].grad.untyped_storage().resize_(8)
    with pytest.raises(RuntimeError, match="has been freed"):
        clip_grad_norm_(parameters, 1.0)


@pytest.mark.parametrize(
    ("data", "message"), [(torch.ones(7), "must have shape"), (torch.ones(6).double(), "must be")]
)
def test_a_parameter_that_no_longer_fits_its_state_is_refused(data, message):
    parameters = parameters_of([(4,), (6,)])
    optimizer = RMSprop(parameters)
    optimizer.step()
    parameters[1].data = data.clone()
    parameters[1].grad.data = data.clone()
    with pytest.raises(RuntimeError, match=message):
        optimizer.step()


def test_new_memory_and_an_unusual_counter_are_used():
    ours, theirs = parameters_of([(4,), (6,)]), parameters_of([(4,), (6,)])
    for kind, parameters in (RMSprop, ours), (torch.optim.RMSprop, theirs):
        optimizer = kind(parameters)
        optimizer.step()
        parameters[1].data = torch.ones(6)
        optimizer.state[parameters[1]]["step"] = torch.tensor(5)
        optimizer.step()
        assert [int(optimizer.state[p]["step"]) for p in parameters] == [2, 6]
    torch.testing.assert_close(ours, theirs)


def test_parameters_that_share_memory_are_updated_in_turn(device, threads):
    threads(3)
    results = []
    for kind in RMSprop, torch.optim.RMSprop:
        first, second = parameters_of([(40_000,)] * 2, device)
        second.data = first.data
        kind([first, second], weight_decay=0.5, eps=0.1, foreach=False).step()
        results.append(first)
    torch.testing.assert_close(*results)


def test_a_gradient_that_two_parameters_share_is_scaled_once(device):
    first, second = parameters_of([(9,)] * 2, device)
    second.grad = first.grad
    clip_grad_norm_([first, second], 1.0)
    assert float(torch.cat([first.grad, second.grad]).norm()) == pytest.approx(1.0)


@pytest.mark.parametrize("value", [torch.inf, torch.nan])
def test_a_norm_that_is_not_finite_spreads_as_in_torch(device, value):
    ours = parameters_of([(4,), (6,)], device)
    ours[1].grad[2] = value
    theirs = with_dense_gradients(ours)
    found = [clip_grad_norm_(ours, 1.0), *gradients(ours)]
    expected = [nn.utils.clip_grad_norm_(theirs, 1.0), *gradients(theirs)]
    torch.testing.assert_close(found, expected, equal_nan=True)


def test_nothing_to_clip():
    assert clip_grad_norm_([nn.Parameter(torch.ones(2))], 1.0) == 0
    clip_grad_value_([nn.Parameter(torch.ones(2))], 1.0)


@pytest.mark.parametrize("sparse_dim", [1, 2])
@pytest.mark.parametrize("count", [0, 30])
def test_clipping_by_value_is_torchs_on_the_dense_gradient(device, count, sparse_dim):
    ours = parameters_of([(5, 3), (8,), (4,)], device)
    ours[0].grad = sparse_gradient((5, 3), 0, device, count)
    ours[2].grad = sparse_gradient((4,), 1, device, count)
    if sparse_dim == 2:
        ours[0].grad = ours[0].grad.to_dense().to_sparse()
    theirs = with_dense_gradients(ours)
    nn.utils.clip_grad_value_(theirs, 0.7)
    clip_grad_value_(iter(ours), 0.7)
    assert ours[0].grad.is_sparse
    torch.testing.assert_close(gradients(ours), gradients(theirs))


def test_clipping_by_value_leaves_values_that_gradients_share():
    weight, values = nn.Parameter(torch.ones(3, 2)), torch.full((2, 2), 5.0)
    weight.grad = torch.sparse_coo_tensor([[0, 2]], values, (3, 2), check_invariants=True)
    clip_grad_value_(weight, 1.0)
    assert (weight.grad._values().max(), values.min()) == (1, 5)
    with pytest.raises(ValueError, match="0 or more"):
        clip_grad_value_(weight, -1.0)
