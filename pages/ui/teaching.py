"""What a lesson is made of: a live figure, something to try, a question, and only then what it all shows."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.ui.playground.board import Board
from pages.ui.playground.plot import side_plot
from pages.ui.tabs import session
from pages.ui.widgets import remembered
from pages.ui.work import fragment


def say(text: str) -> None:
    st.markdown(text, width=900)


@fragment
def live(data: str, beneath: Callable[[Board], None] | None = None, **options: Any) -> None:
    """The Playground's plot of `Board.of(data, **options)`. The learner's point survives the lesson's controls."""

    def make(last: Board | None) -> Board:
        board = Board.of(data, **options)
        start = (data, options.get("table"), board.view.point)
        same_place = session().controls.get("lesson start") == start
        session().controls["lesson start"] = start
        if not (last and last.view.point and same_place):
            return board
        shared = last.view.point[: len(board.values)]
        return board.showing(point=(*shared, *board.values[len(shared) :].tolist()))

    board = side_plot("lesson", (data, options), make)
    if st.button("Open in the Playground", icon=":material/arrow_forward:", icon_position="right", type="tertiary"):
        session().open(board)
        st.switch_page("pages/playground.py")
    if beneath is not None:
        beneath(board)


def try_and_ask(task: str, finding: str, question: str, right: tuple[str, str], *wrong: tuple[str, str]) -> None:
    """Each answer comes with the feedback that it gets. The `finding` stays folded until one is given."""
    feedback = dict([right, *wrong])
    trying, asking = st.columns([2, 3], border=True)
    trying.subheader("Try this", anchor=False)
    trying.markdown(task)
    asking.subheader("Check yourself", anchor=False)
    with asking:
        answer = remembered(st.radio, question, None, options=sorted(feedback))
    if answer:
        if answer == right[0]:
            asking.success(f"Right. {feedback[answer]}")
        else:
            asking.warning(f"Not quite. {feedback[answer]}")
    st.expander("What this shows", expanded=bool(answer)).markdown(finding, width=900)


def setter(name: str) -> Callable[[Any], None]:
    """Sets a value of the lesson from outside its control, so that Reset forgets it too."""
    session().asked.add(name)
    return lambda value: session().controls.update({name: value})


def reset(names: set[str]) -> None:
    session().boards.pop("lesson", None)
    for name in names:
        session().controls.pop(name, None)
