from functools import cache

import streamlit as st

from knn_core.analysis.fresh import FRESH_ROWS, errors_on_fresh_rows
from knn_core.data.generators import Recipe
from knn_core.output.figures.lessons import against_a_line
from knn_core.project.built_in import textbook_settings
from knn_core.support.arrays import Floats
from pages.ui.downloads import chart
from pages.ui.teaching import live, say, try_and_ask
from pages.ui.widgets import one_of, remembered

SHORT, TITLE = "Numbers", "Predicting a number"
POINTS, TRUTHS = 50, {"wave": "A wave", "line": "A line", "step": "A step"}


@cache
def errors(data: str) -> tuple[Floats, float]:
    return errors_on_fresh_rows(Recipe(data, POINTS), textbook_settings(data))


def show() -> None:
    say(
        "When the label is a number, the neighbours do not vote: the answer is the **mean** of their values. "
        "What will the fitted curve look like with one neighbour, and with all of them? Could a ruler ever do better?"
    )
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        data = one_of("The truth is", TRUTHS)
        k = remembered(st.slider, "K (neighbours)", 1, min_value=1, max_value=POINTS, key="lesson mean of")
    live(data, n=POINTS, k=k, straight=True)
    by_k, straight = errors(data)
    chart(against_a_line(by_k, straight, k), "error by K")
    winner = "the straight line beats every K" if straight < by_k.min() else f"K = {by_k.argmin() + 1} is best"
    st.caption(f"Tested on {FRESH_ROWS:,} fresh points, {winner}.")
    try_and_ask(
        f"Slide K from 1 to {POINTS}, and watch the fit go from jagged to flat. Then make the truth a line. Last, zoom "
        "out and drag the star far to the right: does the answer keep rising?",
        "When does the straight line beat every K?",
        ("When the truth is nearly straight", "It then learns two numbers from all the points, and KNN uses only K."),
        ("When there is little noise", "On the wave a straight line is wrong however clean the points are."),
        ("Never, since KNN can fit any shape", "That freedom has a price: KNN follows the noise too. Try the line."),
    )
