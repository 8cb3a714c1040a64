"""What the plot in the browser can ask for. Nothing that it sends is trusted."""

from dataclasses import replace
from typing import Any

import numpy as np

from knn_core.analysis.regions import holds
from knn_core.data.edits import apply_edits, edit_from, numbers_from
from knn_core.project.link import window_from
from knn_core.support.errors import InputError
from knn_core.support.limits import MAX_MAGNITUDE
from pages.ui.playground.board import Board


def after(board: Board, action: Any) -> Board:
    scene = board.scene
    match action:
        case {"kind": "drop", "side": 0 | 1 as side, "place": [x, y]}:
            return _dropped(board, side, numbers_from([x, y]), bool(action.get("typed")))
        case {"kind": "window", "window": window}:
            return board.showing(window=None if window is None else window_from(window))
        case {"kind": "edit", "edit": [_, _, [*_], _] as edit, "stroke": stroke}:
            edits = (*(scene.edits[:-1] if stroke == board.stroke else scene.edits), edit_from(edit))
            board.memo.get("dataset", edits, lambda: apply_edits(board.source, edits))  # refuses one that does not fit
            # The plot must not shift under the pointer as the data grows.
            return replace(board.showing(edits=edits, window=scene.window or board.home()), stroke=stroke)
        case {"kind": "release"}:
            return replace(board, stroke=None)
        case {"kind": "resize" | "resend"}:  # these only ask for a new frame
            return board
        case {"kind": "undo"}:
            return replace(board.showing(edits=scene.edits[:-1]), stroke=None)
        case {"kind": "set", "k": int(k)}:
            return board.set_to(scene.settings.but(k=k, metric=action.get("metric", scene.settings.metric)))
        case {"kind": "present", "on": bool(on)}:
            return board.showing(presenting=on, hidden=on)
        case {"kind": "hide", "on": bool(on)}:
            return board.showing(hidden=on)
    raise InputError("The plot asked for something unknown. Reload the page.")


def _dropped(board: Board, side: int, place: tuple[float, ...], typed: bool) -> Board:
    values = board.stage(side).moved(board.values, np.array(place)) if len(board.training) else np.array(place)
    if len(values) != len(board.values):
        return board
    moved = board.showing(point=tuple(values.clip(-MAX_MAGNITUDE, MAX_MAGNITUDE).tolist()))
    if typed and board.scene.window and not holds(board.scene.window, place):
        moved = moved.showing(window=None)
    return moved if board.scene.rival else replace(moved, slice=board.slice)
