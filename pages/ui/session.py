"""One tab's project and view, which carry across the pages, and what is kept when it turns to other data."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd

from knn_core.analysis.settings import Grid, Settings
from knn_core.data.dataset import Dataset
from knn_core.data.edits import Edit, edits_fit
from knn_core.data.generators import Recipe
from knn_core.project.built_in import UPLOAD, is_real, textbook_settings, usual_settings
from knn_core.project.files import Files, with_its_sheet
from knn_core.project.link import Query, from_query
from knn_core.project.options import SECOND_TABLES, files_with
from knn_core.project.project import Project
from knn_core.project.saved import is_saved
from knn_core.support.arrays import Floats
from knn_core.support.errors import InputError, NoRoom
from knn_core.support.memo import Memo
from knn_core.tables import Choices, Source
from pages.ui.playground.board import Board
from pages.ui.playground.view import TOO_LARGE, View, view_from

TRAINING, LESSON = "training", "Lesson"
COURSE = "course "  # before the name of a file that the server offers

_FEW_POINTS = ("expression", "line", "wave", "step", "noise_genes")
_REMEMBERED = 20  # datasets whose edits and settings are kept after the visitor turns to others


class Refusal(NamedTuple):
    """A table that could not be used. It is kept, so that another choice can mend it."""

    table: Any  # Files, or a Source
    why: str


class Seat:
    """A visitor's place on the server, which lasts through any reload."""


class _Kept(NamedTuple):
    edits: tuple[Edit, ...]
    settings: Settings
    adopted: tuple[Grid, Settings] | None
    whole: bool  # whether all the settings belong to this data, as when it is an upload or they were tuned on it
    view: View
    uploaded: bool


