"""The suite's options, its timer, and the report that ends a run."""

from collections.abc import Callable
from pathlib import Path

import pytest
import torch

from benchmarks import report
from benchmarks.results import Entry, Result, Run

RESULTS = pytest.StashKey[list[Result]]()
Timer = Callable[..., None]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pyrecipe")
    group.addoption("--device", type=torch.device, default="cpu", help="cpu or cuda")
    group.addoption("--corpus", type=Path, help="recipes or sentences to time, not drawn ones")
    group.addoption("--report", type=Path, default="build/benchmarks", help="folder for results")


def pytest_configure(config: pytest.Config) -> None:
    config.stash[RESULTS] = []


@pytest.fixture
def device(pytestconfig: pytest.Config) -> torch.device:
    return pytestconfig.getoption("--device")


@pytest.fixture
def corpus(pytestconfig: pytest.Config) -> Path | None:
    return pytestconfig.getoption("--corpus")


@pytest.fixture
def record(pytestconfig: pytest.Config) -> Callable[[Result], None]:
    return pytestconfig.stash[RESULTS].append


@pytest.fixture
def timer(benchmark, record: Callable[[Result], None], device: torch.device) -> Timer:
    def time_calls(entry: Entry, work: Callable[[], object], calls: int, flops: float = 0) -> None:
        """Record the median time of a call. `work` makes `calls` of them, of `flops` each."""

        def finished() -> None:
            work()
            if device.type == "cuda":
                torch.cuda.synchronize(device)

        benchmark.group = f"{entry.work}, {entry.case}"
        benchmark.pedantic(finished, rounds=5, warmup_rounds=1)
        record(Result(entry, benchmark.stats["median"] / calls, "s", flops))

    return time_calls


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter, config: pytest.Config) -> None:
    if not config.stash[RESULTS]:
        return
    run = Run.describe(config.stash[RESULTS], *map(config.getoption, ("--device", "--corpus")))
    folder = config.getoption("--report")
    terminalreporter.section("pyrecipe beside its peers")
    terminalreporter.write_line(report.markdown(run))
    terminalreporter.write_line(f"Written to {report.write(run, folder)}")
