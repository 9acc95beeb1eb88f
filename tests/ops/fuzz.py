"""Random calls of the operators, layers and optimizer: valid ones, and ones a step or two away."""

import math
import random
from contextlib import nullcontext

import torch
from torch import Tensor
from torch.nn.utils.rnn import PackedSequence

from pyrecipe import nn, ops, optim
from pyrecipe.runtime.cells import cell_named
from tests.nn.cases import as_hx
from tests.nn.kinds import tensors_of

# No machine can allocate this many values, so trying fails at once.
HUGE = 2**44
INTEGERS = 0, 1, -1, 2, 7, 100, HUGE, 2**62, 2**63 - 1, -(2**63), 2**64
REALS = 0.0, -1.0, 1.0, 2.0, 1e-45, 1e38, 1e308, math.inf, -math.inf, math.nan
DTYPES = (
    *(torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.float8_e5m2),
    *(torch.bool, torch.uint8, torch.int32, torch.int64, torch.complex64),
)
# None in a tensor's place gives an AttributeError, and some of torch's checks are assertions.
# NumPy refuses an absurd size with a MemoryError.
ORDINARY = (
    *(RuntimeError, ValueError, TypeError, IndexError, OverflowError),
    *(AttributeError, AssertionError, MemoryError),
)


class Draw(random.Random):
    """One case's choices. Its arguments are valid until `spoil` changes `faults` of them."""

    def __init__(self, seed):
        super().__init__(seed)
        torch.default_generator.manual_seed(self.getrandbits(32))
        self.faults = self.choices([0, 1, 2], [3, 6, 1])[0]
        self.dtype = self.choice([torch.float32, torch.float32, torch.float64])

    def flag(self):
        return self.random() < 0.5

    def size(self):
        """Mostly tiny; otherwise across the edges of vectors, tiles and threads' shares."""
        return self.randint(1, self.choices([4, 18, 70, 200], [60, 30, 9, 1])[0])

    def values(self, *shape):
        return self.laid_out(torch.rand(shape, dtype=self.dtype))

    def maybe(self, *shape):
        return self.values(*shape) if self.flag() else None

    def tokens(self, width, takes_ids, *shape):
        if takes_ids:
            return self.laid_out(torch.randint(width, shape))
        return self.values(*shape, width)

    def batch_sizes(self):
        sizes = [self.size() for _ in range(self.randint(1, 4))]
        return sorted(sizes, reverse=True)

    def laid_out(self, tensor):
        """The same values, at times with gaps, an offset or transposed strides."""
        match self.randrange(12):
            case 0:
                return torch.stack([tensor, tensor], -1)[..., 1]
            case 1:
                return torch.cat([tensor.new_zeros(1), tensor.flatten()])[1:].view(tensor.shape)
            case 2 if tensor.dim() > 1:
                return tensor.mT.contiguous().mT
        return tensor

    def spoil(self, arguments, frees=()):
        """Only those in `frees` may lose their memory: torch's own functions crash on that."""
        arguments = dict(arguments)
        tensors = [value for value in arguments.values() if isinstance(value, Tensor)]
        weights = [4 if isinstance(value, Tensor) else 1 for value in arguments.values()]
        names = self.choices(list(arguments), weights, k=self.faults)
        # Beside a None in the same list, torch would print the freed tensor in its own error.
        frees = frees if len(names) == 1 else ()
        for name in dict.fromkeys(names):
            match arguments[name]:
                case Tensor() as tensor:
                    arguments[name] = self._spoiled(tensor, tensors, name in frees)
                case bool(flag):
                    arguments[name] = not flag
                case int(number):
                    arguments[name] = self.choice([number - 1, number + 1, *INTEGERS])
                case float():
                    arguments[name] = self.choice(REALS)
                case list(items):
                    arguments[name] = self.choice([items[1:], items * 2, [True] * len(items)])
                case None:
                    arguments[name] = self.choice(tensors)
        return arguments

    def _made_huge(self, shape, dim):
        if self.flag():
            shape[self.randrange(len(shape))] = 0
        shape[dim] = HUGE
        return shape

    def _spoiled(self, tensor, others, may_free):
        tensor, shape = tensor.detach(), list(tensor.shape) or [1]
        dim, first = self.randrange(len(shape)), tensor.flatten()[:1]
        match self.randrange(14 if may_free else 12):
            case 0 | 1:
                shape[dim] = self.choice([0, 1, shape[dim] + 1, max(shape[dim] - 1, 0)])
                return tensor.new_ones(shape)
            case 2:
                return self.choice([tensor[None], tensor.flatten(), tensor.new_ones(())])
            case (3 | 4) as kind:
                return tensor.to(self.choice(DTYPES) if kind == 3 else "meta")
            case 5:
                is_matrix = tensor.dim() == 2 and self.flag()
                return tensor.to_sparse_csr() if is_matrix else tensor.to_sparse()
            case 6 if len(first):
                return first[0].clone().expand(shape)
            case 7:
                return tensor.new_ones(()).expand(self._made_huge(shape, dim))
            case 8 | 9 if len(first):
                odd = REALS if tensor.is_floating_point() else INTEGERS[:-1]
                flat = tensor.flatten().clone()
                flat[self.randrange(len(flat))] = torch.tensor(self.choice(odd), dtype=flat.dtype)
                return flat.view(tensor.shape)
            case 10:
                alike = [t for t in others if t.dtype == tensor.dtype and t.shape == tensor.shape]
                return self.choice([None, *others, *alike * 4])
            case 12 | 13:
                tensor = self.laid_out(tensor.clone())
                storage = tensor.untyped_storage()
                storage.resize_(self.choice([0, storage.nbytes() // 2]))
                return tensor
        # Another mask; or the same values, and their opposites in memory.
        return ~tensor if tensor.dtype == torch.bool else torch._neg_view(-tensor)


def differentiate(draw, *results):
    """Through some of the results, with gradients of any layout."""
    results = [result for result in results if result.requires_grad]
    if results:
        results = draw.sample(results, draw.randint(1, len(results)))
        torch.autograd.backward(results, [draw.laid_out(torch.ones_like(r)) for r in results])


def with_gradients(draw, arguments):
    for value in arguments.values():
        if isinstance(value, Tensor) and value.is_floating_point() and draw.flag():
            value.requires_grad_()
    return arguments.values()


def recurrent_arguments(draw):
    """With each weight and state under a key of its own, so that any of them may be spoiled."""
    width, hidden, sizes, takes_ids = draw.size(), draw.size(), draw.batch_sizes(), draw.flag()
    cell = cell_named(draw.choice(["gru", "gru", "lstm", "lstm", "rnn_tanh", "rnn_relu"]))
    projected = draw.randrange(hidden) * draw.flag() if cell.can_project else 0
    directions, sparse = draw.randint(1, 2), takes_ids and draw.flag()
    is_full = draw.random() < 0.3
    tokens = len(sizes) * sizes[0] if is_full else sum(sizes) + draw.choice([0, 0, 2])
    table, recurrent, *biases, projection = cell.weight_shapes(width, hidden, projected)
    shapes = [table[:: -1 if sparse else 1], recurrent, *biases * draw.flag()]
    shapes += [projection] * bool(projected)
    states = cell.state_sizes(hidden, projected) * draw.flag()
    has_resets = directions == 1 and draw.flag()
    return {
        "input": draw.tokens(width, takes_ids, tokens),
        **{f"weight {n}": draw.values(*shape) for n, shape in enumerate(shapes * directions)},
        **{f"state {n}": draw.values(directions, sizes[0], size) for n, size in enumerate(states)},
        "batch_sizes": None if is_full else draw.laid_out(torch.tensor(sizes + [0] * draw.flag())),
        "resets": draw.laid_out(torch.rand(tokens) < 0.3) if has_resets else None,
        "cell": cell.name,
        "batch": sizes[0],
        "directions": directions,
        "sparse": sparse,
    }


def in_operator_order(arguments):
    def listed(prefix):
        return [value for name, value in arguments.items() if name.startswith(prefix)]

    input, *rest = (value for name, value in arguments.items() if " " not in name)
    return [
        input,
        listed("weight "),
        listed("state "),
        *rest[:6],
        None,
        *rest[6:],
        *listed("gradient "),
    ]


def recurrent_operator(draw):
    valid = recurrent_arguments(draw)
    spoiled = draw.spoil(valid, frees=valid)
    with_gradients(draw, spoiled)
    arguments = in_operator_order(spoiled)
    if draw.flag():
        return lambda: differentiate(draw, *torch.ops.pyrecipe.recurrent(*arguments, True)[:-1])
    input, flat, initial, batch_sizes, resets, cell, batch, _, sparse, _ = arguments
    count = len(flat) // valid["directions"]
    weights = [flat[first : first + count] for first in range(0, len(flat), count)]

    def call():
        output, last = ops.recurrent(
            cell, input, weights, initial, batch_sizes, batch, resets, sparse
        )
        differentiate(draw, output, *last)

    return call


def recurrent_backward_operator(draw):
    forward = recurrent_arguments(draw)
    input, weights, initial, *_ = arguments = in_operator_order(forward)
    *results, saved = torch.ops.pyrecipe.recurrent(*arguments, True)
    wanted = [input.is_floating_point() and draw.flag()] + [draw.flag() for _ in weights + initial]
    valid = forward | {f"gradient {n}": draw.maybe(*r.shape) for n, r in enumerate(results)}
    valid |= {"saved": saved, "wanted": wanted}
    arguments = in_operator_order(draw.spoil(valid, frees=valid))
    return lambda: torch.ops.pyrecipe.recurrent_backward(*arguments)


def rmsprop_settings(draw):
    lr = torch.tensor(0.01, dtype=torch.float64)
    return {"lr": lr, "alpha": 0.9, "eps": 1e-8, "decay": 0.0, "momentum": 0.0, "up": draw.flag()}


def with_lists(arguments, *names):
    """Gathers the arguments "weight 0", "weight 1"... into a list, for each of `names`."""
    lists = [[v for key, v in arguments.items() if key.split()[0] == name] for name in names]
    return *lists, *(value for key, value in arguments.items() if key.split()[0] not in names)


def rmsprop_operator(draw):
    names, valid = ("weight", "grad", "mean_square", "mean", "velocity", "step"), {}
    arrays = [*names[:3], *(name for name in names[3:5] if draw.flag())]
    counter = draw.choice([torch.float32, torch.float64])
    for index in range(draw.randint(1, 3)):
        shape = [draw.size() for _ in range(draw.randint(0, 2))]
        valid |= {f"{name} {index}": draw.values(*shape) for name in arrays}
        valid[f"step {index}"] = torch.ones((), dtype=counter)
    valid |= rmsprop_settings(draw)
    arguments = with_lists(draw.spoil(valid, frees=valid), *names)
    return lambda: ops.rmsprop_(*arguments)


def clip_operator(draw):
    valid = {}
    for index in range(draw.randint(1, 3)):
        shape, height = [draw.size() for _ in range(draw.randint(1, 2))], draw.size()
        if draw.flag():
            valid[f"dense {index}"] = draw.values(*shape)
        else:
            valid[f"rows {index}"] = draw.tokens(height, True, shape[0])
            valid |= {f"values {index}": draw.values(*shape), f"height {index}": height}
    valid["max_norm"] = draw.choice([0.1, 1e9])
    arguments = with_lists(draw.spoil(valid, frees=valid), "dense", "rows", "values", "height")
    return lambda: ops.clip_norm_(*arguments)


def rmsprop_rows_operator(draw):
    shape = [draw.size() for _ in range(draw.randint(1, 2))]
    rows = torch.arange(shape[0]) if draw.flag() else draw.tokens(shape[0], True, draw.size())
    valid = {
        "weight": draw.values(*shape).contiguous(),
        "rows": rows,
        "grad": draw.values(len(rows), *shape[1:]),
        "mean_square": draw.values(*shape).contiguous(),
        "row_steps": torch.randint(5, shape[:1]),
        "step": torch.tensor(draw.randint(5, 500), dtype=draw.choice([torch.int64, torch.float64])),
    } | rmsprop_settings(draw)
    arguments = draw.spoil(valid, frees=valid)
    return lambda: ops.rmsprop_rows_(*arguments.values())


def pack_order_operator(draw):
    steps = draw.size()
    lengths = draw.tokens(steps, True, draw.size()) + 1
    arguments = draw.spoil({"lengths": lengths, "steps": steps, "batch_first": draw.flag()})
    return lambda: torch.ops.pyrecipe.pack_order(*arguments.values())


def tan_loss(draw):
    shape = [draw.size() for _ in range(draw.randint(1, 2))]
    valid = {"p": draw.values(*shape), "target": draw.values(*shape), "by": draw.maybe(shape[-1])}
    arguments = with_gradients(draw, draw.spoil(valid))
    loss = nn.TanLoss(draw.flag(), draw.choice(["mean", "sum", "none"]))
    return lambda: differentiate(draw, loss(*arguments))


def layer_input(draw, layer, form):
    """The parts of an input of this form, and its batch size."""
    width, takes_ids, sizes = layer.input_size, layer.takes_ids, draw.batch_sizes()
    steps, batch = len(sizes), sizes[0]
    if form in ("step", "unbatched"):
        return {"input": draw.tokens(width, takes_ids, batch)}, batch
    if form in ("padded", "lengths"):
        shape = (batch, steps) if layer.batch_first else (steps, batch)
        lengths = torch.randint(steps + 1, (batch,)) if form == "lengths" else None
        return {"input": draw.tokens(width, takes_ids, *shape), "lengths": lengths}, batch
    parts = {"input": draw.tokens(width, takes_ids, sum(sizes)), "sizes": torch.tensor(sizes)}
    order = torch.randperm(batch)
    rest = {"batch": batch} if form == "buffer" else {"order": order, "inverse": order.argsort()}
    return parts | rest, batch


def some_layer(draw, is_bidirectional):
    width, hidden = draw.size(), draw.size()
    options = {"bias": draw.flag(), "batch_first": draw.flag(), "dtype": draw.dtype}
    options |= {"num_layers": draw.randint(1, 2), "bidirectional": is_bidirectional}
    kind, own = draw.choice(
        [
            (nn.GRU, {}),
            (nn.OneHotGRU, {"sparse": draw.flag()}),
            (nn.LSTM, {"proj_size": draw.randrange(hidden) * draw.flag()}),
            (nn.RNN, {"nonlinearity": draw.choice(["tanh", "relu"])}),
        ]
    )
    return kind(width, hidden, **options, **own)


def some_mode(draw):
    mode = draw.choice(["train", "train", "autocast", "infer", "infer", "frozen", "int8"])
    if mode not in ("train", "infer"):
        draw.dtype = torch.float32
    return mode


def module_call(draw, module, mode, valid, states, attributes, run):
    """Spoils the inputs, a state, a weight or an attribute, and calls `run(module, given, hx)`."""
    weight = draw.choice([name for name, _ in module.named_parameters()])
    attribute, states = draw.choice(attributes), states * draw.flag()
    valid |= {f"state {index}": draw.values(*shape) for index, shape in enumerate(states)}
    valid |= {"weight": module.get_parameter(weight), "attribute": getattr(module, attribute)}
    given = draw.spoil(valid)

    def call():
        owner, _, name = weight.rpartition(".")
        module.get_submodule(owner)._parameters[name] = given["weight"]
        served = module.freeze(mode == "int8") if mode in ("frozen", "int8") else module
        setattr(served, attribute, given["attribute"])
        with (
            torch.set_grad_enabled(mode in ("train", "autocast")),
            torch.autocast("cpu") if mode == "autocast" else nullcontext(),
        ):
            results = run(served, given, as_hx(with_lists(given, "state")[0]))
        differentiate(draw, *tensors_of(results))

    return call


def recurrent_layer(draw):
    mode = some_mode(draw)
    form = draw.choice(["padded", "lengths", "packed", "buffer", "step", "unbatched"])
    layer = some_layer(draw, is_bidirectional=form != "step" and draw.flag())
    valid, batch = layer_input(draw, layer, form)
    if not layer.bidirectional and draw.flag():
        dims = 2 if form in ("padded", "lengths") else 1
        valid["resets"] = draw.laid_out(torch.rand(valid["input"].shape[:dims]) < 0.3)
    count = layer.num_layers * (1 + layer.bidirectional)
    states = [(count, *[batch] * (form != "unbatched"), size) for size in layer._state_sizes()]

    def run(served, given, hx):
        input, resets = given["input"], given.get("resets")
        if form == "step":
            return served.step(input, hx, resets)
        if form == "packed":
            input = PackedSequence(input, given["sizes"], given["order"], given["inverse"])
        elif form == "buffer":
            input = nn.PackedBuffer(input, given["sizes"], given["batch"])
        output, last = served(input, hx, given.get("lengths"), resets)
        return output if isinstance(output, Tensor) else output.data, last

    attributes = ["input_size", "hidden_size", "proj_size", "num_layers", "bidirectional"]
    return module_call(draw, layer, mode, valid, states, attributes, run)


def recurrent_cell(draw):
    mode, kind = some_mode(draw), draw.choice([nn.GRUCell, nn.LSTMCell, nn.RNNCell])
    cell = kind(draw.size(), draw.size(), draw.flag(), dtype=draw.dtype)
    batch = [draw.size()] * draw.flag()
    valid = {"input": draw.values(*batch, cell.input_size)}
    states = [(*batch, cell.hidden_size)] * (1 + (kind is nn.LSTMCell))

    def run(served, given, hx):
        return served(given["input"], hx)

    return module_call(draw, cell, mode, valid, states, ["input_size", "hidden_size"], run)


def optimizer(draw):
    shape, count = [draw.size() for _ in range(draw.randint(1, 2))], draw.size()
    is_sparse, is_plain = draw.flag(), draw.flag()
    valid = {
        "weight": draw.values(*shape),
        "grad": draw.values(count, *shape[1:]) if is_sparse else draw.values(*shape),
        "square_avg": draw.values(*shape),
        "step": torch.tensor(3.0),
        "lr": 0.01,
        "momentum": 0.0 if is_plain else 0.5,
        "max_norm": draw.choice([0.1, 1e9]),
        "norm_type": 2.0,
        "clip_value": 0.5,
    }
    if is_sparse:
        valid["rows"] = draw.tokens(shape[0], True, 1, count)
        valid["row_steps"] = torch.randint(3, shape[:1])
    given = draw.spoil(valid)
    centered = not is_plain and draw.flag()

    def call():
        weight, grad = torch.nn.Parameter(given["weight"]), given["grad"]
        if is_sparse:  # Checked, since torch's own functions trust a sparse tensor's indices.
            rows = given["rows"].contiguous()  # The check would walk all of an expanded tensor.
            grad = torch.sparse_coo_tensor(rows, grad, shape, check_invariants=True)
        weight.grad = grad
        optim.clip_grad_norm_([weight], given["max_norm"], given["norm_type"])
        optim.clip_grad_value_([weight], given["clip_value"])
        rmsprop = optim.RMSprop(
            [weight], given["lr"], momentum=given["momentum"], centered=centered
        )
        saved = rmsprop.state_dict()
        saved["state"] = {0: {name: given[name] for name in ("step", "square_avg")}}
        if is_sparse:
            deferred = {name: given[name] for name in ("row_steps", "square_avg")}
            saved["deferred"] = {0: deferred | {"alpha": 0.99}}
        rmsprop.load_state_dict(saved)
        rmsprop.step()
        rmsprop.state_dict()

    return call


# Each draws its arguments and returns the call. The numbers are their shares of the cases.
TARGETS = {
    recurrent_layer: 8,
    recurrent_cell: 2,
    recurrent_operator: 4,
    recurrent_backward_operator: 3,
    clip_operator: 2,
    rmsprop_operator: 2,
    rmsprop_rows_operator: 2,
    optimizer: 2,
    pack_order_operator: 1,
    tan_loss: 1,
}


def run_case(seed):
    """The target's name, and "valid", "accepted" or "refused". A valid call may not raise."""
    draw = Draw(seed)
    (target,) = draw.choices(list(TARGETS), list(TARGETS.values()))
    torch.set_num_threads(draw.choice([1, 1, 1, 3]))
    call = target(draw)
    try:
        call()
    except ORDINARY:
        if not draw.faults:
            raise
        return target.__name__, "refused"
    return target.__name__, "accepted" if draw.faults else "valid"
