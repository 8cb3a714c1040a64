"""A project as one .knnlab file: JSON, plain arrays and the user's own files, in a zip. docs/projects.md describes it.

The rows are kept as they were read, beside the files that they came from, so that a later reader cannot change a
saved model. Changing what any part means needs a new `VERSION` and a migration; the tests hold a file of each version.
"""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from knn_core.analysis.estimates import Margins
from knn_core.analysis.settings import Settings
from knn_core.data.dataset import CLASSES, Dataset
from knn_core.data.edits import Edit, edit_from
from knn_core.data.generators import Recipe
from knn_core.data.learning.learned import Learned
from knn_core.data.prepare import Preparation
from knn_core.data.schema import Schema
from knn_core.project.built_in import TYPED, check_recipe
from knn_core.project.files import Files
from knn_core.project.options import SECOND_TABLES, Options, files_with, taken
from knn_core.support import limits, progress
from knn_core.support.errors import InputError, NoRoom
from knn_core.support.inputs import check_k
from knn_core.support.notes import Note
from knn_core.tables import Choices, ReadOptions, Source
from knn_core.tables.export import check_output
from knn_core.tables.formats.archive import check_unpacked_size
from knn_core.tables.formats.source import check_size

VERSION, SUFFIX = 3, ".knnlab"

_MANIFEST = "project.json"
_ARRAYS = ("values", "labels", "targets", "groups", "tested")
_LISTS = ("ids", "subjects")
_NAMES = ("name", "features", "classes", "label", "categories", "group", "copies", "split_by", "giveaways", "id_column")
_OPTIONS = {
    *vars(Settings()),
    *vars(ReadOptions()),
    *vars(Choices()),
    "split",
    "folds",
    "parts",
    "full",
    "min_share",
    "find",
    "threshold",
    "edits",
    "tuned",
}
_PIECE = 2**24
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError, AttributeError)


class Fitted(NamedTuple):
    """The model of these settings and edits."""

    settings: Settings
    edits: tuple[Edit, ...]
    k: int
    peak: float | None
    threshold: float | None
    preparation: dict[str, NDArray[Any]]
    score: dict[str, Any] | None  # the scores, their verdict and their method
    margins: tuple[float, ...] | None = None  # of the intervals, if the label is a number


class Saved(NamedTuple):
    name: str  # of the file
    source: Recipe | Files
    dataset: Dataset  # before edits
    options: Options
    seconds: dict[str, Source]
    fitted: Fitted | None
    view: str  # what the Playground showed, as the query of a link


def is_saved(source: Source) -> bool:
    return source.name.lower().endswith(SUFFIX) or source.data.startswith(_MANIFEST.encode(), 30)


def check_destination(path: str | os.PathLike[str]) -> None:
    check_output(path, (SUFFIX,))
    if os.path.isfile(path) and not is_saved(Source.from_path(path)):
        raise InputError(f"{path} is there already, and is not a project. Choose another name.")


def pack(saved: Saved) -> bytes:
    dataset, fitted, source = saved.dataset, saved.fitted, saved.source
    own = {"training": source.training, "labels": source.sample_sheet} if isinstance(source, Files) else {}
    own |= {f"{role}_labels": table.labels for role, table in saved.seconds.items()}
    tables = {role: table for role, table in (own | saved.seconds).items() if table}
    arrays = {f"rows/{name}": getattr(dataset, name) for name in _ARRAYS if getattr(dataset, name) is not None}
    arrays |= {f"model/{name}": array for name, array in (fitted.preparation if fitted else {}).items()}
    manifest = {
        "format": "knn-lab project",
        "version": VERSION,
        "options": saved.options,
        "recipe": asdict(source) if isinstance(source, Recipe) else None,
        "tables": {role: {"name": table.name, "reading": vars(table.reading)} for role, table in tables.items()},
        "model": fitted and {name: getattr(fitted, name) for name in ("k", "peak", "threshold", "score", "margins")},
        "view": saved.view,
        "arrays": list(arrays),
        "rows": {name: getattr(dataset, name) for name in _NAMES}
        | {"notes": [*map(asdict, dataset.notes)], "read_as": dataset.read_as and vars(dataset.read_as)}
        | {name: getattr(dataset, name).tolist() for name in _LISTS if getattr(dataset, name) is not None},
    }
    parts = {_MANIFEST: json.dumps(manifest).encode(), **{f"tables/{role}": t.data for role, t in tables.items()}}
    for name, array in arrays.items():
        np.save(buffer := io.BytesIO(), array, allow_pickle=False)
        parts[f"{name}.npy"] = buffer.getvalue()

    packed, total, done = io.BytesIO(), sum(map(len, parts.values())), 0
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in parts.items() if total <= limits.MAX_UNPACKED_BYTES else ():
            with archive.open(name, "w") as member:
                for start in range(0, len(data), _PIECE):
                    progress.report((done := done + member.write(data[start : start + _PIECE])) / total)
    if done < total or packed.tell() > limits.MAX_FILE_BYTES:
        raise InputError(
            f"This project is too large to save. A file may hold {limits.MAX_FILE_BYTES >> 20:,} MB, or "
            f"{limits.MAX_UNPACKED_BYTES >> 20:,} MB unpacked."
        )
    return packed.getvalue()


def unpack[T](source: Source, restore: Callable[[Saved], T]) -> T:
    """What `restore` makes of the file. If it cannot use what the file holds, the file is damaged."""
    refusal = ""
    try:
        with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
            try:
                check_size(len(source.data))
                check_unpacked_size(sum(entry.file_size for entry in archive.infolist()))
            except InputError as error:
                refusal = str(error)
            if not refusal and (manifest := json.loads(archive.read(_MANIFEST)))["version"] > VERSION:
                refusal = "This project was saved by a newer KNN Lab. Upgrade to open it."
            if not refusal:
                return restore(_read(source.name, _migrated(manifest), archive))
    except NoRoom:
        raise
    except (*_DAMAGE, LookupError, TypeError, ValueError):
        refusal = "This project is damaged or cut short, or is not a KNN Lab project."
    raise InputError(f"{source.name}: {refusal}")


