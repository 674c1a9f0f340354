"""Checks of numeric arguments, with errors that name them."""

import math
import numbers
from typing import Any

import numpy as np


def real_number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """Return `value` as a float, if it is a finite number from `low` to `high`."""
    if not isinstance(value, numbers.Real | np.bool_):
        raise TypeError(f"{name} must be a number, not {value!r:.80}")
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
