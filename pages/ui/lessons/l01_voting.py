from inspect import getsource
from textwrap import dedent
from typing import Any

import streamlit as st

from knn_core import distances, voting
from knn_core.classifier import KNNClassifier
from knn_core.output import working
from knn_core.support.wording import number
from pages.ui.playground.board import Board
from pages.ui.teaching import live, say, try_and_ask
from pages.ui.text import small_table
from pages.ui.widgets import one_of

SHORT, TITLE = "Voting", "Distance and voting"

K = 3
SCENE: dict[str, Any] = {"data": "ten_points", "k": K}
CODE: dict[str, list[Any]] = {
    "measure": [distances.euclidean],
    "rank": [voting.seat],
    "vote": [voting.count, voting.winner],
}
STEPS = {"measure": "First, measure", "rank": "Then, rank", "vote": "Last, vote"}


def explain(step: str, board: Board) -> None:
    answer, (left, right) = board.answer(), st.columns(2, gap="large")
    ranking = working.ranking(answer)
    with left:
        if step == "measure":
            say("Measure from the star to every point. A straight line is Pythagoras' theorem:")
            for row, distance in ranking["distance"].sort_index().head(4).items():
                st.markdown(f"Row {row + 1}: ${working.formula(answer, row, distance)}$")
            say("And so on, for the rest.")
        elif step == "rank":
            say(f"Sort the rows by distance. The nearest {K} each get a seat.")
            small_table(ranking[["rank", "row", "class", "distance", "seat"]])
        else:
            say("Each seat is one vote. The shading shows who would win at every other place.")
            say("  \n".join(working.vote_lines(answer)))
    with right:
        st.caption("The code that KNN Lab itself runs:")
        st.code("\n\n".join(map(getsource, CODE[step])), wrap_lines=True)
        if step == "vote":
            st.expander("All the steps together").code(dedent(getsource(KNNClassifier.explain)))


def show() -> None:
    board = Board.of(**SCENE)
    say(
        f"We know the colours of {len(board.dataset)} points. Which colour would you give a new one, the star? "
        "What did you go by? Follow the three steps to see how a computer decides."
    )
    step = one_of("Step", STEPS, label_visibility="collapsed")
    live(**SCENE, all_lines=step == "measure", shading=step == "vote", beneath=lambda board: explain(step, board))
    (x, y), (u, v) = board.values, board.dataset.values[5]
    across, up = abs(u - x), abs(v - y)
    try_and_ask(
        "Drag the star slowly towards the orange points. Where does the first orange point get a seat, and where does "
        "the answer change?",
        f"K-nearest-neighbours asks the K points closest to the star, here K = {K}, and goes with the majority. The "
        "answer changes only when a new neighbour tips that majority, and those places make the decision boundary.",
        f"What is the straight-line distance from ({x:g}, {y:g}) to ({u:g}, {v:g})?",
        (
            number(distances.euclidean(board.values, board.dataset.values[5]), 3),
            f"It is the root of {across:g}² + {up:g}².",
        ),
        (number(across + up), "That adds the two gaps, which is the Manhattan distance. Square them first."),
        (number(across**2 + up**2), "That is the sum of the squares. The root is still to be taken."),
    )
