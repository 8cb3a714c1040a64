"""How a project is looked at in the Playground, and the part of a link that says so."""

import math
from dataclasses import dataclass
from typing import Any

from knn_core.analysis.finding import Goal
from knn_core.analysis.regions import Window
from knn_core.analysis.settings import Settings
from knn_core.data.edits import numbers_from
from knn_core.project import link
from knn_core.project.built_in import usual_settings
from knn_core.project.options import Options, changed
from knn_core.project.project import Project
from knn_core.support.errors import InputError
from knn_core.support.limits import MAX_EDITED_POINTS, MAX_ROWS

TOO_LARGE = "too_large"  # marks an address that could not hold its scene

_SWITCHES = ("all_lines", "shading", "working", "presenting", "hidden", "as_scored", "straight", "bayes")
_RIVAL = "vs_"
_READABLE_POINT = 8  # a point of more features than this is packed


@dataclass(frozen=True)
class View:
    point: tuple[float, ...] | None = None  # the new point's features; without them, those of `row` or typical ones
    row: int | None = None  # the serial of a row that is held out to be the new point
    axes: tuple[int, ...] | None = None  # two features, () for PCA, or None for whichever suits the data
    window: Window | None = None  # set once the user zooms or pans
    rival: Settings | None = None  # shown beside the project's own settings
    all_lines: bool = False
    shading: bool = True
    working: bool = False
    presenting: bool = False
    hidden: bool = False
    as_scored: bool = False  # the held-out row meets only the training rows of its fold, as on Evaluate
    straight: bool = False  # a least-squares line beside the fitted curve
    bayes: bool = False  # the boundary of the best classifier there could be, if the data's truth is known


@dataclass(frozen=True)
class Screen:
    """What is known about the plot in the browser."""

    aspect: float = 1.9  # its width over its height
    busy: bool = False  # in the middle of a gesture
    crowded: bool = False  # others are using the server too, so a coarser map is fairer
    full: bool = True  # the Playground's own, with all its tools
    more: bool = True  # whether its lesser controls are unfolded
    fixed: bool = False  # the point cannot be moved
    subject: str = "The new point"
    min_share: float = 0.0  # below this share of the vote, the point stays uncalled
    goal: Goal | None = None


def spelled_view(view: View, project: Project, readable: float = _READABLE_POINT) -> tuple[Options, Options]:
    """The parameters for a link, and what goes in its packed part."""
    query = changed(view, View())
    packed: Options = {}
    if query.pop("rival", None) and view.rival:
        query |= link.spelled_settings(view.rival, usual_settings(project.data, project.unedited), _RIVAL)
    if point := query.pop("point", None):
        (query if len(point) <= readable else packed)["point"] = tuple(None if math.isnan(x) else x for x in point)
    return query, packed


def view_from(query: link.Query, project: Project) -> View:
    def listed(name: str, kind: Any) -> Any:
        return tuple(kind(text) if text else None for text in query[name].split(",")) if name in query else None

    with link.reading_a_link():
        point, dataset = listed("point", float) or link.unpacked(query).get("point"), project.dataset
        view = View(
            point and tuple(math.nan if x is None else numbers_from([x])[0] for x in point),
            link.within(query["row"], 0, MAX_ROWS) if "row" in query else None,
            () if query.get("axes") == "pca" else listed("axes", int),
            window_from(listed("window", float)) if "window" in query else None,
            link.settings_from(query, project, _RIVAL) if _RIVAL + "k" in query else None,
            **{name: bool(link.within(query[name], 0, 1)) for name in _SWITCHES if name in query},
        )
        if (
            (view.point is not None and len(view.point) != len(dataset.features))
            or (view.row is not None and view.row >= len(project.unedited) + MAX_EDITED_POINTS)
            or (view.axes and (len(view.axes) != 2 or not all(0 <= axis < len(dataset.features) for axis in view.axes)))
        ):
            raise ValueError
    return view


def window_from(given: Any) -> Window:
    left, right, bottom, top = numbers_from(given)
    if not (left < right and bottom < top):
        raise InputError("A window needs some width and some height.")
    return left, right, bottom, top
