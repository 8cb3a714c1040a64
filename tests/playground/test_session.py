"""What stays, and what is let go, when the data changes."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest

from knn_core import Project
from knn_core.analysis.settings import Grid
from knn_core.data.edits import Edit
from knn_core.data.generators import Recipe
from knn_core.project.files import Files
from knn_core.tables import Choices, Source
from knn_core.tables.export import to_csv
from pages.ui.session import Session
from tests.awkward import GOOD
from tests.project.test_study import SHEET, htseq
from tests.tables.test_choices import PEOPLE

GRID = Grid((1, 5, 9), ("euclidean", "manhattan"))


@pytest.fixture
def session():
    session = Session()
    session.use(
        Files(Source("t.csv", to_csv(GOOD.assign(site=list("pqrs") * 10))), choices=Choices("label", ignore=("site",)))
    )
    return session


def choose_columns(session, **changes):
    session.use(replace(session.files, choices=replace(session.files.choices, **changes)))


def test_adopted_settings_stay_nested_and_stay_with_their_data(session):
    session.change(k=9, metric="manhattan", tuned=GRID)
    session.choose_data("iris")
    assert (session.project.settings.k, session.project.tuned) == (None, None)
    session.choose_data("upload")
    session.change(ties="first")
    choose_columns(session, ignore=("site", "c"))
    assert (session.project.settings.k, session.project.tuned) == (9, GRID)
    session.change(k=8)
    assert not session.project.evaluate().nesting
    session.change(k=9)
    assert session.project.evaluate().nesting


def test_feature_selection_stays_with_its_data(session):
    session.change(top_features=2)
    session.choose_data("iris")
    assert session.project.settings.top_features is None
    session.choose_data("upload")
    assert session.project.settings.top_features == 2


def test_edits_outlive_a_change_of_group_and_wait_out_a_change_of_label(session):
    session.change(edits=(Edit("erase", 0, (1, 2)),))
    choose_columns(session, group="site")
    assert len(session.board.dataset) == 38
    choose_columns(session, label="site", group="")
    assert len(session.board.dataset) == 40 and "come back" in session.notice
    choose_columns(session, label="label", group="site")
    assert len(session.board.dataset) == 38


@pytest.mark.parametrize(("first", "features"), [("Point", ("u", "v")), ("id", ("u", "v")), ("x1", ("x1", "u", "v"))])
def test_a_homework_table(session, first, features):
    session.generate(Recipe("typed", table=f"{first} u v c\n1 7 7 bad\n2 7 4 bad\n3 3 4 good\n4 1 4 good\n5 3 7 ?"))
    assert (session.board.dataset.features, len(session.board.dataset)) == (features, 4)
    assert session.board.values[-2:].tolist() == [3, 7]


def test_edits_come_back_with_their_data_and_old_settings_do_not_break_new_data():
    session = Session()
    session.change(edits=(Edit("erase", 0, (0,)),))
    session.change(k=150, metric="manhattan")
    session.choose_data("ten_points")
    assert (session.board.settings().k, session.board.settings().metric) == (3, "manhattan")
    session.choose_data("moons")
    assert len(session.board.dataset) == 29


def test_new_rows_meet_a_typed_table_in_its_own_words(session):
    session.generate(Recipe("typed", table="u,test,c\n1.5,+ve,=ill\n2.5,-ve,well\n3.5,+ve,=ill\n0.5,-ve,well"))
    session.give("new", Source("new.csv", b"u,test,c\n2.0,-ve,well\n3.0,+ve,=ill\n"))
    _, new = session.project.matched("new")
    assert session.project.dataset.frame(new.values)["test"].tolist() == ["-ve", "+ve"]
    assert not any("lacks" in note.text for note in new.notes)


NEW = Source("new.csv", to_csv(GOOD[:3].drop(columns="label")))


@pytest.mark.parametrize("purpose", ["new", "test"])
@pytest.mark.parametrize("data", [b"", b"a,b,c\n", b"\x89PNG\r\n\x1a\n" + bytes(99), b"u,v\n1,2\n"])
def test_a_second_table_that_cannot_be_used_leaves_the_one_that_can(session, purpose, data):
    session.give(purpose, good := Source("good.csv", to_csv(GOOD)))
    session.give(purpose, Source("bad.csv", data))
    assert getattr(session.project, purpose) is good and "bad.csv" in session.refused[purpose].why


def test_new_rows_that_come_first_wait_for_their_training_table_and_point_to_its_label():
    (session := Session()).give("new", Source("new.csv", b"a,b,c,label\n1,2,3,yes\n"))
    assert session.project.new is None and "lacks" in session.refused["new"].why
    session.upload(
        Source(
            "t.csv",
            to_csv(GOOD.assign(label=list("pq") * 20, outcome=GOOD["label"])[["a", "outcome", "b", "c", "label"]]),
        )
    )
    assert (session.project.dataset.label, len(session.project.classify().table), session.refused) == ("outcome", 1, {})


def test_choices_of_columns_outlast_a_change_in_how_the_file_is_read(session):
    def read_with(**reading):
        files = session.draft or session.files
        session.read_again(files, reading=replace(files.reading, **reading))
        return session.project.dataset.label, session.project.dataset.features

    choose_columns(session, label="site", ignore=("label", "c"))
    assert read_with(separator=",") == ("site", ("a", "b")) and not session.notice
    read_with(separator=";")
    assert session.draft is not None and read_with(separator=None) == ("site", ("a", "b"))
    assert read_with(header=0)[0] != "site" and "come back" in session.notice
    assert read_with(header=None) == ("site", ("a", "b"))


def test_erasing_a_category_does_not_shift_the_others():
    penguins = Project.built_in("penguins")
    biscoe = np.flatnonzero(penguins.dataset.frame()["island"] == "Biscoe")
    edited = penguins.but(edits=[("erase", 0, biscoe.tolist(), [])])
    rows = penguins.dataset.frame().query("island != 'Biscoe'")[::20]
    result = edited.but(k=1).classify(rows)
    assert edited.dataset.frame(result.new.values)["island"].tolist() == rows["island"].tolist()
    assert (result.evidence.distances[:, 0] == 0).all()
    assert any('"Biscoe" in' in note.text for note in edited.classify(penguins.dataset.frame()).notes)


def test_an_upload_comes_back_from_a_link_as_it_was(session):
    session.change(k=15, metric="manhattan")
    before = session.project.options
    session.open_link({"data": "spirals", "k": "3"})
    session.open_link({"data": "upload"})
    assert session.project.options == before


def test_a_typed_tables_question_rows_can_be_classified():
    project = Project.built_in("typed", table="u v c\n7 7 bad\n7 4 bad\n3 4 good\n1 4 good\n3 7 ?\n8 8 ?")
    assert project.classify().table["prediction"].tolist() == ["good", "bad"]


def test_forgetting_lets_go_of_every_upload_and_keeps_what_was_drawn(session):
    session.give("new", new := replace(NEW))
    session.give("test", bad := Source("bad.csv", b""))
    session.project.classify()
    held = [weakref.ref(each) for each in (session.files.training, session.project.dataset, new, bad)]
    session.choose_data("ten_points")
    session.change(edits=[Edit("erase", 0, (0,))])
    session.forget_uploads()
    del new, bad
    gc.collect()
    assert [each() for each in held] == [None] * 4 and not session.has_uploads and len(session.project.dataset) == 9


def test_choices_outlast_another_label_and_a_mended_file():
    session = Session()
    session.upload(Source("a.csv", PEOPLE.encode()))
    session.choose(session.files, label="kind", classes={"unsure": ""}, where=("name != Ann",))
    session.choose(session.files, label="size")
    session.choose(session.files, label="kind")
    session.upload(Source("a.csv", PEOPLE.replace("Bob", "Rob").encode()))
    assert session.project.dataset.row_ids.tolist() == ["Rob", "Cy", "Di", "Flo"] and "are kept" in session.notice


def test_a_sample_sheet_can_come_along_with_its_counts():
    session, counts = Session(), [Source(f"s{i}.txt", htseq(i).encode()) for i in range(6)]
    session.upload(Source.together([*counts, Source("sheet.csv", SHEET.encode())]))
    assert session.project.dataset.class_sizes.tolist() == [3, 3]
