"""Runs a program with the patch. `_startup/sitecustomize.py` does the rest, in the program's own interpreter."""

import contextlib
import os
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Sequence
from typing import Any, NoReturn

from ..embedding import Word2Vec
from ._members import adds_to

_reported = weakref.WeakValueDictionary[int, Any]()


def run_patched(arguments: Sequence[str]) -> NoReturn:
    """Become ``python ARGUMENTS``, so that the streams, the signals and the exit status are the program's own."""
    descriptor, report = tempfile.mkstemp(prefix="w2vlite-run-")
    os.close(descriptor)
    paths = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_startup"), os.environ.get("PYTHONPATH")
    settings = {
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        "W2VLITE_RUN_REPORT": report,
        "W2VLITE_RUN_MAIN": "1",
    }
    command, environment = [sys.executable, *arguments], os.environ | settings
    if os.name == "nt":  # which cannot replace a process
        sys.exit(subprocess.call(command, env=environment))
    os.execve(sys.executable, command, environment)


@adds_to(Word2Vec)
class _Reporting:
    def _announce_training(self: Any) -> None:
        """Add a line to the run's report. Every process of the run does so for each model that it trains."""
        if (report := os.environ.get("W2VLITE_RUN_REPORT")) and id(self) not in _reported:
            _reported[id(self)] = self
            with contextlib.suppress(OSError), open(report, "a", opener=_unless_gone) as file:
                file.write(f"{self._saved_name}\n")


def _unless_gone(path: str, flags: int) -> int:
    """Open the report without creating it, because a worker may outlive the program that deletes it."""
    return os.open(path, flags & ~os.O_CREAT)
