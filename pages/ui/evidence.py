"""The classified rows, and the selected one among its neighbours."""

import numpy as np
import pandas as pd
import streamlit as st

from knn_core.analysis.contributions import contributions
from knn_core.output.figures.features import distance_parts
from knn_core.project.classification import Classification
from knn_core.project.project import Project
from pages.ui import downloads
from pages.ui.playground.board import Board
from pages.ui.playground.plot import side_plot
from pages.ui.playground.view import View
from pages.ui.tabs import session
from pages.ui.widgets import one_of
from pages.ui.work import fragment

_PAGE_ROWS, _MOST_COLUMNS, _MOST_PARTS = 1_000, 30, 12
_HINTS = {
    "vote_share": "The winning class's share of the vote.",
    "stability": "The share of nearby K values that give the same answer.",
    "far": "Further from the training data than nearly all training rows are from each other.",
    "tie": "Two or more classes had the most votes.",
}


def browse(project: Project, result: Classification) -> None:
    table, controls = result.table, session().controls
    rows, doubtful = np.arange(len(table)), np.flatnonzero(result.evidence.doubtful)
    with st.container(horizontal=True, vertical_alignment="center"):
        if 0 < len(doubtful) < len(rows):
            kinds = {"all": f"All {len(rows):,} rows", "doubtful": f"{len(doubtful):,} doubtful"}
            hint = "Uncalled, tied, far from the training data, or changing with K."
            rows = (
                doubtful
                if one_of("Rows to list", kinds, label_visibility="collapsed", help=hint) == "doubtful"
                else rows
            )
        if len(rows) > _PAGE_ROWS:
            first = (st.pagination(-(-len(rows) // _PAGE_ROWS), key=f"page of {len(rows)}") - 1) * _PAGE_ROWS
            rows = rows[first : first + _PAGE_ROWS]
        if len(rows) > 1:
            st.caption("Select a row to see it among its neighbours, below.")
    if not len(rows):
        return
    theirs = len(result.new.original.columns)
    ours = list(range(theirs, table.shape[1]))
    shown = table.iloc[rows, [*ours[:6], *range(min(theirs, _MOST_COLUMNS)), *ours[6:][-_MOST_COLUMNS:]]]
    columns = {name: st.column_config.Column(help=hint) for name, hint in _HINTS.items()}
    columns["vote_share"] = st.column_config.ProgressColumn(
        help=_HINTS["vote_share"], format="percent", step=0.01, min_value=0, max_value=1
    )
    columns["note"] = st.column_config.Column(width="medium" if any(result.evidence.notes[rows]) else "small")
    picked = st.dataframe(
        shown.set_axis(pd.Index(result.new.ids[rows], name="row")),
        height=min(250, 38 + 35 * len(rows)),
        column_config=columns,
        on_select="rerun",
        selection_mode="single-row-required",
        key=f"classified {len(rows)} {rows[0]}",
        selection_default={"selection": {"rows": np.flatnonzero(rows == controls.get("row")).tolist() or [0]}},
    )
    controls["row"] = int(rows[min([*picked.selection.rows, 0][0], len(rows) - 1)])
    _row_view(project, result, controls["row"])


@fragment
def _row_view(project: Project, result: Classification, row: int) -> None:
    def make(last: Board | None) -> Board:
        view = View(point=tuple(result.values[row].tolist()))
        return Board(project, view, memo=last.memo) if last else Board(project, view)

    screen = {"fixed": True, "subject": f"Row {result.new.ids[row]}", "min_share": project.min_share}
    board = side_plot("row", (result, row), make, **screen)
    if (why := (answer := board.answer()).why) is not None:
        st.subheader("Each feature's part in the distances")
        nearest = why.neighbors[:_MOST_PARTS]
        names = [f"row {name}" for name in answer.model.dataset.row_ids[answer.model.rows[nearest]]]
        downloads.chart(distance_parts(contributions(answer.model, answer.encoded, nearest), names), "distance-parts")
