"""Things about a Dataset that would make its score misleading."""

from collections.abc import Collection

import numpy as np

from knn_core.data.dataset import Dataset
from knn_core.data.selection import feature_scores
from knn_core.distances import centred_ranks, extreme_rows
from knn_core.engine.copies import find_copies
from knn_core.support.arrays import Floats, Ints
from knn_core.support.wording import counted, listed, named
from knn_core.tables.blocks import gather, spread

FEWEST_ROWS = 20  # with fewer, a column often separates the classes by chance
MOST_FEATURES = 1_000  # among more, a perfect marker is a finding rather than a leak
_GIVES_AWAY, _SAME_ORDER = 0.995, 0.9999  # rank correlations with a label that is a number


def warnings_about(dataset: Dataset) -> list[str]:
    notes = []
    if giveaways := dataset.giveaways:
        notes.append(
            f"{named(giveaways)} {'each give' if len(giveaways) > 1 else 'alone gives'} the label away. "
            "Leave out any column that would not be known for a new row."
        )
    if dataset.targets is None and len(rows := _disagreeing_duplicates(dataset)):
        notes.append(
            f"{counted(len(rows), 'row')} have the same features as another row but a different label, "
            f"so no classifier can get all of them right: {listed(dataset.row_ids[rows])}."
        )
    if len(dataset.features) <= MOST_FEATURES and len(rows := np.flatnonzero(extreme_rows(dataset.values))):
        notes.append(
            f"Over a thousand times as far out as nine in ten rows are: {'row' if len(rows) == 1 else 'rows'} "
            f"{listed(dataset.row_ids[rows])}. Check for a slip, or a code that means missing."
        )
    return notes


def giveaways(dataset: Dataset) -> tuple[str, ...]:
    if len(dataset) < max(FEWEST_ROWS, 3 * len(dataset.classes)) or not 1 < len(dataset.features) <= MOST_FEATURES:
        return ()
    sample = spread(len(dataset), 300)

    def decides(rows: Ints, column: int, categorical: bool) -> bool:
        if dataset.targets is None:
            return _decides(dataset.values[rows, column], dataset.labels[rows], categorical)
        return not categorical and _agreement(dataset.values[rows, column], dataset.targets[rows]) > _GIVES_AWAY

    return tuple(
        name
        for column, name in enumerate(dataset.features)
        if all(decides(rows, column, name in dataset.categories) for rows in (sample, np.arange(len(dataset))))
    )


def recodings(dataset: Dataset, wanted: Collection[str]) -> list[str]:
    """The features that are the label under other names, or that together are its dummy columns."""
    classes, labels = len(dataset.classes), dataset.labels
    if len(dataset) < max(FEWEST_ROWS, 3 * classes):
        return []
    columns = np.arange(len(dataset.features))
    if (targets := dataset.targets) is not None:  # in other units, or its logarithm
        rows = spread(len(dataset), 5_000)
        near = np.flatnonzero(feature_scores(dataset, rows, "f") > len(rows) / 10)[:MOST_FEATURES]
        same = [j for j in near if _agreement(dataset.values[rows, j], targets[rows]) > _SAME_ORDER]
        return _unless_all([dataset.features[j] for j in same], dataset, wanted)
    for rows in (spread(len(dataset), 12), spread(len(dataset), 100), np.arange(len(dataset))):
        values, by_class = gather(dataset.values, rows, columns), np.full((classes, len(columns)), np.nan)
        for label in np.unique(labels[rows]):
            by_class[label] = np.fmax.reduce(values[labels[rows] == label])
        steady = ~(values < by_class[labels[rows]]).any(axis=0)  # gaps aside, it has one value in each class
        columns, by_class = columns[steady], by_class[:, steady]
    known = (np.isnan(gather(dataset.values, rows, columns)).mean(axis=0) < 0.5) & ~np.isnan(by_class).any(axis=0)
    whole, dummies = [], {}
    for column, its_values in zip(columns[known].tolist(), by_class.T[known], strict=True):
        _, firsts, sizes = np.unique(its_values, return_index=True, return_counts=True)
        if len(sizes) == classes:
            whole.append(column)
        elif sorted(sizes) == [1, classes - 1]:
            dummies[column] = firsts[sizes.argmin()]
    # One dummy alone may be a real trait of one class, as milk is of mammals.
    found = [
        dataset.features[j] for j in sorted([*whole, *dummies] if len(set(dummies.values())) >= classes - 1 else whole)
    ]
    return _unless_all(found, dataset, wanted)


def _unless_all(found: list[str], dataset: Dataset, wanted: Collection[str]) -> list[str]:
    found = [name for name in found if name not in wanted]
    return found if len(found) < len(dataset.features) else []


def _agreement(values: Floats, targets: Floats) -> float:
    """The size of Spearman's correlation."""
    if (known := ~np.isnan(values)).mean() < 0.5:
        return 0.0
    ours, theirs = centred_ranks(np.array([values[known], targets[known]]))
    return float(abs(ours @ theirs) / (np.linalg.norm(ours) * np.linalg.norm(theirs) or np.inf))


def _decides(values: Floats, labels: Ints, categorical: bool) -> bool:
    """Whether each category has one class, or each class has a range of values to itself."""
    known = ~np.isnan(values)
    if known.mean() < 0.9:  # then it may be the gaps that tell
        return bool(known.any()) and not np.isin(labels[known], labels[~known]).any()
    order = np.argsort(values[known], kind="stable")
    values, labels = values[known][order], labels[known][order]
    same_value, new_label = values[1:] == values[:-1], labels[1:] != labels[:-1]
    if (same_value & new_label).any():
        return False
    return bool(same_value.mean() > 0.5 if categorical else new_label.sum() < len(np.unique(labels)))


def _disagreeing_duplicates(dataset: Dataset) -> Ints:
    first = find_copies(dataset.values)[1].first_of
    rows = np.flatnonzero(np.isin(first, first[dataset.labels != dataset.labels[first]]))
    return rows[~np.isnan(dataset.values[rows]).all(axis=1)]
