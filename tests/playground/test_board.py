"""What the Playground shows, without a browser."""

import json
import re

import numpy as np
import pytest

from knn_core import Project
from knn_core.analysis import regions
from knn_core.analysis.projection import MOST_DRAWN
from knn_core.distances import METRICS
from knn_core.output import working
from knn_core.project.built_in import TITLES
from knn_core.support.errors import InputError
from knn_core.tables import Source
from pages.ui.playground.actions import after
from pages.ui.playground.board import Board
from pages.ui.playground.frame import frame, without_known_parts
from pages.ui.playground.view import Screen
from pages.ui.session import Session
from tests import reference
from tests.awkward import USABLE

LINES = ("line", "wave", "step")  # one feature, which has no angle


def dropped(board, x, y):
    return after(board, {"kind": "drop", "side": 0, "place": [x, y]})


def edited(board, stroke, *edit):
    return after(board, {"kind": "edit", "stroke": stroke, "edit": list(edit)})


def pane(board):
    return json.loads(json.dumps(frame(board, Screen()), allow_nan=False))["panes"][0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("data", "metric"),
    [
        (data, name)
        for data in TITLES
        for name, metric in METRICS.items()
        if data != "canvas" and not (data in LINES and metric.needs)
    ],
)
def test_the_neighbours_are_those_of_the_full_model(data, metric):
    board = dropped(Board.of(data, n=60, k=5, metric=metric, shading=False), 1.25, 2.5)
    answer, drawn, is_line = board.answer(), pane(board), data in LINES
    assert drawn["star"] == pytest.approx([1.25, answer.why.prediction if is_line else 2.5], abs=0.05)
    singular = ("khan", "expression", "noise_genes", "penguins", "digits")  # the reference cannot invert these
    if metric != "mahalanobis" or data not in singular:
        spelled = map(answer.model.preparation.categories.spelled_out, (answer.model.points, answer.point[None]))
        far = reference.distances(*spelled, metric, 3.0)[0]
        assert set(drawn["neighbours"]) == set(answer.model.dataset.row_serials[far <= np.sort(far)[:5][-1] + 1e-9] + 1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("scale", ["standard", "none"])
@pytest.mark.parametrize("name", USABLE)
def test_awkward_tables_can_be_drawn_and_clicked(name, scale):
    (session := Session()).upload(Source("t.csv", USABLE[name]))
    for metric in ("euclidean", "manhattan", "minkowski", "cosine", "hamming", "mahalanobis"):
        session.change(k=3, metric=metric, scale=scale)
        left, right, bottom, top = pane(session.board)["window"]
        assert pane(dropped(session.board, 0.3 * left + 0.7 * right, 0.4 * bottom + 0.6 * top))["lines"]


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "minkowski", "mahalanobis"])
def test_the_ball_is_the_metrics_own(metric):
    board = Board.of("blobs", metric=metric, scale="standard")
    drawn, model = pane(board), board.answer().model
    outline = drawn["star"] + drawn["radius"] * np.array(drawn["points"]["outline"])
    far = reference.distances(model.points, board.answer().point[None], metric, 3.0)[0]
    assert drawn["radius"] == pytest.approx(np.sort(far)[6])
    for place in outline[::7]:
        gap = model.estimator.place(np.array([board.projection().prepared(place), board.answer().point]))
        length = np.linalg.norm(gap[0] - gap[1], {"manhattan": 1, "chebyshev": np.inf, "minkowski": 3}.get(metric))
        assert length == pytest.approx(drawn["radius"])


@pytest.mark.parametrize("data", ["moons", "iris", "wine"])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_the_map_is_the_vote_on_a_slice_through_the_point(data, weights):
    board = Board.of(data, k=5, weights=weights)
    projection, answer = board.projection(), board.answer()
    winners, shares = regions.shading(answer.model, projection.plane, answer.encoded, projection.window, 0.2)
    xs, ys = regions.grid_over(projection.window, projection.plane.units, winners.size)
    points = projection.plane.shift(answer.encoded, np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2))
    assert winners.ravel().tolist() == answer.model.estimator.predict(points).tolist()
    np.testing.assert_allclose(shares.ravel(), answer.model.estimator.predict_proba(points).max(axis=1))


@pytest.mark.parametrize("data", ["moons", "wine"])
def test_a_move_sends_neither_the_points_nor_the_map(data):
    board, sent = Board.of(data), {}
    without_known_parts(frame(board, Screen()), sent)
    (moved,) = without_known_parts(frame(dropped(board, *board.projection(0).places[0].tolist()), Screen()), sent)[
        "panes"
    ]
    assert list(moved["points"]) == list(moved["map"]) == ["id"]


def test_large_data_is_drawn_in_part_and_used_in_full():
    board = Board.of("moons", n=20_000)
    assert len(pane(board)["points"]["x"]) == MOST_DRAWN and "3,000 of the 20,000" in pane(board)["caption"]
    assert len(board.answer().model.rows) == 20_000


def test_a_row_is_not_its_own_neighbour():
    drawn = pane(Board.of("iris", row=60))
    assert 61 not in drawn["neighbours"] and "Row 61 is" in drawn["panel"]


def test_a_stroke_is_one_edit_and_a_bad_one_changes_nothing():
    board = edited(Board.of("ten_points"), 0.5, "add", 1, [], [3, 3.1])
    board = edited(board, 0.5, "add", 1, [], [3, 3.1, 3.1, 3])
    assert (len(board.dataset), len(board.project.edits), board.answer().why.prediction) == (12, 1, 1)
    with pytest.raises(InputError):
        edited(board, 0.6, "erase", 0, [99], [])
    assert len(after(board, {"kind": "undo"}).dataset) == 10


def evaluated(latex):
    """The value of a formula, by turning its LaTeX into Python."""
    for pattern, python in {
        r"\\sqrt\{([^{}]*)\}": r"(\1)**0.5",
        r"\^\{([^{}]*)\}": r"**(\1)",
        r"\\frac\{([^{}]*)\}\{([^{}]*)\}": r"(\1)/(\2)",
        r"\|([^|]*)\|": r"abs(\1)",
        r"\[([^]]*)\\ne([^]]*)\]": r"(\1!=\2)",
        r"\\cdot|\\;": "*",
        r"\^": "**",
        r"\\max": "max",
    }.items():
        latex = re.sub(pattern, python, latex)
    return eval(latex)


@pytest.mark.parametrize("metric", ["manhattan", "chebyshev"])
def test_the_working_shows_the_categories_that_differ(metric):
    text = "size,town,label\n" + "".join(f"{row / 7:.2f},t{row % 20},{'ab'[row % 3 > 0]}\n" for row in range(200))
    answer = Board(Project.open(Source("t.csv", text.encode()), k=12, metric=metric)).answer()
    for row, distance in working.ranking(answer)["distance"].items():
        filled = working.formula(answer, row, distance).split(" = ")[1]
        assert evaluated(filled.replace(r"\dots", "0")) == pytest.approx(distance, abs=2e-3)


@pytest.mark.parametrize("metric", METRICS)
def test_the_working_adds_up(metric):
    answer = Board.of("iris", k=3, metric=metric, point=(5.0, 3.9, 4.4, 0.5)).answer()
    for row, distance in working.ranking(answer)["distance"].items():
        _, filled, result = working.formula(answer, row, distance).split(" = ")
        assert evaluated(filled) == pytest.approx(distance, abs=2e-3, rel=2e-3)
        assert float(result) == pytest.approx(distance, rel=1e-3)
