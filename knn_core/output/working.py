"""The arithmetic behind one answer, written out. Formulas are LaTeX and hold numbers only, never a user's text."""

import re
from fractions import Fraction
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from knn_core.analysis.model import Model
from knn_core.analysis.projection import Answer
from knn_core.classifier import Explanation
from knn_core.distances import METRICS
from knn_core.support.arrays import Floats, Ints
from knn_core.support.wording import listed, number, percent
from knn_core.voting import WEIGHTINGS

_MOST_TERMS, _MOST_AVERAGED = 6, 10
_ALL_ROWS = 15  # a table this small is ranked in full, as homework would be
_MOST_RANKED = 100
_LEAST_FRACTION = 1 / 12  # of a seat; sums of smaller ones are easier to compare as decimals


def _tex(value: float, kept: int = 4) -> str:
    digits, _, power = number(value, kept).partition("e")
    return rf"{digits} \times 10^{{{int(power)}}}" if power else digits


def _term(value: float, kept: int = 4) -> str:
    return f"({_tex(value, kept)})" if value < 0 else _tex(value, kept)


def _leading(model: Model) -> Ints:
    """A spelled-out point's columns in the order that they are written in: any blends first, then by weight."""
    learned, numbers = model.preparation.learned, len(model.preparation.numeric)
    if learned is None:
        return np.arange(len(model.preparation.owners))
    order = np.argsort(-learned.importance)
    return np.r_[numbers + np.arange(learned.blends), order + learned.blends * (order >= numbers)]


def formula(answer: Answer, row: int, distance: float) -> str:
    """The metric's formula from the new point to one training row, with their numbers filled in."""
    model, order = answer.model, _leading(answer.model)
    both = model.preparation.categories.spelled_out(np.array([answer.point, model.points[row]]))
    a, b = (each[order] if len(each) == len(order) else each for each in model.estimator.space_.transform(both))
    if len(a) > _MOST_TERMS:  # those that differ come first, or the categories would show only zeros
        a, b = (each[np.argsort(a == b, kind="stable")] for each in (a, b))

    def series(pattern: re.Match[str]) -> str:
        term, joint = (pattern[1][:-1], ", ") if pattern[1].endswith(",") else (pattern[1], " + ")
        terms = [term.replace("A", _term(x)).replace("B", _term(y)) for x, y in zip(a[:_MOST_TERMS], b, strict=False)]
        return joint.join([*terms, *[r"\dots"] * (len(a) > _MOST_TERMS)])

    template = METRICS[model.settings.metric].working.replace("P", _tex(model.settings.p)).replace("N", str(len(a)))
    return f"d = {re.sub('«(.*?)»', series, template)} = {_tex(distance)}"


def scaling(answer: Answer, values: Floats) -> list[tuple[str, str]]:
    """For the first few numeric features, the name and the sum that scales the new point's value."""
    model, preparation = answer.model, answer.model.preparation
    if model.settings.scale == "none":
        return []
    lines = []
    for column in _leading(model)[_leading(model) < len(preparation.numeric)][:_MOST_TERMS]:
        feature, centre, spread = preparation.numeric[column], preparation.centre[column], preparation.spread[column]
        scaled = answer.encoded[column]
        value = scaled * spread + centre if np.isnan(values[feature]) else values[feature]
        sum_ = rf"\frac{{{_tex(value)} - {_term(centre)}}}{{{_tex(spread)}}} = {_tex(scaled)}"
        if learned := preparation.learned:
            weight = _tex(round(learned.slopes[column], 2))
            sum_ += rf" \xrightarrow{{\text{{learned curve, average weight }} {weight}}} {_tex(answer.point[column])}"
        lines.append((model.dataset.features[feature], sum_))
    return lines


def ranking(answer: Answer) -> pd.DataFrame:
    """The seated rows and the first few that missed out. Indexed by position in the model."""
    assert answer.why is not None
    model, why, seated = answer.model, answer.why, len(answer.why.neighbors)
    count = len(model.rows) if len(model.rows) <= _ALL_ROWS else min(len(model.rows), seated + 3, _MOST_RANKED)
    distances, rows = (array[0] for array in model.estimator.kneighbors([answer.point], count))
    seats, weights = (np.pad(array, (0, count))[:count] for array in (why.seats, why.weights))
    dataset, positions = model.dataset, model.rows[rows]
    columns = {
        "rank": np.searchsorted(distances, distances) + 1,
        "row": dataset.row_ids[positions],
        "class" if dataset.targets is None else "value": [dataset.spelled(x, 6) for x in dataset.truth[positions]],
        "distance": distances,
        "seat": list(map(_fraction, seats)),
    }
    if (weight := WEIGHTINGS[model.settings.weights].working) and distances[0] > 0:
        columns[weight[0]] = weight[1](distances)
    if model.settings.balance:
        columns["class size"] = np.bincount(dataset.labels[model.rows])[dataset.labels[positions]]
    return pd.DataFrame(
        columns | {"part of the vote" if dataset.targets is None else "part of the mean": parts(answer, weights)},
        index=rows,
    )


def seats_sentence(answer: Answer) -> str:
    """How the last seats were given out, if that was not plain."""
    assert answer.why is not None
    k, sharing = answer.model.k, int(np.sum(answer.why.distances == answer.why.distances[-1]))
    left = k - (len(answer.why.neighbors) - sharing)
    if len(answer.why.neighbors) > k:
        seats = "the last seat" if left == 1 else f"the last {left} seats"
        what = "vote" if answer.model.dataset.targets is None else "seat"
        return f"{sharing:,} rows are equally far, so they share {seats}: {left}/{sharing} of a {what} each."
    if answer.model.settings.ties == "first" and k < len(answer.model.rows):
        distances = answer.model.estimator.kneighbors([answer.point], k + 1)[0][0]
        if distances[-1] == distances[-2]:
            return "Other rows are just as far as the last neighbour; the earlier row took the seat."
    return ""


