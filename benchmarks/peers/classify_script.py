"""What an analyst would write instead of `knn-lab classify TRAIN NEW --k 15`."""

import sys

import pandas as pd
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

train, new = pd.read_csv(sys.argv[1]), pd.read_csv(sys.argv[2])
labels = train.pop("label")
model = make_pipeline(StandardScaler(), KNeighborsClassifier(15, n_jobs=-1)).fit(train, labels)
shares = model.predict_proba(new[train.columns])
new.assign(prediction=model.classes_[shares.argmax(axis=1)], vote_share=shares.max(axis=1)).to_csv(
    sys.stdout, index=False
)
