"""The Evaluate page's closer looks: doubtful labels, and the features that matter."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from knn_core.analysis import diagnosis
from knn_core.analysis.model import Model
from knn_core.analysis.scores import SCORES, headline, in_a_sentence, shown_score
from knn_core.output.figures import features, scoring
from knn_core.project.comparison import LINEAR, compare
from knn_core.project.evaluation import Evaluation
from knn_core.project.project import Project
from knn_core.support.wording import counted
from pages.ui import downloads
from pages.ui.pictures import with_pictures
from pages.ui.scoring import row_list
from pages.ui.tabs import session
from pages.ui.text import plain, small_table
from pages.ui.work import progress_bar

_MOST_ROWS = 1_000


def doubtful_labels(evaluation: Evaluation, open_row: Callable[[int], None]) -> None:
    """`open_row` gets a position in the evaluation's dataset."""
    dataset = evaluation.dataset
    with progress_bar("Asking each row's neighbours"):
        table = session().project.memo.call(diagnosis.suspects, dataset, evaluation.settings)
    checked = f", of {diagnosis.MOST_CHECKED_ROWS:,} checked," if len(dataset) > diagnosis.MOST_CHECKED_ROWS else ""
    st.markdown(
        f"**{counted(len(table), 'training row')}**{checked} got a tenth of the vote or less for their own label from "
        f"their {diagnosis.JURY} nearest neighbours. Such a row may be mislabelled, or just unusual."
    )
    shown = with_pictures(table.head(_MOST_ROWS), dataset, dataset.values, table.index.to_numpy())
    row_list(shown, lambda place: open_row(int(table.index[place])), "suspects")
    if len(table):
        downloads.table("These rows (CSV)", lambda: table, "doubtful-labels")


def other_models(project: Project) -> None:
    linear = LINEAR[project.dataset.task]
    st.caption(f"Score textbook KNN, automatic KNN, {linear} and a random forest on the same folds.")
    controls, wanted = session().controls, (project.dataset, project.split, project.settings.seed)
    if controls.get("compare") != wanted:
        st.button("Compare them", on_click=lambda: controls.update(compare=wanted))
        return
    with progress_bar("Scoring four models"):
        table, verdict, method = project.memo.get(
            "comparison", (*wanted, project.settings.transform, project.settings.clip), lambda: compare(project)
        )
    st.markdown(plain(verdict))
    left, right = st.columns([3, 2], gap="large")
    downloads.chart(scoring.gaps(table), "comparison", left)
    left.caption(plain(f"A bar that crosses the dotted line is a gap that may be noise. From {method}."))
    with right:
        titles = SCORES | {"brier": "Brier (lower is better)"}
        scores = {titles[name]: [shown_score(name, x) for x in table[name]] for name in table if name in titles}
        small_table(pd.DataFrame({"Model": table["model"], **scores}))


def what_counts(model: Model) -> None:
    st.subheader("What counts")
    downloads.chart(features.what_counts(model), "what-counts")
    st.caption("Each feature's part in the distance between two rows, as learned. Grey ones hardly count.")


def feature_report(evaluation: Evaluation) -> None:
    if evaluation.settings.is_learned:
        with progress_bar("Learning what counts"):
            model = session().project.fitting.model()
        what_counts(model)
    if (chosen := evaluation.chosen_features()) is not None:
        left, right = st.columns([1, 2], gap="large")
        with left:
            st.subheader("The features chosen")
            st.caption(evaluation.about_chosen_features())
            narrow = {"gene": st.column_config.Column(width=170)}
            height: Any = 520 if len(chosen) > 14 else "auto"
            st.dataframe(chosen.head(_MOST_ROWS).round(1), hide_index=True, height=height, column_config=narrow)
            downloads.table("These features (CSV)", lambda: chosen, "chosen-features")
        if set(chosen["feature"]).difference(evaluation.dataset.categories):
            shown = (evaluation.dataset, chosen.index.to_numpy())
            right.subheader("Their values in each sample, by label")
            right.caption(plain(features.about_heatmap(*shown, evaluation.settings.ranking == "f")))
            downloads.chart(features.expression_heatmap(*shown), "feature-heatmap", right)
    _importance(evaluation)


def _importance(evaluation: Evaluation) -> None:
    current, dataset, settings = session(), evaluation.dataset, evaluation.settings
    st.subheader("Which features matter?")
    score = headline(evaluation.scores)[0]
    st.caption(f"Shuffle one feature among the held-out rows, and see how far the {in_a_sentence(score)} falls.")
    wanted = (dataset.fingerprint, settings) if "importance" in current.controls else None
    if wanted is None or current.controls["importance"] != wanted:
        st.button("Measure it", on_click=lambda: current.controls.update(importance=(dataset.fingerprint, settings)))
        return
    with progress_bar("Shuffling each feature"):
        table = current.project.memo.call(diagnosis.importance, dataset, settings)
    downloads.chart(scoring.ranked_bars(table["feature"], table["fall"], score, table["sd"]), "importance")
    if len(table) < len(dataset.features):
        st.caption(
            f"{len(table):,} of the {len(dataset.features):,} features were tried: the most promising of each fold."
        )
    downloads.table("Importance (CSV)", lambda: table, "importance")
