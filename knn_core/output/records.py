"""A row and its neighbours as an HTML table, and many of them as a worksheet."""

from html import escape
from itertools import compress

import pandas as pd
import pyarrow as pa

from knn_core.analysis.records import MOST_NEIGHBOURS, RecordFinder, Records
from knn_core.output.figures.style import SHAPES, colour, shape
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
.records .own { font-weight: 700; background: #8882 } .records i { font-style: normal }
.records .alike { background: #2aa19830 } .records .differs { background: #cc667738 }
.records .differs::before { content: "≠ " } .records p { margin: .3rem 0; font-size: inherit }
.records p span { padding: 0 .3rem }
</style>"""


def records_html(records: Records, classes: tuple[str, ...], subject: str) -> str:
    def row(cells: list[str], kinds: list[str], start: str) -> str:
        values = (
            f'<td class="{kind}" title="{escape(cell)}"><bdi>{escape(cell or "–")}</bdi></td>'
            for cell, kind in zip(cells, kinds, strict=True)
        )
        return f"{start}{''.join(values)}</tr>"

    titles = "".join(f'<th title="{escape(name)}"><bdi>{escape(name)}</bdi></th>' for name in records.features)
    lines = [
        f"<tr><th>Row</th><th>Class</th><th>Vote</th>{titles}</tr>",
        row(records.own, [""] * len(records.own), f'<tr class="own"><td colspan="3">{escape(subject)}</td>'),
    ]
    for name, label, vote, _, cells, alike, different in zip(*records[2:], strict=True):
        mark = f'<i style="color:{colour(label)}">{SHAPES[shape(label)]}</i> <bdi>{escape(classes[label])}</bdi>'
        kinds = ["alike" if a else "differs" if d else "" for a, d in zip(alike, different, strict=True)]
        lines.append(row(cells, kinds, f"<tr><td>{escape(str(name))}</td><td>{mark}</td><td>{percent(vote)}</td>"))
    more = f" Scroll sideways for all {len(records.features)} features." * (len(records.features) > 8)
    key = (
        '<p><span class="alike">alike</span> <span class="differs">differs</span> '
        f"These neighbours hold {percent(records.votes.sum(), 0)} of the vote.{more}</p>"
    )
    return f'<div class="records"><table>{"".join(lines)}</table></div><div class="records">{key}</div>'


def workbook(result: Classification) -> bytes:
    """The predictions, and on a second sheet each row above its neighbours."""
    finder: RecordFinder = result.records
    classes, lines = (*finder.model.dataset.classes, ""), []
    for name, values, called in zip(
        result.new.ids[:MOST_IN_SHEET], result.new.values, result.evidence.predicted, strict=False
    ):
        if (records := finder.of(values)) is not None:
            lines.append([str(name), "the row itself", classes[called], None, None, "", *records.own])
            for other, label, vote, distance, cells, _, different in zip(*records[2:], strict=True):
                differs = "; ".join(compress(records.features, different))
                lines.append([str(name), str(other), classes[label], round(vote, 4), distance, differs, *cells])
    columns = ["row", "neighbour", "its class", "its vote", "distance", "differs in", *finder.names]
    title = f"{MOST_NEIGHBOURS} neighbours" + f", first {MOST_IN_SHEET:,} rows" * (len(result.values) > MOST_IN_SHEET)
    ours = result.table.columns[len(result.new.original.columns)]
    named = [] if shows_unchanged(pa.array(classes)) else [ours, "its class", result.training.label]
    theirs = list(result.new.original.columns)
    measured = [theirs[at] for at in locate(result.training.numeric[:EXCEL_COLUMNS], theirs) if at >= 0]
    sheets = {"Sheet1": result.table, title: pd.DataFrame(lines, columns=columns)}
    return to_excel(sheets, {*measured, *finder.names} - result.training.categories.keys(), named)
