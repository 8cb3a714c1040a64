"""The options that the commands share, and the objects that they turn into."""

import csv
from collections.abc import Callable
from typing import Any

import click

from knn_core.analysis.settings import CHOICES, Settings
from knn_core.project.options import SECOND_TABLES, Options
from knn_core.project.project import Project
from knn_core.support.errors import InputError
from knn_core.tables.table import SEPARATORS

_SEPARATORS = {word: mark for mark, word in SEPARATORS.items()} | {"\\t": "\t"}


def _together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _one_of(flag: str, setting: str, help: str) -> Callable[[Any], Any]:
    return click.option(
        flag, setting, metavar="|".join(CHOICES[setting]), help=f"{help} [{getattr(Settings, setting)}]"
    )


table_options = _together(
    click.argument("table"),
    click.option("--label", metavar="COL", help="The class column. [guessed]"),
    click.option("--labels", metavar="SHEET", help="Sample sheet for a matrix with genes in rows."),
    click.option("--features", metavar="A,B", multiple=True, help="Use only these columns."),
    click.option("--ignore", metavar="A,B", multiple=True, help="Leave these columns out."),
    click.option("--keep", metavar="A,B", multiple=True, help="Put back columns that would be left out."),
    click.option("--group", metavar="COL", help="Rows with one value stay in one fold; '' shuffles all. [found]"),
    click.option(
        "--split-by", metavar="COL", help="Test on later values of COL, or on named ones: year=2005, 'year>=2005'."
    ),
    click.option("--separator", metavar="CHAR", help="A character, 'tab' or 'space'. [guessed]"),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark. [guessed]"),
    click.option("--header", type=click.IntRange(0), metavar="LINE", help="Line of the names; 0 for none. [guessed]"),
    click.option("--sheet", metavar="NAME", help="The worksheet. [guessed]"),
    click.option("--genes-in-rows/--samples-in-rows", default=None, help="Which way round the table is. [guessed]"),
    click.option("--na-is-missing/--na-is-text", default=None, help="What NA and None mean in a text column."),
    click.option("--json", "as_json", is_flag=True, help="Print JSON."),
)

model_options = _together(
    click.option(
        "--k",
        metavar="N|auto",
        help="How many neighbours vote. This, --metric, --weights, --scale or --top-features makes it textbook KNN, "
        "not the automatic model. [auto]",
    ),
    click.option("--metric", metavar="NAME", help=f"{', '.join(CHOICES['metric'])}. [euclidean]"),
    click.option("--p", type=float, help=f"Minkowski's power. [{Settings.p:g}]"),
    _one_of("--weights", "weights", "Whether nearer rows count more."),
    _one_of("--ties", "ties", "The tie rule."),
    click.option("--balance/--no-balance", default=None, help="Divide each vote by the size of its class."),
    _one_of("--scale", "scale", "Scaling of numeric columns."),
    _one_of("--transform", "transform", "A logarithm, for counts."),
    click.option("--top-features", metavar="N", help="Keep the N best features, chosen inside each fold. [all]"),
    _one_of("--rank-by", "ranking", "What makes a feature best."),
    click.option("--find", metavar="CLASS", help="Look for this class, and call it from a share of the vote up."),
    click.option("--threshold", type=click.FloatRange(0, 1), metavar="SHARE", help="That share. [chosen in the folds]"),
    click.option("--seed", type=click.IntRange(0), metavar="N", help="Seed of the folds. [0]"),
)

second_table_options = _together(
    click.option("--new-sheet", metavar="NAME", help="The worksheet of the second table. [guessed]"),
    click.option("--new-labels", metavar="SHEET", help="The second table's own sample sheet."),
)
min_share_option = click.option(
    "--min-share", type=click.FloatRange(0, 1), help="Leave a row uncalled below this vote share."
)
split_option = click.option("--folds", metavar="N|loo|holdout", help="How rows are held out. [5]")


def whole_number(text: str, flag: str, instead: str) -> int | None:
    """None stands for the word `instead`."""
    if text.strip().lower() == instead:
        return None
    if not text.strip().isdecimal():
        raise InputError(f"{flag} must be a whole number from 1 up, or {instead}, not {text!r}.")
    return int(text)


def project_from(options: Options, **more: Any) -> Project:
    """Only the options that were given count, so that a saved project keeps the rest of its own."""
    given = {name: value for name, value in (options | more).items() if value not in (None, ())}
    for name, word in (("k", "auto"), ("top_features", "all"), ("folds", "loo")):
        if name in given and (name, given[name]) != ("folds", "holdout"):
            count = whole_number(given[name], "--" + name.replace("_", "-"), word)
            given[name] = word if count is None else count
    for name in given.keys() & {"features", "ignore", "keep"}:
        given[name] = tuple(column for text in given[name] for column in _split(text))
    if "separator" in given:
        given["separator"] = _SEPARATORS.get(given["separator"], given["separator"])
    about = {part: given.pop(f"new_{part}") for part in ("sheet", "labels") if f"new_{part}" in given}
    given |= {f"{second}_{part}": value for second in given.keys() & SECOND_TABLES for part, value in about.items()}
    return Project.open(given.pop("table"), **given)


def _split(text: str) -> list[str]:
    """A list with commas; a name that holds a comma goes in double quotes."""
    return [name for name in next(csv.reader([text], skipinitialspace=True), []) if name.strip()]
