"""What a lesson is made of: a live figure, something to try, and a question."""

from collections.abc import Callable

import streamlit as st

from pages.ui.playground.board import Board
from pages.ui.playground.plot import Plot
from pages.ui.playground.scene import Scene
from pages.ui.state import visit
from pages.ui.work import fragment


def say(text: str) -> None:
    st.markdown(text, width=900)


def live(scene: Scene, beneath: Callable[[Board], None] | None = None) -> None:
    """The Playground's plot. Where the learner has put the point survives changes to the lesson's controls."""
    before, board = st.session_state.get("lesson board", (None, None))
    if before != scene:
        same_place = before is not None and (before.recipe, before.point) == (scene.recipe, scene.point)
        board = board.showing(**vars(scene) | {"point": board.scene.point}) if same_place else Board.of(scene)
        st.session_state["lesson board"] = (scene, board)
    _figure(beneath)


@fragment
def _figure(beneath: Callable[[Board], None] | None) -> None:
    plot, (scene, board) = Plot.called("lesson", full=False), st.session_state["lesson board"]
    board = plot.listen(board)
    st.session_state["lesson board"] = (scene, board)
    plot.draw(board)
    if st.button("Open in the Playground", icon=":material/arrow_forward:", icon_position="right", type="tertiary"):
        visit().open(board.scene)
        st.switch_page("pages/playground.py")
    if beneath is not None:
        beneath(board)


def try_and_ask(task: str, question: str, right: tuple[str, str], *wrong: tuple[str, str]) -> None:
    """Each answer comes with the feedback that it gets."""
    feedback = dict([right, *wrong])
    trying, asking = st.columns([2, 3], border=True)
    trying.subheader("Try this", anchor=False)
    trying.markdown(task)
    asking.subheader("Check yourself", anchor=False)
    if answer := asking.radio(question, sorted(feedback), index=None):
        if answer == right[0]:
            asking.success(f"Right. {feedback[answer]}")
        else:
            asking.warning(f"Not quite. {feedback[answer]}")
