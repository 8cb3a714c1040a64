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
    return {
        "data": "noise_genes",
        "n": 120,
        "genes": USEFUL + noise,
        "k": 7,
        "axes": (0, 1),
        "row": 0,
        "shading": False,
    }


def distances_from_the_star(board: Board) -> Floats:
    answer = board.answer()
    return answer.model.estimator.kneighbors([answer.point], len(board.training))[0][0]


@cache
def measured(noise: int) -> tuple[float, float]:
    """The held-out accuracy, and how many times as far as the nearest sample the furthest is."""
    distances = distances_from_the_star(board := Board.of(**scene_with(noise)))
    return board.project.evaluate().outcomes.scores["accuracy"], distances[-1] / distances[0]


def charts(board: Board, noise: int) -> None:
    left, right = st.columns(2, gap="large")
    chart(bunching(distances_from_the_star(board)), "distances", left)
    scores = {f"{count:,}": measured(count)[0] for count in NOISE}
    chart(score_bars(scores, f"{noise:,}", "Noise genes"), "accuracy by genes", right)


def show() -> None:
    (clean, spread), (noisy, bunched) = measured(NOISE[0]), measured(NOISE[-1])
    say(
        f"These {USEFUL} genes tell the classes apart. Now measure more genes, which are pure noise. The good ones are "
        "still there, so can the others do any harm?"
    )
    noise = one_of("Noise genes to add", {count: f"{count:,}" for count in NOISE})
    live(**scene_with(noise), beneath=lambda board: charts(board, noise))
    try_and_ask(
        "Add noise genes and watch the dashed lines scatter, though the two useful genes on the axes have not changed. "
        "Drag the star, and watch its distances bunch together.",
        f"With no noise, {percent(clean, 0)} of held-out samples are right, and the star's furthest sample is "
        f"{spread:.0f} times as far as its nearest. Every gene of noise adds to all the distances alike. With "
        f"{NOISE[-1]:,} of them the furthest is only {bunched:.1f} times as far, nearest means little, and the "
        f"accuracy is {percent(noisy, 0)}.",
        "You have thousands of genes, and only a few matter. What helps most?",
        ("Selecting genes first", "The next lesson shows how to do that without fooling yourself."),
        ("A smaller K", "The single nearest sample is picked by the noise too."),
        ("Measuring more genes", "Unless they carry signal, they drown the useful ones further."),
    )
