"""The bar of data and model settings that the pages share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import streamlit as st

from knn_core.analysis.projection import largest_k
from knn_core.analysis.settings import automatic, automatic_k
from knn_core.analysis.suiting import unsuited_metrics
from knn_core.data.scaling import SCALINGS
from knn_core.data.selection import RANKINGS
from knn_core.data.transforms import ARRAY_CLIP, TRANSFORMS, describe_clip, suited_transform
from knn_core.distances import METRICS
from knn_core.project.built_in import TITLES, UPLOAD, textbook_settings
from knn_core.project.course import course_files
from knn_core.support.errors import InputError
from knn_core.support.wording import counted
from knn_core.voting import TIES, WEIGHTINGS
from pages.ui.playground.board import MAIN
from pages.ui.session import COURSE
from pages.ui.tabs import session
from pages.ui.text import plain
from pages.ui.widgets import bound, choice, optional_number
from pages.ui.work import progress_bar

METRIC_TITLES = {name: metric.title for name, metric in METRICS.items()}
WEIGHT_TITLES = {name: weighting.title for name, weighting in WEIGHTINGS.items()}
SCALE_TITLES = {name: scaling.title for name, scaling in SCALINGS.items()}

_TIE_HELP = (
    "**Fair**: equally far rows share the last seats, and a draw goes to the class with the nearest row. "
    "**Textbook**: the earlier row takes the seat, and the first class by name takes a draw."
)
_MODEL_HELP = (
    "**Automatic** learns how much each feature counts, and lets nearer rows count more. "
    "**Textbook** counts every feature and every neighbour alike."
)
_MANY_FEATURES = 100
_REACHES = (25, 100)


@contextmanager
def bar(key: str = "bar") -> Iterator[None]:
    with st.container(horizontal=True, vertical_alignment="bottom", key=key):
        yield


def notice() -> None:
    """Say, once, what went wrong between runs."""
    place, current = st.empty(), session()
    if current.notice:
        place.warning(plain(current.notice))
        current.notice = ""


def data_picker(label: str = "Data", **options: Any) -> None:
    current = session()
    titles = {} if current.uploaded is None else {UPLOAD: f"Yours: {current.uploaded.dataset.name}"}
    titles |= {COURSE + name: f"Course: {name}" for name in course_files()} | TITLES
    chosen = COURSE + name if current.files and (name := current.project.course_file) else current.project.data
    choice(label, chosen, titles, current.choose_data, **{"width": 185} | options)


def _setter(name: str, side: int = MAIN) -> Callable[[Any], None]:
    current = session()
    if side == MAIN:
        return lambda value: current.change(**{name: value})
    return lambda value: current.show(rival=current.board.side(side).settings.but(**{name: value}))


def model_switch() -> None:
    current = session()
    project = current.project

    def switch(learned: bool) -> None:
        usual = automatic(project.dataset) if learned else textbook_settings(project.data)
        chosen = project.settings.transform not in ("none", automatic(project.dataset).transform)
        kept = ("seed", "clip", "ties", "balance", *["transform"] * chosen)
        current.change(settings=usual.but(**{name: getattr(project.settings, name) for name in kept}))

    titles = {True: "Automatic", False: "Textbook"}
    settings = project.settings
    is_changed = settings.is_learned and (settings.metric, settings.weights) != ("euclidean", "soft")
    choice(
        "Model",
        None if is_changed else settings.is_learned,
        titles,
        switch,
        widget=st.segmented_control,
        required=True,
        help=_MODEL_HELP,
    )


def _k_now(side: int, of_the_plot: bool) -> int:
    board = session().board
    with progress_bar("Choosing K"), suppress(InputError):  # the page will say what is wrong
        return (board.settings(side) if of_the_plot else board.project.fitting.choice().settings).k or 1
    return board.side(side).settings.k or 1


def k_slider(side: int = MAIN) -> None:
    """Small values of K matter most, so the slider is short until it is pushed to its end."""
    k, rows = _k_now(side, True), largest_k(len(session().board.training))
    largest = max(2, k, min(rows, next((reach for reach in _REACHES if k < reach), rows)))
    hint = f"How many neighbours are asked. Push it to its end for more, up to {rows:,}." if largest < rows else None
    bound(
        st.slider, "K (neighbours)", k, _setter("k", side), key=f"k {side}", min_value=1, max_value=largest, help=hint
    )


def auto_toggle(side: int = MAIN, of_the_plot: bool = True) -> None:
    current, set_k, k = session(), _setter("k", side), _k_now(side, of_the_plot)
    board, asked = current.board, current.board.side(side).settings

    def set_automatic(on: bool) -> None:
        set_k(None if on else k)
        # The data chose this K, and its score must still allow for that.
        if not on and side == MAIN and not asked.learns_k:
            current.change(tuned=automatic_k(asked, board.project.usable()))

    bound(
        st.toggle,
        "Auto K" if of_the_plot else "Auto",
        asked.k is None,
        set_automatic,
        key=f"auto {side}",
        help="Choose K from the data",
    )


def metric_picker(side: int = MAIN) -> None:
    board = session().board
    metric, unsuited = board.side(side).settings.metric, board.memo.call(unsuited_metrics, board.dataset)
    ordered = {name: METRICS[name] for name in sorted(METRICS, key=unsuited.__contains__)}
    titles = {name: each.title + " (unsuited)" * (name in unsuited) for name, each in ordered.items()}
    ideas = {
        name: each.idea + (f". Unsuited: {unsuited[name]}" if name in unsuited else "")
        for name, each in ordered.items()
    }
    hint = "\n".join(f"- **{METRIC_TITLES[name]}**: {idea}" for name, idea in ideas.items())
    choice(
        "Distance",
        metric,
        titles,
        _setter("metric", side),
        key=f"metric {side}",
        help=hint,
        width=150 + 45 * (metric in unsuited),
    )
    if metric == "minkowski":
        bounds: dict[str, Any] = {"min_value": 1.0, "max_value": 100.0, "step": 0.5, "format": "%g", "width": 70}
        bound(
            st.number_input,
            "p",
            float(session().board.side(side).settings.p),
            _setter("p", side),
            key=f"p {side}",
            **bounds,
        )


def more_settings(side: int = MAIN) -> None:
    board = session().board
    settings, features = board.side(side).settings, len(board.project.unedited.features)

    def pick(label: str, name: str, titles: dict[str, str], **options: Any) -> None:
        choice(label, getattr(settings, name), titles, _setter(name, side), key=f"{name} {side}", **options)

    with st.popover("Settings", key=f"settings {side}"):
        pick("Each neighbour's weight", "weights", WEIGHT_TITLES, widget=st.segmented_control, required=True)
        pick("Ties", "ties", TIES, widget=st.segmented_control, required=True, help=_TIE_HELP)
        if board.dataset.targets is None:
            hint = "Divide each vote by the size of its class, so that a rare class can win."
            balance = _setter("balance", side)
            bound(st.toggle, "Balance the classes", settings.balance, balance, key=f"balance {side}", help=hint)
        pick("Scaling", "scale", SCALE_TITLES, help="Puts features with different units on an equal footing.")
        if side == MAIN and (features > 2 or settings.transform != "none" or settings.top_features or settings.clip):
            value_settings()
            placeholder = f"all {features:,}"
            hint = "They are chosen from the training rows, afresh in every fold."
            top, set_top = settings.top_features, _setter("top_features")
            optional_number("Keep only the best features", top, set_top, help=hint, placeholder=placeholder)
            if settings.top_features:
                pick("Best by", "ranking", RANKINGS, widget=st.segmented_control, required=True)


def value_settings() -> None:
    settings = session().project.settings
    low, high = settings.clip or (None, None)

    def clip(*limits: float | None) -> None:
        session().change(clip=None if limits == (None, None) else limits)

    hint = "Values beyond it are set to it, before any logarithm."
    with st.container(horizontal=True):
        optional_number("Floor", low, lambda new: clip(new, high), False, help=hint, placeholder="none", width=140)
        optional_number("Ceiling", high, lambda new: clip(low, new), False, help=hint, placeholder="none", width=140)
    choice("Logarithm, for counts", settings.transform, TRANSFORMS, _setter("transform"))


def folds_field() -> None:
    current = session()
    split = current.project.split
    bounds: dict[str, Any] = {"min_value": 2, "max_value": max(50, split.folds), "width": 80}
    bound(st.number_input, "Folds", split.folds, lambda folds: current.change(split=split.kind, folds=folds), **bounds)


def model_bar() -> None:
    """For the pages whose results take a while, where K is typed."""
    model_switch()
    bound(st.number_input, "K", _k_now(MAIN, False), _setter("k"), help="How many neighbours.", min_value=1, width=130)
    auto_toggle(of_the_plot=False)
    metric_picker()
    more_settings()


def suggestions() -> None:
    """Offer what gene expression usually needs."""
    current = session()
    dataset, settings = current.project.unedited, current.project.settings
    suited = current.project.memo.call(suited_transform, dataset)
    with st.container(horizontal=True, vertical_alignment="center"):
        if suited == "asinh" != settings.transform and not settings.clip:
            st.markdown("These values look like raw array intensities, some of them negative.", width="content")
            title = f"Use {describe_clip(ARRAY_CLIP)}, then log2"
            st.button(title, on_click=lambda: current.change(clip=ARRAY_CLIP, transform="log2"), type="primary")
        elif settings.transform == "none" and suited in ("log2", "log-cpm"):
            st.markdown("These values look like raw counts.", width="content")
            st.button(
                "Use log counts per million", on_click=lambda: current.change(transform="log-cpm"), type="primary"
            )
            st.button("Use log2(x + 1)", on_click=lambda: current.change(transform="log2"))
        elif not (settings.top_features or settings.is_learned) and len(dataset.features) > _MANY_FEATURES:
            st.markdown(f"Among {counted(len(dataset.features), 'feature')}, most may be noise.", width="content")
            st.button("Keep the best 50", on_click=lambda: current.change(top_features=50))
