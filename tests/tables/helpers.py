import io
import zipfile

import numpy as np
import xlsxwriter

from knn_core.tables import Choices, ReadOptions, Source, build_dataset, match_rows, read_table
from knn_core.tables.guessing.roles import lacking_columns
from knn_core.tables.match import unlabelled_rows
from knn_core.tables.read import NEW, TRAINING

HEADER = ["length", "mass", "colour", "kind"]
ROWS = [
    ["1.5", "1200", "red", "cat"],
    ["2.25", "950", "blue", "dog"],
    ["-0.5", "13400", "red", "cat"],
    ["3.125", "720", "blue", "cat"],
    ["4", "2100", "red", "dog"],
    ["0.75", "880", "blue", "dog"],
]
VALUES = [[1.5, 1200, 1], [2.25, 950, 0], [-0.5, 13400, 1], [3.125, 720, 0], [4, 2100, 1], [0.75, 880, 0]]


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


CLEAN = lines([HEADER, *ROWS])


def read(data, like=None, **options):
    source = Source("file.csv", data.encode() if isinstance(data, str) else data)
    return read_table(source, ReadOptions(**options), like and like.schema, NEW if like else TRAINING)


def load(data, sheet=None, **choices):
    return build_dataset(read(data), Choices(**choices), sheet and read(sheet))


def match(training, new, sheet=None):
    table, sheet = read(training), sheet and read(sheet)
    new_table = read(new, like=table)
    loaded = build_dataset(table, sheet=sheet, lacking=lacking_columns(table, new_table))
    return match_rows(new_table, loaded.dataset, sheet)


def unlabelled(loaded):
    return unlabelled_rows(loaded.table, loaded.unlabelled, loaded.dataset)


def workbook(**sheets):
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return output.getvalue()


def assert_is_clean(dataset):
    np.testing.assert_array_equal(dataset.values, VALUES)
    assert [dataset.classes[label] for label in dataset.labels] == [row[-1] for row in ROWS]


def has_note(subject, *parts):
    return any(all(part in str(note) for part in parts) for note in subject.notes)


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return packed.getvalue()
