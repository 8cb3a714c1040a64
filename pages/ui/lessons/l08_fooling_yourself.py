from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import streamlit as st

from knn_core.analysis.model import Model
from knn_core.analysis.splits import Split, make_folds
from knn_core.data.selection import top_features
from knn_core.output.figures.lessons import held_out_rows, score_bars
from knn_core.support.wording import counted, percent
from pages.ui.downloads import chart
from pages.ui.playground.board import Board
from pages.ui.teaching import live, say, try_and_ask
from pages.ui.widgets import one_of, remembered

SHORT, TITLE = "Fooling yourself", "Two ways to fool yourself"

PATIENTS = Board.of("two_genes").project
GENES, KEPT = 2000, (5, 20, 100)


def noise(kept: int) -> dict[str, Any]:
    return {"data": "expression", "n": 80, "genes": GENES, "informative": 0, "k": 5, "top_features": kept, "axes": ()}


@cache
def leaked_and_honest(kept: int) -> tuple[float, float]:
    honest = Board.of(**noise(kept)).project
    peeked = honest.dataset.select(top_features(honest.dataset, np.arange(len(honest.dataset)), kept, "f").tolist())
    return replace(honest, dataset=peeked).evaluate().scores["accuracy"], honest.evaluate().scores["accuracy"]


def splitting() -> None:
    st.header("Splitting a sorted file", anchor=False)
    say("Files often come sorted by class. What goes wrong if you hold out the last rows as a test?")
    dataset = PATIENTS.dataset
    rows, test = np.arange(len(dataset)), make_folds(dataset, Split("holdout", parts=5), 0).test(0)
    if not remembered(st.toggle, "Shuffle, keeping the classes in proportion", False):
        test = rows[-len(test) :]
    calls = Model(dataset, PATIENTS.settings, np.setdiff1d(rows, test)).predict(dataset.values, test).winners[:, 0]
    chart(held_out_rows(dataset, test), "split")
    disease = dataset.labels[test] == dataset.classes.index("Disease")
    say(
        f"The test has {counted(disease.sum(), 'patient')} with the disease and {np.sum(~disease)} without. KNN scores "
        f"{percent(np.mean(calls == dataset.labels[test]))}, and calling everyone ill scores {percent(disease.mean())}."
    )


def show() -> None:
    splitting()
    st.header("Choosing genes before splitting", anchor=False)
    kept = one_of(f"Of {GENES:,} genes of pure noise, keep the best", {count: str(count) for count in KEPT}, KEPT[1])
    leaked, honest = leaked_and_honest(kept)
    say("These genes know nothing about the classes. So why does the plot look so convincing, and which score is true?")
    live(**noise(kept))
    chart(
        score_bars({"Before splitting": leaked, "Inside each fold": honest}, "Inside each fold", "Genes chosen"), "leak"
    )
    try_and_ask(
        "Keep more genes, and watch the false score climb. Then open it in the Playground and go to Evaluate, "
        "whose score stays near chance however good the picture looks.",
        "The last rows of a sorted file ask about only one class. And among so many genes, some fit the labels by "
        f"luck. Cross-validate after choosing them and you get {percent(leaked, 0)}, because the test rows helped to "
        f"choose. Choose afresh inside each fold, as KNN Lab always does, and you get {percent(honest, 0)}.",
        "Which of these may look at the held-out rows?",
        ("Nothing but the final scoring", "Scaling, imputing, selecting and choosing K all belong inside the fold."),
        ("Choosing K", "Then the best K is partly fitted to the test rows, and its score is too high."),
        ("Selecting genes", "That is the leak above: it turned noise into a fine score."),
    )
