import csv
import io

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from knn_core.support.errors import InputError
from knn_core.tables import build_dataset, match_rows
from knn_core.tables.export import to_csv
from tests.tables.helpers import CLEAN, load, read

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
FRAGMENTS = [*',;\t |"\n\n\n#?-.ab012', "1.5", "1,234", "NA", "inf", "1e400", "gene", "id", "class", "Total", "é", "\0"]
junk = st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join)
damaged = st.builds(
    lambda at, cut, text: CLEAN[:at] + text + CLEAN[at + cut :], st.integers(0, 130), st.integers(0, 9), junk
)


@seeded
@given(
    rows=st.lists(st.lists(st.floats(-1e300, 1e300), min_size=2, max_size=2), min_size=1, max_size=8),
    remark=st.text('ab ,;"\t|é', max_size=8),
    separator=st.sampled_from(",;\t|"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    decimal=st.sampled_from(".,"),
)
def test_what_is_written_is_read_back(rows, remark, separator, line_end, encoding, decimal):
    rows = [[0.5, 0.25], *rows]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end)
    writer.writerow(["first", "second", "remark"])
    writer.writerows([*(repr(value).replace(".", decimal) for value in row), remark] for row in rows)
    table = read(text.getvalue().encode(encoding))
    assert table.numbers[:, :2].tolist() == rows
    assert table.preview()["remark"].tolist() == [remark] * len(rows)


@seeded
@given(data=st.one_of(st.binary(max_size=60), junk, damaged), genes_in_rows=st.sampled_from([None, None, True]))
def test_any_training_file_gives_a_sound_dataset_or_a_refusal(data, genes_in_rows):
    try:
        dataset = build_dataset(read(data, genes_in_rows=genes_in_rows)).dataset
    except InputError:
        return
    assert dataset.values.shape == (len(dataset.ids), len(dataset.features))
    assert not np.isinf(dataset.values).any()
    assert dataset.class_sizes.all()


@seeded
@given(data=st.one_of(junk, damaged))
def test_any_new_file_gives_matched_rows_or_a_refusal(data):
    loaded = load(CLEAN)
    try:
        dataset, rows = match_rows(read(data, like=loaded.table), loaded.dataset)
    except InputError:
        return
    assert rows.values.shape == (len(rows.original), len(dataset.features))
    assert len(list(csv.reader(io.StringIO(to_csv(rows.original).decode())))) == len(rows.ids) + 1