@dataclass(eq=False)
class Session:
    board: Board = field(default_factory=Board.opening)
    uploaded: Project | None = None  # the last upload that could be used
    refused: dict[str, Refusal] = field(default_factory=dict)  # by purpose: TRAINING, "new" or "test"
    notice: str = ""  # something to tell the visitor once
    controls: dict[str, Any] = field(default_factory=dict)  # what each page's own controls are set to
    boards: dict[str, tuple[Any, Board]] = field(default_factory=dict)  # of the plots outside the Playground
    downloads: dict[str, Callable[[], bytes | str]] = field(default_factory=dict)  # those on the page now
    asked: set[str] = field(default_factory=set)  # the names of the controls that are on the page now
    seat: Seat = field(default_factory=Seat)
    _recipes: dict[str, Recipe] = field(default_factory=dict)  # the last of each built-in dataset
    _kept: dict[str, _Kept] = field(default_factory=dict)  # by the data's fingerprint
    _choices: dict[tuple[str, ...], Choices] = field(default_factory=dict)  # for each way of cutting the upload
    _about_labels: dict[str | None, dict[str, Any]] = field(default_factory=dict)

    @property
    def project(self) -> Project:
        return self.board.project

    @property
    def files(self) -> Files | None:
        """The upload that is in use."""
        return self.project.source if isinstance(self.project.source, Files) else None

    @property
    def draft(self) -> Files | None:
        """An upload that is not usable yet."""
        table = self.refused[TRAINING].table if TRAINING in self.refused else None
        return table if isinstance(table, Files) else None

    @property
    def needs_sample_sheet(self) -> bool:
        return self.draft is not None and self.draft.is_matrix

    @property
    def has_uploads(self) -> bool:
        saved = self.project.saved and not self.project.course_file
        return bool(self.uploaded or self.refused or self.project.new or self.project.test or saved)

    def copy(self) -> Session:
        other = copy(self)
        vars(other).update(
            {name: dict(value) for name, value in vars(self).items() if isinstance(value, dict)}, asked=set()
        )
        return other

    def notice_refusal(self) -> None:
        """For pages that have no room to mend an upload."""
        if refusal := self.refused.pop(TRAINING, None):
            self.notice = refusal.why

    def dismiss(self, purpose: str) -> None:
        self.refused.pop(purpose, None)

    def show(self, **changes: Any) -> None:
        self.board = self.board.showing(**changes)

    def change(self, **options: Any) -> None:
        self.board = self.board.but(**options)

    def look_at(self, dataset: Dataset, row: int | Floats, as_scored: bool = False) -> None:
        """Make the new point one of the rows of `dataset`, or these values of its features."""
        if isinstance(row, np.ndarray):
            values = pd.Series(row, dataset.features).reindex(self.project.dataset.features)
            self.show(point=tuple(values.tolist()), row=None, window=None, hidden=False)
        else:
            self.show(point=None, row=int(dataset.row_serials[row]), window=None, hidden=False, as_scored=as_scored)

    def choose_data(self, name: str) -> None:
        if name.startswith(COURSE):
            self.open_link({"file": name.removeprefix(COURSE)})
        elif name == UPLOAD and self.uploaded is not None:
            self._turn_to(self.uploaded)
        else:
            self.generate(self._recipes.get(name, Recipe(name, n=60) if name in _FEW_POINTS else Recipe(name)))

    def generate(self, recipe: Recipe) -> None:
        self._turn_to(Project.of(recipe))
        if asked := self.project.unlabelled():
            self.show(point=tuple(asked.values[0].tolist()))

    def upload(self, source: Source) -> None:
        """A table to learn from, or a saved project."""
        if not is_saved(source):
            self._choices, self._about_labels = {}, {}
            return self.use(self._mended(source) or with_its_sheet(source) or Files(source))
        with self._refusing(TRAINING, source):
            project = Project.open(source)
            assert project.saved is not None
            view = View()
            with suppress(InputError):
                view = view_from(dict(parse_qsl(project.saved.view)), project)
            self.open(Board(project, view))
        return None

    def _mended(self, source: Source) -> Files | None:
        """A file that is uploaded again keeps what was chosen for it, if that still fits."""
        last = self.uploaded.files if self.uploaded else None
        if last and source.is_file and last.training.name == source.name and last.choices != Choices():
            with suppress(InputError):
                if (files := replace(last, training=source, memo=Memo())).loaded:
                    self.notice = f"Your choices for the earlier {source.name} are kept."
                    return files
        return None

    def use(self, files: Files) -> None:
        """These files or, if they cannot be used, the data as it is and the reason why."""
        with self._refusing(TRAINING, files):
            self._turn_to(Project.of(files))

    def choose(self, files: Files, **choices: Any) -> None:
        """What was chosen about a label is there again when the visitor comes back to it."""
        before = files.choices
        self._about_labels[before.label] = {"classes": before.classes, "task": before.task}
        is_other = choices.get("label", before.label) != before.label
        self.use(files_with((self._about_labels.get(choices["label"], {}) if is_other else {}) | choices, files))

    def read_again(self, files: Files, **changes: Any) -> None:
        """With another layout or sample sheet. Each choice of columns stays for as long as its column is there."""
        self._choices[files.label_columns] = files.choices
        changed = replace(files, **changes)
        earlier = self._choices.get(changed.label_columns)
        changed = replace(changed, choices=earlier) if earlier else changed.within_its_columns()
        if not earlier and changed.choices != files.choices:
            self.notice = "Some columns that you chose are not there now. They come back if you undo that change."
        self.use(changed)

    def give(self, purpose: str, source: Source) -> None:
        """A table of new or test rows. It replaces the last one only if it fits."""
        if (waiting := self.refused.get(TRAINING)) and isinstance(waiting.table, Files) and not is_saved(source):
            with suppress(InputError):  # the column that it lacks may be the label that could not be guessed
                self._turn_to(Project.of(waiting.table.hinted(source, purpose)))
        with self._refusing(purpose, source):
            self._take(purpose, source)

    def open(self, board: Board) -> None:
        """A whole scene. Second tables stay, unless it brings its own."""
        self._remember()
        seconds: dict[str, Any] = {
            name: getattr(board.project, name) or getattr(self.project, name) for name in SECOND_TABLES
        }
        self._settle(replace(board, project=replace(board.project, **seconds)))

    def open_path(self, path: str) -> None:
        with self._noticing():
            self.upload(Source.from_path(path))

    def open_link(self, query: Query) -> None:
        if query.get("lesson", "").isdecimal():
            self.controls[LESSON] = int(query["lesson"][:3])
        with self._noticing(f" This is {'your last' if self.board.address else 'the default'} scene instead."):
            if query.get("data") == UPLOAD:
                if self.uploaded is None:
                    raise InputError(
                        "An upload is never part of a link, and this tab has none. Upload it again on the Data page."
                    )
                if self.files is None or self.project.course_file:
                    self.choose_data(UPLOAD)
            elif TOO_LARGE in query:
                raise InputError("That scene was too large for an address. Open its saved project, if you have one.")
            elif query.keys() - {"lesson"}:
                project = from_query(query)
                own = dict(parse_qsl(project.saved.view)) if project.saved and "v" not in query else {}
                self.open(Board(project, view_from(own | dict(query), project)).with_its_edits_in_view())

    def forget_uploads(self) -> None:
        drawn = replace(self.project, new=None, test=None, saved=None, memo=Memo())
        board = Board.opening() if self.files else Board(drawn, self.board.view)
        kept = {name: value for name, value in self._kept.items() if not value.uploaded}
        vars(self).update(
            vars(
                Session(board, notice="Your uploads are forgotten.", seat=self.seat, _recipes=self._recipes, _kept=kept)
            )
        )

    @contextmanager
    def _refusing(self, purpose: str, table: Any) -> Iterator[None]:
        try:
            yield
            self.dismiss(purpose)
        except NoRoom as error:  # nothing could mend it, and keeping it would take room
            self.notice = str(error)
        except InputError as error:
            self.refused[purpose] = Refusal(table, str(error))

    @contextmanager
    def _noticing(self, instead: str = "") -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.notice = f"{error}{instead}"

    def _take(self, purpose: str, source: Source) -> None:
        """As on the command line, the column that a second table lacks helps to guess the label."""
        project = self.project.but(**{purpose: source}, split=self.project.split.kind)
        self.board = replace(self.board, project=project) if project.source is self.project.source else Board(project)
        self._keep_upload()

    def _keep_upload(self) -> None:
        """The course's files can be opened again at any time, so they do not take the place of the visitor's own."""
        if self.files and not (project := self.project).course_file:
            self.uploaded = replace(project, dataset=project.unedited, edits=(), new=None, test=None, memo=Memo())

    def _settle(self, board: Board) -> None:
        """Turn to other data, which a second table may now fit."""
        self.board = board
        self.dismiss(TRAINING)
        self._keep_upload()
        for purpose in SECOND_TABLES:
            if source := getattr(self.project, purpose):
                with suppress(InputError):  # its page says why it no longer fits
                    self._take(purpose, source)
            if purpose in self.refused:
                self.give(purpose, self.refused[purpose].table)

    def _remember(self) -> None:
        project, settings = self.project, self.project.settings
        if isinstance(project.source, Recipe):
            self._recipes[project.data] = project.source
        whole = bool(self.files or project.tuned or project.saved)
        if (
            whole
            or project.edits
            or project.adopted
            or settings.transform != "none"
            or settings.top_features
            or settings.clip
        ):
            kept = _Kept(project.edits, settings, project.adopted, whole, self.board.view, self.files is not None)
            self._kept = dict([*self._kept.items(), (project.unedited.fingerprint, kept)][-_REMEMBERED:])

    def _turn_to(self, fresh: Project) -> None:
        self._remember()
        old, before, dataset = self.project, self.project.unedited, fresh.unedited
        same_table = bool(self.files and fresh.files and self.files.training is fresh.files.training)
        related = same_table or fresh.data == old.data != UPLOAD
        view = replace(self.board.view, row=None, as_scored=False, window=None)
        edits: tuple[Edit, ...] = ()
        if not (related and (dataset.features, dataset.categories) == (before.features, before.categories)):
            view = replace(view, point=None, axes=None)
        settings, adopted = (old.settings, old.adopted) if related else (_carried_over(old, fresh), None)
        if self._kept and (kept := self._kept.pop(dataset.fingerprint, None)):
            view, edits = replace(view, window=kept.view.window, axes=kept.view.axes), kept.edits
            if not related:
                own = {name: getattr(kept.settings, name) for name in ("transform", "clip", "top_features", "ranking")}
                settings, adopted = kept.settings if kept.whole else settings.but(**own), kept.adopted
        if same_table and old.edits and edits_fit(old.edits, before, dataset):
            edits = old.edits
        elif related and old.edits and not edits:
            self.notice = "Your edits do not fit the changed data. They come back if you undo that change."
        data = {name: getattr(fresh, name) for name in ("source", "unedited", "dataset", "edits")}
        data["saved"] = old.saved if same_table else fresh.saved
        same_files = same_table and self.files and fresh.files and self.files.sample_sheet is fresh.files.sample_sheet
        data["course_file"] = old.course_file if same_files else None
        data |= {} if related else {"find": None, "threshold": None}
        self._settle(
            Board(replace(old, **data, settings=settings, adopted=adopted, memo=Memo()).but(edits=edits), view)
        )


def _carried_over(old: Project, fresh: Project) -> Settings:
    """The settings for other data: those chosen by hand stay, if they still make sense."""
    settings, was, usual = old.settings, textbook_settings(old.data), textbook_settings(fresh.data)
    if old.tuned is not None or settings.is_learned or (is_real(fresh.data) and not is_real(old.data)):
        return usual_settings(fresh.data, fresh.unedited)
    by_hand = settings.k != was.k and (settings.k or 0) < len(fresh.dataset)
    scale = settings.scale if was.scale == usual.scale else usual.scale
    return settings.but(
        k=settings.k if by_hand else usual.k, scale=scale, transform="none", clip=None, top_features=None
    )
