"""Numbers and lists as people read them."""

from collections.abc import Iterable, Sequence
from typing import Any

from numpy.typing import NDArray

MOST_LISTED = 5
_LONGEST_QUOTED = 60


def percent(share: float, decimals: int = 1) -> str:
    return f"{100 * share:.{decimals}f}".removesuffix(".0") + "%"


def number(value: float, digits: int = 4) -> str:
    """A few significant digits, but never fewer than the whole part has."""
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e15 else f"{value + 0.0:.{digits}g}"


def counted(count: Any, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def listed(items: Sequence[Any] | NDArray[Any], most: int = MOST_LISTED) -> str:
    """'a, b and c', cut short after a few."""
    words = [str(item) for item in items[:most]]
    if len(items) > most:
        words.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def quoted(text: str) -> str:
    text = " ".join(text[: 4 * _LONGEST_QUOTED].split())
    return f'"{text[:_LONGEST_QUOTED]}..."' if len(text) > _LONGEST_QUOTED else f'"{text}"'


def named(names: Iterable[str]) -> str:
    return listed([quoted(name) for name in names])


def shortened(text: str, longest: int) -> str:
    """Cut in the middle, since long names often start alike."""
    return text if len(text) <= longest else f"{text[: (longest - 1) // 2]}…{text[-(longest // 2) :]}"


def _shared_words(texts: list[str]) -> int:
    """The length of the whole words that all begin with."""
    differing = (place for place, letters in enumerate(zip(*texts, strict=False)) if len(set(letters)) > 1)
    return texts[0].rfind(" ", 0, next(differing, min(map(len, texts)))) + 1


def told_apart(names: Sequence[Any], longest: int) -> list[str]:
    """Short names. If any is too long, the words that all begin or end with go first."""
    texts = list(map(str, names))
    if len(texts) > 1 and max(map(len, texts)) > longest:
        start = _shared_words(texts)
        end = _shared_words([text[start:][::-1] for text in texts])
        texts = ["…" * bool(start) + text[start : len(text) - end] + "…" * bool(end) for text in texts]
    return [shortened(text, longest) for text in texts]
