"""Counts errors over label matrices, in numba."""

import math

import numpy as np
from numpy.typing import NDArray

from pyrecipe.actions.jit import compiled


@compiled
def tally(
    predicted: NDArray[np.bool_], given: NDArray[np.bool_]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Compares two [sentences, labels] matrices.

    Returns each label's (right, extra, missing) counts, and the numbers of sentences that are
    (exactly right, right but for at most one missing label).
    """
    labels = np.zeros((given.shape[1], 3), np.int64)
    sentences = np.zeros(2, np.int64)
    for row in range(given.shape[0]):
        extra = missing = 0
        for label in range(given.shape[1]):
            if predicted[row, label] and given[row, label]:
                labels[label, 0] += 1
            elif predicted[row, label]:
                labels[label, 1] += 1
                extra += 1
            elif given[row, label]:
                labels[label, 2] += 1
                missing += 1
        sentences[0] += extra == 0 and missing == 0
        sentences[1] += extra == 0 and missing <= 1
    return labels, sentences


@compiled
def total_error(
    probabilities: NDArray[np.float32], given: NDArray[np.bool_], judged: NDArray[np.bool_]
) -> float:
    """Sums the paper's Equation 4 over the sentences, each over its judged labels.

    With P = softmax(probabilities) and Q = softmax(given), the error is |H(P, Q) - H(Q, Q)|,
    or |sum (Q - P) log2 Q|. Since log Q = given - constant and both P and Q sum to 1, this is
    |Q's mass on the given labels - P's mass on them| / ln 2.
    """
    total = 0.0
    for row in range(given.shape[0]):
        p_all = p_given = q_all = q_given = 0.0
        for label in range(given.shape[1]):
            if judged[row, label]:
                p = math.exp(np.float64(probabilities[row, label]))
                p_all += p
                if given[row, label]:
                    p_given += p
                    q_given += math.e
                    q_all += math.e
                else:
                    q_all += 1.0
        if q_given > 0:
            total += abs(q_given / q_all - p_given / p_all)
    return total / math.log(2)
