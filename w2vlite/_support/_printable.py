"""Makes users' text safe to print."""

import re
from typing import Any

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\ud800-\udfff]")


def printable(value: Any) -> str:
    """Return the value as text, with line breaks, tabs and terminal control codes escaped."""
    return _CONTROL.sub(lambda found: ascii(found.group())[1:-1], str(value))
