"""Whole jobs, from an upload to a result."""

import io
import os
import re
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect

from knn_core import to_csv
from knn_core.data import samples
from tests.analysis.test_dependence import noise
from tests.helpers import ROOT, TABLES, knn_lab, nasty_table, needs_real_tables, rare
from tests.project.test_study import SHEET, htseq
from tests.serving import STREAMLIT, installed, served

IRIS = Path(samples.__file__).with_name("iris.csv")


def large_table(folder, rows):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 3))).add_prefix("f")
    (path := folder / "large.csv").write_bytes(to_csv(table.assign(label=["a", "b"] * (rows // 2))))
    return path


def upload_drop_and_sweep(tab, file):
    tab.upload(file).shows("150 rows, 4 features, 3 classes").go("Playground").drawn().press("Textbook")
    tab.shows("2 of the 4 features").drag((0.3, 0.7), (0.62, 0.37))
    X = pd.read_csv(file).filter(regex="(?i)length|width").to_numpy()
    query = [*np.median(X[:, :2], axis=0), *tab.numbers("query")]
    distances, k = np.linalg.norm((X - query) / X.std(axis=0), axis=1), int(tab.numbers("k")[0])
    assert set(tab.numbers("neighbors")) == set(np.flatnonzero(distances <= np.sort(distances)[k - 1] + 1e-9) + 1)

    best = re.search(r"Best: K = (\d+), (\w+)", tab.go("Tune").shows("Best: K").main.inner_text())
    expect(tab.page.locator(".js-plotly-plot")).to_have_count(6)
    tab.press("Use these settings").shows("In use").go("Evaluate").shows("These settings were chosen from the data")
    assert tab.go("Playground").drawn().numbers("k") == [int(best[1])]
    expect(tab.panel.locator(".strip b")).to_have_text(best[2])


def test_upload_drop_and_sweep(open_tab):
    upload_drop_and_sweep(open_tab("data"), TABLES / "Iris.csv" if TABLES.exists() else IRIS)


def test_the_data_and_the_settings_carry_across_the_pages(open_tab):
    tab = (
        open_tab().drawn().pick("Data", "Wine").pick("Distance", "Cosine").press("Settings").press("Nearer counts more")
    )
    tab.page.keyboard.press("Escape")
    for page in ("Evaluate", "Tune", "Playground", "Evaluate"):
        expect(tab.go(page).page.get_by_role("combobox", name="Data")).to_have_value("Wine")
    expect(tab.page.get_by_role("combobox", name="Distance")).to_have_value("Cosine")
    tab.press("Curves").shows("178 rows").shows("Cosine, nearer rows count more")


def test_a_second_upload_and_pasted_rows(open_tab):
    tab = open_tab("data").upload(IRIS).upload(IRIS.with_name("penguins.csv")).pick("Label", "island")
    tab.go("Classify").shows("predicting island").press("Pasted cells")
    cells = pd.read_csv(IRIS.with_name("penguins.csv")).drop(columns="island")[:2].to_csv(sep="\t", index=False)
    tab.page.get_by_role("textbox", name="Cells copied").fill(cells)
    tab.press("Use these cells").shows("Of 2 rows").shows("Row 1 is").settle()
    table = tab.page.get_by_test_id("stDataFrame")
    table.click(position={"x": 17, "y": 88}, delay=100)
    tab.shows("Row 2 is").page.reload()
    tab.shows("Of 2 rows").shows("Row 2 is")


def test_a_reload_on_any_page_keeps_the_drawn_scene(open_tab):
    tab = open_tab("?data=ten_points").drawn().press("Edit data").click_plot(0.2, 0.2).go("Tune")
    tab.page.reload()
    assert tab.shows("Best: K").go("Playground").drawn().points() == 11
    assert tab.press("Edit data").press("Present").click_plot(0.8, 0.8).points() == 11


def test_a_confusion_cell_opens_its_rows_and_a_row_opens_in_the_playground(open_tab):
    tab = open_tab("evaluate?data=iris").shows("called wrongly").settle()
    cell = tab.page.locator(".js-plotly-plot .annotation").nth(7).bounding_box()
    tab.page.mouse.click(cell["x"] + 25, cell["y"], delay=100)
    tab.shows("of virginica called versicolor").settle()
    table = tab.page.get_by_test_id("stDataFrame").bounding_box()
    tab.page.mouse.click(table["x"] + 70, table["y"] + 52, delay=100)
    expect(tab.panel).to_contain_text("Its own label is ◆virginica")
    expect(tab.panel).to_contain_text("is ■versicolor")
    tab.shows("as when it was scored")


def test_figures_and_the_report_can_be_taken_away(open_tab, tmp_path):
    tab = open_tab("evaluate?data=two_genes").shows("Right on").press("Take it away").press("SVG")
    (report := tmp_path / "report.html").write_bytes(tab.download("Report"))
    tab.press("Curves").shows("That finds").page.locator(".js-plotly-plot").first.hover()
    assert tab.download(re.compile("Download plot")).startswith(b"<svg")
    tab.page.set_content(report.read_text())
    expect(tab.page.locator(".js-plotly-plot .main-svg").first).to_be_visible()


@needs_real_tables
def test_titanic_is_classified_as_on_the_command_line(open_tab):
    train, test = TABLES / "titanic_train.csv", TABLES / "titanic_test.csv"
    tab = open_tab("classify").upload(train).upload(test, 1).shows("Of 418 rows").shows("Row 892 is")
    assert tab.download("Download CSV").decode() == knn_lab("classify", train, test).stdout
    assert len(pd.read_excel(io.BytesIO(tab.download("Excel")), engine="openpyxl")) == 418
    tab.shows("Each feature's part in the distances")


@needs_real_tables
def test_golub_from_matrix_and_sample_sheet_to_a_score(open_tab):
    tab = open_tab("data").upload(TABLES / "golub_train.csv").shows("Add a sample sheet")
    tab.upload(TABLES / "golub_labels.csv", 1).shows("38 rows, 7,129 features")
    tab.go("Evaluate").pick("Test by", "A separate file").upload(TABLES / "golub_independent.csv").shows("Right on")
    assert float(re.search(r"Right on ([\d.]+)%", tab.main.inner_text())[1]) >= 100 * 29 / 34
    tab.press("Textbook").press("Use a floor of 100 and a ceiling of 16,000, then log2").press(
        "Keep the best 50"
    ).page.get_by_role("spinbutton", name="K", exact=True).fill("3")
    tab.page.keyboard.press("Enter")
    tab.settle().shows("Right on 94.1%")
    tab.press("Features").shows("Their values in each sample")
    tab.go("Playground").drawn().shows("(PCA) of 50 features")


def test_the_records_of_a_clicked_row_are_on_the_first_screen_and_stay(open_tab):
    tab = open_tab("classify").upload(("t.csv", to_csv(rare())))
    tab.upload(("new.csv", to_csv(rare(300, 1).drop(columns="label"))), 1).shows("What to expect").shows("Row 1 is")
    expect(tab.page.locator(".records table")).to_be_in_viewport(ratio=0.95)
    grid = tab.page.get_by_test_id("stDataFrame").bounding_box()
    tab.page.mouse.click(grid["x"] + grid["width"] / 2, grid["y"] + 35 * 3.5)
    tab.shows("Row 3 is").press("Textbook").shows("Row 3 is").press('Find "yes"').shows("Finds ").shows("Row 3 is")
    tab.press("Likeliest first").shows("times what chance would").shows("Row 3 is")
    tab.go("Evaluate").press("Curves").page.get_by_role("slider", name="Call it at").press("End")
    tab.settle().press("Use this threshold").go("Classify").shows('300 are "no"')


def test_a_failed_upload_leaves_the_data_and_the_edits(open_tab):
    tab = open_tab("?data=ten_points").drawn().press("Edit data").click_plot(0.2, 0.2).go("Data")
    tab.upload(("photo.csv", b"\x89PNG\r\n\x1a\n" + bytes(200))).shows("This is not a table").shows("11 rows")
    assert tab.go("Playground").drawn().points() == 11


def test_users_text_stays_text_and_stays_with_them(open_tab, server_log):
    data, names, classes = nasty_table()
    tab = open_tab("data").upload(("<img src=x> ![x](y).csv", data)).shows("60 rows")
    steps = [
        lambda: tab,
        lambda: tab.go("Playground").drawn().press("Show the working").press("Point"),
        lambda: tab.press("Point").go("Tune"),
        lambda: tab.go("Evaluate"),
        *(
            lambda name=name: tab.press(name)
            for name in ("By class", "Curves", "Doubtful labels", "Features", "Measure it")
        ),
        lambda: tab.go("Classify").press("A form"),
    ]
    seen = ""
    for step in steps:
        body = step().page.locator("body")
        assert body.locator("img:not([src^='data:']), a[href*='invalid'], .pwned, .katex-error").count() == 0
        assert tab.page.evaluate("window.pwned") is None
        seen += body.inner_text().replace("\u2060", "")
        assert "Something went wrong" not in seen
    assert all(text in seen for text in (*names, *classes))
    assert "pwned" not in server_log.read_text()
    assert "pwned" not in open_tab("data").shows("Moons").settle().page.content()


def test_an_upload_never_touches_the_disk(open_tab, server, tmp_path):
    tab, process = open_tab("data").shows("Moons").settle(), psutil.Process(server.pid)
    tab.upload(IRIS).shows("150 rows")  # so that everything is compiled and imported
    before = getattr(process, "io_counters", lambda: None)()
    tab.upload(large_table(tmp_path, 100_000)).shows("100,000 rows")
    assert before is None or process.io_counters().write_bytes - before.write_bytes < 1e6


def test_a_lesson_gives_feedback_and_opens_in_the_playground(open_tab):
    tab = open_tab("learn?lesson=5").drawn().press("Yes, always").shows("Not quite")
    expect(tab.press("Textbook").panel).to_contain_text("is ●blue")
    tab.press("Open in the Playground").shows("Use your own file").drawn()
    assert (tab.numbers("k"), tab.numbers("query")) == ([4], [3.5, 4])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems count freed memory differently")
def test_memory_comes_back_when_a_visitor_leaves(open_tab, tmp_path):
    briefly = os.environ | {"KNN_LAB_KEEP_MINUTES": "0"}
    with served((*STREAMLIT, "--server.disconnectedSessionTTL=1", "--server.port"), env=briefly) as server:
        process = psutil.Process(server.pid)
        tab = open_tab("data", server.url).shows("Moons").upload(IRIS).shows("150 rows")
        before = process.memory_info().rss
        tab.upload(large_table(tmp_path, 700_000)).shows("700,000 rows")
        taken = process.memory_info().rss - before
        tab.page.close()
        deadline = time.monotonic() + 60
        while process.memory_info().rss - before > taken / 2:
            assert time.monotonic() < deadline
            time.sleep(0.2)


def test_a_visitor_past_the_memory_cap_is_refused_and_nobody_loses_anything(open_tab):
    table = ("survey.csv", to_csv(rare(40_000)))  # about 25 MB in use
    with served(env=os.environ | {"KNN_LAB_MEMORY_MB": "48"}) as server:
        first = open_tab("data", server.url).upload(table).shows("40,000 rows")
        second = open_tab("data", server.url).upload(table).shows("This server is short of memory").shows("Moons")
        second.upload(IRIS).shows("150 rows")
        first.page.reload()
        first.shows("40,000 rows")
        for page, text in (("Playground", "The new point is"), ("Evaluate", "Right on"), ("Data", "40,000 rows")):
            first.go(page).shows(text)
        first.press("Forget uploads").press("Forget them now").shows("Your uploads are forgotten").settle()
        second.upload(table).shows("40,000 rows").upload(IRIS).shows("150 rows").settle()
        first.upload(table).shows("40,000 rows")


def test_a_wheel_serves_the_dashboard_from_any_folder(open_tab, tmp_path):
    with served((installed(tmp_path, ROOT), "--no-browser", "--port"), cwd=tmp_path) as server:
        upload_drop_and_sweep(open_tab("data", server.url), TABLES / "Iris.csv" if TABLES.exists() else IRIS)


def test_grouping_is_said_and_one_click_overrules_it(open_tab):
    table = noise(300, each=5).assign(MRN=7000 + np.arange(300) // 5, year=2001 + np.arange(300) % 3)
    tab = open_tab("data").upload(("visits.csv", to_csv(table))).go("Evaluate")
    tab.shows('share its "MRN"').shows("Shuffled rows would claim").press("Shuffle the rows anyway")
    tab.shows("clearly beats").shows("by your choice").press("Check them again").shows("not clearly better")
    tab.press("Rows").pick("Split by", "year").page.get_by_role("textbox", name="Test on").fill("2003")
    tab.page.keyboard.press("Enter")
    tab.shows("the 100 rows with year=2003").page.reload()
    tab.shows("the 100 rows with year=2003")


def test_files_for_each_sample_then_steps_that_can_be_undone(open_tab):
    tab = open_tab("data").settle()
    files = [{"name": f"s{i}.counts.txt", "mimeType": "text/plain", "buffer": htseq(i).encode()} for i in range(6)]
    tab.page.locator("input[type=file]").first.set_input_files(files)
    tab.shows("Add a sample sheet").upload(("sheet.csv", SHEET.replace("s5,ill", "s5,odd").encode()), 1)
    tab.shows("6 rows, 30 features, 3 classes").press("Drop 1 class").shows("That leaves 5 rows in 2 classes")
    tab.press("Rows and classes")
    (field := tab.page.get_by_label("Use only rows where").last).fill("sample != s9")
    tab.press("Apply").shows_anywhere('is never "s9"')
    expect(field).to_have_value("sample != s9")
    field.fill("sample != s0")
    tab.press("Apply").escape().shows("4 rows, 30 features")
    tab.page.reload()
    tab.shows("Only rows where").settle().press("Undo").shows("5 rows, 30 features").press("Undo").shows("3 classes")


def test_the_file_to_classify_can_be_read_in_another_encoding(open_tab):
    text = "x,name,kind\n" + "".join(f"{i / 2},{'брак' if i % 2 else 'годен'},{'ab'[i % 2]}\n" for i in range(9))
    tab = open_tab("classify").settle().upload(("a.csv", text.encode())).upload(("b.csv", text.encode("cp1251")), 1)
    tab.shows("The text was read as Windows-1252").page.get_by_text("Read as text, Windows").click()
    tab.settle().pick("Encoding", "Cyrillic").shows('which gives "годен"')
    assert tab.download("Download CSV").decode("utf-8-sig").splitlines()[1].startswith("0.0,годен,a,a,")
