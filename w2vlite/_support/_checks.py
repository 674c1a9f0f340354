"""Checks of arguments, and second names for them."""

import functools
import inspect
import math
import numbers
from collections.abc import Callable, Collection
from typing import Any, TypeVar, cast

import numpy as np

from ._messages import quoted

_NUMBERS = (int, float, np.bool_, numbers.Real)  # the abstract class is slow to test, so it comes last

Function = TypeVar("Function", bound=Callable[..., Any])


def real_number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """Return `value` as a float, if it is a finite number from `low` to `high`."""
    if not isinstance(value, _NUMBERS):
        raise TypeError(f"{name} must be a number, not {quoted(value)}")
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite, not {value}")
    if float(value) < low:
        raise ValueError(f"{name} must be at least {low:,}, not {value}")
    if float(value) > high:
        raise ValueError(f"{name} must be at most {high:,}, not {value}")
    return float(value)


def whole_number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> int:
    """Return `value` as an int, if it is a whole number from `low` to `high`. 1e6 counts as one."""
    if not real_number(name, value, low, high).is_integer():
        raise ValueError(f"{name} must be a whole number, not {value}")
    return int(value)


def fraction(name: str, value: Any) -> float:
    """Return `value` as a float, if it is at least 0 and below 1."""
    if real_number(name, value, 0) >= 1:
        raise ValueError(f"{name} must be below 1, not {value}")
    return float(value)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {list(choices)}, not {quoted(value)}")
    return value


def check_workers(workers: Any) -> int:
    """Return a valid `workers` setting as an int. A share of the cores, such as 1.5, is rounded down."""
    if real_number("workers", workers, -1) <= 0 and workers != -1:
        raise ValueError(f"workers must be at least 1, or -1 for all cores, not {workers}")
    return int(workers) or 1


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
    doc = f"The same as `{name}`."
    return property(lambda self: getattr(self, name), lambda self, value: setattr(self, name, value), doc=doc)


class Computed:
    """An attribute that is computed, unless a program has stored its own under that name."""

    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self._compute = compute

    def __get__(self, owner: Any, kind: Any = None) -> Any:
        return self if owner is None else self._compute(owner)
