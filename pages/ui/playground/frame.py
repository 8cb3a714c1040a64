"""Everything that the plot in the browser draws, as plain JSON values.

The points and the map are "parts": each has an `id`, and travels only when the browser does not have it yet.
"""

import time
from itertools import count
from typing import Any

import numpy as np

from knn_core.analysis import regions
from knn_core.analysis.fresh import Truth, has_truth
from knn_core.analysis.projection import Answer, Projection, largest_k, rounded
from knn_core.analysis.regions import Window
from knn_core.data.dataset import Dataset
from knn_core.data.edits import is_flat
from knn_core.data.generators import Recipe
from knn_core.distances import METRICS, hamming
from knn_core.output.figures.boundary import boundary_path
from knn_core.output.figures.images import map_image, region_image
from knn_core.output.figures.style import (
    COLOURS,
    LEVEL_COLOURS,
    SHAPES,
    colour,
    literal,
    shape,
    styles_of,
)
from knn_core.support.arrays import Floats
from knn_core.support.wording import number
from pages.ui.playground import numbers, panel
from pages.ui.playground.board import MAIN, RIVAL, Board
from pages.ui.playground.view import Screen

type Json = dict[str, Any]

MOST_LINES, _MOST_LENGTHS = 1_000, 15
ALL_LINES_ROWS = 300  # up to this many rows, lines can run to all of them

