import base64
import io
import time
import zlib
from urllib.parse import parse_qsl

import pytest
from hypothesis import given
from hypothesis import strategies as st

from knn_core import Project
from knn_core.analysis.settings import CHOICES, Grid, Settings
from knn_core.analysis.splits import SPLITS
from knn_core.data.edits import Edit
from knn_core.data.generators import Recipe
from knn_core.project.built_in import TITLES
from knn_core.project.link import from_query
from knn_core.support.errors import InputError
from pages.ui.playground.board import Board
from pages.ui.playground.frame import frame
from pages.ui.playground.view import Screen, view_from

NUMBERS = st.floats(-1e9, 1e9)
SETTINGS = st.builds(
    Settings,
    k=st.none() | st.integers(1, 500),
    p=st.floats(1, 100),
    balance=st.booleans(),
    top_features=st.none() | st.integers(1, 9),
    seed=st.integers(0, 99),
    **{name: st.sampled_from(allowed) for name, allowed in CHOICES.items()},
)
ROWS, PLACES = st.tuples(st.integers(0, 3)), st.tuples(NUMBERS, NUMBERS)
EDITS = st.one_of(
    st.builds(Edit, st.just("add"), st.integers(0, 1), st.just(()), PLACES),
    st.builds(Edit, st.just("move"), st.just(0), ROWS, PLACES),
    st.builds(Edit, st.sampled_from(["relabel", "erase"]), st.integers(0, 1), ROWS, st.just(())),
)
GRIDS = st.builds(
    Grid,
    st.sampled_from([Grid.ks, (1, 7)]),
    st.sampled_from([(), ("cosine", "manhattan")]),
    top_features=st.sampled_from([(), (1, None)]),
)
SCENES = st.builds(
    Board.of,
    st.sampled_from(["moons", "xor"]),
    n=st.integers(5, 300),
    noise=st.floats(0, 1),
    seed=st.integers(0, 99),
    settings=SETTINGS,
    tuned=st.none() | GRIDS,
    split=st.sampled_from(list(SPLITS)),
    folds=st.integers(2, 9),
    parts=st.integers(2, 9),
    min_share=st.floats(0, 1),
    rival=st.none() | SETTINGS,
    edits=st.lists(EDITS, max_size=5).map(tuple),
    point=st.none() | PLACES,
    row=st.sampled_from([None, 4]),
    axes=st.sampled_from([None, (), (1, 0)]),
    window=st.sampled_from([None, (-1.5, 2.0, 1e-3, 1e22)]),
    **dict.fromkeys(["all_lines", "shading", "working", "presenting", "hidden"], st.booleans()),
)


def opened(link):
    project = from_query(query := dict(parse_qsl(link)))
    return Board(project, view_from(query, project))


def whole(board):
    return board.project.source, board.project.options, board.view


def packed(text):
    return "packed=" + base64.urlsafe_b64encode(zlib.compress(text)).decode()


@given(SCENES)
def test_a_link_restores_the_scene_exactly(scene):
    assert whole(opened(scene.link)) == whole(scene)


def test_a_typed_table_and_a_wide_point_travel_too():
    for scene in (Board.of("typed", table="é, b, c\n1,2,x\n3,5,y"), Board.of("wine", point=(0.5,) * 13)):
        assert whole(opened(scene.link)) == whole(scene)


def test_uploaded_data_never_goes_into_a_link():
    with pytest.raises(InputError, match="never"):
        assert Board(Project.open(io.StringIO("x,c\n1,a\n2,b\n3,a"))).link


@given(SCENES, st.data())
def test_a_damaged_link_is_a_scene_that_draws_or_a_refusal(scene, data):
    link = scene.link
    start = data.draw(st.integers(0, len(link)))
    junk = data.draw(
        st.sampled_from(["", "-", "9", "e999", "nan", ",", "&row=", "&axes=", "&point="]) | st.text(max_size=3)
    )
    try:
        board = opened(link[:start] + junk + link[start + data.draw(st.integers(0, 8)) :])
        assert frame(board.showing(shading=False), Screen())["panes"]
    except InputError as error:
        assert str(error).endswith(".")


@pytest.mark.parametrize(
    "link",
    [
        "n=100001",
        "k=0",
        "v=3",
        "data=upload",
        "point=1",
        "point=inf,0",
        "window=1,1,0,2",
        packed(b" " * 10**7),
        packed(b"[" * 10**5),
        packed(b'{"tuned":{"ks":[100000]}}'),
        packed(b'{"tuned":{"metrics":["miles"]}}'),
        packed(b'{"tuned":{"ks":[]}}'),
        packed(b'{"edits":[["erase",0,[999],[]]]}'),
        packed(b'{"edits":[' + b'["erase",0,[1],[]],' * 6000 + b'["erase",0,[1],[]]]}'),
    ],
    ids=lambda link: link[:24],
)
def test_a_link_cannot_ask_for_too_much(link):
    start = time.process_time()
    with pytest.raises(InputError, match="link"):
        opened(link)
    assert time.process_time() - start < 5


