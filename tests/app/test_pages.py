"""The pages, run by Streamlit without a browser."""

import random

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from knn_core.project.files import Files
from knn_core.tables import Source
from pages.ui.lessons import all_lessons
from pages.ui.playground.scene import TITLES
from pages.ui.session import Visit
from pages.ui.work import UNEXPECTED
from tests.awkward import REFUSED, USABLE
from tests.helpers import ROOT

PAGES = ["playground", "data", "tune", "evaluate", "classify"]
SECTIONS = ["By class", "Curves", "Doubtful labels", "Features", "Take it away"]
MENUS = ["menu View", "menu Point", "menu Share"]


def started(visit):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120)
    app.session_state["visit"] = visit
    return run(app)


def run(app, **state):
    for key, value in state.items():
        app.session_state[key] = value
    app.run()
    assert not app.exception
    assert UNEXPECTED not in errors(app)
    return app


def errors(app):
    return " ".join(error.value for error in app.error).replace("\\", "")


def every_screen(app):
    for page in PAGES:
        yield run(app.switch_page(f"pages/{page}.py"), **dict.fromkeys(MENUS, page == "playground"))
        for section in SECTIONS if page == "evaluate" else ():
            yield run(app, sections=section)


@pytest.mark.parametrize("name", USABLE)
def test_awkward_tables_give_results_on_every_page(name):
    (visit := Visit()).upload(Files(source := Source("t.csv", USABLE[name])))
    visit.give("new", source)
    visit.show(working=True)
    assert visit.draft is None
    assert [errors(app) for app in every_screen(started(visit))] == [""] * 10


@pytest.mark.parametrize("name", REFUSED)
def test_a_refused_file_is_explained_and_the_data_stays(name):
    data, cause = REFUSED[name]
    (visit := Visit()).upload(Files(Source("t.csv", data)))
    assert cause in errors(run(started(visit).switch_page("pages/data.py")))
    assert visit.board.dataset.name == "Moons"


@pytest.mark.parametrize("data", TITLES)
def test_built_in_data_on_every_page(data):
    (visit := Visit()).choose_data(data)
    visit.choices["Where the rows come from"] = "form"
    said = {errors(app) for app in every_screen(started(visit))}
    assert said == ({"", "There are no training rows yet."} if data == "canvas" else {""})


def test_wide_data_is_never_listed_whole():
    (visit := Visit()).choose_data("khan")
    visit.show(axes=(0, 1))
    visit.choices["Where the rows come from"] = "form"
    for app in every_screen(started(visit)):
        assert len(app.number_input) < 60
        assert all(len(widget.options) <= 300 for widget in (*app.selectbox, *app.multiselect))
        assert all(table.value.shape[1] < 100 for table in app.dataframe)


@pytest.mark.parametrize("number", range(1, len(all_lessons()) + 1))
def test_each_lesson_has_one_right_answer(number):
    app = run(started(Visit(choices={"Lesson": number})).switch_page("pages/learn.py"))
    feedback = []
    for answer in app.radio[0].options:
        app.radio[0].set_value(answer)
        feedback.append((len(run(app).success), len(app.warning)))
    assert sorted(feedback) == [(0, 1), (0, 1), (1, 0)]
    assert "Open in the Playground" in [button.label for button in app.button]


def use(widget, dice):
    if widget.type == "button":
        widget.click()
    elif widget.type == "toggle":
        widget.set_value(not widget.value)
    elif widget.type == "slider":
        widget.set_value(
            type(widget.value)(dice.choice([widget.min, widget.max, dice.uniform(widget.min, widget.max)]))
        )
    elif widget.type == "number_input":
        value = np.clip(dice.choice([-5, 0, 1, 2, 7, 300]), widget.min, widget.max)
        widget.set_value(int(value) if widget.proto.data_type == widget.proto.INT else float(value))
    elif widget.type in ("selectbox", "button_group") and widget.options:
        option = dice.choice(list(widget.format_func.__self__))  # the titles, by value
        widget.set_value([option] if isinstance(widget.value, list) else option)
    elif widget.type == "multiselect":
        widget.set_value(dice.sample(widget.options, dice.randint(0, len(widget.options))))


@pytest.mark.parametrize("seed", range(4))
def test_a_random_walk_over_the_controls(seed):
    dice, visit = random.Random(seed), Visit()
    visit.upload(Files(Source("t.csv", USABLE[dice.choice(sorted(USABLE))])))
    app, scenes = started(visit), set()
    for _ in range(70):
        kinds = (app.button, app.toggle, app.slider, app.number_input, app.selectbox, app.button_group, app.multiselect)
        widgets = [widget for kind in kinds for widget in kind if not widget.disabled]
        if dice.random() < 0.2 or not widgets:
            app.switch_page(f"pages/{dice.choice([*PAGES, 'learn'])}.py")
        else:
            use(dice.choice(widgets), dice)
        run(app, sections=dice.choice(SECTIONS), **dict.fromkeys(MENUS, True))
        scenes.add(visit.board.scene)
    assert len(scenes) > 10
