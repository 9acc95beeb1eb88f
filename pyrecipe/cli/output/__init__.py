"""The formats that `predict` writes: the modules `table`, `jsonl`, `csv` and `html`.

Each has `head()`, `render(records)` and `foot()`, whose results are written in that order.
`head` is told if the model finds only entities.
`render` takes whole recipes and keeps no state, so any process may render any batch, and the
output does not depend on where the batches end.
"""

from typing import Any

Record = dict[str, Any]  # as `predict` returns it
