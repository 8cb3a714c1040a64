"""Logarithms for counts. Each row is transformed on its own, so nothing leaks between rows."""

import numpy as np

from knn_core.data.dataset import Dataset
from knn_core.support.arrays import Floats
from knn_core.support.errors import InputError
from knn_core.support.wording import quoted

TRANSFORMS = {"none": "None", "log2": "log2(x + 1)", "log-cpm": "Log counts per million"}


def transformed(values: Floats, dataset: Dataset, transform: str) -> Floats:
    """`values`, which are laid out like the dataset's, with the numeric features transformed."""
    if transform == "none":
        return values
    numeric = np.array([name not in dataset.categories for name in dataset.features])
    if (negative := (values < 0).any(axis=0) & numeric).any():
        raise InputError(
            f"{TRANSFORMS[transform]} needs values of 0 or more, but {quoted(dataset.features[negative.argmax()])} "
            "has negative ones. The data may be on a log scale already."
        )
    counts = values
    if transform == "log-cpm":
        totals = np.nansum(values, axis=1, where=numeric, keepdims=True)
        counts = values / np.where(totals > 0, totals, 1) * 1e6
    return np.log2(counts + 1, out=values.copy(), where=numeric)


def looks_like_counts(dataset: Dataset) -> bool:
    """Whether there are many features, all unlogged: none negative, and a few far above the rest."""
    if len(dataset.numeric) < 100 or not len(dataset):
        return False
    sample = dataset.values[:: len(dataset) // 20 + 1]
    sample = sample[~np.isnan(sample)]
    return bool(sample.size and sample.min() >= 0 and sample.max() > max(1000, 30 * np.median(sample)))
