"""The commands. Each reads its files, calls `workflow`, and prints."""

import sys
from collections import deque
from typing import Any

import click

from knn_core.analysis.scores import SCORES
from knn_core.analysis.settings import Grid
from knn_core.analysis.splits import Split
from knn_core.cli import printing
from knn_core.cli.launcher import launch
from knn_core.cli.options import (
    files_from,
    model_options,
    new_sheet_option,
    settings_from,
    split_option,
    table_options,
    whole_number,
)
from knn_core.project import workflow
from knn_core.support.errors import InputError
from knn_core.tables import export

_SHOWN_SETTINGS = 15


def main() -> None:
    """Run the command line. A refusal is one message and exit status 2."""
    try:
        with printing.progress_shown():
            commands(prog_name="knn-lab")
    except InputError as error:
        printing.say(f"error: {error}", err=True)
        sys.exit(2)
    except MemoryError:
        printing.say("error: There is not enough memory for this table with these settings.", err=True)
        sys.exit(2)


@click.group(
    invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.option("--port", type=click.IntRange(1, 65535), metavar="N", help="[the first free one from 8501]")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option(
    "--host",
    metavar="[ADDRESS]",
    default="127.0.0.1",
    is_flag=False,
    flag_value="0.0.0.0",
    help="Serve other machines too: on this address or, without one, on all.",
)
@click.option(
    "--name", "names", metavar="NAME", multiple=True, help="A host name that visitors use, as behind a proxy."
)
@click.version_option(package_name="knn-lab")
@click.pass_context
def commands(context: click.Context, port: int | None, no_browser: bool, host: str, names: tuple[str, ...]) -> None:
    """K-nearest-neighbours. Without a command, start the dashboard."""
    if context.invoked_subcommand is None:
        launch(host, port, not no_browser, names)


@commands.command()
@table_options
@click.option("--seed", hidden=True)
def inspect(as_json: bool, **options: Any) -> None:
    """Show how TABLE is read."""
    loaded = files_from(options).loaded
    printing.say_notes(loaded.dataset.notes)
    if as_json:
        printing.say_json(printing.inspection(loaded))
    else:
        printing.say_inspection(loaded)


@commands.command()
@table_options
@model_options
@split_option
@click.option("--max-k", type=click.IntRange(1, 10_000), default=50, metavar="N", help="The largest K to try. [50]")
@click.option("--score", type=click.Choice(list(SCORES)), default="accuracy", help="What to rank by. [accuracy]")
@click.option("--full", is_flag=True, help=f"Use every row, even beyond {workflow.TUNING_SAMPLE:,}.")
def tune(as_json: bool, folds: str, max_k: int, score: str, full: bool, **options: Any) -> None:
    """Cross-validate many settings, and list the best first.

    --k, --metric, --weights, --scale and --top-features each take a list here, such as --top-features 10,50,all.
    """
    usual = {"k": "auto", "metric": "euclidean,manhattan", "weights": "uniform,distance", "scale": "standard"}
    lists = {name: (options.pop(name) or usual.get(name, "all")).split(",") for name in (*usual, "top_features")}
    ks = [whole_number(text, "--k", "auto") for text in lists["k"]]
    tops = [whole_number(text, "--top-features", "all") for text in lists["top_features"]]
    metrics, weights, scales = (
        tuple(dict.fromkeys(map(str.strip, lists[name]))) for name in ("metric", "weights", "scale")
    )
    sizes = range(1, max_k + 1) if None in ks else [k for k in ks if k is not None]
    grid = Grid(tuple(sizes), metrics, weights, scales, tuple(dict.fromkeys(tops)), score)
    settings, split = settings_from(options), _split(folds)
    (tuning,) = deque(workflow.tune(files_from(options).loaded.dataset, settings, grid, split, full), maxlen=1)
    luck = "The best of many scores is partly luck; `knn-lab evaluate` with automatic K allows for that."
    printing.say_notes([*tuning.notes, luck])
    table = tuning.ranked(score).dropna(axis=1, how="all")
    if as_json:
        printing.say_json(printing.records(table))
    else:
        shown = table.head(_SHOWN_SETTINGS).drop(columns=["rows", *table.filter(like="_sd")])
        printing.say(shown.to_string(index=False, float_format="{:.4f}".format).replace("<NA>", " all"))
        if len(table) > len(shown):
            printing.say_notes([f"These are the best {len(shown)} of {len(table):,} settings; --json gives them all."])


@commands.command()
@table_options
@model_options
@split_option
@click.option("--test", metavar="TABLE", help="Score on this table instead of cross-validating.")
@new_sheet_option
@click.option("--report", metavar="OUT.html", help="Also write a self-contained report.")
def evaluate(as_json: bool, folds: str, test: str | None, report: str | None, **options: Any) -> None:
    """Score the classifier on rows that it has not seen."""
    settings, split, files = settings_from(options), _split(folds), files_from(options, test)
    if test is None:
        evaluation = workflow.evaluate(files.loaded.dataset, settings, split)
    else:
        evaluation = workflow.evaluate_on(*files.to_classify, settings)
    if report is not None:
        from knn_core.output.report import html_report  # Plotly is slow to import

        export.write_file(report, html_report(evaluation).encode(), _inputs(options, test))
    scores = printing.scores(evaluation)
    printing.say_notes(scores["notes"])
    if as_json:
        printing.say_json(scores)
    else:
        printing.say_scores(evaluation)


@commands.command()
@table_options
@click.argument("new", required=False)
@model_options
@new_sheet_option
@click.option(
    "--min-share", type=click.FloatRange(0, 1), default=0.0, help="Leave a row uncalled below this vote share."
)
@click.option("-o", "--output", metavar="OUT", help="A .csv or .xlsx file. [CSV on standard output]")
def classify(as_json: bool, new: str | None, min_share: float, output: str | None, **options: Any) -> None:
    """Predict the class of each row of NEW or, without NEW, of each row of TABLE whose label is blank."""
    settings = settings_from(options)
    result = workflow.classify(*files_from(options, new).to_classify, settings, min_share)
    table = result.table()
    if output is not None:
        data = export.to_excel(table) if output.lower().endswith(".xlsx") else export.to_csv(table)
        export.write_file(output, data, _inputs(options, new))
    printing.say_notes([*result.notes, *([result.evaluation.outcomes.verdict()] if result.evaluation else [])])
    if as_json:
        printing.say_json(printing.records(table))
    elif output is None:
        click.echo(export.to_csv(table), nl=False)


def _split(folds: str) -> Split:
    if folds == "holdout":
        return Split("holdout", 4)
    count = whole_number(folds, "--folds", "loo")
    return Split("loo") if count is None else Split("folds", count)


def _inputs(options: dict[str, Any], second: str | None) -> list[str]:
    return [path for path in (options["table"], options["labels"], second) if path]
