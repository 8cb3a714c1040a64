"""A project's choices as one flat set of plain values: what Python callers pass, and scripts and saved files hold."""

import io
import os
from dataclasses import asdict, fields, replace
from typing import Any

import pandas as pd

from knn_core.analysis.settings import Grid
from knn_core.analysis.splits import Split
from knn_core.project.files import Files
from knn_core.support.errors import InputError
from knn_core.support.wording import named, quoted
from knn_core.tables import Source
from knn_core.tables.formats.records import uniform
from knn_core.tables.names import value_key

type Options = dict[str, Any]

SECOND_TABLES = ("new", "test")


def taken[T](options: Options, value: T) -> T:
    """A dataclass with the options that name its fields, which are removed from `options`."""
    mine = {field.name: options.pop(field.name) for field in fields(value) if field.name in options}  # type: ignore[arg-type]
    for name, given in mine.items():
        if hasattr(given, "tolist"):  # from NumPy or pandas
            mine[name] = given = given.tolist()
        if isinstance(given, list | range | set):
            mine[name] = tuple(given)
        elif isinstance(given, str) and (name == "features" or isinstance(getattr(value, name), tuple)):
            mine[name] = (given,)
        elif (name, given) in (("k", "auto"), ("top_features", "all")):
            mine[name] = None
    return replace(value, **mine) if mine else value  # type: ignore[type-var]


def refuse_unknown(options: Options) -> None:
    if options:
        raise InputError(f"There is no option called {', '.join(sorted(options))} for this data.")


def files_with(options: Options, files: Files) -> Files:
    choices = files.choices.labelled_by(options.pop("label", files.choices.label))
    reading, choices = taken(options, files.reading), taken(options, choices)
    sheet = as_source(options.pop("labels", files.sample_sheet))
    same = (reading, choices, sheet) == (files.reading, files.choices, files.sample_sheet)
    return files if same else replace(files, reading=reading, choices=choices, sample_sheet=sheet)


def added_to(own: Options, options: Options) -> Options:
    """Types, codes, classes and conditions that are given with a saved project join those that it has."""
    same_label = options.get("label", own.get("label")) == own.get("label")
    names = [name for name in ("types", "missing", *["classes"] * same_label) if isinstance(options.get(name), dict)]
    more = {name: own.get(name, {}) | options[name] for name in names}
    if where := options.get("where"):
        more["where"] = (*own.get("where", ()), *([where] if isinstance(where, str) else where))
    return options | more


def second_tables(options: Options) -> Options:
    """Options such as `new_sheet` and `test_encoding` say how to read them."""
    tables = {name: as_source(options.pop(name)) for name in SECOND_TABLES if name in options}
    for name, table in tables.items():
        own = {key.removeprefix(f"{name}_"): options.pop(key) for key in [*options] if key.startswith(f"{name}_")}
        if table and own:
            labels = as_source(own.pop("labels", table.labels))
            tables[name] = replace(table, reading=taken(own, table.reading), labels=labels)
            refuse_unknown({f"{name}_{key}": value for key, value in own.items()})
    return tables


def split_with(options: Options, split: Split) -> Split:
    """As on the command line, `folds` is a count, "loo" or "holdout"."""
    if isinstance(options.get("folds"), str):
        options["kind"] = options.pop("folds")
    elif "folds" in options or "split" in options:
        options["kind"] = options.pop("split", "folds")
    return taken(options, split)


def grid_from(given: Grid | Options) -> Grid:
    if isinstance(given, Grid):
        return given
    grid = taken(options := dict(given), Grid())
    refuse_unknown(options)
    return grid


def changed(value: Any, usual: Any) -> Options:
    """The fields of a dataclass that differ from the usual ones."""
    return {name: own for name, own in asdict(value).items() if own != getattr(usual, name)}


def as_source(table: Any) -> Source | None:
    """From a path, a list of paths, an open file or a DataFrame."""
    if isinstance(table, str | os.PathLike):
        return Source.from_path(table)
    if isinstance(table, list | tuple) and table and all(isinstance(path, str | os.PathLike) for path in table):
        return Source.from_paths(table)
    if isinstance(table, pd.DataFrame):
        return Source("DataFrame", uniform(table).to_parquet(), is_file=False)
    if isinstance(table, io.IOBase):
        data = table.read()
        return Source("Pasted table", data.encode() if isinstance(data, str) else data, is_file=False)
    if table is not None and not isinstance(table, Source):
        raise InputError(f"A table must be a path, an open file or a DataFrame, not {type(table).__name__}.")
    return table


def refuse_for_numbers(options: Options, label: str) -> None:
    if asked := [name for name in ("balance", "find", "threshold", "min_share") if options.get(name)]:
        raise InputError(
            f"`{asked[0]}` (--{asked[0].replace('_', '-')}) is for classes, and {quoted(label)} is read as a number."
        )


def check_share(name: str, share: Any) -> None:
    if not (isinstance(share, int | float) and 0 <= share <= 1):
        raise InputError(f"{name} is a share of the vote, from 0 to 1, not {share!r}.")


def goal_with(options: Options, classes: tuple[str, ...], find: str | None, threshold: float | None) -> tuple[Any, Any]:
    """The class to find, as the data spells it, and its threshold. Another class starts without one."""
    if "find" in options:
        asked = options.pop("find")
        spelled = {value_key(name): name for name in classes} | {name: name for name in classes}
        named_now = None if asked is None else spelled.get(str(asked)) or spelled.get(value_key(str(asked)))
        if asked is not None and named_now is None:
            raise InputError(
                f"There is no class called {quoted(str(asked))} to find. The classes are {named(classes)}."
            )
        find, threshold = named_now, threshold if named_now == find else None
    elif find not in classes:
        find, threshold = None, None
    if (threshold := options.pop("threshold", threshold)) is not None:
        check_share("The threshold", threshold)
        if find is None:
            raise InputError("A threshold needs a class to find.")
    return find, threshold
