"""Errors of several types at once, so that a program catches them whether it was written for gensim or for us."""

import functools
from typing import Any, cast


def error_of(message: str, *kinds: type[Exception]) -> Exception:
    """Return an error that is of all these types. Tracebacks show the name of the first."""
    return _joint_type(*cast(Any, kinds))(message)


@functools.cache
def _joint_type(*kinds: Any) -> type[Exception]:
    def initialize(error: Any, message: str) -> None:
        if isinstance(error, UnicodeDecodeError):
            UnicodeDecodeError.__init__(error, "utf-8", b"", 0, 0, message)
        error.args = (message,)

    bases = [kind for kind in dict.fromkeys(kinds) if not any(kind in other.__mro__[1:] for other in kinds)]
    members = {
        "__module__": "builtins",
        "__init__": initialize,
        "__str__": lambda error: error.args[0],
        "__reduce__": lambda error: (error_of, (error.args[0], *kinds)),
    }
    return type(kinds[0].__name__, tuple(bases), members)
