"""Colours, marker shapes and layout. A class is styled by its position, so it looks the same everywhere."""

import html
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import plotly.graph_objects as go

# Okabe and Ito's colour-blind-safe hues, adjusted to show on both white and near-black.
COLOURS = ("#1f83d4", "#e69500", "#009e73", "#cc6fae", "#d5500a", "#5bc0eb", "#b5a800", "#8a8f98")
SHAPES = {
    "circle": "●",
    "square": "■",
    "diamond": "◆",
    "triangle-up": "▲",
    "triangle-down": "▼",
    "cross": "✚",
    "x": "✖",
}
NEUTRAL = "#8a8f98"
# Settings are told apart by other colours than classes are (Tol's muted set).
SETTING_COLOURS = ("#7a6ff0", "#2aa198", "#cc6677", "#b8a032", "#aa4499", "#5fa8d3", "#3f9142", "#b5651d", "#8a8f98")
RAMP = [[0, "rgba(122,111,240,0.12)"], [1, "rgba(122,111,240,0.85)"]]


def colour(label: int) -> str:
    return COLOURS[label % len(COLOURS)]


def shape(label: int) -> str:
    return list(SHAPES)[label % len(SHAPES)]


def literal(text: Any, longest: int = 40) -> str:
    """A user's text as Plotly shows it unchanged: it would read tags, `%{...}` and `$...$`."""
    text = str(text)
    text = text if len(text) <= longest else text[: longest - 1] + "…"
    return html.escape(text, quote=False).replace("$", "&#36;").replace("%{", "&#37;{")


def named_axis(names: Sequence[Any], longest: int = 28, every: int = 0, **more: Any) -> dict[str, Any]:
    """An axis with a name at 0, 1, 2, ... Plotly would treat names such as 2 and 4 as numbers."""
    places = list(range(0, len(names), every or max(0, len(names) - 1) // 40 + 1))
    ticks = [literal(names[place], longest) for place in places]
    return {"tickvals": places, "ticktext": ticks, "showgrid": False, "zeroline": False, "automargin": True, **more}


def figure(traces: Sequence[dict[str, Any]], height: int = 340, **layout: Any) -> "go.Figure":
    import plotly.graph_objects as go  # slow, and the commands need only the colours

    usual = {
        "height": height,
        "margin": {"l": 10, "r": 10, "t": 30, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1.0, "yanchor": "bottom"},
    }
    return go.Figure(list(traces), usual | layout)
