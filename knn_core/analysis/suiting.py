"""Which distances mean little on a dataset, and why."""

import numpy as np

from knn_core.data.dataset import Dataset

_FEWEST_FOR_A_PATTERN = 4


def unsuited_metrics(dataset: Dataset) -> dict[str, str]:
    width, reasons = dataset.spelled_width, {}
    sample = dataset.values[:200, :50]
    if len(sample) < 2 or np.mean(np.diff(np.sort(sample, axis=0), axis=0) == 0) < 0.5:
        reasons["hamming"] = "it only asks whether two values are equal, and here they seldom are"
    if width < _FEWEST_FOR_A_PATTERN:
        why = f"it compares the ups and downs along a row, which takes more than {('one', 'two', 'three')[width - 1]}"
        reasons |= dict.fromkeys(["correlation", "spearman"], f"{why} feature{'s' * (width > 1)}")
    if width == 1:
        reasons["cosine"] = "one feature has no angle"
    if width >= len(dataset) > 0:
        reasons["mahalanobis"] = "it needs more rows than features, to learn how they move together"
    return reasons
