"""Everything that decides what the Playground shows."""

from dataclasses import dataclass, field, replace
from typing import Any

from knn_core.data.dataset import Dataset
from knn_core.data.generators import GENERATORS, Recipe, generate
from knn_core.data.samples import SAMPLES, load_sample
from knn_core.errors import InputError
from knn_core.limits import MAX_TYPED_CHARACTERS
from knn_core.playground.edits import Edit
from knn_core.settings import Settings
from knn_core.tables import Choices, ReadOptions, Source, build_dataset, read_table

UPLOAD, TYPED = "upload", "typed"

TITLES = {
    **{key: generator.title for key, generator in GENERATORS.items()},
    TYPED: "Typed table",
    **{key: sample.title for key, sample in SAMPLES.items()},
}
EXAMPLE_TABLE = "x, y, class\n1, 2, yes\n2, 1, yes\n3, 3, yes\n5, 4, no\n6, 6, no\n4, 6, no\n"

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
    return typed_table(recipe.table or EXAMPLE_TABLE) if recipe.data == TYPED else generate(recipe)


def typed_table(text: str) -> Dataset:
    """The last column is the class. In so small a table 1, 2, 3 is no row counter, so all numbers are used."""
    if len(text) > MAX_TYPED_CHARACTERS:
        raise InputError(f"A typed table holds at most {MAX_TYPED_CHARACTERS:,} characters. Upload a longer one.")
    table = read_table(Source(TITLES[TYPED], text.encode(errors="replace")), ReadOptions(genes_in_rows=False))
    *others, label = table.columns
    numbers = [name for name, numeric in zip(others, table.mostly_numbers, strict=False) if numeric]
    keep = tuple(name for name in numbers if name.casefold() not in ("id", "row", "no", "no.", "#"))
    return build_dataset(table, Choices(label, keep=keep, group="")).dataset
