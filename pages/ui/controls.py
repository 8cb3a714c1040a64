"""The bar of data and model settings that the pages share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import streamlit as st

from knn_core.analysis.projection import largest_k
from knn_core.data.prepare import SCALES
from knn_core.data.selection import RANKINGS
from knn_core.data.transforms import TRANSFORMS, looks_like_counts
from knn_core.distances import METRICS
from knn_core.support.errors import InputError
from knn_core.support.wording import counted
from pages.ui.playground.board import MAIN
from pages.ui.playground.scene import TITLES, UPLOAD
from pages.ui.state import visit
from pages.ui.text import plain
from pages.ui.widgets import bound, choice, optional_number
from pages.ui.work import working

METRIC_TITLES = {name: metric.title for name, metric in METRICS.items()}
WEIGHT_TITLES = {"uniform": "Equal votes", "distance": "Nearer counts more"}
TIE_TITLES = {"fair": "Fair", "first": "Textbook"}

_METRIC_HELP = "\n".join(f"- **{metric.title}**: {metric.idea}" for metric in METRICS.values())
_TIE_HELP = (
    "**Fair**: equally far rows share the last seats, and a draw goes to the class with the nearest row. "
    "**Textbook**: the earlier row takes the seat, and the first class by name takes a draw."
)
_MANY_FEATURES = 100


@contextmanager
def bar(key: str = "bar") -> Iterator[None]:
    with st.container(horizontal=True, vertical_alignment="bottom", key=key):
        yield


def notice() -> None:
    """Say, once, what went wrong between runs."""
    place, current = st.empty(), visit()
    if current.notice:
        place.warning(plain(current.notice))
        current.notice = ""


def data_picker(label: str = "Data", **options: Any) -> None:
    current = visit()
    titles = TITLES if current.files is None else {UPLOAD: f"Yours: {current.files.training.name}", **TITLES}
    choice(label, current.board.scene.recipe.data, titles, current.choose_data, **{"width": 185} | options)


def _setter(name: str, side: int = MAIN) -> Callable[[Any], None]:
    current = visit()
    if side == MAIN:
        return lambda value: current.set(**{name: value})
    return lambda value: current.show(rival=current.board.asked(side).but(**{name: value}))


def k_slider(side: int = MAIN) -> None:
    board, set_k = visit().board, _setter("k", side)
    k = board.asked(side).k or 1
    with working("Choosing K"), suppress(InputError):  # the plot will say what is wrong
        k = board.settings(side).k or 1
    bounds = {"min_value": 1, "max_value": max(2, k, largest_k(len(board.training)))}
    bound(st.slider, "K (neighbours)", k, set_k, key=f"k {side}", **bounds)
    automatic, hint = board.asked(side).k is None, "Choose K by cross-validation"
    bound(st.toggle, "Auto", automatic, lambda on: set_k(None if on else k), key=f"auto {side}", help=hint)


def k_field() -> None:
    options = {"min_value": 1, "placeholder": "automatic", "width": 170}
    hint = "How many neighbours vote. Leave it empty to choose by cross-validation."
    bound(optional_number, "K", visit().board.fitting().k, _setter("k"), help=hint, **options)


def metric_picker(side: int = MAIN) -> None:
    metric = visit().board.asked(side).metric
    choice(
        "Distance", metric, METRIC_TITLES, _setter("metric", side), key=f"metric {side}", help=_METRIC_HELP, width=150
    )
    if metric == "minkowski":
        bounds = {"min_value": 1.0, "max_value": 100.0, "step": 0.5, "format": "%g", "width": 70}
        bound(st.number_input, "p", float(visit().board.asked(side).p), _setter("p", side), key=f"p {side}", **bounds)


def more_settings(side: int = MAIN) -> None:
    board = visit().board
    settings, features = board.asked(side), len(board.source.features)

    def pick(label: str, name: str, titles: dict[str, str], **options: Any) -> None:
        choice(label, getattr(settings, name), titles, _setter(name, side), key=f"{name} {side}", **options)

    with st.popover("Settings", key=f"settings {side}"):
        pick("Votes", "weights", WEIGHT_TITLES, widget=st.segmented_control, required=True)
        pick("Ties", "ties", TIE_TITLES, widget=st.segmented_control, required=True, help=_TIE_HELP)
        hint = "Divide each vote by the size of its class, so that a rare class can win."
        bound(
            st.toggle,
            "Balance the classes",
            settings.balance,
            _setter("balance", side),
            key=f"balance {side}",
            help=hint,
        )
        pick("Scaling", "scale", SCALES, help="Puts features with different units on an equal footing.")
        if side == MAIN and (features > 2 or settings.transform != "none" or settings.top_features):
            pick("Logarithm, for counts", "transform", TRANSFORMS)
            options = {"min_value": 1, "placeholder": f"all {features:,}"}
            hint = "They are chosen from the training rows, afresh in every fold."
            top, set_top = settings.top_features, _setter("top_features")
            bound(optional_number, "Keep only the best features", top, set_top, help=hint, **options)
            if settings.top_features:
                pick("Best by", "ranking", RANKINGS, widget=st.segmented_control, required=True)


def model_bar() -> None:
    """For the pages whose results take a while, where K is typed."""
    k_field()
    metric_picker()
    more_settings()


def suggestions() -> None:
    """Offer what gene expression usually needs."""
    current = visit()
    dataset, settings = current.board.source, current.board.scene.settings
    with st.container(horizontal=True, vertical_alignment="center"):
        if settings.transform == "none" and current.board.memo.get("counts", None, lambda: looks_like_counts(dataset)):
            st.markdown("These values look like raw counts.", width="content")
            st.button("Use log counts per million", on_click=lambda: current.set(transform="log-cpm"), type="primary")
            st.button("Use log2(x + 1)", on_click=lambda: current.set(transform="log2"))
        elif settings.top_features is None and len(dataset.features) > _MANY_FEATURES:
            st.markdown(f"Among {counted(len(dataset.features), 'feature')}, most may be noise.", width="content")
            st.button("Keep the best 50", on_click=lambda: current.set(top_features=50))
