"""The check that comes before any work that will write."""

import glob
import os
from collections.abc import Iterable
from typing import Any

from .._support import is_url, local_path


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[Any]) -> None:
    """No output may be an input, under whatever name, or another output, or lack a folder to go in."""
    taken = {_identity(path): "is an input" for path in filter(None, inputs)}
    for path in filter(None, outputs):
        if reason := taken.get(_identity(path)) or _obstacle(path):
            raise ValueError(f"{path} {reason}; name another file to write")
        taken[_identity(path)] = "is named for two outputs"


def model_files(path: str | None) -> list[str]:
    """A model's file, and those in which gensim keeps its large arrays."""
    return [path, *glob.glob(f"{glob.escape(path)}.*.np[yz]")] if path else []


def _identity(path: str) -> Any:
    if is_url(path):
        return path
    if os.path.exists(path := local_path(path)):
        status = os.stat(path)
        return status.st_dev, status.st_ino
    return os.path.realpath(path)


def _obstacle(path: str) -> str | None:
    if is_url(path):
        return None
    if os.path.exists(path := local_path(path)) and not os.path.isfile(path):
        return "is a folder" if os.path.isdir(path) else None
    folder = os.path.dirname(os.path.realpath(path))
    if not os.path.isdir(folder) or path.endswith(("/", os.sep)):
        return "is in a folder that does not exist"
    return None if os.access(folder, os.W_OK) else "is in a read-only folder"
