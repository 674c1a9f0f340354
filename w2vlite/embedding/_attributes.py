"""The attributes of a model that do more than hold a value."""

from collections.abc import Callable
from typing import Any

from .._support import Change
from ._outputs import MATRIX_NAMES
from ._refitting import follow_new_words


class _Attribute:
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, model: Any, owner: Any = None) -> Any:
        return self if model is None else self._read(model)

    def _read(self, model: Any) -> Any:
        if self._name not in vars(model):
            raise AttributeError(f"{type(model).__name__!r} object has no attribute {self._name!r}")
        return vars(model)[self._name]

    def __delete__(self, model: Any) -> None:
        _Attribute._read(self, model)
        del vars(model)[self._name]


def _unless_training(model: Any, change: Callable[[], None]) -> None:
    """Make a change under the lock of the model's store, if it has one."""
    if guard := getattr(vars(model).get("wv"), "_store_guard", None):
        with guard.lock:
            guard.check_not_training()
            change()
    else:
        change()


class Store(_Attribute):
    """`wv` or `dv`, which cannot be replaced while it is being trained."""

    def __set__(self, model: Any, wv: Any) -> None:
        if wv is None or wv is not vars(model).get(self._name):
            _unless_training(model, Change().assign(model, **{self._name: wv}).commit)


class OutputArray(_Attribute):
    """One of the objectives' arrays, whose rows always stand for the present words.

    As in gensim, a model that lacks the array has None for `cum_table`, and no attribute at all for a matrix.
    """

    def _read(self, model: Any) -> Any:
        if self._name not in model._output_layers.arrays():
            return super()._read(model) if self._name in MATRIX_NAMES else None
        follow_new_words(model)
        model._output_layers.note_shared(self._name)
        return model._output_layers.arrays()[self._name]

    def __set__(self, model: Any, array: Any) -> None:
        def assign() -> None:
            follow_new_words(model)
            change = Change().assign(model, _output_layers=model._output_layers.with_users_array(self._name, array, wv))
            if array is None and self._name in MATRIX_NAMES:
                change.assign(model, **{self._name: None})
            change.commit()

        wv = vars(model).get("wv")
        if array is not None and array is model._output_layers.arrays().get(self._name):  # as after ``*=``
            return
        if self._name in MATRIX_NAMES:
            _unless_training(model, assign)
        else:
            assign()

    def __delete__(self, model: Any) -> None:
        self._read(model)
        change = Change().assign(model, _output_layers=model._output_layers.with_arrays({self._name: None}))
        _unless_training(model, change.call(vars(model).pop, self._name, None).commit)


class FixedSetting(_Attribute):
    """A setting that only the constructor can choose.

    A program for gensim may use the same name for something of its own, so a value that is no such setting is kept.
    """

    def __init__(self, private_name: str, is_setting: Callable[[Any], bool]) -> None:
        self._private_name, self._is_setting = private_name, is_setting

    def _read(self, model: Any) -> Any:
        return vars(model).get(self._name, getattr(model, self._private_name))

    def __set__(self, model: Any, value: Any) -> None:
        if "alpha" in vars(model) and self._is_setting(value) and value != getattr(model, self._private_name):
            raise _CannotChange(f"{self._name} cannot be changed; make a new model with {self._name}={value!r}")
        vars(model)[self._name] = value


class _CannotChange(AttributeError, ValueError):
    """The error for changing a fixed setting. It is both an AttributeError and a ValueError."""
