from pathlib import Path

import numpy as np
import pytest

from knn_core.data.dataset import Dataset

ROOT = Path(__file__).parents[1]
TABLES = ROOT.parent / "shared" / "tables"

needs_real_tables = pytest.mark.skipif(not TABLES.is_dir(), reason="the real tables are not beside this checkout")


def dataset_of(X, y, **extra):
    classes, labels = np.unique(y, return_inverse=True)
    X = np.ascontiguousarray(X, dtype=float)
    return Dataset("test", X, tuple(f"f{j}" for j in range(X.shape[1])), labels, tuple(map(str, classes)), **extra)


def overlapping(rows=150, features=4, classes=3, seed=0):
    """Classes that overlap, in features of very different sizes, with no ties."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(rows) % classes)
    X = random.normal(size=(rows, features)) + 1.2 * random.normal(size=(classes, features))[y]
    return X * 10.0 ** (np.arange(features) % 4) + 5, y
