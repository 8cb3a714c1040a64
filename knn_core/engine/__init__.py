"""Exact search and running votes, compiled: the one tuned place. docs/architecture.md explains it."""
