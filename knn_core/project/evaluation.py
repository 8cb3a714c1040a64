"""Scores on rows that the model has not seen."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from knn_core.analysis.choosing import Choice, choose
from knn_core.analysis.finding import Goal, rare_class
from knn_core.analysis.model import at_the_limit, learn_ahead, outvoted
from knn_core.analysis.outcomes import Outcomes
from knn_core.analysis.residuals import Residuals
from knn_core.analysis.scores import claim, headline, in_a_sentence, shown_score
from knn_core.analysis.settings import Grid, Settings
from knn_core.analysis.splits import Split
from knn_core.analysis.tasks import UNCALLED
from knn_core.data.dataset import Dataset
from knn_core.data.selection import feature_scores
from knn_core.project.plan import Plan
from knn_core.support import memory, progress
from knn_core.support.arrays import Floats, Ints
from knn_core.support.errors import InputError
from knn_core.support.inputs import check_k
from knn_core.support.notes import METHOD, Note, noted
from knn_core.support.wording import counted, listed, named, percent, quoted

_SHUFFLED_ROWS = 1_000


@dataclass(frozen=True, eq=False)
class Evaluation:
    dataset: Dataset  # as the model saw it
    settings: Settings  # with K filled in
    outcomes: Any  # Outcomes for classes, and Residuals for numbers
    rows: Ints  # where each outcome is in `tested`
    tested: Floats  # the values that were classified: the dataset's, or the test file's
    method: str
    notes: tuple[Note, ...]
    nesting: str = ""  # why the score is below the best one seen while tuning, if settings were chosen from the data
    chosen_in: Ints | None = None  # for each feature, how many folds selected it
    folds: int = 1
    asides: tuple[str, ...] = ()  # other scores that belong beside this one
    sampled: bool = False  # whether only some of the held-out rows were scored

    @property
    def verdict(self) -> str:
        return " ".join([self.outcomes.verdict(), *self.asides])

    @property
    def scores(self) -> dict[str, float]:
        return self.outcomes.scores

    @property
    def table(self) -> pd.DataFrame:
        """Each scored row's label and prediction."""
        return self.outcomes.predictions()

    def about_chosen_features(self) -> str:
        text = (
            "They were chosen from the training rows."
            if self.folds == 1
            else (f"Each of the {self.folds} folds chose its own. Folds share rows, so they agree on some by luck.")
        )
        return text + (
            "" if self.outcomes.beats_guessing else " The score is no better than guessing, so all may be noise."
        )

    def chosen_features(self) -> pd.DataFrame | None:
        """If features were selected, those that any fold chose, steadiest first. Indexed by position."""
        if self.chosen_in is None:
            return None
        chosen = np.flatnonzero(self.chosen_in)
        scores = feature_scores(self.dataset.select(chosen.tolist()), np.arange(len(self.dataset)), "f")
        names = [self.dataset.features[feature] for feature in chosen]
        table = pd.DataFrame({"feature": names, "folds": self.chosen_in[chosen], "F on all rows": scores}, index=chosen)
        if titles := self.dataset.schema.titles:
            table.insert(1, "gene", [titles.get(name, "") for name in names])
        return table.sort_values(["folds", "F on all rows"], ascending=False)


