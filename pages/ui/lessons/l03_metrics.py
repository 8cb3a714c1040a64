from typing import Any

from knn_core.analysis.settings import Settings
from knn_core.support.wording import number
from pages.ui.playground.board import MAIN, RIVAL, Board
from pages.ui.teaching import live, say, try_and_ask

SHORT, TITLE = "Metrics", "What does nearest mean?"

TABLE = "x, y, class\n8, 8, blue\n10, 9, blue\n9, 11, blue\n0, 5, orange\n-2, 3, orange\n-1, 8, orange\n"
SCENE: dict[str, Any] = {
    "data": "typed",
    "table": TABLE,
    "k": 1,
    "point": (5.0, 5.0),
    "window": (-3.0, 11.0, -0.6, 11.8),
}
SCENE["rival"] = Settings(k=1, metric="manhattan", scale="none")


def nearest(board: Board, side: int) -> str:
    why = board.answer(side).why
    assert why is not None
    return f"{board.dataset.classes[why.prediction]}, at {number(why.distances[0], 3)}"


def show() -> None:
    board = Board.of(**SCENE)
    say(
        "**Euclidean** distance flies straight, and **Manhattan** distance walks along a street grid. Here is one "
        "star, among the same points, measured both ways. Can the nearest point be a different one?"
    )
    live(**SCENE)
    try_and_ask(
        "Drag the star, and find where the two plots agree and where they do not. Then open the Playground and try "
        "Chebyshev, whose ball is a square.",
        "Flying, the places at one distance make a circle. Walking, diagonals cost more, and they make a diamond. So "
        f"where the star began, the nearest point is {nearest(board, MAIN)} in flight, but {nearest(board, RIVAL)} on "
        "foot. The metric is a choice, and it changes the answer.",
        "When are the Euclidean and the Manhattan distance between two points equal?",
        ("When they differ in only one feature", "Then the street and the straight line are the same path."),
        ("When they lie on a diagonal", "That is where the two differ most: the walk goes round the corner."),
        ("When they are of the same class", "A distance is measured from the features. It never sees the class."),
    )
