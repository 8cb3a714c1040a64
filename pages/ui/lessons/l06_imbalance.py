from functools import cache
from typing import Any

import streamlit as st

from knn_core.analysis.outcomes import Outcomes
from knn_core.support.wording import percent
from pages.ui.playground.board import Board
from pages.ui.teaching import live, say, try_and_ask
from pages.ui.widgets import remembered

SHORT, TITLE = "Imbalance", "When accuracy misleads"

SCENE: dict[str, Any] = {
    "data": "imbalanced",
    "n": 300,
    "noise": 0.5,
    "point": (1.4, 1.0),
    "window": (-5.0, 4.0, -3.2, 3.4),
}
USUAL_K, LARGEST_K = 45, 100


@cache
def outcomes(k: int, balance: bool) -> Outcomes:
    return Board.of(**SCENE, k=k, balance=balance).project.evaluate().outcomes


def show() -> None:
    plain, balanced = outcomes(USUAL_K, False), outcomes(USUAL_K, True)
    common, rare = plain.counts.actual
    say(
        f"Say B is a rare disease: {rare} patients among {common + rare}. With K = {USUAL_K}, the model is right about "
        f"{percent(plain.scores['accuracy'])} of them all. Would you trust it to find the ill?"
    )
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        k = remembered(st.slider, "K (neighbours)", USUAL_K, min_value=1, max_value=LARGEST_K, key="imbalance k")
        balance = remembered(st.toggle, "Balance the classes", False, key="lesson balance")
        now = outcomes(k, balance)
        st.metric("Accuracy", percent(now.scores["accuracy"]), width=110)
        st.metric("Balanced accuracy", percent(now.scores["balanced_accuracy"]), width=130)
        st.metric("B found", f"{now.counts.right[1]} of {rare}", width=140)
    live(**SCENE, k=k, balance=balance)
    try_and_ask(
        "Turn balancing on. Accuracy falls while balanced accuracy rises: which model would you want as a patient? "
        "Then turn it off and find the K at which B vanishes from the map.",
        f"At K = {USUAL_K} the healthy outvote the ill nearly everywhere, so it finds {plain.counts.right[1]} of the "
        f"{rare}. Calling everyone healthy scores {percent(plain.baseline)}. **Balancing** divides each vote by the "
        f"size of its class. It finds {balanced.counts.right[1]}, at the price of false alarms.",
        f"A test for this disease is {percent(plain.baseline)} accurate. What do you know about it?",
        ("Almost nothing yet", "Always saying healthy scores the same. Ask how many of the ill it finds."),
        ("It finds most of the ill", "It might find none of them, and still get that score."),
        ("It is far better than guessing", "Guessing the commonest class scores exactly that."),
    )
