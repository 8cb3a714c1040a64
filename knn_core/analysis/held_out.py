"""Scoring within bounds: which held-out rows are scored, and when many small folds share one preparation."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from knn_core.analysis.model import Model, Search
from knn_core.analysis.settings import Settings
from knn_core.analysis.splits import Folds, Split, make_folds, stratified_sample
from knn_core.data.dataset import Dataset
from knn_core.support import progress
from knn_core.support.arrays import Ints
from knn_core.support.notes import METHOD, Note

FEWEST_SCORED, _MOST_SCORED = 20_000, 100_000  # the fewest put an accuracy within 0.7 points
_PAIRS, _SHARES = 10**10, 2 * 10**7  # of a scored row and a row; of a scored row and a class
_OF_EACH_CLASS = 200
_MOST_LEARNED, _MOST_PREPARED, _BLOCKS = 100, 2_000, 10  # folds
_SMALL_GROUP = 64  # rows


def scored_folds(dataset: Dataset, split: Split, seed: int) -> Folds:
    """Unless the split is `full`, a large table has only a sample of its held-out rows scored."""
    folds, sizes = make_folds(dataset, split, seed), dataset.class_sizes[dataset.class_sizes > 0]
    held_out = folds.tested
    for_the_rarest = min(_OF_EACH_CLASS * len(held_out) // int(sizes.min()), _MOST_SCORED)
    size = max(min(max(_PAIRS // len(dataset), for_the_rarest), _SHARES // len(sizes)), FEWEST_SCORED)
    if split.full or size >= len(held_out):
        return folds
    scored = np.zeros(len(dataset), dtype=bool)
    scored[stratified_sample(dataset, size, seed, held_out)] = True
    note = (
        f"A stratified sample of {size:,} of the {len(held_out):,} held-out rows was scored. "
        "The training rows were not sampled."
    )
    return replace(folds, scored=scored, notes=(*folds.notes, Note(note, METHOD)))


def blocks_of(dataset: Dataset, settings: Settings, folds: Folds, chooses: bool = False) -> Folds | None:
    """Larger folds to learn from, if leaving one out makes too many to learn afresh. `chooses` is any other learning.

    A row is then scored by what was learned without its block, but its neighbours are still all the other rows.
    """
    most = _MOST_LEARNED if chooses or settings.is_learned else _MOST_PREPARED
    if not folds.leaves_one_out or folds.count <= most:
        return None
    # Unlike folds, the parts of a hold-out are not made fewer for the sake of a tiny class.
    parts = make_folds(dataset, Split("holdout", parts=_BLOCKS), settings.seed, folds.rows)
    return replace(parts, count=_BLOCKS, scored=folds.scored)


def each_apart(model: Model, folds: Folds, rows: Ints) -> Iterator[tuple[Ints, Model, Search]]:
    """Some of the model's own rows, in pieces, each with a search that finds no row of the same fold.

    The search passes over a small fold. For a large one, it is quicker to index the other rows again.
    """
    sizes, own = np.bincount(folds.numbers), folds.numbers[np.searchsorted(folds.rows, rows)]
    members, firsts = folds.rows[np.argsort(folds.numbers)], sizes.cumsum() - sizes
    if (small := sizes[own] <= _SMALL_GROUP).any():
        fold, steps = own[small, None], np.arange(sizes[own[small]].max())
        groups = np.where(steps < sizes[fold], members.take(firsts[fold] + steps, mode="clip"), -1)
        yield rows[small], model, partial(model.search_own, rows[small], groups=groups)
    for done, fold in enumerate(large := np.unique(own[~small])):
        with progress.step(done, len(large)):
            rest, asked = model.without(folds.rows[folds.numbers == fold]), rows[own == fold]
        yield asked, rest, partial(rest.search, *model.preparation.apply(model.dataset.values, asked))
