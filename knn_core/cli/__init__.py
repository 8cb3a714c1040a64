"""The `knn-lab` command."""

from knn_core.cli.commands import main

__all__ = ["main"]
