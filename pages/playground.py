"""Drop a point and see its neighbours."""

from dataclasses import replace

import streamlit as st

from knn_core.data.edits import is_flat
from knn_core.data.generators import Recipe
from pages.ui import controls, diagnosis, saving
from pages.ui.playground import menus, variance
from pages.ui.playground.arithmetic import show_working
from pages.ui.playground.board import MAIN, RIVAL, Board
from pages.ui.playground.plot import Plot
from pages.ui.shell import page
from pages.ui.tabs import session
from pages.ui.widgets import bound, remembered
from pages.ui.work import fragment

IDEA = "**K-nearest-neighbours** labels a new point, the star, by asking the K labelled points nearest to it."


def working(board: Board) -> None:
    show_working(board, MAIN)
    if board.project.settings.is_learned and len(board.training):
        diagnosis.what_counts(board.projection(MAIN).model)
    if board.view.rival is not None:
        st.header("With the second settings")
        show_working(board, RIVAL)


@fragment
def live_plot(more: bool) -> None:
    current, plot = session(), Plot.called("playground", more=more)
    before = current.board
    current.board = board = plot.listen(before)
    sized_differently = len(board.project.edits) != len(before.project.edits) or before.stroke is not None
    changed = (board.project.settings, board.view.rival) != (before.project.settings, before.view.rival)
    if changed or (sized_differently and board.stroke is None):
        st.rerun()  # the K slider must follow
    plot.draw(board)
    with st.container(key="large" if board.view.presenting else "usual"):
        if not board.view.presenting and (more or board.view.working):
            show = lambda on: current.show(working=on)  # noqa: E731
            section = bound(st.expander, "Show the working", board.view.working, show, type="compact")
        else:
            section = st.container()
        if board.view.working:
            with section:
                working(board)


def unfolded(board: Board) -> bool:
    """Whether the error curves are wanted."""
    current, recipe = session(), board.project.source
    with controls.bar("more"):
        controls.model_switch()
        controls.auto_toggle()
        controls.more_settings()
        menus.menu("View", menus.what_is_drawn)
        if not is_flat(board.project.unedited) or board.held_out is not None:
            menus.menu("Point", menus.point)
        menus.menu("Share", menus.share)
        if variance.is_offered(board) and isinstance(recipe, Recipe):
            variance.another_sample(recipe.seed, lambda seed: current.generate(replace(recipe, seed=seed)))
            return remembered(st.toggle, "Bias and variance", False, help="The error at every K, on fresh rows")
    return False


def show() -> None:
    board = session().board
    controls.notice()
    with st.container(key="controls"):
        st.markdown(IDEA)
        with controls.bar():
            controls.data_picker()
            controls.k_slider()
            controls.metric_picker()
            own_file = st.button("Use your own file", icon=":material/upload:")
            more = remembered(st.toggle, "More", False, help="Settings, editing, presenting, saving and sharing")
        curves = more and unfolded(board) and not board.view.presenting
        if board.view.rival is not None:
            with controls.bar("rival"):
                st.markdown("**Second settings**", width=185)
                controls.k_slider(RIVAL)
                controls.metric_picker(RIVAL)
                controls.auto_toggle(RIVAL)
                controls.more_settings(RIVAL)
                st.button("Stop comparing", on_click=lambda: session().show(rival=None))
    plot, *beside = st.columns([2, 1]) if curves else [st.container()]
    with plot:
        live_plot(more)
    for column in beside:
        with column:
            variance.error_chart(board, lambda k: session().change(k=k))
    if own_file:
        saving.own_file()


page(show)
