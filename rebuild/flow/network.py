"""The flow network in torch: for training, and as the plain reference of csrc/cpu/flow.h."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, one_hot, pad
from torch.nn.utils.rnn import PackedSequence

from pyrecipe.actions.data.array_batch import Packing
from pyrecipe.actions.tracking.flow_features import TRAITS, FlowInput
from pyrecipe.actions.tracking.flow_model import OWNER_OFFSETS
from pyrecipe.nn import GRU

EMBEDDING, TOKEN_UNITS, EVENT_UNITS = 48, 32, 64
# These are csrc/cpu/flow.h's constants.
WINDOW, NEAR, PAIR_UNITS, CHOICE_UNITS, MATCHES, GATES, FACTS = 128, 12, 64, 32, 4, 6, 25
# And these are the last of its weights.
LEAST_LOGIT, LEAST_IN_WHOLE, WHOLE_EVENTS = -0.6, -3.0, 10


class Graph(NamedTuple):
    """[recipes, later, earlier] booleans."""

    edges: Tensor
    carries_food: Tensor  # the edges along which more than a tool passes


class Encodings(NamedTuple):
    """What the network makes of the text, before any edge is known."""

    tags: Tensor  # [tokens, 2 + offsets] is in a new ingredient's name, begins one, its event
    events: Tensor  # [recipes, events, 6, PAIR_UNITS]
    gates: Tensor  # [recipes, cues, MATCHES, GATES]
    cue_events: Tensor  # [recipes, events, cues] one-hot
    names: Tensor  # [recipes, cues, events] whether the event's clause has the cue's word
    is_real: Tensor  # [recipes, events]
    sentences: Tensor  # [recipes, events]
    steps: Tensor  # [recipes, events]


class FlowNetwork(nn.Module):
    """A GRU over each sentence's words, one over the recipe's events, and a scorer of pairs."""

    def __init__(self, words: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.dropout = dropout
        self.words = nn.Embedding(words, EMBEDDING)
        self.traits = nn.ParameterList(torch.randn(size, EMBEDDING) * 0.3 for size in TRAITS)
        self.tokens = GRU(EMBEDDING, TOKEN_UNITS, bidirectional=True)
        self.events = GRU(4 * TOKEN_UNITS, EVENT_UNITS, bidirectional=True)
        self.tags = nn.Linear(2 * TOKEN_UNITS, 2 + len(OWNER_OFFSETS))
        self.gates = nn.Linear(2 * TOKEN_UNITS, MATCHES * GATES)
        self.sides = nn.Linear(4 * TOKEN_UNITS + 2 * EVENT_UNITS, 6 * PAIR_UNITS)
        self.pair = nn.Linear(FACTS + MATCHES * GATES, PAIR_UNITS, bias=False)
        self.own = nn.Linear(PAIR_UNITS, CHOICE_UNITS, bias=False)
        self.rivals = nn.Linear(PAIR_UNITS, CHOICE_UNITS)
        self.output = nn.Linear(CHOICE_UNITS, 2)

    def trait_table(self) -> Tensor:
        """Returns the sum of the traits' embeddings, for every combination of them."""
        table = self.traits[0]
        for trait in self.traits[1:]:
            table = table[..., None, :] + trait
        return table.flatten(0, -2)

    def encode(self, batch: FlowInput) -> Encodings:
        """Reads a batch in which every recipe has an event."""
        words, traits, clauses, verbs, cues = map(
            torch.from_numpy, (batch.words, batch.traits, batch.clauses, batch.verbs, batch.cues)
        )
        tokens = self._drop(self.words(words)) + self.trait_table()[traits]
        tokens = self._drop(_recur(self.tokens, tokens, batch.lengths))
        pooled = tokens[verbs].scatter_reduce(0, clauses[:, None].expand_as(tokens), tokens, "amax")
        local = torch.cat([tokens[verbs], pooled], 1)
        context = self._drop(_recur(self.events, local, batch.event_counts))
        sides = self.sides(torch.cat([local, context], 1)).unflatten(1, (6, PAIR_UNITS))

        counts = batch.event_counts
        recipes = np.arange(len(counts)).repeat(counts)[batch.clauses[batch.cues]]
        cue_counts = np.bincount(recipes, minlength=len(counts))
        position = batch.clauses[batch.cues] - (counts.cumsum() - counts)[recipes]
        owners = _padded(one_hot(torch.from_numpy(position), int(counts.max())), cue_counts).float()
        cue_words = _padded(torch.from_numpy(batch.cue_words), cue_counts)
        return Encodings(
            self.tags(tokens),
            _padded(sides, counts),
            _padded(self.gates(tokens[cues]).unflatten(1, (MATCHES, GATES)), cue_counts),
            owners.mT,
            (cue_words[:, :, None] == cue_words[:, None]).float() @ owners > 0,
            _padded(torch.ones(len(verbs), dtype=torch.bool), counts),
            *(_padded(torch.from_numpy(each), counts) for each in (batch.sentences, batch.steps)),
        )

    def score(self, text: Encodings, graph: Graph) -> tuple[Tensor, Tensor]:
        """Scores each event's candidates, given the edges of the events before it.

        Returns which [recipes, later, earlier] pairs are candidates, and two logits for each of
        those: that there is an edge, and that it carries food.
        """
        upstream = _closure(graph.carries_food)
        facts, is_open = _facts(text, graph, upstream)
        matches, shares_word = _matches(text, upstream)
        distance = _distances(text)
        is_candidate = (distance > 0) & (distance < WINDOW) & text.is_real[:, :, None]
        is_candidate &= (distance <= NEAR) | is_open | shares_word
        recipe, later, earlier = is_candidate.nonzero(as_tuple=True)

        as_later, as_earlier, passed_on = text.events.split(2, dim=2)
        with torch.no_grad():
            hidden = passed_on[:, None].masked_fill(~upstream[..., None, None], -torch.inf)
            sources = hidden.max(2).indices
        as_earlier = (as_earlier + passed_on.gather(1, sources))[recipe, earlier]
        as_later = as_later[recipe, later]
        pairs = self.pair(torch.cat([facts[is_candidate], matches[is_candidate]], 1))
        pairs = pairs + as_later[:, 0] + as_earlier[:, 0] + as_later[:, 1] * as_earlier[:, 1]
        pairs = pairs.relu()
        event = recipe * is_candidate.shape[1] + later
        rivals = pairs.new_zeros(text.is_real.numel(), PAIR_UNITS)
        rivals = rivals.scatter_reduce(0, event[:, None].expand_as(pairs), pairs, "amax")
        return is_candidate, self.output((self.own(pairs) + self.rivals(rivals)[event]).relu())

    @torch.no_grad()
    def decode(self, text: Encodings) -> Graph:
        """Returns the greedy graph. Each round settles at least one more event of every recipe."""
        edges = (_distances(text) == 1) & text.is_real[:, :, None]
        graph = Graph(edges, edges)
        while True:
            is_candidate, logits = self.score(text, graph)
            scores, carries_food = (
                torch.full(is_candidate.shape, -torch.inf).masked_scatter(is_candidate, each)
                for each in logits.T
            )
            edges = (scores > 0) | _is_likeliest(scores, 2, LEAST_LOGIT)
            following = Graph(edges, edges & (carries_food > 0))
            if all(map(torch.equal, graph, following)):
                is_whole = text.is_real.sum(1)[:, None, None] >= WHOLE_EVENTS
                least = torch.where(is_whole, LEAST_IN_WHOLE, LEAST_LOGIT)
                joined = _is_likeliest(scores, 1, least) & ~edges.any(1, keepdim=True)
                return Graph(edges | joined, graph.carries_food | joined)
            graph = following

    def _drop(self, rows: Tensor) -> Tensor:
        return dropout(rows, self.dropout, self.training)


