"""The flow model's arrays and kernels against the torch network that trains it."""

import numpy as np
import pytest
import torch

import pyrecipe
from pyrecipe.actions.tracking.flow_model import FlowModel, bundled_flow_model
from pyrecipe.runtime.build import cpu_build
from rebuild.flow import batches, export, labels
from rebuild.flow.network import FlowNetwork


@pytest.fixture(scope="module")
def batch():
    recipes = labels.written()[::40][:12]
    # One is long, so that far events are no candidates.
    steps = [step for recipe in recipes[:4] for step in recipe.steps]
    shifts = np.cumsum([0, *(len("\n".join(recipe.steps)) + 1 for recipe in recipes[:4])])
    own = zip(shifts, recipes[:4], strict=False)
    events = [labels.LabelledEvent(at + e.verb) for at, recipe in own for e in recipe.events]
    recipes.append(labels.LabelledRecipe((), steps, events))
    vocabulary = bundled_flow_model().vocabulary
    return batches.batch_of(recipes, [False] * len(recipes), pyrecipe.Reader(), vocabulary).input


@pytest.mark.parametrize("seed", range(3))
def test_the_kernels_give_the_reference_graph(batch, tmp_path, seed):
    torch.manual_seed(seed)
    words = [*bundled_flow_model().vocabulary]
    network = FlowNetwork(len(words)).eval().requires_grad_(False)
    for layer in network.pair, network.gates, network.output:
        layer.weight *= 4  # Every feature then counts.
    text = network.encode(batch)
    logits = network.score(text, network.decode(text))[1]
    network.output.bias -= torch.stack([logits[:, 0].quantile(0.88), logits[:, 1].quantile(0.2)])
    network.half().float()
    table = network.trait_table().half().float()
    network.trait_table = lambda: table
    export.write(network, words, tmp_path / "flow")

    tags, *found = FlowModel(tmp_path / "flow").run(batch)
    text = network.encode(batch)
    np.testing.assert_allclose(tags, text.tags, atol=1e-4)
    for lists, edges in zip(found, network.decode(text), strict=True):
        assert lists == [row.nonzero()[:, 0].tolist() for row in edges[text.is_real]]
    assert found[0] != found[1]
    assert {0, 1, 2} <= set(map(len, found[1]))


def test_the_kernels_refuse_arrays_that_disagree():
    kernels, floats, none = cpu_build().module, np.zeros((2, 4), np.float32), np.zeros(0, np.int64)
    with pytest.raises(ValueError, match="do not agree"):
        kernels.decode_flow(floats, floats, np.array([2]), none, none, none, none, floats)
    with pytest.raises(IndexError):
        kernels.max_by_group(floats, floats, np.array([0, 2]))


def test_ricoreca_s_conditions_and_joined_actions_become_edges():
    marked = (
        "[Heat |  | Heat | ACTION | ] [oil | oil | Heat | INGR | ]. "
        "[Fry |  | until | ACTION | Join = stir] and [stir |  | until | ACTION | Join = Fry] "
        "[kale | kale | Fry, stir | INGR | ] [until |  | until | UNTIL |  Dependency = Heat] soft. "
        "[Serve |  | Serve | ACTION |  Dependency = until]."
    )
    recipe = labels.ricoreca(marked)
    assert recipe.steps == ["Heat oil. Fry and stir kale until soft. Serve."]
    assert [event[:3] for event in recipe.events] == [
        (0, [], [(5, 8)]),
        (10, [0], [(23, 27)]),
        (18, [1], []),
        (40, [2], []),
    ]
