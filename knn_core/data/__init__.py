"""Datasets, where they come from, and how they are prepared for measuring distances."""
