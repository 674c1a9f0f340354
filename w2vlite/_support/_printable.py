"""Makes users' text and values safe to print."""

import itertools
import re
import reprlib
from collections.abc import Mapping, Set
from typing import Any

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_ITEMS_QUOTED = 20


def printable(value: Any, keep: str = "") -> str:
    """Return the value as text, with line breaks, tabs and terminal control codes escaped, except those in `keep`."""
    return _CONTROL.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], str(value))


class _Quoter(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxstring, self.maxother = 2, 100, 100
        self.maxlist = self.maxtuple = self.maxset = _ITEMS_QUOTED

    def repr1(self, value: Any, level: int) -> str:
        """Cut a container short first. reprlib would sort all of a dict, and print all of a subclass."""
        if isinstance(value, Mapping):
            value = dict(itertools.islice(value.items(), self.maxdict + 1))
        elif isinstance(value, Set):
            value = set(itertools.islice(value, _ITEMS_QUOTED + 1))
        elif isinstance(value, list | tuple):
            value = (list if isinstance(value, list) else tuple)(itertools.islice(value, _ITEMS_QUOTED + 1))
        elif isinstance(value, bytes):
            value = value[: self.maxother]
        return super().repr1(value, level)


def quoted(value: Any, longest: int = 100) -> str:
    """Return a value's `repr` for a message. It is short, and quick to make however large the value is."""
    text = _Quoter().repr(value)
    return text if len(text) <= longest else f"{text[: longest - 3]}..."
