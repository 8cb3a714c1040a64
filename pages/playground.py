"""Drop a point and see its neighbours."""

import streamlit as st

from knn_core.data.edits import is_flat
from pages.ui import controls
from pages.ui.playground import menus
from pages.ui.playground.arithmetic import show_working
from pages.ui.playground.board import MAIN, RIVAL
from pages.ui.playground.plot import Plot
from pages.ui.shell import page
from pages.ui.state import visit
from pages.ui.widgets import bound
from pages.ui.work import fragment


@fragment
def live_plot() -> None:
    current, plot = visit(), Plot.called("playground")
    before = current.board
    current.board = board = plot.listen(before)
    sized_differently = len(board.scene.edits) != len(before.scene.edits) or before.stroke is not None
    if board.scene.settings != before.scene.settings or (sized_differently and board.stroke is None):
        st.rerun()  # the K slider must follow
    plot.draw(board)

    section = bound(
        st.expander, "Show the working", board.scene.working, lambda on: current.show(working=on), type="compact"
    )
    if board.scene.working:
        with section:
            show_working(board, MAIN)
            if board.scene.rival is not None:
                st.header("With the second settings")
                show_working(board, RIVAL)


def show() -> None:
    board = visit().board
    controls.notice()
    with controls.bar():
        controls.data_picker()
        controls.k_slider()
        controls.metric_picker()
        controls.more_settings()
        menus.menu("View", menus.view)
        if not is_flat(board.source) or board.held_out is not None:
            menus.menu("Point", menus.point)
        menus.menu("Share", menus.share)
    with st.empty():
        if board.scene.rival is not None:
            with controls.bar("rival"):
                st.markdown("**Second settings**", width=185)
                controls.k_slider(RIVAL)
                controls.metric_picker(RIVAL)
                controls.more_settings(RIVAL)
                st.button("Stop comparing", on_click=lambda: visit().show(rival=None))
    live_plot()


page(show)