_ids = count(time.time_ns() // 1000)  # a browser may still hold the parts of a server that has since restarted


def frame(board: Board, screen: Screen) -> Json:
    view, rows = board.view, len(board.training)
    sides = (MAIN,) if view.rival is None or not rows else (MAIN, RIVAL)
    panes = [_pane(board, side, screen) if rows else _empty_pane(board) for side in sides]
    return {
        "panes": panes,
        "aspect": screen.aspect,
        "full": screen.full,
        "more": screen.more,
        "zoomed": view.window is not None,
        "shape": _shape(board),
        "canDraw": bool(board.project.unedited.pictures) and not screen.fixed,
        "drawn": view.point is not None and view.point is board.drawing,
        "fixed": screen.fixed,
        "presenting": view.presenting,
        "hidden": view.hidden,
        "working": view.working,
        "data": board.project.unedited.name,
        "largestK": largest_k(rows),
        "canPlace": is_flat(board.project.unedited)
        and board.project.settings.transform == "none"
        and not (board.project.settings.top_features or board.project.settings.clip),
        "canLabel": board.dataset.targets is None,
        "canUndo": bool(board.project.edits),
        "link": board.address if screen.full and not screen.busy else None,
    }


def without_known_parts(whole: Json, sent: dict[Any, int]) -> Json:
    """Leave out the parts that `sent` lists, and add the others to it."""
    panes = [dict(pane) for pane in whole["panes"]]
    for side, pane in enumerate(panes):
        for name in ("points", "map"):
            if part := pane.get(name):
                pane[name] = {"id": part["id"]} if sent.get((side, name)) == part["id"] else part
                sent[side, name] = part["id"]
    return whole | {"panes": panes}


def _pane(board: Board, side: int, screen: Screen) -> Json:
    view, projection, answer = board.view, board.projection(side), board.answer(side)
    plane, star, window = projection.plane, board.star(side), board.window(screen.aspect, side)
    covered = board.shown(window, screen.aspect, side)
    pane = {
        "points": board.memo.get(("points", side), projection, lambda: _points(projection)),
        "window": window,
        "star": star.tolist(),
        "k": answer.model.k,
        "settings": answer.model.settings.describe() if view.rival else f"K = {answer.model.k}",
        "caption": panel.caption(board, side),
        "panel": panel.panel(board, side, screen),
    }
    if projection.is_line and view.shading and not view.hidden:
        pane["curves"] = numbers.curves(board, projection, answer, covered)
    if board.dataset.targets is not None:
        pane["legend"] = numbers.legend(projection, pane.get("curves", {}))
    if view.hidden:
        return pane
    if view.shading and plane.free and not projection.is_line:
        pane["map"] = _map(board, side, covered, screen.crowded)
        if "bayes" in pane["map"]:
            pane["legend"] = '<span class="key boundary">KNN</span><span class="key bayes">Bayes boundary</span>'
    if answer.why is not None:
        pane |= _neighbours(projection, answer) | _ball(projection, answer, covered)
        pane["prediction"] = (
            None
            if answer.is_weaker_than(screen.min_share, screen.goal)
            else _styles(projection, answer.call(screen.goal))
        )
        pane["allLines"] = view.all_lines and len(projection.places) <= ALL_LINES_ROWS
    return pane


def _empty_pane(board: Board) -> Json:
    source, flat = board.project.unedited, is_flat(board.project.unedited)
    blank = {"id": next(_ids), "x": [], "y": [], "labels": [], "serials": [], "names": [], "units": [1, 1]}
    titles = (*source.features, source.label)[:2] if flat else ("", "")
    return {
        "points": blank | _legend(source, np.zeros(0, dtype=int), titles),
        "window": board.view.window or board.home(),
        "star": np.resize(np.nan_to_num(board.values), 2).tolist() if flat else [0, 0],
        "k": 0,
        "settings": "",
        "caption": "",
        "panel": panel.NO_ROWS,
    }


def _styles(projection: Projection, answers: Any) -> Any:
    """Positions in the legend's list. Where height shows the label, all points look alike."""
    return np.where(projection.is_line, len(LEVEL_COLOURS), styles_of(projection.dataset, answers)).tolist()


def _legend(dataset: Dataset, labels: Any, titles: tuple[str, ...]) -> Json:
    if dataset.targets is None:
        present = np.bincount(labels, minlength=len(dataset.classes)) > 0
        styles = [
            {
                "name": name,
                "colour": colour(c),
                "shape": shape(c),
                "glyph": SHAPES[shape(c)],
                "used": used,
            }
            for c, (name, used) in enumerate(zip(dataset.short_classes, present.tolist(), strict=True))
        ]
    else:
        styles = [{"colour": ink, "shape": shape(0), "glyph": SHAPES[shape(0)]} for ink in (*LEVEL_COLOURS, COLOURS[0])]
    return {"classes": styles, "titles": titles, "axisTitles": [literal(title, 60) for title in titles]}


def _short(places: Floats, projection: Projection) -> Floats:
    return rounded(places, np.diff(projection.window)[::2], 6)


def _points(projection: Projection) -> Json:
    places, rows = _short(projection.places[projection.drawn], projection), projection.model.rows[projection.drawn]
    outline = None if projection.is_line else regions.unit_ball(projection.model, projection.plane)
    return {
        "id": next(_ids),
        "x": places[:, 0].tolist(),
        "y": places[:, 1].tolist(),
        "labels": _styles(projection, projection.labels[projection.drawn]),
        "values": [] if projection.dataset.targets is None else list(map(number, projection.labels[projection.drawn])),
        "scale": numbers.scale(projection),
        "isLine": projection.is_line,
        "serials": projection.dataset.row_serials[rows].tolist(),
        "names": [str(name)[:40] for name in projection.dataset.row_ids[rows].tolist()],
        "units": projection.plane.units.tolist(),
        "snaps": not projection.plane.free,
        "outline": None if outline is None or not np.isfinite(outline).all() else outline.tolist(),
        **_legend(projection.dataset, projection.labels, projection.plane.titles),
    }


def _map(board: Board, side: int, window: Window, crowded: bool) -> Json:
    projection, answer, painting = board.projection(side), board.answer(side), board.stroke is not None
    bayes = board.view.bayes and has_truth(board.project.data) and board.dataset.targets is None
    bayes &= projection.plane.whole and answer.model.settings.transform == "none"
    effort = 0.25 if painting or crowded else 1.0

    def make() -> Json:
        winners, shares = regions.shading(answer.model, projection.plane, answer.encoded, window, effort)
        part = {"id": next(_ids), "window": window, "image": map_image(projection.dataset, winners, shares)}
        if board.dataset.targets is None:
            part["boundary"] = boundary_path(winners)
        if bayes and isinstance(recipe := board.project.source, Recipe):
            part["bayes"] = board.memo.get(
                ("bayes", side), (recipe, window), lambda: _bayes(recipe, projection, window)
            )
        return part

    key = (projection, answer.model.settings, window, painting, bayes, None if projection.plane.whole else board.slice)
    return board.memo.get(("map", side), key, make)


def _bayes(recipe: Recipe, projection: Projection, window: Window) -> Json:
    return boundary_path(Truth(recipe).winners(*regions.grid_over(window, projection.plane.units, 90_000)))


def _shape(board: Board) -> float:
    """The width over the height that the data would fill."""
    if not len(board.training) or board.projection().is_line:
        return 2.0
    width, height = np.diff(board.home())[::2] / board.projection().plane.units
    return round(float(np.clip(np.nan_to_num(width / height), 1.15, 2.2)), 1)


def _neighbours(projection: Projection, answer: Answer) -> Json:
    assert answer.why is not None
    rows = answer.why.neighbors[:MOST_LINES]
    strengths = (answer.why.weights[:MOST_LINES] / answer.why.weights.max()).round(2).tolist()
    lines = zip(
        _short(projection.places[rows], projection).tolist(),
        _styles(projection, projection.labels[rows]),
        strengths,
        strict=True,
    )
    return {
        "lines": [[*place, label, strength] for place, label, strength in lines],
        "lengths": [number(far, 3) for far in answer.why.distances[:_MOST_LENGTHS]]
        * (projection.plane.whole and not projection.is_line),
        "neighbours": (projection.dataset.row_serials[projection.model.rows[rows]] + 1).tolist(),
    }


def _ball(projection: Projection, answer: Answer, window: Window) -> Json:
    """The region that is no further from the point than the Kth neighbour."""
    assert answer.why is not None
    radius, metric = float(answer.why.distances[-1]), METRICS[answer.model.settings.metric]
    if projection.is_line:
        across = projection.places[answer.why.neighbors, 0]
        return {"bracket": [across.min(), across.max()]}
    if not projection.plane.whole or not projection.plane.free or not np.isfinite(radius):
        return {}  # on part of the space, an outline would hold rows that are not neighbours
    if (
        metric.formula is hamming and not answer.model.settings.is_learned
    ):  # how many of the two drawn features may differ: the point, a cross or the plane
        return {"cross": min(2, round(radius * len(answer.point)))}
    if answer.model.settings.is_learned:  # the far neighbours hardly count, so it holds those with half of the vote
        radius = float(answer.why.distances[np.searchsorted(answer.why.weights.cumsum(), 0.5)])
    if not metric.is_norm or answer.model.settings.is_learned:
        depths = regions.region_within(answer.model, projection.plane, answer.encoded, radius, window)
        return {"region": {"window": window, "image": region_image(depths)}}
    return {"radius": radius}
