"""Everything that the plot in the browser draws, as plain JSON values.

The points and the map are "parts": each has an `id`, and travels only when the browser does not have it yet.
"""

from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from knn_core.analysis import regions
from knn_core.analysis.projection import Answer, Stage, largest_k, rounded
from knn_core.data.edits import is_flat
from knn_core.distances import HAMMING
from knn_core.output.figures.images import map_image, region_image
from knn_core.output.figures.style import SHAPES, colour, literal, shape
from knn_core.project.link import address_of
from knn_core.support.arrays import Floats
from pages.ui.playground import panel
from pages.ui.playground.board import MAIN, RIVAL, Board
from pages.ui.playground.scene import Window

Json = dict[str, Any]

MOST_LINES = 1_000
ALL_LINES_ROWS = 300  # up to this many rows, lines can run to all of them

_ids = count()


@dataclass(frozen=True)
class Screen:
    """What is known about the plot in the browser."""

    aspect: float = 1.9  # its width over its height
    busy: bool = False  # in the middle of a gesture
    crowded: bool = False  # others are using the server too, so a coarser map is fairer
    full: bool = True  # the Playground's own, with all its tools
    fixed: bool = False  # the point cannot be moved
    subject: str = "The new point"


def frame(board: Board, screen: Screen) -> Json:
    scene, rows = board.scene, len(board.training)
    sides = (MAIN,) if scene.rival is None or not rows else (MAIN, RIVAL)
    panes = [_pane(board, side, screen) if rows else _empty_pane(board) for side in sides]
    return {
        "panes": panes,
        "aspect": screen.aspect,
        "full": screen.full,
        "fixed": screen.fixed,
        "presenting": scene.presenting,
        "hidden": scene.hidden,
        "working": scene.working,
        "data": board.source.name,
        "largestK": largest_k(rows),
        "canPlace": is_flat(board.source) and scene.settings.transform == "none" and not scene.settings.top_features,
        "canUndo": bool(scene.edits),
        "link": address_of(scene) if screen.full and not screen.busy else None,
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
    scene, stage, answer = board.scene, board.stage(side), board.answer(side)
    view, star = stage.view, stage.place_of(board.values, answer.point)
    home = board.home(side)
    if not regions.holds(regions.fitted(home, view.units, screen.aspect), star):
        home = regions.window_around(np.vstack([np.reshape(home, (2, 2)).T, star]), view.units)
    shares_zoom = side == MAIN or view.features or board.asked(RIVAL).scale == scene.settings.scale
    window = scene.window if scene.window and shares_zoom else home
    covered = regions.fitted(window, view.units, screen.aspect)
    pane = {
        "points": board.memo.get(("points", side), stage, lambda: _points(stage)),
        "window": window,
        "star": star.tolist(),
        "k": answer.model.k,
        "caption": panel.caption(board, side),
        "panel": panel.panel(board, side, screen.subject, screen.full),
    }
    if scene.hidden:
        return pane
    if scene.shading and view.free:
        pane["map"] = _map(board, side, covered, screen.crowded)
    if answer.why is not None:
        pane |= _neighbours(stage, answer) | _ball(stage, answer, covered)
        pane["allLines"] = scene.all_lines and len(stage.places) <= ALL_LINES_ROWS
    return pane


def _empty_pane(board: Board) -> Json:
    source, flat = board.source, is_flat(board.source)
    blank = {"id": next(_ids), "x": [], "y": [], "labels": [], "serials": [], "names": [], "units": [1, 1]}
    titles = source.features if flat else ("", "")
    return {
        "points": blank | _legend(source.classes, np.zeros(0, dtype=int), titles),
        "window": board.scene.window or board.home(),
        "star": np.nan_to_num(board.values).tolist() if flat else [0, 0],
        "k": 0,
        "caption": "",
        "panel": panel.NO_ROWS,
    }


def _legend(classes: tuple[str, ...], labels: Any, titles: tuple[str, ...]) -> Json:
    present = np.bincount(labels, minlength=len(classes)) > 0
    styles = [
        {"name": name, "colour": colour(c), "shape": shape(c), "glyph": SHAPES[shape(c)], "used": used}
        for c, (name, used) in enumerate(zip(classes, present.tolist(), strict=True))
    ]
    return {"classes": styles, "titles": titles, "axisTitles": [literal(title, 60) for title in titles]}


def _short(places: Floats, stage: Stage) -> Floats:
    return rounded(places, np.diff(stage.window)[::2], 6)


def _points(stage: Stage) -> Json:
    places, rows = _short(stage.places[stage.drawn], stage), stage.model.rows[stage.drawn]
    outline = regions.unit_ball(stage.model, stage.view)
    return {
        "id": next(_ids),
        "x": places[:, 0].tolist(),
        "y": places[:, 1].tolist(),
        "labels": stage.labels[stage.drawn].tolist(),
        "serials": stage.dataset.row_serials[rows].tolist(),
        "names": [str(name)[:40] for name in stage.dataset.row_ids[rows].tolist()],
        "units": stage.view.units.tolist(),
        "snaps": not stage.view.free,
        "outline": None if outline is None or not np.isfinite(outline).all() else outline.tolist(),
        **_legend(stage.dataset.classes, stage.labels, stage.view.titles),
    }


def _map(board: Board, side: int, window: Window, crowded: bool) -> Json:
    stage, answer, painting = board.stage(side), board.answer(side), board.stroke is not None
    effort = 0.25 if painting or crowded else 1.0

    def make() -> Json:
        winners, shares = regions.shading(answer.model, stage.view, answer.point, window, effort)
        return {"id": next(_ids), "window": window, "image": map_image(winners, shares, stage.classes_present)}

    key = (stage, answer.model.settings, window, painting, None if stage.view.whole else board.slice)
    return board.memo.get(("map", side), key, make)


def _neighbours(stage: Stage, answer: Answer) -> Json:
    assert answer.why is not None
    rows = answer.why.neighbors[:MOST_LINES]
    lines = zip(_short(stage.places[rows], stage).tolist(), stage.labels[rows].tolist(), strict=True)
    return {
        "prediction": answer.why.prediction,
        "lines": [[*place, label] for place, label in lines],
        "neighbours": (stage.dataset.row_serials[stage.model.rows[rows]] + 1).tolist(),
    }


def _ball(stage: Stage, answer: Answer, window: Window) -> Json:
    """The region that is no further from the point than the Kth neighbour."""
    assert answer.why is not None
    radius, ruler = float(answer.why.distances[-1]), answer.model.classifier.index_.ruler
    if not stage.view.free or not np.isfinite(radius):
        return {}
    if ruler.formula == HAMMING:  # how many of the two drawn features may differ: the point, a cross or the plane
        return {"cross": min(2, round(radius * len(answer.point)))} if stage.view.whole else {}
    if ruler.angular:
        inside = regions.region_within(answer.model, stage.view, answer.point, radius, window)
        return {"region": {"window": window, "image": region_image(inside)}}
    return {"radius": radius, "sliced": not stage.view.whole}
