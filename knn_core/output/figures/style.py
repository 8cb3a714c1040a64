"""Colours, marker shapes and layout. A class is styled by its position, so it looks the same everywhere."""

import html
from collections.abc import Sequence
from typing import Any

import numpy as np
lazy import plotly.graph_objects as go

from knn_core.data.dataset import Dataset
from knn_core.support.wording import shortened, told_apart

# Okabe and Ito's colour-blind-safe hues and two more, adjusted to show on both white and near-black.
COLOURS = ("#1f83d4", "#e69500", "#009e73", "#cc6fae", "#d5500a", "#5bc0eb", "#b5a800", "#8a8f98", "#8b5cf6", "#a0673a")
SHAPES = {
    "circle": "●",
    "square": "■",
    "diamond": "◆",
    "triangle-up": "▲",
    "triangle-down": "▼",
    "cross": "✚",
    "x": "✖",
    "triangle-left": "◄",
    "pentagon": "⬟",
    "triangle-right": "►",
    "hourglass": "⧗",
}
NEUTRAL = "#8a8f98"
# Settings are told apart by other colours than classes are (Tol's muted set).
SETTING_COLOURS = ("#7a6ff0", "#2aa198", "#cc6677", "#b8a032", "#aa4499", "#5fa8d3", "#3f9142", "#b5651d", "#8a8f98")
RAMP = [[0, "rgba(122,111,240,0.12)"], [1, "rgba(122,111,240,0.85)"]]
# A number's colour runs from indigo through teal to amber, rising in lightness, but never too near white or black.
_STOPS = np.array([(84, 62, 190), (42, 120, 200), (28, 162, 140), (130, 190, 60), (240, 175, 20)])
LEVEL_COLOURS = [
    "#" + "".join(f"{round(np.interp(at, range(len(_STOPS)), channel)):02x}" for channel in _STOPS.T)
    for at in np.linspace(0, len(_STOPS) - 1, 64)
]


def styles_of(dataset: Dataset, answers: Any) -> Any:
    """Positions among the classes or, for numbers, in LEVEL_COLOURS; -1 for NaN."""
    if dataset.targets is None:
        return answers
    low, high = dataset.span
    shares = np.clip((answers - low) / (high - low or 1.0), 0, 1)
    return np.nan_to_num(np.rint(shares * (len(LEVEL_COLOURS) - 1)), nan=-1).astype(np.int64)


def mark(dataset: Dataset, answer: Any) -> tuple[str, str]:
    """The colour and the glyph of a class or a number."""
    if dataset.targets is None:
        return colour(answer), SHAPES[shape(answer)]
    return LEVEL_COLOURS[styles_of(dataset, answer)], SHAPES["circle"]


def chip(dataset: Dataset, answer: Any) -> str:
    """A class or a number as HTML, behind its mark."""
    ink, glyph = mark(dataset, answer)
    text = html.escape(dataset.short_classes[answer] if dataset.targets is None else dataset.spelled(answer, 6))
    return f'<span class="class"><i style="color:{ink}">{glyph}</i><bdi>{text}</bdi></span>'


def colour(label: int) -> str:
    return COLOURS[label % len(COLOURS)]


def shape(label: int) -> str:
    return list(SHAPES)[label % len(SHAPES)]


def literal(text: Any, longest: int = 40) -> str:
    """A user's text as Plotly shows it unchanged: it would read tags, `%{...}` and `$...$`."""
    return html.escape(shortened(str(text), longest), quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def named_axis(names: Sequence[Any], longest: int = 28, every: int = 0, **more: Any) -> dict[str, Any]:
    """An axis with a name at 0, 1, 2, ... Plotly would treat names such as 2 and 4 as numbers."""
    places = list(range(0, len(names), every or max(0, len(names) - 1) // 40 + 1))
    ticks = [literal(name, longest) for name in told_apart([names[place] for place in places], longest)]
    return {"tickvals": places, "ticktext": ticks, "showgrid": False, "zeroline": False, "automargin": True, **more}


def figure(traces: Sequence[dict[str, Any]], height: int = 340, **layout: Any) -> go.Figure:
    usual = {
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1.0, "yanchor": "bottom"},
    }
    return go.Figure(list(traces), usual | layout)
