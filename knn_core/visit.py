"""One visitor's data and choices, which carry across the pages. Nothing here is shared between visitors."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from knn_core.arrays import Floats
from knn_core.data.dataset import Dataset, NewRows
from knn_core.data.generators import Recipe
from knn_core.errors import InputError
from knn_core.playground.board import Board
from knn_core.playground.scene import UPLOAD, Scene, built_in, usual_settings
from knn_core.settings import Grid, Settings
from knn_core.study import Files, rows_for
from knn_core.tables import Source

_REMEMBERED_EDITS = 20  # datasets whose edits are kept after the visitor turns to others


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
    _edited: dict[str, Scene] = field(default_factory=dict)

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
        self.board = self.board.set_to(settings, tuned=grid)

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
        self.recipes[recipe.data] = recipe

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
        self.recipes[self.board.scene.recipe.data] = self.board.scene.recipe
        if self.board.scene.edits:
            self._edited[self.board.source.digest] = self.board.scene
            self._edited = dict(list(self._edited.items())[-_REMEMBERED_EDITS:])

    def _turn_to(self, recipe: Recipe, dataset: Dataset, same_table: bool = False) -> None:
        self._remember()
        old, before = self.board.scene, self.board.source
        related = same_table or recipe.data == old.recipe.data != UPLOAD
        settings = old.settings if related else _carried_over(old, recipe.data, len(dataset))
        scene = old.but(recipe=recipe, settings=settings, edits=(), row=None, window=None)
        if not related or (dataset.features, dataset.categories) != (before.features, before.categories):
            scene = scene.but(point=None, axes=None)
        if self._edited and (edited := self._edited.pop(dataset.digest, None)):
            scene = scene.but(edits=edited.edits, window=edited.window, axes=edited.axes)
        self.board, self.draft, self.problem = Board(scene, dataset), None, ""


def _carried_over(scene: Scene, data: str, rows: int) -> Settings:
    """The settings for other data: those chosen by hand stay, if they still make sense."""
    settings, was, usual = scene.settings, usual_settings(scene.recipe.data), usual_settings(data)
    by_hand = settings.k != was["k"] and (settings.k or 0) < rows
    return replace(
        settings,
        k=settings.k if by_hand else usual["k"],
        scale=settings.scale if was["scale"] == usual["scale"] else usual["scale"],
        transform="none",
        top_features=None,
    )
