"""KNN Lab's dashboard: `streamlit run app.py`."""

from pages.ui.shell import run

run()
