"""What an analyst would write to cross-validate a random forest. The label is the last column."""

import sys

import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score

table = pd.read_csv(sys.argv[1])
labels = table.pop(table.columns[-1])
print(cross_val_score(RandomForestClassifier(n_jobs=-1), pd.get_dummies(table), labels, cv=5).mean())
