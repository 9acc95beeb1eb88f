"""Computes the teacher's logits and the sentence embeddings, and caches them: they are slow."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from pyrecipe.text import Sentence
from rebuild.state_teacher import embed
from rebuild.teacher import Teacher, roles_of


class TeacherOutputs(NamedTuple):
    roles: Sequence[str]
    logits: Mapping[str, NDArray[np.float32]]  # by text
    embeddings: Mapping[str, NDArray[np.float32]]


def run_teachers(
    labelled: Sequence[Sentence], others: Sequence[Sentence], cache: Path, *, bfloat16: bool
) -> TeacherOutputs:
    """Fine-tunes the teacher on `labelled`, and runs the encoders on those and the `others`."""
    texts = list(dict.fromkeys(sentence.text for sentence in (*labelled, *others)))
    roles, path = roles_of(labelled), cache / "teacher_outputs.npz"
    joined = np.frombuffer("\0".join(texts).encode(), np.uint8)
    if not (path.exists() and np.array_equal(np.load(path)["texts"], joined)):
        cache.mkdir(parents=True, exist_ok=True)
        torch.manual_seed(0)
        teacher = Teacher(roles, bfloat16=bfloat16)
        teacher.fit(labelled)
        logits = teacher.read(texts)
        np.savez(
            path,
            texts=joined,
            logits=np.concatenate(logits),
            ends=np.cumsum([len(each) for each in logits]),
            embeddings=embed(texts, bfloat16=bfloat16),
        )
    cached = np.load(path)
    logits = np.split(cached["logits"], cached["ends"][:-1])
    return TeacherOutputs(
        roles,
        dict(zip(texts, logits, strict=True)),
        dict(zip(texts, cached["embeddings"], strict=True)),
    )
