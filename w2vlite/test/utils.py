"""Temporary files. The sample texts and `datapath` come from gensim."""

import contextlib
import os
import tempfile
from collections.abc import Iterator

from ..compat import explain_missing

__all__ = ["get_tmpfile", "temporary_file"]
__getattr__ = explain_missing(__name__)


def get_tmpfile(suffix: str) -> str:
    """Return the path for a file of this name in a new temporary folder, which is not deleted."""
    return os.path.join(tempfile.mkdtemp(), suffix)


@contextlib.contextmanager
def temporary_file(name: str = "") -> Iterator[str]:
    """Yield the path for a file of this name in a temporary folder, which is deleted afterwards."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        yield os.path.join(folder, name)
