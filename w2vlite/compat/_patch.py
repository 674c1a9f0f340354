"""Puts our Word2Vec in the place of gensim's.

gensim's Doc2Vec and FastText run code that calls ``super(Word2Vec, self)``, so within its own module that name
must keep its meaning. The module's globals therefore stay as they are, and a property on the module answers
everyone else.
"""

import contextvars
import copyreg
import functools
import sys
import types
from collections.abc import Callable
from typing import Any

from ..formats import gensim_class
from ..vectors import KeyedVectors
from . import _stand_ins

# pickle looks classes up by name, so it has to find the original while gensim saves or loads.
_in_gensims_pickling = contextvars.ContextVar("in_gensims_pickling", default=False)


class _PatchedModule(types.ModuleType):
    _stand_in: Any = _stand_ins.Word2Vec

    @property
    def Word2Vec(self) -> Any:
        return vars(self)["Word2Vec"] if _in_gensims_pickling.get() else self._stand_in

    @Word2Vec.setter
    def Word2Vec(self, replacement: Any) -> None:
        self._stand_in = replacement


def patch_gensim() -> None:
    """Make gensim's `Word2Vec` ours for the rest of the process, to speed up libraries that import gensim."""
    original = gensim_class("Word2Vec")
    home = sys.modules[original.__module__]
    if isinstance(home, _PatchedModule):
        return
    home.__class__ = _PatchedModule
    for module in list(sys.modules.values()):
        if isinstance(module, types.ModuleType) and module is not home:
            _rebind(object.__getattribute__(module, "__dict__"), original)  # vars() would wake a lazy module

    KeyedVectors.__bases__ += (gensim_class("KeyedVectors"),)  # for isinstance; every public method is still ours
    saver = gensim_class("SaveLoad")
    saver.save = _seeing_the_original(saver.save)
    saver.load = classmethod(_seeing_the_original(saver.load.__func__))
    copyreg.pickle(original, _reduce_original)


def _rebind(names: dict[str, Any], original: type) -> None:
    """Redirect an earlier ``from gensim.models import Word2Vec``, unless the module has built on that class."""
    if names.get("Word2Vec") is original:
        classes = [value for value in list(names.values()) if isinstance(value, type)]
        if not any(kind.__module__ == names.get("__name__") and original in kind.__mro__ for kind in classes):
            names["Word2Vec"] = _stand_ins.Word2Vec


def _seeing_the_original(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        token = _in_gensims_pickling.set(True)
        try:
            return function(*args, **kwargs)
        finally:
            _in_gensims_pickling.reset(token)

    return call


def _reduce_original(model: Any) -> Any:
    return object.__reduce_ex__(model, 2) if _in_gensims_pickling.get() else (_blank_original, (), vars(model))


def _blank_original() -> Any:
    return object.__new__(gensim_class("Word2Vec"))
