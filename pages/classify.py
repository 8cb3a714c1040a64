"""Predict the class of new rows, with the evidence for each."""

import streamlit as st

from knn_core.analysis.projection import typical_row
from knn_core.data.dataset import Dataset, NewRows
from knn_core.output.script import classification_script
from knn_core.project import workflow
from knn_core.project.files import Files
from knn_core.tables.export import check_fits_excel, to_excel
from pages.ui import controls, downloads, reading, scoring, sources
from pages.ui.evidence import browse
from pages.ui.features import feature_fields
from pages.ui.shell import page
from pages.ui.state import visit
from pages.ui.text import lead, notes, plain
from pages.ui.widgets import one_of, paste, remembered, upload
from pages.ui.work import guarded, working

ORIGINS = {"file": "A file", "paste": "Pasted cells", "blank": "Rows with no label", "form": "A form"}


def training_step() -> None:
    current = visit()
    st.subheader("1. A labelled table to learn from")
    said = st.empty()
    if source := upload("A labelled table", label_visibility="collapsed"):
        sources.use(Files(source))
    dataset = current.board.dataset
    with said.container(horizontal=True, vertical_alignment="center"):
        guess = " (a guess)" if current.files_in_use and current.files_in_use.loaded.label_guessed else ""
        predicting = f"{len(dataset):,} rows, predicting **{plain(dataset.label)}**{guess}"
        st.markdown(f"**{plain(dataset.name)}**: {predicting}", width="content")
        st.page_link("pages/data.py", label="Change", icon=":material/edit:")


def new_rows_step() -> str:
    current = visit()
    st.subheader("2. The rows to classify")
    has_blanks = current.files_in_use is not None and current.files_in_use.loaded.unlabelled is not None
    origins = {key: title for key, title in ORIGINS.items() if key != "blank" or has_blanks}
    usual = "blank" if has_blanks and "new" not in current.second else "file"
    with (said := st.container(horizontal=True, vertical_alignment="center")):
        origin = one_of("Where the rows come from", origins, usual, label_visibility="collapsed")
    source = paste("paste new") if origin == "paste" else None
    if origin in ("file", "blank") and (source := upload("A table of new rows", label_visibility="collapsed")):
        current.choices["Where the rows come from"] = "file"
    if source is not None:
        with st.spinner("Reading the table", show_time=True):
            current.give("new", source)
        st.rerun()
    if origin in ("file", "paste") and "new" in current.second:
        with said:
            sources.second_table("new")
    return origin


def typed_row() -> tuple[Dataset, NewRows]:
    current = visit()
    dataset, layout = current.board.dataset, (current.board.source.features, current.board.source.categories)
    known, values = current.choices.get("form", (None, None))
    values = values if known == layout else typical_row(current.board.source)
    feature_fields(dataset, values, lambda new: current.choices.update(form=(layout, new)), "form", 5)
    return dataset, current.board.memo.get("form", (dataset, values.tobytes()), lambda: NewRows.typed(dataset, values))


def results(dataset: Dataset, new: NewRows, origin: str) -> None:
    current = visit()
    board, headline = current.board, st.container()
    with controls.bar():
        controls.model_bar()
        hint = "A row whose winning class has less of the vote than this stays uncalled."
        least = remembered(st.slider, "Least vote share", 0, min_value=0, max_value=100, format="%d%%", help=hint) / 100
    controls.suggestions()
    key = (dataset, new, board.fitting(), least)
    with working("Classifying"):
        result = board.memo.get("classified", key, lambda: workflow.classify(*key))
    table = board.memo.get("classified table", result, result.table)
    with headline:
        lead(result.summary())
        with st.container(horizontal=True):
            downloads.table("Download CSV", lambda: table, "predictions", type="primary")
            with guarded():
                check_fits_excel(table)
                downloads.file("Excel", lambda: to_excel(table), "predictions.xlsx")
            if origin != "form":
                source = None if origin == "blank" else current.second["new"]
                script = classification_script(board.scene, current.files_in_use, board.fitting(), source, least)
                downloads.file("Python script", lambda: script, "reproduce.py")
    if result.evaluation is not None:
        st.markdown(plain(f"These rows came with labels. {result.evaluation.outcomes.verdict()}"))
        scoring.headline_scores(result.evaluation.outcomes)
    notes(result.notes[len(dataset.notes) :])
    browse(result, table)


def show() -> None:
    current = visit()
    controls.notice()
    left, right = st.columns(2, gap="large")
    with left:
        training_step()
    with right:
        origin = new_rows_step()
    reading.refusal()
    if origin == "form":
        results(*typed_row(), origin)
    elif origin == "blank" or "new" in current.second:
        with st.spinner("Reading the table", show_time=True):
            rows = current.rows("blank" if origin == "blank" else "new")
        results(*rows, origin)


page(show)
