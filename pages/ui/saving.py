"""Saving the project, opening one, and forgetting uploads: at the top of every page."""

import streamlit as st

from knn_core.output import saving
from knn_core.tables import Source
from pages.ui import downloads, tabs
from pages.ui.sources import FORMATS
from pages.ui.tabs import session
from pages.ui.text import plain
from pages.ui.widgets import upload
from pages.ui.work import guarded, progress_bar


def header() -> None:
    with st.container(horizontal=True, key="project", width="content"):
        forget = session().has_uploads and st.button("Forget uploads", icon=":material/delete:", type="tertiary")
        opening = st.button("Open", icon=":material/folder_open:", type="tertiary")
        save = st.button("Save project", icon=":material/save:", type="tertiary")
    with st.empty():
        for pressed, dialog in ((forget, _forget), (opening, _open), (save, _save)):
            if pressed:
                dialog()


@st.dialog("Save the project")
def _save() -> None:
    board = session().board
    with guarded():
        with progress_bar("Fitting, scoring and packing"):
            data, summary = board.to_bytes(), saving.summary(board.project.fitting)
        st.markdown(plain(summary))
        st.markdown(
            "One file keeps the data, your choices and the fitted model. Opened anywhere, it predicts the same."
        )
        st.info(plain(saving.contents(board.project)))
        name = saving.file_name(board.project)
        downloads.file(f"Download {plain(name)}", lambda: data, name, type="primary")


@st.dialog("Open a project")
def _open() -> None:
    _ask_for("A saved .knnlab project, or a table")


@st.dialog("Use your own file")
def own_file() -> None:
    _ask_for("A table with a row for each example, and a column to predict")
    st.caption(FORMATS)


def _ask_for(label: str) -> None:
    upload(label, _open_table, several=True)
    if uploaded := session().uploaded:
        st.caption(plain(f"It takes the place of {uploaded.dataset.name}. To keep that, save its project first."))


def _open_table(source: Source) -> None:
    """From any page, so whatever it has to say is said there."""
    current = session()
    current.upload(source)
    if current.draft is not None:
        st.switch_page("pages/data.py")
    current.notice_refusal()


@st.dialog("Forget your uploads?")
def _forget() -> None:
    st.markdown(
        f"They are in this server's memory, for this tab alone, until {tabs.KEPT_SECONDS / 60:g} minutes after you "
        "close it. This removes them now, with all that was worked out from them. Your own files stay as they are."
    )
    if st.button("Forget them now", type="primary"):
        tabs.forget_uploads()
        st.rerun()
