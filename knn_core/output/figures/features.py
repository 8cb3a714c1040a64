"""Figures of the data itself."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from knn_core.analysis.model import Model
from knn_core.analysis.splits import stratified_sample
from knn_core.data.dataset import Dataset
from knn_core.data.prepare import Preparation
from knn_core.data.selection import FLATTERS
from knn_core.output.figures.style import COLOURS, NEUTRAL, RAMP, SETTING_COLOURS, colour, figure, literal, named_axis
from knn_core.support.arrays import Floats, Ints
from knn_core.support.wording import percent

_MOST_BARS = 30
MOST_SAMPLES, MOST_NAMED_SAMPLES, MOST_GENES = 300, 100, 150  # in a heatmap


def label_counts(dataset: Dataset) -> go.Figure:
    if dataset.targets is not None:
        counts, edges = np.histogram(dataset.targets, bins=20)
        heaps = {
            "type": "bar",
            "x": edges[:-1] / 2 + edges[1:] / 2,
            "y": counts,
            "marker": {"color": SETTING_COLOURS[0]},
        }
        return figure([heaps], 160, bargap=0.05, margin={"l": 10, "r": 10, "t": 5, "b": 5})
    shown = np.sort(np.argsort(-dataset.class_sizes, kind="stable")[:_MOST_BARS])
    bars = {"type": "bar", "orientation": "h", "x": dataset.class_sizes[shown], "y": np.arange(len(shown))}
    bars |= {"marker": {"color": [colour(label) for label in shown]}, "texttemplate": "%{x:,}", "hoverinfo": "skip"}
    yaxis = named_axis([dataset.classes[label] for label in shown], autorange="reversed")
    return figure(
        [bars], 60 + 30 * len(shown), xaxis={"visible": False}, yaxis=yaxis, margin={"l": 10, "r": 10, "t": 5, "b": 5}
    )


def distribution(dataset: Dataset, feature: int) -> go.Figure:
    """One feature's histogram, or its categories, for each of the largest classes; or a numeric label against it."""
    name, values = dataset.features[feature], dataset.values[:, feature]
    title = {"text": literal(dataset.title(name), 50), "font": {"size": 14}}
    if dataset.targets is not None:
        rows, levels = stratified_sample(dataset, 600), dataset.spellings.get(name, ())
        dots = {
            "type": "scatter",
            "mode": "markers",
            "x": values[rows],
            "y": dataset.targets[rows],
            "hoverinfo": "skip",
        }
        dots |= {"marker": {"color": SETTING_COLOURS[0], "size": 4, "opacity": 0.5}}
        return figure([dots], 200, title=title, xaxis=named_axis(levels, 14) if levels else {})
    present, labels = values[~np.isnan(values)], dataset.labels[~np.isnan(values)]
    xaxis: dict[str, Any] = {}
    centres: Any
    if name in dataset.spellings:
        common = np.sort(np.argsort(-np.bincount(present.astype(int)), kind="stable")[:_MOST_BARS])
        labels, present = labels[np.isin(present, common)], present[np.isin(present, common)]
        bins, centres = np.searchsorted(common, present), np.arange(len(common))
        xaxis = named_axis([dataset.spellings[name][code] for code in common], 14)
    else:
        centres, bins = np.unique(present, return_inverse=True)
        if len(centres) > 12:
            edges = np.linspace(centres[0], centres[-1], 25)
            centres, bins = edges[:-1] / 2 + edges[1:] / 2, np.searchsorted(edges[1:-1], present, side="right")
    largest = np.sort(np.argsort(-dataset.class_sizes, kind="stable")[: len(COLOURS)])
    bars = [
        {
            "type": "bar",
            "name": literal(dataset.classes[label]),
            "x": centres,
            "y": np.bincount(bins[labels == label], minlength=len(centres)),
            "marker": {"color": colour(label)},
        }
        for label in largest
    ]
    return figure(bars, 200, barmode="stack", bargap=0.08, showlegend=False, title=title, xaxis=xaxis)


