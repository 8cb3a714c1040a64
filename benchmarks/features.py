"""Every feature through every interface, with its defaults, on a table of numbers, categories and gaps."""

import tempfile
import time
import zipfile
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks.commands import timed
from benchmarks.timing import best_time, clouds, duration, header, row
from knn_core import Project
from knn_core.analysis.diagnosis import importance, suspects
from knn_core.analysis.settings import Grid
from knn_core.output.records import workbook
from knn_core.output.report import html_report
from knn_core.project.comparison import compare
from knn_core.support.memo import Memo
from knn_core.tables.export import to_csv
from tests.browser.driver import Tab
from tests.serving import launch_chromium, served

SIZES = (5_000, 50_000)
GRID = Grid(metrics=("euclidean", "manhattan"), weights=("uniform", "distance"))


def write_tables(folder, rows):
    X, y, _ = clouds(rows, 9, seed=5)
    X[np.random.default_rng(5).random(X.shape) < 0.01] = np.nan
    table = pd.DataFrame(np.exp(X[:, :7]).round(3)).add_prefix("m")
    for column in (7, 8):
        table[f"t{column}"] = np.array(["low", "mid", "high"])[np.digitize(X[:, column], [-0.5, 0.5])]
    (train := folder / f"train{rows}.csv").write_bytes(to_csv(table.assign(label=np.array(["a", "b", "c"])[y])))
    (new := folder / f"new{rows}.csv").write_bytes(to_csv(table[::10].assign(m0=table["m0"] + 0.1)))
    return train, new


def afresh(project, job, *arguments):
    return job(replace(project, dataset=replace(project.dataset), memo=Memo()), *arguments)


def write_variants(train):
    """The same rows in other formats, with subjects and years, and with a number to predict."""
    table = pd.read_csv(train)
    rows, random = np.arange(len(table)), np.random.default_rng(6)
    paths = {
        name: train.with_name(f"{train.stem}_{name}") for name in ("x.xlsx", "p.parquet", "j.json", "v.csv", "n.csv")
    }
    table.to_excel(paths["x.xlsx"], index=False, engine="xlsxwriter")
    table.to_parquet(paths["p.parquet"])
    table.to_json(paths["j.json"], orient="records")
    table.assign(patient=[f"p{row // 4}" for row in rows], year=2000 + rows % 10).to_csv(paths["v.csv"], index=False)
    price = (np.log(table["m0"].fillna(1)) + (table["t7"] == "low") + random.normal(size=len(rows))).round(3)
    table.drop(columns="label").assign(price=price).to_csv(paths["n.csv"], index=False)
    return paths.values()


