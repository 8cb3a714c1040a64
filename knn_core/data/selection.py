"""Which features to keep: those that say most about the label, or that vary most."""

from functools import partial
from typing import Any

import numpy as np

from knn_core.data.dataset import Dataset
from knn_core.distances import TOLERANCE
from knn_core.engine.compiled import kernel, read_only
from knn_core.engine.threads import in_parts
from knn_core.support.arrays import Floats, Ints

RANKINGS = {"f": "ANOVA F", "variance": "Variance"}

FLATTERS = (
    "These features were picked by the labels of these very rows, so the picture flatters: "
    "even noise would look sorted. Trust the held-out score."
)
_BLOCK = 2048  # columns whose sums stay in the cache together


def top_features(dataset: Dataset, rows: Ints, count: int, ranking: str) -> Ints:
    """The positions of the best `count` features, best first, judged on `rows` alone."""
    scores = feature_scores(dataset, rows, ranking)
    count = min(count, len(scores))
    cut = np.partition(scores, -count)[-count]
    clear = np.flatnonzero(scores > cut * (1 + TOLERANCE))
    # Names settle a draw for the last places, so that the order of the columns cannot.
    level = np.flatnonzero((scores >= cut * (1 - TOLERANCE)) & (scores <= cut * (1 + TOLERANCE)))
    drawn = sorted(level.tolist(), key=dataset.features.__getitem__)[: count - len(clear)]
    return np.concatenate([clear[np.argsort(-scores[clear], kind="stable")], drawn]).astype(np.int64)


def feature_scores(dataset: Dataset, rows: Ints, ranking: str) -> Floats:
    """A score for each feature. A categorical feature gets that of its best category."""
    labels = dataset.truth[rows] if ranking == "f" else np.zeros(len(rows), dtype=np.int64)
    score: Any = _line_scores if labels.dtype == float else partial(_class_scores, ranking=ranking)
    scores = score(dataset.values, rows, labels)
    for column, name in enumerate(dataset.features if dataset.categories else ()):
        if name in dataset.categories:
            codes, count = dataset.values[rows, column, None], len(dataset.categories[name])
            blocks = np.array_split(np.arange(count), min(count, count * len(rows) // 2**21) or 1)
            flags = ((codes == block).astype(float) for block in blocks)
            scores[column] = max(score(each, np.arange(len(rows)), labels).max(initial=0) for each in flags)
    return scores


def _line_scores(values: Floats, rows: Ints, labels: Floats) -> Floats:
    """The F of a straight line through each feature's known values."""
    scores, labels = np.empty(values.shape[1]), (labels - labels.mean()) / (labels.std() or 1.0)
    for start in range(0, len(scores), step := max(1, 2**21 // len(rows))):
        block = values[rows, start : start + step]
        known = ~np.isnan(block)
        count = known.sum(axis=0)
        with np.errstate(all="ignore"):
            block = np.where(known, block - np.nansum(block, axis=0) / count, 0)
            block /= np.abs(block).max(axis=0)
            spread = labels**2 @ known - (labels @ known) ** 2 / count
            explained = (labels @ block) ** 2 / (block**2).sum(axis=0) / spread
            scores[start : start + step] = explained / np.maximum(1 - explained, 1e-12) * (count - 2)
    return np.nan_to_num(scores).clip(0)


def _class_scores(values: Floats, rows: Ints, labels: Ints, ranking: str) -> Floats:
    view = read_only(values)
    scores, classes = np.empty(values.shape[1]), int(labels.max()) + 1

    def score_blocks(first: int, last: int) -> None:
        for start in range(first * _BLOCK, last * _BLOCK, _BLOCK):
            width = min(_BLOCK, values.shape[1] - start)
            # Sums are taken from one of the rows, and in its units, so that large values lose nothing.
            some = values[rows[:: len(rows) // 8 + 1], start : start + width]
            origin = np.nan_to_num(np.fmin.reduce(some))
            unit = np.nan_to_num(np.fmax.reduce(some) - origin)
            unit[unit < 1e-300] = 1
            sums = np.zeros((3, classes, width))
            _add_rows(view, rows, labels, start, origin, 1 / unit, sums)
            with np.errstate(all="ignore"):
                scores[start : start + width] = _f_ratio(*sums) if ranking == "f" else _spread(*sums[:, 0]) * unit

    in_parts(score_blocks, -(-values.shape[1] // _BLOCK), len(rows) * values.shape[1])
    return np.nan_to_num(scores, nan=0.0, posinf=1e300)


def _f_ratio(counts: Floats, totals: Floats, squares: Floats) -> Floats:
    means, classes = totals / np.maximum(counts, 1), (counts > 0).sum(axis=0)
    between = (counts * (means - totals.sum(axis=0) / counts.sum(axis=0)) ** 2).sum(axis=0)
    within = np.maximum((squares - totals * means).sum(axis=0), 1e-12 * between)
    return between / (classes - 1) / (within / (counts.sum(axis=0) - classes))


def _spread(counts: Floats, totals: Floats, squares: Floats) -> Floats:
    return np.sqrt(np.maximum(squares / counts - (totals / counts) ** 2, 0))


@kernel
def _add_rows(
    values: Floats, rows: Ints, labels: Ints, start: int, origin: Floats, scale: Floats, sums: Floats
) -> None:
    """Count, sum and sum of squares by class and column, skipping missing cells, without copying the rows."""
    for i in range(len(rows)):
        row, counts, totals, squares = (
            values[rows[i], start:],
            sums[0, labels[i]],
            sums[1, labels[i]],
            sums[2, labels[i]],
        )
        for j in range(len(origin)):
            present = row[j] == row[j]
            value = (row[j] - origin[j]) * scale[j] if present else 0.0
            counts[j] += present
            totals[j] += value
            squares[j] += value * value
