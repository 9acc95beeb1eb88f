"""Our layers wherever people put nn.GRU. `pair` gives both, with the same weights."""

import copy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch import func, nn
from torch.autograd import forward_ad
from torch.nn.functional import one_hot
from torch.nn.utils import parametrizations
from torch.nn.utils.rnn import pack_padded_sequence
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader

from pyrecipe.nn import GRU, OneHotGRU


def pair(width=4, hidden=5, **options):
    options = {"num_layers": 2, "bidirectional": True} | options
    ours, theirs = GRU(width, hidden, **options), nn.GRU(width, hidden, **options)
    ours.load_state_dict(theirs.state_dict())
    return ours, theirs


def assert_alike(use, layers=None, **tolerances):
    def seeded(layer):
        torch.manual_seed(1)
        return use(layer)

    assert_close(*map(seeded, layers or pair()), **tolerances)


def with_gradients(layer, results):
    loss = sum(
        result.data.square().sum() if isinstance(result, tuple) else result.square().sum()
        for result in results
    )
    return results, torch.autograd.grad(loss, list(layer.parameters()))


def test_dropout_draws_torchs_masks():
    assert_alike(lambda layer: layer(torch.randn(6, 3, 4)), pair(dropout=0.5))


@pytest.mark.parametrize("input_type", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("state_type", [None, torch.float32, torch.bfloat16])
def test_autocast_on_the_cpu(input_type, state_type):
    def use(layer):
        state = state_type and torch.randn(4, 3, 5, dtype=state_type)
        with torch.autocast("cpu", torch.bfloat16):
            return layer(torch.randn(6, 3, 4, dtype=input_type), state)

    assert_alike(use, rtol=0, atol=0.05)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda kind: kind(4, 0),
        lambda kind: kind(4, 5.0),
        lambda kind: kind(4, 5, dropout=2),
        lambda kind: kind(4, 5, proj_size=2),
        lambda kind: kind(4, 5)(torch.zeros(4)),
        lambda kind: kind(4, 5)(torch.zeros(2, 2, 2, 4)),
        lambda kind: kind(4, 5)(torch.zeros(2, 3, 5)),
        lambda kind: kind(4, 5)(torch.zeros(0, 3, 4)),
        lambda kind: kind(4, 5)(torch.zeros(2, 3, 4).double()),
        lambda kind: kind(4, 5)(torch.zeros(2, 3, 4).long()),
        lambda kind: kind(4, 5)(torch.zeros(2, 3, 4), torch.zeros(3, 5)),
        lambda kind: kind(4, 5)(torch.zeros(2, 4), torch.zeros(1, 1, 5)),
        lambda kind: kind(4, 5)(torch.zeros(2, 3, 4), torch.zeros(1, 2, 5)),
        lambda kind: kind(4, 5)(torch.zeros(2, 3, 4), torch.zeros(1, 3, 5).double()),
        lambda kind: kind(4, 5)(pack_padded_sequence(torch.zeros(2, 1, 3, 4), [2])),
    ],
)
@pytest.mark.parametrize("with_grad", [False, True])
def test_errors_are_of_torchs_kind(misuse, with_grad):
    with pytest.raises((TypeError, ValueError, RuntimeError)) as theirs:
        misuse(nn.GRU)
    with pytest.raises(theirs.type), torch.set_grad_enabled(with_grad):
        misuse(GRU)


def test_a_layer_on_the_meta_device_gives_shapes():
    output, last = GRU(4, 5, device="meta")(torch.zeros(6, 3, 4, device="meta"))
    assert (output.shape, last.shape, output.is_meta) == ((6, 3, 5), (1, 3, 5), True)


@pytest.mark.parametrize("takes_ids", [False, True])
@pytest.mark.parametrize(
    "make",
    [
        lambda parameters: torch.optim.AdamW(parameters, fused=True),
        lambda parameters: torch.optim.SGD(parameters, 0.1, momentum=0.9),
        lambda parameters: torch.optim.LBFGS(parameters, 0.1, max_iter=2),
    ],
    ids=["fused AdamW", "SGD", "LBFGS"],
)
def test_an_optimizers_checkpoint_from_torch_continues_the_same(make, takes_ids):
    ids = torch.randint(4, (6, 3))
    rows = one_hot(ids, 4).double()

    def train(layer, optimizer, input):
        def closure():
            optimizer.zero_grad()
            loss = (layer(input)[0] - 0.5).square().mean()
            loss.backward()
            return loss

        for _ in range(3):
            optimizer.step(closure)

    theirs = nn.GRU(4, 5, 2, dtype=torch.float64)
    ours = (OneHotGRU if takes_ids else GRU)(4, 5, 2, dtype=torch.float64)
    their_optimizer, our_optimizer = make(theirs.parameters()), make(ours.parameters())
    train(theirs, their_optimizer, rows)
    ours.load_state_dict(theirs.state_dict())
    our_optimizer.load_state_dict(copy.deepcopy(their_optimizer.state_dict()))
    train(theirs, their_optimizer, rows)
    train(ours, our_optimizer, ids if takes_ids else rows)
    assert_close(ours.state_dict(), theirs.state_dict())


