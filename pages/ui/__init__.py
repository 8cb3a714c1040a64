"""What the pages share. It lives in a folder, or Streamlit would list each file as a page."""
