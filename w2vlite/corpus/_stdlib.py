"""Real English that every Python has: the docstrings and comments of its standard library."""

import re
import sysconfig
from collections.abc import Iterator
from pathlib import Path

_PROSE = re.compile(r'"""(.*?)"""|((?:#[^\n]*\n\s*)+)', re.DOTALL)
_WORD = re.compile(r"[a-z]{2,}")
_NOT_PROSE = {"site-packages", "dist-packages", "encodings"}
_SHORTEST_SENTENCE = 4


def stdlib_sentences() -> Iterator[list[str]]:
    """Yield each paragraph as lower-case words."""
    root = Path(sysconfig.get_path("stdlib"))
    for entry in sorted(path for path in root.iterdir() if path.name not in _NOT_PROSE):
        for path in [entry] if entry.suffix == ".py" else sorted(entry.glob("**/*.py")):
            for docstring, comment in _PROSE.findall(path.read_text("utf-8", errors="replace")):
                for paragraph in (docstring or comment).lower().split("\n\n"):
                    if len(words := _WORD.findall(paragraph)) >= _SHORTEST_SENTENCE:
                        yield words
