"""Our layers wherever people put torch's. `pair` gives both, with the same weights."""

import copy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import torch
from torch import func, nn
from torch.autograd import forward_ad
from torch.nn.functional import one_hot
from torch.nn.utils import parametrizations, prune
from torch.nn.utils.rnn import pack_padded_sequence
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader

from pyrecipe.nn import GRU, OneHotGRU
from tests.nn.kinds import (
    CELLS,
    LAYERS,
    each_cell,
    each_kind,
    each_layer,
    input_for,
    is_cell,
    loss_of,
    makers,
    pair,
    recurrent_weight,
    state_for,
    tensors_of,
)


@pytest.fixture(autouse=True)
def _without_onednn(monkeypatch):
    """Torch's LSTM on oneDNN has no forward-mode derivative, and types of its own."""
    monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)


def assert_alike(use, layers, **tolerances):
    def seeded(layer):
        torch.manual_seed(1)
        return use(layer)

    assert_close(*map(seeded, layers), **tolerances)


def with_gradients(layer, results):
    return results, torch.autograd.grad(loss_of(results), list(layer.parameters()))


@each_layer
def test_dropout_draws_torchs_masks(kind):
    assert_alike(lambda layer: layer(torch.randn(6, 3, 4)), pair(kind, dropout=0.5))


@each_kind
@pytest.mark.parametrize("input_type", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("state_type", [None, torch.float32, torch.bfloat16])
def test_autocast_on_the_cpu(kind, input_type, state_type):
    def use(layer):
        state = state_type and state_for(layer, 3, dtype=state_type)
        with torch.autocast("cpu", torch.bfloat16):
            return layer(input_for(layer, dtype=input_type), state)

    # Torch's RNN and LSTM end in bfloat16 or not, depending on the kernel that they pick.
    assert_alike(use, pair(kind), rtol=0, atol=0.05, check_dtype=kind.startswith("gru"))


def _with_state(layer, shape, *batch, **options):
    return layer(torch.zeros(shape), state_for(layer, *batch, **options))


@each_layer
@pytest.mark.parametrize(
    "misuse",
    [
        lambda make: make(4, 0),
        lambda make: make(4, 5.0),
        lambda make: make(4, 5, dropout=2),
        lambda make: make(4, 5, proj_size=5),
        lambda make: make(4, 5)(torch.zeros(4)),
        lambda make: make(4, 5)(torch.zeros(2, 2, 2, 4)),
        lambda make: make(4, 5)(torch.zeros(2, 3, 5)),
        lambda make: make(4, 5)(torch.zeros(0, 3, 4)),
        lambda make: make(4, 5)(torch.zeros(2, 3, 4).double()),
        lambda make: make(4, 5)(torch.zeros(2, 3, 4).long()),
        lambda make: _with_state(make(4, 5), (2, 3, 4)),
        lambda make: _with_state(make(4, 5), (2, 4), 1),
        lambda make: _with_state(make(4, 5), (2, 3, 4), 2),
        lambda make: _with_state(make(4, 5), (2, 3, 4), 3, dtype=torch.float64),
        lambda make: make(4, 5)(pack_padded_sequence(torch.zeros(2, 1, 3, 4), [2])),
    ],
)
@pytest.mark.parametrize("with_grad", [False, True])
def test_errors_are_of_torchs_kind(kind, misuse, with_grad):
    assert_same_error(kind, misuse, with_grad)


@each_cell
@pytest.mark.parametrize(
    "misuse",
    [
        lambda make: make(4, 5)(torch.zeros(())),
        lambda make: make(4, 5)(torch.zeros(2, 3, 4)),
        lambda make: make(4, 5)(torch.zeros(3, 5)),
        lambda make: make(4, 5)(torch.zeros(3, 4).double()),
        lambda make: make(4, 5)(torch.zeros(3, 4).long()),
        lambda make: make(4, 5)(torch.zeros(3).long()),
        lambda make: _with_state(make(4, 5), (3, 4), 2),
        lambda make: _with_state(make(4, 5), (3, 4), 1, 3),
        lambda make: _with_state(make(4, 5), (3, 4), 3, dtype=torch.float64),
        lambda make: make(4, 5)(torch.zeros(3, 4), state_for(make(4, 6), 3)),
    ],
)
@pytest.mark.parametrize("with_grad", [False, True])
def test_a_cells_errors_are_of_torchs_kind(kind, misuse, with_grad):
    assert_same_error(kind, misuse, with_grad)


def assert_same_error(kind, misuse, with_grad):
    ours, theirs = makers(kind)
    with pytest.raises((TypeError, ValueError, RuntimeError)) as expected:
        misuse(theirs)
    with pytest.raises(expected.type), torch.set_grad_enabled(with_grad):
        misuse(ours)


@each_kind
def test_a_layer_on_the_meta_device_gives_shapes(kind):
    def use(layer):
        results = tensors_of(layer.to("meta")(input_for(layer, device="meta")))
        return [(result.shape, result.is_meta) for result in results]

    assert_alike(use, pair(kind))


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


def _double_the_norm(layer, name):
    parametrizations.weight_norm(layer, name).parametrizations[name].original0.data.mul_(2)


def _like(layer, name):
    return torch.randn_like(getattr(layer, name))


@each_kind
@pytest.mark.parametrize(
    "change",
    [
        lambda layer, name: getattr(layer, name).data.mul_(2),
        lambda layer, name: setattr(getattr(layer, name), "data", _like(layer, name)),
        lambda layer, name: setattr(layer, name, nn.Parameter(_like(layer, name))),
        lambda layer, name: layer.load_state_dict({name: _like(layer, name)}, False, assign=True),
        lambda layer, name: prune.l1_unstructured(layer, name, 0.5),
        _double_the_norm,
    ],
)
@pytest.mark.parametrize("with_grad", [False, True])
def test_a_changed_weight_takes_effect_at_the_next_call(kind, change, with_grad):
    def use(layer):
        inputs, results = (input_for(layer, 20), state_for(layer, 3)), []
        with torch.set_grad_enabled(with_grad):
            results.append(layer.eval()(*inputs)[0])
            for name, _ in list(layer.named_parameters())[1::3]:
                change(layer, name)
            results.append(layer(*inputs)[0])
        assert not torch.allclose(*results)
        return results

    assert_alike(use, pair(kind), rtol=1e-4, atol=1e-4)


@each_kind
@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "wrap",
    [parametrizations.orthogonal, nn.utils.weight_norm, partial(prune.l1_unstructured, amount=0.5)],
)
def test_training_through_a_computed_weight(kind, wrap):
    def use(layer):
        wrap(layer, recurrent_weight(layer))
        optimizer = torch.optim.SGD(layer.parameters(), 0.01)
        for _ in range(2):
            loss_of(layer(input_for(layer), state_for(layer, 3))).backward()
            optimizer.step()
        return layer.state_dict()

    assert_alike(use, pair(kind))


