"""The classified rows, and the selected one among its neighbours."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from knn_core.analysis.contributions import contributions
from knn_core.analysis.tasks import UNCALLED
from knn_core.output.figures.features import distance_parts
from knn_core.output.records import STYLE, records_html
from knn_core.project.classification import Classification
from knn_core.project.evaluation import Evaluation
from knn_core.project.project import Project
from knn_core.support.arrays import Ints
from knn_core.support.wording import number
from pages.ui import downloads
from pages.ui.pictures import PICTURE_COLUMN, with_pictures
from pages.ui.playground.board import Board
from pages.ui.playground.plot import side_plot
from pages.ui.playground.view import View
from pages.ui.tabs import session
from pages.ui.text import plain
from pages.ui.widgets import one_of
from pages.ui.work import fragment

_PAGE_ROWS, _MOST_COLUMNS, _MOST_PARTS = 1_000, 30, 12
_HINTS = {
    "vote_share": "The predicted class's share of the vote.",
    "stability": "The share of nearby K values that give the same answer.",
    "far": "Further from the training data than nearly all training rows are from each other.",
    **dict.fromkeys(["low", "high"], "An interval that held 90% of the true values of held-out rows."),
    "tie": "Two or more classes had the most votes.",
}


def browse(project: Project, result: Classification, expected: Callable[[], Evaluation | None]) -> None:
    left, right = st.columns([2, 3], gap="medium")
    with left:
        rows = _listed(result, expected)
        if not len(rows):
            return
        row = _table(result, rows)
    with right:
        subject, called = f"Row {result.new.ids[row]}", result.evidence.predicted[row]
        if records := result.records.of(result.new.values[row]):
            dataset, evidence = result.evidence.model.dataset, result.evidence
            if dataset.targets is None:
                verdict = "is not called" if called == UNCALLED else f"is **{plain(dataset.classes[called])}**"
            else:
                likely = f", likely {number(evidence.low[row])} to {number(evidence.high[row])}"
                verdict = f"gets **{number(called)}**" + likely * bool(np.isfinite(evidence.low[row]))
            st.markdown(f"{plain(subject)} {verdict}. The rows most like it:")
            st.html(STYLE + records_html(records, result.training, subject))
    _row_view(project, result, row)


def _listed(result: Classification, expected: Callable[[], Evaluation | None]) -> Ints:
    every, goal = np.arange(len(result.values)), result.goal
    lists = {"all": (f"All {len(every):,} rows", every)}
    if 0 < len(doubtful := np.flatnonzero(result.evidence.doubtful)) < len(every):
        lists["doubtful"] = (f"{len(doubtful):,} doubtful", doubtful)
    if goal and len(every) > 1:
        lists["ranked"] = ("Likeliest first", np.argsort(-result.evidence.shares[:, goal.label], kind="stable"))
    hint = "Doubtful: uncalled, a close call, far from the training data, or changing with K."
    titles = {name: title for name, (title, _) in lists.items()}
    chosen = one_of("Rows to list", titles, label_visibility="collapsed", help=hint) if len(lists) > 1 else "all"
    if goal and chosen == "ranked" and (scored := expected()):
        st.caption(plain(scored.outcomes.gain(goal.label)))
    rows = lists[chosen][1]
    if len(rows) <= _PAGE_ROWS:
        return rows
    first = (st.pagination(-(-len(rows) // _PAGE_ROWS), key=f"page of {len(rows)}") - 1) * _PAGE_ROWS
    return rows[first : first + _PAGE_ROWS]


def _table(result: Classification, rows: Ints) -> int:
    """Returns the selected row."""
    table, controls, theirs = result.table, session().controls, len(result.new.original.columns)
    ours = list(range(theirs, table.shape[1]))
    if result.goal:  # the share of the class that is looked for comes first
        sought = ours[6 + np.count_nonzero(result.evidence.model.dataset.class_sizes[: result.goal.label])]
        ours = [ours[0], sought, *(column for column in ours[1:] if column != sought)]
    first = min(6, len(ours) - 2)  # the lists of neighbours come last
    shown = table.iloc[rows, [*ours[:first], *range(min(theirs, _MOST_COLUMNS)), *ours[first:][-_MOST_COLUMNS:]]]
    columns = {name: st.column_config.Column(help=hint) for name, hint in _HINTS.items()}
    columns["vote_share"] = st.column_config.NumberColumn(help=_HINTS["vote_share"], format="percent", step=0.001)
    share = str(shown.columns[1])
    if result.training.targets is None:
        bar: dict[str, Any] = {"format": "percent", "step": 0.001, "min_value": 0, "max_value": 1}
        columns[share] = st.column_config.ProgressColumn(help=_HINTS.get(share), **bar)
    else:
        decimals = max(0, 3 - int(np.log10(np.ptp(result.training.truth) or 1.0) // 1))
        for name in shown.columns[:3]:
            columns[name] = st.column_config.NumberColumn(help=_HINTS.get(name), format=f"%.{min(decimals, 20)}f")
    columns["note"] = st.column_config.Column(width="medium" if any(result.evidence.notes[rows]) else "small")
    selected = f"row of {len(table)} in {getattr(session().project.new, 'name', '')}"
    place, key = int(np.argmax(rows == controls.get(selected))), f"classified {hash(rows.tobytes())}"

    def select() -> None:
        picked = st.session_state[key]["selection"]
        place = [*(cell[0] for cell in picked.get("cells", [])), *picked["rows"], 0][0]
        controls[selected], st.session_state[key] = int(rows[place]), {"selection": {"rows": [place], "cells": []}}

    st.dataframe(
        with_pictures(shown, result.training, result.new.values, rows).set_axis(
            pd.Index(result.new.ids[rows], name="row")
        ),
        height=min(250, 38 + 35 * len(rows)),
        column_config=columns | PICTURE_COLUMN,
        on_select=select,
        selection_mode=["single-row-required", "single-cell"],
        key=key,
        selection_default={"selection": {"rows": [place]}},
    )
    return int(rows[place])


@fragment
def _row_view(project: Project, result: Classification, row: int) -> None:
    def make(last: Board | None) -> Board:
        view = View(point=tuple(result.values[row].tolist()))
        return Board(project, view, memo=last.memo) if last else Board(project, view)

    screen = {
        "fixed": True,
        "subject": f"Row {result.new.ids[row]}",
        "min_share": project.min_share,
        "goal": result.goal,
    }
    board = side_plot("row", (result, row), make, **screen)
    if (why := (answer := board.answer()).why) is not None:
        st.subheader("Each feature's part in the distances")
        nearest = why.neighbors[:_MOST_PARTS]
        names = [f"row {name}" for name in answer.model.dataset.row_ids[answer.model.rows[nearest]]]
        downloads.chart(distance_parts(contributions(answer.model, answer.encoded, nearest), names), "distance-parts")
