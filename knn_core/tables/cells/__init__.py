"""From cells of text to numbers and categories."""
