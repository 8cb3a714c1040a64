import re

import numpy as np
import pytest
from playwright.sync_api import expect

from knn_core.data.generators import Recipe, generate
from tests.serving import served


def nearest_rows(recipe, query, k):
    return (np.argsort(np.linalg.norm(generate(recipe).values - query, axis=1))[:k] + 1).tolist()


def test_the_first_screen_is_a_live_scene_that_fits_a_laptop(open_tab):
    tab = open_tab().drawn(more=False).shows("by asking the K labelled points nearest to it")
    assert tab.numbers("neighbors") == nearest_rows(Recipe(n=30, seed=20), tab.numbers("query"), 5)
    assert tab.main.locator(":is(button, input):visible").count() < 14
    assert tab.main.evaluate("main => main.scrollHeight <= main.clientHeight")
    lines = tab.plot.locator(".line").evaluate_all(
        "all => all.map(e => [e.getAttribute('d'), getComputedStyle(e).strokeDasharray])"
    )
    assert sum(path.count("L") for path, _ in lines) == 5
    assert all(dashes != "none" for _, dashes in lines)


def test_the_answer_follows_a_drag_before_release_without_the_points_or_the_map(open_tab):
    tab, received = open_tab("?k=5&n=2000"), []
    tab.page.on("websocket", lambda socket: socket.on("framereceived", lambda data: received.append(len(data))))
    tab.page.reload()
    tab.drawn().click_plot(0.3, 0.3)
    before = tab.plot.get_attribute("data-query")
    assert sum(received) > 30_000
    received.clear()
    tab.page.mouse.down()
    tab.page.mouse.move(*tab.at(0.6, 0.7), steps=8)
    expect(tab.plot).not_to_have_attribute("data-query", before)
    tab.settle()
    assert tab.numbers("neighbors") == nearest_rows(Recipe(n=2000), tab.numbers("query"), 5)
    assert 0 < max(received) < 8_000
    tab.page.mouse.up()


def test_k_typing_and_the_keyboard(open_tab):
    tab = open_tab("?data=ten_points").drawn()
    assert tab.numbers("neighbors") == [3, 4, 1]
    tab.type_point(3.5, 4)
    tab.page.get_by_role("slider", name=re.compile("^K")).first.press("ArrowRight")
    expect(tab.plot).to_have_attribute("data-k", "4")
    expect(tab.panel).to_contain_text("A tie between blue and orange")
    tab.press("Show the working").shows("textbook rule").shows("would answer differently: blue")
    tab.plot.locator(".area").press("ArrowRight")
    x, y = tab.settle().numbers("query")
    assert x > 3.5 and y == 4


@pytest.mark.parametrize("scale", ["none", "standard"])
def test_the_ball_is_round_and_passes_through_the_kth_neighbour(open_tab, scale):
    tab = open_tab(f"?k=15&scale={scale}").drawn()
    ball = tab.plot.locator(".ball").evaluate("e => (({width, height}) => [width, height])(e.getBBox())")
    paths = "".join(tab.plot.locator(".line").evaluate_all("all => all.map(e => e.getAttribute('d'))"))
    ends = np.array(re.findall(r"-?[\d.]+", paths), dtype=float).reshape(-1, 2, 2)
    np.testing.assert_allclose(ball, 2 * np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1).max(), atol=0.5)


def test_zoom_survives_updates(open_tab):
    tab = open_tab().drawn()
    whole = tab.axes()
    zoomed = tab.press("Zoom in").press("Pan").drag((0.5, 0.5), (0.6, 0.5)).press("Pan").axes()
    assert zoomed[1] - zoomed[0] < 0.8 * (whole[1] - whole[0])
    np.testing.assert_allclose(tab.click_plot(0.2, 0.2).pick("Distance", "Manhattan").axes(), zoomed)
    np.testing.assert_allclose(tab.go("Tune").go("Playground").drawn().axes(), zoomed)
    np.testing.assert_allclose(tab.press("Fit").axes(), whole)


def test_editing_and_undo(open_tab):
    tab = open_tab("?data=canvas&k=1").drawn()
    tab.click_plot(0.4, 0.5)
    tab.page.locator(".palette").get_by_role("button", name="B").click()
    assert tab.click_plot(0.8, 0.5).points() == 2
    expect(tab.panel).to_contain_text("is ●A")
    tab.press("Move").drag((0.8, 0.5), (0.52, 0.5))
    expect(tab.panel).to_contain_text("is ■B")
    tab.press("Relabel").click_plot(0.4, 0.5)
    expect(tab.page.locator(".legend")).not_to_contain_text("A")
    assert tab.press("Erase").click_plot(0.4, 0.5).points() == 1
    painted = tab.press("Brush").drag((0.2, 0.2), (0.7, 0.2)).points()
    assert painted > 8
    assert tab.press("Share").download("Download the data").decode().count("\n") == painted + 1
    tab.page.keyboard.press("Escape")
    assert [tab.press("Undo").points() for _ in range(4)] == [1, 2, 2, 2]
    expect(tab.panel).to_contain_text("is ●A")


