"""The commands. Each opens its table or saved project, asks the `Project`, and prints."""

import io
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from knn_core.analysis.scores import SCORES
from knn_core.analysis.settings import Grid
from knn_core.cli import printing
from knn_core.cli.launcher import LOOPBACK, launch
from knn_core.cli.options import (
    full_option,
    min_share_option,
    model_options,
    prediction_options,
    project_from,
    second_table_options,
    split_option,
    table_options,
    tables,
    whole_number,
)
from knn_core.output import saving
from knn_core.output.records import workbook
from knn_core.project.classification import Classification
from knn_core.project.comparison import compare
from knn_core.project.options import SECOND_TABLES, Options
from knn_core.project.project import Project
from knn_core.project.saved import check_destination
from knn_core.project.tuning import TUNING_SAMPLE
from knn_core.support import progress
from knn_core.support.errors import InputError
from knn_core.tables import export
lazy from knn_core.output.report import html_report

_SHOWN_SETTINGS = 15


def run() -> None:
    """Run the command line. A refusal is one message and exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console that lacks a letter must not end the run
        sys.stdout.reconfigure(errors="backslashreplace")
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
    default=LOOPBACK,
    is_flag=False,
    flag_value="0.0.0.0",
    help="Serve other machines too: on this address or, without one, on all.",
)
@click.option(
    "--name", "names", metavar="NAME", multiple=True, help="A host name that visitors use, as behind a proxy."
)
@click.option("--open", "opening", metavar="NAME.knnlab", help="Start on this saved project, or table.")
@click.option("--data", metavar="FOLDER", help="Offer its tables and saved projects, by name and by link.")
@click.version_option(package_name="knn-lab")
@click.pass_context
def commands(
    context: click.Context,
    port: int | None,
    no_browser: bool,
    host: str,
    names: tuple[str, ...],
    opening: str | None,
    data: str | None,
) -> None:
    """K-nearest-neighbours. Without a command, start the dashboard. A saved project can stand for any TABLE."""
    if context.invoked_subcommand is None:
        launch(host, port, not no_browser, names, opening, data)


@commands.command()
@tables
@table_options
@click.option("--seed", hidden=True, expose_value=False)
def inspect(as_json: bool, **options: Any) -> None:
    """Show how TABLE is read."""
    project = project_from(options)
    printing.say_notes(project.dataset.notes)
    if as_json:
        printing.say_json(printing.inspection(project))
    else:
        printing.say_inspection(project)


@commands.command()
@tables
@table_options
@model_options
@split_option
@click.option("--max-k", type=click.IntRange(1, 10_000), default=50, metavar="N", help="The largest K to try. [50]")
@click.option("--score", type=click.Choice(list(SCORES)), default=Grid.score, help="What to rank by. [accuracy, r2]")
@click.option("--full", is_flag=True, help=f"Use every row, even beyond {TUNING_SAMPLE:,}.")
@click.option("-o", "--output", metavar="NAME.knnlab", help="Also save a project with the best settings.")
def tune(as_json: bool, max_k: int, score: str, full: bool, output: str | None, **options: Any) -> None:
    """Cross-validate many settings, and list the best first.

    --k, --metric, --weights, --scale and --top-features each take a list here, such as --top-features 10,50,all.
    """
    if output is not None:
        check_destination(output)
    usual = {"k": "auto", "metric": "euclidean,manhattan", "weights": "uniform,distance"}
    asked = {name: options.pop(name) for name in (*usual, "scale", "top_features")}
    project = project_from(options, k="auto")
    usual |= {"scale": project.settings.scale, "top_features": str(project.settings.top_features or "all")}
    lists = {name: (text or usual[name]).split(",") for name, text in asked.items()}
    ks = [whole_number(text, "--k", "auto") for text in lists["k"]]
    tops = [whole_number(text, "--top-features", "all") for text in lists["top_features"]]
    metrics, weights, scales = (
        tuple(dict.fromkeys(map(str.strip, lists[name]))) for name in ("metric", "weights", "scale")
    )
    sizes = range(1, max_k + 1) if None in ks else [k for k in ks if k is not None]
    grid = Grid(tuple(sizes), metrics, weights, scales, tuple(dict.fromkeys(tops)), score)
    tuning = project.sweep(grid, full)
    if output is not None:
        _save(project.adopting(tuning.settings, grid), output)
    luck = "The best of many scores is partly luck; `knn-lab evaluate` with automatic K allows for that."
    printing.say_notes([*tuning.notes, luck])
    table = tuning.ranked().dropna(axis=1, how="all")
    if as_json:
        printing.say_json(printing.records(table))
    else:
        shown = table.head(_SHOWN_SETTINGS).drop(columns=["rows", *table.filter(like="_sd")])
        printing.say(shown.to_string(index=False, float_format="{:.4f}".format).replace("<NA>", " all"))
        if len(table) > len(shown):
            printing.say_notes([f"These are the best {len(shown)} of {len(table):,} settings; --json gives them all."])


@commands.command()
@tables
@table_options
@model_options
@split_option
@full_option
@click.option("--test", metavar="TABLE", help="Score on this table instead of cross-validating.")
@second_table_options
@click.option("--report", metavar="OUT.html", help="Also write a self-contained report.")
@click.option("--compare", "comparing", is_flag=True, help="Also score textbook KNN, a linear model and a forest.")
def evaluate(as_json: bool, report: str | None, comparing: bool, **options: Any) -> None:
    """Score the model on rows that it has not seen."""
    if report is not None:
        export.check_output(report, (".html", ".htm"), _inputs(options))
    project = project_from(options, **{"folds": None} if options["test"] else {})
    with progress.stage(0, 0.2 if comparing else 1):
        evaluation = project.evaluate()
    with progress.stage(0.2 if comparing else 1, 1):
        comparison = compare(project) if comparing else None
    if report is not None:
        export.write_file(report, html_report(project).encode())
    scores = printing.scores(evaluation)
    printing.say_notes(scores["notes"])
    if as_json:
        printing.say_json(scores | ({"compare": printing.records(comparison.table)} if comparison else {}))
    else:
        printing.say_scores(evaluation)
        if comparison:
            printing.say_comparison(comparison)


@commands.command()
@prediction_options
def classify(**options: Any) -> None:
    """Predict the class of each row of NEW or, without NEW, of each row of TABLE whose label is blank."""
    _predict(Project.classify, **options)


@commands.command()
@prediction_options
def predict(**options: Any) -> None:
    """Predict a number with its 90% interval, or a class, by the kind of label. Otherwise the same as classify."""
    _predict(Project.predict, **options)


def _predict(job: Callable[[Project], Classification], as_json: bool, output: str | None, **options: Any) -> None:
    if (output := None if output == "-" else output) is not None:
        export.check_output(output, (".csv", ".tsv", ".txt", ".xlsx"), _inputs(options))
    result = job(project_from(options))
    if output is not None:
        suffix = Path(output).suffix.lower()
        content = workbook(result) if suffix == ".xlsx" else export.csv_file(result.table, "\t" * (suffix == ".tsv"))
        export.write_file(output, content)
    printing.say_notes([*result.notes, *([result.evaluation.verdict] if result.evaluation else [])])
    if as_json:
        printing.say_json(printing.records(result.table))
    elif output is None:
        printing.say_csv(export.to_csv(result.table))


@commands.command()
@tables
@table_options
@model_options
@split_option
@full_option
@min_share_option
@click.option("-o", "--output", metavar="NAME.knnlab", help="The file to write. [TABLE's name, with .knnlab]")
def fit(as_json: bool, output: str | None, **options: Any) -> None:
    """Save a project with its fitted model and its score. The file contains the training rows."""
    if output is not None:
        check_destination(output)
    project = project_from(options)
    project.model()
    _save(project, output or saving.file_name(project))
    evaluation = project.score()
    printing.say_notes(evaluation.notes if evaluation else project.dataset.notes)
    if as_json:
        printing.say_json(printing.scores(evaluation) if evaluation else {"k": project.model().k})
    else:
        printing.say(saving.summary(project))


def _save(project: Project, path: str) -> None:
    project.save(path)
    printing.say_notes([f"Saved {path}. {saving.contents(project)}"])


def _inputs(options: Options) -> list[str]:
    named = (options.get(name) or () for name in ("table", "labels", "new_labels", *SECOND_TABLES))
    return [path for paths in named for path in ([paths] if isinstance(paths, str) else paths)]
