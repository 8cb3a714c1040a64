from typing import Any

import streamlit as st

from knn_core.support.wording import percent
from pages.ui.playground import variance
from pages.ui.playground.board import Board
from pages.ui.tabs import session
from pages.ui.teaching import live, say, setter, try_and_ask
from pages.ui.widgets import remembered

SHORT, TITLE = "Choosing K", "Choosing K: bias and variance"

SCENE: dict[str, Any] = {"data": "mixture", "n": 200, "point": (0.0, 0.0), "window": (-4.2, 4.2, -3.4, 3.2)}
STIFF_K, K, SAMPLE = 100, "lesson k", "lesson sample"


def show() -> None:
    say(
        "These two classes overlap, so even the best boundary, the purple one, gets some points wrong. "
        f"Which will come closer to it: one neighbour, or {STIFF_K}?"
    )
    seed = session().controls.get(SAMPLE, 0)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        k = remembered(st.slider, "K (neighbours)", 1, min_value=1, max_value=STIFF_K, key=K)
        variance.another_sample(seed, setter(SAMPLE))
    left, right = st.columns([2, 1])
    with left:
        live(**SCENE, seed=seed, k=k, bayes=True)
    with right:
        curves = variance.error_chart(Board.of(**SCENE, seed=seed, k=k), setter(K))
    try_and_ask(
        f"At K = 1, draw another sample a few times, and watch the boundary. Do the same at K = {STIFF_K}. Then find "
        "the K that does best on fresh rows.",
        "With K = 1 every stray point gets an island, and the islands jump about with the sample. That is "
        f"**variance**: the model **overfits**, and {percent(curves.fresh[0])} of fresh rows are wrong. With "
        f"K = {STIFF_K} the boundary stays put, but is too stiff to follow the truth. That is **bias**: it "
        f"**underfits**, and {percent(curves.fresh[STIFF_K - 1])} are wrong. In between, K = "
        f"{curves.fresh.argmin() + 1} gets {percent(curves.fresh.min())} wrong, near the Bayes error of "
        f"{percent(curves.least)}.",
        "Why is no training row wrong at K = 1?",
        ("Each training point is its own nearest neighbour", "So that score says nothing about new points."),
        ("The two classes do not overlap", "They do: look for the points stranded among the other colour."),
        ("One neighbour is the best choice", "On fresh rows, the thick curve, a larger K does better."),
    )
