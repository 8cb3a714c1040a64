import pytest

from knn_core import Project
from knn_core.project.course import FOLDER, course_files
from knn_core.project.link import from_query
from knn_core.support.errors import InputError

TABLE = "wing,kind\n" + "".join(f"{n}.5,{'ab'[n > 9]}\n" for n in range(20))


@pytest.fixture
def course(tmp_path, monkeypatch):
    (folder := tmp_path / "course" / "week2").mkdir(parents=True)
    for path in (tmp_path / "marks.csv", folder / "birds.csv", folder / ".answers.csv", folder / "notes.md"):
        path.write_text(TABLE)
    (folder / "shortcut.csv").symlink_to(tmp_path / "marks.csv")
    Project.open(folder / "birds.csv", k=9).save(folder.parent / "scene.knnlab")
    monkeypatch.setenv(FOLDER, str(folder.parent))
    return folder.parent


def test_tables_and_projects_open_by_name(course):
    assert list(course_files()) == ["scene.knnlab", "week2/birds.csv"]
    assert from_query({"file": "scene.knnlab"}).settings.k == 9
    assert len(from_query({"file": "week2/birds.csv", "k": "3"}).dataset) == 20


@pytest.mark.parametrize(
    "name", ["../marks.csv", "week2/../../marks.csv", "{}/marks.csv", "week2/shortcut.csv", "week2/.answers.csv", ""]
)
def test_no_link_reaches_anything_else(course, name):
    with pytest.raises(InputError):
        from_query({"file": name.format(course.parent)})


def test_a_bad_file_is_not_blamed_on_the_link(course):
    (course / "broken.csv").write_text("hello")
    with pytest.raises(InputError, match=r"broken\.csv"):
        from_query({"file": "broken.csv"})