def _is_likeliest(scores: Tensor, dim: int, least: Tensor | float) -> Tensor:
    return (scores == scores.amax(dim, keepdim=True)) & (scores > least)


def _recur(layer: GRU, rows: Tensor, lengths: np.ndarray) -> Tensor:
    """Runs a layer over sequences that are laid end to end."""
    packing = Packing(lengths)
    packed = PackedSequence(rows[packing.tokens], torch.from_numpy(packing.batch_sizes))
    return layer(packed)[0].data[packing.slots]


def _padded(rows: Tensor, counts: np.ndarray) -> Tensor:
    is_real = torch.from_numpy(np.arange(counts.max()) < counts[:, None])
    return rows.new_zeros(*is_real.shape, *rows.shape[1:]).index_put((is_real,), rows)


def _distances(text: Encodings) -> Tensor:
    positions = torch.arange(text.is_real.shape[1])
    return (positions[:, None] - positions).expand(len(text.is_real), -1, -1)


def _closure(edges: Tensor) -> Tensor:
    """Returns, for each event, itself and all that are upstream of it."""
    reach = edges | torch.eye(edges.shape[1], dtype=torch.bool)
    for _ in range(edges.shape[1].bit_length()):
        reach = reach.float() @ reach.float() > 0
    return reach


def _before(rows: Tensor) -> Tensor:
    """Gives each event the row of the one before it."""
    return pad(rows, (0, 0, 1, 0))[:, :-1]


