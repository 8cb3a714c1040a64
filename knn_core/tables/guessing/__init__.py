"""Where the header is, which lines are data, and what each column is for."""
