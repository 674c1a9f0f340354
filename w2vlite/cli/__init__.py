"""The `w2vlite` command. Argument parsing and printing only."""

from ._main import main

__all__ = ["main"]
