"""Rebuild the bundled model from the public data."""

import argparse
from pathlib import Path

from pyrecipe.actions.model.loading import BUNDLED
from pyrecipe.errors import InputError
from rebuild import student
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
    except InputError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
