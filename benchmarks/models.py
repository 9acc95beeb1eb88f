"""Whole models in plain torch, shaped like public ones. None of them knows of pyrecipe.

Each holds one batch of drawn data, and its `forward` returns the training loss on that batch.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence


class SpeechEnhancer(nn.Module):
    """Like RNNoise: convolutions and three GRUs give a gain for each band of a spectrogram."""

    case = "speech enhancement: 3 GRUs of 128, batch 8, 200 frames"

    def __init__(self) -> None:
        super().__init__()
        self.clean = torch.randn(8, 199 * 160)
        self.noisy = self.clean + torch.randn_like(self.clean)
        self.encoder = nn.Sequential(
            nn.Conv1d(161, 96, 3, padding=1), nn.Tanh(), nn.Conv1d(96, 128, 3, padding=1), nn.Tanh()
        )
        self.grus = nn.ModuleList(nn.GRU(128, 128, batch_first=True) for _ in range(3))
        self.gains = nn.Linear(4 * 128, 161)

    def forward(self) -> Tensor:
        noisy, clean = (
            torch.stft(wave, 320, 160, window=torch.hann_window(320), return_complex=True).abs()
            for wave in (self.noisy, self.clean)
        )
        features = [self.encoder(noisy.log1p()).mT]
        for gru in self.grus:
            features.append(gru(features[-1])[0])
        gains = self.gains(torch.cat(features, -1)).sigmoid().mT
        return functional.mse_loss((gains * noisy + 1e-6).sqrt(), clean.sqrt())


class Amplifier(nn.Module):
    """A guitar amplifier's model, sample by sample, with a pre-emphasized error-to-signal loss."""

    case = "amplifier: LSTM of 32, batch 40, 1,000 samples"

    def __init__(self) -> None:
        super().__init__()
        self.dry = torch.randn(1000, 40, 1)
        self.wet = (3 * self.dry).tanh()
        self.lstm, self.head = nn.LSTM(1, 32), nn.Linear(32, 1)

    def forward(self) -> Tensor:
        error = self.head(self.lstm(self.dry)[0]) + self.dry - self.wet
        emphasized = error[1:] - 0.85 * error[:-1]
        return (emphasized.square().mean() + error.mean(0).square().mean()) / self.wet.var()


