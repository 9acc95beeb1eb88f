"""How many saved recipe pages are read right, with their schema.org data and without it.

A page is right if it gives one recipe that has 97% of the expected steps' words, and at most 3% of
other words. Headings among the expected steps may be left out. A third of the sites are set aside
by a hash of their name, and are scored only on request, so that nothing is tuned on them.
"""

import argparse
import hashlib
import json
import re
import tarfile
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pyrecipe.errors import InputError
from pyrecipe.text import read

TOLERANCE = 0.03
MARKUP = re.compile(rb"ld(?:\+|&#x2b;|&#43;)json|item(?:prop|scope|type)|typeof", re.IGNORECASE)


class Score(NamedTuple):
    recipes: int
    missing: float  # of the expected words
    other: float  # of the words that were read
    is_reported: bool  # by an error or a doubt
    seconds: float

    @property
    def is_right(self) -> bool:
        return self.recipes == 1 and max(self.missing, self.other) <= TOLERANCE


def is_set_aside(name: str) -> bool:
    site = name.rpartition("-")[0]
    return hashlib.sha256(site.encode()).digest()[0] % 3 == 0


def pages(archive: Path, aside: bool) -> Iterator[tuple[str, bytes, list[str]]]:
    """Yields each page's name, its content and its expected steps."""
    with tarfile.open(archive) as tar:
        files = {
            Path(member.name).name: file.read()
            for member in tar
            if is_set_aside(Path(member.name).name) == aside and (file := tar.extractfile(member))
        }
    for name, content in files.items():
        if name.endswith(".html"):
            yield name, content, json.loads(files[name.removesuffix("html") + "json"])["steps"]


def words(steps: list[str]) -> Counter[str]:
    return Counter(re.findall(r"[^\W\d_]+", " ".join(steps).lower()))


def score(path: Path, expected: list[str]) -> Score:
    start = time.process_time()
    with warnings.catch_warnings(record=True, action="always") as doubts:
        try:
            recipes = read(path)
        except InputError:
            recipes = []
    seconds = time.process_time() - start
    found = words([step for recipe in recipes for step in recipe.steps])
    needed = words([step for step in expected if len(step.split()) > 7 or step.endswith(".")])
    missing = (needed - found).total() / max(needed.total(), 1)
    other = (found - words(expected)).total() / max(found.total(), 1)
    return Score(len(recipes), missing, other, bool(doubts) or not recipes, seconds)


def report(label: str, scores: list[Score]) -> None:
    right = [each for each in scores if each.is_right]
    silent = sum(each.missing >= 0.2 and not each.is_reported for each in scores)
    print(
        f"{label}: {len(right)} of {len(scores)} right ({len(right) / len(scores):.1%}); "
        f"{silent} lose a fifth of their steps in silence; "
        f"{sum(each.is_reported for each in right)} are right but doubted; "
        f"{1000 * sum(each.seconds for each in scores) / len(scores):.1f} ms a page"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path, help="saved-pages.tar.xz")
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--set-aside", action="store_true", help="score the sites set aside")
    group.add_argument("--list", action="store_true", help="name the wrong and the doubted pages")
    arguments = parser.parse_args()

    saved = list(pages(arguments.archive, arguments.set_aside))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "page.html")
        for label, is_bare in ("as saved", False), ("without schema.org data", True):
            scores = []
            for name, content, expected in saved:
                path.write_bytes(MARKUP.sub(b"x", content) if is_bare else content)
                scores.append(each := score(path, expected))
                if arguments.list and (each.is_reported or not each.is_right):
                    print(
                        f"  {name}: {each.recipes} recipes, {each.missing:.0%} missing, "
                        f"{each.other:.0%} other{', reported' * each.is_reported}"
                    )
            report(label, scores)


if __name__ == "__main__":
    main()
