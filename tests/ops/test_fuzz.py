"""Any arguments give a result or an exception. tests/csrc runs this under the sanitizers."""

import faulthandler
import os
import sys
from collections import Counter

import pytest
import torch

from pyrecipe.runtime.build import cpu_build
from tests.ops.fuzz import TARGETS, run_case

CASES = int(os.environ.get("PYRECIPE_FUZZ_CASES", "400"))
SECONDS_OF_A_HANG = 300


@pytest.mark.filterwarnings("ignore")
def test_no_arguments_crash_or_hang():
    counts, threads = Counter(), torch.get_num_threads()
    try:
        for number in range(CASES):
            seed = f"{cpu_build().instruction_set} {number}"
            print(f"run_case({seed!r})", file=sys.__stderr__)  # A crash leaves no other trace.
            faulthandler.dump_traceback_later(SECONDS_OF_A_HANG, exit=True, file=sys.__stderr__)
            counts[run_case(seed)] += 1
    finally:
        faulthandler.cancel_dump_traceback_later()
        torch.set_num_threads(threads)
    for target in TARGETS:
        assert counts[target.__name__, "valid"] > 0
        assert counts[target.__name__, "refused"] > 0
