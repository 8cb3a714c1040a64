"""From a file to a Dataset, and from predictions back to a file.

Source (bytes) -> RawTable (rows of cells) -> Table (named columns, samples in rows) -> Dataset and NewRows.
"""

from knn_core.tables.build import Loaded, build_dataset
from knn_core.tables.choices import Choices
from knn_core.tables.formats.source import Source
from knn_core.tables.match import match_rows
from knn_core.tables.read import read_table
from knn_core.tables.table import ReadOptions, Table

__all__ = ["Choices", "Loaded", "ReadOptions", "Source", "Table", "build_dataset", "match_rows", "read_table"]
