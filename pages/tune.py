"""Sweep K and the other settings, and adopt the best."""

import time

import streamlit as st

from knn_core.analysis.scores import SCORES, shown_score
from knn_core.analysis.settings import Grid
from knn_core.analysis.tasks import TASKS
from knn_core.output.figures import tuning as figures
from knn_core.project.tuning import TUNING_SAMPLE, Tuning
from knn_core.support.notes import METHOD
from pages.ui import controls, downloads, grouping
from pages.ui.playground.gallery import small_maps
from pages.ui.shell import page
from pages.ui.tabs import session
from pages.ui.text import lead, notes, plain
from pages.ui.widgets import one_of, remembered
from pages.ui.work import progress_bar

_PATIENCE = 0.25  # seconds between drawings of a sweep that is slow in coming
_FEATURE_COUNTS = (2, 5, 10, 20, 50, 100, 200, 500, 1_000, 5_000)


def grid_controls() -> Grid:
    """They start at the sweep that picked the settings, if one did, as after opening a link."""
    board = session().board
    settings, features = board.project.settings, len(board.project.unedited.features)
    distances = ["euclidean", "manhattan", "chebyshev" if features < 100 else "correlation", settings.metric]
    tuned = board.project.tuned
    usual = tuned if tuned and not tuned.leeway else Grid(metrics=tuple(dict.fromkeys(distances)))
    scores = {name: SCORES[name] for name in TASKS[board.dataset.task].scores}
    several = {"selection_mode": "multi"}
    with controls.bar():
        controls.data_picker()
        controls.model_switch()
        largest = remembered(
            st.slider, "Largest K", max(2, *usual.ks), min_value=2, max_value=max(3, min(200, len(board.dataset)))
        )
        score = remembered(st.selectbox, "Best by", usual.suiting(board.dataset).score, options=scores, width=190)
        with st.popover("Sweep more"):
            weights = remembered(
                st.pills, "Votes to try", list(usual.weights), options=controls.WEIGHT_TITLES, **several
            )
            scales = remembered(
                st.pills, "Scalings to try", list(usual.scales), options=controls.SCALE_TITLES, **several
            )
            counts = {count: f"{count:,}" for count in _FEATURE_COUNTS if count < features} | {features: "All"}
            tops = (
                remembered(
                    st.pills,
                    "Numbers of features to try",
                    [top or features for top in usual.top_features],
                    options=counts,
                    **several,
                )
                if features > 2
                else []
            )
            st.caption("Where none is picked, the current setting is used.")
            controls.folds_field()
        controls.more_settings()
    metrics = remembered(st.pills, "Distances to try", list(usual.metrics), options=controls.METRIC_TITLES, **several)
    top_features = tuple(None if count == features else count for count in sorted(tops))
    ordered = tuple(name for name in controls.METRIC_TITLES if name in metrics)
    return Grid(tuple(range(1, largest + 1)), ordered, tuple(weights), tuple(scales), top_features, score)


def announce(tuning: Tuning, grid: Grid) -> None:
    current = session()
    best = shown_score(grid.score, tuning.table[grid.score][tuning.best])
    with st.container(horizontal=True, vertical_alignment="center"):
        lead(f"Best: {tuning.settings.describe()}. {SCORES[grid.score]} {best}.")
        best_of = current.project.adopting(tuning.settings, grid).tuned
        adopted = bool(current.project.tuned) and current.project.settings == tuning.settings
        label = "In use" if adopted else "Use these settings"
        st.button(
            label,
            type="primary",
            disabled=adopted,
            on_click=lambda: current.change(settings=tuning.settings, tuned=best_of),
        )
    st.caption("The best of many scores is partly luck. Once you use these settings, Evaluate allows for that.")


def maps(tuning: Tuning, grid: Grid) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Decision maps" if session().project.dataset.targets is None else "Fits", width="content")
        by = one_of("Maps to compare", {"k": "By K", "metric": "By distance"}, label_visibility="collapsed")
    with progress_bar("Drawing the maps"):
        gallery, caption = small_maps(session().board, tuning.settings, grid, by)
    columns = st.columns(4)
    for place, (title, figure) in enumerate(gallery):
        columns[place % 4].markdown(title, text_alignment="center", width="stretch")
        downloads.chart(figure, f"map {place + 1}", columns[place % 4])
    st.caption(plain(caption))


def show() -> None:
    controls.notice()
    grid = grid_controls()
    board = session().board
    large = len(board.dataset) > TUNING_SAMPLE
    full = large and remembered(
        st.toggle, f"Use all {len(board.dataset):,} rows, not a sample of {TUNING_SAMPLE:,}", False
    )
    headline, (left, right) = st.container(), st.columns([3, 2], gap="medium")
    curves, due = left.empty(), time.monotonic() + _PATIENCE

    def arriving(part: Tuning) -> None:
        nonlocal due
        if time.monotonic() > due:
            downloads.chart(figures.curves(part.table, grid.score), f"curves after {len(part.table)}", curves)
            due = time.monotonic() + _PATIENCE

    with headline, progress_bar("Sweeping"):
        tuning = board.project.but(split="folds").sweep(grid, full, arriving)
    with headline:
        announce(tuning, grid)
        grouping.said(board.dataset)
        notes(leading := [note for note in tuning.notes if note.source == METHOD and note.warning], "notes-leading")
    downloads.chart(figures.curves(tuning.table, grid.score, tuning.best), "curves", curves)
    left.caption(
        "Solid: rows held out by cross-validation, with the best one's spread across folds. Dotted: the training rows."
    )
    downloads.chart(figures.heatmap(tuning.table, grid.score, tuning.best), "heatmap", right)
    with right.container(horizontal=True, vertical_alignment="bottom"):
        downloads.table("All scores (CSV)", lambda: tuning.ranked(), "sweep")
        downloads.picture_format()
    maps(tuning, grid)
    notes(note for note in tuning.notes if (note.source == METHOD or note.warning) and note not in leading)


page(show)