@pytest.mark.parametrize(
    "change",
    [
        lambda layer: layer.weight_hh_l0.data.mul_(2),
        lambda layer: setattr(layer.weight_ih_l1, "data", torch.randn(15, 10)),
        lambda layer: setattr(layer, "bias_hh_l0", nn.Parameter(torch.ones(15))),
        lambda layer: layer.load_state_dict(pair()[1].state_dict(), assign=True),
        lambda layer: parametrizations.weight_norm(
            layer, "weight_hh_l0"
        ).parametrizations.weight_hh_l0.original0.data.mul_(2),
    ],
)
@pytest.mark.parametrize("with_grad", [False, True])
def test_a_changed_weight_takes_effect_at_the_next_call(change, with_grad):
    def use(layer):
        input = torch.randn(20, 3, 4)
        with torch.set_grad_enabled(with_grad):
            before = layer.eval()(input)[0]
            change(layer)
            after = layer(input)[0]
        assert not torch.allclose(before, after)
        return after

    assert_alike(use)


def test_backward_in_eval_mode():
    assert_alike(lambda layer: with_gradients(layer, layer.eval()(torch.randn(6, 3, 4))))


@pytest.mark.parametrize("reentrant", [False, True])
def test_activation_checkpointing(reentrant):
    def use(layer):
        input = torch.randn(6, 3, 4, requires_grad=True)
        checkpoint(layer, input, use_reentrant=reentrant)[0].square().sum().backward()
        return [tensor.grad for tensor in (input, *layer.parameters())]

    assert_alike(use, pair(dropout=0.3))


def test_a_gradient_penalty():
    def use(layer):
        input = torch.randn(6, 3, 4, requires_grad=True)
        slopes = torch.autograd.grad(layer(input)[1].sum(), input, create_graph=True)
        return with_gradients(layer, slopes)

    assert_alike(use)


def _loss_of(layer):
    return lambda weights, input: func.functional_call(layer, weights, input)[0].square().sum()


def _forward_mode(layer, input):
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(layer(forward_ad.make_dual(input, input.cos()))[0]).tangent


@pytest.mark.parametrize(
    "transform",
    [
        lambda layer, x: func.grad(_loss_of(layer))(dict(layer.named_parameters()), x),
        lambda layer, x: func.jacrev(lambda x: layer(x)[1])(x),
        lambda layer, x: func.jvp(layer, (x,), (x.cos(),)),
        lambda layer, x: torch.autograd.functional.jacobian(layer, x, vectorize=True),
        lambda layer, x: torch.autograd.functional.hessian(lambda x: layer(x)[1].sum(), x),
        _forward_mode,
    ],
)
def test_function_transforms(transform):
    assert_alike(lambda layer: transform(layer, torch.randn(3, 2, 4)))


def test_per_sample_gradients():
    ours, theirs = pair()
    weights, inputs = dict(ours.named_parameters()), torch.randn(3, 6, 4)
    found = func.vmap(func.grad(_loss_of(ours)), (None, 0))(weights, inputs)
    for index, input in enumerate(inputs):
        expected = func.grad(_loss_of(theirs))(weights, input)
        assert_close({name: grads[index] for name, grads in found.items()}, expected)


@pytest.mark.parametrize("sparse", [False, True])
def test_vmap_over_ids_with_lengths(sparse):
    layer, ids = OneHotGRU(7, 5, sparse=sparse), torch.randint(7, (3, 6, 2))
    found = func.vmap(lambda sample: layer(sample, lengths=[2, 5])[0])(ids)
    assert_close(found, torch.stack([layer(sample, lengths=[2, 5])[0] for sample in ids]))


def _padded(layer, input, lengths):
    return layer(input)


def _with_lengths(layer, input, lengths):
    return layer(input, lengths=lengths)


def _inputs(takes_ids):
    for steps, lengths in (9, [9, 2, 4]), (13, [1, 13, 13, 6, 2, 8]), (2, [2, 1]):
        shape = steps, len(lengths)
        yield (
            torch.randint(4, shape) if takes_ids else torch.randn(*shape, 4),
            torch.tensor(lengths),
        )


@pytest.mark.parametrize(
    ("call", "takes_ids", "backend"),
    [
        (_padded, False, "inductor"),
        (_padded, True, "aot_eager"),
        (_with_lengths, False, "aot_eager"),
        (_with_lengths, True, "inductor"),
        ("packed", False, "aot_eager"),
    ],
)
def test_one_compilation_serves_every_length(call, takes_ids, backend):
    torch.compiler.reset()
    layer = (OneHotGRU if takes_ids else GRU)(4, 5, 2, bidirectional=True)
    compiled = torch.compile(layer, fullgraph=True, dynamic=True, backend=backend)
    for index, (input, lengths) in enumerate(_inputs(takes_ids)):
        if call == "packed":
            input = pack_padded_sequence(input, lengths, enforce_sorted=False)
        use = _padded if call == "packed" else call
        with torch.compiler.set_stance("fail_on_recompile" if index else "default"):
            found = with_gradients(layer, use(compiled, input, lengths))
        assert_close(found, with_gradients(layer, use(layer, input, lengths)))


