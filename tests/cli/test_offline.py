"""No command touches the network."""

import json
import subprocess
import sys

from tests.cli.test_commands import SENTENCES, SMALL

# Python announces each new socket and each look-up of a name, whichever library asks for it.
SCRIPT = """
import json, sys
events = []
sys.addaudithook(lambda event, _: event.startswith("socket.") and events.append(event))
from pyrecipe.cli import main
statuses = [main(command) for command in json.loads(sys.argv[1])]
found = list(events)
import socket
socket.socket().close()
with open("report.json", "w") as file:
    json.dump({"statuses": statuses, "events": found, "control": events[len(found):]}, file)
"""


def test_no_command_makes_a_socket_or_looks_up_a_name(tmp_path):
    page = '<link rel="stylesheet" href="a.css"><script type="application/ld+json">{}</script>'
    recipe = {"@context": "https://schema.org", "@type": "Recipe", "recipeInstructions": "Stir."}
    (tmp_path / "page.html").write_text(page.format(json.dumps(recipe)))
    commands = [
        ["train", SENTENCES, "--out", "model", *SMALL, "--epochs", "1"],
        ["predict", "page.html", "--format", "html"],
        ["evaluate", SENTENCES, "--model", "model"],
        ["export", "--model", "model", "--onnx", "model.onnx"],
        ["doctor"],
        ["ground", "run", "--room", "kitchen", "--text", "Open the fridge."],
    ]
    command = [sys.executable, "-c", SCRIPT, json.dumps(commands)]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    report = json.loads((tmp_path / "report.json").read_text())
    assert report == {"statuses": [0] * len(commands), "events": [], "control": ["socket.__new__"]}
