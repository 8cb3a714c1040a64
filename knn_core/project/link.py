"""A project as the query of a URL, and back. docs/links.md describes the format.

A link leaves out what is at its usual value, so changing a default or a generator needs a new `VERSION`
and a migration; the tests hold links of every version.
"""

import base64
import json
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from knn_core.analysis.settings import Grid, Settings
from knn_core.analysis.splits import Split
from knn_core.data.dataset import CLASSES, NUMBERS
from knn_core.data.generators import GENERATORS, RANGES, Recipe
from knn_core.project.built_in import TYPED, UPLOAD, textbook_settings, usual_settings
from knn_core.project.course import course_file
from knn_core.project.files import Files
from knn_core.project.options import Options, changed, grid_from
from knn_core.project.project import Project
from knn_core.project.saved import SUFFIX
from knn_core.support.errors import InputError, NoRoom
from knn_core.support.limits import MAX_FEATURES, MAX_LINK_CHARACTERS, MAX_LINK_UNPACKED_BYTES, MAX_ROWS
from knn_core.tables import Choices, ReadOptions

VERSION = "2"  # in version 1, real samples start as textbook KNN

type Query = Mapping[str, str]

_SETTING_NAMES = {field.name: field.name for field in fields(Settings)} | {"seed": "fold_seed"}
_SETTING_RANGES = {"k": (1, MAX_ROWS), "p": (1.0, 100.0), "top_features": (1, MAX_FEATURES), "seed": RANGES["seed"]}
_OTHER_RANGES = {"folds": (2, 50), "parts": (2, 50), "min_share": (0.0, 1.0), "threshold": (0.0, 1.0)}
_LARGEST_SWEPT_K, _MOST_SWEPT = 200, 12


def to_query(project: Project, more: Options, more_packed: Options) -> str:
    """`more` and `more_packed` are what a page adds about its view."""
    if not isinstance(project.source, Recipe) and not project.course_file:
        raise InputError("Uploaded data never goes into a link. Links work for built-in, drawn and typed data.")
    recipe = project.source if isinstance(project.source, Recipe) else Recipe(UPLOAD)
    controls = GENERATORS[recipe.data].controls if recipe.data in GENERATORS else ()
    query: Options = {"v": VERSION} | (
        {"file": project.course_file} if recipe.data == UPLOAD else {"data": recipe.data}
    )
    query |= {name: value for name, value in changed(recipe, Recipe()).items() if name in controls}
    query |= spelled_settings(project.settings, usual_settings(recipe.data, project.unedited))
    query |= {name.replace("kind", "split"): value for name, value in changed(project.split, Split()).items()}
    query |= ({"min_share": project.min_share} if project.min_share else {}) | more
    query |= {name: value for name in ("find", "threshold") if (value := getattr(project, name)) is not None}
    query |= {"task": NUMBERS} if recipe.data == TYPED and project.dataset.task == NUMBERS else {}
    packed = {"edits": project.edits, "table": recipe.table * (recipe.data == TYPED), **more_packed}
    if isinstance(files := project.source, Files):
        packed["choices"] = changed(files.reading, ReadOptions()) | changed(files.choices, Choices())
    packed = {name: value for name, value in packed.items() if value}
    packed |= {"tuned": changed(project.tuned, Grid())} if project.tuned else {}
    if packed:
        query["packed"] = base64.urlsafe_b64encode(zlib.compress(text := _compact(packed))).decode().rstrip("=")
    link = spelled_query(query)
    if len(link) > MAX_LINK_CHARACTERS or (packed and len(text) > MAX_LINK_UNPACKED_BYTES):
        raise InputError("This scene is too large for a link. Save the project instead.")
    return link


