"""An evaluation as one HTML file that needs no network."""

from html import escape
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from knn_core.analysis.outcomes import Outcomes
from knn_core.analysis.records import RecordFinder
from knn_core.analysis.residuals import Residuals
from knn_core.analysis.scores import shown_scores
from knn_core.output.figures import errors, features, scoring
from knn_core.output.methods import checksums, methods
from knn_core.output.records import STYLE, records_html
from knn_core.project.evaluation import Evaluation
from knn_core.project.project import Project

_MISTAKES = 5
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem; color: #222 }
table { border-collapse: collapse }
td, th { padding: .2rem 1.2rem .2rem 0; text-align: left; border-bottom: 1px solid #ddd }
.verdict { font-size: 1.25rem } td, p { overflow-wrap: anywhere } pre { overflow-x: auto; font-size: .8rem }
"""
_POLICY = "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; img-src data: blob:"


def _facts(facts: dict[str, str]) -> str:
    return (
        "<table>" + "".join(f"<tr><th>{escape(a)}</th><td>{escape(b)}</td></tr>" for a, b in facts.items()) + "</table>"
    )


def _table(table: pd.DataFrame) -> str:
    return table.to_html(index=False, border=0, float_format="{:.3f}".format)


def _figure(figure: go.Figure) -> str:
    figure.update_layout(template="plotly_white")
    return figure.to_html(
        full_html=False, include_plotlyjs=False, config={"displaylogo": False, "showSendToCloud": False}
    )


def _worst(project: Project, evaluation: Evaluation) -> str:
    """The surest mistakes or the largest errors, each beside the neighbours that it had when it was scored."""
    outcomes, tables = evaluation.outcomes, []
    for place in outcomes.worst_first()[:_MISTAKES]:
        if project.split.kind == "file":
            trained, tested = project.matched("test")
            model, dataset, values = trained.model(), trained.dataset, tested.values[evaluation.rows[place]]
        else:
            serial = evaluation.dataset.row_serials[evaluation.rows[place]]
            fold = project.fold_of(int(serial))
            assert fold is not None
            model, dataset = fold, project.dataset
            values = project.dataset.values[np.searchsorted(project.dataset.row_serials, serial)]
        if records := RecordFinder(model, dataset).of(values):
            subject = f"Row {outcomes.ids[place]}"
            tables.append(f"<p>{escape(f'{subject} {outcomes.about(place)}.')}</p>")
            tables.append(records_html(records, project.dataset, subject))
    return STYLE + "".join(tables) if tables else ""


def _about_classes(outcomes: Outcomes, worst: str) -> dict[str, str]:
    labels = scoring.curve_classes(outcomes)
    return {
        "By class": _table(outcomes.by_class()),
        "The surest mistakes, beside their neighbours": worst,
        "Confusion matrix": _figure(scoring.confusion(outcomes)),
        "ROC": _figure(scoring.trade_off(outcomes, labels, roc=True)) if labels else "",
        "Precision and recall": _figure(scoring.trade_off(outcomes, labels, roc=False)) if labels else "",
        "Can a vote share be trusted?": _figure(scoring.reliability(outcomes)),
    }


def _about_numbers(residuals: Residuals, worst: str) -> dict[str, str]:
    return {
        "Always guessing the mean": _facts(shown_scores(residuals.guessing)),
        "Predicted against true": _figure(errors.predicted_against_true(residuals)),
        "Residuals": _figure(errors.residual_plot(residuals)),
        "The largest errors, beside their neighbours": worst,
    }


def html_report(project: Project) -> str:
    evaluation = project.evaluate()
    dataset, outcomes, settings = evaluation.dataset, evaluation.outcomes, evaluation.settings
    about = {
        "Data": f"{dataset.name}: {len(dataset):,} rows, {len(dataset.features):,} features, label {dataset.label}",
        "Settings": settings.describe(),
        "Method": f"{evaluation.method}; seed {settings.seed}",
    }
    sections = {
        "Scores": _facts(shown_scores(outcomes.scores)),
        "Data and settings": _facts(about),
        "Methods": f"<p>{escape(methods(project))}</p>",
        "Input files, as sha256sum lists them": (sums := checksums(project)) and f"<pre>{escape(sums)}</pre>",
        "Notes": "".join(f"<p>{escape(str(note))}</p>" for note in (evaluation.nesting, *evaluation.notes) if note),
        "What counts": _figure(features.what_counts(project.model())) if settings.is_learned else "",
    }
    about_them: Any = _about_classes if isinstance(outcomes, Outcomes) else _about_numbers
    sections |= about_them(outcomes, _worst(project, evaluation))
    if (chosen := evaluation.chosen_features()) is not None:
        sections["Selected features"] = (
            f"<p>{escape(evaluation.about_chosen_features())}</p>{_table(chosen.head(features.MOST_GENES))}"
        )
        if set(chosen["feature"]).difference(dataset.categories):
            about_it = features.about_heatmap(dataset, chosen.index.to_numpy(), settings.ranking == "f")
            heatmap = _figure(features.expression_heatmap(dataset, chosen.index.to_numpy()))
            sections["Their values in each sample"] = f"<p>{escape(about_it)}</p>{heatmap}"
    body = "".join(f"<h2>{title}</h2>{content}" for title, content in sections.items() if content)
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>KNN Lab: {escape(dataset.name)}</title><style>{_STYLE}</style><script>{get_plotlyjs()}</script></head>"
        f"<body><h1>KNN Lab: {escape(dataset.name)}</h1>"
        f'<p class="verdict">{escape(evaluation.verdict)}</p>{body}</body></html>'
    )
