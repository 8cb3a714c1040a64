"""Bias and variance: the error at every K on rows that are drawn afresh, and another sample to train on."""

from collections.abc import Callable

import streamlit as st

from knn_core.analysis.fresh import FRESH_ROWS, MOST_ROWS, ErrorCurves, error_curves, has_truth
from knn_core.data.generators import RANGES, Recipe
from knn_core.output.figures.lessons import errors_against_k
from knn_core.support.wording import number, percent
from pages.ui.downloads import chart
from pages.ui.playground.board import Board


def is_offered(board: Board) -> bool:
    return has_truth(board.project.data) and 1 < len(board.dataset) <= MOST_ROWS


def another_sample(seed: int, set_seed: Callable[[int], None]) -> None:
    following = (seed + 1) % int(RANGES["seed"][1])
    st.button("Draw another sample", on_click=lambda: set_seed(following), icon=":material/casino:")


def error_chart(board: Board, set_k: Callable[[int], object]) -> ErrorCurves:
    recipe, k, of_classes = board.project.source, board.settings().k or 1, board.dataset.targets is None
    assert isinstance(recipe, Recipe)
    curves = board.memo.call(error_curves, recipe, board.dataset, board.project.settings.but(k=1))
    key = f"errors at {k} of {recipe.seed}"  # a new key forgets the last click

    def clicked() -> None:
        for point in st.session_state[key].selection.points[:1]:
            set_k(int(point["customdata"]))

    figure = errors_against_k(curves, k, of_classes, board.view.straight)
    chart(figure, "errors-against-k", key=key, on_select=clicked, selection_mode="points")
    spelled = percent if of_classes else lambda error: number(error, 3)
    now = (
        f"K = {k} has an error of {spelled(curves.fresh[k - 1])} on {FRESH_ROWS:,} fresh rows. "
        if k <= len(curves.ks)
        else ""
    )
    least = "the Bayes error" if of_classes else "that of the truth itself"
    st.caption(f"{now}No model can expect less than {spelled(curves.least)}, {least}. Click a curve to set K.")
    return curves
