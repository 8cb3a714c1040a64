"""The parts of the Playground that are particular to a label that is a number: its panel, legend and curves."""

from html import escape
from typing import Any

import numpy as np

from knn_core.analysis import regions
from knn_core.analysis.estimates import beyond_range
from knn_core.analysis.fresh import straight_line
from knn_core.analysis.projection import Answer, Projection, rounded
from knn_core.data.generators import GENERATORS
from knn_core.output.figures.style import LEVEL_COLOURS
from knn_core.support.wording import counted, number
from pages.ui.playground.board import Board

_KEYS = {"fitted": "KNN", "truth": "the truth", "straight": "a straight line"}


def verdict(board: Board, answer: Answer, subject: str) -> str:
    why, model = answer.why, answer.model
    how = "the mean" if model.settings.weights == "uniform" else "a weighted mean"
    reason = (
        "like its nearest neighbour"
        if len(why.neighbors) == 1
        else f"{how} of its {counted(model.k, 'nearest neighbour')}"
    )
    label = f"<bdi>{escape(model.dataset.label[:40])}</bdi>"
    said = f'<p class="verdict">{escape(subject)} gets {label} = <b>{number(why.prediction)}</b>, {reason}.</p>'
    outside = '<p class="tie">It is outside the data, and KNN cannot extrapolate: it repeats values from the edge.</p>'
    return said + outside * bool(beyond_range(model, board.values[None])[0])


def strip(projection: Projection, answer: Answer) -> str:
    """The prediction against K, which sets K when it is clicked."""
    ((metric, means),) = projection.every_k(answer).items()
    values, k = means.answers[0], answer.model.k
    heights = 0.9 - 1.8 * (values - values.min()) / (np.ptp(values) or 1.0)
    steps = "".join(f"V{height:.3f}h1" for height in heights)
    marks = f'<path class="trend" d="M0 {heights[0]:.3f}{steps}"/><path class="now" d="M{k - 1} -1h1v2h-1z"/>'
    box = f'viewBox="0 -1 {len(values)} 2" preserveAspectRatio="none" data-metric="{metric}"'
    ends = f'<div class="ends quiet"><span>{number(values.max(), 3)}</span><span>{number(values.min(), 3)}</span></div>'
    scale = f'<span></span><p class="quiet"><span>K = 1</span><span>{len(values)}</span></p>'
    whole = f'<div class="strip tall" data-last="{len(values)}">{ends}<svg {box}>{marks}</svg>{scale}</div>'
    return f'<p class="title">Would another K change the answer? Click to try.</p>{whole}'


def scale(projection: Projection) -> dict[str, str] | None:
    """What the colours stand for, if they stand for numbers."""
    if (dataset := projection.dataset).targets is None or projection.is_line:
        return None
    return {"title": dataset.label[:40], "low": number(dataset.span[0], 3), "high": number(dataset.span[1], 3)}


def legend(projection: Projection, curves: dict[str, Any]) -> str:
    if projection.is_line:
        return "".join(f'<span class="key {name}">{_KEYS[name]}</span>' for name in curves)
    ends = scale(projection)
    assert ends is not None
    ramp = f'<span class="ramp" style="background:linear-gradient(90deg,{",".join(LEVEL_COLOURS)})"></span>'
    return f'<span class="class"><bdi>{escape(ends["title"])}</bdi>&nbsp;{ends["low"]}{ramp}{ends["high"]}</span>'


def curves(board: Board, projection: Projection, answer: Answer, window: regions.Window) -> dict[str, Any]:
    """Each as places on the plot."""
    xs, fitted = regions.fitted_curve(answer.model, projection.plane, answer.encoded, window)
    heights, settings = {"fitted": fitted}, answer.model.settings
    generator = GENERATORS.get(board.project.data)
    if generator and generator.truth and settings.transform == "none":
        heights["truth"] = generator.truth(xs[:, None])
    if board.view.straight:
        heights["straight"] = straight_line(
            projection.dataset.take(answer.model.rows).select(projection.plane.features)
        )(xs)
    spans = np.diff(window)[::2]
    return {name: rounded(np.column_stack([xs, ys])[~np.isnan(ys)], spans, 4).tolist() for name, ys in heights.items()}
