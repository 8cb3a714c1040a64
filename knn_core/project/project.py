"""The one owner of all that a user chose. Pages, commands, links, saved files and scripts are views of it."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from knn_core.analysis.choosing import Choice, choose
from knn_core.analysis.estimates import Margins, find_margins
from knn_core.analysis.finding import Goal
from knn_core.analysis.model import Model, usable
from knn_core.analysis.settings import BY_HAND, Grid, Settings, automatic_k
from knn_core.analysis.splits import Split
from knn_core.analysis.tasks import TASKS
from knn_core.data.dataset import CLASSES, Dataset, NewRows
from knn_core.data.edits import Edit, apply_edits, edit_from, edits_fit
from knn_core.data.generators import Recipe
from knn_core.data.prepare import Preparation
from knn_core.project import options as given
from knn_core.project.built_in import TYPED, UPLOAD, built_in, textbook_settings, typed_table, usual_settings
from knn_core.project.classification import Classification, predict
from knn_core.project.evaluation import Evaluation, cross_validate
from knn_core.project.files import Files
from knn_core.project.plan import Plan
from knn_core.project.saved import Fitted, Saved, check_destination, is_saved, pack, unpack
from knn_core.project.tuning import Tuning, tune
from knn_core.support import memory, progress
from knn_core.support.errors import InputError
from knn_core.support.inputs import check_k
from knn_core.support.memo import Memo
from knn_core.support.notes import METHOD, noted
from knn_core.support.wording import quoted
from knn_core.tables import Source, Table, match_rows, read_table
from knn_core.tables.export import write_file
from knn_core.tables.match import unlabelled_rows
from knn_core.tables.read import read_sheet


@dataclass(frozen=True, eq=False, repr=False)
class Project:
    """A project never changes. `but` makes another, or raises ValueError if that one could not be used."""

    source: Recipe | Files
    unedited: Dataset
    dataset: Dataset
    settings: Settings
    edits: tuple[Edit, ...] = ()
    adopted: tuple[Grid, Settings] | None = None  # the last sweep whose best was taken, and that best
    split: Split = field(default_factory=Split)
    new: Source | None = None  # rows to classify
    test: Source | None = None  # rows to score on
    min_share: float = 0.0
    find: str | None = None  # a class to look for
    threshold: float | None = None  # the share of the vote from which it is called; None: chosen from the data
    saved: Saved | None = None  # the file that it was opened from
    course_file: str | None = None  # its name among those that the server offers, if it is one
    memo: Memo = field(default_factory=Memo)  # results, shared with its successors

    def __new__(cls, *arguments: Any, **fields: Any) -> Project:
        if arguments and not isinstance(arguments[0], Recipe | Files):
            raise TypeError('Start a project with Project.open("table.csv") or Project.built_in("iris").')
        return super().__new__(cls)

    @classmethod
    def open(cls, table: Any, **options: Any) -> Project:
        """From a table (a path, an open file or a DataFrame) or a saved project. The options are those of `but`."""
        if (source := given.as_source(table)) is None:
            raise InputError("A project needs a table.")
        if is_saved(source):
            project = unpack(source, cls._restored)
            memory.claim(rows := project.unedited, memory.for_table(len(rows), rows.values.size))
            return project.but(**given.added_to(project.options, options))
        files, seconds = given.files_with(options, Files(source)), given.second_tables(options)
        return cls.of(_hinted(files, seconds))._starting(seconds | options)

    @classmethod
    def built_in(cls, data: str, **options: Any) -> Project:
        """From a generator, a bundled sample or a typed `table`, by the names that links use; and any options."""
        project = cls.of(recipe := given.taken(options, Recipe(data)))
        if recipe.task not in (None, project.dataset.task):
            raise InputError(f"The label of {project.dataset.name} is always read as {project.dataset.task}.")
        return project._starting(options)

    @classmethod
    def of(cls, source: Recipe | Files) -> Project:
        dataset = built_in(source) if isinstance(source, Recipe) else source.loaded.dataset
        return cls(source, dataset, dataset, usual_settings(getattr(source, "data", UPLOAD), dataset))

    def _starting(self, options: given.Options) -> Project:
        return self.but(**({"settings": textbook_settings(self.data)} if BY_HAND & options.keys() else {}) | options)

    @classmethod
    def _restored(cls, saved: Saved) -> Project:
        project = cls(
            saved.source,
            saved.dataset,
            saved.dataset,
            Settings(),
            new=saved.seconds.get("new"),
            test=saved.seconds.get("test"),
            saved=saved,
        )
        project = project.but(**saved.options)
        return replace(project, saved=saved._replace(options=project.options))

    def but(self, **options: Any) -> Project:
        """The same project with other choices. docs/python.md lists them."""
        source, seconds = options.pop("source", self.source), given.second_tables(options)
        if isinstance(source, Files):
            source = given.files_with(options, source)
        elif source.data == TYPED and "task" in options:
            source = replace(source, task=options.pop("task"))
        project = self._with_data(source, options.pop("edits", None), seconds)
        if project.dataset.targets is not None:
            given.refuse_for_numbers(options, project.dataset.label)
            options |= {"balance": False, "find": None, "min_share": 0.0}
        settings = given.taken(options, options.pop("settings", self.settings))
        grid, min_share = options.pop("tuned", False), options.pop("min_share", self.min_share)
        find, threshold = given.goal_with(options, project.dataset.classes, self.find, self.threshold)
        given.check_share("min_share", min_share)
        adopted = self.adopted if grid is False else None if grid is None else (given.grid_from(grid), settings)
        split = given.split_with(options, replace(self.split, kind="file") if seconds.get("test") else self.split)
        given.refuse_unknown(options)
        project = replace(
            project,
            settings=settings,
            adopted=adopted,
            split=split,
            min_share=min_share,
            find=find,
            threshold=threshold,
            **seconds,
        )
        for purpose in filter(seconds.get, seconds):
            # Now, while the earlier table can still stay.
            project._make_room_for(project.matched(purpose)[1], f" of {seconds[purpose].name}")
        return project

    def _with_data(self, source: Recipe | Files, edits: Any, seconds: given.Options) -> Project:
        if isinstance(source, Files) and not (edits or self.edits):
            hinted = _hinted(source, seconds)
            source = source if hinted is source or hinted.loaded.dataset.label == self.dataset.label else hinted
        if source == self.source and edits is None:
            return self
        unedited, memo = (self.unedited, self.memo) if source == self.source else (self.of(source).dataset, Memo())
        if edits is None and self.edits and not edits_fit(self.edits, self.unedited, unedited):
            raise InputError("The project's edits were made with other columns, and do not fit these.")
        edits = self.edits if edits is None else tuple(e if isinstance(e, Edit) else edit_from(e) for e in edits)
        dataset = self.dataset if (unedited, edits) == (self.unedited, self.edits) else apply_edits(unedited, edits)
        return replace(self, source=source, unedited=unedited, dataset=dataset, edits=edits, memo=memo)

    def __repr__(self) -> str:
        return f"<Project {self.dataset.name!r}: {len(self.dataset):,} rows, {self.settings.describe()}>"

    @property
    def data(self) -> str:
        """The name of the built-in data, or UPLOAD."""
        return getattr(self.source, "data", UPLOAD)

    @property
    def files(self) -> Files | None:
        if isinstance(self.source, Files):
            return self.source
        return self.memo.call(typed_table, self.source.table, self.source.task) if self.data == TYPED else None

    @property
    def tuned(self) -> Grid | None:
        """The sweep that picked the current settings, if one did."""
        if self.adopted is None:
            return None
        (grid, best), settings = self.adopted, self.settings
        if grid.score not in TASKS[self.dataset.task].scores:  # the kind of label has changed since
            grid = replace(grid, score=Grid.score)
        return grid if all(getattr(best, name) == getattr(settings, name) for name in ("k", *grid.swept)) else None

    @property
    def options(self) -> given.Options:
        """All but the tables, as `but` takes them."""
        options = asdict(self.settings) | {"split": self.split.kind, "folds": self.split.folds}
        options |= {
            "parts": self.split.parts,
            "full": self.split.full,
            "min_share": self.min_share,
            "find": self.find,
            "threshold": self.threshold,
            "edits": [*map(tuple, self.edits)],
        }
        if isinstance(self.source, Files):
            options = (
                asdict(self.source.reading)
                | asdict(self.source.choices)
                | {"label": self.dataset.label, "task": self.dataset.task}
                | options
            )
        return options | {"tuned": self.tuned and asdict(self.tuned)}

    @cached_property
    def fitting(self) -> Project:
        """With a K that is left over from larger data lowered to fit."""
        settings = self.settings.fitting(len(self.dataset))
        return self if settings is self.settings else replace(self, settings=settings)

    @property
    def fitted(self) -> Fitted | None:
        """What the saved file holds of the model, while that is still this project's model."""
        saved = self.saved
        if saved is None or saved.fitted is None or saved.dataset is not self.unedited:
            return None
        return saved.fitted if (saved.fitted.settings, saved.fitted.edits) == (self.settings, self.edits) else None

    @property
    def as_saved(self) -> Fitted | None:
        """The same, while no option at all has changed, so that the saved score holds too."""
        return self.fitted if self.saved and self.saved.options == self.options else None

    def usable(self) -> Dataset:
        key = (self.dataset, self.settings.metric, self.settings.preparation)
        return self.memo.get("usable", key, lambda: usable(self.dataset, self.settings))

    def choice(self) -> Choice:
        """The settings with K filled in."""
        settings = self.settings
        if settings.k is not None:
            return Choice(settings, None)
        if fitted := self.fitted:
            return Choice(settings.but(k=fitted.k), fitted.peak)
        if settings.learns_k:
            return Choice(self.model().settings, None)
        return self.memo.call(choose, self.usable(), settings, automatic_k(settings, self.usable()))

    def model(self) -> Model:
        def fit() -> Model:
            dataset, fitted = self.usable(), self.fitted
            settings = self.settings if self.settings.learns_k and not fitted else self.choice().settings
            check_k(settings.k or 1, len(dataset))
            return Model(
                dataset,
                settings,
                preparation=fitted and Preparation.restored(dataset, fitted.preparation, settings.coded),
            )

        return self.memo.get("model", (self.dataset, self.settings), fit)

    @property
    def goal(self) -> Goal | None:
        return (
            Goal(self.dataset.classes.index(self.find), self.threshold) if self.find in self.dataset.classes else None
        )

    def settled_goal(self) -> Goal | None:
        """With its threshold filled in."""
        goal, fitted = self.goal, self.fitted
        if goal is None or goal.threshold is not None:
            return goal
        asked_as_now = self.saved and [self.saved.options[name] for name in ("find", "threshold")] == [self.find, None]
        if fitted and fitted.threshold and asked_as_now:
            return Goal(goal.label, fitted.threshold)
        dataset, settings = self.usable(), self.settings if self.settings.learns_k else self.choice().settings
        return self.memo.get(
            "goal", (dataset, settings, goal), lambda: goal.settled(dataset, settings, np.arange(len(dataset)))
        )

    def margins(self) -> Margins:
        """Of the intervals around predicted numbers."""
        if (fitted := self.fitted) and fitted.margins:
            return Margins(*fitted.margins)
        settings = self.settings if self.settings.learns_k else self.choice().settings
        return self.memo.call(find_margins, self.usable(), settings)

    def sweep(self, grid: Grid, full: bool = False, arriving: Callable[[Tuning], None] | None = None) -> Tuning:
        """Scores for every setting of `grid`. A caller that watches them `arriving` gets training scores too."""
        # Adopting the best changes only settings that the grid overrides, which must not start the sweep again.
        settings = self.settings.but(k=None, **{name: values[0] for name, values in grid.swept.items()})
        split = replace(self.split, kind="folds") if self.split.kind == "file" else self.split
        key = (self.dataset, settings, grid.suiting(self.dataset), split, full, arriving is not None)

        def to_the_end() -> Tuning:
            for tuning in tune(*key):
                if arriving:
                    arriving(tuning)
            return tuning

        tuning = self.memo.get("sweep", key, to_the_end)
        if self.goal and self.find and tuning.score != "auc":
            plain_vote = (
                f"These scores are of the plain vote, where the largest share wins. To tune for finding "
                f"{quoted(self.find)}, pick the best by AUC (Best by, or --score auc)."
            )
            return replace(tuning, notes=tuning.notes + noted(METHOD, [plain_vote], warning=True))
        return tuning

    def tune(self, **grid: Any) -> Project:
        """With the best of `ks`, `metrics`, `weights`, `scales` and `top_features`, by `score`."""
        tried = given.grid_from(grid)
        return self.adopting(self.sweep(tried).settings, tried)

    def adopting(self, best: Settings, grid: Grid) -> Project:
        """A second sweep builds on what the first one found, so the score must allow for both."""
        return self.but(settings=best, tuned=grid.after(self.tuned) if self.tuned else grid)

    def evaluate(self, test: Any = None) -> Evaluation:
        """Scores on rows that the model has not seen: held-out ones, or those of a `test` table."""
        if test is not None:
            return self.but(test=test).evaluate()
        if self.split.kind != "file":
            key = (self.usable(), self.settings, self.split, self.tuned, self.goal)
            return self.memo.get("evaluation", key, lambda: cross_validate(*key, self.choice))
        if self.test is None:
            raise InputError("There is no table to test on yet.")
        evaluation = self._classified("test", *self.matched("test"), 0.0).evaluation
        assert evaluation is not None
        return evaluation

    def fold_of(self, serial: int) -> Model | None:
        """The model that `evaluate` scores this row with, if it scores it."""
        plan = self.memo.call(Plan, self.usable(), self.settings, self.split, self.tuned, self.goal)
        found = np.flatnonzero(plan.dataset.row_serials == serial)
        if self.split.kind == "file" or not len(found) or (row := found[0]) not in plan.folds.tested:
            return None
        _, model = self.memo.get("round", (plan, number := int(plan.rounds.numbers[row])), lambda: plan.fit(number))
        return self.memo.get("fold", (model, plan.folds.numbers[row]), lambda: plan.apart_from(row, model))

    def classify(self, new: Any = None) -> Classification:
        """As `predict`, but always of classes."""
        if self.dataset.targets is None:
            return self.predict(new)
        files = self.source if isinstance(self.source, Files) else None
        if files is None or files.choices.task or files.loaded.is_measurement:
            raise InputError(
                f"{quoted(self.dataset.label)} is read as a measurement, not a class. Use `predict`, or make each of "
                'its numbers a class with `--task classes` (in Python, task="classes").'
            )
        return self.but(task=CLASSES).predict(new)

    def predict(self, new: Any = None) -> Classification:
        """Classes or numbers for the table `new`, or else the project's own, or else its rows that have no label."""
        if isinstance(new, NewRows):
            return self._classified("new", self, new, self.min_share)
        if new is not None:
            return self.but(new=new).predict()
        if self.new is not None:
            return self._classified("new", *self.matched("new"), self.min_share)
        if (rows := self.unlabelled()) is None:
            raise InputError(
                f"Every row of {self.dataset.name} has a label in {quoted(self.dataset.label)}. Give a second file of "
                "rows to predict, or name another column as the label."
            )
        return self.predict(rows)

    def _classified(self, slot: str, project: Project, rows: NewRows, min_share: float) -> Classification:
        self._make_room_for(rows)
        fitting = 0.5 * (self.settings.k is None or self.dataset.targets is not None)
        with progress.stage(0, fitting):
            model = project.model()
            goal = project.settled_goal() if project.dataset.targets is None else project.margins()
        with progress.stage(fitting, 1):
            key = (
                model,
                project.dataset,
                rows,
                min_share,
                goal,
                self.settings.k is None and not self.settings.learns_k,
            )
            return self.memo.get(("classified", slot), key, lambda: predict(*key))

    def _make_room_for(self, rows: NewRows, whose: str = "") -> None:
        memory.claim_shares(rows, len(rows.values), len(self.dataset.classes), whose)

    def unlabelled(self) -> NewRows | None:
        if (files := self.files) is None or not len(rows := files.loaded.unlabelled):
            return None
        return self.memo.get("unlabelled", files, lambda: unlabelled_rows(files.loaded.table, rows, self.unedited))

    def matched(self, purpose: str) -> tuple[Project, NewRows]:
        """The rows of the "new" or the "test" table, and the project narrowed to the genes that both tables have."""
        source, dataset, files = getattr(self, purpose), self.dataset, self.files

        def match() -> tuple[Dataset, NewRows, Memo]:
            if is_saved(source):
                raise InputError(
                    f"{source.name} is a saved project, not a table of rows. Open it in place of the training table."
                )
            table = self.second_table(purpose, source)
            own = source.labels and read_sheet(source.labels, table)
            shared, rows = match_rows(table, dataset, own or (files.sheet_table if files else None), bool(own))
            if purpose == "test" and rows.labels is None:
                lacks = (
                    "a sample sheet of its own"
                    if dataset.schema.genes_in_rows
                    else f"the column {quoted(dataset.label)}"
                )
                raise InputError(f"{source.name} has no labels to score against: it needs {lacks}.")
            return shared, rows, Memo()

        shared, rows, memo = self.memo.get(("matched", purpose), (dataset, source), match)
        if shared is dataset:
            return self, rows
        return replace(self, unedited=shared, dataset=shared, edits=(), memo=memo), rows

    def second_table(self, purpose: str, source: Source) -> Table:
        schema = self.dataset.schema
        return (
            self.files.read_second(source, schema, purpose) if self.files else read_table(source, None, schema, purpose)
        )

    def second_tables(self) -> dict[str, Source]:
        """Those that are in use. One that is left over from other data is no part of this project."""
        tables = {}
        for purpose, source in (("new", self.new), ("test", self.test if self.split.kind == "file" else None)):
            with suppress(InputError):
                if source and self.matched(purpose):
                    tables[purpose] = source
        return tables

    def score(self) -> Evaluation | None:
        """The evaluation that a saved file holds, if there can be one."""
        with suppress(InputError):
            return (
                self.but(split="folds") if self.split.kind == "file" and "test" not in self.second_tables() else self
            ).evaluate()
        return None

    def to_bytes(self, view: str = "") -> bytes:
        """The contents of a .knnlab file. A project that has no model yet, such as an empty canvas, is kept too."""
        fitted, choosing = None, 0.15 * (self.settings.k is None)
        with suppress(InputError):
            with progress.stage(0, choosing):
                model, choice, goal = self.model(), self.choice(), self.settled_goal()
            fitted = Fitted(
                self.settings,
                self.edits,
                model.k,
                choice.peak,
                goal and goal.threshold,
                model.preparation.fitted(),
                None,
                None if self.dataset.targets is None else self.margins(),
            )
            with progress.stage(choosing, 0.8):
                if scored := self.score():
                    fitted = fitted._replace(score=scored.scores | {"verdict": scored.verdict, "method": scored.method})
        with progress.stage(0.8, 1):
            return pack(Saved("", self.source, self.unedited, self.options, self.second_tables(), fitted, view))

    def save(self, path: str | os.PathLike[str]) -> None:
        check_destination(path)
        write_file(path, self.to_bytes())


def _hinted(files: Files, seconds: given.Options) -> Files:
    for purpose, second in seconds.items():
        if second and not is_saved(second):
            return files.hinted(second, purpose)
    return files
