"""The HTML beside the plot: the verdict, the vote, the neighbours, and the answer at every K."""

from contextlib import suppress
from html import escape

import numpy as np

from knn_core.analysis.finding import Goal
from knn_core.analysis.projection import Answer
from knn_core.analysis.scores import claim, headline
from knn_core.analysis.suiting import unsuited_metrics
from knn_core.data.selection import FLATTERS
from knn_core.distances import METRICS
from knn_core.output.figures.style import chip, colour
from knn_core.output.working import draw_sentence, parts, seats_sentence
from knn_core.support.errors import InputError
from knn_core.support.notes import METHOD
from knn_core.support.wording import counted, number, percent
from pages.ui.playground import numbers, sketches
from pages.ui.playground.board import Board
from pages.ui.playground.view import Screen

NO_ROWS = '<p class="verdict">There are no training points yet.</p><p>Pick a class, and click or paint to add some.</p>'

_MOST_BARS = 5
_MOST_LISTED = 60
_SCORED_CELLS = 40_000  # larger data is scored on the Evaluate page only


def panel(board: Board, side: int, screen: Screen) -> str:
    subject, full = screen.subject, screen.full
    answer, comparing = board.answer(side), board.view.rival is not None
    title = f'<p class="title">{escape(answer.model.settings.describe())}</p>' if comparing else ""
    if board.view.hidden:
        asked = f"{counted(answer.model.k, 'neighbour')}, {METRICS[answer.model.settings.metric].title} distance"
        question = "Which class is the star?" if board.dataset.targets is None else "Which number will the star get?"
        return f'{title}<p class="verdict">{question}</p><p class="quiet">{asked}</p>'
    truth = ""
    if board.held_out is not None and board.view.point is None:
        subject = f"Row {board.dataset.row_ids[board.held_out]}"
        truth = f"<p>Its own label is {chip(board.dataset, board.dataset.truth[board.held_out])}.</p>"
    if answer.why is None:
        return f'{title}<p class="verdict">{escape(subject)} has no neighbours: {escape(answer.refusal)}.</p>{truth}'
    ties = "".join(
        f'<p class="tie">{escape(text)}</p>' for text in (draw_sentence(answer), seats_sentence(answer)) if text
    )
    if full and (sought := board.project.goal):
        looked_for = chip(board.dataset, sought.label)
        ties += (
            f'<p class="tie">This is the plain vote. Evaluate and Classify look for {looked_for} by a threshold.</p>'
        )
    if board.dataset.targets is None:
        verdict, bars, every_k = _verdict(answer, subject, screen.min_share, screen.goal), _bars(answer), sketches.strip
    else:
        verdict, bars, every_k = numbers.verdict(board, answer, subject), "", numbers.strip
    projection = board.projection(side)
    strip = every_k(projection, answer) if full and screen.more and not comparing else ""
    if projection.dataset.pictures:
        neighbours = sketches.pictures(answer, board.values, subject)
    else:
        neighbours = ("" if projection.plane.whole else sketches.real_distances(projection, answer)) + _table(answer)
    return title + verdict + truth + ties + bars + neighbours + strip + (_score(board, side) if full else "")


def _verdict(answer: Answer, subject: str, min_share: float, goal: Goal | None) -> str:
    assert answer.why is not None
    why, k, settings = answer.why, answer.model.k, answer.model.settings
    if answer.is_weaker_than(min_share, goal):
        reason = f"no class has {percent(min_share)} of the vote"
        return f'<p class="verdict">{escape(subject)} is <b>not called</b>: {reason}.</p>'
    if goal:
        share, side = why.votes.get(goal.label, 0), "reaches" if answer.call(goal) == goal.label else "is under"
        sought = f"{percent(share)} for {chip(answer.model.dataset, goal.label)}"
        reason = f"as the vote of {sought} {side} the threshold of {percent(goal.threshold or 0)}"
    elif settings.weights != "uniform" or settings.balance or len(why.neighbors) > k:
        reason = f"with {percent(why.votes[why.prediction], 0)} of the vote of its {counted(k, 'nearest neighbour')}"
    elif k == 1:
        reason = "like its nearest neighbour"
    else:
        agree = int(np.sum(why.labels == why.prediction))
        reason = f"like {'all' if agree == k > 2 else agree} of its {k:,} nearest neighbours"
    return (
        f'<p class="verdict">{escape(subject)} is <b>{chip(answer.model.dataset, answer.call(goal))}</b>, {reason}.</p>'
    )


