"""Figures that only the lessons use."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from knn_core.analysis.fresh import ErrorCurves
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


def errors_against_k(curves: ErrorCurves, k: int, of_classes: bool, straight: bool) -> go.Figure:
    """Against 1/K on a log scale, so that the model gets more flexible to the right. `customdata` is K."""
    ks, spelled = curves.ks, ".1%" if of_classes else ".3~g"
    each: dict[str, Any] = {"type": "scatter", "mode": "lines+markers", "x": 1 / ks, "customdata": ks.tolist()}
    each |= {"marker": {"size": 4}, "hovertemplate": f"K = %{{customdata}}: %{{y:{spelled}}}<extra></extra>"}
    odd = slice(None, None, 1 + of_classes)  # at an even K, a training row wins every draw by its own vote
    own = each | {"x": 1 / ks[odd], "customdata": ks[odd].tolist(), "y": curves.training[odd]}
    traces = [
        each | {"y": curves.fresh, "name": "on fresh rows", "line": {"color": SETTING_COLOURS[0], "width": 2.5}},
        own | {"name": "on its training rows", "line": {"color": SETTING_COLOURS[1], "width": 1.5}},
    ]
    levels = [("Bayes error" if of_classes else "the truth", curves.least, NEUTRAL)]
    levels += [("a straight line", curves.straight, SETTING_COLOURS[2])] if straight and curves.straight else []
    level: dict[str, Any] = {"type": "scatter", "mode": "lines", "x": [1 / ks[-1], 1], "hoverinfo": "skip"}
    traces += [level | {"y": [y, y], "name": name, "line": {"color": ink, "dash": "dash"}} for name, y, ink in levels]
    now = {"type": "line", "x0": 1 / k, "x1": 1 / k, "yref": "paper", "y0": 0, "y1": 1, "line": {"color": "#e69500"}}
    ticks = [tick for tick in (1, 2, 5, 10, 20, 50, 100, 200) if tick <= ks[-1]]
    xaxis = {"type": "log", "title": "1/K: smooth on the left, jagged on the right", "tickvals": [1 / t for t in ticks]}
    xaxis |= {"ticktext": [f"1/{tick}" for tick in ticks]}
    yaxis = {
        "title": "Wrong" if of_classes else "Typical error (RMSE)",
        "rangemode": "tozero",
        "tickformat": ".0%" * of_classes,
    }
    return figure(traces, 300, xaxis=xaxis, yaxis=yaxis, shapes=[now], hovermode="closest", hoverdistance=200)
