"""The folders that tests read."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
PUBLIC_DATA = ROOT.parent / "shared" / "data"  # Tests that need it skip where it is absent.
