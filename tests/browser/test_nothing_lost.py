"""Looking, reloading, going back, losing the connection and restarting the server lose nothing."""

import io
import json
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from knn_core import Project, to_csv
from tests.browser.relay import relayed
from tests.browser.test_journeys import IRIS
from tests.helpers import knn_lab
from tests.serving import KNN_LAB, STREAMLIT, served

PENGUINS = IRIS.with_name("penguins.csv")


def saved(tab):
    data = tab.press("Save project").shows_anywhere("contains the training rows").download(re.compile(r"\.knnlab"))
    tab.page.get_by_role("dialog").get_by_role("button", name="Close").click()
    expect(tab.settle().page.get_by_role("dialog")).to_have_count(0)
    return data


def choices(tab):
    manifest = json.loads(zipfile.ZipFile(io.BytesIO(saved(tab))).read("project.json"))
    return manifest["options"], manifest["view"]


def test_looking_at_any_control_on_any_page_changes_nothing(open_tab):
    counts = pd.DataFrame(np.random.default_rng(0).lognormal(4, 2, (30, 300)).round()).add_prefix("g")
    table = to_csv(counts.assign(label=["ill", "well"] * 15))
    tab = open_tab("data").upload(("counts.csv", table)).go("Evaluate").press("Textbook").press("Use log2(x + 1)")
    tab.press("Settings").escape().press("Keep the best 50").go("Classify").upload(("new.csv", table), 1)
    before, looked = choices(tab), 0
    assert (before[0]["transform"], before[0]["top_features"]) == ("log2", 50)

    def run_again():
        tab.press("Open").escape()

    for page in ("Playground", "Data", "Tune", "Evaluate", "Classify", "Learn"):
        tab.go(page)
        run_again()
        text = tab.main.inner_text()
        for control in (
            tab.main.locator("[data-testid=stPopoverButton], summary, [role=combobox], [role=tab]")
            .filter(visible=True)
            .all()
        ):
            role, looked = control.get_attribute("role"), looked + 1
            control.click()
            for field in tab.settle().page.locator("[data-testid=stPopoverBody] input[type=text]").all()[-1:]:
                field.focus()
                field.press("Escape")
            if role == "tab":
                tab.page.get_by_role("tab").first.click()
            tab.escape()
        for opened in tab.main.locator("[data-testid=stExpander] summary").all():
            opened.click()
        run_again()
        assert tab.main.inner_text() == text, page
    assert looked > 25 and choices(tab) == before


def test_a_tuned_score_stays_honest_when_shared_and_when_auto_is_turned_off(open_tab):
    tab = open_tab("tune?data=expression&n=60&informative=0&seed=1").shows("Best: K").press("Use these settings")
    tab.go("Evaluate").shows("Right on 51.7%")
    shared = open_tab(tab.page.url.removeprefix(f"{tab.base}/")).shows("Right on 51.7%")
    shared.go("Tune").shows("In use").go("Evaluate").press("Auto").shows("K was chosen from the data")
    verdict = shared.page.locator(".st-key-lead").inner_text()
    shared.press("Auto").shows("These settings were chosen from the data").shows(verdict)


def test_a_reload_and_back_restore_the_tab_and_no_other_tab_sees_it(open_tab):
    tab = open_tab("data").upload(PENGUINS).pick("Label", "island").go("Evaluate").press("By class").shows("Biscoe")
    tab.page.reload()
    tab.shows("Precision: of the rows").shows("Biscoe").settle()
    address = tab.page.url
    tab.page.goto("about:blank")
    tab.page.go_back()
    tab.shows("Biscoe").page.goto(f"{tab.base}/evaluate?data=iris")
    tab.shows("150 rows").page.go_back()
    tab.shows("Biscoe")
    assert address == f"{tab.base}/evaluate?data=upload"
    open_tab("evaluate?data=upload").shows("Upload it again").shows("30 rows")
    (beside := tab.page.context.new_page()).goto(address)
    expect(beside.get_by_test_id("stMain")).to_contain_text("Upload it again")

    with tab.page.context.expect_page() as opened:  # as duplicating the tab does, this copies its storage
        tab.page.evaluate("open(location.href)")
    expect(twin := opened.value.get_by_test_id("stMain")).to_contain_text("Biscoe")
    tab.press("Forget uploads").press("Forget them now").shows("Your uploads are forgotten").shows("30 rows")
    opened.value.reload()
    expect(twin).to_contain_text("30 rows")


