"""A folder of tables and saved projects that a server offers by name."""

import os
from pathlib import Path

from knn_core.support.errors import InputError

FOLDER = "KNN_LAB_DATA"  # the environment variable that names it
_SUFFIXES = {".csv", ".tsv", ".txt", ".tab", ".data", ".xlsx", ".xls", ".ods", ".parquet", ".json", ".arff", ".knnlab"}
_MOST_FILES = 500


def course_files() -> dict[str, Path]:
    """A name is only ever looked up here, and never joined to a path, so that no link can reach anything else."""
    if not os.environ.get(FOLDER):
        return {}
    folder, found = Path(os.environ[FOLDER]).resolve(), {}
    for path in sorted([*folder.glob("*"), *folder.glob("*/*")]):
        name = path.relative_to(folder).as_posix()
        is_table = Path(name.lower().removesuffix(".gz")).suffix in _SUFFIXES or name.lower().endswith(".zip")
        if is_table and "/." not in f"/{name}" and path.is_file() and path.resolve().is_relative_to(folder):
            found[name] = path
    return dict(list(found.items())[:_MOST_FILES])


def course_file(name: str) -> Path:
    if (path := course_files().get(name)) is None:
        raise InputError("This server does not offer the file that the link names.")
    return path
