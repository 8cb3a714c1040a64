"""Everything that decides what the Playground shows."""

import re
from dataclasses import dataclass, field, replace
from typing import Any

from knn_core.analysis.settings import Settings
from knn_core.data.dataset import Dataset
from knn_core.data.edits import Edit
from knn_core.data.generators import GENERATORS, Recipe, generate
from knn_core.data.samples import SAMPLES, load_sample
from knn_core.support.errors import InputError
from knn_core.support.limits import MAX_TYPED_CHARACTERS
from knn_core.support.wording import named
from knn_core.tables import Choices, Loaded, ReadOptions, Source, build_dataset, read_table

UPLOAD, TYPED = "upload", "typed"

TITLES = {
    **{key: generator.title for key, generator in GENERATORS.items()},
    TYPED: "Typed table",
    **{key: sample.title for key, sample in SAMPLES.items()},
}
EXAMPLE_TABLE = "x, y, class\n1, 2, yes\n2, 1, yes\n3, 3, yes\n5, 4, no\n6, 6, no\n4, 6, no\n"

_COUNTERS = ("id", "row", "no", "no.", "#")
_VARIABLE = re.compile(r"([a-hx-z]|feature|column)[ _]?\d*", re.IGNORECASE)

Window = tuple[float, ...]  # left, right, bottom, top


def usual_settings(data: str) -> dict[str, Any]:
    """Real tables mix units, so they are scaled and get an automatic K. Teaching data is measured as drawn."""
    if data == UPLOAD or data in SAMPLES or data == "expression":
        return {"k": None, "scale": "standard"}
    return {"k": 3 if data in ("ten_points", "canvas", TYPED) else 7, "scale": "none"}


@dataclass(frozen=True)
class Scene:
    recipe: Recipe = field(default_factory=Recipe)
    settings: Settings = field(default_factory=lambda: Settings(**usual_settings(Recipe.data)))
    edits: tuple[Edit, ...] = ()
    point: tuple[float, ...] | None = None  # the new point's features; without them, those of `row` or typical ones
    row: int | None = None  # the serial of a row that is held out to be the new point
    axes: tuple[int, ...] | None = None  # two features, () for PCA, or None for whichever suits the data
    window: Window | None = None  # set once the user zooms or pans
    rival: Settings | None = None  # shown beside `settings`
    all_lines: bool = False
    shading: bool = True
    working: bool = False
    presenting: bool = False
    hidden: bool = False

    def but(self, **changes: Any) -> "Scene":
        return replace(self, **changes)

    def tuned(self, **changes: Any) -> "Scene":
        return replace(self, settings=self.settings.but(**changes))


def scene_of(data: str, **recipe: Any) -> Scene:
    return Scene(Recipe(data, **recipe), Settings(**usual_settings(data)))


def built_in(recipe: Recipe) -> Dataset:
    if recipe.data in SAMPLES:
        return load_sample(recipe.data)
    return _typed_table(recipe.table).dataset if recipe.data == TYPED else generate(recipe)


def typed_point(text: str) -> tuple[float, ...] | None:
    """The features of the first row whose class is blank or a question mark."""
    asked = _typed_table(text).unlabelled
    return None if asked is None else tuple(asked.values[0].tolist())


def _typed_table(text: str) -> Loaded:
    """The last column is the class, and every column of numbers is a feature unless it numbers the rows."""
    if len(text) > MAX_TYPED_CHARACTERS:
        raise InputError(f"A typed table holds at most {MAX_TYPED_CHARACTERS:,} characters. Upload a longer one.")
    source = Source(TITLES[TYPED], (text or EXAMPLE_TABLE).encode(errors="replace"))
    table = read_table(source, ReadOptions(genes_in_rows=False))
    *others, label = table.columns
    counts_up = len(others) > 2 and table.numbers[:, 0].tolist() == list(range(1, len(table) + 1))
    counters = [name for name in others if name.casefold() in _COUNTERS]
    if counts_up and not counters and not _VARIABLE.fullmatch(others[0]):
        counters = others[:1]
    numbers = [name for name, numeric in zip(others, table.mostly_numbers, strict=False) if numeric]
    keep = tuple(name for name in numbers if name not in counters)
    loaded = build_dataset(table, Choices(label, ignore=tuple(counters), keep=keep, group=""))
    if not loaded.ignored:
        return loaded
    note = f"Not used as features: {named(loaded.ignored)}. To use a column that counts 1, 2, 3, call it x."
    return replace(loaded, dataset=replace(loaded.dataset, notes=(*loaded.dataset.notes, note)))
