"""The options that the commands share, and the objects that they turn into."""

import csv
from collections.abc import Callable
from typing import Any

import click

from knn_core.analysis.settings import CHOICES, Settings
from knn_core.analysis.tasks import TASKS
from knn_core.project.options import SECOND_TABLES, Options
from knn_core.project.project import Project
from knn_core.support.errors import InputError
from knn_core.tables.cells.missing import EVERY_COLUMN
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


def _reading_options(prefix: str = "") -> Callable[[Any], Any]:
    def option(flags: str, text: str, **more: Any) -> Callable[[Any], Any]:
        return click.option(
            flags.replace("--", f"--{prefix}"), help="For the second table." if prefix else text, **more
        )

    return _together(
        option("--encoding", "Such as cp1250, cp1251 or cp932. [UTF-8, or else Windows-1252]", metavar="NAME"),
        option("--separator", "A character, 'tab' or 'space'. [guessed]", metavar="CHAR"),
        option("--decimal", "The decimal mark. [guessed]", type=click.Choice([".", ","])),
        option("--header", "Line of the names; 0 for none. [guessed]", type=click.IntRange(0), metavar="LINE"),
        option("--sheet", "The worksheet. [guessed]", metavar="NAME"),
        option("--genes-in-rows/--samples-in-rows", "Which way round the table is. [guessed]", default=None),
        option("--na-is-missing/--na-is-text", "What NA and None mean in a text column.", default=None),
        option("--labels", "Sample sheet for a matrix with genes in rows.", metavar="SHEET"),
    )


tables = click.argument("table", nargs=-1, required=True)  # several are a file of counts for each sample
table_options = _together(
    click.option("--label", metavar="COL", help="The column to predict. [guessed]"),
    click.option("--task", type=click.Choice(list(TASKS)), help="The kind of label. [guessed]"),
    click.option("--features", metavar="A,B", multiple=True, help="Use only these columns."),
    click.option("--ignore", metavar="A,B", multiple=True, help="Leave these columns out."),
    click.option("--keep", metavar="A,B", multiple=True, help="Put back columns that would be left out."),
    click.option(
        "--type", "types", metavar="COL=TYPE", multiple=True, help="number, category, ordered, or low,medium,high."
    ),
    click.option("--missing", metavar="[COL=]A,B", multiple=True, help="Codes that mean missing; COL= for none."),
    click.option(
        "--where", metavar="CONDITION", multiple=True, help="Use only such rows: 'age >= 18 and site != a,b'."
    ),
    click.option("--rename", metavar="A,B=NEW", multiple=True, help="Rename a class, or merge several."),
    click.option("--drop-class", metavar="A,B", multiple=True, help="Leave out the rows of these classes."),
    click.option("--group", metavar="COL", help="Rows with one value stay in one fold; '' shuffles all. [found]"),
    click.option(
        "--split-by", metavar="COL", help="Test on later values of COL, or on named ones: year=2005, 'year>=2005'."
    ),
    _reading_options(),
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
    click.option("--p", type=float, help=f"The power of --metric minkowski. [{Settings.p:g}]"),
    _one_of("--weights", "weights", "Whether nearer rows count more."),
    _one_of("--ties", "ties", "The tie rule."),
    click.option("--balance/--no-balance", default=None, help="Divide each vote by the size of its class."),
    _one_of("--scale", "scale", "Scaling of numeric columns."),
    click.option("--clip", metavar="LOW,HIGH", help="A floor and a ceiling, before any logarithm."),
    _one_of("--transform", "transform", "A logarithm, for counts."),
    click.option("--top-features", metavar="N", help="Keep the N best features, chosen inside each fold. [all]"),
    _one_of("--rank-by", "ranking", "What makes a feature best."),
    click.option("--find", metavar="CLASS", help="Look for this class, and call it from a share of the vote up."),
    click.option("--threshold", type=click.FloatRange(0, 1), metavar="SHARE", help="That share. [chosen in the folds]"),
    click.option("--seed", type=click.IntRange(0), metavar="N", help="Seed of the folds. [0]"),
)

second_table_options = _reading_options("new-")
min_share_option = click.option(
    "--min-share", type=click.FloatRange(0, 1), help="Leave a row uncalled below this vote share."
)
prediction_options = _together(
    click.argument("table"),
    click.argument("new", required=False),
    table_options,
    model_options,
    second_table_options,
    min_share_option,
    click.option("-o", "--output", metavar="OUT", help="A .csv, .tsv or .xlsx file. [CSV on standard output]"),
)
full_option = click.option("--full", is_flag=True, default=None, help="Score every held-out row of a large table.")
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
    for name in given.keys() & {"separator", "new_separator"}:
        given[name] = _SEPARATORS.get(given[name], given[name])
    given |= _pairs(given)
    if "clip" in given:
        try:
            given["clip"] = tuple(float(limit) if limit.strip() else None for limit in given["clip"].split(","))
        except ValueError:
            raise InputError(f"--clip takes two numbers, such as 100,16000, not {given['clip']!r}.") from None
    about = {name.removeprefix("new_"): given.pop(name) for name in [*given] if name.startswith("new_")}
    given |= {f"{second}_{part}": value for second in given.keys() & SECOND_TABLES for part, value in about.items()}
    return Project.open(given.pop("table"), **given)


def _pairs(given: Options) -> Options:
    """The options that are written NAME=VALUE, as dictionaries."""
    found: Options = {}
    for flag, option, example in (("types", "--type", "size=category"), ("rename", "--rename", "old=new")):
        if bad := [text for text in given.get(flag, ()) if not all(text.strip("=").partition("="))]:
            raise InputError(f"{option} is written like {example}, not {bad[0]!r}.")
    for columns, _, kind in (text.partition("=") for text in given.pop("types", ())):
        levels = _split(kind)
        found.setdefault("types", {}).update(dict.fromkeys(_split(columns), levels[0] if len(levels) == 1 else levels))
    for text in given.pop("missing", ()):
        column, _, codes = text.partition("=") if "=" in text else (EVERY_COLUMN, "", text)
        found.setdefault("missing", {}).setdefault(column, []).extend(_split(codes))
    for old, _, new in (text.rpartition("=") for text in given.pop("rename", ())):
        found.setdefault("classes", {}).update(dict.fromkeys(_split(old), new))
    for text in given.pop("drop_class", ()):
        found.setdefault("classes", {}).update(dict.fromkeys(_split(text), ""))
    return found


def _split(text: str) -> list[str]:
    """A list with commas; a name that holds a comma goes in double quotes."""
    return [name for name in next(csv.reader([text], skipinitialspace=True), []) if name.strip()]
