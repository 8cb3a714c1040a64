"""What a user is told beside a result."""

from collections.abc import Iterable
from dataclasses import dataclass

TRAINING, GROUPING, NEW, METHOD = "training", "grouping", "new", "method"


@dataclass(frozen=True)
class Note:
    text: str
    source: str  # the TRAINING table, the GROUPING of its rows, the NEW rows, or the METHOD that was applied to them
    warning: bool = False  # whether it bears on how far the results can be trusted

    def __str__(self) -> str:
        return self.text


def noted(source: str, texts: Iterable[str], warning: bool = False) -> tuple[Note, ...]:
    return tuple(Note(text, source, warning) for text in texts)
