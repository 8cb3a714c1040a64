"""The usual dashboard: Streamlit, scikit-learn and a Plotly heatmap of 300 x 300 cells, as ours has."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st
from sklearn.datasets import make_moons
from sklearn.neighbors import KNeighborsClassifier

X, y = make_moons(500, noise=0.25, random_state=0)
k = st.slider("K", 1, 100, 7)
model = KNeighborsClassifier(k).fit(X, y)
xs, ys = (np.linspace(column.min(), column.max(), 300) for column in X.T)
shares = model.predict_proba(np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2))[:, 1].reshape(300, 300)
figure = go.Figure(go.Heatmap(x=xs, y=ys, z=shares, opacity=0.4, showscale=False))
figure.add_scatter(x=X[:, 0], y=X[:, 1], mode="markers", marker={"color": y})
for u, v in X[model.kneighbors([[0.5, 0.2]])[1][0]]:
    figure.add_scatter(x=[0.5, u], y=[0.2, v], mode="lines", line={"dash": "dash"})
st.plotly_chart(figure.update_layout(title=f"K = {k}", showlegend=False))