def cross_validate(
    dataset: Dataset,
    settings: Settings,
    split: Split,
    tuned: Grid | None,
    goal: Goal | None,
    automatic: Callable[[], Choice],
) -> Evaluation:
    """Scores on held-out rows of a usable dataset. `automatic` gives the K that all the rows choose.

    If K is automatic, or the settings were picked from the grid `tuned`, the choice is made again inside every
    fold, so that no row helps to choose the settings that it is scored with.
    """
    asked, plan = settings, Plan(dataset, settings, split, tuned, goal)
    settings, grid, folds, rounds = plan.settings, plan.grid, plan.folds, plan.rounds
    notes = dataset.notes + folds.notes
    if asked.k is not None:
        check_k(asked.k, len(dataset))
    if settings.k != asked.k:
        notes += (Note(f"K was lowered to {settings.k}, the number of training rows in a fold.", METHOD),)

    rows = folds.tested
    predicted, guesses = np.empty(len(rows), dataset.truth.dtype), np.empty(len(rows))
    shares = np.empty((len(rows), len(dataset.classes)))
    memory.claim_shares(shares, *shares.shape)
    chosen_in, steps = np.zeros(len(dataset.features), dtype=np.int64), rounds.count + (grid is not None)
    if not grid and rounds.count <= 10:
        learn_ahead(dataset, settings, [np.arange(len(dataset)), *map(rounds.train, range(rounds.count))])
    for number in range(rounds.count):
        train = rounds.train(number)
        with progress.step(number, steps):
            inside, model = plan.fit(number)
            with progress.stage(*[0.7 if grid else 0] * 2):
                settled = goal and goal.settled(dataset, inside, train)
            with progress.stage(0.7 if grid else 0, 1):
                for test, votes in plan.votes(number, model):
                    places, answers = np.searchsorted(rows, test), votes.answers[:, 0]
                    predicted[places] = settled.calls(answers, votes.shares) if settled else answers
                    if dataset.targets is None:
                        shares[places] = votes.shares
                    else:
                        guesses[places] = dataset.targets[train].mean()
        chosen_in[np.unique(model.preparation.owners)] += 1

    groups = None if dataset.groups is None or dataset.tested is not None else dataset.groups[rows]
    own = (dataset.row_ids[rows], dataset.truth[rows], predicted)
    outcomes: Outcomes | Residuals = Residuals(dataset.label, *own, guesses, groups)
    if dataset.targets is None:
        majority = int(dataset.class_sizes.argmax())
        outcomes = Outcomes(dataset.classes, *own, shares, majority, groups, 0, goal and goal.label, settings.balance)
    nesting = ""
    if grid is not None:
        with progress.step(rounds.count, steps):
            choice = automatic() if settings.k is None else choose(dataset, settings, grid)
        by_headline = not goal and grid.suiting(dataset).score == headline(outcomes.scores)[0]
        what = "K was" if settings.k is None else "These settings were"
        nesting = _explain_nesting(what, choice.peak if by_headline else None, outcomes)
        if settings.k is None:
            settings = choice.settings
            notes += noted(METHOD, at_the_limit(dataset, settings))
    elif settings.learns_k:
        settings = automatic().settings
        nesting = "The weights and K were learned afresh inside each fold, blind to the rows being scored."
    notes += noted(METHOD, about_finding(dataset, settings, goal))
    notes += noted(METHOD, [*outvoted(dataset, settings), *_shortcomings(dataset, outcomes)], warning=True)
    method = _describe(split, plan)

    def again(other: Dataset, goal: Goal | None = goal) -> Any:
        return cross_validate(
            replace(other, giveaways=()), asked, split, tuned, goal, lambda: Choice(asked, None)
        ).outcomes

    asides: tuple[str, ...] = ()
    for aside in (partial(_if_shuffled, dataset, asked, outcomes), partial(_without_giveaways, dataset)):
        with progress.stage(1, 1), suppress(InputError):  # the scores stand without it
            asides += tuple(aside(again))
    selected = chosen_in if model.selects else None
    return Evaluation(
        dataset,
        settings,
        outcomes,
        rows,
        dataset.values,
        method,
        notes,
        nesting,
        selected,
        rounds.count,
        asides,
        folds.scored is not None,
    )


def about_finding(dataset: Dataset, settings: Settings, goal: Goal | None) -> list[str]:
    if goal is None:
        rare = None if settings.balance else rare_class(dataset)
        return (
            [f"{quoted(rare)} is rare, so it may seldom win a vote. To find more of it, name it as the class to find."]
            if rare
            else []
        )
    if goal.threshold is None:
        return [f"Each fold chose its own vote share from which {quoted(dataset.classes[goal.label])} is called."]
    return [f"{quoted(dataset.classes[goal.label])} is called from {percent(goal.threshold)} of the vote up."]


def _describe(split: Split, plan: Plan) -> str:
    dataset, folds, rows = plan.dataset, plan.folds.count, len(replace(plan.folds, scored=None).tested)
    method = _name(split, folds, rows, dataset)
    if plan.rounds is not plan.folds:
        method += f", with all but the neighbours learned in {plan.rounds.count} folds"
    return method + f", scoring a stratified sample of {len(plan.folds.tested):,}" * (plan.folds.scored is not None)