def expression_heatmap(dataset: Dataset, features: Ints) -> go.Figure:
    """Standardised values: features down, gathered by the class they are highest in; samples across, by class."""
    rows = stratified_sample(dataset, MOST_SAMPLES)
    rows = rows[np.argsort(dataset.truth[rows], kind="stable")]
    chosen = dataset.select(
        [j for j in features.tolist() if dataset.features[j] not in dataset.categories][:MOST_GENES]
    )
    preparation = Preparation(chosen, rows, "standard")
    classes, starts, sizes = np.unique(dataset.labels[rows], return_index=True, return_counts=True)
    order = np.argsort((np.add.reduceat(preparation.points, starts) / sizes[:, None]).argmax(axis=0), kind="stable")
    names = [dataset.title(chosen.features[j]) for j in preparation.numeric[order]]
    cells = {
        "type": "heatmap",
        "z": preparation.points[:, order].T.round(2),
        "zmin": -2.5,
        "zmax": 2.5,
        "colorscale": [[0, "#2166ac"], [0.5, "#f7f7f7"], [1, "#b2182b"]],
        "colorbar": {"title": "SD", "thickness": 10, "lenmode": "pixels", "len": 160, "y": 1, "yanchor": "top"},
        "text": [[f"{literal(name)}, row {literal(row)}" for row in dataset.row_ids[rows]] for name in names],
        "hovertemplate": "%{text}: %{z}<extra></extra>",
    }
    bands = [
        {"type": "rect", "x0": start - 0.3, "x1": start + size - 0.7, "yref": "paper", "y0": 2, "y1": 9}
        | {"ysizemode": "pixel", "yanchor": 1}
        | {"fillcolor": colour(label), "line": {"width": 0}}
        for label, start, size in zip(classes.tolist(), starts.tolist(), sizes.tolist(), strict=True)
    ]
    titles = [
        {"x": start + (size - 1) / 2, "yref": "paper", "y": 1, "yanchor": "bottom", "yshift": 10, "showarrow": False}
        | {"text": literal(_band(dataset, label), max(3, 90 * size // len(rows)))}
        for label, start, size in zip(classes.tolist(), starts.tolist(), sizes.tolist(), strict=True)
    ]
    small: dict[str, Any] = {"tickfont": {"size": 10}, "every": 1}
    samples = dataset.row_ids[rows][: len(rows) * (len(rows) <= MOST_NAMED_SAMPLES)]
    xaxis, yaxis = (
        named_axis(list(samples), 20, tickangle=-90, **small),
        named_axis(names, 45, autorange="reversed", **small),
    )
    margin = {"l": 10, "r": 10, "t": 40, "b": 10}
    return figure(
        [cells], 150 + 13 * len(names), xaxis=xaxis, yaxis=yaxis, shapes=bands, annotations=titles, margin=margin
    )


def _band(dataset: Dataset, label: int) -> str:
    own = dataset.truth[dataset.labels == label]
    return " to ".join(dict.fromkeys(dataset.spelled(end, 3) for end in (own.min(), own.max())))


def about_heatmap(dataset: Dataset, features: Ints, by_label: bool) -> str:
    """What it leaves out, and how far to trust it."""
    count = sum(dataset.features[j] not in dataset.categories for j in features.tolist())
    shown = f"The {MOST_GENES} steadiest of the {count:,}" if count > MOST_GENES else f"All {count}"
    said = f"{shown} numeric features that any fold chose, in "
    said += f"{MOST_SAMPLES} of the {len(dataset):,} samples." if len(dataset) > MOST_SAMPLES else "every sample."
    said += " Point at a cell for its sample's name." * (len(dataset) > MOST_NAMED_SAMPLES)
    return f"{said} {FLATTERS * by_label}".strip()


def before_and_after(before: Floats, after: Floats) -> go.Figure:
    """Two small histograms, side by side."""
    traces, layout = [], dict[str, Any]()
    for side, (values, title) in enumerate(((before, "Before"), (after, "After")), start=1):
        counts, edges = np.histogram(values[np.isfinite(values)], bins=30)
        bars = {
            "type": "bar",
            "x": edges[:-1] / 2 + edges[1:] / 2,
            "y": counts,
            "xaxis": f"x{side}",
            "yaxis": f"y{side}",
        }
        traces.append(bars | {"marker": {"color": (NEUTRAL, SETTING_COLOURS[0])[side - 1]}, "name": title})
        layout[f"xaxis{side}"] = {"domain": [0.54 * side - 0.54, 0.54 * side - 0.08], "anchor": f"y{side}", "nticks": 4}
        layout[f"yaxis{side}"] = {"visible": False, "anchor": f"x{side}"}
    return figure(traces, 110, bargap=0.05, margin={"l": 0, "r": 0, "t": 20, "b": 20}, **layout)


def distance_parts(parts: pd.DataFrame, neighbours: list[str], most: int = 12) -> go.Figure:
    """Each feature's part in the distance to each neighbour, the features that count most first."""
    parts = parts[parts.mean().sort_values(ascending=False, kind="stable").index[:most]]
    shares = parts.to_numpy().T
    cells = {"type": "heatmap", "z": shares, "zmin": 0, "zmax": 1.3 * shares.max(), "colorscale": RAMP}
    cells |= {"showscale": False, "xgap": 2, "ygap": 2, "hoverinfo": "skip"}
    # As a trace of their own the numbers take the theme's colour, which a heatmap's text does not.
    down, across = (axis.ravel() for axis in np.indices(shares.shape))
    texts = [percent(share, int(shares.max() < 0.1)) for share in shares.ravel()]
    numbers = {"type": "scatter", "mode": "text", "x": across, "y": down, "text": texts, "hoverinfo": "skip"}
    xaxis = named_axis(neighbours, 14, side="top", title="Neighbours, nearest first", range=[-0.5, len(parts) - 0.5])
    yaxis = named_axis(list(parts), 45, range=[len(shares) - 0.5, -0.5])
    return figure([cells, numbers], 120 + 26 * len(shares), xaxis=xaxis, yaxis=yaxis)


def what_counts(model: Model, most: int = 20) -> go.Figure:
    """Each feature's part in a learned distance. Those with under a third of an even part are greyed."""
    features, parts = model.preparation.importance()
    shown = parts[:most]
    colours = np.where(shown * len(parts) < 1 / 3, NEUTRAL, SETTING_COLOURS[0]).tolist()
    bars: dict[str, Any] = {"type": "bar", "orientation": "h", "x": shown, "y": np.arange(len(shown))}
    bars |= {"marker": {"color": colours}}
    bars |= {"texttemplate": "%{x:.1~%}", "textposition": "outside", "cliponaxis": False, "hoverinfo": "skip"}
    yaxis = named_axis(
        [model.dataset.title(model.dataset.features[j]) for j in features[:most]], 45, autorange="reversed"
    )
    margin = {"l": 10, "r": 45, "t": 5, "b": 5}
    return figure([bars], 30 + 24 * len(shown), xaxis={"visible": False}, yaxis=yaxis, margin=margin)
