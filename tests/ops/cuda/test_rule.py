"""The ranking of a GPU's paths, from the shapes alone."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pyrecipe.ops.cuda.rule import Call, Fit, rank_paths

RESIDENT = Fit(weights_on_chip=True, rounds=1)
SMALL = {"block": RESIDENT, "persistent": RESIDENT, "general": Fit(False, 1)}
LARGE = {"persistent": RESIDENT, "general": Fit(False, 1)}
DENSE = Call("float16", 800, 8, 50, 1, suits_cudnn=True)


@pytest.mark.parametrize(
    ("changes", "fits", "capability", "first"),
    [
        ({}, LARGE, 90, "persistent"),
        ({"format": "tf32"}, LARGE, 90, "persistent"),
        ({"batch": 64}, LARGE, 90, "cudnn"),
        ({"steps": 4}, LARGE, 90, "cudnn"),
        ({}, LARGE | {"persistent": Fit(False, 1)}, 90, "cudnn"),
        ({}, {"general": Fit(False, 1)}, 90, "cudnn"),
        ({}, {}, 90, "cudnn"),
        # With no tensor cores.
        ({"format": "float32"}, LARGE, 90, "cudnn"),
        ({"format": "bfloat16"}, LARGE, 75, "cudnn"),
        ({}, LARGE, 75, "persistent"),
        # cuDNN has a persistent kernel of its own for small layers, but not for packed input.
        ({"hidden": 64}, SMALL, 90, "cudnn"),
        ({"hidden": 64, "is_packed": True, "batch": 256}, SMALL, 90, "block"),
        ({"hidden": 160}, SMALL, 90, "block"),
        ({"hidden": 160, "needs_grad": False}, SMALL, 90, "cudnn"),
        # Input that cuDNN cannot take.
        ({"suits_cudnn": False, "hidden": 64, "steps": 1}, SMALL, 90, "block"),
        (
            {"suits_cudnn": False, "batch": 64},
            LARGE | {"persistent": Fit(True, 2)},
            90,
            "persistent",
        ),
        ({"suits_cudnn": False, "batch": 256}, LARGE | {"persistent": Fit(True, 8)}, 90, "general"),
    ],
)
def test_the_first_choice(changes, fits, capability, first):
    assert rank_paths(DENSE._replace(**changes), capability, fits)[0] == first


@settings(derandomize=True)
@given(
    st.builds(
        Call,
        st.sampled_from(["float32", "tf32", "float16", "bfloat16"]),
        *[st.integers(1, 2000)] * 3,
        st.integers(1, 2),
        *[st.booleans()] * 4,
    ),
    st.sampled_from([75, 80, 90, 120]),
    st.dictionaries(st.sampled_from(list(SMALL)), st.builds(Fit, st.booleans(), st.integers(1, 9))),
)
def test_each_path_that_can_run_is_ranked_once_and_cudnn_beats_the_general(call, capability, fits):
    ranked = rank_paths(call, capability, fits)
    assert sorted(ranked) == sorted([*fits, *["cudnn"] * call.suits_cudnn])
    assert not (call.suits_cudnn and ranked[0] == "general")
