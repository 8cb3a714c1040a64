"""Names of columns, classes and samples: tidying them and comparing them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from typing import Any

from numpy.typing import NDArray

from knn_core.support.errors import InputError
from knn_core.support.wording import listed, named, quoted

INVISIBLE = re.compile("[\x00\x1a\u200b\ufeff]")
WORD = re.compile(r"[^\W_]+")
NOT_WORD = re.compile(r"[\W_]+")
FILLER = re.compile(r"(?<!\d)_|_(?!\d)")  # between digits it matters: s1_2 is not s12
CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
# One or two letters that are no common word, or letters in pairs.
CODE = re.compile(r"(?!([ynmft]|no|ok|on|up|ja|si|na)$)[^\W\d]{1,2}|(([^\W\d])/?\3\W?)+")
WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")


def tidy(text: str) -> str:
    """Without padding, runs of spaces or invisible characters, and with accents composed."""
    if text.isascii() and text.isalnum():
        return text
    return " ".join(unicodedata.normalize("NFC", INVISIBLE.sub("", text)).split())


def value_key(text: str, fold: bool = True) -> str:
    """Equal for two spellings of one value: 'Not fire' and 'not  fire.', or '1' and '1.0'."""
    key = unicodedata.normalize("NFKC", text).replace(" ", "")
    key = key.casefold() if fold else key
    whole = WHOLE_NUMBER.fullmatch(key)
    return whole[1] if whole else key.removesuffix(".") or key


def key_among(texts: Iterable[str]) -> Callable[[str], str]:
    """`value_key`, except that case counts where it tells codes apart, as in the genotypes AA, Aa and aa."""
    spellings = Counter(key.casefold() for key in {value_key(text, fold=False) for text in texts})
    is_meaning = any(count > 1 and CODE.fullmatch(key) for key, count in spellings.items())
    return (lambda text: value_key(text, fold=False)) if is_meaning else value_key


def name_key(name: str) -> str:
    """Equal for two spellings of one name: 'Bill length (mm)' and 'bill_length_mm'."""
    if name.startswith(("ENSG", "ENST", "ENSMUS")):  # without the version of an Ensembl ID
        name = name.partition(".")[0]
    return FILLER.sub("", NOT_WORD.sub("_", name.casefold())) or name


def words(name: str) -> str:
    """'PassengerId' -> 'passenger id'"""
    return " ".join(WORD.findall(CAMEL_HUMP.sub(" ", name).casefold()))


def numbered(position: int) -> str:
    return f"column_{position + 1}"


def distinct_names(names: Sequence[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names with repeats told apart as name, name_2, ..., and the names that were repeated."""
    taken = set(names)
    if len(taken) == len(names):
        return tuple(names), ()
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        seen[name] += 1
        new = name
        if seen[name] > 1:
            while (new := f"{name}_{seen[name]}") in taken:
                seen[name] += 1
            taken.add(new)
        result.append(new)
    return tuple(result), tuple(name for name, count in seen.items() if count > 1)


def locate(wanted: Sequence[str], among: Sequence[str]) -> list[int]:
    """Where each wanted name is, or -1. A name spelled differently counts if no other could be meant."""
    exact = {name: position for position, name in enumerate(among)}
    found = [exact.get(name, -1) for name in wanted]
    if -1 not in found:
        return found
    used = set(found)
    free = {position: name_key(name) for position, name in enumerate(among) if position not in used}
    asked = {index: name_key(name) for index, name in enumerate(wanted) if found[index] < 0}
    offers, requests = Counter(free.values()), Counter(asked.values())
    loose = {key: position for position, key in free.items() if offers[key] == requests[key] == 1}
    for index, key in asked.items():
        found[index] = loose.get(key, -1)
    return found


def resolve(wanted: Iterable[str], names: Sequence[str]) -> tuple[str, ...]:
    """The names as the table spells them."""
    wanted = list(dict.fromkeys(name.strip() for name in wanted))
    found = locate(wanted, names) if wanted else []
    for name, position in zip(wanted, found, strict=True):
        if position < 0:
            close = get_close_matches(name, names[:5_000], n=1)
            hint = f"Did you mean {quoted(close[0])}?" if close else f"The columns are {named(names)}."
            raise InputError(f"There is no column called {quoted(name)}. {hint}")
    return tuple(names[position] for position in found)


def on_lines(lines: NDArray[Any]) -> str:
    return f"line {lines[0]}" if len(lines) == 1 else f"lines {listed(lines)}"
