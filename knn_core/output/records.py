"""A row and its neighbours as an HTML table, and many of them as a worksheet."""

from html import escape
from itertools import compress
from typing import Any

import pandas as pd
import pyarrow as pa

from knn_core.analysis.records import MOST_NEIGHBOURS, Records
from knn_core.data.dataset import Dataset
from knn_core.output.figures.images import picture
from knn_core.output.figures.style import chip
from knn_core.project.classification import Classification
from knn_core.support.wording import percent
from knn_core.tables.export import EXCEL_COLUMNS, shows_unchanged, to_excel
from knn_core.tables.names import locate

MOST_IN_SHEET = 2_000
STYLE = """<style>
.records { overflow-x: auto; font-size: .875rem }
.records table { border-collapse: collapse; font-variant-numeric: tabular-nums; margin: 0 }
.records :is(td, th) { padding: .2rem .6rem; text-align: left; border: 0; border-bottom: 1px solid #8883;
  white-space: nowrap; max-width: 11rem; overflow: hidden; text-overflow: ellipsis }
.records .own { font-weight: 700; background: #8882 } .records i { font-style: normal; margin-right: .3em }
.records .alike { background: #2aa19830 } .records .differs { background: #cc667738 }
.records .differs::before { content: "≠ " } .records p { margin: .3rem 0; font-size: inherit }
.records.pictured { display: flex; gap: .8rem } .records figure { margin: 0; text-align: center }
.records img { display: block; width: 5.5rem; max-width: none; image-rendering: pixelated; border: 1px solid #8886 }
.records p span { padding: 0 .3rem }
</style>"""


def _pictures_html(records: Records, dataset: Dataset, subject: str) -> str:
    neighbours = (
        f"{chip(dataset, label)} {percent(vote, 0)}" for label, vote in zip(records.labels, records.votes, strict=True)
    )
    figures = (
        f'<figure><img src="{picture(dataset, values)}" alt="">{caption}</figure>'
        for values, caption in zip(records.values, [f"<b>{escape(subject)}</b>", *neighbours], strict=True)
    )
    return f'<div class="records pictured">{"".join(figures)}</div>'


def records_html(records: Records, dataset: Dataset, subject: str) -> str:
    if dataset.pictures:
        return _pictures_html(records, dataset, subject)

    def row(cells: list[str], kinds: list[str], start: str) -> str:
        values = (
            f'<td class="{kind}" title="{escape(cell)}"><bdi>{escape(cell or "–")}</bdi></td>'
            for cell, kind in zip(cells, kinds, strict=True)
        )
        return f"{start}{''.join(values)}</tr>"

    label, part = ("Class", "vote") if dataset.targets is None else (escape(dataset.label), "weight")
    titles = "".join(f'<th title="{escape(name)}"><bdi>{escape(name)}</bdi></th>' for name in records.features)
    lines = [
        f"<tr><th>Row</th><th>{label}</th><th>{part.title()}</th>{titles}</tr>",
        row(records.own, [""] * len(records.own), f'<tr class="own"><td colspan="3">{escape(subject)}</td>'),
    ]
    for name, answer, vote, _, cells, alike, different in zip(*records[2:-1], strict=True):
        mark = chip(dataset, answer)
        kinds = ["alike" if a else "differs" if d else "" for a, d in zip(alike, different, strict=True)]
        lines.append(row(cells, kinds, f"<tr><td>{escape(str(name))}</td><td>{mark}</td><td>{percent(vote)}</td>"))
    more = f" Scroll sideways for all {len(records.features)} features." * (len(records.features) > 8)
    key = (
        '<p><span class="alike">alike</span> <span class="differs">differs</span> '
        f"These neighbours hold {percent(records.votes.sum(), 0)} of the {part}.{more}</p>"
    )
    return f'<div class="records"><table>{"".join(lines)}</table></div><div class="records">{key}</div>'


def workbook(result: Classification) -> bytes:
    """The predictions, and on a second sheet each row above its neighbours."""
    finder, dataset, lines = result.records, result.training, []
    of_classes = dataset.targets is None
    spelled: Any = (*dataset.classes, "").__getitem__ if of_classes else float
    for name, values, called in zip(
        result.new.ids[:MOST_IN_SHEET], result.new.values, result.evidence.predicted, strict=False
    ):
        if (records := finder.of(values)) is not None:
            lines.append([str(name), "the row itself", spelled(called), None, None, "", *records.own])
            for other, label, vote, distance, cells, _, different in zip(*records[2:-1], strict=True):
                differs = "; ".join(compress(records.features, different))
                lines.append([str(name), str(other), spelled(label), round(vote, 4), distance, differs, *cells])
    theirs = ["its class", "its vote"] if of_classes else ["its value", "its weight"]
    columns = ["row", "neighbour", *theirs, "distance", "differs in", *map(dataset.title, finder.names)]
    title = f"{MOST_NEIGHBOURS} neighbours" + f", first {MOST_IN_SHEET:,} rows" * (len(result.values) > MOST_IN_SHEET)
    sheets = {"Sheet1": result.table, title: pd.DataFrame(lines, columns=columns)}
    given, numeric = (
        list(result.new.original.columns),
        [*dataset.numeric[:EXCEL_COLUMNS], *[dataset.label] * (not of_classes)],
    )
    measured = {*numeric, *(given[at] for at in locate(numeric, given) if at >= 0)}
    named = [result.table.columns[len(given)], theirs[0], dataset.label]
    return to_excel(sheets, measured, [] if shows_unchanged(pa.array(dataset.classes)) else named)
