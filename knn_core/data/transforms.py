"""Floors, ceilings and logarithms. Each row is transformed on its own, so nothing leaks between rows."""

import numpy as np

from knn_core.data.dataset import Dataset
from knn_core.support.arrays import Flags, Floats
from knn_core.support.errors import InputError
from knn_core.support.wording import quoted

TRANSFORMS = {
    "none": "None",
    "log2": "log2(x + 1)",
    "log-cpm": "Log counts per million",
    "asinh": "asinh(x / the row's median)",
}
type Clip = tuple[float | None, float | None]  # a floor and a ceiling
ARRAY_CLIP = (100, 16_000)  # what Golub and others (1999) trusted of an Affymetrix array
_HIGHEST_LOG = 100
_LOGGED = "The data may be on a log scale already."
_RAW = "Raw array intensities need a floor first, such as 100 with a ceiling of 16,000 (--clip 100,16000)."


def measured(dataset: Dataset) -> Flags:
    return np.array([name not in dataset.spellings for name in dataset.features])


def transformed(values: Floats, dataset: Dataset, transform: str, clip: Clip | None = None) -> Floats:
    """`values`, which are laid out like the dataset's, with the measured features clipped and then transformed."""
    if transform == "none" and clip is None:
        return values
    numeric = measured(dataset)
    if clip:
        values = np.clip(values, *clip, out=values.copy(), where=numeric)
    if transform == "none":
        return values
    if transform == "asinh":  # a logarithm that allows the negative values of raw array intensities
        usual = np.median(np.nan_to_num(np.abs(values[:, numeric])), axis=1, keepdims=True)
        return np.arcsinh(values / np.where(usual > 0, usual, 1), out=values.copy(), where=numeric)
    if (negative := (values < 0).any(axis=0) & numeric).any():
        raise InputError(
            f"{TRANSFORMS[transform]} needs values of 0 or more, but {quoted(dataset.features[negative.argmax()])} "
            f"has negative ones. {_RAW if np.nanmax(values) > _HIGHEST_LOG else _LOGGED}"
        )
    counts = values
    if transform == "log-cpm":
        totals = np.nansum(values, axis=1, where=numeric, keepdims=True)
        counts = values / np.where(totals > 0, totals, 1) * 1e6
    return np.log2(counts + 1, out=values.copy(), where=numeric)


def suited_transform(dataset: Dataset) -> str:
    """A logarithm, if there are many features and a few of their values are far above the rest."""
    if len(dataset.numeric) < 100 or not len(dataset):
        return "none"
    sample = dataset.values[np.argsort(dataset.row_keys)[:20]]
    sample = sample[~np.isnan(sample)]
    if not sample.size or sample.max() <= max(1000, 30 * np.median(np.abs(sample))):
        return "none"
    return "asinh" if np.fmin.reduce(dataset.values, axis=None) < 0 else "log2" if (sample % 1).any() else "log-cpm"


def looks_like_counts(dataset: Dataset) -> bool:
    return suited_transform(dataset) in ("log2", "log-cpm")


def describe_clip(clip: Clip) -> str:
    ends = zip(("floor", "ceiling"), clip, strict=True)
    return " and ".join(f"a {name} of {limit:,.10g}" for name, limit in ends if limit is not None)
