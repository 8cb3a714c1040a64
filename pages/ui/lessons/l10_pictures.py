from typing import Any

from knn_core.support.wording import percent
from pages.ui.playground.board import Board
from pages.ui.teaching import live, say, try_and_ask

SHORT, TITLE = "Pictures", "Pictures are points too"

SCENE: dict[str, Any] = {"data": "digits", "k": 5, "scale": "none", "shading": False}
DIGITS = Board.of(**SCENE).project


def show() -> None:
    pixels = len(DIGITS.dataset.features)
    say(
        f"Each of these {len(DIGITS.dataset):,} handwritten digits is a small square of pixels. KNN knows nothing of "
        "strokes or loops: it only compares the pixels, one by one. Can it read your handwriting?"
    )
    live(**SCENE)
    try_and_ask(
        "Draw a 1 that leans a little to the right, then add a bar to make it a 7, and watch the neighbours change. "
        "Can you draw a digit that you can read, and KNN cannot?",
        f"A picture is a point with one feature for each pixel, here {pixels} that vary, and two pictures are near "
        f"when their ink lies in the same places. That gets {percent(DIGITS.evaluate().scores['accuracy'], 0)} of "
        "held-out digits right, because all are centred and of one size, as your drawing is made to be. Photographs "
        "are not, so there KNN is given a neural network's features instead of pixels.",
        "Every picture has its pixels shuffled, all in the same way. What happens to the accuracy?",
        ("Nothing", "The distance adds up the same differences in another order. It never saw the shapes."),
        ("It falls to chance", "It would for you. But a sum does not depend on the order of its terms."),
        ("It falls a little", "Each pixel still meets the same pixel of the other picture, so no distance changes."),
    )
