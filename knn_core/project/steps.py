"""What was done to a table at the user's word: each step in a sentence, with its effect and the way to undo it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from knn_core.data.selection import RANKINGS
from knn_core.data.transforms import TRANSFORMS, describe_clip, measured, transformed
from knn_core.project.files import Files
from knn_core.project.options import Options
from knn_core.project.project import Project
from knn_core.support.arrays import Floats
from knn_core.support.errors import InputError
from knn_core.support.wording import counted, listed, named, number, percent, quoted
from knn_core.tables.blocks import spread
from knn_core.tables.cells.missing import EVERY_COLUMN
from knn_core.tables.table import CATEGORY, NUMBER

_FORMULAS = TRANSFORMS | {"log-cpm": "log2(counts per million + 1)"}
_SAMPLED_CELLS = 500_000


class Step(NamedTuple):
    said: str
    undo: Options
    effect: str = ""
    before: Floats | None = None  # some of the values
    after: Floats | None = None
    failed: bool = False


def steps(project: Project) -> list[Step]:
    return [*(table_steps(project.source, project) if isinstance(project.source, Files) else ()), *value_steps(project)]


def table_steps(files: Files, project: Project) -> Iterator[Step]:
    choices, dataset = files.choices, project.unedited

    def without(option: str, *names: str) -> Options:
        return {option: {name: value for name, value in getattr(choices, option).items() if name not in names}}

    classes = f" in {counted(len(dataset.classes), 'class')}" * (dataset.targets is None)
    left = f"That leaves {counted(len(dataset), 'row')}{classes}."
    for condition in choices.where:
        others = tuple(each for each in choices.where if each != condition)
        yield Step(f"Only rows where {condition} were used.", {"where": others}, left)
    for new in dict.fromkeys(choices.classes.values()):
        old = [name for name in choices.classes if choices.classes[name] == new]
        said = f"Rows of {named(old)} were " + (f"labelled {quoted(new)}." if new else "dropped.")
        yield Step(said, without("classes", *old), left)
    for name, codes in choices.missing.items():
        where = "every column" if name == EVERY_COLUMN else quoted(name)
        yield Step(f"In {where}, {named(codes) or 'no code'} was read as missing.", without("missing", name))
    for name, kind in choices.types.items():
        levels = dataset.spellings.get(name, () if isinstance(kind, str) else kind)
        said = f"a {kind}" if kind in (NUMBER, CATEGORY) else f"ordered, from the lowest up: {listed(levels, 12)}"
        yield Step(f"{quoted(name)} was read as {said}.", without("types", name))


def value_steps(project: Project) -> Iterator[Step]:
    dataset, settings = project.dataset, project.settings
    numeric = measured(dataset)
    if (settings.clip or settings.transform != "none") and len(dataset) and numeric.any():
        raw = dataset.values[spread(len(dataset), max(5, _SAMPLED_CELLS // len(numeric)))]
        clipped = transformed(raw, dataset, "none", settings.clip)
        about = "About " * (len(raw) < len(dataset))
        if settings.clip:
            up, down = (percent(moved[:, numeric].mean()) for moved in (clipped > raw, clipped < raw))
            effect = f"{about}{up} of the values were raised, and {down} lowered."
            said = f"Values were held to {describe_clip(settings.clip)}."
            yield Step(said, {"clip": None}, effect, raw[:, numeric], clipped[:, numeric])
        if settings.transform != "none":
            said, undo = f"Values were transformed by {_FORMULAS[settings.transform]}.", {"transform": "none"}
            try:
                before, after = clipped[:, numeric], transformed(clipped, dataset, settings.transform)[:, numeric]
                yield Step(
                    said, undo, f"They ran from {_span(before)}, and now run from {_span(after)}.", before, after
                )
            except InputError as error:
                yield Step(str(error), undo, failed=True)
    if top := settings.top_features:
        said = f"The {top:,} features with the highest {RANKINGS[settings.ranking]} were kept."
        effect = f"They are chosen from the {len(numeric):,} afresh in each fold, by its training rows alone."
        yield Step(said, {"top_features": None}, effect)


def _span(values: Floats) -> str:
    return f"{number(np.fmin.reduce(values, axis=None))} to {number(np.fmax.reduce(values, axis=None))}"
