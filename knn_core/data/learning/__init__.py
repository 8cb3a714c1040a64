"""Learned scaling: how much each feature counts, found from the training rows. docs/automatic.md gives the method."""
