"""The pages, run by Streamlit without a browser."""

import random

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from knn_core.project.built_in import TITLES
from knn_core.tables import Source
from pages.ui.lessons import all_lessons
from pages.ui.session import Session
from pages.ui.work import UNEXPECTED
from tests.awkward import REFUSED, USABLE
from tests.helpers import ROOT

PAGES = ["playground", "data", "tune", "evaluate", "classify"]
pytestmark = pytest.mark.usefixtures("small_forests")

SECTIONS = ["By class", "Curves", "Doubtful labels", "Features", "Is KNN the right tool?", "Take it away"]
MENUS = ["menu View", "menu Point", "menu Share"]


def started(session):
    app = AppTest.from_file(ROOT / "app.py", default_timeout=120)
    app.session_state["session"] = session
    session.controls["More"] = True
    return run(app)


def run(app, **state):
    app.session_state["session"].controls["section"] = state.pop("sections", "Mistakes")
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
    (session := Session()).upload(source := Source("t.csv", USABLE[name]))
    session.give("new", source)
    session.show(working=True)
    assert session.draft is None
    assert [errors(app) for app in every_screen(started(session))] == [""] * (len(PAGES) + len(SECTIONS))


@pytest.mark.parametrize("name", REFUSED)
def test_a_refused_file_is_explained_and_the_data_stays(name):
    data, cause = REFUSED[name]
    (session := Session()).upload(Source("t.csv", data))
    assert cause in errors(run(started(session).switch_page("pages/data.py")))
    assert session.board.dataset.name == "Moons"


@pytest.mark.parametrize("data", TITLES)
def test_built_in_data_on_every_page(data):
    (session := Session()).choose_data(data)
    session.controls["Where the rows come from"] = "form"
    said = {errors(app) for app in every_screen(started(session))}
    assert said == ({"", "There are no training rows yet."} if data == "canvas" else {""})


def test_wide_data_is_never_listed_whole():
    (session := Session()).choose_data("khan")
    session.show(axes=(0, 1))
    session.controls["Where the rows come from"] = "form"
    for app in every_screen(started(session)):
        assert len(app.number_input) < 60
        assert all(len(widget.options) <= 300 for widget in (*app.selectbox, *app.multiselect))
        assert all(table.value.shape[1] < 100 for table in app.dataframe)


@pytest.mark.parametrize("number", range(1, len(all_lessons()) + 1))
def test_each_lesson_has_one_right_answer(number):
    app = run(started(Session(controls={"Lesson": number})).switch_page("pages/learn.py"))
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
    dice, session = random.Random(seed), Session()
    session.upload(Source("t.csv", USABLE[dice.choice(sorted(USABLE))]))
    app, scenes = started(session), set()
    for _ in range(70):
        kinds = (app.button, app.toggle, app.slider, app.number_input, app.selectbox, app.button_group, app.multiselect)
        widgets = [widget for kind in kinds for widget in kind if not widget.disabled]
        if dice.random() < 0.2 or not widgets:
            app.switch_page(f"pages/{dice.choice([*PAGES, 'learn'])}.py")
        else:
            use(dice.choice(widgets), dice)
        run(app, sections=dice.choice(SECTIONS), **dict.fromkeys(MENUS, True))
        scenes.add((session.project.source, repr(session.project.options), session.board.view))
    assert len(scenes) > 5
