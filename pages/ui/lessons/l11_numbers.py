import streamlit as st

from pages.ui.playground import variance
from pages.ui.playground.board import Board
from pages.ui.teaching import live, say, setter, try_and_ask
from pages.ui.widgets import one_of, remembered

SHORT, TITLE = "Numbers", "Predicting a number"
POINTS, TRUTHS = 50, {"wave": "A wave", "line": "A line", "step": "A step"}
K = "lesson mean of"


def show() -> None:
    say(
        "When the label is a number, the neighbours do not vote: the answer is the **mean** of their values. "
        "What will the fitted curve look like with one neighbour, and with all of them? Could a ruler ever do better?"
    )
    with st.container(horizontal=True, vertical_alignment="bottom", gap="large"):
        data = one_of("The truth is", TRUTHS)
        k = remembered(st.slider, "K (neighbours)", 1, min_value=1, max_value=POINTS, key=K)
    live(data, n=POINTS, k=k, straight=True)
    curves = variance.error_chart(Board.of(data, n=POINTS, k=k, straight=True), setter(K))
    line_wins = curves.straight is not None and curves.straight < curves.fresh.min()
    winner = "the straight line beats every K" if line_wins else f"K = {curves.fresh.argmin() + 1} is best"
    try_and_ask(
        f"Slide K from 1 to {POINTS}, and watch the fit go from jagged to flat. Then make the truth a line. Last, zoom "
        "out and drag the star far to the right: does the answer keep rising?",
        f"A small K follows the noise, and a large K flattens the truth. On this data, {winner}. And since the "
        "answer is a mean of known values, it never goes beyond them.",
        "When does the straight line beat every K?",
        ("When the truth is nearly straight", "It then learns two numbers from all the points, and KNN uses only K."),
        ("When there is little noise", "On the wave a straight line is wrong however clean the points are."),
        ("Never, since KNN can fit any shape", "That freedom has a price: KNN follows the noise too. Try the line."),
    )