@each_kind
def test_a_replica_trains_the_original(kind):
    def use(layer):
        replica = layer._replicate_for_data_parallel()
        for name, parameter in layer.named_parameters():  # As DataParallel does.
            setattr(replica, name, parameter.clone())
        return with_gradients(layer, replica(input_for(layer), state_for(layer, 3)))

    assert_alike(use, pair(kind))


@each_kind
def test_a_subclass_may_call_forward_with_torchs_keywords(kind):
    def use(layer):
        class Doubled(type(layer)):
            def forward(self, x, state):
                return super().forward(input=2 * x, hx=state)

        layer.__class__ = Doubled
        return layer(input_for(layer), state_for(layer, 3))

    assert_alike(use, pair(kind))


@each_kind
def test_backward_in_eval_mode(kind):
    assert_alike(lambda layer: with_gradients(layer, layer.eval()(input_for(layer))), pair(kind))


@each_layer
@pytest.mark.parametrize("reentrant", [False, True])
def test_activation_checkpointing(kind, reentrant):
    def use(layer):
        input = torch.randn(6, 3, 4, requires_grad=True)
        checkpoint(lambda x: layer(x)[0], input, use_reentrant=reentrant).square().sum().backward()
        return [tensor.grad for tensor in (input, *layer.parameters())]

    assert_alike(use, pair(kind, dropout=0.3))


@each_kind
def test_a_gradient_penalty(kind):
    def use(layer):
        input = input_for(layer, requires_grad=True)
        slopes = torch.autograd.grad(loss_of(layer(input)), input, create_graph=True)
        return with_gradients(layer, slopes)

    assert_alike(use, pair(kind))


def _loss_of(layer):
    return lambda weights, input: func.functional_call(layer, weights, input)[0].square().sum()


def _flat(layer):
    return lambda input: tuple(tensors_of(layer(input)))


def _forward_mode(layer, input):
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(layer(forward_ad.make_dual(input, input.cos()))[0]).tangent


@each_kind
@pytest.mark.parametrize(
    "transform",
    [
        lambda layer, x: func.grad(_loss_of(layer))(dict(layer.named_parameters()), x),
        lambda layer, x: func.jacrev(lambda x: layer(x)[1])(x),
        lambda layer, x: func.jvp(layer, (x,), (x.cos(),)),
        lambda layer, x: torch.autograd.functional.jacobian(_flat(layer), x, vectorize=True),
        lambda layer, x: torch.autograd.functional.hessian(lambda x: loss_of(layer(x)), x),
        _forward_mode,
    ],
)
def test_function_transforms(kind, transform):
    assert_alike(lambda layer: transform(layer, input_for(layer, 3, 2)), pair(kind))


