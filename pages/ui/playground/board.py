"""A project, a view of it, and what the plot shows of them. A board never changes; its successors share its memo."""

import math
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from knn_core.analysis.model import Model, usable
from knn_core.analysis.projection import Answer, Projection, typical_row
from knn_core.analysis.regions import Window, fitted, holds, window_around
from knn_core.analysis.settings import Settings
from knn_core.data.dataset import Dataset
from knn_core.data.generators import GENERATORS, Recipe
from knn_core.data.samples import SAMPLES
from knn_core.project.built_in import UPLOAD
from knn_core.project.link import VERSION, spelled_query, to_query
from knn_core.project.options import taken
from knn_core.project.project import Project
from knn_core.support.arrays import Floats
from knn_core.support.errors import InputError
from knn_core.support.memo import Memo
from pages.ui.playground.view import TOO_LARGE, View, spelled_view

MAIN, RIVAL = 0, 1  # the two sides of a comparison
_OPENING: dict[str, Any] = {"data": "moons", "n": 30, "seed": 20, "k": 5, "point": (1.3, -0.1)}
_BLANK_WINDOW = (0.0, 10.0, 0.0, 10.0)


@dataclass(frozen=True, eq=False)
class Board:
    project: Project
    view: View = field(default_factory=View)
    slice: object = field(default_factory=object)  # stays the same while the point only slides along the plot
    stroke: float | None = None  # the gesture that is still making the last edit
    memo: Memo = field(default_factory=Memo)
    drawing: object = None  # the point, as it was when it came from the pad

    @classmethod
    def of(cls, data: str, **options: Any) -> Board:
        """Built-in data, with any parts of its recipe, its project's options and its view."""
        recipe, view = taken(options, Recipe(data)), taken(options, View())
        return cls(Project.built_in(**vars(recipe), **options), view)

    @classmethod
    def opening(cls) -> Board:
        """Few points, and a star in a gap between them, so that the dashed lines are the first thing seen."""
        return cls.of(**_OPENING)

    def with_its_edits_in_view(self) -> Board:
        """Links used to hold the window from before the first edit, which need not hold the edits."""
        if not (self.project.edits and self.view.window):
            return self
        before = Board(self.project.but(edits=()), View(axes=self.view.axes))
        return self.showing(window=None) if np.allclose(self.view.window, before.home()) else self

    def shown(self, window: Window, aspect: float, side: int = MAIN) -> Window:
        """What a plot of this shape shows, to hold `window`."""
        if not len(self.training):
            return fitted(window, np.ones(2), aspect) if self.dataset.targets is None else window
        projection = self.projection(side)
        return window if projection.is_line else fitted(window, projection.plane.units, aspect)

    def showing(self, **changes: Any) -> Board:
        changes = ({"as_scored": False} if "row" in changes else {}) | changes
        moved = not changes.keys().isdisjoint({"point", "row"})
        return replace(self, view=replace(self.view, **changes), slice=object() if moved else self.slice)

    def but(self, **options: Any) -> Board:
        """Other options for the project. The point and the zoom stay, unless they would now mean something else."""
        board = replace(self, project=self.project.but(**options))
        old, new = self.project.settings, board.project.settings
        if (new.transform, new.clip) != (old.transform, old.clip):
            return board.showing(point=None, window=None)
        if len(self.dataset.features) > 2 and new.preparation != old.preparation:
            return board.showing(window=None)
        return board

    @property
    def dataset(self) -> Dataset:
        return self.project.dataset

    @property
    def link(self) -> str:
        """The query that opens this scene."""
        return to_query(self.project, *spelled_view(self.view, self.project))

    @cached_property
    def address(self) -> str:
        """The query to keep in the address bar, so that even a restarted server loses as little as it can."""
        try:
            return "" if (link := self.link) == _opening_link() else link
        except InputError:
            return f"data={UPLOAD}" if self.project.data == UPLOAD else f"{TOO_LARGE}=1"

    def to_bytes(self) -> bytes:
        """The saved project, with this view in it."""
        return self.project.fitting.to_bytes(
            spelled_query({"v": VERSION} | spelled_view(self.view, self.project, math.inf)[0])
        )

    @cached_property
    def held_out(self) -> int | None:
        """Where the row that stands in as the new point is in `dataset`."""
        found: Any = () if self.view.row is None else np.flatnonzero(self.dataset.row_serials == self.view.row)
        return int(found[0]) if len(found) else None

    @cached_property
    def fold(self) -> Model | None:
        """The model that the held-out row was scored with, if it is shown so."""
        row = self.view.row
        return self.project.fold_of(row) if self.view.as_scored and row is not None else None

    @cached_property
    def training(self) -> Dataset:
        """The dataset without the held-out row, or the rest of its group or its fold."""
        dataset, row = self.dataset, self.held_out
        if self.fold:
            trained = self.fold.dataset.row_serials[self.fold.rows]
            return self.memo.get("training", self.fold, lambda: dataset.take(dataset.row_serials.searchsorted(trained)))
        if row is None:
            return dataset
        units = dataset.row_serials if dataset.groups is None else dataset.groups
        return self.memo.get("training", (dataset, row), lambda: dataset.take(np.flatnonzero(units != units[row])))

    @cached_property
    def values(self) -> Floats:
        """The new point's features, after any log transform."""
        project = self.project
        if self.view.point is not None:
            return np.array(self.view.point)
        if self.held_out is not None:
            start = self.dataset.values[self.held_out]
        elif project.data in GENERATORS and (point := GENERATORS[project.data].point):
            start = np.array(point)
        elif project.data in SAMPLES and SAMPLES[project.data].drawing and project.unedited.pictures:
            start = project.unedited.pictures.drawn(SAMPLES[project.data].drawing)
        else:
            start = self.memo.call(typical_row, project.unedited)
        return project.settings.transformed(start[None], self.dataset)[0]

    def side(self, side: int = MAIN) -> Project:
        """A rival measures the same features as the main settings do, so that both can see one point."""
        main, rival = self.project.settings, self.view.rival
        if side == MAIN or rival is None:
            return self.project
        settings = rival.but(
            transform=main.transform, clip=main.clip, top_features=main.top_features, ranking=main.ranking
        )
        return replace(self.project, settings=settings, memo=self.memo.call(Memo))

    def settings(self, side: int = MAIN) -> Settings:
        """With K filled in, and no larger than the data allows."""
        project = self.side(side)
        if self.fold and side == MAIN:
            return self.fold.settings.fitting(len(self.training))
        return project.choice().settings.fitting(len(self.training)) if len(self.dataset) else project.settings.but(k=1)

    def projection(self, side: int = MAIN) -> Projection:
        settings, axes = self.settings(side) if self.fold else self.side(side).settings, self.view.axes
        key = (self.training, settings.metric, settings.p, settings.preparation, axes)

        def project() -> Projection:
            if self.fold and side == MAIN:
                return Projection(self.fold, axes)
            whole = self.side(side) if settings.is_learned and self.training is self.dataset else None
            return Projection(
                whole.fitting.model() if whole else Model(usable(self.training, settings), settings), axes
            )

        return self.memo.get(("projection", side), key, project)

    def home(self, side: int = MAIN) -> Window:
        """The window that holds all the points."""
        return self.projection(side).window if len(self.training) else _BLANK_WINDOW

    def window(self, aspect: float, side: int = MAIN) -> Window:
        """What must be in view: the zoom, or else all the points and the star."""
        home, main = self.home(side), self.project.settings
        if not len(self.training):
            return self.view.window or home
        plane = self.projection(side).plane
        if self.view.window and (plane.features or self.side(side).settings.scale == main.scale):
            return self.view.window
        if holds(self.shown(home, aspect, side), star := self.star(side)):
            return home
        return window_around(np.vstack([np.reshape(home, (2, 2)).T, star]), plane.units)

    def star(self, side: int = MAIN) -> Floats:
        """Where the new point is drawn."""
        projection, answer = self.projection(side), self.answer(side)
        place = projection.place_of(self.values, answer.encoded)
        if projection.is_line:
            place[1] = np.mean(self.home(side)[2:]) if self.view.hidden or answer.why is None else answer.why.prediction
        return place

    def answer(self, side: int = MAIN) -> Answer:
        projection, settings = self.projection(side), self.settings(side)
        key = (projection, settings, self.values.tobytes())
        return self.memo.get(("answer", side), key, lambda: projection.answer(self.values, settings))


@cache
def _opening_link() -> str:
    return Board.opening().link