# What version 1 links mean. People have stored them: if one of these changes, add a version and a migration.
VERSION_1 = {
    "moons": ((200, 2), -20.23, (-1.2, -0.1), 7, "none"),
    "blobs": ((200, 2), 65.358, (0.27, 0.09), 7, "none"),
    "circles": ((200, 2), -47.239, (-0.1, -0.2), 7, "none"),
    "spirals": ((200, 2), -40.952, (0.08, -0.22), 7, "none"),
    "xor": ((200, 2), 12.214, (-0.05, 0.16), 7, "none"),
    "imbalanced": ((200, 2), -50.274, (-0.99, -0.34), 7, "none"),
    "expression": ((200, 500), 1189.627, (9.73, 7.64), None, "standard"),
    "ten_points": ((10, 2), 105.0, (3.0, 3.0), 3, "none"),
    "two_genes": ((100, 2), 875.623, (6.23, 6.5), 7, "none"),
    "canvas": ((0, 2), 0.0, (5.0, 5.0), 3, "none"),
    "typed": ((6, 2), 22.0, (3.5, 3.5), 3, "none"),
    "iris": ((150, 4), 389.6, (5.8, 3.0), None, "standard"),
    "wine": ((178, 13), 728.28, (13.05, 1.87), None, "standard"),
    "breast_cancer": ((569, 30), 3079.07, (13.4, 18.8), None, "standard"),
    "penguins": ((344, 6), 2649.0, (44.4, 17.3), None, "standard"),
    "khan": ((83, 2308), -125.424, (0.24, -1.81), None, "standard"),
}
LATER = {"line": 1591.998, "wave": 1310.654, "step": 1639.202, "hills": 1205.882, "auto": 5784.0}
LATER |= {"mixture": 26.064, "noise_genes": 672.152, "digits": 90808.0}
FULL_LINK = (
    "v=1&data=spirals&n=90&noise=0.1&classes=3&seed=4&k=9&metric=minkowski&p=1.5&weights=distance&ties=first&balanc"
    "e=1&scale=robust&fold_seed=2&vs_k=auto&vs_metric=cosine&presenting=1&hidden=1&window=-3,3,-2.5,2&point=0.25,-2"
    "&packed=eJyrVkpNySwpVrKKjlZKTElR0jHSiY7ViTbQM9XRNdQziAWylXLzy1KVdAx0oi0NgFygqA5MJrUosRgiZQzkxsbG1gIAiiQWUw"
)


@pytest.mark.parametrize("data", [data for data in TITLES if data not in LATER])
def test_version_1_data_and_defaults_never_change(data):
    board = opened(f"v=1&data={data}")
    values, settings = board.dataset.values, board.project.settings
    size, total, point, k, scale = VERSION_1[data]
    assert (values.shape, settings) == (
        size,
        Settings(k, "euclidean", 3.0, "uniform", "fair", False, scale, "none", None, "f", 0),
    )
    assert (values[:50, :2] * (1 + board.dataset.labels[:50, None]))[4:].sum() == pytest.approx(total, abs=1e-3)
    assert board.values[:2] == pytest.approx(point)


def test_a_version_1_link_with_everything_in_it():
    project, scene = (board := opened(FULL_LINK)).project, board.view
    assert project.source == Recipe("spirals", n=90, noise=0.1, classes=3, seed=4)
    assert project.settings == Settings(9, "minkowski", 1.5, "distance", "first", True, "robust", seed=2)
    assert scene.rival == Settings(None, "cosine", scale="none")
    assert project.edits == (
        Edit("add", 2, (), (0.5, -1.0)),
        Edit("move", 0, (90,), (1.0, 1.0)),
        Edit("erase", 0, (3,)),
    )
    assert (scene.point, scene.window, scene.hidden, scene.presenting) == ((0.25, -2.0), (-3, 3, -2.5, 2), True, True)


def test_how_settings_were_chosen_travels_with_them():
    tuned = opened("data=expression&n=60&informative=0&seed=1").project.tune(metrics=["euclidean", "manhattan"])
    shared = opened(Board(tuned).link).project
    assert shared.evaluate().verdict == tuned.evaluate().verdict and "not clearly better" in shared.evaluate().verdict
    assert shared.but(tuned=None).evaluate().scores["accuracy"] > shared.evaluate().scores["accuracy"] + 0.05


@pytest.mark.parametrize("data", LATER)
def test_later_data_never_changes_either(data):
    dataset = opened(f"v=2&data={data}").dataset
    values = dataset.values[:50].sum(axis=1) if dataset.pictures else dataset.values[:50, 0]  # a corner is blank
    assert (values * (1 + dataset.truth[:50])).sum() == pytest.approx(LATER[data], abs=1e-3)
