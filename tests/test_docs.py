"""The docs' `python` and `console` examples run, and their links lead somewhere.

Output inside a `console` block must be what its commands print, with `...` for omitted lines.
Output that depends on the machine goes in a plain block.
"""

import re
import shlex
import subprocess
import sys

import pytest

from pyrecipe.nn import Acceleration
from tests.paths import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)
SHELL = f'set -eo pipefail; pyrecipe() {{ {shlex.quote(sys.executable)} -m pyrecipe "$@"; }}\n'


def name(page):
    return page.name


@pytest.fixture
def undoing_accelerations(monkeypatch, request):
    start = Acceleration.__init__

    def start_for_this_test(self):
        start(self)
        request.addfinalizer(self.undo)

    monkeypatch.setattr(Acceleration, "__init__", start_for_this_test)


@pytest.mark.usefixtures("undoing_accelerations")
@pytest.mark.parametrize("page", [p for p in PAGES if EXAMPLE.search(p.read_text())], ids=name)
def test_the_examples_run_in_order(page, tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    names = {}
    for language, code in EXAMPLE.findall(page.read_text()):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        commands = COMMAND.findall(code)
        script = SHELL + "\n".join(commands)
        result = subprocess.run(["bash", "-c", script], capture_output=True, encoding="utf-8")
        assert commands
        assert result.returncode == 0, result.stderr
        printed = re.sub(r" +$", "", result.stdout, flags=re.MULTILINE)
        for excerpt in COMMAND.sub("...\n", code).split("...\n"):
            assert excerpt in printed


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    broken = []
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert broken == []