def test_a_link_restores_the_scene_in_a_fresh_browser(open_tab):
    tab = open_tab("?data=spirals&seed=4&classes=3&k=9&weights=distance").drawn().pick("Distance", "Chebyshev")
    tab.click_plot(0.4, 0.4).press("Edit data").click_plot(0.41, 0.42).press("Edit data").press("Zoom in")
    link = tab.press("Share").page.locator(".knn-link input").input_value()
    assert tab.page.url == link
    other = open_tab(link.removeprefix(f"{tab.base}/")).drawn()
    assert other.panel.inner_text() == tab.panel.inner_text()
    assert other.numbers("neighbors") == tab.numbers("neighbors") and 201 in other.numbers("neighbors")
    np.testing.assert_allclose(other.axes(), tab.axes())


def test_a_damaged_link_opens_the_default_scene_with_a_note(open_tab):
    tab = open_tab("?v=1&data=blobs&packed=AAAA").drawn(more=False).shows("link is damaged")
    assert tab.numbers("k") == [5] and tab.points() == 30


def test_presenting_hides_the_answer_until_it_is_revealed(open_tab):
    tab = open_tab("?data=ten_points").drawn().press("Present")
    expect(tab.page.get_by_role("slider")).to_be_hidden()
    expect(tab.page).to_have_url(re.compile("hidden=1"))
    room = open_tab(tab.page.url.removeprefix(f"{tab.base}/")).drawn()
    expect(room.panel).to_contain_text("Which class is the star?")
    assert room.numbers("neighbors") == [] and room.plot.locator(".line, img").count() == 0
    expect(room.press("Reveal").panel).to_contain_text("is ●blue")
    expect(room.press("Exit").page.get_by_role("slider")).to_be_visible()


def test_play_raises_k_and_the_slider_follows(open_tab):
    tab = open_tab("?data=typed&k=2").drawn()
    tab.page.get_by_role("button", name="Play").click()
    expect(tab.plot).to_have_attribute("data-k", "1")
    expect(tab.plot).to_have_attribute("data-k", "6")
    expect(tab.page.get_by_role("slider")).to_have_value("6")


def test_comparing_two_settings_on_one_point(open_tab):
    tab = open_tab().drawn().press("View").press("Compare two settings")
    tab.page.keyboard.press("Escape")
    rival = tab.settle().click_plot(0.3, 0.6).page.get_by_test_id("knn-plot-rival")
    expect(rival).to_have_attribute("data-query", tab.plot.get_attribute("data-query"))
    tab.shows("K = 5, Euclidean").shows("K = 5, Manhattan")


def test_touch_on_a_phone(open_tab):
    tab = open_tab(width=390, height=844, has_touch=True, is_mobile=True).drawn()
    assert tab.main.evaluate("main => main.scrollWidth <= main.clientWidth")
    tab.page.touchscreen.tap(*tab.at(0.8, 0.5))
    assert tab.settle().numbers("query")[0] > 2
    fingers = tab.page.context.new_cdp_session(tab.page)

    def gesture(*steps):
        for kind, places in zip(
            ["touchStart", *["touchMove"] * (len(steps) - 1), "touchEnd"], [*steps, []], strict=True
        ):
            points = [dict(zip("xy", tab.at(across, 0.5), strict=True), id=i) for i, across in enumerate(places)]
            fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        return tab.settle()

    dragged, whole = gesture([0.8], [0.5], [0.2]).numbers("query"), tab.axes()
    assert dragged[0] < -2
    assert np.ptp(gesture([0.4, 0.6], [0.3, 0.7], [0.2, 0.8]).axes()[:2]) < np.ptp(whole[:2]) / 2
    assert tab.numbers("query") == dragged


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("playground", "The new point is"),
        ("data", "30 rows, 2 features"),
        ("tune", "Best: K ="),
        ("evaluate", "Right on"),
        ("classify", "The rows to classify"),
        ("learn?lesson=3", "What does nearest mean?"),
    ],
)
def test_a_deep_link_on_a_cold_server(open_tab, path, text):
    with served() as cold:
        tab = open_tab(path, cold.url).shows(text).settle()
        expect(tab.page.locator("header").get_by_role("link")).to_have_count(6)
        expect(tab.page.get_by_role("dialog")).to_have_count(0)


def test_a_number_from_the_plot_to_its_errors_and_back(open_tab):
    tab = open_tab("?data=wave&n=40&k=3").drawn()
    assert [tab.plot.locator(f".area .{part}").count() for part in ("fitted", "truth", "mean")] == [1, 1, 1]
    _, mean = tab.click_plot(0.2, 0.9).numbers("query")
    shown = tab.panel.locator(".neighbours .class bdi").all_inner_texts()
    assert sum(map(float, shown)) / 3 == pytest.approx(mean)
    tab.click_plot(0.995, 0.5).shows("cannot extrapolate")
    assert tab.press("Edit data").click_plot(0.5, 0.1).points() == 41
    tab.go("Evaluate").shows("always guessing the mean")
    dot = tab.page.locator(".js-plotly-plot .point").first.bounding_box()
    tab.page.mouse.click(dot["x"] + dot["width"] / 2, dot["y"] + dot["height"] / 2)
    tab.shows("Its own label is").go("Evaluate").shows("The largest errors")
