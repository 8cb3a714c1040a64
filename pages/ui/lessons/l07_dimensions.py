from functools import cache
from typing import Any

import streamlit as st

from knn_core.output.figures.lessons import bunching, score_bars
from knn_core.support.arrays import Floats
from knn_core.support.wording import percent
from pages.ui.downloads import chart
from pages.ui.playground.board import Board
from pages.ui.teaching import live, say, try_and_ask
from pages.ui.widgets import one_of

SHORT, TITLE = "Dimensions", "The curse of dimensionality"

USEFUL, NOISE = 2, (0, 10, 50, 200, 1000)


def scene_with(noise: int) -> dict[str, Any]:
    recipe = {"data": "expression", "n": 120, "genes": USEFUL + noise, "informative": USEFUL, "effect": 2.5}
    return recipe | {"k": 7, "axes": (0, 1), "row": 0, "shading": False}


@cache
def measured(noise: int) -> tuple[float, Floats]:
    """The held-out accuracy, and the distances from one sample to all the others."""
    board = Board.of(**scene_with(noise))
    answer = board.answer()
    distances = answer.model.estimator.kneighbors([answer.point], len(board.training))[0][0]
    return board.project.evaluate().outcomes.scores["accuracy"], distances


def show() -> None:
    (clean, near), (noisy, far) = measured(NOISE[0]), measured(NOISE[-1])
    say(
        f"These {USEFUL} genes tell the classes apart: {percent(clean, 0)} of held-out samples are right, and the "
        f"star's furthest sample is {near[-1] / near[0]:.0f} times as far as its nearest. Every gene of pure noise "
        f"adds to all the distances alike. With {NOISE[-1]:,} of them the furthest is only "
        f"{far[-1] / far[0]:.1f} times as far, nearest means little, and the accuracy is {percent(noisy, 0)}."
    )
    noise = one_of("Noise genes to add", {count: f"{count:,}" for count in NOISE})
    live(**scene_with(noise))
    left, right = st.columns(2, gap="large")
    chart(bunching(measured(noise)[1]), "distances", left)
    chart(
        score_bars({f"{n:,}": measured(n)[0] for n in NOISE}, f"{noise:,}", "Noise genes"), "accuracy by genes", right
    )
    try_and_ask(
        "Add noise genes and watch the dashed lines scatter, though the two useful genes on the axes have not changed. "
        "In the Playground, keep only the best few features under Settings.",
        "You have thousands of genes, and only a few matter. What helps most?",
        ("Selecting genes first", "The next lesson shows how to do that without fooling yourself."),
        ("A smaller K", "The single nearest sample is picked by the noise too."),
        ("Measuring more genes", "Unless they carry signal, they drown the useful ones further."),
    )
