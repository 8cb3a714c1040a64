"""The Playground without its page: scenes, their links, and what to draw for them."""
