"""The Playground's own menus: what is drawn, the new point's features, and sharing."""

from typing import Any

import numpy as np
import streamlit as st

from knn_core.analysis.fresh import has_truth
from knn_core.support.errors import InputError
from pages.ui import downloads
from pages.ui.features import feature_fields, narrowed
from pages.ui.playground.frame import ALL_LINES_ROWS
from pages.ui.tabs import session
from pages.ui.text import plain
from pages.ui.web import component
from pages.ui.widgets import bound, choice
from pages.ui.work import guarded

_NO_ROW = -1
_copyable = component("copy")


def menu(title: str, show: Any) -> None:
    """A menu that is filled as it opens, so that it is up to date with the plot."""
    with (popover := st.popover(title, key=f"menu {title}", on_change="rerun")), guarded():
        if popover.open:
            show()


def what_is_drawn() -> None:
    current = session()
    board, view = current.board, current.board.view
    is_line = len(board.training) > 0 and board.projection().is_line
    title = "Draw the fitted curve" if is_line else "Shade the decision map"
    bound(st.toggle, title, view.shading, lambda on: current.show(shading=on))
    if is_line:
        bound(st.toggle, "Draw a straight line too", view.straight, lambda on: current.show(straight=on))
    if has_truth(board.project.data) and board.dataset.targets is None:
        hint = "Where the likeliest class changes, known from how the data is generated. No classifier can beat it."
        bound(st.toggle, "Bayes boundary", view.bayes, lambda on: current.show(bayes=on), help=hint)
    hint, crowded = f"For up to {ALL_LINES_ROWS} rows", len(board.training) > ALL_LINES_ROWS
    bound(
        st.toggle,
        "Lines to all points",
        view.all_lines,
        lambda on: current.show(all_lines=on),
        disabled=crowded,
        help=hint,
    )
    other = board.side().settings.but(
        metric="manhattan" if board.project.settings.metric == "euclidean" else "euclidean"
    )
    bound(
        st.toggle, "Compare two settings", view.rival is not None, lambda on: current.show(rival=other if on else None)
    )
    if len(board.training) and not board.projection().plane.whole:
        _axes()


def _axes() -> None:
    current = session()
    projection = current.board.projection()
    numeric, drawn = projection.model.preparation.numeric.tolist(), projection.plane.features
    if len(numeric) < 2:
        return

    def draw(axes: tuple[int, ...]) -> None:
        current.show(axes=axes, window=None)

    kinds = {"pair": "Two features", "pca": "Main directions (PCA)"}
    set_kind = lambda kind: draw(() if kind == "pca" else tuple(numeric[:2]))  # noqa: E731
    choice("Axes", "pair" if drawn else "pca", kinds, set_kind, widget=st.segmented_control, required=True)
    if drawn:
        across, up = drawn
        found = narrowed(
            [projection.dataset.title(projection.dataset.features[feature]) for feature in numeric], 200, "axes"
        )
        titles = {
            feature: projection.dataset.title(projection.dataset.features[feature])
            for feature in sorted({*drawn, *(numeric[i] for i in found)})
        }
        choice("Across", across, titles, lambda new: draw((new, across if new == up else up)))
        choice("Up", up, titles, lambda new: draw((up if new == across else across, new)))


def point() -> None:
    current = session()
    board, dataset = current.board, current.board.dataset
    names = board.memo.get("row names", dataset, lambda: list(map(str, dataset.row_ids.tolist())))
    rows = sorted({*narrowed(names, 1_000, "rows", "row"), *([] if board.held_out is None else [board.held_out])})
    titles = {int(dataset.row_serials[row]): f"{names[row]} ({dataset.spelled(dataset.truth[row])})" for row in rows}
    choice(
        "Start from a row",
        _NO_ROW if board.held_out is None else board.view.row,
        {_NO_ROW: "None", **titles},
        lambda serial: (
            current.show(row=serial, point=None)
            if serial != _NO_ROW
            else current.show(row=None, point=tuple(board.values.tolist()))
        ),
        help="That row is held out, so that it is not its own neighbour.",
        width=360,
    )
    feature_fields(
        dataset, board.values, lambda values: current.show(point=tuple(np.asarray(values).tolist())), "point", 2
    )


def share() -> None:
    board = session().board
    try:
        link = f"{(st.context.url or '').removesuffix('/playground').rstrip('/')}/?{board.link}"
        st.markdown("This link opens the scene exactly as it is now.")
        _copyable(key="link", data={"link": link})
    except InputError as error:
        st.markdown(plain(error))
    downloads.table("Download the data (CSV)", board.dataset.frame, "data")