def draw_sentence(answer: Answer) -> str:
    """How a draw between classes was settled, if there was one."""
    why, classes = answer.why, answer.model.dataset.classes
    if not isinstance(why, Explanation) or not why.tie:
        return ""
    drawn = [label for label, share in why.votes.items() if np.isclose(share, why.votes[why.prediction], 1e-9, 0)]
    nearest = sorted(why.distances[why.labels == label].min() for label in drawn)
    opening, winner = f"A tie between {listed([classes[label] for label in drawn])}.", classes[why.prediction]
    if answer.model.settings.ties == "first":
        return f"{opening} The textbook rule gives it to the first name, {winner}."
    if nearest[0] < nearest[1]:
        return f"{opening} It goes to {winner}, which has the nearest row."
    return f"{opening} Their nearest rows are equally far too, so the data cannot decide; {winner} comes first by name."


def other_rule_sentence(answer: Answer) -> str:
    """What the other tie rule would say, if it would say something else."""
    assert answer.why is not None
    model, fair = answer.model, answer.model.settings.ties == "fair"
    other = model.voting_by(model.settings.but(ties="first" if fair else "fair")).estimator.explain(answer.point)
    rule = "The textbook rule (the earlier row takes a seat, the first name takes a draw)" if fair else "The fair rule"
    if model.dataset.targets is not None:
        differs = not np.isclose(other.prediction, answer.why.prediction, 1e-9, 0)
        rule = rule.replace(", the first name takes a draw", "")
        return f"{rule} would give {number(other.prediction)}." * differs
    name, share = model.dataset.classes[other.prediction], other.votes[other.prediction]
    if other.prediction != answer.why.prediction:
        return f"{rule} would answer differently: {name}."
    if percent(share, 0) != percent(answer.why.votes[other.prediction], 0):
        return f"{rule} gives the same class, but with {percent(share)} of the vote."
    return ""


def mean_formula(answer: Answer) -> str:
    """The average, with its numbers filled in: each value times its seat and its weight, over the sum of those."""
    why, weighting, counts = answer.why, WEIGHTINGS[answer.model.settings.weights], _counts(answer)
    values, counts = why.labels[counts > 0], counts[counts > 0]
    more = [r"\dots"] * (len(values) > _MOST_AVERAGED)
    terms = [
        _term(value, 6) if count == 1 else rf"{_tex(count)} \times {_term(value, 6)}"
        for value, count in zip(values[:_MOST_AVERAGED], counts, strict=False)
    ]
    total = _tex(counts.sum(), 6)
    below = " + ".join([*map(_tex, counts[:_MOST_AVERAGED]), *more]) if weighting.working else total
    whole = rf"\frac{{{' + '.join([*terms, *more])}}}{{{below}}}"
    return rf"\hat y = {whole} = \frac{{{_tex(counts @ values, 6)}}}{{{total}}} = {_tex(why.prediction)}"


def _fraction(value: float) -> str:
    """Seats are whole numbers over the number of rows that share them."""
    return str(Fraction(value).limit_denominator(10**7))


def parts(answer: Answer, weights: Floats) -> list[str]:
    """Parts of the whole: as fractions where every seat counts alike, since 33.3% three times is not 100%."""
    settings = answer.model.settings
    return list(map(_fraction if settings.weights == "uniform" and not settings.balance else percent, weights))


def _counts(answer: Answer) -> Floats:
    """What each neighbour counts, in the units of the table of ranks."""
    why, weighting = answer.why, WEIGHTINGS[answer.model.settings.weights]
    weigh = weighting.working[1] if weighting.working and why.distances[0] > 0 else weighting.weigh
    counts = why.seats * weigh(why.distances)
    return counts if 0 < counts.sum() < np.inf else why.weights


def vote_lines(answer: Answer) -> list[str]:
    """Each class's votes added up, and who won."""
    why, model, counts, lines = answer.why, answer.model, _counts(answer), []
    spelled: Any = _fraction if model.settings.weights == "uniform" and why.seats.min() >= _LEAST_FRACTION else number
    for label in sorted(set(why.labels.tolist()), key=lambda label: -why.votes[label])[:_ALL_ROWS]:
        own = counts[(why.labels == label) & (counts > 0)]
        runs = [(spelled(count), len(list(run))) for count, run in groupby(own.tolist())]
        terms = [text if size == 1 else str(size) if text == "1" else f"{size} × {text}" for text, size in runs]
        terms = [*terms[:_MOST_TERMS], *["…"] * (len(terms) > _MOST_TERMS)]
        total = spelled(own.sum())
        sum_ = total if terms in ([total], []) else f"{' + '.join(terms)} = {total}"
        if model.settings.balance:
            size = int(np.sum(model.dataset.labels[model.rows] == label))
            outcome = f", over its {size:,} rows = {number(own.sum() / size)}"
        else:
            outcome = f" of {spelled(counts.sum())} vote{'s' * (spelled(counts.sum()) != '1')}"
        lines.append(f"{model.dataset.classes[label]}: {sum_}{outcome}")
    return [*lines, draw_sentence(answer) or f"So the answer is {model.dataset.classes[why.prediction]}."]
