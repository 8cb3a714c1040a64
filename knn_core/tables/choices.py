"""What a user chooses about a table's columns, rows and classes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from knn_core.data.dataset import CLASSES, NUMBERS
from knn_core.support.errors import InputError
from knn_core.support.inputs import check_choice
from knn_core.support.wording import quoted
from knn_core.tables.cells.missing import EVERY_COLUMN, Codes
from knn_core.tables.conditions import column_and_condition, columns_in
from knn_core.tables.guessing.subjects import column_behind
from knn_core.tables.names import locate, resolve
from knn_core.tables.table import CATEGORY, NUMBER, ORDERED, SAMPLE, Type


@dataclass(frozen=True)
class Choices:
    label: str | None = None  # None leaves it to be guessed
    features: tuple[str, ...] | None = None  # exactly these
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()  # columns to put back, beside those used anyway
    group: str | None = None  # None leaves it to be guessed; "" is no grouping
    split_by: str | None = None  # "year", "year>=2005" or "site=a,b"
    types: Mapping[str, Type] = field(default_factory=dict)
    missing: Codes = field(default_factory=dict)
    where: tuple[str, ...] = ()  # conditions that a row must meet, all of them
    classes: Mapping[str, str] = field(default_factory=dict)  # other names for them; a blank one drops the class
    task: str | None = None  # the kind of label; None leaves it to be guessed

    def __post_init__(self) -> None:
        """One form for what Python callers and saved files give, so that equal choices compare equal."""
        missing = self.missing if isinstance(self.missing, Mapping) else {EVERY_COLUMN: self.missing}
        if not (isinstance(self.types, Mapping) and isinstance(self.classes, Mapping)):
            raise InputError('types and classes are dictionaries, such as {"old name": "new name"}.')
        vars(self).update(
            types={name: kind if isinstance(kind, str) else _texts(kind) for name, kind in self.types.items()},
            missing={name: _texts(codes) for name, codes in missing.items()},
            where=_texts(self.where),
            classes={str(old): "" if new is None else str(new).strip() for old, new in self.classes.items()},
        )
        check_choice("The task", self.task or CLASSES, (CLASSES, NUMBERS))
        for name, kind in self.types.items():
            if kind not in (NUMBER, CATEGORY, ORDERED) and (isinstance(kind, str) or len(kind) < 2):
                raise InputError(
                    f"The type of {quoted(name)} must be number, category, ordered, or its values from the lowest up."
                )

    @property
    def wanted(self) -> tuple[str, ...]:
        return (*(self.features or ()), *self.keep)

    def labelled_by(self, label: str | None) -> Choices:
        """What was chosen about one label does not hold for another."""
        is_other = self.label not in (None, label)
        return replace(self, label=label, classes={}, task=None) if is_other else replace(self, label=label)

    def spelled_as(self, names: Sequence[str]) -> Choices:
        """With each column as the table spells it. One that is not there is refused."""

        def one(name: str) -> str:
            return name if name == EVERY_COLUMN else resolve([name], names)[0]

        if (group := self.group) and group not in names:
            column = column_behind(group)[0]
            group = (column if column == SAMPLE else one(column)) + group.removeprefix(column)
        return replace(
            self,
            label=self.label and one(self.label),
            features=None if self.features is None else resolve(self.features, names),
            ignore=resolve(self.ignore, names),
            keep=resolve(self.keep, names),
            group=group,
            types={one(name): kind for name, kind in self.types.items()},
            missing={one(name): codes for name, codes in self.missing.items()},
        )

    def within(self, there: Collection[str]) -> Choices:
        """Without the choices that name a column which is not there."""

        def left(names: Collection[str]) -> tuple[str, ...]:
            return tuple(name for name in names if name in there or name == EVERY_COLUMN)

        label, group = (name if name in there or name == "" else None for name in (self.label, self.group))
        names = list(there)
        return Choices(
            self.label,
            left(self.features or ()) or None,
            left(self.ignore),
            left(self.keep),
            group,
            self.split_by if column_and_condition(self.split_by or "", names).column in there else None,
            {name: self.types[name] for name in left(self.types)},
            {name: self.missing[name] for name in left(self.missing)},
            tuple(each for each in self.where if -1 not in locate(columns_in(each, names), names)),
            self.classes,
            self.task,
        ).labelled_by(label)


def _texts(given: Any) -> tuple[str, ...]:
    each = [] if given is None else [given] if isinstance(given, str | int | float) else given
    return tuple(text for text in (str(item).strip() for item in each) if text)
