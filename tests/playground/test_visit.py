"""What stays, and what is let go, when the data changes."""

from dataclasses import replace

import pytest

from knn_core.analysis.settings import Grid
from knn_core.data.edits import Edit
from knn_core.data.generators import Recipe
from knn_core.project.files import Files
from knn_core.tables import Choices, Source
from knn_core.tables.export import to_csv
from pages.ui.session import Visit
from tests.awkward import GOOD

GRID = Grid((1, 5, 9), ("euclidean", "manhattan"))


@pytest.fixture
def visit():
    visit = Visit()
    visit.upload(
        Files(Source("t.csv", to_csv(GOOD.assign(site=list("pqrs") * 10))), choices=Choices("label", ignore=("site",)))
    )
    return visit


def choose_columns(visit, **changes):
    visit.upload(visit.files.but(choices=replace(visit.files.choices, **changes)))


def test_adopted_settings_stay_nested_and_stay_with_their_data(visit):
    visit.adopt(visit.board.scene.settings.but(k=9, metric="manhattan"), GRID)
    visit.choose_data("iris")
    assert (visit.board.scene.settings.k, visit.board.tuned) == (None, None)
    visit.choose_data("upload")
    visit.set(ties="first")
    choose_columns(visit, ignore=("site", "c"))
    assert (visit.board.scene.settings.k, visit.board.tuned) == (9, GRID)
    visit.set(k=8)
    assert not visit.board.evaluation().nesting
    visit.set(k=9)
    assert visit.board.evaluation().nesting


def test_feature_selection_stays_with_its_data(visit):
    visit.set(top_features=2)
    visit.choose_data("iris")
    assert visit.board.scene.settings.top_features is None
    visit.choose_data("upload")
    assert visit.board.scene.settings.top_features == 2


def test_edits_outlive_a_change_of_group_and_wait_out_a_change_of_label(visit):
    visit.show(edits=(Edit("erase", 0, (1, 2)),))
    choose_columns(visit, group="site")
    assert len(visit.board.dataset) == 38
    choose_columns(visit, label="site", group="")
    assert len(visit.board.dataset) == 40 and "come back" in visit.notice
    choose_columns(visit, label="label", group="site")
    assert len(visit.board.dataset) == 38


@pytest.mark.parametrize(("first", "features"), [("Point", ("u", "v")), ("id", ("u", "v")), ("x1", ("x1", "u", "v"))])
def test_a_homework_table(visit, first, features):
    visit.generate(Recipe("typed", table=f"{first} u v c\n1 7 7 bad\n2 7 4 bad\n3 3 4 good\n4 1 4 good\n5 3 7 ?"))
    assert (visit.board.dataset.features, len(visit.board.dataset)) == (features, 4)
    assert visit.board.values[-2:].tolist() == [3, 7]


def test_edits_come_back_with_their_data_and_old_settings_do_not_break_new_data():
    visit = Visit()
    visit.show(edits=(Edit("erase", 0, (0,)),))
    visit.set(k=150, metric="manhattan")
    visit.choose_data("ten_points")
    assert (visit.board.settings().k, visit.board.settings().metric) == (3, "manhattan")
    visit.choose_data("moons")
    assert len(visit.board.dataset) == 199


def test_new_rows_meet_a_typed_table_in_its_own_words(visit):
    visit.generate(Recipe("typed", table="u,test,c\n1.5,+ve,=ill\n2.5,-ve,well\n3.5,+ve,=ill\n0.5,-ve,well"))
    visit.give("new", Source("new.csv", b"u,test,c\n2.0,-ve,well\n3.0,+ve,=ill\n"))
    dataset, new = visit.rows("new")
    assert dataset.frame(new.values)["test"].tolist() == ["-ve", "+ve"]
    assert not any("lacks" in note for note in new.notes)
