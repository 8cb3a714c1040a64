"""How good is the classifier on rows that it has not seen?"""

from functools import partial

import pandas as pd
import streamlit as st

from knn_core.analysis.splits import SPLITS, Split
from knn_core.output.report import html_report
from knn_core.output.script import evaluation_script
from knn_core.project import workflow
from knn_core.project.workflow import Evaluation
from pages.ui import controls, diagnosis, downloads, scoring, sources
from pages.ui.shell import page
from pages.ui.state import visit
from pages.ui.text import lead, notes, plain
from pages.ui.widgets import remembered, upload
from pages.ui.work import working

TEST_FILE = "file"


def split_controls() -> Split | None:
    """None stands for a separate test file."""
    kind = remembered(st.selectbox, "Test by", "folds", options=SPLITS | {TEST_FILE: "A separate file"}, width=175)
    if kind == "folds":
        return Split(kind, remembered(st.number_input, "Folds", 5, min_value=2, max_value=50, width=120))
    if kind == "holdout":
        shares = {10: "10%", 5: "20%", 4: "25%", 3: "33%", 2: "50%"}
        return Split(kind, remembered(st.selectbox, "Held out", 4, options=shares, width=120))
    return None if kind == TEST_FILE else Split(kind)


def evaluated(split: Split | None) -> Evaluation | None:
    current = visit()
    if split is not None:
        return current.board.evaluation(split)
    if source := upload("A labelled table to test on"):
        current.give("test", source)
    if "test" not in current.second:
        return None
    with st.container(horizontal=True, vertical_alignment="center"):
        sources.second_table("test")
    with st.spinner("Reading the table", show_time=True):
        key = (*current.rows("test"), current.board.fitting())
    return current.board.memo.get("test", key, lambda: workflow.evaluate_on(*key))


def open_row(evaluation: Evaluation, own: bool, row: int) -> None:
    """Show a training row (`own`) or a test file's row in the Playground."""
    visit().look_at(evaluation.dataset, row if own else evaluation.tested[row])
    st.switch_page("pages/playground.py")


def take_away(evaluation: Evaluation, split: Split | None) -> None:
    current, outcomes = visit(), evaluation.outcomes
    board, test = current.board, None if split else current.second["test"]
    script = evaluation_script(board.scene, current.files_in_use, board.fitting(), split or Split(), board.tuned, test)
    with st.container(horizontal=True):
        downloads.file("Report (HTML)", lambda: html_report(evaluation), "knn-report.html", type="primary")
        downloads.file("Python script", lambda: script, "reproduce.py")
        downloads.table("Predictions", outcomes.predictions, "predictions")
        downloads.table("Scores", lambda: pd.DataFrame([outcomes.scores | {"baseline": outcomes.baseline}]), "scores")
        downloads.table("By class", outcomes.by_class, "by-class")
        downloads.table("Confusion matrix", outcomes.confusion_table, "confusion")
        downloads.table("Curves", outcomes.curve_table, "curves")
    downloads.picture_format()
    st.code(script, wrap_lines=True)


def show() -> None:
    controls.notice()
    with controls.bar():
        controls.data_picker()
        controls.model_bar()
        split = split_controls()
    controls.suggestions()
    with working("Scoring held-out rows"):
        evaluation = evaluated(split)
    if evaluation is None:
        return
    outcomes = evaluation.outcomes
    lead(outcomes.verdict())
    st.caption(plain(f"From {evaluation.method}, with {evaluation.settings.describe()}. {evaluation.nesting}"))
    scoring.headline_scores(outcomes)
    sections = {
        "Mistakes": partial(
            scoring.mistakes, outcomes, lambda i: open_row(evaluation, bool(split), int(evaluation.rows[i]))
        ),
        "By class": partial(scoring.by_class, outcomes),
        "Curves": partial(scoring.curves, outcomes),
        "Doubtful labels": partial(diagnosis.doubtful_labels, evaluation, partial(open_row, evaluation, True)),
        "Features": partial(diagnosis.feature_report, evaluation),
        "Take it away": partial(take_away, evaluation, split),
    }
    for tab, section in zip(st.tabs(list(sections), key="sections", on_change="rerun"), sections.values(), strict=True):
        if tab.open:
            with tab:
                section()
    notes(evaluation.notes)


page(show)
