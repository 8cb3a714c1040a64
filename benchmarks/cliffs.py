"""No peers here: every metric, K and kind of data, to show that none falls off a cliff. Then memory."""

import tracemalloc

import numpy as np

from benchmarks.timing import best_time, clouds, duration, header, row
from knn_core import KNNClassifier
from knn_core.distances import METRICS

KS = (1, 15, 100, 500)


def times(title, X, y, Q, metric="euclidean"):
    fits = [best_time(lambda k=k: KNNClassifier(k, metric, 3.5).fit(X, y).predict(Q), budget=0.3)[0] for k in KS]
    row(title, *map(duration, fits))


def main():
    header("Fit + predict, 50,000 x 16 (5,000)", *(f"K = {k}" for k in KS))
    X, y, Q = clouds(50_000, 16, 5_000)
    for metric in METRICS:
        rounded = metric == "hamming"
        times(metric + ", whole numbers" * rounded, X.round() if rounded else X, y, Q.round() if rounded else Q, metric)
    random, both = np.random.default_rng(1), np.vstack([X, Q])
    kinds = {
        "offset by 1.7e9": both + 1.7e9,
        "40 tight clusters": both * 1e-3 + 1e3 * random.normal(size=(40, 16))[random.integers(40, size=len(both))],
        "heavy tails": both / random.normal(size=both.shape),
        "units from 1 to 1e7": both * 10.0 ** (np.arange(16) / 2),
        "queries far outside": np.vstack([X, Q + 30]),
    }
    for title, values in kinds.items():
        times(f"euclidean, {title}", values[: len(X)], y, values[len(X) :])
    times("hamming, no two values equal", X, y, Q, "hamming")

    X, y, Q = clouds(1_000_000, 20, 10_000)
    tracemalloc.start()
    seconds, _ = best_time(lambda: KNNClassifier(15).fit(X, y).predict(Q), most=1)
    peak = tracemalloc.get_traced_memory()[1] + X.nbytes
    tracemalloc.stop()
    print(f"\n1,000,000 x 20 (10,000): {duration(seconds)}; arrays peak at {peak / X.nbytes:.2f} times the input.")
