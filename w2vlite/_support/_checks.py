"""Checks of arguments, with errors that name them."""

import math
import numbers
from collections.abc import Collection
from typing import Any

import numpy as np

from ._printable import quoted

_NUMBERS = (int, float, np.bool_, numbers.Real)  # the abstract class is slow to test, so it comes last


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
    """Return `value`, if it is among the choices."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {list(choices)}, not {quoted(value)}")
    return value


def check_workers(workers: Any) -> int:
    """Return a valid `workers` setting as an int. A share of the cores, such as 1.5, is rounded down."""
    if real_number("workers", workers, -1) <= 0 and workers != -1:
        raise ValueError(f"workers must be at least 1, or -1 for all cores, not {workers}")
    return int(workers) or 1
