"""Cross-validated scores for many settings. One search per fold and metric serves every K and weighting."""

import math
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import lru_cache, partial
from itertools import product
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from knn_core.analysis.held_out import blocks_of, each_apart
from knn_core.analysis.model import Model, Search, prepare, spread_out
from knn_core.analysis.scores import ERRORS, auc
from knn_core.analysis.settings import Grid, Settings
from knn_core.analysis.splits import Folds, Split, given_folds, make_folds, stratified_sample
from knn_core.analysis.tasks import TASKS, Task
from knn_core.data.dataset import CLASSES, Dataset, banded
from knn_core.data.prepare import Preparation
from knn_core.distances import METRICS
from knn_core.engine.index import Reducer
from knn_core.engine.settle import Neighbours
from knn_core.engine.space import takes_codes
from knn_core.engine.tally import NO_BITS
from knn_core.support import progress
from knn_core.support.arrays import Flags, Floats, Ints
from knn_core.support.errors import InputError
from knn_core.support.inputs import as_classes, as_numbers, as_rows, check_choice, column_names

type Columns = dict[str, Any]  # a part of the table of results

_KEPT_CELLS = 20_000_000  # prepared folds are reused between metrics while they take no more than this
_TRAINING_SAMPLE = 2_000


class _Voting(NamedTuple):
    ks: Ints
    weightings: Sequence[str]
    sharing: bool


def sweep(
    X: Any,
    y: Any,
    ks: Iterable[int] = range(1, 51),
    metrics: Sequence[str] = ("euclidean", "manhattan"),
    weights: Sequence[str] = ("uniform",),
    folds: Any = 5,
    scale: str | None = "standard",
    seed: int = 0,
    *,
    p: float = 2.0,
    ties: str = "fair",
    balance: bool = False,
    top_features: int | None = None,
    task: str = CLASSES,
) -> pd.DataFrame:
    """A row of cross-validated scores for each setting, pooled over all held-out rows.

    `folds` is a count, "loo", or one fold number per row. Scaling and feature selection are fitted inside
    each fold. A K larger than a fold's training rows is left out.
    """
    values = as_rows(X)
    check_choice("task", task, TASKS)
    if task == CLASSES:
        classes, labels = as_classes(y, len(values))
        truth: dict[str, Any] = {"labels": labels, "classes": tuple(map(str, classes))}
    else:
        truth = banded(as_numbers(y, len(values)))
    features = tuple(map(str, column_names(X) or range(values.shape[1])))
    dataset = Dataset("", values, features, **truth)
    if isinstance(folds, Integral):
        plan = make_folds(dataset, Split("folds", int(folds)), seed)
    elif isinstance(folds, str) and folds == "loo":
        plan = make_folds(dataset, Split("loo"), seed)
    else:
        plan = given_folds(folds, len(dataset))
    settings = Settings(p=p, ties=ties, balance=balance, scale=scale or "none", top_features=top_features, seed=seed)
    metrics, weights = ([names] if isinstance(names, str) else names for names in (metrics, weights))
    grid = Grid(tuple(ks), tuple(metrics), tuple(weights))
    return as_table(list(sweep_parts(dataset, settings, grid, plan, sharing=False)))