def _bars(answer: Answer) -> str:
    assert answer.why is not None
    votes, winner = answer.why.votes, answer.why.prediction
    if len(votes) > _MOST_BARS:
        leading = sorted(votes, key=lambda label: (label != winner, -votes[label]))[:_MOST_BARS]
        votes = {label: votes[label] for label in leading if votes[label]}
    rows = (
        f"{chip(answer.model.dataset, label)}"
        f'<div><div style="width:{share:.1%};background:{colour(label)}"></div></div><span>{percent(share, 0)}</span>'
        for label, share in votes.items()
    )
    return f'<div class="bars">{"".join(rows)}</div>'


def _table(answer: Answer) -> str:
    assert answer.why is not None
    why, model, shown = answer.why, answer.model, slice(_MOST_LISTED)
    ranks = np.searchsorted(why.distances, why.distances[shown]) + 1
    names = model.dataset.row_ids[model.rows[why.neighbors[shown]]]
    rows = "".join(
        f"<tr><td>{rank}<td>{escape(str(name)[:40])}<td>{chip(model.dataset, label)}<td>{number(far)}<td>{part}"
        for rank, name, label, far, part in zip(
            ranks, names, why.labels, why.distances, parts(answer, why.weights[shown]), strict=False
        )
    )
    if (more := len(why.neighbors) - _MOST_LISTED) > 0:
        rows += f'<tr><td colspan="5" class="quiet">and {more:,} more'
    label, part = ("Class", "Vote") if model.dataset.targets is None else ("Value", "Weight")
    head = f"<thead><tr><th>Rank<th>Row<th>{label}<th>Distance<th>{part}</thead>"
    return f'<div class="neighbours"><table>{head}{rows}</table></div>'


def _score(board: Board, side: int) -> str:
    if 0 < board.dataset.values.size <= _SCORED_CELLS and np.ptp(board.dataset.truth):
        with suppress(InputError):
            project = board.side(side).fitting.but(split="folds", find=None)
            evaluation = project.evaluate()
            score, k = claim(*headline(evaluation.scores)), evaluation.settings.k
            where = "of held-out rows right" if board.dataset.targets is None else "on held-out rows"
            who = "These settings get" if project.settings.k in (None, k) else f"K = {k}, the most in a fold, gets"
            return f'<p class="score">{who} <b>{score}</b> {where}.</p>'
    return ""


def caption(board: Board, side: int) -> str:
    """What the plot leaves out, in plain text."""
    projection, answer, view = board.projection(side), board.answer(side), board.view
    plane, sentences = projection.plane, []
    if not plane.whole:
        features = counted(len(np.unique(projection.model.preparation.owners)), "feature")
        drawn = f"2 of the {features}" if plane.features else f"the two main directions (PCA) of {features}"
        sentences.append(f"The plot shows {drawn}, but distances use them all.")
        if answer.why is not None and not view.hidden and not projection.model.settings.is_learned:
            sentences.append(
                f"{projection.look_nearest(answer)} of the {answer.model.k} true neighbours also look nearest here."
            )
        if not plane.free:
            sentences.append("A click copies the nearest row.")
        elif view.shading and not view.hidden:
            sentences.append("The shading is a slice through the star.")
    if projection.model.selects and projection.model.settings.ranking == "f":
        sentences.append(FLATTERS)
    if projection.is_line and not view.hidden:
        sentences.append("The band spans the neighbours, and the bar across it is their mean.")
    elif projection.model.settings.is_learned and plane.whole and plane.free and not view.hidden:
        sentences.append("The outline holds half of the neighbours' weight, and is narrow along what counts.")
    metric = projection.model.settings.metric
    if why_not := board.memo.call(unsuited_metrics, board.dataset).get(metric):
        sentences.append(f"{METRICS[metric].title} distance means little on this data: {why_not}.")
    if len(projection.drawn) < len(projection.places):
        sentences.append(
            f"{len(projection.drawn):,} of the {len(projection.places):,} rows are drawn; the model uses every one."
        )
    if board.held_out is not None:
        group = "" if board.dataset.groups is None else ", with the rest of its group"
        if board.fold:
            group = group if board.project.split.kind == "loo" else ", with the rest of its fold"
            group += f", as when it was scored: {board.settings().describe()}"
        sentences.append(f"Row {board.dataset.row_ids[board.held_out]} is held out of the training data{group}.")
    return " ".join([*sentences, *(note.text for note in projection.dataset.notes if note.source == METHOD)])