class RecurrentPolicy(nn.Module):
    """PPO's update as cleanrl has it: a loop that zeroes the state where an episode has ended."""

    case = "recurrent PPO: LSTM of 128 in a reset loop, batch 8, 128 steps"

    def __init__(self) -> None:
        super().__init__()
        self.observations, self.done = torch.randn(128, 8, 64), (torch.rand(128, 8) < 0.02).float()
        self.actions, (self.advantages, self.returns) = (
            torch.randint(6, (128, 8)),
            torch.randn(2, 128, 8),
        )
        self.encoder = nn.Sequential(nn.Linear(64, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU())
        self.lstm, self.actor, self.critic = nn.LSTM(256, 128), nn.Linear(128, 6), nn.Linear(128, 1)

    def forward(self) -> Tensor:
        h = c = torch.zeros(1, 8, 128)
        outputs = []
        for features, done in zip(self.encoder(self.observations), self.done, strict=True):
            keep = (1 - done).view(1, -1, 1)
            output, (h, c) = self.lstm(features.unsqueeze(0), (keep * h, keep * c))
            outputs.append(output)
        hidden = torch.cat(outputs)
        policy = torch.distributions.Categorical(logits=self.actor(hidden))
        ratio = 6 * policy.log_prob(self.actions).exp()
        gain = torch.min(self.advantages * ratio, self.advantages * ratio.clamp(0.8, 1.2))
        value_loss = functional.mse_loss(self.critic(hidden).squeeze(-1), self.returns)
        return 0.5 * value_loss - gain.mean() - 0.01 * policy.entropy().mean()


class Tagger(nn.Module):
    """Like flair's: fixed word vectors, a packed bidirectional LSTM and a CRF."""

    case = "tagger: bidirectional LSTM of 256, packed, batch 32, 5 to 40 words"

    def __init__(self) -> None:
        super().__init__()
        self.lengths = torch.randint(5, 41, (32,))
        self.words, self.tags = (
            torch.randint(n, (int(self.lengths.max()), 32)) for n in (20_000, 17)
        )
        self.embedding = nn.Embedding(20_000, 300).requires_grad_(False)
        self.reproject, self.lstm = nn.Linear(300, 300), nn.LSTM(300, 256, bidirectional=True)
        self.head, self.transitions = nn.Linear(512, 17), nn.Parameter(torch.randn(17, 17))

    def forward(self) -> Tensor:
        vectors = self.reproject(functional.dropout(self.embedding(self.words), 0.1))
        packed = pack_padded_sequence(vectors, self.lengths, enforce_sorted=False)
        scores = self.head(pad_packed_sequence(self.lstm(packed)[0])[0])
        is_word = torch.arange(len(scores))[:, None] < self.lengths
        gold = (scores.gather(2, self.tags[..., None])[..., 0] * is_word).sum()
        gold = gold + (self.transitions[self.tags[:-1], self.tags[1:]] * is_word[1:]).sum()
        total, *rest = scores
        for emitted, is_real in zip(rest, is_word[1:], strict=True):
            extended = (total[:, :, None] + self.transitions).logsumexp(1) + emitted
            total = torch.where(is_real[:, None], extended, total)
        return (total.logsumexp(1).sum() - gold) / self.lengths.sum()


class _OwnLSTM(nn.LSTM):
    """A framework's subclass, which `convert` must leave alone."""


class Forecaster(nn.Module):
    """Like DeepAR: covariates and the scaled last value give a distribution of the next."""

    case = "forecaster: subclass of LSTM, 2 layers of 64, batch 64, 96 steps"

    def __init__(self) -> None:
        super().__init__()
        self.values, self.covariates = torch.rand(64, 97, 1), torch.randn(64, 96, 6)
        self.series, self.embedding = torch.randint(370, (64, 1)), nn.Embedding(370, 16)
        self.lstm, self.head = _OwnLSTM(23, 64, 2, batch_first=True, dropout=0.1), nn.Linear(64, 2)

    def forward(self) -> Tensor:
        values = self.values / (1 + self.values.mean(1, keepdim=True))
        identity = self.embedding(self.series).expand(-1, 96, -1)
        output, _ = self.lstm(torch.cat([values[:, :-1], self.covariates, identity], -1))
        mean, spread = self.head(output).chunk(2, -1)
        return functional.gaussian_nll_loss(mean, values[:, 1:], functional.softplus(spread))


class SessionRecommender(nn.Module):
    """Like GRU4Rec: each update takes one step of 48 sessions, and scores 2,048 sampled items."""

    case = "session recommender: GRUCell of 480, batch 48, one step"

    def __init__(self) -> None:
        super().__init__()
        self.clicked, self.scored = (
            torch.randint(37_000, (48,)),
            torch.randint(37_000, (48 + 2048,)),
        )
        self.state = torch.randn(48, 480).tanh()
        self.items, self.cell = nn.Embedding(37_000, 480, sparse=True), nn.GRUCell(480, 480)
        nn.init.normal_(self.items.weight, std=0.05)

    def forward(self) -> Tensor:
        vectors = self.items(torch.cat([self.clicked, self.scored]))
        clicked, scored = vectors.split([48, len(self.scored)])
        return functional.cross_entropy(self.cell(clicked, self.state) @ scored.T, torch.arange(48))

    def optimizer(self) -> torch.optim.Optimizer:
        return torch.optim.Adagrad(self.parameters(), 0.01, initial_accumulator_value=1e-6)


class SequenceRecommender(nn.Module):
    """Like RecBole's GRU4Rec: a history of 50 items, and a softmax over all of them."""

    case = "sequence recommender: GRU of 128, batch 512, 50 items"

    def __init__(self) -> None:
        super().__init__()
        self.history, self.next = torch.randint(3700, (512, 50)), torch.randint(3700, (512,))
        self.items, self.head = nn.Embedding(3700, 64), nn.Linear(128, 64)
        self.gru = nn.GRU(64, 128, bias=False, batch_first=True)

    def forward(self) -> Tensor:
        output, _ = self.gru(functional.dropout(self.items(self.history), 0.3))
        return functional.cross_entropy(self.head(output[:, -1]) @ self.items.weight.T, self.next)


class Translator(nn.Module):
    """Like PyTorch's tutorial: an encoder and an attending decoder, stepped word by word."""

    case = "sequence to sequence: 2 GRUs of 256, stepped at batch 1, 10 words"

    def __init__(self) -> None:
        super().__init__()
        self.source, self.target = torch.randint(4300, (10, 1, 1)), torch.randint(2800, (11, 1, 1))
        self.source_words, self.target_words = nn.Embedding(4300, 256), nn.Embedding(2800, 256)
        self.encoder, self.decoder = nn.GRU(256, 256), nn.GRU(256, 256)
        self.attend, self.combine = nn.Linear(512, 10), nn.Linear(512, 256)
        self.head = nn.Linear(256, 2800)

    def forward(self) -> Tensor:
        hidden, outputs, loss = None, [], torch.zeros(())
        for word in self.source:
            output, hidden = self.encoder(self.source_words(word), hidden)
            outputs.append(output[0])
        memory = torch.cat(outputs)
        for word, following in pairwise(self.target):
            vector = functional.dropout(self.target_words(word), 0.1)
            context = self.attend(torch.cat([vector, hidden], -1)).softmax(-1) @ memory
            output, hidden = self.decoder(
                self.combine(torch.cat([vector, context], -1)).relu(), hidden
            )
            loss = loss + functional.cross_entropy(self.head(output[0]), following[0])
        return loss / 10

    def optimizer(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), 0.01)


class LanguageModel(nn.Module):
    """Like PyTorch's word language model, with a vocabulary of the Penn Treebank's size."""

    case = "language model: GRU, 2 layers of 200, batch 20, 35 words of 10,000"

    def __init__(self) -> None:
        super().__init__()
        self.words, self.embedding = torch.randint(10_000, (36, 20)), nn.Embedding(10_000, 200)
        self.gru, self.head = nn.GRU(200, 200, 2, dropout=0.2), nn.Linear(200, 10_000)

    def forward(self) -> Tensor:
        output, _ = self.gru(functional.dropout(self.embedding(self.words[:-1]), 0.2))
        scores = self.head(functional.dropout(output, 0.2))
        return functional.cross_entropy(scores.flatten(0, 1), self.words[1:].flatten())

    def optimizer(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), 1.0)


MODELS = (
    SpeechEnhancer,
    Amplifier,
    RecurrentPolicy,
    Tagger,
    Forecaster,
    SessionRecommender,
    SequenceRecommender,
    Translator,
    LanguageModel,
)


class TrainingStep:
    """A model from a fixed seed, with its own optimizer or else Adam. A call returns the loss."""

    def __init__(self, kind: type[nn.Module]) -> None:
        torch.manual_seed(0)
        self.model = model = kind()
        self.optimizer = (
            model.optimizer()
            if hasattr(model, "optimizer")
            else torch.optim.Adam(model.parameters())
        )

    def __call__(self) -> Tensor:
        self.optimizer.zero_grad()
        loss = self.model()
        loss.backward()
        self.optimizer.step()
        return loss.detach()
