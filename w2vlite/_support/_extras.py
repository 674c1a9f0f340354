"""Optional dependencies."""

import importlib
from typing import Any


def import_extra(module: str, extra: str) -> Any:
    """Import a module that comes with one of w2vlite's extras."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'this needs {module}; install w2vlite with the extra "{extra}", as in: pip install ".[{extra}]"',
            name=error.name,
        ) from error
