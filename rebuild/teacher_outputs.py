"""Fine-tunes the teacher and runs it, and caches its weights and its logits: both are slow."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
from numpy.typing import NDArray

from pyrecipe.storage import staged
from pyrecipe.text import Sentence
from rebuild.markup import key
from rebuild.tags import roles_of
from rebuild.teacher import Teacher

Logits = dict[str, NDArray[np.float32]]  # [tokens, tags] for each text


def teacher_logits(
    lessons: Sequence[Sentence], texts: Sequence[str], cache: Path, *, bfloat16: bool
) -> Logits:
    """Returns the logits of a teacher that has learned `lessons`. Only new texts are read."""
    cache.mkdir(parents=True, exist_ok=True)
    weights, outputs = cache / "teacher.safetensors", cache / "teacher-logits.safetensors"
    if not weights.exists():
        outputs.unlink(missing_ok=True)
        torch.manual_seed(0)
        teacher = Teacher(roles_of(lessons), bfloat16=bfloat16)
        teacher.fit(lessons)
        _write(weights, safetensors.torch.save(teacher.state_dict()))
    keys = {text: key(text) for text in texts}
    logits = safetensors.numpy.load_file(outputs) if outputs.exists() else {}
    if new := [text for text in keys if keys[text] not in logits]:
        print(f"the teacher in {weights} reads {len(new):,} sentences", flush=True)
        teacher = Teacher(roles_of(lessons), bfloat16=bfloat16)
        teacher.load_state_dict(safetensors.torch.load_file(weights))
        teacher.encoder.to(torch.bfloat16 if bfloat16 else torch.float32)
        logits |= zip(map(keys.get, new), teacher.read(new), strict=True)
        _write(outputs, safetensors.numpy.save(logits))
    return {text: logits[keys[text]] for text in texts}


def _write(path: Path, content: bytes) -> None:
    """Leaves no half file for a later run to trust."""
    with staged(path, content, path.with_suffix(".partial")):
        pass
