"""Small decision maps, to be seen side by side."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go

from knn_core.analysis import regions
from knn_core.analysis.settings import Grid, Settings
from knn_core.distances import METRICS
from knn_core.output.figures.images import map_image
from knn_core.output.figures.tuning import small_map
from knn_core.support.errors import InputError
from knn_core.support.memo import Memo
from pages.ui.playground.board import Board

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
    key = (board.dataset, variants, best, board.scene.axes)
    return board.memo.get("gallery", key, lambda: _gallery(board, variants, best))


def _gallery(board: Board, variants: dict[str, Settings], best: Settings) -> Gallery:
    dataset, maps = board.dataset, []
    board = replace(board.showing(point=None, row=None, edits=()), source=dataset, memo=Memo())
    for title, settings in variants.items():
        with suppress(InputError):  # a metric that cannot measure this data has no map
            maps.append((title + " ★ best" * (settings == best), _map(board.showing(settings=settings))))
    view = board.showing(settings=best).stage().view
    if not view.free:
        return [], "Categories have no plane to draw a map on."
    plane = "" if view.whole else f"A slice through a typical row: {view.titles[0]} across, {view.titles[1]} up."
    return maps, plane


def _map(board: Board) -> go.Figure:
    stage, answer = board.stage(), board.answer()
    window = regions.fitted(stage.window, stage.view.units, _ASPECT)
    image = map_image(*regions.shading(answer.model, stage.view, answer.point, window, 0.25), stage.classes_present)
    dots = stage.drawn[np.linspace(0, len(stage.drawn) - 1, min(_MOST_DOTS, len(stage.drawn))).astype(int)]
    return small_map(image, window, stage.view.units, stage.places[dots], stage.labels[dots])
