"""The plot with the star: its plane state, what it draws, and what it can ask for."""
