"""How an upload was read, with a control to overrule each guess."""

import pandas as pd
import streamlit as st

from knn_core.project.files import Files
from knn_core.tables import Loaded
from knn_core.tables.build import WHICH_LABEL
from pages.ui import grouping, layout
from pages.ui.features import narrowed
from pages.ui.session import TRAINING
from pages.ui.sources import kind_picker, sample_sheet
from pages.ui.tabs import session
from pages.ui.text import plain, small_table
from pages.ui.widgets import bound, choice

_MOST_OPTIONS = 300
_MOST_CHIPS = 40


def layout_controls(files: Files) -> None:
    table = files.table_if_readable
    layout.controls(files.training, files.reading, table, lambda new: session().read_again(files, reading=new))


def label_picker(files: Files, label: str | None, likely: tuple[str, ...] = (), guessed: bool = False) -> None:
    names = dict.fromkeys([*filter(None, [label]), *likely, *files.label_columns[:_MOST_OPTIONS]])
    title = "Label (a guess)" if guessed else "Label"
    options = {"key": "label", "help": "The column to predict: classes, or a number."}
    choice(title, label, {name: name for name in names}, lambda name: session().choose(files, label=name), **options)


def column_controls(files: Files) -> None:
    loaded = files.loaded
    dataset = loaded.dataset
    left, middle, right = st.columns([1, 3, 1.3])
    with left:
        label_picker(files, dataset.label, loaded.label_options[:_MOST_OPTIONS], not files.choices.label)
        kind_picker(lambda task: session().choose(files, label=dataset.label, task=task, classes={}))
    with middle:
        _feature_picker(files, loaded)
    with right:
        grouping.pickers(files)
    if loaded.ignored:
        with st.expander(f"Columns left out ({len(loaded.ignored):,}), and why"):
            small_table(pd.DataFrame(list(loaded.ignored.items())[:_MOST_OPTIONS], columns=["Column", "Why"]))
            st.caption("To put one back, add it under Features.")


def _feature_picker(files: Files, loaded: Loaded) -> None:
    dataset, choices = loaded.dataset, files.choices
    unused = [name for name in loaded.ignored if name != dataset.group]

    def use(added: set[str], removed: set[str]) -> None:
        keep, ignore = ({*choices.keep} | added) - removed, ({*choices.ignore} | removed) - added
        only = choices.features and tuple(name for name in (*choices.features, *added) if name not in removed)
        session().choose(
            files, label=dataset.label, features=only, keep=tuple(sorted(keep)), ignore=tuple(sorted(ignore))
        )

    if len(dataset.features) <= _MOST_CHIPS:
        used = set(dataset.features)
        change = lambda names: use(set(names) - used, used - set(names))  # noqa: E731
        bound(
            st.multiselect,
            "Features",
            list(dataset.features),
            change,
            options=[*dataset.features, *unused[:_MOST_OPTIONS]],
        )
        return
    st.space(1)
    with st.popover(f"Features: {len(dataset.features):,}"):
        found = [dataset.features[j] for j in narrowed(dataset.features, _MOST_OPTIONS, "leave out")]
        choice("Leave one out", None, {name: name for name in found}, lambda name: use(set(), {name}))
        back = {name: name for name in dict.fromkeys([*choices.ignore, *unused[:_MOST_OPTIONS]])}
        choice("Put one back", None, back, lambda name: use({name}, set()))


def refusal() -> None:
    """Why the latest upload cannot be used, with the controls that might mend it."""
    current = session()
    if TRAINING not in current.refused:
        return
    draft, unfinished = current.draft, current.needs_sample_sheet
    with st.container(border=True):
        why = current.refused[TRAINING].why
        is_a_question = (draft and unfinished and not draft.sample_sheet) or WHICH_LABEL in why
        (st.info if is_a_question else st.error)(plain(why))
        if draft and unfinished:
            sample_sheet(draft)
        st.caption(f"You are still working with {plain(current.project.dataset.name)}.")
        if draft and draft.label_columns:
            label_picker(draft, draft.choices.label)
            st.dataframe(draft.table.preview(5, 12), hide_index=True)
        if draft:
            layout_controls(draft)
        st.button("Dismiss", on_click=lambda: current.dismiss(TRAINING))
