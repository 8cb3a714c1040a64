"""An evaluation's scores and figures, for the Evaluate page and for new rows that came with labels."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import streamlit as st

from knn_core.analysis.outcomes import Outcomes
from knn_core.analysis.residuals import Residuals
from knn_core.analysis.scores import shown_scores
from knn_core.output.figures import scoring
from knn_core.output.figures.errors import MOST_DOTS, predicted_against_true, residual_plot
from knn_core.project.evaluation import Evaluation
from knn_core.support.arrays import Ints
from knn_core.support.wording import counted, percent
from pages.ui import downloads
from pages.ui.pictures import PICTURE, PICTURE_COLUMN, PICTURE_HEIGHT, with_pictures
from pages.ui.text import plain, small_table

_MOST_ROWS = 1_000
_HINTS = {
    "Accuracy": "The share of rows called rightly. The range is a 95% interval.",
    "Balanced accuracy": "The average of each class's recall, so that a rare class counts as much as a common one.",
    "Macro F1": "Precision and recall combined, and averaged over the classes.",
    "AUC": "How well the vote shares rank the rows: 0.5 is guessing, and 1 is perfect.",
    "R²": "The share of the label's variance that the predictions explain: 0 is guessing the mean, and 1 is perfect.",
    "RMSE": "The root of the mean squared error, in the label's units. Large errors count most.",
    "MAE": "The mean size of an error, in the label's units.",
    "MCC": "Matthews' correlation between the calls and the truth: 0 is guessing, and 1 is perfect.",
}


def headline_scores(outcomes: Outcomes | Residuals) -> None:
    if isinstance(outcomes, Residuals):
        guessing = shown_scores(outcomes.guessing)
        with st.container(horizontal=True):
            for title, text in shown_scores(outcomes.scores).items():
                beside = f"guessing the mean: {guessing[title]}"
                st.metric(title, text, beside, delta_color="off", delta_arrow="off", help=_HINTS[title], width=230)
        return
    accuracy, *others = shown_scores(outcomes.scores).items()
    baseline = ("Always guessing", percent(outcomes.baseline))
    hints = _HINTS | {baseline[0]: "The accuracy of always answering with the commonest class."}
    with st.container(horizontal=True):
        for title, text in (accuracy, baseline, *others):
            span = " to ".join(map(percent, outcomes.interval)) if title == accuracy[0] else None
            st.metric(title, text, span, delta_color="off", delta_arrow="off", help=hints[title], width=175)


def mistakes(evaluation: Evaluation, open_row: Callable[[int], None]) -> None:
    """The confusion matrix, and the rows in the cell that was clicked. `open_row` gets a position in `outcomes`."""
    outcomes, (left, right) = evaluation.outcomes, st.columns(2, gap="large")
    clicked = downloads.chart(
        scoring.confusion(outcomes), "confusion", left, on_select="rerun", selection_mode="points"
    )
    if len(outcomes.classes) > scoring.MOST_CLASSES:
        left.caption(f"The {scoring.MOST_CLASSES} largest classes. The download has them all.")
    rows: Ints = np.flatnonzero(outcomes.truth != outcomes.predicted)
    title = f"{counted(len(rows), 'row')} called wrongly. Click a cell of the matrix to see the rows in it."
    for cell in clicked.selection.points[:1]:
        truth, called = divmod(int(cell["customdata"]), len(outcomes.classes))
        rows = np.flatnonzero((outcomes.truth == truth) & (outcomes.predicted == called))
        title = f"{counted(len(rows), 'row')} of {outcomes.classes[truth]} called {outcomes.classes[called]}."
    with right:
        st.markdown(plain(title))
        table = with_pictures(
            outcomes.predictions(rows[:_MOST_ROWS]), evaluation.dataset, evaluation.tested, evaluation.rows[rows]
        )
        row_list(table, lambda place: open_row(int(rows[place])), f"rows {title}")


def errors(residuals: Residuals, open_row: Callable[[int], None]) -> None:
    """`open_row` gets a position in `residuals`."""
    figures = {"Predicted against true": predicted_against_true, "Residuals": residual_plot}
    *columns, last = st.columns([3, 3, 4], gap="medium")
    for column, (title, draw) in zip(columns, figures.items(), strict=True):
        column.subheader(title)
        clicked = downloads.chart(draw(residuals), title.lower(), column, on_select="rerun", selection_mode="points")
        for dot in clicked.selection.points[:1]:
            open_row(int(dot["customdata"]))
    some = f" {MOST_DOTS:,} of the rows are drawn." * (len(residuals.truth) > MOST_DOTS)
    columns[0].caption(f"Click a dot to see that row among its neighbours.{some}")
    with last:
        st.subheader("The largest errors")
        worst = residuals.worst_first()[:_MOST_ROWS]
        row_list(
            residuals.predictions(worst).rename(columns={"residual": "error"}),
            lambda place: open_row(int(worst[place])),
            "errors",
        )


def row_list(table: pd.DataFrame, open_row: Callable[[int], None], key: str) -> None:
    """Rows, each with a button that opens it among its neighbours."""
    if not len(table):
        return
    share = st.column_config.NumberColumn(format="percent", step=0.001)
    opener = st.column_config.ButtonColumn("", key=f"open {key}", type="tertiary", width=140, pinned=True)
    st.dataframe(
        table.assign(open="See its neighbours")[["open", *table]],
        row_height=PICTURE_HEIGHT if PICTURE in table else None,
        hide_index=True,
        height=min(290, 38 + (PICTURE_HEIGHT if PICTURE in table else 35) * len(table)),
        column_config={"open": opener, "vote_share": share, "their share": share, **PICTURE_COLUMN},
    )
    if click := st.session_state.get(f"open {key}"):
        open_row(click["row"])


def by_class(outcomes: Outcomes) -> None:
    table = outcomes.by_class().head(_MOST_ROWS)
    small_table(table.assign(**{name: table[name].map(percent) for name in ("precision", "recall", "F1")}))
    st.caption(
        "Precision: of the rows called this class, how many are. Recall: of this class's rows, how many were found."
    )
