"""Figures that only the lessons use."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from knn_core.data.dataset import Dataset
from knn_core.output.figures.style import NEUTRAL, SETTING_COLOURS, colour, figure, literal, named_axis, shape
from knn_core.support.arrays import Floats, Ints


def bunching(distances: Floats) -> go.Figure:
    counts, edges = np.histogram(distances / distances.max(), bins=40, range=(0, 1))
    bars = {"type": "bar", "x": (edges[:-1] + edges[1:]) / 2, "y": counts, "marker": {"color": SETTING_COLOURS[0]}}
    xaxis = {"title": "Distance from the star, as a share of the furthest", "tickformat": ".0%", "range": [0, 1]}
    return figure([bars], 230, xaxis=xaxis, yaxis={"title": "Samples"}, bargap=0.05)


def score_bars(scores: dict[str, float], current: str, title: str) -> go.Figure:
    inks = [SETTING_COLOURS[0] if name == current else NEUTRAL for name in scores]
    bars = {"type": "bar", "y": list(scores.values()), "marker": {"color": inks}, "texttemplate": "%{y:.0%}"}
    yaxis = {"title": "Accuracy", "tickformat": ".0%", "range": [0, 1]}
    return figure([bars | {"hoverinfo": "skip"}], 230, xaxis=named_axis(list(scores), title=title), yaxis=yaxis)


def held_out_rows(dataset: Dataset, test: Ints) -> go.Figure:
    """The rows in the file's order, with the held-out ones lifted above the rest."""
    lifted, traces = np.isin(np.arange(len(dataset)), test).astype(int), []
    for label, name in enumerate(dataset.classes):
        rows = np.flatnonzero(dataset.labels == label)
        marker = {"color": colour(label), "symbol": shape(label), "size": 9}
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": literal(name),
                "x": rows + 1,
                "y": lifted[rows],
                "marker": marker,
            }
        )
    return figure(
        traces, 160, xaxis={"title": "Row of the file"}, yaxis=named_axis(["Training", "Test"], range=[-0.5, 1.5])
    )


def against_a_line(errors: Floats, straight: float, k: int) -> go.Figure:
    """KNN's error at each K from 1, beside a straight line's."""
    ks, lines = np.arange(1, len(errors) + 1), {"type": "scatter", "mode": "lines"}
    traces: list[Any] = [
        lines | {"x": ks, "y": errors, "name": "KNN", "line": {"color": SETTING_COLOURS[0], "width": 2.5}},
        lines
        | {"x": ks[[0, -1]], "y": [straight] * 2, "name": "a straight line", "line": {"color": SETTING_COLOURS[2]}},
        lines
        | {
            "mode": "markers",
            "x": [k],
            "y": [errors[k - 1]],
            "name": f"K = {k}",
            "marker": {"size": 12, "color": SETTING_COLOURS[0]},
        },
    ]
    return figure(traces, 260, xaxis={"title": "K"}, yaxis={"title": "Typical error (RMSE)", "rangemode": "tozero"})
