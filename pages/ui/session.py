"""One visitor's data and choices, which carry across the pages. Nothing here is shared between visitors."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from knn_core.analysis.settings import Grid, Settings
from knn_core.data.dataset import Dataset, NewRows
from knn_core.data.edits import Edit
from knn_core.data.generators import Recipe
from knn_core.project.files import Files, rows_for
from knn_core.support.arrays import Floats
from knn_core.support.errors import InputError
from knn_core.tables import Source
from pages.ui.playground.board import Board
from pages.ui.playground.scene import TYPED, UPLOAD, Scene, built_in, typed_point, usual_settings

_REMEMBERED = 20  # datasets whose edits and settings are kept after the visitor turns to others


class _Kept(NamedTuple):
    scene: Scene
    adopted: tuple[Grid, Settings] | None
    was_tuned: bool


@dataclass(eq=False)
class Visit:
    board: Board = field(default_factory=lambda: Board.of(Scene()))
    files: Files | None = None  # the last upload that could be used
    draft: Files | None = None  # a later one that could not, kept so that its guesses can be overruled
    problem: str = ""  # why not
    notice: str = ""  # something to tell the visitor once
    second: dict[str, Source] = field(default_factory=dict)  # the "new" rows to classify, and the "test" table
    choices: dict[str, Any] = field(default_factory=dict)  # what each page's own controls are set to
    recipes: dict[str, Recipe] = field(default_factory=dict)  # the last recipe of each built-in dataset
    _kept: dict[str, _Kept] = field(default_factory=dict)

    @property
    def files_in_use(self) -> Files | None:
        return self.files if self.board.scene.recipe.data == UPLOAD else None

    @property
    def needs_sample_sheet(self) -> bool:
        return self.draft is not None and self.draft.is_matrix

    def show(self, **changes: Any) -> None:
        self.board = self.board.showing(**changes)

    def set(self, **changes: Any) -> None:
        self.board = self.board.set_to(self.board.scene.settings.but(**changes))

    def adopt(self, settings: Settings, grid: Grid) -> None:
        self.board = replace(self.board.set_to(settings), adopted=(grid, settings))

    def look_at(self, dataset: Dataset, row: int | Floats) -> None:
        """Make the new point one of the rows of `dataset`, or these values of its features."""
        if isinstance(row, np.ndarray):
            values = pd.Series(row, dataset.features).reindex(self.board.source.features)
            self.show(point=tuple(values.tolist()), row=None, window=None, hidden=False)
        else:
            self.show(point=None, row=int(dataset.row_serials[row]), window=None, hidden=False)

    def choose_data(self, name: str) -> None:
        if name == UPLOAD and self.files is not None:
            self._turn_to(Recipe(UPLOAD), self.files.loaded.dataset)
        else:
            self.generate(self.recipes.get(name, Recipe(name, n=60) if name == "expression" else Recipe(name)))

    def generate(self, recipe: Recipe) -> None:
        self._turn_to(recipe, built_in(recipe))
        if recipe.data == TYPED and (point := typed_point(recipe.table)):
            self.show(point=point)

    def upload(self, files: Files) -> None:
        """Use these files or, if they cannot be used, keep the data as it is and remember why."""
        try:
            dataset = files.loaded.dataset
        except InputError as error:
            self.draft, self.problem = files, str(error)
            return
        same_table = self.files_in_use is not None and self.files_in_use.training is files.training
        self._turn_to(Recipe(UPLOAD), dataset, same_table)
        self.files = files

    def open(self, scene: Scene) -> None:
        board = Board.of(scene)
        self._remember()
        self.board = board

    def give(self, purpose: str, source: Source) -> None:
        """A second table. As on the command line, the column that it lacks helps to guess the label."""
        self.second[purpose] = source
        files = self.files_in_use
        if files is not None and files.loaded.label_guessed and not self.board.scene.edits:
            with suppress(InputError):
                if (both := files.but(new=source)).loaded.dataset.label != files.loaded.dataset.label:
                    self.upload(both)

    def rows(self, purpose: str) -> tuple[Dataset, NewRows]:
        """The training data and the rows of the second table or, without one, those whose label is blank."""
        key = (self.board.dataset, self.files_in_use, self.second.get(purpose))
        return self.board.memo.get(("rows", purpose), key, lambda: rows_for(*key))

    def _remember(self) -> None:
        board, settings = self.board, self.board.scene.settings
        self.recipes[board.scene.recipe.data] = board.scene.recipe
        if board.scene.edits or board.adopted or settings.transform != "none" or settings.top_features:
            self._kept[board.source.digest] = _Kept(board.scene, board.adopted, board.tuned is not None)
            self._kept = dict(list(self._kept.items())[-_REMEMBERED:])

    def _turn_to(self, recipe: Recipe, dataset: Dataset, same_table: bool = False) -> None:
        self._remember()
        old, before, adopted = self.board.scene, self.board.source, self.board.adopted
        related = same_table or recipe.data == old.recipe.data != UPLOAD
        same_columns = related and (dataset.features, dataset.categories) == (before.features, before.categories)
        scene = old.but(recipe=recipe, edits=(), row=None, window=None)
        if not same_columns:
            scene = scene.but(point=None, axes=None)
        if not related:
            scene, adopted = scene.but(settings=_carried_over(self.board, recipe.data, len(dataset))), None
        if self._kept and (kept := self._kept.pop(dataset.digest, None)):
            scene = scene.but(edits=kept.scene.edits, window=kept.scene.window, axes=kept.scene.axes)
            if not related:
                own = {name: getattr(kept.scene.settings, name) for name in ("transform", "top_features", "ranking")}
                settings = kept.scene.settings if kept.was_tuned else scene.settings.but(**own)
                scene, adopted = scene.but(settings=settings), kept.adopted
        if same_table and _edits_fit(old.edits, before, dataset):
            scene = scene.but(edits=old.edits)
        elif related and old.edits and not scene.edits:
            self.notice = "Your edits do not fit the changed data. They come back if you undo that change."
        self.board, self.draft, self.problem = Board(scene, dataset, adopted), None, ""


def _edits_fit(edits: tuple[Edit, ...], before: Dataset, after: Dataset) -> bool:
    """Whether edits of one table still mean the same with another choice of its columns."""
    same_rows = (before.label, before.classes, len(before)) == (after.label, after.classes, len(after))
    return bool(edits) and same_rows and (before.features == after.features or not any(edit.points for edit in edits))


def _carried_over(board: Board, data: str, rows: int) -> Settings:
    """The settings for other data: those chosen by hand stay, if they still make sense."""
    settings, was, usual = board.scene.settings, usual_settings(board.scene.recipe.data), usual_settings(data)
    if board.tuned is not None:
        return Settings(**usual)
    by_hand = settings.k != was["k"] and (settings.k or 0) < rows
    return replace(
        settings,
        k=settings.k if by_hand else usual["k"],
        scale=settings.scale if was["scale"] == usual["scale"] else usual["scale"],
        transform="none",
        top_features=None,
    )
