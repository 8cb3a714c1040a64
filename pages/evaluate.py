"""How good is the model on rows that it has not seen?"""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from knn_core.analysis.held_out import FEWEST_SCORED
from knn_core.analysis.splits import SPLITS
from knn_core.output.methods import methods
from knn_core.output.report import html_report
from knn_core.project.evaluation import Evaluation
from knn_core.project.project import Project
from knn_core.support.notes import GROUPING
from pages.ui import controls, diagnosis, downloads, finding, grouping, preparing, scoring, sources
from pages.ui.shell import page
from pages.ui.tabs import session
from pages.ui.text import lead, notes, plain
from pages.ui.widgets import bound, choice, sections, upload
from pages.ui.work import progress_bar

_SHORT_SCRIPT = 5_000  # characters; a longer one has a table in it


def split_controls() -> None:
    current = session()
    split = current.project.split
    choice("Test by", split.kind, SPLITS, lambda kind: current.change(split=kind), width=160)
    if split.kind == "folds":
        controls.folds_field()
    elif split.kind == "holdout":
        shares = {parts: f"{1 / parts:.0%}" for parts in sorted({10, 5, 4, 3, 2, split.parts}, reverse=True)}
        choice("Held out", split.parts, shares, lambda parts: current.change(parts=parts), width=120)


def open_row(evaluation: Evaluation, own: bool, row: int, as_scored: bool = False) -> None:
    """Show a training row (`own`) or a test file's row in the Playground."""
    session().look_at(evaluation.dataset, row if own else evaluation.tested[row], as_scored)
    st.switch_page("pages/playground.py")


def take_away(project: Project, evaluation: Evaluation) -> None:
    outcomes = evaluation.outcomes
    with st.container(horizontal=True):
        downloads.file("Report (HTML)", lambda: html_report(project), "knn-report.html", type="primary")
        script = downloads.python_script(project, "evaluate", "reproduce_scores.py")()
        downloads.table("Predictions", outcomes.predictions, "held-out-predictions")
        downloads.table("Scores", lambda: pd.DataFrame([outcomes.scores | {"baseline": outcomes.baseline}]), "scores")
        if project.dataset.targets is None:
            downloads.table("By class", outcomes.by_class, "by-class")
            downloads.table("Confusion matrix", outcomes.confusion_table, "confusion")
            downloads.table("Curves", outcomes.curve_table, "curves")
    downloads.picture_format()
    st.subheader("Methods, for a paper")
    st.markdown(plain(project.memo.get("methods", evaluation, lambda: methods(project))), width=900)
    if len(script) < _SHORT_SCRIPT:
        st.code(script, wrap_lines=True)


def show() -> None:
    controls.notice()
    with controls.bar():
        controls.data_picker(width=160)
        controls.model_bar()
        split_controls()
        grouping.menu()
    controls.suggestions()
    preparing.offer_to_drop_strays()
    finding.offer()
    if session().project.goal:
        finding.menu()
    project = session().project.fitting
    if not (own := project.split.kind != "file"):
        upload("A labelled table to test on", partial(session().give, "test"), several=True)
        sources.second_table("test")
        if project.test is None:
            return
    with progress_bar("Scoring held-out rows"):
        evaluation = project.evaluate()
    outcomes = evaluation.outcomes
    lead(evaluation.verdict)
    grouping.said(evaluation.dataset)
    st.caption(plain(f"From {evaluation.method}, with {evaluation.settings.describe()}. {evaluation.nesting}"))
    if own and (evaluation.sampled or (project.split.full and len(project.dataset) > FEWEST_SCORED)):
        bound(st.toggle, "Score every row, not a sample", project.split.full, lambda full: session().change(full=full))
    scoring.headline_scores(outcomes)

    def open_scored(place: int) -> None:
        open_row(evaluation, own, int(evaluation.rows[place]), own)

    shows: dict[str, Callable[[], None]] = {"Errors": partial(scoring.errors, outcomes, open_scored)}
    if project.dataset.targets is None:
        shows = {
            "Mistakes": partial(scoring.mistakes, evaluation, open_scored),
            "By class": partial(scoring.by_class, outcomes),
            "Curves": partial(finding.curves, outcomes),
            "Doubtful labels": partial(diagnosis.doubtful_labels, evaluation, partial(open_row, evaluation, True)),
        }
    shows |= {
        "Features": partial(diagnosis.feature_report, evaluation),
        "Is KNN the right tool?": partial(diagnosis.other_models, project),
        "Take it away": partial(take_away, project, evaluation),
    }
    sections("section", shows)
    notes(note for note in evaluation.notes if note.source != GROUPING)


page(show)
