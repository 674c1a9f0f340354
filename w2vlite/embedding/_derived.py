"""A model's public arrays that have a row for each word."""

import contextlib
from typing import Any

from ._alignment import align


class DerivedArray:
    """An attribute that catches up with `model.wv` before it is read or replaced, so its rows mean today's words."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, model: Any, owner: Any = None) -> Any:
        if model is None:
            return self
        if self._name not in vars(model):
            raise AttributeError(f"{type(model).__name__!r} object has no attribute {self._name!r}")
        _catch_up(model)
        return vars(model)[self._name]

    def __set__(self, model: Any, array: Any) -> None:
        _catch_up(model)
        vars(model)[self._name] = array
        if "_alignment" in vars(model):
            model._alignment.adopt(model, self._name)

    def __delete__(self, model: Any) -> None:
        self.__get__(model)
        del vars(model)[self._name]


def _catch_up(model: Any) -> None:
    if "_alignment" in vars(model) and model._alignment.has_missed_a_change(model) and len(model.wv.vectors):
        with contextlib.suppress(ValueError):  # a change is half done, or a fault that the next call will report
            align(model)
