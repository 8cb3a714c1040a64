"""What the plot in the browser can ask for. Nothing that it sends is trusted."""

from dataclasses import replace
from typing import Any

import numpy as np

from knn_core.analysis.regions import holds
from knn_core.data.edits import edit_from, numbers_from
from knn_core.support.errors import InputError
from knn_core.support.limits import MAX_EDITED_POINTS, MAX_MAGNITUDE
from pages.ui.playground.board import Board
from pages.ui.playground.view import Screen, window_from


def after(board: Board, action: Any, aspect: float = Screen.aspect) -> Board:
    """`aspect` is the shape of the plot that the action was made on."""
    view, edits = board.view, board.project.edits
    match action:
        case {"kind": "drop", "side": 0 | 1 as side, "place": [x, y]}:
            return _dropped(board, side, numbers_from([x, y]), bool(action.get("typed")), aspect)
        case {"kind": "window", "window": window}:
            return board.showing(window=None if window is None else window_from(window))
        case {"kind": "edit", "edit": [_, _, [*_], _] as edit, "stroke": stroke}:
            edited = board.but(edits=(*(edits[:-1] if stroke == board.stroke else edits), edit_from(edit)))
            # The plot must not shift under the pointer as the data grows, and a link must hold all that it showed.
            return replace(edited.showing(window=board.shown(board.window(aspect), aspect)), stroke=stroke)
        case {"kind": "release"}:
            return replace(board, stroke=None)
        case {"kind": "resize" | "resend"}:  # these only ask for a new frame
            return board
        case {"kind": "undo"}:
            return replace(board.but(edits=edits[:-1]), stroke=None)
        case {"kind": "draw", "strokes": [*strokes]} if pictures := board.project.unedited.pictures:
            lines = [np.clip(numbers_from(stroke)[: len(stroke) // 2 * 2], 0, 100).tolist() for stroke in strokes]
            if sum(map(len, lines)) <= MAX_EDITED_POINTS:
                drawn = board.project.settings.transformed(pictures.drawn(lines)[None], board.dataset)[0]
                return replace(board.showing(point=(point := tuple(drawn.tolist())), row=None), drawing=point)
        case {"kind": "working", "on": bool(on)}:
            return board.showing(working=on, hidden=view.hidden and not on)
        case {"kind": "set", "k": int(k), "side": 1} if view.rival:
            return board.showing(rival=view.rival.but(k=k))
        case {"kind": "set", "k": int(k)}:
            return board.but(k=k, metric=action.get("metric", board.project.settings.metric))
        case {"kind": "present", "on": bool(on)}:
            return board.showing(presenting=on, hidden=on)
        case {"kind": "hide", "on": bool(on)}:
            return board.showing(hidden=on)
    raise InputError("The plot asked for something unknown. Reload the page.")


def _dropped(board: Board, side: int, place: tuple[float, ...], typed: bool, aspect: float) -> Board:
    values = board.projection(side).moved(board.values, np.array(place)) if len(board.training) else np.array(place)
    if len(values) != len(board.values):
        return board
    moved = board.showing(point=tuple(values.clip(-MAX_MAGNITUDE, MAX_MAGNITUDE).tolist()))
    if board.view.window and not holds(board.view.window, place):
        moved = moved.showing(window=None if typed else board.shown(board.view.window, aspect, side))
    return moved if board.view.rival else replace(moved, slice=board.slice)
