"""Python values as JSON plus arrays. What JSON lacks becomes a one-entry object: {"tuple": [1, 2]}."""

import base64
import collections
import datetime
import decimal
import fractions
import math
import pathlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._support import quoted
from ._functions import function_named, name_of_function

_NATIVE = {str, int, bool, type(None)}
_COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset}
_MAPPINGS: dict[str, Any] = {"dict": dict, "counter": collections.Counter, "ordered_dict": collections.OrderedDict}
_FACTORIES = {kind.__name__: kind for kind in (int, float, str, list, set, dict, tuple, bool)}

# tag: (type, value to parts, parts to value)
_COMPOSITES: dict[str, tuple[type, Callable[[Any], Sequence[Any]], Callable[..., Any]]] = {
    "float": (float, lambda value: [repr(value)], float),  # NaN and the infinities
    "complex": (complex, lambda value: [value.real, value.imag], complex),
    "bytes": (bytes, lambda value: [base64.b64encode(value).decode()], base64.b64decode),
    "range": (range, lambda value: [value.start, value.stop, value.step], range),
    "deque": (collections.deque, lambda value: [list(value), value.maxlen], collections.deque),
    "decimal": (decimal.Decimal, lambda value: [str(value)], decimal.Decimal),
    "fraction": (fractions.Fraction, lambda value: value.as_integer_ratio(), fractions.Fraction),
    "path": (pathlib.PurePath, lambda value: [str(value)], pathlib.Path),
    "datetime": (datetime.datetime, lambda value: [value.isoformat()], datetime.datetime.fromisoformat),
    "date": (datetime.date, lambda value: [value.isoformat()], datetime.date.fromisoformat),
    "timedelta": (
        datetime.timedelta,
        lambda value: [value.days, value.seconds, value.microseconds],
        datetime.timedelta,
    ),
    "dtype": (np.dtype, lambda value: [np.empty(0, value)], lambda empty: empty.dtype),
}


def random_state(state: Any) -> np.random.RandomState:
    """Return a RandomState in the given state."""
    words, position = (state["state"]["key"], state["state"]["pos"]) if isinstance(state, dict) else state[1:3]
    if not 0 <= position <= len(words) == 624:  # NumPy would read out of bounds
        raise ValueError("the random generator's state is invalid")
    generator = np.random.RandomState(0)
    generator.set_state(state)
    return generator


class ValueEncoder:
    """Turns values into JSON data and collects their arrays. `other` gets the first chance at unknown types."""

    def __init__(self, other: Callable[[Any], Any]) -> None:
        self.arrays: list[np.ndarray] = []
        self._other = other

    def encode(self, value: Any) -> Any:
        """Return JSON data for `value`, or raise TypeError."""
        kind = type(value)
        if kind in _NATIVE or (kind is float and math.isfinite(value)):
            return value
        if kind is list:
            return value.copy() if set(map(type, value)) <= _NATIVE else [self.encode(item) for item in value]
        if isinstance(value, np.ndarray | np.generic):
            return self._encode_array(value)
        tag, parts = self._take_apart(value)
        return {tag: self.encode(list(parts))}

    def _take_apart(self, value: Any) -> tuple[str, Any]:
        kind = type(value)
        if kind in _COLLECTIONS.values():
            return kind.__name__, value
        for tag, mapping in _MAPPINGS.items():
            if kind is mapping:
                return tag, [list(value), list(value.values())]
        if kind is collections.defaultdict and value.default_factory in _FACTORIES.values():
            return "defaultdict", [value.default_factory.__name__, list(value), list(value.values())]
        if kind is np.random.RandomState:
            return "random_state", value.get_state()
        for tag, (base, take_apart, _) in _COMPOSITES.items():
            if isinstance(value, base):
                return tag, take_apart(value)
        if parts := self._other(value):
            return "object", parts
        if name := name_of_function(value):
            return "function", name
        raise TypeError(f"{quoted(value)} is neither plain data nor a function or class that has a global name")

    def _encode_array(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            if value.dtype.kind in "biuSU" or value.dtype.char in "efd":  # these may be keys, a million at a time
                return {"scalar": [value.dtype.str, self.encode(value.item())]}
            return {"item": [self.encode(np.asarray(value))]}
        if not value.dtype.hasobject:
            self.arrays.append(value)
            return {"array": [len(self.arrays) - 1]}
        items = value.ravel().tolist()
        shapes = {(item.ndim, item.dtype) if isinstance(item, np.ndarray) else (0, None) for item in items}
        if value.ndim == 1 and len(shapes) == 1 and shapes.pop()[0] == 1:  # such as each word's path in the tree
            return {"ragged": self.encode([np.concatenate(items), np.cumsum([0, *map(len, items)])])}
        return {"objects": self.encode([list(value.shape), items])}


def ragged(flat: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return an array of the arrays ``flat[starts[i]:starts[i + 1]]``."""
    flat, bounds = np.asarray(flat), starts.tolist()
    return np.fromiter(map(flat.__getitem__, map(slice, bounds, bounds[1:])), object, len(bounds) - 1)


def decode(data: Any, arrays: Sequence[np.ndarray], build_object: Callable[..., Any]) -> Any:
    """Return the inverse of `ValueEncoder.encode`."""
    builders: dict[str, Callable[..., Any]] = {
        "array": arrays.__getitem__,
        "scalar": lambda dtype, value: np.dtype(dtype).type(value),
        "item": lambda array: array[()],
        "ragged": ragged,
        "objects": lambda shape, items: np.fromiter(items, object, len(items)).reshape(shape),
        "defaultdict": lambda name, *columns: collections.defaultdict(_FACTORIES[name], zip(*columns, strict=True)),
        "random_state": lambda *state: random_state(state),
        "function": function_named,
        "object": build_object,
    }

    def build(item: Any) -> Any:
        if isinstance(item, list):
            return item if set(map(type, item)) <= _NATIVE else [build(part) for part in item]
        if not isinstance(item, dict):
            return item
        ((tag, parts),) = item.items()
        if tag in _COLLECTIONS:
            return _COLLECTIONS[tag](build(parts))
        if tag in _MAPPINGS:
            return _MAPPINGS[tag](dict(zip(*build(parts), strict=True)))
        return (builders.get(tag) or _COMPOSITES[tag][2])(*build(parts))

    return build(data)
