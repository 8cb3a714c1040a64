"""Small decision maps, to be seen side by side."""

from contextlib import suppress

import numpy as np
import plotly.graph_objects as go

from knn_core.analysis import regions
from knn_core.analysis.settings import Grid, Settings
from knn_core.distances import METRICS
from knn_core.output.figures.images import map_image
from knn_core.output.figures.tuning import small_map
from knn_core.support.errors import InputError
from pages.ui.playground.board import Board
from pages.ui.playground.view import View

Gallery = tuple[list[tuple[str, go.Figure]], str]  # titled maps, and a caption

_MOST_DOTS = 400
_ASPECT = 1.45


def small_maps(board: Board, best: Settings, grid: Grid, by: str) -> Gallery:
    """The best settings beside others that differ in K, or in the metric."""
    if by == "k":
        last = min(grid.ks[-1], len(board.dataset))
        ks = list(dict.fromkeys([best.k or 1, 1, last, round(last**0.5), (last + 1) // 2, min(2, last)]))[:4]
        variants = {f"K = {k}": best.but(k=k) for k in sorted(ks)}
    else:
        variants = {METRICS[name].title: best.but(metric=name) for name in grid.metrics or [best.metric]}
    key = (board.dataset, variants, best, board.view.axes)
    return board.memo.get("gallery", key, lambda: _gallery(board, variants, best))


def _gallery(board: Board, variants: dict[str, Settings], best: Settings) -> Gallery:
    maps = []
    board = Board(board.project, View(axes=board.view.axes))
    for title, settings in variants.items():
        with suppress(InputError):  # a metric that cannot measure this data has no map
            maps.append((title + " ★ best" * (settings == best), _map(board.but(settings=settings))))
    plane = board.but(settings=best).projection().plane
    if not plane.free:
        return [], "Categories have no plane to draw a map on."
    caption = "" if plane.whole else f"A slice through a typical row: {plane.titles[0]} across, {plane.titles[1]} up."
    return maps, caption


def _map(board: Board) -> go.Figure:
    projection, answer = board.projection(), board.answer()
    window = regions.fitted(projection.window, projection.plane.units, _ASPECT)
    image = map_image(
        *regions.shading(answer.model, projection.plane, answer.encoded, window, 0.25), projection.classes_present
    )
    dots = projection.drawn[
        np.linspace(0, len(projection.drawn) - 1, min(_MOST_DOTS, len(projection.drawn))).astype(int)
    ]
    return small_map(image, window, projection.plane.units, projection.places[dots], projection.labels[dots])
