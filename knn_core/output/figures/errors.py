"""Figures of predicted numbers against the true ones."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from knn_core.analysis.residuals import Residuals
from knn_core.output.figures.style import NEUTRAL, SETTING_COLOURS, figure, literal
from knn_core.support.arrays import Floats
from knn_core.tables.blocks import spread

MOST_DOTS = 2_000


def _dots(residuals: Residuals, across: Floats, up: Floats, rule: list[float], titles: tuple[str, str]) -> go.Figure:
    """A dot's `customdata` is its place among the residuals, so that it can be clicked."""
    shown = residuals.worst_first()[spread(len(across), MOST_DOTS)]
    dots: dict[str, Any] = {"type": "scatter", "mode": "markers", "x": across[shown], "y": up[shown]}
    dots |= {"customdata": shown.tolist(), "text": [literal(name) for name in residuals.ids[shown]]}
    dots |= {"marker": {"color": SETTING_COLOURS[0], "size": 7 if len(shown) < 500 else 5, "opacity": 0.6}}
    dots |= {"hovertemplate": "Row %{text}: %{x:.4~g}, %{y:.4~g}<extra></extra>"}
    line = dict(zip(("x0", "x1", "y0", "y1"), rule, strict=True)) | {
        "line": {"color": NEUTRAL, "dash": "dot", "width": 1.5}
    }
    xaxis, yaxis = ({"title": literal(title), "zeroline": False} for title in titles)
    return figure([dots], 330, xaxis=xaxis, yaxis=yaxis, shapes=[line | {"type": "line"}], hovermode="closest")


def predicted_against_true(residuals: Residuals) -> go.Figure:
    ends, label = [float(residuals.truth.min()), float(residuals.truth.max())], residuals.label
    return _dots(residuals, residuals.truth, residuals.predicted, ends * 2, (f"True {label}", f"Predicted {label}"))


def residual_plot(residuals: Residuals) -> go.Figure:
    predicted = residuals.truth - residuals.errors
    titles = (f"Predicted {residuals.label}", "True less predicted")
    return _dots(residuals, predicted, residuals.errors, [np.min(predicted), np.max(predicted), 0, 0], titles)
