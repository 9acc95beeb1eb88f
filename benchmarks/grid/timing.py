"""Times a call on cores that no other runtime is using."""

import time
from collections.abc import Callable

# In seconds.
WARM_UP = 0.02
SHORTEST, LONGEST = 0.04, 0.5  # Between these, sampling ends at the third call.
NAP, MOST_NAPS = 0.01, 100


def seconds(call: Callable[[], object]) -> float:
    """The time of a call, after a warm-up."""
    start = time.perf_counter()
    while time.perf_counter() - start < WARM_UP:
        call()
    return sampled(call)


def sampled(call: Callable[[], object]) -> float:
    """The lower quartile of some calls' times, since other processes only ever add to them."""
    times: list[float] = []
    spent = 0.0
    while spent < (SHORTEST if len(times) >= 3 else LONGEST):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
        spent += times[-1]
    return sorted(times)[len(times) // 4]


def wait_for_idle_threads() -> None:
    """Each runtime's threads spin for a while after their work, and would slow the next side."""
    for _ in range(MOST_NAPS):
        start = time.process_time()
        time.sleep(NAP)
        if time.process_time() - start < NAP / 10:
            return