@each_kind
def test_per_sample_gradients(kind):
    ours, theirs = pair(kind)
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


def _calls_of(layer):
    """Calls with other sizes, lengths and resets, and with and without empty sequences."""
    for steps, lengths in (9, [9, 2, 4, 1, 1, 7, 3]), (13, [0, 13, 13, 6, 0, 8]), (2, [0, 0]):
        inputs = input_for(layer, steps, len(lengths)), state_for(layer, len(lengths))
        extras = torch.tensor(lengths), torch.rand(steps, len(lengths)) < 0.3
        yield inputs if is_cell(layer) else (*inputs, *extras)


def _one_direction(kind):
    return pair(kind, **{"bidirectional": False, "num_layers": 1} if kind in LAYERS else {})[0]


@each_kind
def test_one_compilation_serves_any_resets_and_empty_sequences(kind):
    torch.compiler.reset()
    layer = _one_direction(kind)
    compiled = torch.compile(layer, fullgraph=True, dynamic=True, backend="aot_eager")
    for index, arguments in enumerate(_calls_of(layer)):
        with torch.compiler.set_stance("fail_on_recompile" if index else "default"):
            found = with_gradients(layer, compiled(*arguments))
        assert_close(found, with_gradients(layer, layer(*arguments)))


@each_kind
@pytest.mark.parametrize("strict", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_one_export_serves_any_resets_and_empty_sequences(kind, strict):
    layer = _one_direction(kind)
    calls, shapes = list(_calls_of(layer)), torch.export.AdditionalInputs()
    for arguments in calls[:2]:
        shapes.add(arguments)
    exported = torch.export.export(layer, calls[0], dynamic_shapes=shapes, strict=strict).module()
    for arguments in calls:
        assert_close(exported(*arguments), layer(*arguments))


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


@pytest.mark.parametrize("kind", ["gru", "projected", "lstm cell"])
def test_a_layer_exported_without_gradients_can_still_be_trained(kind):
    layer = pair(kind)[0]
    input = input_for(layer)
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


@pytest.mark.parametrize("kind", ["gru", "lstm", "lstm cell"])
@pytest.mark.parametrize("freed", range(6))
@pytest.mark.parametrize("with_grad", [False, True])
def test_a_tensor_whose_storage_was_freed_is_refused(kind, freed, with_grad):
    layer = makers(kind)[0](4, 5)
    input, state = input_for(layer), state_for(layer, 3)
    [input, tensors_of(state)[-1], *layer.parameters()][freed].untyped_storage().resize_(0)
    # Not through pytest.raises: a failure's report would print the tensors.
    try:
        with torch.set_grad_enabled(with_grad):
            layer(input, state)
        message = ""
    except RuntimeError as error:
        message = str(error)
    assert "storage" in message


@each_kind
@pytest.mark.parametrize("with_grad", [False, True])
def test_tensors_whose_memory_does_not_hold_their_values(kind, with_grad):
    def use(layer):
        seed = input_for(layer, requires_grad=True)
        (zeros,) = torch.autograd.grad(seed.sgn().sum(), seed)
        with torch.set_grad_enabled(with_grad):
            results = [layer(input)[0] for input in (zeros, torch._neg_view(seed))]
        output = tensors_of(layer(seed))[0]
        return results, torch.autograd.grad(output, seed, torch._neg_view(torch.ones_like(output)))

    assert_alike(use, pair(kind))


@pytest.mark.parametrize(
    ("kind", "options"),
    [*((kind, {}) for kind in LAYERS | CELLS), ("gru", {"batch_first": True})],
)
def test_a_frozen_encoders_output_can_be_added_to_in_place(kind, options):
    def use(layer):
        with torch.no_grad():
            output = tensors_of(layer(input_for(layer)))[0]
        shift = torch.randn(output.shape[-1], requires_grad=True)
        output += shift
        detached = tensors_of(layer(input_for(layer)))[0].detach_()
        return torch.autograd.grad(output.square().sum(), shift), detached

    assert_alike(use, pair(kind, **options))


@each_kind
def test_states_can_be_detached_in_place_between_chunks(kind):
    def use(layer):
        results = layer(input_for(layer))
        return [state.detach_() for state in tensors_of(results if is_cell(layer) else results[1])]

    assert_alike(use, pair(kind))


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


@each_kind
def test_enable_grad_inside_inference_mode_records_nothing(kind):
    ours, torchs = pair(kind)
    with torch.inference_mode(), torch.enable_grad():
        inputs = input_for(ours)
        assert_close(ours(inputs), torchs(inputs))
