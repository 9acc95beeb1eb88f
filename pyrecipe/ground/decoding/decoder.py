"""Finds the best hypothesis for a task: parsing, beam search, then reranking."""

from pyrecipe.ground.decoding.beam_search import BeamSearch, Hypothesis
from pyrecipe.ground.decoding.rerank import ExemplarIndex, minimum_bayes_risk
from pyrecipe.ground.parsing.frames import frames_of
from pyrecipe.ground.semantics.parameters import Parameters
from pyrecipe.ground.semantics.task_parser import parse_task
from pyrecipe.ground.tasks import Task

BEAM_WIDTH = 8
_BEAM_WORK = 10_000  # clauses times objects times width: large tasks get a narrower beam
_PLANNER_BUDGET = 60_000  # for one text


class Decoder:
    """Decodes tasks with one set of parameters."""

    def __init__(self, parameters: Parameters) -> None:
        self._parameters = parameters
        self._index = ExemplarIndex(parameters.exemplars) if parameters.exemplars else None

    def decode(self, task: Task) -> Hypothesis:
        """Finds the best hypothesis: by minimum Bayes risk given exemplars, else by score."""
        nodes = parse_task(task)
        size = len(frames_of(nodes)) * len(task.world.room.names)
        search = BeamSearch(task, nodes, self._parameters, budget=_PLANNER_BUDGET)
        hypotheses = search.n_best(max(1, min(BEAM_WIDTH, _BEAM_WORK // (size + 1))))
        return minimum_bayes_risk(task, hypotheses, self._index) if self._index else hypotheses[0]
