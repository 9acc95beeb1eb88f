"""A GRU on token ids: the product with a one-hot row is a look-up."""

from typing import Any

import torch
from torch import Tensor, nn

from pyrecipe.nn.gru import GRU
from pyrecipe.nn.module import refresh_weights
from pyrecipe.nn.transposed_weight import TransposedWeight
from pyrecipe.ops.modes import is_observed, is_plain


class OneHotGRU(GRU):
    """`nn.GRU(vocab_size, hidden_size, ...)` on `one_hot(ids)`, given the ids.

    With `sparse=True` the first layer's input weights are the rows of `embedding` (and
    `embedding_reverse`), and get sparse gradients. The `state_dict` is `nn.GRU`'s either way.
    """

    takes_ids = True

    def __init__(
        self, vocab_size: int, hidden_size: int, *args: Any, sparse: bool = False, **kwargs: Any
    ) -> None:
        # nn.GRU's parameters that live in a child, and that child's name.
        self._moved: dict[str, str] = {}
        super().__init__(vocab_size, hidden_size, *args, **kwargs)
        self.vocab_size = vocab_size
        self.sparse = sparse
        if sparse:
            for suffix in ("", "_reverse") if self.bidirectional else ("",):
                self._move_to_embedding(f"weight_ih_l0{suffix}", f"embedding{suffix}")
            self.register_state_dict_post_hook(_save_as_gru)  # type: ignore[no-untyped-call]
            self.register_load_state_dict_pre_hook(_load_from_gru)  # type: ignore[no-untyped-call]

    def _move_to_embedding(self, name: str, child: str) -> None:
        # A [3H, V] parameter cannot take a gradient that is sparse in tokens, and
        # DistributedDataParallel expects sparse gradients from embedding modules only.
        rows = getattr(self, name).detach().t().contiguous()
        delattr(self, name)
        self._flat_weights_names.remove(name)
        self._init_flat_weights()
        self.add_module(child, nn.Embedding.from_pretrained(rows, freeze=False, sparse=True))
        self._moved[name] = child

    def __getattr__(self, name: str) -> Any:
        child = self.__dict__.get("_moved", {}).get(name)
        if child is None:
            return super().__getattr__(name)
        weight = getattr(self, child).weight
        if is_observed() or not is_plain(weight):
            return weight.t()
        return TransposedWeight.of(weight, f"{child}.weight")

    def __setattr__(self, name: str, value: Any) -> None:
        child = self.__dict__.get("_moved", {}).get(name)
        if child is None:
            super().__setattr__(name, value)
        # `layer.weight_ih_l0 *= 2` ends by assigning the view itself.
        elif getattr(value, "parameter", None) is not getattr(self, child).weight:
            raise AttributeError(f"with sparse=True, {name} is a view: set {child}.weight instead")

    def flatten_parameters(self) -> None:
        """Does nothing: cuDNN takes no ids, and our kernels read each parameter where it lies."""

    def reset_parameters(self) -> None:
        if not self._moved:
            super().reset_parameters()
            return
        # The same draws as nn.GRU's, in its order and layout.
        bound = self.hidden_size**-0.5
        with torch.no_grad():
            for weights in self.all_weights:
                for weight in weights:
                    weight.copy_(weight.new_empty(weight.shape).uniform_(-bound, bound))

    def extra_repr(self) -> str:
        return super().extra_repr() + (", sparse=True" if self.sparse else "")

    def _computed_weight(self, name: str) -> Tensor:
        if name not in self._moved:
            return super()._computed_weight(name)
        # Not transposed: a sparse gradient cannot pass back through that.
        embedding = getattr(self, self._moved[name])
        refresh_weights(embedding)  # The embedding itself is never called.
        return embedding.weight  # type: ignore[no-any-return]


def _save_as_gru(layer: OneHotGRU, state: dict[str, Tensor], prefix: str, _: Any) -> None:
    for name, child in layer._moved.items():
        key = f"{prefix}{child}.weight"
        # A parametrized embedding has other keys. `keep_vars`, which the exporters pass, asks for
        # the parameter itself. Both stay as they are.
        if key in state and not isinstance(state[key], nn.Parameter):
            state[prefix + name] = state.pop(key).t().contiguous()
    for weights in layer._all_weights:
        for key in (prefix + name for name in weights):
            if key in state:
                state[key] = state.pop(key)  # nn.GRU's order.


def _load_from_gru(layer: OneHotGRU, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    for name, child in layer._moved.items():
        if prefix + name in state:
            state[f"{prefix}{child}.weight"] = state.pop(prefix + name).t().contiguous()
