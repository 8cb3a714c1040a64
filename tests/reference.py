"""The voting rules written the slow, obvious way on SciPy's distances. The engine is tested against this."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import rankdata


def distances(X, Q, metric, p=2.0):
    X, Q = np.asarray(X, dtype=float), np.asarray(Q, dtype=float)
    if metric == "spearman":
        return distances(rankdata(X, axis=1), rankdata(Q, axis=1), "correlation")
    extra = {"p": p} if metric == "minkowski" else {}
    if metric == "mahalanobis":
        extra = {"VI": np.linalg.inv(np.atleast_2d(np.cov(X.T)))}
    found = cdist(Q, X, {"manhattan": "cityblock"}.get(metric, metric), **extra)
    return np.where(found < 1e-14, 0, found) if metric in ("cosine", "correlation") else found


def votes_of(far, k, weights, ties):
    kth = np.sort(far)[k - 1]
    level = np.isclose(far, kth, rtol=1e-9, atol=0)
    seats = ((far < kth) & ~level).astype(float)
    left = k - int(seats.sum())
    if ties == "fair":
        seats[level] = left / level.sum()
    else:
        seats[np.flatnonzero(level)[:left]] = 1
    votes = seats
    if weights == "distance":
        votes = seats * (far == 0) if far.min() == 0 else seats / far
    elif weights == "soft":
        votes = seats * np.exp(far.min() - far)
    return votes


def average(far, y, k, weights="uniform", ties="fair"):
    return np.average(y, weights=votes_of(far, k, weights, ties))


def decide(far, y, k, weights="uniform", ties="fair", balance=False):
    """The label and the vote shares for one query, given its distance to every training row."""
    (classes, sizes), votes = np.unique(y, return_counts=True), votes_of(far, k, weights, ties)
    totals = np.array([votes[y == label].sum() for label in classes]) / (sizes if balance else 1)
    leaders = classes[np.isclose(totals, totals.max(), rtol=1e-9, atol=0)]
    if ties == "fair":
        nearest = np.array([far[y == label].min() for label in leaders])
        leaders = leaders[np.isclose(nearest, nearest.min(), rtol=1e-9, atol=0)]
    return leaders[0], totals / totals.sum()


def predict(X, y, Q, k, metric="euclidean", p=2.0, **rules):
    answers = [decide(far, np.asarray(y), k, **rules) for far in distances(X, Q, metric, p)]
    return np.array([label for label, _ in answers]), np.array([shares for _, shares in answers])
