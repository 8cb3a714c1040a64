"""Predict the class or the number of new rows, with the evidence for each."""

from typing import Any

import streamlit as st

from knn_core.analysis.projection import typical_row
from knn_core.data.dataset import NewRows
from knn_core.output.records import workbook
from knn_core.project.evaluation import Evaluation
from knn_core.project.project import Project
from knn_core.tables import Source
from knn_core.tables.export import check_fits_excel
from pages.ui import controls, downloads, example, finding, reading, scoring, sources
from pages.ui.evidence import browse
from pages.ui.features import feature_fields
from pages.ui.shell import page
from pages.ui.tabs import session
from pages.ui.text import lead, notes, plain
from pages.ui.widgets import bound, one_of, paste, upload
from pages.ui.work import guarded, progress_bar

_SCORED_CELLS = 2_000_000
ORIGIN = "Where the rows come from"
ORIGINS = {"file": "A file", "paste": "Pasted cells", "blank": "Rows with no label", "form": "A form"}


def training_step() -> None:
    current = session()
    dataset = current.project.dataset
    st.subheader("1. A labelled table to learn from")
    with st.container(horizontal=True, vertical_alignment="center"):
        guess = " (a guess)" if current.files and not current.files.choices.label else ""
        kind = "the number " * (dataset.targets is not None)
        predicting = f"{len(dataset):,} rows, predicting {kind}**{plain(dataset.label)}**{guess}"
        st.markdown(f"**{plain(dataset.name)}**: {predicting}", width="content")
        st.page_link("pages/data.py", label="Change", icon=":material/edit:")
    upload("A labelled table, or a saved project", current.upload, several=True, label_visibility="collapsed")


def new_rows_step() -> str:
    current = session()
    st.subheader(f"2. The rows to {'classify' if current.project.dataset.targets is None else 'predict'}")
    has_blanks = current.project.unlabelled() is not None
    origins = {key: title for key, title in ORIGINS.items() if key != "blank" or has_blanks}
    origin = one_of(
        ORIGIN, origins, "blank" if has_blanks and not current.project.new else "file", label_visibility="collapsed"
    )

    def use(source: Source) -> None:
        current.give("new", source)
        if origin == "blank" and "new" not in current.refused:
            current.controls[ORIGIN] = "file"

    if origin == "paste":
        paste("paste new", use)
    elif origin != "form":
        upload("A table of new rows", use, several=True, label_visibility="collapsed")
    if origin != "form":
        sources.second_table("new")
    return origin


def typed_row() -> NewRows:
    current = session()
    dataset = current.project.unedited
    known, values = current.controls.get("form", (None, None))
    values = values if known == (layout := (dataset.features, dataset.categories)) else typical_row(dataset)
    feature_fields(dataset, values, lambda new: current.controls.update(form=(layout, new)), "form", 5)
    return current.project.memo.get("form", values.tobytes(), lambda: NewRows.typed(dataset, values))


def expected(project: Project) -> Evaluation | None:
    with progress_bar("Scoring held-out rows"):
        return project.but(split="folds" if project.split.kind == "file" else project.split.kind).score()


def say_expected(project: Project) -> None:
    if fitted := project.as_saved:
        verdict = fitted.score and fitted.score["verdict"]
    elif project.dataset.values.size > _SCORED_CELLS:
        st.page_link("pages/evaluate.py", label="Evaluate says how good to expect these to be.")
        return
    else:
        verdict = (scored := expected(project)) and scored.verdict
    if verdict:
        st.caption(plain(f"What to expect, from the labelled table: {verdict}"))


def results(project: Project, typed: NewRows | None) -> None:
    headline = st.container(horizontal=True, vertical_alignment="center")
    score = st.empty()
    with controls.bar():
        controls.model_bar()
        if project.dataset.targets is None:
            finding.menu()
            hint = "A row whose winning class has less of the vote than this stays uncalled."
            options: dict[str, Any] = {"min_value": 0, "max_value": 100, "format": "%d%%", "help": hint}
            least, change = round(100 * project.min_share), lambda share: session().change(min_share=share / 100)
            bound(st.slider, "Least vote share", least, change, **options)
    controls.suggestions()
    finding.offer()
    with progress_bar("Classifying"):
        result = project.predict(typed)
    with headline:
        lead(result.summary)
        downloads.table("Download CSV", lambda: result.table, "predictions", type="primary")
        with guarded():
            check_fits_excel(result.table)
            downloads.file("Excel", lambda: workbook(result), "predictions.xlsx")
        if typed is None:
            downloads.python_script(project, "classify", "reproduce_predictions.py")
    if result.evaluation is not None:
        score.markdown(plain(f"These rows came with labels. {result.evaluation.verdict}"))
    notes([note for note in result.notes if note.warning], "notes that warn")
    browse(project.matched("new")[0] if project.new else project, result, lambda: expected(project))
    notes(note for note in result.notes if not note.warning)
    if result.evaluation is not None:
        scoring.headline_scores(result.evaluation.outcomes)
    else:
        with score:
            say_expected(project)


def show() -> None:
    controls.notice()
    current = session()
    steps = st.container(key="steps")
    left, right = steps.columns(2, gap="large")
    with left:
        training_step()
    with right:
        origin = new_rows_step()
    reading.refusal()
    sources.opened()
    project = current.project.fitting
    if origin not in ("form", "blank") and not project.new:
        notes(project.dataset.notes, "notes on training")
        example.show()
        return
    steps.html('<i class="steps-done"></i>')
    typed = typed_row() if origin == "form" else None
    with st.container(key="results"):
        results(project.but(new=None) if origin in ("form", "blank") else project, typed)


page(show)
