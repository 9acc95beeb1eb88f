"""The suite's options, its timer, and the report that ends a run."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import pytest
import torch

from benchmarks import report
from benchmarks.floors import finish, peak_bandwidth, peak_flops
from benchmarks.results import Result, Run
from benchmarks.variants import TF32, Variant, as_graph, tf32_matmul, variants


def raw_figures(config: pytest.Config) -> Path:
    return config.getoption("--report") / f"{config.getoption('--device').type}.jsonl"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pyrecipe")
    group.addoption("--device", type=torch.device, default="cpu", help="cpu or cuda")
    group.addoption("--corpus", type=Path, help="recipes or sentences to time, not drawn ones")
    group.addoption("--report", type=Path, default="build/benchmarks", help="folder for results")
    group.addoption("--append", action="store_true", help="add to the results in that folder")


def pytest_configure(config: pytest.Config) -> None:
    if not config.getoption("--append"):
        raw_figures(config).unlink(missing_ok=True)
    config.addinivalue_line("markers", "sides(options_by_side): run for each of their variants")
    device = config.getoption("--device")
    if device.type == "cuda":
        if not torch.cuda.is_available():
            raise pytest.UsageError("--device cuda: torch sees no GPU")
        torch.cuda.set_device(device.index or 0)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if marker := metafunc.definition.get_closest_marker("sides"):
        device = metafunc.config.getoption("--device")
        metafunc.parametrize("variant", variants(device, *marker.args, **marker.kwargs), ids=str)


@pytest.fixture
def device(pytestconfig: pytest.Config) -> torch.device:
    return pytestconfig.getoption("--device")


@pytest.fixture
def corpus(pytestconfig: pytest.Config) -> Path | None:
    return pytestconfig.getoption("--corpus")


@pytest.fixture
def record(pytestconfig: pytest.Config) -> Callable[[Result], None]:
    return lambda result: result.append_to(raw_figures(pytestconfig))


@pytest.fixture
def timer(
    benchmark, record, device: torch.device, variant: Variant
) -> Iterator[Callable[..., None]]:
    def time_calls(
        work: str,
        case: str,
        calls: Sequence[Callable[[], object]],
        flops: float = 0,
        traffic: float = 0,
    ) -> None:
        """Record the mean time of `calls`, as the median over rounds. The sizes are one call's."""
        ready = list(map(as_graph, calls)) if variant.graphed else list(calls)
        ready *= 10 if device.type == "cuda" else 1  # So that waiting for the GPU counts little.

        def one_round() -> None:
            for call in ready:
                call()
            finish(device)

        work = f"{work} ({variant.precision})"
        benchmark.group = f"{work}, {case}"
        benchmark.pedantic(one_round, rounds=5, warmup_rounds=1)
        floor = max(flops / peak_flops(device, variant.dtype), traffic / peak_bandwidth(device))
        seconds = benchmark.stats["median"] / len(ready)
        record(Result(work, case, variant.side, variant.name, seconds, "s", floor))

    with tf32_matmul(variant.precision == TF32):
        yield time_calls


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter, config: pytest.Config) -> None:
    if not raw_figures(config).exists():
        return
    results = Result.all_in(raw_figures(config))
    run = Run.describe(results, *map(config.getoption, ("--device", "--corpus")))
    folder = config.getoption("--report")
    terminalreporter.section("pyrecipe beside its peers")
    terminalreporter.write_line(report.markdown(run))
    terminalreporter.write_line(f"Written to {report.write(run, folder)}")