def _count_later(flags: Tensor) -> Tensor:
    return flags.sum(-1, keepdim=True) - flags.cumsum(-1)


def _facts(text: Encodings, graph: Graph, upstream: Tensor) -> tuple[Tensor, Tensor]:
    """Returns each pair's binary features, and whether the earlier event's food is still unused."""
    distance, sentences = _distances(text), text.sentences

    def buckets(values: Tensor, *limits: int) -> Tensor:
        return one_hot(torch.bucketize(values.contiguous(), torch.tensor(limits)), len(limits) + 1)

    takers = _before(graph.carries_food.cumsum(1))
    is_open = (takers == 0) & (distance > 0)
    is_earlier_sentence = sentences[:, None] < sentences[:, :, None]
    flags = (
        sentences[:, None] == sentences[:, :, None],
        text.steps[:, None] == text.steps[:, :, None],
        is_earlier_sentence & (_count_later(is_earlier_sentence & (distance > 0)) == 0),
        _before((graph.edges & ~graph.carries_food).cumsum(1)) > 0,
        _before(upstream),
        ~graph.edges.any(2)[:, None],
    )
    groups = (
        buckets(distance, 1, 2, 3, 4, 6, 9, 15),
        buckets(takers, 0, 1),
        buckets(_count_later(is_open), 0, 1, 2) * is_open[..., None],
        buckets(upstream.sum(2)[:, None].expand_as(distance), 1, 3, 8),
        torch.stack(torch.broadcast_tensors(*flags), -1),
    )
    return torch.cat(groups, -1).float(), is_open


def _matches(text: Encodings, upstream: Tensor) -> tuple[Tensor, Tensor]:
    """Returns each pair's sums of the gates of the later event's cues that the earlier matches.

    A cue matches an event that has its word, or has it upstream, or is the last of either kind.
    Also returns whether the two events share a word.
    """
    is_before = text.cue_events.mT @ (_distances(text) > 0).float() > 0
    own = text.names & is_before
    inherited = (text.names.float() @ upstream.mT.float() > 0) & is_before
    kinds = [own, inherited, *(each & (_count_later(each) == 0) for each in (own, inherited))]
    gated = torch.stack(kinds, -1)[..., None] * text.gates[:, :, None]
    sums = (text.cue_events @ gated.flatten(2)).unflatten(2, (-1, MATCHES * GATES))
    return sums, text.cue_events @ own.float() > 0
