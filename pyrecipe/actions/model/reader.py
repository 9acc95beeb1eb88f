"""Reads recipes with a saved model on the CPU, without torch."""

from collections.abc import Mapping
from typing import Any, Self

from pyrecipe.actions.decoding.scores import Network
from pyrecipe.actions.model.array_networks import NETWORKS
from pyrecipe.actions.model.loading import from_description, load_saved
from pyrecipe.actions.model.parallel import CAN_FORK, MOST_CORES
from pyrecipe.actions.model.predictor import Predictor
from pyrecipe.errors import InputError
from pyrecipe.storage import PathName

# With this many units in a layer, nearly all the time is the kernels'. Threads share that out as
# well as processes do, and from the first sentence on.
_UNITS_FOR_THREADS = 512


class Reader(Predictor):
    """Gives the records of `load(path).predict`, and imports no torch.

    `path` is a model's folder; by default, the bundled model. With `workers`, large input is
    divided among that many processes, or threads.
    """

    def __init__(self, path: PathName | None = None, *, workers: int = 1) -> None:
        if type(workers) is not int or not 1 <= workers <= MOST_CORES:
            raise InputError(f"workers must be from 1 to {MOST_CORES:,}, not {workers!r}")
        settings, encoding, weights = load_saved(path)
        # Never both: OpenMP's threads do not survive a fork.
        forks = CAN_FORK and max(settings.hidden_sizes) < _UNITS_FOR_THREADS
        processes, threads = (workers, 1) if forks else (1, workers)
        network = NETWORKS[settings.encoder](settings, encoding, weights, threads)
        super().__init__(network, encoding, settings.threshold, processes)

    @classmethod
    def from_network(cls, network: Network, description: Mapping[str, Any]) -> Self:
        """Returns a reader that runs `network` in place of a saved model's own.

        `network` maps an `ArrayBatch` to logits by name, as docs/predictions.md describes them.
        `description` is the model's `describe()`, or the contents of its model.json.
        """
        settings, encoding = from_description(description, "the model's description is damaged")
        reader = cls.__new__(cls)
        Predictor.__init__(reader, network, encoding, settings.threshold)
        return reader
