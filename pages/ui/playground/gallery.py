"""Small decision maps, to be seen side by side."""

from contextlib import suppress

import plotly.graph_objects as go

from knn_core.analysis import regions
from knn_core.analysis.settings import Grid, Settings
from knn_core.distances import METRICS
from knn_core.output.figures.images import map_image
from knn_core.output.figures.style import styles_of
from knn_core.output.figures.tuning import small_fit, small_map
from knn_core.support.errors import InputError
from knn_core.tables.blocks import spread
from pages.ui.playground.board import Board
from pages.ui.playground.view import View

type Gallery = tuple[list[tuple[str, go.Figure]], str]  # titled maps, and a caption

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
    dots, (model, plane) = projection.drawn[spread(len(projection.drawn), _MOST_DOTS)], (answer.model, projection.plane)
    if projection.is_line:
        return small_fit(
            *regions.fitted_curve(model, plane, answer.encoded, projection.window), projection.places[dots]
        )
    window, dataset = regions.fitted(projection.window, plane.units, _ASPECT), projection.dataset
    image = map_image(dataset, *regions.shading(model, plane, answer.encoded, window, 0.25))
    styles = styles_of(dataset, projection.labels[dots])
    return small_map(image, window, plane.units, projection.places[dots], styles, dataset.targets is not None)