def _migrated(manifest: dict[str, Any]) -> dict[str, Any]:
    if manifest["version"] < 2:  # labels were classes, and of how a second table is read only its sheet was chosen
        if not (recipe := manifest["recipe"]) or recipe["data"] == TYPED:
            (recipe or manifest["options"]).update(task=CLASSES)
        manifest["model"] = manifest["model"] and manifest["model"] | {"margins": None}
        for about in manifest["tables"].values():
            about["reading"] = {"sheet": about["sheet"]}
    return manifest


def _read(name: str, manifest: dict[str, Any], archive: zipfile.ZipFile) -> Saved:
    def array(path: str) -> Any:
        return np.load(io.BytesIO(archive.read(f"{path}.npy")), allow_pickle=False)

    rows, options, model = manifest["rows"], manifest["options"], manifest["model"]
    if not options.keys() <= _OPTIONS:  # any other could name a file on the machine that opens it
        raise ValueError
    by_row = {name: array(f"rows/{name}") for name in _ARRAYS if f"rows/{name}" in manifest["arrays"]}
    by_row |= {
        name: np.array(rows[name], object if isinstance(rows[name][0], str) else np.int64)
        for name in _LISTS
        if name in rows
    }
    dataset = Dataset(name="", features=(), classes=(), **by_row)
    dataset = replace(
        taken({name: rows[name] for name in _NAMES}, dataset),
        categories={name: tuple(names) for name, names in rows["categories"].items()},
        notes=tuple(Note(**note) for note in rows["notes"]),
        read_as=rows["read_as"] and taken(dict(rows["read_as"]), Schema(())),
    )
    tables = {
        role: Source(str(about["name"]), archive.read(f"tables/{role}"), ReadOptions(**about["reading"]), is_file=False)
        for role, about in manifest["tables"].items()
    }
    source: Recipe | Files
    if manifest["recipe"]:
        check_recipe(source := Recipe(**manifest["recipe"]))
    else:
        source = files_with(dict(options), Files(tables["training"], sample_sheet=tables.get("labels")))
    fitted = None
    if model:
        preparation = {
            name: array(f"model/{name}")
            for name in (*Preparation.FITTED, *Learned._fields * (options["scale"] == "learned"))
        }
        settings, edits = taken(dict(options), Settings()), tuple(map(edit_from, options["edits"]))
        fitted = Fitted(settings, edits, model["k"], model["peak"], model["threshold"], preparation, model["score"])
        fitted = fitted._replace(margins=model["margins"] and Margins(*map(float, model["margins"])))
    _check(dataset, fitted)
    seconds = {
        role: replace(tables[role], labels=tables.get(f"{role}_labels")) for role in SECOND_TABLES if role in tables
    }
    return Saved(name, source, dataset, options, seconds, fitted, str(manifest["view"]))


def _check(dataset: Dataset, fitted: Fitted | None) -> None:
    """The zip's checksums catch accidents. This catches a file that was put together wrongly."""

    def are_below(codes: NDArray[Any], count: int) -> bool:
        return bool(((codes >= 0) & (codes < count)).all())

    rows, width, values = len(dataset), len(dataset.features), dataset.values
    position = {name: column for column, name in enumerate(dataset.features)}
    sound = [
        all(isinstance(name, str) for name in (dataset.name, dataset.label, *dataset.features, *dataset.classes)),
        (values.shape, values.dtype, values.flags.c_contiguous) == ((rows, width), np.float64, True),
        not np.isinf(values).any() and 1 <= dataset.copies <= max(1, rows),
        dataset.targets is None or (dataset.targets.dtype == float and np.isfinite(dataset.targets).all()),
        dataset.tested is None or dataset.tested.dtype == bool,
        dataset.labels.dtype == np.int64 and are_below(dataset.labels, len(dataset.classes)),
        dataset.groups is None or (dataset.groups.dtype == np.int64 and are_below(dataset.groups, rows)),
        all(
            each is None or each.shape == (rows,)
            for each in (getattr(dataset, name) for name in (*_ARRAYS[1:], *_LISTS))
        ),
        *(are_below(np.nan_to_num(values[:, position[name]]), len(of)) for name, of in dataset.categories.items()),
    ]
    if fitted is not None:
        check_k(fitted.k)
        numeric, medians, centre, spread, categorical, codes, *learned = fitted.preparation.values()
        if learned:  # compiled code follows these arrays unchecked
            starts, knots, levels, slopes, importance, _ = learned
            sound += [
                starts.dtype == np.int64 and starts.shape == (len(numeric) + len(codes) + 1,) and starts[0] == 0,
                bool((np.diff(starts) > 1).all())
                and knots.shape == levels.shape[:-1] == (starts[-1],)
                and levels.size > 0,
                slopes.shape == importance.shape == starts[1:].shape,
                all(each.dtype == np.float64 and np.isfinite(each).all() for each in (knots, levels, slopes)),
            ]
        sound += [
            all(
                each.dtype == np.int64 and each.ndim == 1 and are_below(each, width) for each in (numeric, categorical)
            ),
            all(each.shape == numeric.shape and np.isfinite(each).all() for each in (medians, centre, spread)),
            bool((spread > 0).all()) and codes.shape == categorical.shape,
            fitted.score is None or all(isinstance(fitted.score[part], str) for part in ("verdict", "method")),
        ]
    if not all(sound):
        raise ValueError
