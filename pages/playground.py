"""Drop a point and see its neighbours."""

import streamlit as st

from knn_core.data.edits import is_flat
from pages.ui import controls, diagnosis
from pages.ui.playground import menus
from pages.ui.playground.arithmetic import show_working
from pages.ui.playground.board import MAIN, RIVAL
from pages.ui.playground.plot import Plot
from pages.ui.shell import page
from pages.ui.tabs import session
from pages.ui.widgets import bound
from pages.ui.work import fragment


@fragment
def live_plot() -> None:
    current, plot = session(), Plot.called("playground")
    before = current.board
    current.board = board = plot.listen(before)
    sized_differently = len(board.project.edits) != len(before.project.edits) or before.stroke is not None
    if board.project.settings != before.project.settings or (sized_differently and board.stroke is None):
        st.rerun()  # the K slider must follow
    plot.draw(board)

    section = bound(
        st.expander, "Show the working", board.view.working, lambda on: current.show(working=on), type="compact"
    )
    if board.view.working:
        with section:
            show_working(board, MAIN)
            if board.project.settings.is_learned and len(board.training):
                diagnosis.what_counts(board.projection(MAIN).model)
            if board.view.rival is not None:
                st.header("With the second settings")
                show_working(board, RIVAL)


def show() -> None:
    board = session().board
    controls.notice()
    with controls.bar():
        controls.data_picker()
        controls.model_switch()
        controls.k_control()
        controls.metric_picker()
        controls.more_settings()
        menus.menu("View", menus.what_is_drawn)
        if not is_flat(board.project.unedited) or board.held_out is not None:
            menus.menu("Point", menus.point)
        menus.menu("Share", menus.share)
    with st.empty():
        if board.view.rival is not None:
            with controls.bar("rival"):
                st.markdown("**Second settings**", width=185)
                controls.k_control(RIVAL)
                controls.metric_picker(RIVAL)
                controls.more_settings(RIVAL)
                st.button("Stop comparing", on_click=lambda: session().show(rival=None))
    live_plot()


page(show)
