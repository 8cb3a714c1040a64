"""Which rows of a table must be held out together: a subject's, a span of time's, or copies of one row."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from knn_core.analysis.dependence import Candidate, find_copies_beyond_chance, find_leak, joined_groups
from knn_core.analysis.splits import Split, make_folds
from knn_core.data.dataset import Dataset
from knn_core.support.arrays import Floats, Ints
from knn_core.support.errors import InputError
from knn_core.support.notes import GROUPING, Note
from knn_core.support.wording import counted, percent, quoted
from knn_core.tables.conditions import Clause, Column, rows_to_test
from knn_core.tables.guessing import vocabulary
from knn_core.tables.guessing.columns import DATES, Columns, variety
from knn_core.tables.guessing.subjects import FILLED, PARTS_OF_IDS, column_behind, numbered_groups, subject_names
from knn_core.tables.guessing.times import BLOCKS, blocks, moments
from knn_core.tables.table import SAMPLE

_MOST_COLUMNS = 300


class Grouper(NamedTuple):
    """`about` describes the samples, and `rows` are the table's rows that are in the dataset."""

    columns: Columns
    about: Mapping[str, pa.Array]
    rows: Ints

    def text(self, name: str) -> pa.Array:
        """A column, or one derived from it, for all the table's rows."""
        names = self.columns.table.columns
        if name in self.about or name in names:
            return self.about[name] if name in self.about else self.columns.text(names.index(name))
        if name == SAMPLE and (samples := self.columns.table.samples):
            return pa.array(samples)
        column, derive = column_behind(name)
        return derive(self.text(column))

    def by_subject(self, dataset: Dataset, group: str) -> Dataset:
        names = subject_names(self.text(group).take(self.rows))
        return replace(
            dataset, group=group, groups=numbered_groups(names), subjects=names.to_numpy(zero_copy_only=False)
        )

    def by_time(self, dataset: Dataset, column: str, test: str = "", values: str = "") -> Dataset:
        texts = self.text(column).take(self.rows)
        tested, times = rows_to_test(Clause(column, test, values), Column(texts)) if test else None, moments(texts)
        is_time = np.isfinite(times).mean() > 0.5
        if tested is None and not is_time:
            raise InputError(
                f"{quoted(column)} holds no numbers or dates. Name values to test on, as in {column}={texts[0]}."
            )
        # Settings are chosen on the same kind of split, among the training rows.
        spans = blocks(times) if is_time else None
        return replace(dataset, split_by=column + test + values, groups=spans, tested=tested)

    def by_hand(self, dataset: Dataset, subjects: Dataset, *split_by: str) -> Dataset:
        """A split that the user names. It may test on the `subjects` that it trains on, which must be said."""
        dataset = self.by_time(dataset, *split_by)
        if subjects.group is None or subjects.group == split_by[0] or subjects.groups is None:
            return dataset
        folds = make_folds(dataset, Split(), 0)
        shared = np.isin(subjects.groups[folds.test(folds.count - 1)], subjects.groups[folds.train(folds.count - 1)])
        said = (
            f"{percent(shared.mean(), 0)} of the last rows tested share their {quoted(subjects.group)} with training "
            "rows, so this score is for subjects that are known already, not for new ones."
        )
        return replace(dataset, notes=(*dataset.notes, Note(said, GROUPING, True))) if shared.any() else dataset

    def found(self, dataset: Dataset, named: str | None, in_time: bool) -> tuple[Dataset, bool]:
        """By whatever the data shows or else by the column that is `named` like a subject.

        Also whether that column looks like a measurement of the subject, and so is still worth having as a feature.
        """
        copy_of = find_copies_beyond_chance(dataset)
        candidates = (each for each in self._candidates(dataset) if in_time or not each.in_time)
        leak, said = find_leak(dataset, candidates, copy_of), ""
        if leak and leak.in_time:
            dataset = self.by_time(dataset, leak.name)
            said = f"Neighbours are close in {quoted(leak.name)} too, so the test is on later blocks of time."
        elif group := leak.name if leak else named:
            dataset = self.by_subject(dataset, group)
            why = "A row's nearest neighbours share its {}, so such rows" if leak else "Rows with the same {}"
            said = why.format(quoted(group)) + " are kept in one fold, or the score would be too high."
        dataset = replace(dataset, notes=(*dataset.notes, Note(said, GROUPING))) if said else dataset
        return with_copies(dataset, copy_of), bool(leak and leak.measured)

    def _candidates(self, dataset: Dataset) -> Iterator[Candidate]:
        columns, table, features = self.columns, self.columns.table, set(dataset.features)
        texts = np.flatnonzero(~columns.numeric & (table.text_counts > 0))[:_MOST_COLUMNS].tolist()
        own = {table.columns[column]: column for column in sorted({*columns.named, *texts})}
        for name in dict.fromkeys([*self.about, *own, *[SAMPLE] * bool(table.samples)]):
            column, feature = own.get(name), name if name in features else None
            if name == dataset.label:
                continue
            if column is not None and (columns.reasons.get(column) == DATES or self._is_timestamp(column)):
                times = moments(self.text(name).take(self.rows))
                yield from (Candidate(name, blocks(times, count), feature, True) for count in (BLOCKS, 5 * BLOCKS))
            elif column is not None and columns.numeric[column]:
                values = table.numbers[:, column]
                if columns.is_whole(column):
                    yield Candidate(name, _by_value(values[self.rows]), feature, measured=feature is not None)
                    yield from self._derived(name, feature, [FILLED] * bool(np.isnan(values).mean() > 0.3))
                elif _counts_visits(values[columns.sample]):
                    yield from self._derived(name, feature, [" without its last part"])
            else:
                distinct, filled = variety(self.text(name))
                endings = [*PARTS_OF_IDS] * (distinct > filled / 2) + [FILLED] * (filled < 0.7 * len(table))
                yield from self._derived(name, feature, ["", *endings])

    def _derived(self, name: str, feature: str | None, endings: list[str]) -> Iterator[Candidate]:
        for ending in endings:
            yield Candidate(name + ending, numbered_groups(self.text(name + ending).take(self.rows)), feature)

    def _is_timestamp(self, column: int) -> bool:
        """Named as one, or seconds or milliseconds since 1970."""
        values = self.columns.table.numbers[self.columns.sample, column]
        since_1970 = any(np.all((values > 6e8 * unit) & (values < 2.2e9 * unit)) for unit in (1, 1e3))
        name = self.columns.named.get(column, "")
        # "Time" is often a duration, unless it orders the rows.
        is_named = bool(
            vocabulary.TIME.fullmatch(name) or (name in ("time", "t") and np.all(values[1:] >= values[:-1]))
        )
        return bool(self.columns.numeric[column]) and (is_named or (since_1970 and len(set(values)) > len(values) / 2))


def _counts_visits(values: Floats) -> bool:
    """Whether numbers are written like subject.visit: nearly all different, with few different decimals."""
    return len(np.unique(values)) > 0.9 * len(values) > 4 * len(np.unique(np.modf(values)[0].round(6)))


def _by_value(values: Floats) -> Ints:
    if np.isfinite(values).all() and np.ptp(values) < len(values) and not (values % 1).any():
        return (values - values.min()).astype(np.int64)
    return np.unique(values, return_inverse=True, equal_nan=False)[1]


def with_copies(dataset: Dataset, copy_of: Ints | None) -> Dataset:
    if copy_of is None or dataset.split_by:
        return dataset
    groups = joined_groups(copy_of, copy_of if dataset.groups is None else dataset.groups)
    surplus = int(np.sum(copy_of != np.arange(len(dataset))))
    said = f"{surplus:,} of the {counted(len(dataset), 'row')} are copies of others, so copies are kept in one fold."
    return replace(
        dataset,
        groups=groups,
        copies=len(dataset) / (len(dataset) - surplus),
        notes=(*dataset.notes, Note(said, GROUPING)),
    )
