"""Real data that comes with KNN Lab. CREDITS.md, beside the files, gives the licences."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from knn_core.data.dataset import Dataset, banded


class Sample(NamedTuple):
    title: str
    file: str
    about: str
    drawing: tuple[tuple[int, ...], ...] = ()  # the strokes that the new point starts as


SAMPLES = {
    "iris": Sample("Iris flowers", "iris.csv", "Three species of iris. R. A. Fisher (1936), CC BY 4.0."),
    "wine": Sample("Wine", "wine.csv", "The chemistry of three cultivars. M. Forina and others, CC BY 4.0."),
    "breast_cancer": Sample(
        "Breast cancer", "breast_cancer.csv", "Cell nuclei from biopsies. Wolberg, Street and Mangasarian, CC BY 4.0."
    ),
    "penguins": Sample("Penguins", "penguins.csv", "Three Antarctic species. K. Gorman and Palmer Station LTER, CC0."),
    "digits": Sample(
        "Handwritten digits",
        "digits.csv.gz",
        "8 by 8 pictures. E. Alpaydin and C. Kaynak (1998), CC BY 4.0.",
        ((20, 15, 75, 15, 45, 90), (35, 55, 75, 52)),
    ),
    "auto": Sample(
        "Cars (a number)",
        "auto.csv",
        "Miles per gallon of cars from 1970 to 1982. StatLib and R. Quinlan (1993), CC BY 4.0.",
    ),
    "khan": Sample(
        "Childhood tumours (Khan)",
        "khan.csv.gz",
        "2,308 genes in four kinds of tumour. J. Khan and others (2001), from the ISLP package.",
    ),
}


def load_sample(key: str) -> Dataset:
    frame = pd.read_csv(Path(__file__).with_name(SAMPLES[key].file))
    label = frame.columns[-1]
    column = frame.pop(label)
    labels, classes = pd.factorize(column, sort=True)
    truth = (
        banded(column.to_numpy()) if column.dtype == float else {"labels": labels, "classes": tuple(map(str, classes))}
    )
    categories = {}
    for name in frame.select_dtypes(exclude="number"):
        codes, names = pd.factorize(frame[name], sort=True)
        frame[name], categories[name] = np.where(codes < 0, np.nan, codes), tuple(names)
    values = np.ascontiguousarray(frame, dtype=np.float64)
    return Dataset(SAMPLES[key].title, values, tuple(frame), label=label, categories=categories, **truth)
