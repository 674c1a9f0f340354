"""Functions in saved files. They are stored by name, and opening a file never imports or calls one."""

import pkgutil
import sys
import types
from dataclasses import dataclass
from typing import Any


def find_imported(module: str, name: str) -> Any:
    """Return the object of that dotted name in a module that is already imported, or None."""
    found: Any = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, "__dict__", {}).get(part)  # getattr could set off a lazy import
    return found.__func__ if isinstance(found, staticmethod) else found


class _NotImported(AttributeError, LookupError):
    """The error for a saved function that is not imported. The command line shows it as one line, with no traceback."""


@dataclass(frozen=True)
class MissingFunction:
    """Stands for a saved function whose module was not imported when the file was opened."""

    module: str
    name: str

    def resolve(self) -> Any:
        """Return the function, or raise an error that says what to import."""
        function = find_imported(self.module, self.name)
        if not callable(function):
            raise _NotImported(
                f"the saved function {self.module}.{self.name} is not defined; "
                f"opening a file never imports code, so load it from Python, after importing {self.module}"
            )
        return function

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.resolve()(*args, **kwargs)


def function_named(module: str, name: str) -> Any:
    """Return the function of that name, or a stand-in for it."""
    function = find_imported(module, name)
    return function if callable(function) else MissingFunction(module, name)


def name_of_function(function: Any) -> tuple[str, str] | None:
    """Return the (module, name) under which `function_named` finds it again, if it has one."""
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
