"""Show the working: the arithmetic behind the answer on a board."""

import streamlit as st

from knn_core.distances import METRICS
from knn_core.output import working
from pages.ui.playground.board import Board
from pages.ui.text import plain, small_table

_MOST_FORMULAS = 10


def show_working(board: Board, side: int = 0) -> None:
    if board.view.hidden or not len(board.training) or (answer := board.answer(side)).why is None:
        st.caption("There is no answer to show the working for yet.")
        return
    steps, ranking = iter(range(1, 5)), working.ranking(answer)
    left, right, last = st.columns([4, 4, 3], gap="medium")
    with left:
        if scaling := working.scaling(answer, board.values):
            st.subheader(f"{next(steps)}. Scale")
            st.markdown("\n\n".join(f"{plain(feature)}: $\\displaystyle {sum_}$" for feature, sum_ in scaling))
        st.subheader(f"{next(steps)}. Measure")
        if note := METRICS[answer.model.settings.metric].remark:
            st.markdown(note)
        if answer.model.settings.is_learned:
            st.markdown(
                "Each feature is weighted, and bent to stretch where the label changes. The first terms are blends: "
                "sums over the features that tell the label."
            )
        elif len(answer.model.preparation.codes):
            st.markdown("Each category is a column of its own, holding 0 or 1, so a mismatch counts in two columns.")
        nearest = ranking.head(_MOST_FORMULAS)
        lines = (
            f"Row {plain(name)}: $\\displaystyle {working.formula(answer, row, distance)}$"
            for row, name, distance in zip(nearest.index, nearest["row"], nearest["distance"], strict=True)
        )
        st.markdown("\n\n".join(lines))
    with right:
        st.subheader(f"{next(steps)}. Rank, and seat the nearest {answer.model.k}")
        small_table(ranking)
        if seats := working.seats_sentence(answer):
            st.markdown(plain(seats))
    with last:
        if board.dataset.targets is None:
            st.subheader(f"{next(steps)}. Vote")
            st.markdown("  \n".join(plain(line) for line in working.vote_lines(answer)))
        else:
            st.subheader(f"{next(steps)}. Average")
            st.latex(working.mean_formula(answer), width="content")
        if other := working.other_rule_sentence(answer):
            st.info(plain(other))
