"""A whole training step of the paper's model, on our layers and on each peer's."""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from benchmarks.results import OURS
from benchmarks.variants import Variant
from benchmarks.workload import ACTIONS, STATES, Batch
from pyrecipe.nn import GRU, OneHotGRU, TanLoss
from pyrecipe.optim import RMSprop

VOCABULARY, FIRST, SECOND, HEAD = 8000, 1600, 800, 500
ONE_HOT, GATHER = "nn.GRU on one-hots", "gather loop"
STEP_WORK = "Training step with sparse=True and RMSprop"


class TorchOneHot(nn.Module):
    """The paper as written: `nn.GRU`, which is cuDNN on a GPU, on one-hot rows."""

    def __init__(self, vocabulary: int, hidden: int) -> None:
        super().__init__()
        self.gru = nn.GRU(vocabulary, hidden)

    def forward(self, ids: PackedSequence | Tensor) -> tuple[PackedSequence | Tensor, Tensor]:
        rows = self.gru.weight_hh_l0.new_zeros(*ids.data.shape, self.gru.input_size)
        rows.scatter_(-1, ids.data[..., None], 1)
        return self.gru(rows if isinstance(ids, Tensor) else PackedSequence(rows, ids.batch_sizes))


def cell(x: Tensor, a: Tensor, state: Tensor) -> Tensor:
    if x.is_cuda:  # nn.GRUCell's own kernel: what compiling the lines below would give.
        return torch.ops.aten._thnn_fused_gru_cell(x, a, state)[0]
    (x_r, x_z, x_n), (a_r, a_z, a_n) = x.chunk(3, dim=1), a.chunk(3, dim=1)
    candidate = torch.tanh(torch.addcmul(x_n, torch.sigmoid(x_r + a_r), a_n))
    return torch.lerp(candidate, state, torch.sigmoid(x_z + a_z))


class GatherLoop(nn.Module):
    """What a good PyTorch user would write: an embedding, then a loop over real tokens only."""

    def __init__(self, vocabulary: int, hidden: int) -> None:
        super().__init__()
        self.rows = nn.Embedding(vocabulary, 3 * hidden)
        nn.init.uniform_(self.rows.weight, -(hidden**-0.5), hidden**-0.5)
        self.bias = nn.Parameter(torch.zeros(3 * hidden))
        self.recurrent = nn.Linear(hidden, 3 * hidden)

    def forward(self, ids: PackedSequence) -> tuple[PackedSequence, None]:
        steps = (self.rows(ids.data) + self.bias).split(ids.batch_sizes.tolist())
        state = steps[0].new_zeros(len(steps[0]), self.recurrent.in_features)
        states = []
        for step in steps:
            state = state[: len(step)]
            state = cell(step, self.recurrent(state), state)
            states.append(state)
        return PackedSequence(torch.cat(states), ids.batch_sizes), None


def eager_tan_loss(logits: Tensor, target: Tensor) -> Tensor:
    error = (target - logits.float().sigmoid()).abs()
    return (10 * torch.tan(0.499 * math.pi * error)).sum(1).mean()


class PaperModel(nn.Module):
    def __init__(self, first: nn.Module, second: nn.Module, loss: Callable[..., Tensor]) -> None:
        super().__init__()
        self.first, self.second, self.loss = first, second, loss
        self.actions, self.states = (
            nn.Sequential(nn.Linear(SECOND, HEAD), nn.ReLU(), nn.Linear(HEAD, labels))
            for labels in (ACTIONS, STATES)
        )

    def forward(self, batch: Batch, padded: bool) -> Tensor:
        if padded:
            last = self.second(self.first(batch.padded_ids)[0])[0][batch.last_places]
        else:
            last = self.second(self.first(batch.ids)[0])[1][0]
        return self.loss(self.actions(last), batch.actions) + self.loss(
            self.states(last), batch.states
        )


def paper_model(variant: Variant, vocabulary: int, sparse: bool) -> PaperModel:
    if variant.side == OURS:
        first = OneHotGRU(vocabulary, FIRST, sparse=sparse)
        return PaperModel(first, GRU(FIRST, SECOND), TanLoss(from_logits=True))
    if variant.side == ONE_HOT:
        peer = TorchOneHot(vocabulary, FIRST)
    else:
        peer = GatherLoop(vocabulary, FIRST)
    return PaperModel(peer, nn.GRU(FIRST, SECOND), eager_tan_loss)


def training_step(
    variant: Variant, optimizer_name: str, vocabulary: int, device: torch.device
) -> Callable[[Batch], None]:
    """With RMSprop ours has `sparse=True` and our optimizer; with AdamW, every default.

    16-bit models hold 16-bit weights, which cuDNN keeps flattened; under autocast it could not.
    """
    torch.manual_seed(0)
    with device:
        model = paper_model(variant, vocabulary, optimizer_name == "RMSprop").to(variant.dtype)
    options = {"lr": 1e-4, "capturable": variant.graphed}
    if variant.dtype == torch.float16:
        options["eps"] = 1e-4  # The default is 0 in float16.
    if optimizer_name == "AdamW":
        optimizer = torch.optim.AdamW(model.parameters(), fused=True, **options)
    else:
        kind = RMSprop if variant.side == OURS else torch.optim.RMSprop
        optimizer = kind(model.parameters(), **options)

    def step(batch: Batch) -> None:
        optimizer.zero_grad()
        model(batch, variant.option == "padded").backward()
        optimizer.step()

    return step


def step_flops(tokens: float, sentences: int) -> float:
    """Each weight that a token or sentence meets costs a multiply-add in three products.

    A sentence's first token meets no recurrent weights, and a look-up is free.
    """
    recurrent = 3 * (FIRST**2 + SECOND**2) * (tokens - sentences)
    heads = (2 * SECOND + ACTIONS + STATES) * HEAD * sentences
    return 6 * (recurrent + 3 * FIRST * SECOND * tokens + heads)
