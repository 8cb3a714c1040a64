"""The exported script and the report."""

import re
import subprocess
import sys
from hashlib import sha256
from html import escape

import pytest

from knn_core import Project
from knn_core.data.edits import Edit
from knn_core.output.report import html_report
from knn_core.output.script import script
from knn_core.tables import Source
from knn_core.tables.export import to_csv
from tests.helpers import nasty_table

DATA, NAMES, CLASSES = nasty_table()
SOURCE = Source("it's {a} $file'''.csv", DATA)


@pytest.fixture
def output_of(tmp_path):
    (tmp_path / SOURCE.name).write_bytes(DATA)

    def output_of(script):
        (tmp_path / "reproduce.py").write_text(script)
        return subprocess.run([sys.executable, "reproduce.py"], cwd=tmp_path, check=True, capture_output=True).stdout

    return output_of


@pytest.fixture
def project():
    return Project.open(SOURCE, label="<i>class</i>", ignore=NAMES[3])


def test_the_script_reproduces_a_tuned_evaluation_of_an_upload(project, output_of):
    project = project.but(folds=3).tune(ks=(1, 4, 9), metrics=("cosine", "manhattan"))
    assert output_of(script(project, "evaluate")) == to_csv(project.evaluate().table)


def test_the_script_reproduces_edited_generated_data(output_of):
    project = Project.built_in("moons", n=90).but(
        edits=[Edit("add", 1, (), (0.5, 0.5)), Edit("erase", 0, (3, 4))], folds="holdout"
    )
    assert output_of(script(project, "evaluate")) == to_csv(project.evaluate().table)


HALF = b"\n".join(DATA.splitlines()[::2])


@pytest.mark.parametrize(
    "new",
    [SOURCE, Source(SOURCE.name, HALF), Source("Pasted table", HALF, is_file=False)],
    ids=["the same file", "another file of the same name", "pasted cells"],
)
def test_the_script_reproduces_a_classification(project, output_of, new):
    project = project.but(new=new, min_share=0.6)
    assert output_of(script(project, "classify")) == to_csv(project.classify().table)


def test_the_script_of_a_saved_project_opens_it(project, output_of, tmp_path):
    project.but(k=3, balance=True, new=Source("gone.csv", HALF)).save(tmp_path / "study.knnlab")
    project = Project.open(tmp_path / "study.knnlab", balance=False, ignore=[])
    assert "io.BytesIO" not in script(project, "classify")
    (tmp_path / SOURCE.name).unlink()
    assert output_of(script(project, "classify")) == to_csv(project.classify().table)


def test_the_script_uses_public_names_and_says_which_python(project):
    text = script(project, "evaluate", sys.executable)
    assert re.findall(r"(?m)^from .*", text) == ["from knn_core import Project, to_csv"] and sys.executable in text


def test_the_report_is_self_contained_and_keeps_text_as_text(project):
    project = project.but(top_features=2)
    evaluation, report = project.evaluate(), html_report(project)
    body = report[report.rindex("</head>") :]
    assert sha256(project.source.training.data).hexdigest() in body and evaluation.settings.describe() in body
    assert escape(CLASSES[1]) in body
    assert not any(markup in body for markup in ("<img", "<b class", "<i>", "<script src", "<link"))
