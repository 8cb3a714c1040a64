from typing import Any

import streamlit as st

from knn_core.output.working import draw_sentence, seats_sentence
from knn_core.voting import TIES
from pages.ui.controls import WEIGHT_TITLES
from pages.ui.playground.board import Board
from pages.ui.teaching import live, say, try_and_ask
from pages.ui.widgets import one_of, remembered

SHORT, TITLE = "Ties", "Ties, even K and weights"

SCENE: dict[str, Any] = {"data": "ten_points", "point": (3.5, 4.0)}
DRAWN_K, SHARED_K = 4, 2


def show() -> None:
    drawn, shared = (Board.of(**SCENE, k=k).answer() for k in (DRAWN_K, SHARED_K))
    say(
        f"At K = {DRAWN_K}, half of the star's neighbours are blue and half are orange. Who should win? "
        f"And at K = {SHARED_K}, two rows are equally far from it, with one seat left. Who should get it?"
    )
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        k = remembered(st.slider, "K (neighbours)", DRAWN_K, min_value=1, max_value=len(drawn.model.rows), key="ties k")
        ties, weights = one_of("Tie rule", TIES), one_of("Votes", WEIGHT_TITLES)
    live(**SCENE, k=k, ties=ties, weights=weights)
    try_and_ask(
        f"At K = {DRAWN_K}, switch to the textbook rule and watch the star change colour. Then let nearer rows count "
        "more. Does the rule still matter?",
        f"- **Classes can draw**, as at K = {DRAWN_K}. {draw_sentence(drawn)}\n"
        f"- **Rows can tie for a seat**, as at K = {SHARED_K}. There, {seats_sentence(shared)}\n\n"
        "The textbook rule settles both by whichever comes first, so sorting a file can change its answers. "
        "Letting nearer rows count more, by 1 / distance, makes a draw rare.",
        "Does an odd K rule out ties?",
        ("No: rows can tie for a seat, and three classes can draw", "Tables of whole numbers are full of such ties."),
        ("Yes, always", "An odd number of whole votes cannot split evenly in two, but it can in three."),
        ("Yes, if there are two classes", "Two rows of different classes can still be equally far from the last seat."),
    )
