"""Every feature through every interface, with its defaults, on a table of numbers, categories and gaps."""

import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks.commands import timed
from benchmarks.timing import best_time, clouds, duration, header, row
from knn_core import Project
from knn_core.analysis.settings import Grid
from knn_core.support.memo import Memo
from knn_core.tables.export import to_csv
from tests.browser.driver import Tab
from tests.serving import launch_chromium, served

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


def read(path):
    return Project.open(path)


def afresh(project, job, *arguments):
    return job(replace(project, dataset=replace(project.dataset), memo=Memo()), *arguments)


def in_browser(tab, train, new, saved):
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
        "Classify a tenth as many": tab.go("Classify")
        and until(lambda: uploads.nth(1).set_input_files(new), "rows, with K"),
        "Save": until(tab.page.get_by_role("button", name="Save project").click, "It contains"),
        "Open, and classify": tab.escape() and until(lambda: uploads.first.set_input_files(saved), "Opened"),
    }


def main():
    header("Feature", "Rows", "Python", "Command line", "Browser")
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as name, served() as server:
        browser = launch_chromium(playwright)
        for rows in (300, 60_000):
            train, new = write_tables(Path(name), rows)
            project, saved = read(train), train.with_suffix(".knnlab")
            project.save(saved)
            jobs = {
                "Read": (partial(read, train), "inspect", train),
                "Tune": (partial(afresh, project, Project.sweep, GRID), "tune", train),
                "Evaluate, nested": (partial(afresh, project, Project.evaluate), "evaluate", train),
                "Classify a tenth as many": (partial(afresh, project, Project.classify, new), "classify", train, new),
                "Save": (partial(afresh, project, Project.to_bytes), "fit", train, "-o", saved),
                "Open, and classify": (lambda s=saved, n=new: read(s).classify(n), "classify", saved, new),
            }
            tab = Tab(browser, server.url, "data").shows("Moons")
            pages = in_browser(tab, train, new, saved)
            tab.page.close()
            for title, seconds in pages.items():
                job, *command = jobs.get(title, [None])
                times = (
                    [duration(best_time(job)[0]), duration(timed("-m", "knn_core", *command)[0])] if job else ["", ""]
                )
                row(title, f"{rows:,}", *times, duration(seconds))
        for rows in (100_000, 1_000_000):
            row("Read", f"{rows:,}", duration(best_time(partial(read, write_tables(Path(name), rows)[0]))[0]), "", "")
