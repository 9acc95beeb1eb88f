"""Train the flow model alone, on the phrases that the bundled model finds."""

import argparse
from pathlib import Path

from pyrecipe.actions.model.reader import Reader
from pyrecipe.actions.tracking.flow_model import BUNDLED
from rebuild.flow.build import build


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m rebuild.flow", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="the folder of public data that docs/accuracy.md describes")
    add("--out", type=Path, default=BUNDLED, help="default: the package's own file")
    arguments = parser.parse_args()
    build(arguments.data, Reader(), arguments.out)


if __name__ == "__main__":
    main()
