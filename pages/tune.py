"""Sweep K and the other settings, and adopt the best."""

import streamlit as st

from knn_core.analysis.scores import SCORES, shown_score
from knn_core.analysis.settings import Grid
from knn_core.analysis.splits import Split
from knn_core.data.prepare import SCALES
from knn_core.output.figures import tuning as figures
from knn_core.project import workflow
from pages.ui import controls, downloads
from pages.ui.playground.gallery import small_maps
from pages.ui.shell import page
from pages.ui.state import visit
from pages.ui.text import lead, notes, plain
from pages.ui.widgets import one_of, remembered
from pages.ui.work import working

_FEATURE_COUNTS = (2, 5, 10, 20, 50, 100, 200, 500, 1_000, 5_000)


def grid_controls() -> tuple[Grid, Split]:
    board = visit().board
    settings, features = board.scene.settings, len(board.source.features)
    several = {"selection_mode": "multi"}
    with controls.bar():
        controls.data_picker()
        largest = remembered(st.slider, "Largest K", 50, min_value=2, max_value=max(3, min(200, len(board.dataset))))
        score = remembered(st.selectbox, "Best by", "accuracy", options=SCORES, width=190)
        with st.popover("Sweep more"):
            weights = remembered(st.pills, "Votes to try", [], options=controls.WEIGHT_TITLES, **several)
            scales = remembered(st.pills, "Scalings to try", [], options=SCALES, **several)
            counts = {count: f"{count:,}" for count in _FEATURE_COUNTS if count < features} | {features: "All"}
            tops = (
                remembered(st.pills, "Numbers of features to try", [], options=counts, **several)
                if features > 2
                else []
            )
            st.caption("Where none is picked, the current setting is used.")
            folds = remembered(st.slider, "Folds", 5, min_value=2, max_value=20)
        controls.more_settings()
    usual = list(
        dict.fromkeys(["euclidean", "manhattan", "chebyshev" if features < 100 else "correlation", settings.metric])
    )
    if board.tuned is not None:  # adopting the best must not change what is swept
        usual = list(board.tuned.metrics)
    metrics = remembered(st.pills, "Distances to try", usual, options=controls.METRIC_TITLES, **several)
    top_features = tuple(None if count == features else count for count in sorted(tops))
    ordered = tuple(name for name in controls.METRIC_TITLES if name in metrics)
    return Grid(tuple(range(1, largest + 1)), ordered, tuple(weights), tuple(scales), top_features, score), Split(
        folds=folds
    )


def announce(tuning: workflow.Tuning, grid: Grid) -> None:
    current = visit()
    best = shown_score(grid.score, tuning.table[grid.score][tuning.best])
    with st.container(horizontal=True, vertical_alignment="center"):
        lead(f"Best: {tuning.settings.describe()}. {SCORES[grid.score]} {best}.")
        adopted = current.board.tuned == grid and current.board.scene.settings == tuning.settings
        label = "In use" if adopted else "Use these settings"
        st.button(label, type="primary", disabled=adopted, on_click=lambda: current.adopt(tuning.settings, grid))
    st.caption("The best of many scores is partly luck. Once you use these settings, Evaluate allows for that.")


def maps(tuning: workflow.Tuning, grid: Grid) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Decision maps", width="content")
        by = one_of("Maps to compare", {"k": "By K", "metric": "By distance"}, label_visibility="collapsed")
    with working("Drawing the maps"):
        gallery, caption = small_maps(visit().board, tuning.settings, grid, by)
    columns = st.columns(4)
    for place, (title, figure) in enumerate(gallery):
        columns[place % 4].markdown(title, text_alignment="center", width="stretch")
        downloads.chart(figure, f"map {place + 1}", columns[place % 4])
    st.caption(plain(caption))


def show() -> None:
    controls.notice()
    grid, split = grid_controls()
    board = visit().board
    large = len(board.dataset) > workflow.TUNING_SAMPLE
    full = large and remembered(
        st.toggle, f"Use all {len(board.dataset):,} rows, not a sample of {workflow.TUNING_SAMPLE:,}", False
    )
    headline, (left, right) = st.container(), st.columns([3, 2], gap="medium")
    curves = left.empty()

    def arriving(part: workflow.Tuning) -> None:
        downloads.chart(figures.curves(part.table, grid.score), f"curves after {len(part.table)}", curves)

    with headline, working("Sweeping"):
        tuning = board.tuning(grid, split, full, arriving)
    with headline:
        announce(tuning, grid)
    downloads.chart(figures.curves(tuning.table, grid.score, tuning.best), "curves", curves)
    left.caption(
        "Solid: rows held out by cross-validation, with the best one's spread across folds. Dotted: the training rows."
    )
    downloads.chart(figures.heatmap(tuning.table, grid.score, tuning.best), "heatmap", right)
    with right.container(horizontal=True, vertical_alignment="bottom"):
        downloads.table("All scores (CSV)", lambda: tuning.ranked(grid.score), "sweep")
        downloads.picture_format()
    maps(tuning, grid)
    notes(tuning.notes[len(board.dataset.notes) :])


page(show)
