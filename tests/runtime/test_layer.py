"""Saved layers on NumPy arrays, beside the frozen layers that they came from."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn.utils.rnn import pack_padded_sequence

from pyrecipe import nn, runtime
from tests.nn.cases import as_hx, as_states, cell_cases, make_layer, threads

ROWS, STATE = np.zeros((4, 2, 3), np.float32), np.zeros((1, 2, 5), np.float32)


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    def saved_and_loaded(frozen, **options):
        frozen.save(path := tmp_path_factory.getbasetemp() / "layer.safetensors")
        return runtime.load(path, **options)

    return saved_and_loaded


def arrays(results):
    output, last = results
    return [np.asarray(each) for each in (output, *(last if type(last) is tuple else [last]))]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(case=cell_cases(), int8=st.booleans(), batched=st.booleans(), count=st.integers(1, 3))
def test_it_gives_the_frozen_layers_bits(load, case, int8, batched, count):
    layer = make_layer(case)
    frozen, shape = layer.freeze(int8), (5, len(case.lengths))[: 1 + batched]
    input = (
        torch.randn(*shape, case.width)
        if case.kind == "dense"
        else torch.randint(case.width, shape)
    )
    with torch.no_grad():
        initial = as_states(frozen(input)[1]) * case.initial
        expected = frozen(input, as_hx(initial))
        if not int8:
            torch.testing.assert_close(expected, layer(input, as_hx(initial)), rtol=1e-4, atol=1e-5)
    found = load(frozen, threads=count)(input.numpy(), as_hx([s.numpy() for s in initial]))
    for pair in zip(arrays(found), arrays(expected), strict=True):
        np.testing.assert_array_equal(*pair, strict=True)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(case=cell_cases(), int8=st.booleans(), empties=st.integers(0, 2), count=st.integers(1, 3))
def test_uneven_sequences_give_the_frozen_layers_bits(case, int8, empties, count):
    layer, lengths = make_layer(case), [0] * empties + list(case.lengths)
    weights = {name: weight.float().numpy() for name, weight in layer.state_dict().items()}
    options = {"takes_ids": layer.takes_ids, "batch_first": layer.batch_first, "int8": int8}
    ours = runtime.Layer(runtime.StackWeights.of(layer._cell, weights, **options), count)
    frozen, shape = layer.freeze(int8), [max(lengths) + 1, len(lengths)]
    shape = shape[::-1] if layer.batch_first else shape
    input = torch.randint(case.width, shape) if layer.takes_ids else torch.randn(*shape, case.width)
    initial = as_states(frozen(input)[1]) * case.initial
    found = ours(input.numpy(), as_hx([s.numpy() for s in initial]), lengths)
    for pair in zip(arrays(found), arrays(frozen(input, as_hx(initial), lengths)), strict=True):
        np.testing.assert_array_equal(*pair, strict=True)

    descending = sorted((max(length, 1) for length in lengths), reverse=True)
    packed = pack_padded_sequence(input, descending, layer.batch_first)
    output, last = frozen(packed, as_hx(initial))
    given = packed.data.numpy(), packed.batch_sizes.numpy(), as_hx([s.numpy() for s in initial])
    for pair in zip(arrays(ours.packed(*given)), arrays((output.data, last)), strict=True):
        np.testing.assert_array_equal(*pair, strict=True)


def test_padding_is_never_read_and_every_sequence_may_be_empty(load):
    layer = load(nn.OneHotGRU(3, 5).freeze())
    output, last = layer(np.array([2, 1, -100]), lengths=[2])
    np.testing.assert_array_equal(output, [*layer(np.array([2, 1]))[0], np.zeros(5)])
    np.testing.assert_array_equal(last[0], output[1])
    output, last = layer(np.full((4, 2), -100), STATE + 1, [0, 0])
    np.testing.assert_array_equal(output, np.zeros((4, 2, 5)))
    np.testing.assert_array_equal(last, STATE + 1)
    assert layer.packed(np.zeros(0, int), np.zeros(0, int))[0].shape == (0, 5)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ([ROWS[:, 0], [2, 2]], TypeError, "batch_sizes must be a plain NumPy array"),
        ([ROWS[:, 0], np.array([2.0, 2.0])], TypeError, "must be integers"),
        ([ROWS[:, 0], np.array([[2, 2]])], ValueError, r"shape \[steps\]"),
        ([ROWS[:, 0], np.array([1, 3])], ValueError, "never rise"),
        ([ROWS[:, 0], np.array([5, -1])], ValueError, "positive"),
        ([ROWS[:, 0], np.array([2, 1])], ValueError, "add up to the number of tokens, 4"),
        ([ROWS[:, 0], np.array([2**62] * 4 + [4])], ValueError, "add up"),
        ([ROWS, np.array([2, 2])], ValueError, r"shape \[tokens, 3\]"),
        ([ROWS[:, 0], np.array([3, 1]), STATE], ValueError, r"state must have shape \[1, 3, 5\]"),
    ],
)
def test_bad_packed_arguments_are_refused(load, arguments, error, message):
    with pytest.raises(error, match=message):
        load(nn.GRU(3, 5).freeze()).packed(*arguments)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"weight_ih_l0": None}, ValueError, "weight_ih_l0 is missing"),
        ({"bias_ih_l0": None}, ValueError, "bias_ih_l0 is missing"),
        ({"weight_hh_l0": np.zeros(3)}, ValueError, "must be a matrix"),
        ({"weight_hh_l0": np.zeros((15, 5))}, ValueError, "must be float32"),
        ({"bias_hh_l0": torch.zeros(15)}, TypeError, "NumPy array, not Tensor"),
        ({"scale": np.zeros(3)}, ValueError, "scale is not expected"),
    ],
)
def test_bad_weights_are_refused(change, error, message):
    weights = {name: each.numpy() for name, each in nn.GRU(3, 5).state_dict().items()} | change
    with pytest.raises(error, match=message):
        runtime.StackWeights.of("gru", {k: v for k, v in weights.items() if v is not None})


@pytest.mark.parametrize("count", [2, 3])
def test_directions_on_their_own_threads_give_the_same_bits(count):
    frozen, input = nn.LSTM(40, 70, 3, bidirectional=True).freeze(), torch.randn(30, 2, 40)
    with threads(1):
        alone = frozen(input)
    with threads(count):
        torch.testing.assert_close(frozen(input), alone, rtol=0, atol=0)


@pytest.mark.parametrize("kind", [nn.GRU, nn.LSTM, nn.RNN, nn.OneHotGRU])
def test_a_stream_of_frames_and_blocks_gives_the_whole_sequences_output(load, kind):
    layer = load(kind(3, 21, 2).freeze())
    input = np.random.default_rng(0).random((7, 2, 6), np.float32)[..., ::2]  # With gaps.
    input = (3 * input[..., 0]).astype(np.uint8) if layer.takes_ids else input
    (expected, last), stream = layer(input), layer.stream(batch=2)
    for _ in range(2):
        found = [
            stream(input[0])[None],
            stream(input[1:1]),
            stream(input[1:6]),
            stream(input[6])[None],
        ]
        np.testing.assert_array_equal(np.concatenate(found), expected)
        np.testing.assert_array_equal(stream.state, last)
        stream.reset()


def test_a_cell_streams_its_steps(load):
    cell, frames = nn.LSTMCell(3, 5), torch.randn(2, 1, 3)
    stream = load(cell.freeze()).stream()
    stream(frames[0].numpy())
    expected = cell(frames[1], cell(frames[0]))[0].detach()
    np.testing.assert_allclose(stream(frames[1].numpy()), expected, atol=1e-6)


def test_empty_and_unaligned_input(load):
    layer = load(nn.GRU(3, 5).freeze())
    assert layer(ROWS[:, :0])[0].shape == (4, 0, 5)
    np.testing.assert_array_equal(layer(ROWS[:0], STATE + 1)[1], STATE + 1)
    unaligned = np.frombuffer(b"\0" + (ROWS + 1).tobytes(), np.float32, offset=1).reshape(
        ROWS.shape
    )
    np.testing.assert_array_equal(layer(unaligned)[0], layer(ROWS + 1)[0])


def test_threads_share_a_layer(load):
    layer = load(nn.GRU(64, 64).freeze())
    inputs = np.random.default_rng(0).random((8, 50, 4, 64), np.float32)
    with ThreadPoolExecutor(4) as pool:
        found = [output for output, _ in pool.map(layer, inputs)]
    np.testing.assert_array_equal(found, [layer(input)[0] for input in inputs])


@pytest.mark.parametrize(
    ("kind", "arguments", "error", "message"),
    [
        (nn.GRU, [ROWS.astype(float)], TypeError, "input must be float32, not float64"),
        (nn.GRU, [ROWS.astype(">f4")], TypeError, "input must be float32, not >f4"),
        (nn.GRU, [ROWS.tolist()], TypeError, "NumPy array, not list"),
        (nn.GRU, [torch.zeros(4, 2, 3)], TypeError, "NumPy array, not Tensor"),
        (
            nn.GRU,
            [ROWS[..., :2]],
            ValueError,
            r"\[steps, batch, 3\] or \[steps, 3\], not \[4, 2, 2",
        ),
        (nn.GRU, [ROWS[0, 0]], ValueError, r"not \[3\]"),
        (nn.GRU, [ROWS, STATE[:, :1]], ValueError, r"shape \[1, 2, 5\], not \[1, 1, 5\]"),
        (nn.GRU, [ROWS, STATE.astype(int)], TypeError, "state must be float32"),
        (nn.GRU, [ROWS, (STATE, STATE)], TypeError, "NumPy array, not tuple"),
        (nn.GRU, [ROWS[:, 0], STATE], ValueError, r"shape \[1, 5\], not \[1, 2, 5\]"),
        (nn.GRU, [np.ma.masked_equal(ROWS, 0)], TypeError, "plain NumPy array, not MaskedArray"),
        (nn.GRU, [ROWS, None, [1]], ValueError, r"lengths of shape \[1\] for a batch of 2"),
        (nn.GRU, [ROWS, None, [1, 5]], ValueError, "from 0 to the input's 4 steps"),
        (nn.GRU, [ROWS, None, [1, -1]], ValueError, "from 0 to"),
        (nn.GRU, [ROWS, None, [1.0, 2.0]], TypeError, "lengths must be integers"),
        (nn.GRU, [ROWS, STATE[:, :1], [1, 0]], ValueError, r"shape \[1, 2, 5\]"),
        (nn.LSTM, [ROWS, STATE], TypeError, "two arrays, h and c"),
        (nn.LSTM, [ROWS, (STATE, None)], TypeError, "not NoneType"),
        (nn.OneHotGRU, [ROWS[0]], TypeError, "integer token ids, not float32"),
        (nn.OneHotGRU, [np.array([0, 3])], IndexError, "id 3 is out of range"),
        (nn.OneHotGRU, [np.array([2**64 - 1], np.uint64)], IndexError, f"id {2**64 - 1} is"),
    ],
)
def test_bad_arguments_are_refused(load, kind, arguments, error, message):
    with pytest.raises(error, match=message):
        load(kind(3, 5).freeze())(*arguments)


@pytest.mark.parametrize("frame", [ROWS[0, :1], ROWS[0, 0], ROWS[None], np.float32(0)[...]])
def test_a_refused_frame_leaves_the_state(load, frame):
    stream = load(nn.GRU(3, 5).freeze()).stream(2)
    stream.state = STATE + 1
    with pytest.raises(ValueError, match=r"shape \[2, 3\] or \[steps, 2, 3\]"):
        stream(frame)
    np.testing.assert_array_equal(stream.state, STATE + 1)


def test_bad_settings_are_refused(load):
    with pytest.raises(ValueError, match="cannot stream"):
        load(nn.GRU(3, 5, bidirectional=True).freeze()).stream()
    with pytest.raises(ValueError, match="batch size must be from 0"):
        load(nn.GRU(3, 5).freeze()).stream(-1)
    with pytest.raises(ValueError, match="threads must be from 1"):
        load(nn.GRU(3, 5).freeze(), threads=0)
    with pytest.raises(TypeError, match="batch size must be an integer, not float"):
        load(nn.GRU(3, 5).freeze(), threads=np.int64(2)).stream(1.0)
    with pytest.raises(TypeError, match=r"StackWeights\.of"):
        runtime.Layer({})
    with pytest.raises(TypeError, match="real floating-point"):
        nn.GRU(3, 5, dtype=torch.complex64).freeze()
    with pytest.raises(TypeError, match="one positional argument"):
        load(nn.GRU(3, 5).freeze()).stream(2)(ROWS, STATE)


def test_a_layer_is_shared_by_copies_and_not_pickled(load):
    layer = load(nn.GRU(3, 5).freeze())
    assert copy.deepcopy([layer])[0] is copy.copy(layer) is layer
    with pytest.raises(TypeError, match="load it again"):
        pickle.dumps(layer)


@pytest.mark.parametrize(
    "laid_out",
    [
        np.asfortranarray,
        lambda array: array[::-1].copy()[::-1],
        lambda array: np.frombuffer(array.tobytes(), array.dtype).reshape(
            array.shape
        ),  # Read-only.
    ],
)
def test_an_arrays_layout_changes_nothing(load, laid_out):
    layer, draw = load(nn.GRU(3, 5, 2).freeze()), np.random.default_rng(0)
    given = draw.random((4, 2, 3), "f"), draw.random((2, 2, 5), "f")
    np.testing.assert_equal(layer(*map(laid_out, given)), layer(*given))
    layer, ids = load(nn.OneHotGRU(3, 5).freeze()), draw.integers(3, size=(4, 2))
    np.testing.assert_equal(layer(laid_out(ids.astype(">i2"))), layer(ids))
