"""The `w2vlite` command, which only parses arguments and prints."""

from ._main import main
