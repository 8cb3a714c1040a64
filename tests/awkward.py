"""Files that every page and command must answer with a result, or with a message that names the cause."""

import gzip

import numpy as np
import pandas as pd

from knn_core.tables.export import to_excel
from tests.helpers import nasty_table, overlapping

X, y = overlapping(40, 3, 2)
GOOD = pd.DataFrame(X.round(3), columns=["a", "b", "c"]).assign(label=np.array(["no", "yes"])[y])


def _csv(table):
    return table.to_csv(index=False).encode()


def _many_classes():
    X, y = overlapping(900, 3, 300)
    return pd.DataFrame(X, columns=["a", "b", "c"]).assign(label=[f"class {label}" for label in y])


REFUSED = {
    "empty": (b"", "empty"),
    "a header alone": (b"a,b,label\n", "no rows"),
    "one row": (_csv(GOOD[:1]), "one row"),
    "one class": (_csv(GOOD.assign(label="yes")), "class"),
    "a picture": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a table"),
    "a truncated workbook": (to_excel({"Sheet1": GOOD})[:2000], "cut short"),
    "a truncated .gz": (gzip.compress(_csv(GOOD))[:200], "cut short"),
}
USABLE = {
    "two rows": b"a,b,label\n1.5,2.5,no\n3.5,0.5,yes\n",
    "one feature": _csv(GOOD[["a", "label"]]),
    "only text": _csv(GOOD.assign(a=np.where(y, "red", "blue"), b=["p", "q", "r", "s"] * 10).drop(columns="c")),
    "one number among text": _csv(GOOD.assign(b=["p", "q", "r", "s"] * 10).drop(columns="c")),
    "an all-missing column": _csv(GOOD.assign(b=np.nan)),
    "infinities": _csv(GOOD.assign(a=GOOD["a"].where(GOOD.index % 7 > 0, np.inf))),
    "near 1e300": _csv(GOOD.assign(a=GOOD["a"] * 1e299, b=GOOD["b"] * -1e298)),
    "near 1e-300": _csv(GOOD.assign(a=GOOD["a"] * 1e-300, b=GOOD["b"] * 1e-300).drop(columns="c")),
    "hundreds of classes": _csv(_many_classes()),
    "a number": _csv(GOOD.assign(label=GOOD["c"] + GOOD["a"] ** 2)),
    "a number from one feature": _csv(GOOD[["a"]].assign(target=GOOD["b"] * 1e90)),
    "a number from text": _csv(GOOD[["label"]].rename(columns={"label": "ward"}).assign(target=GOOD["b"] * 1e-90)),
    "three numbers": b"a,b,target\n1.5,2.5,0.1\n3.5,0.5,0.7\n2,2,0.4\n",
    "markup": nasty_table()[0],
}
