"""Showing users' text."""

import re
from typing import Any

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\ud800-\udfff]")


def printable(value: Any) -> str:
    """With escapes for what would break a line or a column, or steer a terminal."""
    return _CONTROL.sub(lambda found: ascii(found.group())[1:-1], str(value))
