"""The plot with the star: its view state, what it draws, and what it can ask for."""
