"""Looking for one class: the offer, its menu, and the curves on which its threshold is set."""

import streamlit as st

from knn_core.analysis.finding import rare_class
from knn_core.analysis.outcomes import Outcomes
from knn_core.output.figures import scoring
from knn_core.support.wording import percent, quoted
from pages.ui import downloads
from pages.ui.tabs import session
from pages.ui.text import plain
from pages.ui.widgets import bound, choice, remembered
from pages.ui.work import progress_bar

_MOST_CLASSES = 100
_FROM = "Call it at a vote share of at least"


def offer() -> None:
    current = session()
    project = current.project
    if project.goal is None and not project.settings.balance and (rare := rare_class(project.dataset)):
        with st.container(horizontal=True, vertical_alignment="center", width="content"):
            st.markdown(plain(f"{quoted(rare)} is rare. Is it what you are looking for?"), width="content")
            st.button(plain(f"Find {quoted(rare)}"), on_click=lambda: current.change(find=rare, threshold=None))


def menu() -> None:
    current = session()
    project = current.project.fitting
    titles = {"": "None: the most votes win"} | {name: name for name in project.dataset.classes[:_MOST_CLASSES]}
    found = project.find if project.goal else ""
    with st.popover(plain(f"Finding {quoted(found)}") if found else "Find", key="find"):
        choice("Class to look for", found, titles, lambda name: current.change(find=name or None, threshold=None))
        with progress_bar("Choosing the threshold"):
            goal = project.settled_goal()
        if goal and goal.threshold is not None:
            hint = "The share that best balances finding and false alarms (F1), on held-out rows."
            bound(
                st.toggle,
                "Choose the threshold for me",
                project.threshold is None,
                lambda on: current.change(threshold=None if on else goal.threshold),
                help=hint,
            )
            bound(
                st.slider,
                "Threshold",
                round(100.0 * goal.threshold, 1),
                lambda share: current.change(threshold=share / 100),
                min_value=0.0,
                max_value=100.0,
                step=0.5,
                format="%g%%",
            )


def curves(outcomes: Outcomes) -> None:
    current, labels = session(), scoring.curve_classes(outcomes)
    if not labels:
        st.markdown("Curves need held-out rows of at least two classes.")
        return
    goal = current.project.fitting.settled_goal()
    usual = goal.label if goal and goal.label in labels else min(labels, key=lambda c: outcomes.counts.actual[c])
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        names = {c: outcomes.classes[c] for c in labels}
        label = remembered(st.selectbox, "Class to find", usual, options=names, width=220, key=f"find {goal}")
        start = round(100 * goal.threshold) if goal and goal.threshold is not None else 50
        share = remembered(st.slider, _FROM, start, min_value=0, max_value=100, format="%d%%", key=f"from {goal}") / 100
        st.button(
            "Use this threshold",
            on_click=lambda: current.change(find=names[label], threshold=share),
            disabled=names[label] not in current.project.dataset.classes,
            help="For the score above, for Classify and for the saved project.",
        )
    recall, precision, false_alarms = outcomes.curve(label).at(share)
    st.markdown(
        f"That finds **{percent(recall)}** of them, is right **{percent(precision)}** of the times it calls one, "
        f"and raises a false alarm on **{percent(false_alarms)}** of the rest."
    )
    if goal and current.project.threshold is None and current.project.split.kind != "file":
        st.caption("For the verdict above each fold chose its own threshold, so its figures differ from these.")
    marks, drawn = [(false_alarms, recall), (recall, precision)], [label] if len(labels) == 2 else labels
    *pair, third = st.columns(3, gap="medium")
    for column, roc, mark in zip(pair, (True, False), marks, strict=True):
        column.subheader("Found against false alarms (ROC)" if roc else "Precision and recall")
        downloads.chart(scoring.trade_off(outcomes, drawn, roc, mark), "roc" if roc else "precision-recall", column)
    third.subheader("Can a vote share be trusted?")
    downloads.chart(scoring.reliability(outcomes), "reliability", third)
    third.caption("On the dotted line, a share of 90% is right 90% of the time.")
