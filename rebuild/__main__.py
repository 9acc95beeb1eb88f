"""Rebuild the bundled tagger, and then the flow model, from the public data."""

import argparse
from pathlib import Path

from pyrecipe.actions.model.loading import BUNDLED
from pyrecipe.actions.model.reader import Reader
from pyrecipe.actions.tracking.flow_model import BUNDLED as BUNDLED_FLOW
from pyrecipe.errors import InputError
from rebuild import student
from rebuild.flow.build import build as build_flow
from rebuild.tagger import rebuild_tagger


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m rebuild", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="the folder of public data that docs/accuracy.md describes")
    add("--out", type=Path, default=BUNDLED, help="default: the package's own folder")
    add("--cache", type=Path, default=Path("build"), help="for the teacher and its outputs")
    add("--bfloat16", action="store_true", help="for the teacher; faster with AVX512-BF16 or AMX")
    arguments = parser.parse_args()
    try:
        model = rebuild_tagger(arguments.data, arguments.cache, bfloat16=arguments.bfloat16)
        student.write(model, arguments.out)
        flow = BUNDLED_FLOW if arguments.out == BUNDLED else arguments.out / BUNDLED_FLOW.name
        build_flow(arguments.data, Reader(arguments.out), flow)
    except InputError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
