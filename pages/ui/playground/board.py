"""A scene with its data, and all that follows from them. A board never changes; its successors share its memo."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from knn_core.analysis.projection import Answer, Stage, typical_row
from knn_core.analysis.settings import Grid, Settings
from knn_core.analysis.splits import Split
from knn_core.data.dataset import Dataset
from knn_core.data.edits import apply_edits
from knn_core.data.generators import GENERATORS
from knn_core.data.transforms import transformed
from knn_core.project import workflow
from knn_core.support.arrays import Floats
from knn_core.support.memo import Memo
from pages.ui.playground.scene import Scene, Window, built_in

MAIN, RIVAL = 0, 1  # the two sides of a comparison
_PATIENCE = 0.25  # seconds
_BLANK_WINDOW = (0.0, 10.0, 0.0, 10.0)


@dataclass(frozen=True, eq=False)
class Board:
    scene: Scene
    source: Dataset  # before the scene's edits
    adopted: tuple[Grid, Settings] | None = None  # the last sweep whose best was taken, and that best
    slice: object = field(default_factory=object)  # stays the same while the point only slides along the plot
    stroke: float | None = None  # the gesture that is still making the last edit
    memo: Memo = field(default_factory=Memo)

    @classmethod
    def of(cls, scene: Scene) -> "Board":
        return cls(scene, built_in(scene.recipe))

    def showing(self, **changes: Any) -> "Board":
        """The board of a changed scene with the same data."""
        moved = not changes.keys().isdisjoint({"point", "row"})
        return replace(self, scene=self.scene.but(**changes), slice=object() if moved else self.slice)

    def set_to(self, settings: Settings) -> "Board":
        """Other settings. The point and the zoom stay, unless they would now mean something else."""
        old, board = self.scene.settings, self.showing(settings=settings)
        if settings.transform != old.transform:
            board = board.showing(point=None, window=None)
        elif len(self.source.features) > 2 and _preparation(settings) != _preparation(old):
            board = board.showing(window=None)
        return board

    @property
    def tuned(self) -> Grid | None:
        """The sweep that picked the current settings, if one did."""
        if self.adopted is None:
            return None
        (grid, best), settings = self.adopted, self.scene.settings
        return grid if all(getattr(best, name) == getattr(settings, name) for name in ("k", *grid.swept)) else None

    @cached_property
    def dataset(self) -> Dataset:
        return self.memo.get("dataset", self.scene.edits, lambda: apply_edits(self.source, self.scene.edits))

    @cached_property
    def held_out(self) -> int | None:
        """Where the row that stands in as the new point is in `dataset`."""
        if self.scene.row is None:
            return None
        found = np.flatnonzero(self.dataset.row_serials == self.scene.row)
        return int(found[0]) if len(found) else None

    @cached_property
    def training(self) -> Dataset:
        """The dataset without the held-out row, or the rest of its group."""
        dataset, row = self.dataset, self.held_out
        if row is None:
            return dataset
        units = dataset.row_serials if dataset.groups is None else dataset.groups
        return self.memo.get("training", (dataset, row), lambda: dataset.take(np.flatnonzero(units != units[row])))

    @cached_property
    def values(self) -> Floats:
        """The new point's features, after any log transform."""
        scene = self.scene
        if scene.point is not None:
            return np.array(scene.point)
        if self.held_out is not None:
            start = self.dataset.values[self.held_out]
        elif scene.recipe.data in GENERATORS and (point := GENERATORS[scene.recipe.data].point):
            start = np.array(point)
        else:
            start = self.memo.get("typical", None, lambda: typical_row(self.source))
        return transformed(start[None], self.source, scene.settings.transform)[0]

    def asked(self, side: int = MAIN) -> Settings:
        """A rival measures the same features as the main settings do, so that both can see one point."""
        main, rival = self.scene.settings, self.scene.rival
        if side == MAIN or rival is None:
            return main
        return rival.but(transform=main.transform, top_features=main.top_features, ranking=main.ranking)

    def settings(self, side: int = MAIN) -> Settings:
        """With K filled in, and no larger than the data allows."""
        settings = self.asked(side)
        if settings.k is None and len(self.dataset):
            asked, dataset = settings, self.dataset
            settings = self.memo.get(("k", side), (dataset, asked), lambda: workflow.with_k(dataset, asked))
        return settings.but(k=max(1, min(settings.k or 1, len(self.training))))

    def stage(self, side: int = MAIN) -> Stage:
        settings, axes = self.asked(side), self.scene.axes
        key = (self.training, settings.metric, settings.p, _preparation(settings), axes)
        return self.memo.get(("stage", side), key, lambda: Stage(self.training, settings, axes))

    def home(self, side: int = MAIN) -> Window:
        """The window that holds all the points."""
        return self.stage(side).window if len(self.training) else _BLANK_WINDOW

    def answer(self, side: int = MAIN) -> Answer:
        stage, settings = self.stage(side), self.settings(side)
        key = (stage, settings, self.values.tobytes())
        return self.memo.get(("answer", side), key, lambda: stage.answer(self.values, settings))

    def fitting(self, side: int = MAIN) -> Settings:
        """The settings as asked, except that a K left over from larger data is lowered to fit."""
        settings = self.asked(side)
        return settings.but(k=max(1, min(settings.k, len(self.dataset)))) if settings.k else settings

    def evaluation(self, split: Split = Split(), side: int = MAIN) -> workflow.Evaluation:
        key = (self.dataset, self.fitting(side), split, self.tuned if side == MAIN else None)
        return self.memo.get(("evaluation", side), key, lambda: workflow.evaluate(*key))

    def tuning(
        self, grid: Grid, split: Split, full: bool, arriving: Callable[[workflow.Tuning], None]
    ) -> workflow.Tuning:
        """The whole sweep. While it is slow in coming, `arriving` is shown what there is so far."""
        # Adopting the best changes only settings that the grid overrides, which must not start the sweep again.
        settings = self.scene.settings.but(k=None, **{name: values[0] for name, values in grid.swept.items()})

        def sweep() -> workflow.Tuning:
            due = time.monotonic() + _PATIENCE
            for tuning in workflow.tune(self.dataset, settings, grid, split, full, training=True):
                if time.monotonic() > due:
                    arriving(tuning)
                    due = time.monotonic() + _PATIENCE
            return tuning

        return self.memo.get("tuning", (self.dataset, settings, grid, split, full), sweep)


def _preparation(settings: Settings) -> tuple[Any, ...]:
    return settings.scale, settings.transform, settings.top_features, settings.ranking