def _name(split: Split, folds: int, rows: int, dataset: Dataset) -> str:
    if dataset.tested is not None:
        return f"a test on the {counted(rows, 'row')} with {dataset.split_by}, after training on the others"
    if dataset.split_by:
        blocks = f"{counted(folds, 'block')} of {quoted(dataset.split_by)} with {rows:,} rows"
        return f"{blocks}, {'each ' * (folds > 1)}tested after training on the earlier rows"
    method = {
        "folds": f"{folds}-fold stratified cross-validation of {rows:,} rows",
        "loo": f"leave-one-out over {rows:,} rows",
        "holdout": f"a shuffled, stratified hold-out of {rows:,} rows",
    }[split.kind]
    together = [f"each {quoted(dataset.group)}"] if dataset.group else []
    together += ["copies of a row"] * (dataset.copies > 1)
    return method + (f", keeping {listed(together)} together" if together else "")


def _if_shuffled(dataset: Dataset, settings: Settings, outcomes: Any, again: Callable[..., Any]) -> list[str]:
    """What ignoring the groups would claim, if that is clearly more."""
    if dataset.groups is None or dataset.tested is not None:
        return []
    name, score = headline(outcomes.scores)
    clearly_more = max(score + 0.05, min(0.9, outcomes.interval[1]))
    # Most groups leak little, which a plain model shows on a sample, without a second evaluation.
    plain = settings.but(scale="standard") if settings.is_learned else settings
    if (choose(dataset.shuffled(), plain, Grid((1, 3, 5, 9, 15)), most_tested=_SHUFFLED_ROWS).peak or 0) < clearly_more:
        return []
    if (shuffled := again(dataset.shuffled())).scores[name] < clearly_more:
        return []
    claimed = claim(name, shuffled.scores[name], 2)
    if getattr(shuffled, "found", None) is not None:
        right, called, actual = (counts[shuffled.found] for counts in shuffled.counts)
        claimed = (
            f"to find {percent(right / max(1, actual), 0)}, with {percent(right / max(1, called), 0)} of calls right"
        )
    own = (
        f"its own {quoted(dataset.group)}" if dataset.group else "its own time" if dataset.split_by else "its own copy"
    )
    return [f"Shuffled rows would claim {claimed}, by letting a row learn from {own}."]


def _without_giveaways(dataset: Dataset, again: Callable[..., Any]) -> list[str]:
    names = [name for name in dataset.giveaways if name in dataset.features]
    if 0 < len(names) < len(dataset.features):
        name, score = headline(again(dataset.without(names), None).scores)
        said = f"its {in_a_sentence(name)} is {shown_score(name, score)}"
        return [f"Without {named(names)}, which alone gives the label away, {said}."]
    return []


def _explain_nesting(what: str, peak: float | None, outcomes: Outcomes | Residuals) -> str:
    text = (
        f"{what} chosen from the data, so the choice was made again inside each fold, blind to the rows being scored."
    )
    name, score = headline(outcomes.scores)
    if peak is not None and peak > score + 1e-9:
        text += (
            f" The tuning curve peaks higher, at {claim(name, peak)}, because the best of many tries is partly luck."
        )
    return text


def _shortcomings(dataset: Dataset, outcomes: Outcomes | Residuals) -> list[str]:
    notes = []
    if dataset.targets is not None:
        uncalled = int(np.isnan(outcomes.predicted).sum())
        return [f"{counted(uncalled, 'held-out row')} had no neighbours, and got the mean."] * bool(uncalled)
    if np.count_nonzero(dataset.class_sizes) == 1:
        notes.append("There is only one class, so there is nothing to tell apart.")
    elif lone := [dataset.classes[c] for c in np.flatnonzero(dataset.class_sizes == 1)]:
        notes.append(f"A class with a single row cannot be recognised while that row is held out: {named(lone)}.")
    if uncalled := int(np.sum(outcomes.predicted == UNCALLED)):
        notes.append(f"{counted(uncalled, 'held-out row')} had no neighbours, and counted as wrong.")
    return notes
