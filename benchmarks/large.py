"""Awkward tables well inside the limits, as whole processes: time against a like job, and peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.commands import PEERS
from benchmarks.timing import clouds, duration, header, row
from knn_core.tables.export import to_csv

# A child's peak memory starts at its parent's, so a small process stands between.
_WATCHER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def run(*arguments):
    """Seconds and megabytes, from the quicker of two runs if they are short."""
    runs = []
    while not runs or (len(runs) < 2 and runs[0][0] < 20):
        start, command = time.perf_counter(), [sys.executable, "-c", _WATCHER, sys.executable, *map(str, arguments)]
        peak = int(subprocess.run(command, check=True, capture_output=True).stdout)
        runs.append((time.perf_counter() - start, peak / 1024 ** (1 + (sys.platform == "darwin"))))
    return min(runs)


def mixed(rows, numbers, texts, values=190, classes=3, spelled=True):
    """Every column tells a little about the class."""
    X, y, _ = clouds(rows, numbers + texts, classes=classes, seed=7)
    table, random = pd.DataFrame(X[:, :numbers].round(3)).add_prefix("m"), np.random.default_rng(7)
    for column in range(texts):
        codes = random.permutation(values)[X[:, numbers + column].argsort().argsort() * values // rows]
        table[f"t{column}"] = np.array([f"v{code}" for code in range(values)])[codes] if spelled else codes
    return table.assign(label=np.array([f"c{label}" for label in range(classes)])[y])


def jobs(write):
    """Each job's title, its arguments, a like job's title and arguments, and the goals: a ratio, and megabytes."""

    def evaluate(table, *more):
        return "-m", "knn_core", "evaluate", write(table), *more

    def classify(table):
        return "-m", "knn_core", "classify", write(table), write(table[:3].drop(columns="label")), "--k", 5

    like = evaluate(mixed(50_000, 3, 5, spelled=False))
    yield (
        "`evaluate`, 50,000 x 3 numbers and 5 texts of 190 values",
        evaluate(mixed(50_000, 3, 5)),
        "numbers for text",
        like,
        3,
        600,
    )
    job = evaluate(mixed(100_000, 5, 5, 20))
    yield (
        "`evaluate`, 100,000 x 5 numbers and 5 texts of 20 values",
        job,
        "a forest script",
        (PEERS / "forest_script.py", job[3]),
        0.5,
        None,
    )
    yield "`classify --k 5`, 100,000 x 25 texts of 190 values (3)", classify(mixed(100_000, 0, 25)), "", None, None, 600
    yield (
        "`classify --k 5`, 500,000 x 1 number and 2 texts of 190 values (3)",
        classify(mixed(500_000, 1, 2)),
        "",
        None,
        None,
        600,
    )
    yield (
        "`evaluate --k 5`, 300,000 x 2 of 1,000 classes",
        evaluate(mixed(300_000, 2, 0, classes=1_000), "--k", 5, "--label", "label"),
        "",
        None,
        None,
        700,
    )
    like = evaluate(mixed(2_000, 10, 0))
    yield "`evaluate --folds loo`, 2,000 x 10", (*like, "--folds", "loo"), "five folds", like, 3, None
    like = evaluate(mixed(200, 20_000, 0), "--metric")
    yield (
        "`evaluate --metric mahalanobis`, 200 x 20,000",
        (*like, "mahalanobis"),
        "Euclidean",
        (*like, "euclidean"),
        4,
        None,
    )
    yield (
        "`evaluate`, 1,000,000 x 20",
        evaluate(mixed(1_000_000, 20, 0)),
        "100,000 x 20",
        evaluate(mixed(100_000, 20, 0)),
        4,
        None,
    )


def main():
    header("Job", "Time", "Peak memory", "Against", "Its time", "Ratio", "Goal: at most")
    with tempfile.TemporaryDirectory() as folder:

        def write(table):
            (path := Path(folder, f"{len(os.listdir(folder))}.csv")).write_bytes(to_csv(table))
            return path

        for title, job, against, like, most, megabytes in jobs(write):
            seconds, peak = run(*job)
            theirs = like and run(*like)[0]
            goals = [f"{most}x" + ", missed" * (seconds > most * theirs)] if like else []
            goals += [f"{megabytes} MB" + ", missed" * (peak > megabytes)] if megabytes else []
            compared = (duration(theirs), f"{seconds / theirs:.2f}x") if like else ("", "")
            row(title, duration(seconds), f"{peak:,.0f} MB", against, *compared, "; ".join(goals))
