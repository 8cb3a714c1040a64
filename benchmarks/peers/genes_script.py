"""A nested score for a gene matrix with pandas and scikit-learn. Genes are selected once per fold, not once per K."""

import sys

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

matrix = pd.read_csv(sys.argv[1], index_col=0).T
X = np.ascontiguousarray(matrix)
y = pd.read_csv(sys.argv[2], index_col=0).loc[matrix.index, "label"].factorize()[0]
folds = StratifiedKFold(5, shuffle=True, random_state=0)


def scores(train, test, ks):
    prepare = make_pipeline(SelectKBest(k=50), StandardScaler())
    known, new = prepare.fit_transform(X[train], y[train]), prepare.transform(X[test])
    return [KNeighborsClassifier(k).fit(known, y[train]).score(new, y[test]) for k in ks]


outer = []
for train, test in folds.split(X, y):
    inner = [scores(train[a], train[b], range(1, 51)) for a, b in folds.split(train, y[train])]
    outer += scores(train, test, [np.mean(inner, axis=0).argmax() + 1])
print(np.mean(outer))
