"""From bytes to cells of text."""
