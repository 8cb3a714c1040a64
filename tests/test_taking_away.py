"""The exported script and the report."""

import subprocess
import sys
from html import escape

import pytest

from knn_core.analysis.settings import Grid
from knn_core.analysis.splits import Split
from knn_core.data.edits import Edit
from knn_core.output.report import html_report
from knn_core.output.script import classification_script, evaluation_script
from knn_core.project import workflow
from knn_core.project.files import Files
from knn_core.tables import Choices, Source
from knn_core.tables.export import to_csv
from pages.ui.session import Visit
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
def visit():
    visit = Visit()
    visit.upload(Files(SOURCE, choices=Choices("<i>class</i>", ignore=(NAMES[3],))))
    return visit


def test_the_script_reproduces_a_tuned_evaluation_of_an_upload(visit, output_of):
    visit.adopt(visit.board.scene.settings.but(k=4, metric="manhattan"), Grid((1, 4, 9), ("cosine", "manhattan")))
    board, split = visit.board, Split(folds=3)
    script = evaluation_script(board.scene, visit.files, board.fitting(), split, board.tuned, None)
    assert output_of(script) == to_csv(board.evaluation(split).outcomes.predictions())


def test_the_script_reproduces_edited_generated_data(output_of):
    board = Visit().board.showing(edits=(Edit("add", 1, (), (0.5, 0.5)), Edit("erase", 0, (3, 4))))
    script = evaluation_script(board.scene, None, board.fitting(), Split("holdout", 4), None, None)
    assert output_of(script) == to_csv(board.evaluation(Split("holdout", 4)).outcomes.predictions())


def test_the_script_reproduces_a_classification(visit, output_of):
    visit.give("new", SOURCE)
    script = classification_script(visit.board.scene, visit.files, visit.board.fitting(), SOURCE, 0.6)
    assert output_of(script) == to_csv(workflow.classify(*visit.rows("new"), visit.board.fitting(), 0.6).table())


def test_the_report_is_self_contained_and_keeps_text_as_text(visit):
    visit.set(top_features=2)
    evaluation = visit.board.evaluation()
    report = html_report(evaluation)
    body = report[report.rindex("</head>") :]
    assert evaluation.dataset.digest in body and evaluation.settings.describe() in body
    assert escape(CLASSES[1]) in body
    assert not any(markup in body for markup in ("<img", "<b class", "<i>", "<script src", "<link"))
