"""The ways in which a column can say whose row it is."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knn_core.support.arrays import Ints
from knn_core.tables.cells.kinds import ALWAYS_MISSING, NA_WORDS

STEM = " without its last letter"
FILLED = ", filled down"

_BREAK, _WORD = r"[-_ ./\\:#|]+", r"[^-_ ./\\:#|]+"
_PART = _BREAK + _WORD


def _cut(pattern: str, kept: str = "") -> Callable[[pa.Array], pa.Array]:
    return lambda texts: pc.replace_substring_regex(pc.utf8_trim_whitespace(texts), pattern, kept)


def _filled_down(texts: pa.Array) -> pa.Array:
    return pc.fill_null_forward(pc.if_else(pc.equal(pc.utf8_trim_whitespace(texts), ""), None, texts)).fill_null("")


# A column's name with one of these endings stands for what the function makes of the column.
PARTS_OF_IDS = {
    STEM: _cut(r"(\d)[-_ ]?[A-Za-z]$", r"\1"),
    " without its last part": _cut(rf"{_PART}(\.[a-z]\w{{1,4}})?$"),
    " without its last two parts": _cut(rf"{_PART}{_PART}(\.[a-z]\w{{1,4}})?$"),
    " without its last number": _cut(r"(\d[A-Za-z]+)\d+$", r"\1"),
    " without its first part": _cut(f"^{_WORD}{_BREAK}"),
    " up to its first break": _cut(f"{_BREAK}.*"),
}
DERIVED = PARTS_OF_IDS | {FILLED: _filled_down}


def column_behind(name: str) -> tuple[str, Callable[[pa.Array], pa.Array]]:
    """The column that a derived name comes from, and how."""
    ending = next((ending for ending in DERIVED if name.endswith(ending)), None)
    return (name.removesuffix(ending), DERIVED[ending]) if ending else (name, lambda texts: texts)


def subject_names(texts: pa.Array) -> pa.Array:
    """One spelling for each subject, whatever its case or padding; blank where there is none."""
    names = pc.replace_substring_regex(pc.utf8_lower(pc.utf8_trim_whitespace(texts)), r"^(\d+)[.,]0+$|\s", r"\1")
    return pc.if_else(pc.is_in(names, pa.array([*ALWAYS_MISSING, *NA_WORDS])), "", names)


def numbered_groups(names: pa.Array) -> Ints:
    """Numbered in the order of their names. A row without a name is a group of its own."""
    coded = names.dictionary_encode()
    ranks = np.argsort(pc.sort_indices(coded.dictionary).to_numpy())[coded.indices.to_numpy()]
    alone = pc.equal(names, "").to_numpy(zero_copy_only=False)
    return np.where(alone, len(coded.dictionary) - 2 + np.cumsum(alone), ranks - alone.any()).astype(np.int64)