def test_compiling_works_when_dynamo_is_imported_later_and_leaves_torchs_rnns_alone():
    script = (
        "import sys, torch, pyrecipe.nn\n"
        "assert 'torch._dynamo' not in sys.modules\n"
        "for kind in pyrecipe.nn.GRU, torch.nn.GRU:\n"
        "    model = torch.nn.Sequential(kind(3, 4))\n"
        "    print(torch._dynamo.explain(model)(torch.zeros(2, 1, 3)).graph_count)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1\n0\n"


@pytest.mark.parametrize("takes_ids", [False, True])
@pytest.mark.parametrize("with_lengths", [False, True])
@pytest.mark.parametrize("strict", [False, True])
def test_export_with_dynamic_shapes(takes_ids, with_lengths, strict):
    layer = (OneHotGRU if takes_ids else GRU)(4, 5, 2, bidirectional=True)
    steps, batch = torch.export.Dim("steps"), torch.export.Dim("batch")
    calls = [(x, None, lengths)[: 3 if with_lengths else 1] for x, lengths in _inputs(takes_ids)]
    shapes = ({0: steps, 1: batch}, None, {0: batch})[: len(calls[0])]
    exported = torch.export.export(layer, calls[0], dynamic_shapes=shapes, strict=strict).module()
    for arguments in calls:
        assert_close(exported(*arguments), layer(*arguments))


def test_a_layer_exported_without_gradients_can_still_be_trained():
    layer, input = GRU(4, 5), torch.randn(6, 3, 4)
    with torch.no_grad():
        exported = torch.export.export(layer, (input,)).module()
    assert_close(with_gradients(exported, exported(input)), with_gradients(layer, layer(input)))


def test_calls_from_several_threads():
    layer, inputs = GRU(64, 300), [torch.randn(5 + index, 9, 64) for index in range(8)]
    frozen = layer.freeze(int8=True)

    def work(input):
        with torch.no_grad():
            served = layer(input), frozen(input)
        return served, with_gradients(layer, layer(input))

    with ThreadPoolExecutor(4) as pool:
        assert_close(list(pool.map(work, inputs)), list(map(work, inputs)), rtol=0, atol=0)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_forked_workers_after_the_parent_has_used_its_threads():
    layer, inputs = GRU(64, 300).requires_grad_(False), list(torch.randn(4, 12, 9, 64))
    expected = [layer(input)[1] for input in inputs]
    loader = DataLoader(
        inputs,
        batch_size=None,
        collate_fn=lambda input: layer(input)[1],
        num_workers=2,
        multiprocessing_context="fork",
        timeout=60,
    )
    assert_close(list(loader), expected)


@pytest.mark.parametrize("freed", range(6))
@pytest.mark.parametrize("with_grad", [False, True])
def test_a_tensor_whose_storage_was_freed_is_refused(freed, with_grad):
    layer, input, state = GRU(4, 5), torch.randn(6, 3, 4), torch.randn(1, 3, 5)
    [input, state, *layer.parameters()][freed].untyped_storage().resize_(0)
    # Not through pytest.raises: a failure's report would print the tensors.
    try:
        with torch.set_grad_enabled(with_grad):
            layer(input, state)
        message = ""
    except RuntimeError as error:
        message = str(error)
    assert "storage" in message


@pytest.mark.parametrize("with_grad", [False, True])
def test_tensors_whose_memory_does_not_hold_their_values(with_grad):
    def use(layer):
        seed = torch.randn(6, 3, 4, requires_grad=True)
        (zeros,) = torch.autograd.grad(seed.sgn().sum(), seed)
        with torch.set_grad_enabled(with_grad):
            results = [layer(input)[0] for input in (zeros, torch._neg_view(seed))]
        return results, torch.autograd.grad(
            layer(seed)[0], seed, torch._neg_view(torch.ones(6, 3, 10))
        )

    assert_alike(use)


@pytest.mark.parametrize("batch_first", [False, True])
def test_a_frozen_encoders_output_can_be_added_to_in_place(batch_first):
    def use(layer):
        shift = torch.randn(10, requires_grad=True)
        with torch.no_grad():
            output = layer(torch.randn(6, 3, 4))[0]
        output += shift
        return torch.autograd.grad(output.square().sum(), shift), layer(torch.randn(6, 3, 4))[
            0
        ].detach_()

    assert_alike(use, pair(batch_first=batch_first))


def test_a_changed_number_of_layers_is_refused():
    layer = GRU(4, 5, 3)
    layer.num_layers = 1
    with pytest.raises(RuntimeError, match="no longer match"), torch.no_grad():
        layer(torch.zeros(6, 3, 4), torch.zeros(1, 3, 5))


def test_an_exported_layer_refuses_forward_mode():
    input = torch.randn(6, 3, 4)
    exported = torch.export.export(GRU(4, 5).requires_grad_(False), (input,)).module()
    with pytest.raises(NotImplementedError, match="forward-mode"):
        func.jvp(exported, (input,), (input,))
