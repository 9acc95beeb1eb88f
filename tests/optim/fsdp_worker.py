"""Trains a model under FSDP2, and checks it against torch's functions on an unsharded copy."""

import copy
import os
from unittest import mock

import torch
from torch import distributed, nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import Replicate

from pyrecipe import ops, optim


def train(model, optimizer, clipping, steps):
    norms = []
    for step in steps:
        optimizer.zero_grad()
        inputs = torch.randn(4, 5, generator=torch.Generator().manual_seed(step))
        model(inputs).square().sum().backward()
        norms.append(clipping.clip_grad_norm_(model.parameters(), 0.5))
        clipping.clip_grad_value_(model.parameters(), 0.05)
        optimizer.step()
    return norms


def compare(mesh, **options):
    torch.manual_seed(0)
    # Seven rows are shared unevenly, and one leaves a process an empty shard.
    whole = nn.Sequential(nn.Linear(5, 7), nn.Tanh(), nn.Linear(7, 1))
    sharded = fully_shard(copy.deepcopy(whole), mesh=mesh)
    expected = train(whole, torch.optim.RMSprop(whole.parameters(), **options), nn.utils, range(4))

    first, resumed = (optim.RMSprop(sharded.parameters(), **options) for _ in range(2))
    with mock.patch.object(ops, "rmsprop_", wraps=ops.rmsprop_) as fused:
        norms = train(sharded, first, optim, range(2))
    assert fused.call_count == 2
    resumed.load_state_dict(first.state_dict())
    norms += train(sharded, resumed, optim, [2])
    # A state that is laid out in another way cannot be updated shard by shard.
    state = resumed.state[sharded[0].weight]
    state["square_avg"] = state["square_avg"].redistribute(placements=[Replicate()])
    norms += train(sharded, resumed, optim, [3])

    torch.testing.assert_close([norm.full_tensor() for norm in norms], expected)
    weights = [weight.full_tensor() for weight in sharded.parameters()]
    torch.testing.assert_close(weights, list(whole.parameters()), rtol=1e-4, atol=1e-5)
    assert [int(own["step"]) for own in resumed.state.values()] == [4] * 4


if __name__ == "__main__":
    distributed.init_process_group("gloo")
    mesh = init_device_mesh("cpu", (distributed.get_world_size(),))
    compare(mesh)
    compare(mesh, momentum=0.5, centered=True, weight_decay=0.1)
    distributed.barrier()
    os._exit(0)  # Gloo's threads can abort a process while Python shuts down.
