from functools import cache
from typing import Any

import streamlit as st

from knn_core.analysis.settings import automatic
from knn_core.output.figures.lessons import score_bars
from knn_core.support.wording import percent
from pages.ui import diagnosis
from pages.ui.downloads import chart
from pages.ui.lessons import l07_dimensions
from pages.ui.playground.board import Board
from pages.ui.teaching import live, say, try_and_ask
from pages.ui.widgets import one_of

SHORT, TITLE = "Learned weights", "Learning which features count"

NOISE, WEIGHTS = 200, {False: "All alike", True: "Learned"}


@cache
def scene(learned: bool) -> dict[str, Any]:
    plain: dict[str, Any] = l07_dimensions.scene_with(NOISE) | {"n": 300}
    return plain | vars(automatic(Board.of(**plain).dataset)) if learned else plain


@cache
def accuracy(learned: bool) -> float:
    return Board.of(**scene(learned)).project.evaluate().outcomes.scores["accuracy"]


def charts(board: Board, learned: bool) -> None:
    left, right = st.columns(2, gap="large")
    scores = {title: accuracy(each) for each, title in WEIGHTS.items()}
    chart(score_bars(scores, WEIGHTS[learned], "Weights"), "accuracy by weights", left)
    if learned:
        with right:
            diagnosis.what_counts(board.projection().model)


def show() -> None:
    say(
        f"Here are two useful genes again, as in lesson 7, among {NOISE} of noise. Nobody tells the model which is "
        "which. Could it find out from the labels?"
    )
    learned = one_of("The weights of the genes", WEIGHTS)
    live(**scene(learned), beneath=lambda board: charts(board, learned))
    try_and_ask(
        "Switch to learned weights. Where do the dashed lines go, and which genes get the weight?",
        "Each gene's difference is multiplied by a weight before it is added to the distance. The weights are nudged, "
        "again and again, in the direction that makes each training sample's neighbours agree with its label. Noise "
        f"does not help, so it fades: held-out accuracy goes from {percent(accuracy(False), 0)} to "
        f"{percent(accuracy(True), 0)}. This is what KNN Lab's automatic model does with your own table.",
        "Which rows may the weights be learned from, if the score is to be honest?",
        ("Only the training rows of each fold", "Weights are fitted to labels, just as selected genes are."),
        ("All the rows, since they are only weights", "They would fit the held-out labels too, as in lesson 8."),
        ("Only the held-out rows", "Those must stay unseen until the final scoring."),
    )
