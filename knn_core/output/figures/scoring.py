"""Figures of an evaluation."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from knn_core.analysis.outcomes import Outcomes
from knn_core.analysis.scores import SCORES, SHARES, in_a_sentence, ratio
from knn_core.output.figures.style import NEUTRAL, RAMP, SETTING_COLOURS, colour, figure, literal, named_axis
from knn_core.support.arrays import Ints

MOST_CLASSES = 25  # in a confusion matrix
MOST_CURVES = 8


def largest_classes(outcomes: Outcomes, most: int) -> Ints:
    sizes = outcomes.counts.actual * 2 + (outcomes.counts.predicted > 0)
    return np.sort(np.argsort(-sizes, kind="stable")[: min(most, np.count_nonzero(sizes))])


def confusion(outcomes: Outcomes) -> go.Figure:
    """Each cell carries a marker whose `customdata` is its place in the whole matrix, so that it can be clicked."""
    shown = largest_classes(outcomes, MOST_CLASSES)
    counts, names = outcomes.confusion[np.ix_(shown, shown)], [outcomes.classes[c] for c in shown]
    down, across = (axis.ravel() for axis in np.indices(counts.shape))
    height = int(np.clip(150 + 45 * len(shown), 300, 640))
    cells = {"type": "heatmap", "z": ratio(counts, counts.sum(axis=1, keepdims=True)), "zmin": 0, "zmax": 1.3}
    cells |= {"colorscale": RAMP, "showscale": False, "xgap": 3, "ygap": 3, "hoverinfo": "skip"}
    # The marks are small, so that a click goes to the nearest centre however narrow the cells are.
    targets = {
        "type": "scatter",
        "mode": "markers",
        "x": across,
        "y": down,
        "customdata": (shown[down] * len(outcomes.classes) + shown[across]).tolist(),
        "hovertext": [f"{literal(names[a])} called {literal(names[b])}" for a, b in zip(down, across, strict=True)],
        "hoverinfo": "text",
        "marker": {"symbol": "square-open", "size": 2, "opacity": 0},
        "selected": {"marker": {"opacity": 1, "color": "#e69500", "size": min(36, (height - 120) / len(shown))}},
        "unselected": {"marker": {"opacity": 0}},
    }
    numbers = [  # unlike a trace's text, these do not fade when a cell is selected
        {"x": x, "y": y, "text": f"{count:,}", "showarrow": False, "font": {"size": 16 if len(shown) < 8 else 11}}
        for x, y, count in zip(across.tolist(), down.tolist(), counts.ravel().tolist(), strict=True)
        if count or len(shown) < 8
    ]
    return figure(
        [cells, targets],
        height,
        xaxis=named_axis(names, 18, title="Predicted", side="top", range=[-0.5, len(shown) - 0.5], fixedrange=True),
        yaxis=named_axis(names, 18, title="True class", range=[len(shown) - 0.5, -0.5], fixedrange=True),
        annotations=numbers,
        hovermode="closest",
        hoverdistance=-1,
    )


def curve_classes(outcomes: Outcomes) -> list[int]:
    """The classes that have curves: those with some rows, but not all."""
    shown = largest_classes(outcomes, MOST_CURVES).tolist()
    return [label for label in shown if 0 < outcomes.counts.actual[label] < len(outcomes.truth)]


def trade_off(outcomes: Outcomes, labels: list[int], roc: bool, mark: tuple[float, float] | None = None) -> go.Figure:
    """ROC or precision-recall curves, each class against the rest."""
    traces: list[dict[str, Any]] = []
    for label in labels:
        curve = outcomes.curve(label)
        keep = np.unique(np.linspace(0, len(curve.recall) - 1, 500).astype(int))
        x, y = (curve.false_alarms, curve.recall) if roc else (curve.recall, curve.precision)
        area = f"AUC {curve.auc:.2f}" if roc else f"average {curve.average_precision:.2f}"
        trace = {"type": "scatter", "mode": "lines", "name": f"{literal(outcomes.classes[label], 20)} ({area})"}
        trace |= {
            "x": np.r_[0, x[keep]],
            "y": np.r_[0 if roc else y[0], y[keep]],
            "hovertemplate": "%{x:.0%}, %{y:.0%}",
        }
        traces.append(trace | {"line": {"color": colour(label), "width": 2.5, "shape": "linear" if roc else "vh"}})
    extra = {"type": "scatter", "showlegend": False, "hoverinfo": "skip"}
    if roc:
        traces.append(
            extra | {"mode": "lines", "x": [0, 1], "y": [0, 1], "line": {"color": NEUTRAL, "dash": "dot", "width": 1}}
        )
    if mark is not None:
        traces.append(
            extra
            | {"mode": "markers", "x": [mark[0]], "y": [mark[1]], "marker": {"size": 13, "color": SETTING_COLOURS[0]}}
        )
    across, up = ("False alarms", "Found (recall)") if roc else ("Found (recall)", "Right when called (precision)")
    axis = {"range": [-0.02, 1.02], "tickformat": ".0%"}
    return figure(traces, xaxis=axis | {"title": across}, yaxis=axis | {"title": up}, showlegend=True)


def ranked_bars(
    names: pd.Series, values: pd.Series, score: str, errors: pd.Series | None = None, most: int = 20
) -> go.Figure:
    bars: dict[str, Any] = {
        "type": "bar",
        "orientation": "h",
        "x": values[:most].to_numpy(),
        "marker": {"color": SETTING_COLOURS[0]},
    }
    if errors is not None:
        bars["error_x"] = {"array": errors[:most].to_numpy(), "color": NEUTRAL, "thickness": 1}
    shown = list(names[:most])
    bars |= {"y": list(range(len(shown))), "hovertemplate": "%{x}<extra></extra>"}
    xaxis = {"title": f"Fall in {in_a_sentence(score)}", "tickformat": ".1~%" if score in SHARES else ""}
    return figure([bars], 110 + 22 * len(shown), xaxis=xaxis, yaxis=named_axis(shown, autorange="reversed"))


def reliability(outcomes: Outcomes) -> go.Figure:
    bands = outcomes.reliability()
    sizes = 7 + 20 * np.sqrt(bands["rows"] / max(1, len(outcomes.truth)))
    dots = {"type": "scatter", "mode": "lines+markers", "x": bands["share"], "y": bands["right"], "text": bands["rows"]}
    dots |= {"marker": {"size": sizes, "color": SETTING_COLOURS[0]}, "line": {"color": SETTING_COLOURS[0], "width": 1}}
    dots |= {"hovertemplate": "%{text:,} rows at about %{x:.0%}: right %{y:.0%}<extra></extra>"}
    ideal: dict[str, Any] = {"type": "scatter", "mode": "lines", "x": [0, 1], "y": [0, 1], "hoverinfo": "skip"}
    ideal |= {"line": {"color": NEUTRAL, "dash": "dot", "width": 1}}
    axis = {"range": [-0.02, 1.05], "tickformat": ".0%"}
    xaxis, yaxis = axis | {"title": "The winner's vote share"}, axis | {"title": "How often it was right"}
    return figure([ideal, dots], xaxis=xaxis, yaxis=yaxis, showlegend=False)


def gaps(table: pd.DataFrame) -> go.Figure:
    """Each model's headline score, with a bar that crosses the first model's line if their gap may be noise."""
    noise, main = np.r_[0, table["noise"][1:]], table.columns[1]
    spelled = ".1%" if main in SHARES else ".3f"
    dots = {"type": "scatter", "mode": "markers", "x": table[main], "y": np.arange(len(table))}
    dots |= {"marker": {"size": 12, "color": SETTING_COLOURS[0]}, "hovertemplate": f"%{{x:{spelled}}}<extra></extra>"}
    dots |= {"error_x": {"array": noise, "color": NEUTRAL, "thickness": 1.5}}
    line = {"type": "line", "x0": table[main][0], "x1": table[main][0], "yref": "paper", "y0": 0, "y1": 1}
    line |= {"line": {"color": NEUTRAL, "dash": "dot", "width": 1}}
    yaxis = named_axis(list(table["model"]), range=[len(table) - 0.5, -0.5])
    return figure([dots], 230, xaxis={"title": SCORES[main], "tickformat": spelled}, yaxis=yaxis, shapes=[line])
