"""Choose the data, see how it was read, and look it over."""

import numpy as np
import streamlit as st

from knn_core.analysis.overview import missing_values, most_telling, size_sentence
from knn_core.data.dataset import Dataset
from knn_core.data.selection import FLATTERS
from knn_core.output.figures import features
from pages.ui import controls, downloads, preparing, reading, sources
from pages.ui.features import narrowed
from pages.ui.pictures import PICTURE_COLUMN, with_pictures
from pages.ui.shell import page
from pages.ui.tabs import session
from pages.ui.text import notes, plain, small_table

_PREVIEW_ROWS, _PREVIEW_COLUMNS = 200, 40
_DISTRIBUTIONS, _MANY_FEATURES = 9, 100


def overview(dataset: Dataset) -> None:
    memo, files = session().project.memo, session().files
    left, right = st.columns([2, 1], gap="medium")
    with left:
        st.subheader("The first rows" + (" and columns" if len(dataset.features) > _PREVIEW_COLUMNS else ""))
        if files is not None and not session().project.edits:
            preview = files.loaded.table.preview(_PREVIEW_ROWS, _PREVIEW_COLUMNS)
        else:
            preview = dataset.corner(_PREVIEW_ROWS, _PREVIEW_COLUMNS)
        if dataset.pictures:
            preview = dataset.corner(_PREVIEW_ROWS, _PREVIEW_COLUMNS)
            preview = with_pictures(
                preview[[dataset.label, *preview.columns[:-1]]], dataset, dataset.values, np.arange(len(preview))
            )
        st.dataframe(preview, hide_index=True, height=250, column_config=PICTURE_COLUMN)
    with right:
        st.subheader("Classes" if dataset.targets is None else plain(dataset.label), anchor=False)
        downloads.chart(features.label_counts(dataset), "classes")
        st.subheader("Missing values")
        if len(gaps := memo.call(missing_values, dataset)):
            small_table(gaps)
            st.caption("A missing number becomes the training rows' median. A missing category is one of its own.")
        else:
            st.markdown("None.")

    st.subheader(
        ("Each feature by class" if dataset.targets is None else "The label against each feature")
        + (", the most telling first" if len(dataset.features) > _DISTRIBUTIONS else "")
    )
    order = memo.call(most_telling, dataset, _DISTRIBUTIONS)
    if len(dataset.features) > _MANY_FEATURES:
        st.caption(FLATTERS)
    found = narrowed([dataset.title(dataset.features[feature]) for feature in order], _DISTRIBUTIONS, "distributions")
    columns = st.columns(3)
    for place, feature in enumerate(order[position] for position in found):
        downloads.chart(features.distribution(dataset, feature), f"distribution {place + 1}", columns[place % 3])


def show() -> None:
    current = session()
    controls.notice()
    left, right = st.columns(2, gap="large")
    with left:
        st.header("Your own data")
        sources.own_data()
    with right:
        st.header("Built-in data")
        sources.built_in_data()
    reading.refusal()
    if current.needs_sample_sheet:  # the earlier data would only distract from the step that is left
        return

    dataset, files = current.board.dataset, current.files
    st.header(plain(dataset.name), anchor=False)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(size_sentence(dataset), width="content")
        for name, title in (("playground", "See it"), ("evaluate", "Score it"), ("classify", "Predict new rows")):
            st.page_link(f"pages/{name}.py", label=title, icon=":material/arrow_forward:", icon_position="right")
        downloads.table("CSV", dataset.frame, "data", type="tertiary")
        if current.project.edits:
            st.button("Discard my edits", on_click=lambda: current.change(edits=()), type="tertiary")
    sources.opened()
    controls.suggestions()
    if files is not None and current.draft is None:
        reading.column_controls(files)
        reading.layout_controls(files)
    if current.draft is None and (files or len(dataset.features) > 2):
        preparing.menus()
    preparing.offer_to_drop_strays()
    preparing.steps_taken()
    notes(dataset.notes)
    if len(dataset):
        overview(dataset)


page(show)
