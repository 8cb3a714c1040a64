"""The sweep, and the best of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import pandas as pd

from knn_core.analysis.held_out import blocks_of
from knn_core.analysis.model import usable
from knn_core.analysis.scores import ERRORS
from knn_core.analysis.settings import Grid, Settings
from knn_core.analysis.splits import Split, make_folds, stratified_sample
from knn_core.analysis.sweep import as_table, best_row, settings_at, sweep_parts
from knn_core.data.dataset import Dataset
from knn_core.support.errors import InputError
from knn_core.support.notes import METHOD, Note, noted

TUNING_SAMPLE = 10_000


@dataclass(frozen=True, eq=False)
class Tuning:
    table: pd.DataFrame
    best: int  # a position in the table
    settings: Settings  # the best ones
    notes: tuple[Note, ...]
    score: str  # what they are best by

    def ranked(self) -> pd.DataFrame:
        ascending = [self.score in ERRORS, False]
        return self.table.sort_values([self.score, "k"], ascending=ascending, kind="stable", key=lambda x: x.round(12))


def tune(
    dataset: Dataset, settings: Settings, grid: Grid, split: Split, full: bool = False, training: bool = False
) -> Iterator[Tuning]:
    """The sweep so far, each time more of it is ready. Unless `full`, large data is sampled."""
    dataset = usable(dataset, settings.but(metric="euclidean"))
    rows = stratified_sample(dataset, len(dataset) if full else TUNING_SAMPLE, settings.seed)
    folds = make_folds(dataset, split, settings.seed, rows)
    remarks = []
    if len(rows) < len(dataset):
        remarks.append(f"These scores come from a stratified sample of {len(rows):,} of the {len(dataset):,} rows.")
    if max(grid.ks) > folds.fewest_training_rows:
        remarks.append(f"K stops at {folds.fewest_training_rows}, the number of training rows in a fold.")
    if any(blocks_of(dataset, settings.but(scale=scale), folds) for scale in grid.scales or [settings.scale]):
        remarks.append("A row's neighbours are all the rows that stay in, but its scaling is from ten folds.")
    notes, parts = dataset.notes + folds.notes + noted(METHOD, remarks), []
    failures: dict[str, InputError] = {}
    for part in sweep_parts(dataset, settings, grid, folds, training=training, failures=failures):
        parts.append(part)
        table = as_table(parts)
        best = best_row(table, grid)
        yield (tuning := Tuning(table, best, settings_at(table, best, settings), notes, grid.score))
    if skipped := [metric for metric in grid.metrics if metric not in set(table["metric"])]:
        why = [f"No {metric} scores. {failures[metric]}" for metric in skipped]
        yield replace(tuning, notes=notes + noted(METHOD, why))
