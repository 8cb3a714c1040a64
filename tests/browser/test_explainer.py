"""What a lecturer and a student do."""

import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.serving import KNN_LAB, served

PHONE = {"width": 390, "height": 844, "has_touch": True, "is_mobile": True}


def all_in_view(tab):
    left, right, bottom, top = tab.axes()
    places = tab.plot.locator(".chart").evaluate("e => e.data.flatMap(t => [...t.x].map((x, i) => [x, t.y[i]]))")
    return all(left <= x <= right and bottom <= y <= top for x, y in [*places, tab.numbers("query")])


@pytest.mark.parametrize("screen", [{"width": 1920, "height": 1080}, {"width": 900, "height": 1100}, PHONE])
def test_what_the_author_saw_is_in_view_at_any_shape(open_tab, screen):
    author = open_tab("?data=canvas").drawn()
    author.press("Brush").drag((0.03, 0.2), (0.03, 0.8)).drag((0.97, 0.2), (0.97, 0.8))
    link = author.press("Share").page.get_by_label("The link").input_value()
    reader = open_tab(link.removeprefix(f"{author.base}/"), **screen).drawn()
    assert reader.points() == author.points() > 10
    assert all_in_view(reader) and all_in_view(reader.press("Present"))


def test_painting_after_fit_leaves_the_view_still(open_tab):
    tab = open_tab("?data=canvas").drawn().press("Brush").drag((0.03, 0.2), (0.03, 0.8)).press("Fit")
    view = tab.axes()
    np.testing.assert_allclose(tab.drag((0.9, 0.2), (0.9, 0.8)).axes(), view, atol=0.2)


def test_present_has_the_working_both_ks_and_a_way_out(open_tab):
    tab = open_tab("?data=ten_points&presenting=1&vs_k=5").drawn().press("Larger second K")
    expect(tab.page.get_by_test_id("knn-plot-rival")).to_have_attribute("data-k", "6")
    expect(tab.press("Working").page.get_by_text("3. Vote").first).to_be_in_viewport()
    expect(tab.escape().page.get_by_role("slider").first).to_be_visible()


def test_undo_by_key_after_a_toolbar_button(open_tab):
    tab = open_tab("?data=canvas").drawn().click_plot(0.4, 0.5).click_plot(0.6, 0.5).press("Move")
    tab.page.keyboard.press("Control+z")
    assert tab.settle().points() == 1


def test_an_older_browser_on_plain_http(open_tab):
    tab = open_tab("?k=3")
    tab.page.add_init_script("""delete Map.groupBy; delete Object.groupBy; delete Navigator.prototype.clipboard;
        addEventListener("copy", () => (window.copied = document.activeElement.value));""")
    tab.page.reload()
    expect(tab.drawn().plot.locator(".area .star")).to_be_visible()
    assert tab.press("Share").press("Copy").page.evaluate("window.copied") == tab.page.url


def test_the_plot_is_saved_with_or_without_the_star(open_tab):
    tab = open_tab().drawn().press("Save the plot")
    assert Image.open(io.BytesIO(tab.download("PNG"))).width > 2000
    drawings = [tab.download("SVG"), tab.press("with the star").download("SVG")]
    classes = [{part.get("class") for part in ElementTree.fromstring(svg).iter()} for svg in drawings]
    assert [("star" in " ".join(filter(None, each)).split(), "point" in each) for each in classes] == [
        (True, True),
        (False, True),
    ]


def test_the_error_curve_sets_k_and_reset_forgets_it(open_tab):
    tab = open_tab("learn?lesson=2").drawn()
    expect(tab.page.get_by_text("the islands jump about")).to_be_hidden()
    neighbours = tab.numbers("neighbors")
    assert tab.press("Draw another sample").numbers("neighbors") != neighbours
    tab.page.get_by_test_id("stPlotlyChart").locator(".trace").first.locator(".point").nth(4).click(force=True)
    expect(tab.plot).to_have_attribute("data-k", "5")
    expect(tab.press("The two classes do not overlap").page.get_by_text("the islands jump about")).to_be_visible()
    assert tab.press("Reset").numbers("neighbors") == neighbours
    expect(tab.page.get_by_text("the islands jump about")).to_be_hidden()
    assert tab.press("Next: What does nearest mean?").main.evaluate("main => main.scrollTop") == 0


def draw(tab, *places):
    box = tab.page.get_by_role("img", name="Draw here").bounding_box()
    first, *others = [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in places]
    tab.page.mouse.move(*first)
    tab.page.mouse.down()
    for place in others:
        tab.page.mouse.move(*place, steps=3)
    tab.page.mouse.up()
    return tab.settle()


def ring(tab):
    return draw(tab, *[(0.5 + 0.25 * np.cos(t), 0.5 + 0.4 * np.sin(t)) for t in np.linspace(0, 6.3, 14)])


def test_a_drawn_digit_finds_its_like(open_tab):
    tab = ring(open_tab("learn?lesson=10").drawn())
    expect(tab.panel.locator(".verdict bdi")).to_have_text("0")
    expect(tab.panel.locator(".pictures img")).to_have_count(6)
    expect(draw(tab.press("Clear"), (0.5, 0.1), (0.5, 0.9)).panel.locator(".verdict bdi")).to_have_text("1")
    expect(tab.press("Reset").page.locator(".pad path")).to_have_attribute("d", "")


def swiped(tab, x, y):
    """How far the page scrolls."""
    fingers, before = tab.page.context.new_cdp_session(tab.page), tab.main.evaluate("main => main.scrollTop")
    for kind, step in [("touchStart", 0), *[("touchMove", step) for step in range(1, 9)], ("touchEnd", None)]:
        points = [] if step is None else [{"x": x, "y": y - 20 * step}]
        fingers.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    return tab.settle().main.evaluate("main => main.scrollTop") - before


def test_on_a_phone_a_swipe_scrolls_and_the_menu_closes(open_tab):
    tab = open_tab(**PHONE).drawn(more=False)
    tab.page.get_by_test_id("stExpandSidebarButton").tap()
    tab.settle().page.get_by_test_id("stSidebar").get_by_role("link", name="Learn").tap()
    expect(tab.page.get_by_role("link", name="Evaluate")).not_to_be_in_viewport()
    tab.shows("Distance and voting").drawn()
    star = tab.numbers("query")
    assert swiped(tab, *tab.at(0.9, 0.9)) > 50 and tab.numbers("query") == star


def test_a_tap_on_the_matrix_picks_its_cell(open_tab):
    tab = open_tab("evaluate?v=1&data=blobs&classes=3&noise=0.7", **PHONE).shows("Right on").settle()
    cell = tab.page.locator(".js-plotly-plot .annotation").nth(5)
    cell.scroll_into_view_if_needed()
    box = tab.settle() and cell.bounding_box()
    tab.page.touchscreen.tap(box["x"] + box["width"] / 2 + 15, box["y"] + box["height"] / 2 - 15)
    tab.shows("11 rows of B called C.")
    assert swiped(tab.settle(), box["x"], box["y"]) > 20


def test_a_course_folder_by_name_and_by_link(open_tab, tmp_path):
    (tmp_path / "birds.csv").write_text("wing,kind\n" + "".join(f"{n}.5,{'ab'[n > 9]}\n" for n in range(20)))
    with served((*KNN_LAB[:-1], "--data", tmp_path, KNN_LAB[-1])) as course:
        tab = open_tab(base=course.url).drawn().pick("Data", "birds.csv")
        expect(tab.page).to_have_url(re.compile("file=birds.csv"))
        assert open_tab(tab.page.url.removeprefix(f"{tab.base}/"), course.url).drawn().points() == 20
