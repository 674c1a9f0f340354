"""Reads gensim's pickles without running anything that they name.

The unpickler gets no real class or function, bar a few inert built-ins: each global becomes a blank that
merely records its use. Afterwards, the uses on our list are turned into values, with their parts checked.
NumPy's own constructors are kept out too, since they would trust the file with pointers.
"""

import collections
import math
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from .._support import error_of, quoted
from ._container import random_state
from ._functions import function_named

_BUILT_INS: dict[str, Any] = {"hash": hash, "int": int, "long": int, "frozenset": frozenset}
_PLAIN = {str, bytes, int, float, bool, type(None)}


class RefusedPickle(pickle.UnpicklingError, ValueError):
    """A pickle that is damaged, or that asks for more than a model needs."""


@dataclass(eq=False)
class Instance:
    """What a pickle says of an object that is not plain data."""

    module: str
    name: str
    state: Any

    def __str__(self) -> str:
        return f"{self.module}.{self.name}"


class _Use:
    """Records a call of a global, or an instance of it. Each global gets a subclass of its own."""

    __slots__ = ("arguments", "state")
    origin: tuple[str, str]
    arguments: tuple[Any, ...]

    def __new__(cls, *arguments: Any) -> "_Use":
        use = super().__new__(cls)
        use.arguments, use.state = arguments, None
        return use

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module in ("builtins", "__builtin__") and name in _BUILT_INS:
            return _BUILT_INS[name]
        if module in ("collections", "UserString") and name == "defaultdict":
            return collections.defaultdict
        return type("Use", (_Use,), {"__slots__": (), "origin": (module, name)})


def _dtype(arguments: Any, state: Any) -> np.dtype:
    dtype = np.dtype(str(arguments[0]))
    if dtype.kind not in "biufcSUO":
        raise TypeError(f"arrays of {dtype} are not supported")
    return dtype.newbyteorder(state[1]) if state[1] in "<>" else dtype


def _array(data: Any, dtype: Any, shape: Any, order: Any) -> np.ndarray:
    if not dtype.hasobject:
        content = bytearray(data, "latin1") if isinstance(data, str) else bytearray(memoryview(data))
        return np.frombuffer(content, dtype).reshape(shape, order=order)
    if not isinstance(data, list) or len(data) != math.prod(shape):
        raise ValueError("an array does not match its shape")
    return np.fromiter(data, object, len(data)).reshape(shape)


def _pickled_array(arguments: Any, state: Any) -> np.ndarray:
    shape, dtype, by_column, data = state[-4:]
    return _array(data, dtype, shape, "F" if by_column else "C")


_RECIPES: dict[str, Callable[[Any, Any], Any]] = {
    "_codecs.encode": lambda arguments, state: str.encode(arguments[0], "latin1"),
    "__builtin__.bytes": lambda arguments, state: b"".join(arguments),  # an empty array's
    "gensim.models.doc2vec.Doctag": lambda arguments, state: arguments,  # a named tuple in 3.8
    "numpy.dtype": _dtype,
    "numpy.core.multiarray._reconstruct": _pickled_array,
    "numpy.core.multiarray.scalar": lambda arguments, state: _array(arguments[1], arguments[0], (), "C")[()],
    "numpy.core.numeric._frombuffer": lambda arguments, state: _array(*arguments),
    "numpy.random.__RandomState_ctor": lambda arguments, state: random_state(state),
    "numpy.random._pickle.__randomstate_ctor": lambda arguments, state: random_state(state),
    # A RandomState's own state makes these parts of it unnecessary.
    "numpy.random._pickle.__bit_generator_ctor": lambda arguments, state: None,
    "numpy.random.bit_generator.__pyx_unpickle_SeedSequence": lambda arguments, state: None,
}


class _Resolver:
    def __init__(self) -> None:
        self._done: dict[int, tuple[Any, Any]] = {}  # what is shared stays shared, and is visited once

    def resolve(self, value: Any) -> Any:
        if type(value) in _PLAIN:
            return value
        if id(value) not in self._done:
            self._done[id(value)] = (value, self._build(value))
        return self._done[id(value)][1]

    def _build(self, value: Any) -> Any:
        kind = type(value)
        if kind is collections.defaultdict and value.default_factory not in (int, None):
            raise TypeError("a defaultdict may only count")
        if kind in (dict, collections.defaultdict):
            if set(map(type, value)) | set(map(type, value.values())) <= _PLAIN:
                return value
            items = {self.resolve(key): self.resolve(item) for key, item in value.items()}
            return items if kind is dict else collections.defaultdict(int, items)
        if kind in (list, tuple, set, frozenset):
            return value if set(map(type, value)) <= _PLAIN else kind(map(self.resolve, value))
        if isinstance(value, _Use):
            module, name = value.origin
            if recipe := _RECIPES.get(f"{module.replace('numpy._core', 'numpy.core')}.{name}"):
                return recipe(self.resolve(value.arguments), self.resolve(value.state))
            instance = Instance(module, name, None)
            self._done[id(value)] = (value, instance)  # a callback may well refer back to its model
            instance.state = self.resolve(value.state)
            return instance
        if kind is type and issubclass(value, _Use):
            return function_named(*value.origin)
        return value


def unpickle_inertly(file: IO[bytes], name: str) -> Any:
    """Unpickle without running code. Anything but plain data, arrays and function names becomes an `Instance`."""
    try:
        return _Resolver().resolve(_Unpickler(file, encoding="latin1").load())
    except Exception as error:  # a damaged pickle can fail in any way
        message = f"{name} is damaged, cut off or not a model (at byte {file.tell()}): {quoted(error, 200)}"
        raise error_of(message, RefusedPickle, EOFError if isinstance(error, EOFError) else ValueError) from error
