"""Putting features with different units on an equal footing."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from knn_core.support.arrays import Floats


def mean_and_deviation(numbers: Floats) -> tuple[Floats, Floats]:
    """A constant column gets a deviation of exactly 0, and 1e300 does not overflow."""
    moved = numbers - numbers[0]
    mean = np.einsum("ij->j", moved) / len(moved)
    moved -= mean
    with np.errstate(over="ignore"):
        deviation = np.sqrt(np.einsum("ij,ij->j", moved, moved) / len(moved))
    if len(extreme := np.flatnonzero((deviation < 1e-140) | (deviation > 1e140))):
        deviation[extreme] = np.hypot.reduce(moved[:, extreme] / np.sqrt(len(moved)), axis=0, initial=0.0)
    return numbers[0] + mean, deviation


def median_and_iqr(numbers: Floats) -> tuple[Floats, Floats]:
    low, median, high = np.percentile(numbers, [25, 50, 75], axis=0)
    return median, high - low


class Scaling(NamedTuple):
    title: str
    summary: str  # how a list of settings says it
    fit: Callable[[Floats], tuple[Floats, Floats]]  # training rows -> what to subtract from each column, and divide by
    learns: bool = False  # whether weights are then learned from the labels


SCALINGS = {
    "learned": Scaling("Learned from the labels", "learned weights", mean_and_deviation, learns=True),
    "standard": Scaling("Standard (mean 0, SD 1)", "standard scaling", mean_and_deviation),
    "minmax": Scaling("Min-max (0 to 1)", "minmax scaling", lambda rows: (rows.min(axis=0), np.ptp(rows, axis=0))),
    "robust": Scaling("Robust (median, IQR)", "robust scaling", median_and_iqr),
    "none": Scaling("None", "unscaled", lambda rows: (np.zeros(rows.shape[1]), np.ones(rows.shape[1]))),
}
