"""Each stage of the trainer on some recipes and on ten times as many, and what an epoch adds to
its steps."""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import TypeVar

import torch

import pyrecipe
from pyrecipe.actions.data.examples import read_examples
from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.actions.settings import PRESETS
from pyrecipe.actions.training.dataset import Dataset
from pyrecipe.actions.training.disk_cache import ExampleCache
from pyrecipe.actions.training.weak_labels import add_weak_labels
from pyrecipe.text.label_keys import KINDS

T = TypeVar("T")


def labelled(recipes: list[pyrecipe.text.Record]) -> ExampleCache:
    lexicon = Lexicon.load()
    examples = read_examples(recipes, lexicon)
    return ExampleCache(add_weak_labels(examples, dict.fromkeys(KINDS, "lexicon"), lexicon, None))


def stages(path: Path, scratch: Path) -> dict[str, float]:
    seconds = {}

    def timed(name: str, work: Callable[[], T]) -> T:
        start = time.perf_counter()
        result = work()
        seconds[name] = time.perf_counter() - start
        return result

    settings, bundled = PRESETS["default"], pyrecipe.load()
    recipes = timed("read", lambda: pyrecipe.read(path))
    timed("split", lambda: [recipe.sentences() for recipe in recipes])
    examples = timed("split, and label by look-up", lambda: labelled(recipes))
    encoding = timed("count words", lambda: Encoding.build(examples, Lexicon.load(), settings))
    timed("encode", lambda: Dataset(examples, encoding, settings))
    trainer = pyrecipe.Trainer(epochs=1, verbose=False)
    model = timed("`fit`, one epoch", lambda: trainer.fit(path))
    seconds["the epoch itself"] = trainer.log[0]["seconds"]
    records = timed("`predict`", lambda: bundled.predict(recipes))
    judged = [{key: record[key] for key in ("text", *KINDS)} for record in records]
    timed("`evaluate`", lambda: bundled.evaluate(judged))
    timed("`save`", lambda: model.save(scratch / "model", overwrite=True))
    timed("`load`", lambda: pyrecipe.load(scratch / "model"))
    return {"sentences": len(records)} | seconds


def overhead(preset: str, batch_size: int, examples: ExampleCache) -> tuple[float, float]:
    """An epoch's seconds, and its ratio to the same steps on batches that were cut beforehand."""
    trainer = pyrecipe.Trainer(preset, batch_size=batch_size, min_steps=1, verbose=False)
    loop = trainer._build_loop("model", trainer.settings, examples, ExampleCache())
    data, pairs = loop.train, []
    batches = [loop.cut(each, len(each)) for each in data.shuffle()]
    for _ in range(6):
        start = time.perf_counter()
        loop.train_epoch(lambda *_: None)
        middle = time.perf_counter()
        with torch.enable_grad():
            for batch in batches:
                loop.step(batch)
        pairs.append((middle - start, (middle - start) / (time.perf_counter() - middle)))
    seconds, ratio = map(statistics.median, zip(*pairs[1:], strict=True))
    return seconds, ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipes", type=Path, help="JSON Lines with 20,000 recipes or more")
    source = parser.parse_args().recipes
    with tempfile.TemporaryDirectory() as folder:
        scratch, columns = Path(folder), []
        for count in 20, 2_000, 20_000:  # The first pays for imports and compilation.
            with source.open() as lines:
                (path := scratch / "recipes.jsonl").write_text("".join(islice(lines, count)))
            columns.append(stages(path, scratch))
    small, large = (f"{column.pop('sentences'):,} sentences" for column in columns[1:])
    print(f"| seconds | {small} | {large} |\n| --- | --- | --- |")
    for name in columns[1]:
        print(f"| {name} | {columns[1][name]:.2f} | {columns[2][name]:.2f} |", flush=True)

    recipes = pyrecipe.read(source)
    print("\n| preset | batch | sentences | epoch, seconds | over its steps alone |")
    print("| --- | --- | --- | --- | --- |")
    for preset, batch_size, count in ("default", 8, 300), ("default", 64, 1000), ("paper", 32, 60):
        examples = labelled(recipes[:count])
        seconds, ratio = overhead(preset, batch_size, examples)
        print(f"| {preset} | {batch_size} | {len(examples):,} | {seconds:.2f} | {ratio - 1:+.0%} |")


if __name__ == "__main__":
    main()