def joined(parts: Sequence[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def as_table(parts: Sequence[Columns]) -> pd.DataFrame:
    columns = joined(parts)
    return pd.DataFrame(columns | {"top_features": pd.array(columns["top_features"], dtype="Int64")}, copy=False)


def sweep_parts(
    dataset: Dataset,
    settings: Settings,
    grid: Grid,
    folds: Folds,
    most_tested: int | None = None,
    training: bool = False,
    sharing: bool = True,
    failures: dict[str, InputError] | None = None,
) -> Iterator[Columns]:
    """Results as they arrive, a part for each scaling, number of features and metric.

    `most_tested` caps how many held-out rows are scored. `training` adds the score on the training rows themselves.
    `sharing` gives part of the credit for a draw that the data cannot decide, so that names cannot sway a choice.
    `failures` is told why any metric could not be scored.
    """
    ks = np.array(sorted({k for k in grid.ks if k <= folds.fewest_training_rows}), dtype=np.int64)
    if not len(ks):
        raise InputError(f"Every K is larger than the {folds.fewest_training_rows} training rows of a fold.")
    voting = _Voting(ks, grid.weights or [settings.weights], sharing and settings.ties == "fair")
    tested = np.zeros(len(dataset), dtype=bool)
    tested[stratified_sample(dataset, most_tested or len(dataset), settings.seed, folds.tested)] = True
    axes = (
        grid.scales or [settings.scale],
        grid.top_features or [settings.top_features],
        grid.metrics or [settings.metric],
    )
    variants = [settings.but(scale=scale, top_features=top, metric=metric) for scale, top, metric in product(*axes)]

    @lru_cache(
        2 * folds.count
        if 2 * folds.count * dataset.spelled_width * len(dataset) <= _KEPT_CELLS and len(axes[2]) > 1
        else 0
    )
    def prepared(variant: Settings, fold: int) -> tuple[Ints, Preparation, Ints, tuple[Floats, Flags]]:
        train, test = folds.train(fold), folds.test(fold)
        preparation = prepare(dataset, variant, train)
        return train, preparation, test[tested[test]], preparation.apply(dataset.values, test[tested[test]])

    def searches(variant: Settings) -> Generator[tuple[Ints, Model, Search]]:
        if folds.one_row_each and _learns_nothing(dataset, variant):
            yield from each_apart(Model(dataset, variant, folds.rows), folds, np.flatnonzero(tested))
        elif blocks := blocks_of(dataset, variant, folds):
            for block in range(blocks.count):
                with progress.step(block, blocks.count):
                    test, preparation = blocks.test(block), prepare(dataset, variant, blocks.train(block), folds.rows)
                    yield from each_apart(Model(dataset, variant, folds.rows, preparation), folds, test[tested[test]])
        else:
            alike = variant.but(metric=next(each for each in axes[2] if takes_codes(each) == variant.coded))
            for fold in range(folds.count):
                with progress.step(fold, folds.count):
                    train, preparation, test, points = prepared(alike, fold)
                    model = Model(dataset, variant, train, preparation)
                    yield test, model, partial(model.search, *points)

    def fold_counts(variant: Settings) -> Iterator[NDArray[Any]]:
        shares.clear()
        with closing(searches(variant)) as pieces:  # so that a failure ends their steps of progress at once
            for rows, model, search in pieces:
                if len(rows) and grid.score == "auc":
                    shares.append((dataset.labels[rows], _shares(model, search, voting)))
                if len(rows):
                    yield _count(model, rows, search, voting)

    failures, done = {} if failures is None else failures, False
    shares: list[tuple[Ints, Floats]] = []  # of each fold, if they are needed
    for number, variant in enumerate(variants):
        try:
            with progress.step(number, len(variants)):
                by_fold = not (folds.one_row_each or blocks_of(dataset, variant, folds))
                scores = _pooled(TASKS[dataset.task], fold_counts(variant), spread=by_fold)
                if shares:
                    truth, pooled = map(np.concatenate, zip(*shares, strict=True))
                    scores["auc"] = np.array([auc(truth, each) for each in pooled.transpose(1, 0, 2)])
                    scores["auc_sd"] = np.full(pooled.shape[1], np.nan)
                if training:
                    scores |= _training_scores(Model(dataset, variant, folds.rows), voting)
        except InputError as error:  # one metric that cannot measure this data should not stop the others
            failures[variant.metric] = error
            continue
        size, done = len(ks) * len(voting.weightings), True
        yield {
            "k": np.tile(ks, len(voting.weightings)),
            "metric": np.full(size, variant.metric),
            "weights": np.repeat(voting.weightings, len(ks)),
            "scale": np.full(size, variant.scale),
            "top_features": np.full(size, variant.top_features or np.nan),
            **scores,
        }
    if not done:
        raise next(iter(failures.values()))


def best_row(table: pd.DataFrame | Columns, grid: Grid) -> int:
    """The position of the best setting. Among equals the largest K up to `grid.steady` wins, as the steadiest."""
    scores, rows = np.asarray(table[grid.score]), np.asarray(table["rows"])[0]
    scores = -scores if grid.score in ERRORS else scores
    peak = scores.max()
    near = scores >= peak - grid.leeway * math.sqrt(abs(peak * (1 - peak)) / rows) - 1e-12 * abs(peak)
    ks = np.asarray(table["k"])
    return int(np.lexsort((-scores, np.where(ks > (grid.steady or np.inf), ks, -ks), ~near))[0])


def settings_at(table: pd.DataFrame | Columns, row: int, settings: Settings) -> Settings:
    k, metric, weights, scale, top = (table[name][row] for name in ("k", "metric", "weights", "scale", "top_features"))
    top = None if pd.isna(top) else int(top)
    return settings.but(k=int(k), metric=str(metric), weights=str(weights), scale=str(scale), top_features=top)


def _pooled(task: Task, each_fold: Iterable[NDArray[Any]], spread: bool) -> Columns:
    total: Any = 0
    by_fold = []
    for counts in each_fold:
        total = total + counts
        if spread:
            by_fold.append(task.score(counts))
    columns: Columns = task.score(total)
    rows = columns.pop("rows").astype(np.int64)
    for name in [*columns]:
        several = len(by_fold) > 1
        columns[f"{name}_sd"] = (
            np.std([each[name] for each in by_fold], axis=0, ddof=1) if several else columns[name] * np.nan
        )
    return columns | {"rows": rows}


def _every_vote(model: Model, voting: _Voting) -> tuple[int, Reducer]:
    """How many neighbours to find, and how to turn them into the answer for each weighting and K."""
    estimator, sizes = model.estimator, np.minimum(voting.ks, len(model.rows))
    if model.dataset.targets is not None:
        return int(sizes[-1]), lambda found: (
            np.hstack([estimator.tally(found, sizes, weights).answers for weights in voting.weightings]),
        )
    bits = 1 << estimator.classes_ if voting.sharing and len(model.dataset.classes) < 63 else NO_BITS

    def winners(found: Neighbours) -> tuple[Any]:
        each = np.hstack([estimator.tally(found, sizes, weights, bits).winners for weights in voting.weightings])
        whole = len(estimator.classes_) == len(model.dataset.classes)
        return (each if whole else np.where(each < 0, each, estimator.classes_[np.maximum(each, 0)]),)

    return int(sizes[-1]), winners


def _count(model: Model, rows: Ints, search: Search, voting: _Voting) -> NDArray[Any]:
    called, (winners,) = search(*_every_vote(model, voting))
    return model.task.sums(model.dataset, rows, spread_out(called, winners, model.task.uncalled))


def _shares(model: Model, search: Search, voting: _Voting) -> Floats:
    """Of shape (rows, settings, classes)."""
    estimator, sizes = model.estimator, np.minimum(voting.ks, len(model.rows))

    def every_share(found: Neighbours) -> tuple[Any]:
        shares = np.zeros(
            (len(found.rows), len(voting.weightings) * len(sizes), len(model.dataset.classes)), np.float32
        )
        for place, (weights, k) in enumerate(product(voting.weightings, sizes)):
            shares[:, place, estimator.classes_] = estimator.tally(found, np.array([k]), weights).shares
        return (shares,)

    called, (shares,) = search(int(sizes[-1]), every_share)
    return spread_out(called, shares, 0.0)


def _training_scores(model: Model, voting: _Voting) -> Columns:
    rows = stratified_sample(model.dataset, _TRAINING_SAMPLE, rows=model.rows)
    counts = _count(model, rows, partial(model.search, *model.preparation.apply(model.dataset.values, rows)), voting)
    return {f"training_{name}": values for name, values in model.task.score(counts).items() if name != "rows"}


def _learns_nothing(dataset: Dataset, settings: Settings) -> bool:
    """Whether the model is the same with any one row gone, so that one index can serve every fold."""
    plain = settings.scale == "none" and settings.top_features is None and settings.metric != "mahalanobis"
    if not plain or settings.balance or dataset.categories or np.isnan(dataset.values).any():
        return False
    return not METRICS[settings.metric].undefined(dataset.values).any()
