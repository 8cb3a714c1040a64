"""An evaluation as one HTML file that needs no network."""

from html import escape

import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from knn_core.analysis.scores import shown_scores
from knn_core.output.figures import features, scoring
from knn_core.project.evaluation import Evaluation

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem; color: #222 }
table { border-collapse: collapse }
td, th { padding: .2rem 1.2rem .2rem 0; text-align: left; border-bottom: 1px solid #ddd }
.verdict { font-size: 1.25rem } td { overflow-wrap: anywhere }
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


def html_report(evaluation: Evaluation) -> str:
    dataset, outcomes, settings = evaluation.dataset, evaluation.outcomes, evaluation.settings
    about = {
        "Data": f"{dataset.name}: {len(dataset):,} rows, {len(dataset.features):,} features, label {dataset.label}",
        "Fingerprint (SHA-256)": dataset.fingerprint,
        "Settings": settings.describe(),
        "Method": f"{evaluation.method}; seed {settings.seed}",
    }
    labels = scoring.curve_classes(outcomes)
    sections = {
        "Scores": _facts(shown_scores(outcomes.scores)),
        "Data and settings": _facts(about),
        "Notes": "".join(f"<p>{escape(str(note))}</p>" for note in (evaluation.nesting, *evaluation.notes) if note),
        "By class": _table(outcomes.by_class()),
        "Confusion matrix": _figure(scoring.confusion(outcomes)),
        "ROC": _figure(scoring.trade_off(outcomes, labels, roc=True)) if labels else "",
        "Precision and recall": _figure(scoring.trade_off(outcomes, labels, roc=False)) if labels else "",
    }
    if (chosen := evaluation.chosen_features()) is not None:
        sections["Selected features"] = f"<p>{escape(evaluation.about_chosen_features())}</p>{_table(chosen.head(100))}"
        if dataset.numeric and set(chosen["feature"][:40]).difference(dataset.categories):
            sections["Selected features"] += _figure(features.expression_heatmap(dataset, chosen.index[:40].to_numpy()))
    body = "".join(f"<h2>{title}</h2>{content}" for title, content in sections.items() if content)
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        f"<title>KNN Lab: {escape(dataset.name)}</title><style>{_STYLE}</style><script>{get_plotlyjs()}</script></head>"
        f"<body><h1>KNN Lab: {escape(dataset.name)}</h1>"
        f'<p class="verdict">{escape(evaluation.verdict)}</p>{body}</body></html>'
    )
