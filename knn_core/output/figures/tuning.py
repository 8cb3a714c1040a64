"""Figures of a sweep."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from PIL import ImageColor

from knn_core.analysis.scores import ERRORS, SCORES, SHARES
from knn_core.data.scaling import SCALINGS
from knn_core.distances import METRICS
from knn_core.output.figures.style import (
    LEVEL_COLOURS,
    NEUTRAL,
    RAMP,
    SETTING_COLOURS,
    colour,
    figure,
    named_axis,
    shape,
)
from knn_core.support.arrays import Floats, Ints
from knn_core.voting import WEIGHTINGS

_STAR = {"symbol": "star", "size": 17, "color": "#f5c518", "line": {"color": "#444", "width": 1}}
_MOST_DOTTED = 4  # with more curves than this, only the best shows its training score


def _lines(table: pd.DataFrame) -> pd.Series:
    """For each setting, the name of its curve: the metric, and whatever else varies."""
    names = table["metric"].map(lambda name: METRICS[name].title)
    spellings = {
        "weights": lambda name: WEIGHTINGS[name].summary,
        "scale": lambda name: SCALINGS[name].summary,
        "top_features": lambda count: "all features" if pd.isna(count) else f"top {count:,.0f}",
    }
    for column, spell in spellings.items():
        if table[column].nunique(dropna=False) > 1:
            names = names + ", " + table[column].astype(object).map(spell)
    return names


def _format(score: str) -> str:
    return ".1%" if score in SHARES else ",.4~r" if score in ERRORS else ".3f"


def curves(table: pd.DataFrame, score: str, best: int | None = None) -> go.Figure:
    """The score against K: solid on held-out rows, dotted on the training rows, with the spread across folds."""
    names, traces = _lines(table), []
    hover = f"K = %{{x}}: %{{y:{_format(score)}}}"
    for number, (name, part) in enumerate(table.groupby(names, sort=False)):
        ink, k, held = SETTING_COLOURS[number % len(SETTING_COLOURS)], part["k"].to_numpy(), part[score].to_numpy()
        line = {"type": "scatter", "mode": "lines" if len(k) > 1 else "markers", "legendgroup": name, "x": k}
        detailed = names.nunique() <= _MOST_DOTTED or best in part.index
        if (best in part.index or names.nunique() == 1) and not np.isnan(
            spread := part[f"{score}_sd"].to_numpy()
        ).any():
            band = {
                "x": np.r_[k, k[::-1]],
                "y": np.r_[held + spread, (held - spread)[::-1]].clip(max=np.inf if score in ERRORS else 1),
                "fill": "toself",
            }
            band["fillcolor"] = "rgba({},{},{},0.16)".format(*ImageColor.getrgb(ink))
            traces.append(line | band | {"line": {"width": 0}, "showlegend": False, "hoverinfo": "skip"})
        traces.append(line | {"y": held, "name": name, "line": {"color": ink, "width": 2.5}, "hovertemplate": hover})
        if detailed and f"training_{score}" in part:
            dotted = {"line": {"color": ink, "width": 1.5, "dash": "dot"}, "hovertemplate": hover, "showlegend": False}
            traces.append(line | dotted | {"y": part[f"training_{score}"].to_numpy(), "name": f"{name}, training"})
    if f"training_{score}" in table:
        key = {"color": "#8a8f98", "width": 1.5, "dash": "dot"}
        traces.append(
            {"type": "scatter", "mode": "lines", "x": [None], "y": [None], "name": "on training rows", "line": key}
        )
    if best is not None:
        place: dict[str, Any] = {"x": [table["k"][best]], "y": [table[score][best]]}
        traces.append(
            {"type": "scatter", "mode": "markers", "name": "best", "marker": _STAR, "hovertemplate": hover} | place
        )
    axes = {
        "xaxis": {"title": "K"},
        "yaxis": {"title": SCORES[score], "tickformat": ".1~%" if score in SHARES else ""},
    }
    return figure(traces, 370, showlegend=True, **axes)


def heatmap(table: pd.DataFrame, score: str, best: int) -> go.Figure:
    names = _lines(table)
    grid = table.assign(line=names).pivot(index="line", columns="k", values=score).loc[names.unique()]
    cells = {
        "type": "heatmap",
        "z": grid.to_numpy(),
        "x": grid.columns.to_numpy(),
        # A few poor settings should not flatten the rest.
        "zmin": float(np.percentile(table[score], 0 if score in ERRORS else 10)),
        "zmax": float(np.percentile(table[score], 90 if score in ERRORS else 100)),
        "reversescale": score in ERRORS,
        "colorscale": RAMP,
        "colorbar": {"tickformat": _format(score), "thickness": 10},
        "ygap": 2,
        "hovertemplate": f"K = %{{x}}: %{{z:{_format(score)}}}<extra></extra>",
    }
    place = {"x": [table["k"][best]], "y": [grid.index.get_loc(names[best])]}
    star = {"type": "scatter", "mode": "markers", "marker": _STAR, "hoverinfo": "skip"} | place
    xaxis = {"title": "K", "showgrid": False, "range": [grid.columns[0] - 0.5, grid.columns[-1] + 0.5]}
    yaxis = named_axis(list(grid.index), 60, range=[len(grid) - 0.5, -0.5])
    return figure([cells, star], min(900, 130 + 28 * len(grid)), xaxis=xaxis, yaxis=yaxis, showlegend=False)


def small_fit(xs: Floats, fitted: Floats, places: Floats) -> go.Figure:
    dots = {"mode": "markers", "x": places[:, 0], "y": places[:, 1], "marker": {"color": NEUTRAL, "size": 4}}
    line = {"mode": "lines", "x": xs, "y": fitted, "line": {"color": SETTING_COLOURS[0], "width": 2}}
    traces, axis = [each | {"type": "scatter", "hoverinfo": "skip"} for each in (dots, line)], {"visible": False}
    return figure(traces, 215, xaxis=axis, yaxis=axis, margin={"l": 0, "r": 0, "t": 0, "b": 0}, showlegend=False)


def small_map(
    image: str, window: Sequence[float], units: Floats, places: Floats, labels: Ints, of_numbers: bool
) -> go.Figure:
    left, right, bottom, top = window
    dots: list[dict[str, Any]] = [
        {
            "type": "scatter",
            "mode": "markers",
            "x": places[labels == label, 0],
            "y": places[labels == label, 1],
            "marker": {"color": LEVEL_COLOURS[label], "size": 4.5}
            if of_numbers
            else {"color": colour(label), "symbol": shape(label), "size": 4.5},
            "hoverinfo": "skip",
        }
        for label in np.unique(labels)[:64].tolist()
    ]
    box = {"x": left, "y": top, "sizex": right - left, "sizey": top - bottom, "xref": "x", "yref": "y"}
    axis = {"visible": False, "constrain": "domain", "fixedrange": True}
    return figure(
        dots,
        215,
        images=[box | {"source": image, "sizing": "stretch", "layer": "below"}],
        xaxis=axis | {"range": [left, right]},
        yaxis=axis | {"range": [bottom, top], "scaleanchor": "x", "scaleratio": units[0] / units[1]},
        margin={"l": 0, "r": 0, "t": 0, "b": 0},
        showlegend=False,
    )
