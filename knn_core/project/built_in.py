"""Data that needs no file: generated, bundled or typed."""

import re
from dataclasses import replace

from knn_core.analysis.settings import Settings, automatic
from knn_core.data.dataset import Dataset
from knn_core.data.generators import GENERATORS, RANGES, Recipe, generate
from knn_core.data.samples import SAMPLES, load_sample
from knn_core.project.files import Files
from knn_core.support import memory
from knn_core.support.errors import InputError
from knn_core.support.inputs import check_choice
from knn_core.support.limits import MAX_TYPED_CHARACTERS
from knn_core.support.notes import TRAINING, Note
from knn_core.support.wording import named
from knn_core.tables import Choices, ReadOptions, Source

UPLOAD, TYPED = "upload", "typed"

TITLES = {
    **{key: generator.title for key, generator in GENERATORS.items()},
    TYPED: "Typed table",
    **{key: sample.title for key, sample in SAMPLES.items()},
}
EXAMPLE_TABLE = "x, y, class\n1, 2, yes\n2, 1, yes\n3, 3, yes\n5, 4, no\n6, 6, no\n4, 6, no\n"

_COUNTERS = ("id", "row", "no", "no.", "#")
_VARIABLE = re.compile(r"([a-hx-z]|feature|column)[ _]?\d*", re.IGNORECASE)


def is_real(data: str) -> bool:
    return data == UPLOAD or data in SAMPLES


def usual_settings(data: str, dataset: Dataset) -> Settings:
    return automatic(dataset) if is_real(data) else textbook_settings(data)


def textbook_settings(data: str) -> Settings:
    """Real tables mix units, so they are scaled and get an automatic K. Teaching data is measured as drawn."""
    if is_real(data) or data == "expression":
        return Settings()
    return Settings(k=3 if data in ("ten_points", "canvas", TYPED) else 7, scale="none")


def check_recipe(recipe: Recipe) -> None:
    check_choice("The data", recipe.data, TITLES)
    for name, (low, high) in RANGES.items():
        if type(value := getattr(recipe, name)) not in (int, type(low)) or not low <= value <= high:
            raise InputError(f"{name} must be from {low:,} to {high:,}, not {value!r}.")
    if len(recipe.table) > MAX_TYPED_CHARACTERS:
        raise InputError(f"A typed table holds at most {MAX_TYPED_CHARACTERS:,} characters. Upload a longer one.")


def built_in(recipe: Recipe) -> Dataset:
    check_recipe(recipe)
    if recipe.data != TYPED:
        dataset = load_sample(recipe.data) if recipe.data in SAMPLES else generate(recipe)
        memory.claim(dataset, memory.for_table(len(dataset), dataset.values.size))
        return dataset
    loaded = typed_table(recipe.table, recipe.task).loaded
    if not loaded.ignored:
        return loaded.dataset
    note = f"Not used as features: {named(loaded.ignored)}. To use a column that counts 1, 2, 3, call it x."
    return replace(loaded.dataset, notes=(*loaded.dataset.notes, Note(note, TRAINING)))


def typed_table(text: str, task: str | None) -> Files:
    """The last column is the label, and every column of numbers is a feature unless it numbers the rows."""
    source = Source(TITLES[TYPED], (text or EXAMPLE_TABLE).encode(errors="replace"), is_file=False)
    table = (files := Files(source, ReadOptions(genes_in_rows=False))).table
    *others, label = table.columns
    counts_up = len(others) > 2 and table.numbers[:, 0].tolist() == list(range(1, len(table) + 1))
    counters = [name for name in others if name.casefold() in _COUNTERS]
    if counts_up and not counters and not _VARIABLE.fullmatch(others[0]):
        counters = others[:1]
    numbers = [name for name, numeric in zip(others, table.mostly_numbers, strict=False) if numeric]
    keep = tuple(name for name in numbers if name not in counters)
    return replace(
        files, choices=Choices(label, ignore=tuple(counters), keep=keep, group="", missing={"*": ()}, task=task)
    )
