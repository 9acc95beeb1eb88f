"""Builds, tests and times the CUDA kernels on this machine's GPU, with no network and no data.

It needs nvcc, CMake, a CUDA build of torch, pyrecipe's dependencies, pybind11, pytest,
pytest-benchmark and hypothesis. It installs nothing. Each group ends within 8 minutes. It first
builds, unless that is done, and tests each path; its stages then do without the paths that failed.
"""

import argparse
import hashlib
import os
import re
import shlex
import shutil
import sys
import time
from collections import deque
from pathlib import Path

from benchmarks.gpu import exclusion, processes, stages
from benchmarks.gpu.processes import FAILED, GRACE_SECONDS, OK, ROOT
from benchmarks.gpu.stages import BUILD_SECONDS, MODULES, PATHS_SECONDS, REPORT_SECONDS, Stage

# For all but the report, which like the last stage may need its grace.
GROUP_SECONDS = 8 * 60 - REPORT_SECONDS - 2 * (GRACE_SECONDS + 1)
NOT_SHOWN = "NOT SHOWN"


class Check:
    """Runs groups of stages, with their results in `folder` and a copy of those in `out`."""

    def __init__(self, folder: Path, out: Path | None = None) -> None:
        self.folder, self.out = folder, out
        self.summary: list[str] = []
        self.passed = True
        folder.mkdir(parents=True, exist_ok=True)

    def run_group(self, group: list[Stage]) -> None:
        start = time.monotonic()
        end = start + GROUP_SECONDS
        if not self._build(end):
            return
        # Time that a stage does not use goes to the next, and none loses any to a slow one.
        due = max(start + BUILD_SECONDS, time.monotonic()) + PATHS_SECONDS
        paths = stages.path_stages()
        outcomes = self.run(paths, min(due, end))
        failed = {path.name for path, outcome in zip(paths, outcomes, strict=True) if outcome != OK}
        queue = deque(group)
        while queue:
            stage = queue.popleft()
            due = max(due, time.monotonic()) + stage.seconds
            without = failed.union(stage.attempts[0])
            (outcome,) = self.run([stage], min(due, end), without)
            # A retry waits its turn, so that it takes no time from a first attempt.
            later = tuple(a for a in stage.attempts[1:] if not a or not without.issuperset(a))
            if outcome != OK and later and time.monotonic() < end:
                queue.append(stage._replace(attempts=later))

    def run(self, together: list[Stage], deadline: float, without=frozenset()) -> list[str]:
        """Runs stages side by side, logs them, and returns their outcomes."""
        start = time.monotonic()
        print(", ".join(stage.name for stage in together), "...", file=sys.stderr, flush=True)
        search = [str(ROOT), str(MODULES), os.environ.get("PYTHONPATH", "")]
        environment = {"PYTHONPATH": os.pathsep.join(search), "PYTHONUNBUFFERED": "1"}
        environment |= {"COLUMNS": "200", exclusion.VARIABLE: " ".join(sorted(without))}
        environment |= dict(pair for stage in together for pair in stage.environment)
        ended = processes.run([stage.command for stage in together], environment, deadline)
        outcomes = []
        for stage, (outcome, output) in zip(together, ended, strict=True):
            outcomes.append(
                NOT_SHOWN if outcome == OK and not re.search(stage.proof, output) else outcome
            )
            note = f"without {', '.join(sorted(without))}: " if without else ""
            note += output.strip().rpartition("\n")[2].strip("= ")[:110]
            line = f"{stage.name:<15}{outcomes[-1]:<12}{time.monotonic() - start:4.0f} s  {note}"
            self.summary.append(line)
            with (self.folder / "gpu_check.log").open("a", encoding="utf-8") as log:
                print(f"$ {shlex.join(map(str, stage.command))}\n{output}{line}\n", file=log)
            if outcome == FAILED:
                print(output[-1500:], file=sys.stderr, flush=True)
        self.passed &= set(outcomes) == {OK}
        if self.out:
            shutil.copytree(self.folder, self.out, dirs_exist_ok=True)
        return outcomes

    def _build(self, deadline: float) -> bool:
        """Nothing runs without the build, so it may take the whole group's time."""
        # Loading torch and cuDNN meanwhile spares the first test a cold disk.
        together = [Stage("gpu", 0, stages.DESCRIBE_GPU, proof="")]
        # By contents, since copying a checkout changes the times that CMake goes by.
        stamp, sources = MODULES / "sources.sha256", digest("CMakeLists.txt", "csrc/**/*")
        if not stamp.exists() or stamp.read_text() != sources:
            stamp.unlink(missing_ok=True)
            together.append(Stage("build", 0, stages.build_command(), proof=""))
        has_gpu, *built = (outcome == OK for outcome in self.run(together, deadline))
        if built == [True]:
            stamp.write_text(sources)
        return has_gpu and all(built)


def digest(*patterns: str) -> str:
    """Returns a hash of these files of the checkout, and of what they are built for."""
    found = hashlib.sha256(f"{sys.version} {os.environ.get('CUDAARCHS')}".encode())
    for path in sorted(path for pattern in patterns for path in ROOT.glob(pattern)):
        if path.is_file():
            found.update(path.name.encode() + path.read_bytes())
    return found.hexdigest()


def chosen_groups(names: list[str], groups: dict[str, list[Stage]]) -> list[list[Stage]]:
    """Returns the named groups, after one made of the stages that are named by themselves."""
    single = {stage.name: stage for group in groups.values() for stage in group}
    loose = [single[name] for name in names if name not in groups]
    return [loose] * bool(loose) + [groups[name] for name in names if name in groups]


def main(arguments: list[str] | None = None) -> int:
    # Figures add up from run to run, for as long as the code stays the same.
    version = digest("csrc/**/*", "pyrecipe/**/*.py", "benchmarks/**/*.py")
    folder = MODULES.parent / f"results-{version[:8]}"
    groups = stages.groups(folder)
    names = {name: [stage.name for stage in group] for name, group in groups.items()}
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="\n".join(f"{name}: {', '.join(own)}" for name, own in names.items()),
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument(
        "--stages",
        nargs="+",
        default=["headline"],
        choices=[*names, *(name for own in names.values() for name in own)],
        metavar="NAME",
        help="groups or single stages, from the list below (default: headline)",
    )
    parser.add_argument("--out", type=Path, help="a folder that gets a copy of the results")
    options = parser.parse_args(arguments)
    check = Check(folder, options.out)
    for group in chosen_groups(options.stages, groups):
        check.run_group(group)
        if any(folder.glob("*.jsonl")):
            check.run([stages.report_stage(folder)], time.monotonic() + REPORT_SECONDS)
    if (report := folder / "report.md").exists():
        print(report.read_text("utf-8").partition("\n## Where")[0])
    print(*check.summary, f"The log and the results are in {options.out or folder}", sep="\n")
    return 0 if check.passed else 1
