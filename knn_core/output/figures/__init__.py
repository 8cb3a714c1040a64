"""Figures. Each builder takes data and returns a Plotly figure or an image; none knows about Streamlit."""
