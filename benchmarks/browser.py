"""In Chromium: from the user's event to the frame that shows its result. Medians, timed inside the page."""

import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import sync_playwright

from benchmarks.commands import PEERS, timed, write_genes
from benchmarks.timing import duration, header, race, race_header, row
from tests.browser.driver import Tab
from tests.serving import launch_chromium, served

PLAIN = (sys.executable, "-m", "streamlit", "run", PEERS / "plain_app.py", "--server.address=127.0.0.1")
PLAIN += ("--server.headless=true", "--browser.gatherUsageStats=false", "--server.port")
WATCH = """([event, selector, attribute]) => {
    const read = () => document.querySelector(selector)?.getAttribute(attribute), before = read();
    window.timed = new Promise((done) => addEventListener(event, ({timeStamp}) => {
        const waiting = () => [before, undefined].includes(read());
        const check = () => (waiting() ? requestAnimationFrame(check) : done(performance.now() - timeStamp));
        requestAnimationFrame(check);
    }, {once: true, capture: true}));
}"""
PLOT = "[data-testid=knn-plot]"


def response(tab, act, *watched, turns=15):
    times = []
    for turn in range(turns):
        tab.settle().page.evaluate(WATCH, watched)
        act(turn)
        times.append(tab.page.evaluate("window.timed") / 1000)
    return median(times)


def changing_k(tab, selector=PLOT, attribute="data-k"):
    slider = tab.page.get_by_role("slider").first
    return response(tab, lambda _: slider.press("ArrowRight"), "keydown", selector, attribute)


def moving(tab):
    return response(
        tab, lambda turn: tab.page.mouse.click(*tab.at(0.3 + turn / 40, 0.5)), "pointerdown", PLOT, "data-query"
    )


def lessons(tab):
    onward = tab.drawn().page.get_by_role("button", name="Next: ")
    while onward.count():
        start = time.perf_counter()
        onward.click()
        tab.settle()
        yield time.perf_counter() - start - 0.3  # which `settle` waits


def launch(browser, cache):
    """Seconds from the command to the navigation bar, and to the first plot."""
    start = time.perf_counter()
    with served(env=os.environ | {"NUMBA_CACHE_DIR": cache}) as server:
        tab = Tab(browser, server.url)
        tab.page.wait_for_function("document.querySelector('header a')")
        page = time.perf_counter() - start
        tab.page.wait_for_function(f"document.querySelector('{PLOT}[data-k]')")
        times = page, time.perf_counter() - start
        tab.page.close()
    return times


def genes(browser, url, folder):
    matrix, sheet = write_genes(Path(folder))
    tab, start = Tab(browser, url, "data").settle(), time.perf_counter()
    tab.page.locator("input[type=file]").set_input_files(matrix)
    tab.wait_for("Add a sample sheet").page.locator("input[type=file]").nth(1).set_input_files(sheet)
    tab.wait_for("60,000 features").page.locator("header").get_by_role("link", name="Evaluate").click()
    tab.wait_for("Right on")
    ours = time.perf_counter() - start
    tab.page.close()
    peer = {"pandas + scikit-learn, from disk": timed(PEERS / "genes_script.py", matrix, sheet)[0]}
    race("Upload 500 samples x 60,000 genes and a sheet, to the automatic model's score", ours, peer, 2)


def main():
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = launch_chromium(playwright)
        with served(PLAIN, cwd=folder) as plain:
            tab = Tab(browser, plain.url).shows("K = 7")
            peer = {"a plain Streamlit app": changing_k(tab, ".gtitle", "data-unformatted")}
            tab.page.close()
        with served() as server:
            tab = Tab(browser, server.url, "?n=500").drawn()
            race_header()
            race("Change K, to the new map, 500 points", changing_k(tab), peer, 3)
            race("Move the point, to the new lines and votes", moving(tab), peer, 8)
            genes(browser, server.url, folder)
            print()
            header("In the Playground", "Change K", "Move the point")
            for title, link in {
                "100,000 points": "?n=100000",
                "Khan, 83 x 2,308": "?data=khan&k=5",
                "Digits, as pictures": "?data=digits&k=5",
                "Wine, automatic": "?v=2&data=wine",
                "Wine, textbook": "?data=wine",
            }.items():
                tab.page.goto(f"{server.url}/{link}")
                row(title, duration(changing_k(tab.drawn())), duration(moving(tab)))
            print()
            header("From one lesson to the next", "Median", "Slowest")
            tab.page.goto(f"{server.url}/learn")
            times = list(lessons(tab))
            row("Until the page is at rest", duration(median(times)), duration(max(times)))
            tab.page.close()
        print()
        header("From the command, in a new browser profile", "The page", "The plot")
        for title in ("First launch", "Second launch"):
            row(title, *map(duration, launch(browser, folder)))
