"""The Python side of the plot component; its JavaScript is in web/."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from knn_core.support.errors import InputError
from pages.ui import room
from pages.ui.playground.actions import after
from pages.ui.playground.board import Board
from pages.ui.playground.frame import frame, without_known_parts
from pages.ui.playground.view import Screen
from pages.ui.tabs import session
from pages.ui.text import plain
from pages.ui.web import component
from pages.ui.work import progress_bar

_component = component("plot")


@dataclass
class Plot:
    """One plot on a visitor's screen."""

    name: str
    screen: Screen
    sent: dict[Any, int] = field(default_factory=dict)
    refusal: str = ""

    @classmethod
    def called(cls, name: str, **screen: Any) -> Plot:
        plot = st.session_state.setdefault(f"plot {name}", cls(name, Screen()))
        plot.screen = replace(plot.screen, **screen)
        return plot

    @property
    def heard(self) -> Any:
        """The id of the last message, which the browser waits to get back, even over a new connection."""
        return session().controls.get(f"heard {self.name}")

    def listen(self, board: Board) -> Board:
        """The board after whatever the visitor has just done on the plot."""
        message = (st.session_state.get(f"{self.name}-plot") or {}).get("message")
        if not message or message["id"] == self.heard:
            return board
        session().controls[f"heard {self.name}"], aspect = (
            message["id"],
            float(message.get("aspect") or self.screen.aspect),
        )
        self.screen = replace(self.screen, aspect=min(10.0, max(0.1, aspect)), busy=bool(message["busy"]))
        for action in message["actions"]:
            if action["kind"] == "resend":
                self.sent.clear()
            try:
                board = after(board, action, self.screen.aspect)
            except InputError as error:
                self.refusal = plain(error)
        return board

    def draw(self, board: Board) -> None:
        with progress_bar("Finding the neighbours"):
            data = without_known_parts(frame(board, replace(self.screen, crowded=room.is_crowded())), self.sent)
        data |= {"name": self.name, "heard": self.heard}
        _component(key=f"{self.name}-plot", data=data, on_message_change=lambda: None)
        if self.refusal:
            st.toast(self.refusal)
            self.refusal = ""


def side_plot(name: str, key: Any, make: Callable[[Board | None], Board], **screen: Any) -> Board:
    """A plot outside the Playground. When `key` changes, `make` gets its last board, and gives the next."""
    boards, plot = session().boards, Plot.called(name, full=False, **screen)
    known, last = boards.get(name, (None, None))
    board = plot.listen(last if last and known == key else make(last))
    boards[name] = (key, board)
    plot.draw(board)
    return board
