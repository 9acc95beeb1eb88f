"""The fused operations' loops, in numba. They check no index: their callers have."""

from numpy import float32, int32, uint32
from numpy.typing import NDArray

from pyrecipe.actions.data.span_tags import Integers
from pyrecipe.actions.data.vocabulary import UNK
from pyrecipe.actions.jit import compiled, vectorized
from pyrecipe.actions.layers import Floats


@compiled
def drop_words(features: Integers, draws: Floats, rate: float) -> None:
    count = features.shape[1]
    for token in range(len(draws)):
        for feature in range(count):
            if draws[token] < float32(count - feature) * float32(rate / count):
                features[token, feature] = UNK


@compiled
def sum_rows(table: Floats, ids: Integers, sums: Floats) -> None:
    """Adds to each row of `sums` the rows of `table` that the same row of `ids` lists."""
    for token in range(ids.shape[0]):
        total = sums[token]
        for feature in range(ids.shape[1]):
            row = table[ids[token, feature]]
            for column in range(len(row)):
                total[column] += row[column]


@compiled
def renumber(ids: Integers, places: NDArray[int32], used: Integers, renumbered: Integers) -> int:
    """Lists the distinct `ids` in ascending order in `used`, and returns how many there are.

    `renumbered` gets the place of each id in that list. `places` has a zero for each possible id.
    """
    for index in range(len(ids)):
        places[ids[index]] = 1
    count = 0
    for id in range(len(places)):
        if places[id]:
            used[count], places[id] = id, count
            count += 1
    for index in range(len(ids)):
        renumbered[index] = places[ids[index]]
    return count


@compiled
def spread_rows(rows: Floats, ids: Integers, table: Floats) -> None:
    """Adds each of `rows` to the rows of `table` that the same row of `ids` lists."""
    for token in range(ids.shape[0]):
        row = rows[token]
        for feature in range(ids.shape[1]):
            total = table[ids[token, feature]]
            for column in range(len(row)):
                total[column] += row[column]


@compiled
def drop(values: Floats, rate: float, start: int, key: int, result: Floats) -> None:
    """Applies dropout, by a hash of each value's index, so that no mask need be kept.

    The hash is MurmurHash3's finalizer, with a 32-bit `start` and `key` mixed in.
    """
    least, scale = uint32(rate * 2.0**32), float32(1 / (1 - rate))
    for index in range(len(values)):
        bits = uint32(uint32(index + start) * uint32(0x9E3779B1)) ^ uint32(key)
        bits = uint32(uint32(bits ^ (bits >> uint32(16))) * uint32(0x85EBCA6B))
        bits = uint32(uint32(bits ^ (bits >> uint32(13))) * uint32(0xC2B2AE35))
        result[index] = values[index] * (scale if bits >= least else float32(0))


@compiled
def add_bias(rows: Floats, bias: Floats) -> None:
    for row in range(len(rows)):
        for column in range(len(bias)):
            rows[row, column] += bias[column]


@compiled
def add_columns(rows: Floats, sums: Floats) -> None:
    for row in range(len(rows)):
        for column in range(len(sums)):
            sums[column] += rows[row, column]


@compiled
def through_tanh(gradients: Floats, outputs: Floats) -> None:
    for row in range(outputs.shape[0]):
        for column in range(outputs.shape[1]):
            gradients[row, column] *= float32(1) - outputs[row, column] * outputs[row, column]


@compiled
def max_pool(tokens: Floats, rows: Integers, pooled: Floats, winners: NDArray[int32]) -> None:
    """Raises each row of `pooled` to its tokens' values, and notes which token gave each."""
    for token in range(len(rows)):
        if rows[token] < len(pooled):  # Otherwise the slot is spare.
            values, largest, winner = tokens[token], pooled[rows[token]], winners[rows[token]]
            for column in range(len(values)):
                value, before = values[column], largest[column]
                wins = (value > before) | (value != value)
                largest[column] = value if wins else before
                winner[column] = int32(token) if wins else winner[column]


@compiled
def unpool(d_pooled: Floats, winners: NDArray[int32], d_tokens: Floats) -> None:
    for row in range(winners.shape[0]):
        for column in range(winners.shape[1]):
            d_tokens[winners[row, column], column] += d_pooled[row, column]


@compiled
def max_with_tags(
    logits: Floats, tags: Floats, column: int, rows: Integers, named: Integers
) -> None:
    """Raises `logits`, in place, to the tags of the tokens that name them."""
    for token in range(len(rows)):
        if rows[token] < len(logits):
            row, label, tag = rows[token], named[token, column], tags[token, column]
            if tag > logits[row, label] or tag != tag:
                logits[row, label] = tag


@compiled
def move_to_tags(
    d_logits: Floats,
    largest: Floats,
    tags: Floats,
    column: int,
    rows: Integers,
    named: Integers,
    d_tags: Floats,
) -> None:
    """Moves the gradient of each logit that a tag has raised to the first such tag."""
    for token in range(len(rows)):
        if rows[token] < len(largest):
            row, label = rows[token], named[token, column]
            if tags[token, column] == largest[row, label]:
                d_tags[token, column], d_logits[row, label] = d_logits[row, label], 0


@vectorized
def cross_entropy(
    logits: Floats, targets: Floats, weights: Floats, scale: float, d_logits: Floats
) -> float:
    """Returns the weighted sum of binary cross-entropies, and writes its gradient, both scaled.

    It has its own exp and log1p, good to float32's precision, since libm's are not vectorized.
    """
    total, factor = float32(0), float32(scale)
    zero, one = float32(0), float32(1)
    for index in range(len(logits)):
        logit, target, weight = logits[index], targets[index], weights[index] * factor
        # exp(-|logit|) is 2^-whole * exp(rest). The bound keeps gradients from being subnormal.
        size = abs(logit) if abs(logit) < float32(40) else float32(40)
        whole = int32(size * float32(1.44269504) + float32(0.5))
        rest = float32(whole) * float32(0.69314718) - size
        odds = float32(1 / 720)
        for term in 1 / 120, 1 / 24, 1 / 6, 1 / 2, 1.0, 1.0:
            odds = odds * rest + float32(term)
        odds *= int32((127 - whole) << 23).view(float32)
        # log1p(odds) is 2 * atanh(ratio).
        ratio, series = odds / (float32(2) + odds), float32(2 / 13)
        for term in 2 / 11, 2 / 9, 2 / 7, 2 / 5, 2 / 3, 2.0:
            series = series * (ratio * ratio) + float32(term)
        is_positive = one if logit > zero else zero
        total += weight * (logit * (is_positive - target) + series * ratio)
        probability = (one if logit > zero else odds) / (one + odds)
        d_logits[index] = weight * (probability - target)
    return float(total)
