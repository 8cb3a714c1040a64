"""A short Python script that gives the same predictions as the page. Users' text enters it only through `repr`."""

import re
from dataclasses import fields
from typing import Any

from knn_core.analysis.settings import Grid, Settings
from knn_core.analysis.splits import Split
from knn_core.project.files import Files
from knn_core.tables import Source
from pages.ui.playground.scene import UPLOAD, Scene

_OPENING = '''"""Prints the predictions shown in KNN Lab, as CSV. Run it beside any files that it names."""

import sys

'''
_HOMES = {
    "analysis.splits": ["Split"],
    "data.generators": ["Recipe"],
    "playground.edits": ["Edit", "apply_edits"],
    "playground.scene": ["built_in"],
    "settings": ["Grid", "Settings"],
    "study": ["Files", "rows_for"],
    "tables": ["Choices", "ReadOptions", "Source"],
    "tables.export": ["to_csv"],
}


def _call(value: Any) -> str:
    """The call that makes a dataclass, without the arguments that are at their defaults."""
    changed = [field.name for field in fields(value) if getattr(value, field.name) != field.default]
    return f"{type(value).__name__}({', '.join(f'{name}={getattr(value, name)!r}' for name in changed)})"


def _source(source: Source | None) -> str:
    if source is None:
        return "None"
    return f"Source.from_path({source.name!r}{f', sheet={source.sheet!r}' if source.sheet else ''})"


def _script(scene: Scene, files: Files | None, settings: Settings, *ending: str) -> str:
    if scene.recipe.data == UPLOAD and files is not None:
        arguments = [_source(files.training), _call(files.reading), _call(files.choices)]
        arguments += [f"{name}={_source(file)}" for name in ("sample_sheet", "new") if (file := getattr(files, name))]
        lines = [
            "files = Files(",
            *(f"    {argument}," for argument in arguments),
            ")",
            "dataset = files.loaded.dataset",
        ]
    else:
        lines = ["files = None", f"dataset = built_in({_call(scene.recipe)})"]
    if scene.edits:
        lines.append(f"dataset = apply_edits(dataset, {list(scene.edits)!r})")
    lines += [f"settings = {_call(settings)}", *ending, "sys.stdout.buffer.write(to_csv(predictions))"]
    body = "\n".join(lines)
    used = {home: [name for name in names if re.search(rf"\b{name}[(.]", body)] for home, names in _HOMES.items()}
    imports = [f"from knn_core.{home} import {', '.join(names)}" for home, names in used.items() if names]
    return _OPENING + "\n".join(["from knn_core import workflow", *imports]) + f"\n\n{body}\n"


def _new_rows(source: Source | None) -> str:
    return f"dataset, new = rows_for(dataset, files, {_source(source)})"


def evaluation_script(
    scene: Scene, files: Files | None, settings: Settings, split: Split, tuned: Grid | None, test: Source | None
) -> str:
    if test is None:
        steps = [f"result = workflow.evaluate(dataset, settings, {_call(split)}, {_call(tuned) if tuned else None})"]
    else:
        steps = [_new_rows(test), "result = workflow.evaluate_on(dataset, new, settings)"]
    return _script(scene, files, settings, *steps, "predictions = result.outcomes.predictions()")


def classification_script(
    scene: Scene, files: Files | None, settings: Settings, new: Source | None, least: float
) -> str:
    steps = [_new_rows(new), f"predictions = workflow.classify(dataset, new, settings, {least}).table()"]
    return _script(scene, files, settings, *steps)