def write_counts(folder, genes, samples=60):
    """The same counts as one matrix and as a zip with a file for each sample, and their sample sheet."""
    counts = pd.DataFrame(np.random.default_rng(7).negative_binomial(1, 0.002, (genes, samples))).add_prefix("s")
    counts = counts.rename(index="GENE{}".format)
    matrix, archive, sheet = (folder / f"counts{genes}{end}" for end in (".csv", ".zip", "_sheet.csv"))
    counts.to_csv(matrix, index_label="gene")
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as files:
        for sample, column in counts.items():
            files.writestr(f"{sample}.counts.txt", column.to_csv(sep="\t", header=False))
    pd.DataFrame({"sample": counts.columns, "tissue": ["tumour", "normal"] * (samples // 2)}).to_csv(sheet, index=False)
    return matrix, archive, sheet


def jobs_for(train, new):
    """For each feature, a call in Python and a command."""
    (project := Project.open(train)).save(saved := train.with_suffix(".knnlab"))
    sheet, parquet, records, visits, prices = write_variants(train)

    matrix, archive, samples = write_counts(train.parent, len(project.dataset))

    def on(project, job, *arguments):
        return partial(afresh, project, job, *arguments)

    def scored(path, **options):
        flags = [part for name, value in options.items() for part in (f"--{name.replace('_', '-')}", value)]
        return on(Project.open(path, **options), Project.evaluate), "evaluate", path, *flags

    return {
        "Read": (partial(Project.open, train), "inspect", train),
        "Read Excel": (partial(Project.open, sheet), "inspect", sheet),
        "Read Parquet": (partial(Project.open, parquet), "inspect", parquet),
        "Read JSON": (partial(Project.open, records), "inspect", records),
        "Read a matrix of genes": (
            partial(Project.open, matrix, labels=samples),
            "inspect",
            matrix,
            "--labels",
            samples,
        ),
        "The same, in a file for each sample": (
            partial(Project.open, archive, labels=samples),
            "inspect",
            archive,
            "--labels",
            samples,
        ),
        "Evaluate the genes": scored(matrix, labels=samples, transform="log-cpm"),
        "Open the Playground": (),
        "Tune": (on(project, Project.sweep, GRID), "tune", train),
        "Evaluate, nested": scored(train),
        "Leave one out": scored(train, folds="loo"),
        "Evaluate by subject": scored(visits, group="patient"),
        "Evaluate in time": scored(visits, split_by="year"),
        "Evaluate some rows": scored(train, where="m0 > 1"),
        "Leave one subject out": scored(visits, group="patient", folds="loo"),
        "Find a class": scored(train, find="c"),
        "Doubtful labels": (on(project, lambda own: suspects(own.usable(), own.settings)),),
        "Which features count": (on(project, lambda own: importance(own.usable(), own.settings)),),
        "Compare models": (on(project, compare), "evaluate", train, "--compare"),
        "Report": (on(project, html_report), "evaluate", train, "--report", train.with_suffix(".html")),
        "Classify a tenth as many": (on(project, Project.classify, new), "classify", train, new),
        "The same, to Excel": (
            on(project, lambda own: workbook(own.classify(new))),
            "classify",
            train,
            new,
            "-o",
            new.with_suffix(".xlsx"),
        ),
        "Save": (on(project, Project.to_bytes), "fit", train, "-o", saved),
        "Open, and classify": (lambda: Project.open(saved).classify(new), "classify", saved, new),
        "Evaluate a number": scored(prices),
        "Predict a tenth as many": (on(Project.open(prices), Project.predict, new), "predict", prices, new),
    }, (saved, sheet, prices)


def in_browser(tab, train, new, saved, sheet, prices):
    def until(act, text):
        tab.settle()
        start = time.perf_counter()
        act()
        tab.wait_for(text)
        return time.perf_counter() - start

    def go(page):
        return tab.page.locator("header").get_by_role("link", name=page).click

    uploads = tab.page.locator("input[type=file]")
    return {
        "Read": until(lambda: uploads.first.set_input_files(train), "9 features"),
        "Open the Playground": until(go("Playground"), "The new point is"),
        "Tune": until(go("Tune"), "Best: K"),
        "Evaluate, nested": until(go("Evaluate"), "Right on"),
        "Leave one out": until(lambda: tab.pick("Test by", "Leave one out"), "leave-one-out"),
        "Classify a tenth as many": tab.pick("Test by", "Cross-validation").go("Classify")
        and until(lambda: uploads.nth(1).set_input_files(new), "rows, with K"),
        "Save": until(tab.page.get_by_role("button", name="Save project").click, "It contains"),
        "Open, and classify": tab.escape() and until(lambda: uploads.first.set_input_files(saved), "Opened"),
        "Predict a tenth as many": until(lambda: uploads.first.set_input_files(prices), "the predicted"),
        "Evaluate a number": until(go("Evaluate"), "R²"),
        "Read Excel": tab.go("Data") and until(lambda: uploads.first.set_input_files(sheet), "3 classes"),
    }


def main():
    cells = defaultdict(list)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as name, served() as server:
        browser = launch_chromium(playwright)
        for rows in SIZES:
            train, new = write_tables(Path(name), rows)
            jobs, files = jobs_for(train, new)
            tab = Tab(browser, server.url, "data").shows("Moons")
            pages = in_browser(tab, train, new, *files)
            tab.page.close()
            for title, job in jobs.items():
                times = [
                    job and best_time(job[0], 0.5)[0],
                    job[1:] and timed("-m", "knn_core", *job[1:], budget=0.3)[0],
                ]
                cells[title] += [duration(each) if each else "" for each in (*times, pages.get(title))]
    header("Feature", *(f"{way}, {rows:,} rows" for rows in SIZES for way in ("Python", "Command", "Browser")))
    for title, times in cells.items():
        row(title, *times)
