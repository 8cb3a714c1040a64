"""A first look at a dataset."""

import numpy as np
import pandas as pd

from knn_core.analysis.splits import stratified_sample
from knn_core.data.dataset import Dataset
from knn_core.data.selection import feature_scores
from knn_core.support.wording import counted, percent, quoted

_MOST_LISTED = 10


def size_sentence(dataset: Dataset) -> str:
    if dataset.targets is not None:
        predicting = f"{quoted(dataset.label)} is a number to predict"
        return f"{counted(len(dataset), 'row')}, {counted(len(dataset.features), 'feature')}; {predicting}."
    classes = int(np.count_nonzero(dataset.class_sizes))
    return f"{counted(len(dataset), 'row')}, {counted(len(dataset.features), 'feature')}, {counted(classes, 'class')}."


def missing_values(dataset: Dataset) -> pd.DataFrame:
    """The features with the most gaps."""
    gaps = np.isnan(dataset.values).sum(axis=0)
    worst = np.argsort(-gaps, kind="stable")[: np.count_nonzero(gaps)]
    lines = [(dataset.features[j], f"{gaps[j]:,} ({percent(gaps[j] / len(dataset))})") for j in worst[:_MOST_LISTED]]
    if len(rest := worst[_MOST_LISTED:]):
        lines.append((counted(len(rest), "other"), f"{gaps[rest].sum():,}"))
    return pd.DataFrame(lines, columns=["Feature", "Missing"])


def most_telling(dataset: Dataset, few: int) -> list[int]:
    """The features in the order of their ANOVA F or, if there are only a `few`, in their own."""
    if len(dataset.features) <= few:
        return list(range(len(dataset.features)))
    return np.argsort(-feature_scores(dataset, stratified_sample(dataset, 20_000), "f"), kind="stable").tolist()
