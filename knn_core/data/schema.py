"""What a table of new rows is matched to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True, eq=False)
class Schema:
    """How the training table was laid out and written. It settles what a small second file leaves open."""

    columns: tuple[str, ...]  # all of them, used or not
    words: tuple[str, ...] = ()  # some of its text cells, by which a row of values is told from a row of names
    named: bool = True  # whether the file gave the names
    headings: tuple[str, ...] = ()  # the names before blanks and repeats were mended, if any were
    genes_in_rows: bool = False
    decimal: str | None = "."
    na_is_missing: bool = False
    units: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None  # if the user named one
    subheadings: tuple[str, ...] = ()  # the cells of any rows of units or types under the names
    titles: Mapping[str, str] = field(default_factory=dict)  # the genes' symbols or descriptions
    # What the user chose for the training table, which holds for a second one too.
    levels: Mapping[str, Sequence[str]] = field(default_factory=dict)  # of ordered categories, which count from 0
    missing: Mapping[str, Sequence[str]] = field(default_factory=dict)
    classes: Mapping[str, str] = field(default_factory=dict)  # other names for them; a blank one drops the class
    where: tuple[str, ...] = ()
