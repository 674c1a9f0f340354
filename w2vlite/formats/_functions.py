"""Functions in saved files. They are stored by name, and a file cannot make w2vlite call one of its choosing."""

import pkgutil
import sys
import types
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .._support import error_of

_TOKENIZERS = ("simple_preprocess", "simple_tokenize", "tokenize")
# These only split or hash a text, so any file may name them.
_HARMLESS = {
    "builtins": ("hash", "list", "str.split"),
    "gensim.parsing.preprocessing": ("preprocess_string",),
    "gensim.utils": _TOKENIZERS,
    "jieba": ("cut", "lcut"),
    "w2vlite.parsing.preprocessing": ("preprocess_string",),
    "w2vlite.utils": _TOKENIZERS,
    "w2vlite.utils._tokens": _TOKENIZERS,
}


def find_imported(module: str, name: str) -> Any:
    """Return the object of that dotted name in a module that is already imported, or None."""
    found: Any = sys.modules.get(module)
    if module.startswith("w2vlite.") and found and found.__spec__ is None:  # a stand-in for a module that has moved
        return getattr(found, name, None)
    for part in name.split("."):
        found = getattr(found, "__dict__", {}).get(part)  # getattr could set off a lazy import
    return found.__func__ if isinstance(found, staticmethod) else found


@dataclass(frozen=True)
class MissingFunction:
    """Stands for a function that a file names. Calling it raises an error, unless the function is a harmless one."""

    module: str
    name: str

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.name not in _HARMLESS.get(self.module, ()):
            message = (
                f"the file names the function {self.module}.{self.name}, but a file may not choose code to run; "
                "give a tokenizer to load in Python, as in load(path, tokenizer=...), and assign any other function"
            )
            raise error_of(message, LookupError, AttributeError)
        return pkgutil.resolve_name(f"{self.module}:{self.name}")(*args, **kwargs)

    def find(self) -> Any:
        """Return the function itself, or None if its module has not been imported."""
        return function if callable(function := find_imported(self.module, self.name)) else None


def function_named(module: str, name: str) -> Any:
    """Return a stand-in for the function of that name, or the function itself if it is harmless."""
    stand_in = MissingFunction(module, name)
    return (name in _HARMLESS.get(module, ()) and stand_in.find()) or stand_in


def with_functions(value: Any, of_others: Callable[[Any], Any]) -> Any:
    """Replace the stand-ins in plain containers by their functions. `of_others` is called with all other values."""
    if isinstance(value, MissingFunction):
        return value.find() or value
    if isinstance(value, dict):
        for key, item in value.items():
            value[key] = with_functions(item, of_others)
    elif type(value) in (list, tuple, set, frozenset):
        return type(value)(with_functions(item, of_others) for item in value)
    else:
        of_others(value)
    return value


def name_of_function(function: Any) -> tuple[str, str] | None:
    """Return the (module, name) under which a function can be found again, if it has one."""
    if isinstance(function, MissingFunction):
        return function.module, function.name
    module = getattr(getattr(function, "__objclass__", function), "__module__", None)  # such as str.split
    for attribute in ("__qualname__", "__name__"):  # a module may export a bound method, such as jieba.lcut
        if module and (name := getattr(function, attribute, None)) and find_imported(module, name) is function:
            return module, name
    return None


class _ExportedMethod(MissingFunction):
    """Unpickles as the function that it names."""

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (f"{self.module}:{self.name}",)


def with_portable_functions(state: dict[str, Any]) -> dict[str, Any]:
    """Make a pickle or a copy refer to a method such as `jieba.lcut` by name, and not hold the object behind it."""
    names = {key: name_of_function(value) for key, value in state.items() if isinstance(value, types.MethodType)}
    return state | {key: _ExportedMethod(*name) for key, name in names.items() if name}
