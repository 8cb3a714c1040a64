"""The small drawings in the panel: the answer at every K, the rows at their real distances, and rows as pictures."""

from html import escape

import numpy as np

from knn_core.analysis.projection import Answer, Projection
from knn_core.distances import METRICS
from knn_core.output.figures.images import picture
from knn_core.output.figures.style import chip, colour, mark
from knn_core.support.wording import number

_MOST_PICTURES, _MOST_SPOKES, _ONLOOKERS = 15, 40, 60
_RING, _HALF_WIDTH, _HALF_HEIGHT = 72, 160, 95


def strip(projection: Projection, answer: Answer) -> str:
    """A band for each metric, coloured by the winner at each K. A draw has a gap through it."""
    votes = projection.every_k(answer)
    last, current = next(iter(votes.values())).winners.shape[1], answer.model.settings.metric
    bands = []
    for metric, (winners, draws, _) in votes.items():
        starts = np.flatnonzero(np.diff(winners[0], prepend=-2)).tolist()
        marks = [
            f'<path stroke="{colour(winners[0, start])}" d="M{start} 0H{stop}"/>'
            for start, stop in zip(starts, [*starts[1:], last], strict=True)
            if winners[0, start] >= 0
        ]
        if len(edges := np.flatnonzero(np.diff(draws[0], prepend=False, append=False))):
            gaps = "".join(f"M{start} 0H{stop}" for start, stop in edges.reshape(-1, 2))
            marks.append(f'<path class="draw" d="{gaps}"/>')
        if metric == current:
            marks.append(f'<path class="now" d="M{answer.model.k - 1} -1h1v2h-1z"/>')
        name = f"<b>{METRICS[metric].title}</b>" if metric == current else f"<span>{METRICS[metric].title}</span>"
        box = f'viewBox="0 -1 {last} 2" preserveAspectRatio="none" data-metric="{metric}"'
        bands.append(f"{name}<svg {box}>{''.join(marks)}</svg>")
    scale = f'<span></span><p class="quiet"><span>K = 1</span><span>a gap is a tie</span><span>{last}</span></p>'
    title = "Would another K change the answer? Click to try."
    return f'<p class="title">{title}</p><div class="strip" data-last="{last}">{"".join(bands)}{scale}</div>'


def real_distances(projection: Projection, answer: Answer) -> str:
    """Each nearby row at its true distance from the star, so that the ring holds the neighbours and nothing else."""
    why, model = answer.why, answer.model
    shown = min(len(why.neighbors), _MOST_SPOKES)
    distances, rows = (
        each[0] for each in model.estimator.kneighbors([answer.point], min(len(model.rows), shown + _ONLOOKERS))
    )
    # A direction means nothing here, so the rows only go round in the order that they have on the plot.
    across, up = ((projection.places[rows] - projection.plane.project(answer.encoded)) / projection.plane.units).T
    turns = np.empty(len(rows))
    for part in (slice(shown), slice(shown, None)):
        order = np.argsort(np.argsort(np.arctan2(up[part], across[part]), kind="stable"))
        turns[part] = 2 * np.pi * (order + 0.5) / max(1, len(order)) - np.pi
    radius = distances[shown - 1] or distances[-1] or 1.0
    places = np.nan_to_num(np.minimum(distances / radius, 9)[:, None] * _RING) * np.column_stack(
        [np.cos(turns), -np.sin(turns)]
    )
    drawn = [f'<circle r="{_RING * (distances[shown - 1] > 0)}"/>']
    for rank, ((x, y), label) in enumerate(zip(places, projection.labels[rows], strict=True)):
        ink, glyph = mark(model.dataset, label)
        if rank < shown:
            strength = 0.25 + 0.75 * why.weights[rank] / why.weights.max()
            drawn.append(f'<path stroke="{ink}" opacity="{strength:.2f}" d="M0 0L{x:.0f} {y:.0f}"/>')
        if abs(x) < _HALF_WIDTH - 5 and abs(y) < _HALF_HEIGHT - 5:
            drawn.append(
                f'<text x="{x:.1f}" y="{y:.1f}" fill="{ink}" opacity="{1 if rank < shown else 0.4}">{glyph}</text>'
            )
    box = f"{-_HALF_WIDTH} {-_HALF_HEIGHT} {2 * _HALF_WIDTH} {2 * _HALF_HEIGHT}"
    held = "its neighbours" if shown == len(why.neighbors) else f"the nearest {shown}"
    title = f"At their real distances. The ring, at {number(distances[shown - 1], 3)}, holds {held}."
    drawn.append('<text class="own">★</text>')
    return f'<p class="quiet">{title}</p><svg class="around" viewBox="{box}">{"".join(drawn)}</svg>'


def pictures(answer: Answer, values: np.ndarray, subject: str) -> str:
    """The point beside its nearest neighbours."""
    dataset, why = answer.model.dataset, answer.why
    figures = [f'<figure class="own"><img src="{picture(dataset, values)}" alt="{escape(subject)}">★</figure>']
    for row, label in zip(answer.model.rows[why.neighbors[:_MOST_PICTURES]], why.labels, strict=False):
        name = escape(f"Row {dataset.row_ids[row]}")
        image = f'<img src="{picture(dataset, dataset.values[row])}" alt="{name}" title="{name}">'
        figures.append(f"<figure>{image}{chip(dataset, label)}</figure>")
    return f'<div class="pictures">{"".join(figures)}</div>'
