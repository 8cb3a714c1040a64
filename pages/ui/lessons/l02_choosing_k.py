from functools import cache
from typing import Any

import streamlit as st

from knn_core.analysis.settings import Grid
from knn_core.output.figures.tuning import curves
from knn_core.project.tuning import Tuning
from knn_core.support.wording import percent
from pages.ui.downloads import chart
from pages.ui.playground.board import Board
from pages.ui.teaching import live, say, try_and_ask
from pages.ui.widgets import remembered

SHORT, TITLE = "Choosing K", "Choosing K"

SCENE: dict[str, Any] = {"data": "two_genes", "ties": "first", "point": (8.0, 4.8)}
PATIENTS, MIDDLING_K = Board.of(**SCENE).project, 21


@cache
def sweep() -> Tuning:
    grid = Grid(tuple(range(1, len(PATIENTS.dataset))))
    return PATIENTS.sweep(grid, arriving=lambda part: None)


def show() -> None:
    n, scores = len(PATIENTS.dataset), sweep().table.set_index("k")
    held_out = scores["accuracy"].map(percent)
    say(
        f"Here are two genes in {n} patients. With K = 1 every unusual patient gets an island of their own: the map "
        f"**overfits**. It is right on {percent(scores['training_accuracy'][1])} of the patients it learned from, but "
        f"on {held_out[1]} of those held out. K = {MIDDLING_K} smooths the islands away, and gets "
        f"{held_out[MIDDLING_K]}. When every patient votes, all places get the same answer: the map **underfits**, "
        f"and gets {held_out.iloc[-1]}."
    )
    live(**SCENE, k=remembered(st.slider, "K (neighbours)", 1, min_value=1, max_value=n, key="lesson k"))
    chart(curves(sweep().table, "accuracy"), "accuracy by K")
    st.caption(f"A part of the patients is held out at a time, which leaves {scores.index[-1]} to vote.")
    try_and_ask(
        f"Slide K from 1 to {n}. When does the last island go? When does the shading start to fade?",
        "Why is the training accuracy perfect at K = 1?",
        ("Each training point is its own nearest neighbour", "That score says nothing about new patients."),
        ("The two classes do not overlap", "They do: look for the points stranded among the other colour."),
        ("One neighbour is the best choice", "On held-out patients, the solid curve, a larger K does better."),
    )
