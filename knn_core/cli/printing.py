"""What the commands print: results on standard output, notes and progress on standard error."""

import json
import os
import re
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click
import pandas as pd

from knn_core.analysis.outcomes import Outcomes
from knn_core.analysis.residuals import Residuals
from knn_core.analysis.scores import shown_scores
from knn_core.data.dataset import NUMBERS
from knn_core.output import saving
from knn_core.project.comparison import Comparison
from knn_core.project.evaluation import Evaluation
from knn_core.project.project import Project
from knn_core.support import progress
from knn_core.support.errors import InputError
from knn_core.support.wording import listed, number

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # a file's text must not steer the terminal
_MOST_CLASSES = 20  # in a printed confusion matrix


def say(text: str, err: bool = False) -> None:
    _write(_CONTROL.sub("\ufffd", text) + "\n", err)


def say_csv(data: bytes) -> None:
    """A file or a pipe gets the cells as they are."""
    if sys.stdout.isatty():
        say(data.decode().replace("\r\n", "\n").removesuffix("\n"))
    else:
        _write(data)


def _write(output: str | bytes, err: bool = False) -> None:
    try:
        click.echo(output, nl=False, err=err)
    except BrokenPipeError:
        raise  # the reader has seen enough, and click ends quietly
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2 if err else 1)  # or Python would try again as it exits
        raise InputError(f"The output cannot be written: {error.strerror}.") from None


def say_notes(notes: Iterable[object]) -> None:
    for note in dict.fromkeys(map(str, notes)):
        say(f"note: {note}", err=True)


def say_json(value: Any) -> None:
    say(json.dumps(value, indent=2))


def records(table: pd.DataFrame) -> Any:
    return json.loads(table.to_json(orient="records", double_precision=15))


@contextmanager
def progress_shown() -> Iterator[None]:
    """A percentage on standard error, once the work has taken a second or two."""
    terminal, shown = sys.stderr.isatty(), False
    due = time.monotonic() + (1 if terminal else 5)

    def show(share: float) -> None:
        nonlocal due, shown
        if time.monotonic() >= due:
            due, shown = time.monotonic() + (0.2 if terminal else 5), True
            click.echo(f"\rworking: {share:.0%}" if terminal else f"working: {share:.0%}", err=True, nl=not terminal)

    try:
        with progress.listening(show):
            yield
    finally:
        if shown and terminal:
            click.echo("\r" + " " * 14 + "\r", err=True, nl=False)


def inspection(project: Project) -> dict[str, Any]:
    dataset, files = project.dataset, project.files
    return {
        "rows": len(dataset),
        "label": dataset.label,
        "task": dataset.task,
        "classes": dict(zip(dataset.classes, dataset.class_sizes.tolist(), strict=True))
        if dataset.targets is None
        else {},
        "numeric": list(dataset.numeric),
        "categorical": list(dataset.categories),
        "ordered": {name: list(levels) for name, levels in dataset.spellings.items() if name not in dataset.categories},
        "ignored": files.loaded.ignored if files else {},
        "group": dataset.group,
        "split_by": dataset.split_by,
        "notes": list(map(str, dataset.notes)),
        **({"k": fitted.k, "score": fitted.score} if (fitted := project.fitted) else {}),
    }


def say_inspection(project: Project) -> None:
    facts, files = inspection(project), project.files
    lines = {
        "Read as": files and files.loaded.table.describe(),
        "Rows": f"{facts['rows']:,}",
        "Label": facts["label"] + (" (guessed)" if files and not files.choices.label else ""),
        "Numbers": facts["task"] == NUMBERS
        and f"{number(project.dataset.truth.min())} to {number(project.dataset.truth.max())}",
        "Classes": listed([f"{name} ({size:,})" for name, size in facts["classes"].items()], 30),
        "Numeric": listed(facts["numeric"], 30),
        "Categorical": listed(facts["categorical"], 30),
        "Ordered": listed([f"{name} ({' < '.join(levels)})" for name, levels in facts["ordered"].items()], 30),
        "Group": facts["group"],
        "Split by": facts["split_by"],
        "Left out": listed([f"{name} ({why})" for name, why in facts["ignored"].items()], 30),
        "Saved": project.fitted and saving.summary(project),
    }
    for title, text in lines.items():
        if text:
            say(f"{title:<12} {text}")


def scores(evaluation: Evaluation) -> dict[str, Any]:
    outcomes = evaluation.outcomes
    return {
        **outcomes.scores,
        **({"guessing": outcomes.guessing} if isinstance(outcomes, Residuals) else _about_classes(outcomes)),
        "verdict": evaluation.verdict,
        "interval": outcomes.interval,
        "baseline": outcomes.baseline,
        "k": evaluation.settings.k,
        "nested": bool(evaluation.nesting),
        "method": evaluation.method,
        "rows": len(outcomes.truth),
        "notes": [*map(str, evaluation.notes), *filter(None, [evaluation.nesting])],
    }


def _about_classes(outcomes: Outcomes) -> dict[str, Any]:
    tables = {"confusion": outcomes.confusion.tolist(), "by_class": records(outcomes.by_class())}
    return {"brier": outcomes.brier, "classes": outcomes.classes, **tables}


def say_scores(evaluation: Evaluation) -> None:
    outcomes = evaluation.outcomes
    say(f"{evaluation.verdict}\n\nMethod:   {evaluation.method}\nSettings: {evaluation.settings.describe()}\n")
    if isinstance(outcomes, Residuals):
        both = {"KNN": shown_scores(outcomes.scores), "always the mean": shown_scores(outcomes.guessing)}
        say(pd.DataFrame(both).to_string())
        return
    for title, text in shown_scores(outcomes.scores).items():
        say(f"{title:<18} {text}")
    say("\n" + outcomes.by_class().to_string(index=False, float_format="{:.3f}".format))
    if len(outcomes.classes) <= _MOST_CLASSES:
        say("\n" + outcomes.confusion_table().to_string(index=False))


def say_comparison(comparison: Comparison) -> None:
    say(f"\n{comparison.verdict}\nFrom {comparison.method}.\n")
    say(comparison.table.to_string(index=False, float_format="{:.3f}".format))
