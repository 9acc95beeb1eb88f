"""gpu_check's limits, retries and reuse of a build, with stand-in commands."""

import json
import re
import subprocess
import sys
import time

import pytest

from benchmarks.gpu import check, exclusion, processes, stages
from benchmarks.gpu.processes import FAILED, GRACE_SECONDS, OK, OUT_OF_TIME, ROOT
from benchmarks.gpu.stages import Stage
from pyrecipe.ops.cuda import launch, rule

GROUPS = stages.groups(ROOT / "build")
PASS = "echo 1 passed"
WITHOUT = f'"${exclusion.VARIABLE}"'


def shell(name, script, **options):
    return Stage(name, 10, ["sh", "-c", script], **options)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs gpu_check on some stages. Returns its status, and its summary's lines without times."""
    monkeypatch.setattr(check, "MODULES", tmp_path / "modules")
    monkeypatch.setattr(stages, "DESCRIBE_GPU", ["true"])
    monkeypatch.setattr(stages, "build_command", lambda: ["mkdir", "-p", tmp_path / "modules"])

    def run(*group, faulty=()):
        paths = [shell(path, "false" if path in faulty else PASS) for path in stages.PATHS]
        monkeypatch.setattr(stages, "path_stages", lambda: paths)
        monkeypatch.setattr(stages, "groups", lambda _: {"headline": list(group)})
        status = check.main(["--out", str(tmp_path / "out")])
        assert (tmp_path / "out/gpu_check.log").exists()
        lines = re.findall(r"^(\S+) +([a-zA-Z ]+?) +\d+ s  (.*)", capsys.readouterr().out, re.M)
        return status, lines

    return run


@pytest.mark.parametrize("name", GROUPS)
def test_each_group_fits_by_its_own_limits(name):
    seconds = stages.BUILD_SECONDS + stages.PATHS_SECONDS + sum(s.seconds for s in GROUPS[name])
    assert seconds <= check.GROUP_SECONDS
    whole = seconds + stages.REPORT_SECONDS + GRACE_SECONDS
    assert whole <= 60 * (3 if name == "headline" else 8)


def test_names_are_distinct_and_choose_groups_or_stages():
    names = [*GROUPS, *(stage.name for group in GROUPS.values() for stage in group)]
    assert len(set(names)) == len(names)
    assert stages.PATHS == rule.KERNEL_PATHS
    loose, group = check.chosen_groups(["epoch", "sweep", "graphs"], GROUPS)
    assert ([stage.name for stage in loose], group) == (["epoch", "graphs"], GROUPS["sweep"])


def test_a_build_is_reused_until_its_sources_change(run, monkeypatch):
    def builds():
        status, lines = run(shell("work", PASS))
        assert status == 0
        return "build" in [name for name, *_ in lines]

    assert [builds(), builds()] == [True, False]
    monkeypatch.setenv("CUDAARCHS", "75")
    assert builds()


def test_nothing_runs_after_a_failed_build(run, monkeypatch):
    monkeypatch.setattr(stages, "build_command", lambda: ["no-such-program"])
    status, lines = run(shell("work", PASS))
    assert (status, lines[-1][:2]) == (1, ("build", FAILED))


def test_stages_do_without_a_path_that_failed(run):
    status, lines = run(shell("work", f"echo 1 passed {WITHOUT}"), faulty=["persistent"])
    assert (status, lines[-1]) == (1, ("work", OK, "without persistent: 1 passed persistent"))


@pytest.mark.parametrize(("faulty", "failures"), [([], 2), (["block"], 1)])
def test_a_failed_stage_is_tried_on_the_next_path_after_the_others(run, faulty, failures):
    script = f"test {WITHOUT} = 'block persistent' && {PASS}"
    first, second = shell("a", script, attempts=stages.EACH_PATH), shell("b", "echo 1 skipped")
    status, lines = run(first, second, faulty=faulty)
    retries = [("a", FAILED)] * (failures - 1) + [("a", OK)]
    assert [line[:2] for line in lines[5:]] == [("a", FAILED), ("b", check.NOT_SHOWN), *retries]
    assert status == 1


def test_commands_are_interrupted_and_then_killed(monkeypatch):
    monkeypatch.setattr(processes, "GRACE_SECONDS", 1)
    scripts = "trap 'echo cut; exit 0' INT; sleep 60", "trap '' INT; sleep 60", "exit 3"
    commands = [["sh", "-c", script] for script in scripts]
    ended = processes.run(commands, {}, time.monotonic() + 1)
    assert ended == [(OK, "cut\n"), (OUT_OF_TIME, ""), (FAILED, "")]
    assert processes.run([["true"]], {}, 0) == [(OUT_OF_TIME, "not started\n")]


def test_an_excluded_path_has_no_plan(monkeypatch):
    monkeypatch.setattr(launch, "plan", lambda device, path, *shape: path)
    monkeypatch.setenv(exclusion.VARIABLE, "block")
    exclusion.exclude(["general"])
    assert [launch.plan(None, path, 8) for path in stages.PATHS] == [None, "persistent", None]


# Each command in turn collects its tests, as if on a GPU, and with only what --help asks for.
COLLECT = """
import json, sys, pytest, torch
sys.modules.update(dict.fromkeys(["rapidfuzz", "openvino", "unified_planning"]))
real, torch.cuda.set_device = torch.cuda.is_available, lambda _: None

class AsIfOnGpu:
    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self):
        torch.cuda.is_available = lambda: True

    def pytest_sessionstart(self):
        torch.cuda.is_available = real

for arguments in json.loads(sys.argv[1]):
    assert pytest.main([*arguments, "--collect-only", "-qq"], [AsIfOnGpu()]) == 0, arguments
"""


@pytest.mark.slow
def test_every_stage_selects_some_tests(tmp_path):
    every = [*stages.path_stages(), *(s for g in stages.groups(tmp_path).values() for s in g)]
    commands = [s.command[s.command.index("pytest") + 1 :] for s in every if "pytest" in s.command]
    command = [sys.executable, "-c", COLLECT, json.dumps(commands)]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr
