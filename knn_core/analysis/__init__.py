"""What is worked out from a classifier and a dataset: splits, sweeps, scores, maps and evidence."""
