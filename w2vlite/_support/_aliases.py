"""Second names for keyword arguments and attributes, and defaults that depend on the call."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def also_accepts(**new_names: str) -> Callable[[Function], Function]:
    """Let a function take each keyword `old` in place of the parameter `new_names[old]`."""

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            for old in new_names.keys() & kwargs.keys():
                if new_names[old] in kwargs:
                    raise TypeError(f"{old}= is another name for {new_names[old]}=; give only one of them")
                kwargs[new_names[old]] = kwargs.pop(old)
            return function(*args, **kwargs)

        return cast(Function, call)

    return decorate


def if_omitted(name: str, choose: Callable[[Any, dict[str, Any]], Any]) -> Callable[[Function], Function]:
    """Let ``choose(self, keywords)`` supply an argument that is left out, while the signature keeps its default."""

    def decorate(method: Function) -> Function:
        position = list(inspect.signature(method).parameters).index(name)

        @functools.wraps(method)
        def call(self: Any, *args: Any, **kwargs: Any) -> Any:
            if len(args) < position and name not in kwargs:
                kwargs[name] = choose(self, kwargs)
            return method(self, *args, **kwargs)

        return cast(Function, call)

    return decorate


def alias_of(name: str) -> Any:
    """Return a second name for an attribute."""
    return property(
        lambda self: getattr(self, name), lambda self, value: setattr(self, name, value), doc=f"The same as `{name}`."
    )
