"""Writes a trained model for ONNX Runtime: the network, and beside it the words and labels."""

import json
import os
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

from pyrecipe.actions.data.batch import Corpus
from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.data.tensors import encode_corpus
from pyrecipe.actions.model.export.vocabulary import DIGEST_KEY, VOCABULARY, digest, number_tokens
from pyrecipe.actions.model.recipe_model import RecipeModel
from pyrecipe.actions.runtime import torch_defaults
from pyrecipe.errors import InputError, PyrecipeError
from pyrecipe.storage import PathName, staged

_MOST_BYTES = 2_000_000_000  # Of weights: a protocol buffer ends at 2 GiB.


def export_onnx(
    model: RecipeModel, path: PathName, *, overwrite: bool = False
) -> tuple[Path, Path]:
    """Writes the network to `path` and the rest to `path` + ".json", and returns both paths.

    docs/export.md describes the files. Existing ones stay unless `overwrite`.
    """
    if not all(map(find_spec, ("onnx", "onnxscript"))):
        raise PyrecipeError("export needs two more packages: pip install onnx onnxscript")
    from pyrecipe.actions.model.export.graph import to_onnx

    if not os.fspath(path):
        raise InputError("the name of the ONNX file is empty")
    network, vocabulary = Path(path), Path(f"{os.fspath(path)}.json")
    for file in network, vocabulary:
        if file.is_dir() or os.fspath(path).endswith(os.sep):
            raise InputError(f"{file}: is a folder, and an export needs a file's name")
        if os.path.lexists(file) and not overwrite:
            raise InputError(f"{file}: exists; --overwrite (overwrite=True) replaces it")
    if vocabulary.exists():  # The user did not name this file, so it must be an earlier export's.
        VOCABULARY.parse(vocabulary.read_bytes(), vocabulary)
    if (size := 4 * sum(weight.numel() for weight in model.parameters())) > _MOST_BYTES:
        raise InputError(f"{network}: an ONNX file holds 2 GB, and the model has {size / 1e9:.1f}")

    encoding = model.encoding
    with torch_defaults():
        tables, tokens = _inputs(encoding)
        graph = to_onnx(model.network, tokens)
    document = VOCABULARY.header() | {
        "threshold": model.settings.threshold,
        "entities": encoding.entities,
        "entities_overlap": encoding.entities_overlap,
        **tables,
        "model": model.describe(),
    }
    graph.metadata_props.add(key=DIGEST_KEY, value=digest(document))
    _write({network: graph.SerializeToString(), vocabulary: json.dumps(document).encode()})
    return network, vocabulary


def _inputs(encoding: Encoding) -> tuple[dict[str, object], Corpus | None]:
    """Returns the vocabulary's tables, and a token for each id, if a token has just one."""
    if encoding.entities_only:
        return {
            "features": {name: encoding.inputs.id(name) for name in encoding.inputs.names}
        }, None
    numbering = number_tokens(encoding)
    tables: dict[str, object] = {
        "labels": {kind: labels.names for kind, labels in encoding.labels.items()},
        "open_actions": encoding.open_actions,
        "roles": encoding.roles,
        "changes": encoding.changes,
        "spelling": encoding.spelling,
    }
    return tables | numbering.tables, encode_corpus([numbering.tokens], encoding)


def _write(contents: dict[Path, bytes]) -> None:
    """Writes the files, and renames none into place until all are whole on the disk."""
    with ExitStack() as renames:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
            renames.enter_context(staged(path, content, partial))