@pytest.mark.parametrize("last_used", ["the plot", "a slider"])
def test_a_dropped_connection_shows_no_stale_answer_and_loses_nothing(open_tab, last_used):
    with served((*STREAMLIT, "--server.disconnectedSessionTTL=1", "--server.port")) as server, relayed(server) as line:
        tab = open_tab("data", line.url).upload(IRIS).go("Playground").drawn().pick("Data", "Empty canvas")
        painted = tab.press("Brush").drag((0.2, 0.3), (0.7, 0.6)).press("★ New point").points()
        if last_used == "a slider":
            tab.page.get_by_role("slider").press("ArrowRight")
            expect(tab.plot).to_have_attribute("data-k", "4")
        before = tab.settle().numbers("query")
        line.stall()
        tab.page.mouse.click(*tab.at(0.3, 0.4))
        tab.shows("Waiting for an answer")
        line.cut()
        tab.shows("Not connected")
        expect(tab.panel).to_be_hidden()
        expect(tab.plot.locator(".line").first).to_be_hidden()
        tab.page.wait_for_timeout(2000)
        line.mend()
        expect(tab.panel).to_be_visible()
        expect(tab.plot).not_to_have_attribute("data-query", ",".join(f"{value:g}" for value in before))
        assert tab.drawn().points() == painted > 8
        neighbours = tab.numbers("neighbors")
        assert tab.click_plot(0.7, 0.6).numbers("neighbors") != neighbours
        tab.pick("Data", "Yours").shows("2 of the 4 features")


def test_a_drawn_scene_comes_back_after_the_server_restarts(open_tab):
    with served() as first, relayed(first) as line:
        tab = open_tab("?data=canvas", line.url).drawn().press("Brush").drag((0.2, 0.3), (0.7, 0.6))
        expect(tab.page).to_have_url(re.compile("packed="))
        painted, address = tab.points(), tab.page.url
        line.cut()
        with served() as second:
            tab.shows("Not connected")
            line.mend(second)
            expect(tab.panel).to_be_visible()
            assert (tab.drawn().points(), tab.page.url) == (painted, address)


def test_a_project_is_saved_on_any_page_and_opens_anywhere(open_tab, tmp_path):
    tab = open_tab("data").upload(PENGUINS).go("Tune").press("Use these settings").go("Classify").upload(PENGUINS, 1)
    predictions = tab.shows("Of 344 rows").download("Download CSV")
    (path := tmp_path / "study.knnlab").write_bytes(saved(tab.go("Learn")))
    assert knn_lab("classify", path).stdout.encode() == predictions
    other = open_tab("evaluate").shows("Right on").press("Open").upload(("cut.knnlab", path.read_bytes()[:900]))
    other.shows("damaged or cut short").shows("30 rows").press("Open").upload(path)
    other.shows("These settings were chosen from the data").shows(Project.open(path).evaluate().verdict)
    with served((*KNN_LAB[:-1], "--open", path, "--port")) as server:
        assert open_tab("classify", server.url).shows("Opened study.knnlab").download("Download CSV") == predictions


def test_a_download_holds_the_value_that_was_just_typed(open_tab):
    tab = open_tab("classify").upload(PENGUINS).upload(PENGUINS, 1).shows("Of 344 rows")
    tab.page.get_by_role("spinbutton", name="K", exact=True).fill("99")
    expected = knn_lab("classify", PENGUINS, PENGUINS, "--k", 99, "--scale", "learned", "--weights", "soft")
    assert tab.download("Download CSV").decode() == expected.stdout
    tab.press("A form").page.get_by_role("textbox", name=re.compile("body.*mass")).fill("6123")
    assert b",6123," in tab.download("Download CSV")


def test_classify_keeps_a_good_file_and_says_all_that_it_knows(open_tab):
    penguins = pd.read_csv(PENGUINS)
    tab = open_tab("classify").upload(("t.csv", to_csv(penguins.assign(nest=penguins["species"].str[0] + "-nest"))))
    tab.shows("being the label again").upload(PENGUINS).upload(("new.csv", to_csv(penguins[72:74])), 1).press(
        "Textbook"
    )
    tab.shows("Of 2 rows").upload(("empty.csv", b""), 1).shows("The file is empty").shows("Of 2 rows").press("Dismiss")
    tab.page.get_by_role("spinbutton", name="K", exact=True).fill("200")
    tab.page.keyboard.press("Enter")
    tab.settle().page.get_by_role("slider", name="Least vote share").press("End")
    expect(tab.shows("2 are uncalled").panel).to_contain_text("is not called")
    tab.upload(IRIS).shows("new.csv lacks").press("Remove")
    expect(tab.main).not_to_contain_text("new.csv")