def from_query(query: Query) -> Project:
    if query.get("v", "1") not in ("1", VERSION):
        raise InputError("This link is damaged, or comes from a newer KNN Lab.")
    path = course_file(query["file"]) if "file" in query else None
    as_it_is = Project.open(path) if path and "packed" not in query else None  # its faults are not the link's
    with reading_a_link():
        if sum(map(len, query.values())) > MAX_LINK_CHARACTERS:
            raise ValueError
        data, packed = query.get("data", Recipe.data), unpacked(query)
        numbers = {name: within(query[name], *RANGES[name]) for name in RANGES if name in query}
        others = {name: within(query[name], *bounds) for name, bounds in _OTHER_RANGES.items() if name in query}
        grid = grid_from(packed["tuned"]) if "tuned" in packed else None
        if grid and (max(grid.ks) > _LARGEST_SWEPT_K or max(map(len, grid.swept.values()), default=0) > _MOST_SWEPT):
            raise ValueError
        others |= {
            "split": query.get("split", Split.kind),
            "full": query.get("full") == _spelled(True),
            "find": query.get("find"),
            "tuned": grid,
            "edits": packed.get("edits"),
        }
        if path:
            project = replace(as_it_is or _opened(path, dict(packed.get("choices", {}))), course_file=query["file"])
            if project.saved and "v" not in query:  # a link that was written by hand changes only what it names
                return project.but(settings=settings_from(query, project, usual=project.settings))
        else:
            project = Project.built_in(data, table=str(packed.get("table", "")), **numbers)
        if data == TYPED and (task := query.get("task", CLASSES)) != project.dataset.task:
            project = project.but(task=task)
        return project.but(settings=settings_from(query, project), **others)


def _opened(path: Path, choices: Options) -> Project:
    """Only choices about the table are taken from a link, since another option could name a file."""
    own = {name: choices.get(name, value) for name, value in (vars(ReadOptions()) | vars(Choices())).items()}
    if path.suffix.lower() != SUFFIX:
        return Project.open(path, **own)
    return Project.open(path).but(**own if choices else {})


@contextmanager
def reading_a_link() -> Iterator[None]:
    """Any fault in the link becomes an InputError, whose message repeats none of it."""
    try:
        yield
    except NoRoom:
        raise
    except ValueError, TypeError, zlib.error, RecursionError:
        raise InputError("This link is damaged, or asks for more than a link may.") from None


def spelled_query(query: Options) -> str:
    return urlencode({name: _spelled(value) for name, value in query.items()}, safe=",")


def spelled_settings(settings: Settings, usual: Settings, prefix: str = "") -> Options:
    different = {"k": settings.k} | changed(settings, usual)
    return {prefix + _SETTING_NAMES[name]: "auto" if value is None else value for name, value in different.items()}


def settings_from(query: Query, project: Project, prefix: str = "", usual: Settings | None = None) -> Settings:
    changes: Options = {name: query[prefix + key] for name, key in _SETTING_NAMES.items() if prefix + key in query}
    for name, text in changes.items():
        if name in _SETTING_RANGES:
            changes[name] = None if (name, text) == ("k", "auto") else within(text, *_SETTING_RANGES[name])
        elif name == "clip":
            changes[name] = tuple(float(limit) if limit else None for limit in text.split(","))
        elif name == "balance":
            changes[name] = bool(within(text, 0, 1))
    is_old = query.get("v", "1") == "1" and "file" not in query
    usual = usual or (textbook_settings(project.data) if is_old else usual_settings(project.data, project.unedited))
    return usual.but(**changes)


def unpacked(query: Query) -> Options:
    if "packed" not in query:
        return {}
    unpacker = zlib.decompressobj()
    data = unpacker.decompress(base64.urlsafe_b64decode(query["packed"] + "=="), MAX_LINK_UNPACKED_BYTES + 1)
    if not unpacker.eof:
        raise ValueError
    return dict(json.loads(data))


def within(text: str, low: Any, high: Any) -> Any:
    value = type(low)(text)
    if not low <= value <= high:
        raise ValueError
    return value


def _compact(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _spelled(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join("" if item is None else _spelled(item) for item in value) or "pca"
    return str(int(value)) if isinstance(value, bool) else str(value).removesuffix(".0")
