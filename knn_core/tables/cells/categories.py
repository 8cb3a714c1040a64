"""Text as codes: the classes of a label, the categories of a feature, the members of a group."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from knn_core.data.dataset import sorted_names
from knn_core.support.arrays import Ints
from knn_core.tables.cells.kinds import ALWAYS_MISSING, MISSING, NA_WORDS, PLAIN, TEXT, read_spelled
from knn_core.tables.names import WHOLE_NUMBER, key_among, tidy

NO_VALUE = -1


@dataclass(frozen=True, eq=False)
class Coded:
    codes: Ints  # positions in `names`, or NO_VALUE
    names: tuple[str, ...]
    merged: tuple[tuple[str, str], ...] = ()  # (a rarer spelling, the name it counts as)

    def spelled(self) -> np.ndarray:
        return np.array([*self.names, ""], dtype=object)[self.codes]


def encode(texts: pa.Array, na_is_missing: bool | None, merge: bool = True) -> Coded:
    """Spellings that differ only in case or spaces become one name: the commonest of them."""
    coded = texts.dictionary_encode()
    indices = coded.indices.to_numpy()
    counts = np.bincount(indices, minlength=len(coded.dictionary))
    spellings = [tidy(text) for text in coded.dictionary.to_pylist()]
    kinds = read_spelled(coded.dictionary)[1]
    among_numbers = (kinds >= PLAIN).any() and not (kinds == TEXT).any()
    absent = {"", *ALWAYS_MISSING, *(NA_WORDS if na_is_missing else ())}

    key, by_key = key_among(spellings) if merge else str, dict[str, str]()
    chosen: list[str | None] = [None] * len(spellings)
    for index in np.argsort(-counts, kind="stable").tolist():
        spelling = spellings[index]
        if spelling.casefold() not in absent and not (among_numbers and kinds[index] == MISSING):
            whole = WHOLE_NUMBER.fullmatch(spelling) if among_numbers and merge else None
            spellings[index] = spelling = whole[1] if whole else spelling
            chosen[index] = by_key.setdefault(key(spelling), spelling)
    names = sorted_names(by_key.values())
    positions: dict[str | None, int] = {name: position for position, name in enumerate(names)}
    codes = np.array([positions.get(name, NO_VALUE) for name in chosen], dtype=np.int64)[indices]
    merged = {(spelling, name) for spelling, name in zip(spellings, chosen, strict=True) if name and name != spelling}
    return Coded(codes, names, tuple(sorted(merged)))


def respell(texts: pa.Array, known: Sequence[str], na_is_missing: bool | None) -> Coded:
    """Codes that continue the known names: a value that is none of them gets a position after the last."""
    coded = encode(texts, na_is_missing and not any(name.casefold() in NA_WORDS for name in known), merge=False)
    exact = {name: position for position, name in enumerate(known)}
    key = key_among(known)
    loose = {key(name): position for position, name in enumerate(known)}
    names, codes = list(known), []
    for name in coded.names:
        code = exact[name] if name in exact else loose.setdefault(key(name), len(names))
        if code == len(names):
            names.append(name)
        codes.append(code)
    return Coded(np.array([*codes, NO_VALUE], dtype=np.int64)[coded.codes], tuple(names))
