"""Puts our models in the place of gensim's.

gensim's own code makes calls such as ``super(Word2Vec, self)``, so within its module a class's name must keep its
meaning. The module's globals therefore stay as they are, and a property on the module answers everyone else.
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
    """Each patched module gets a subclass."""


def _answering_with(name: str, stand_in: type) -> property:
    def read(module: Any) -> Any:
        return vars(module)[name] if _in_gensims_pickling.get() else vars(module).get("_stand_in", stand_in)

    return property(read, lambda module, replacement: vars(module).update(_stand_in=replacement))


def patch_gensim() -> None:
    """Make gensim's `Word2Vec`, `FastText` and `Doc2Vec` ours for the rest of the process, in libraries too."""
    if isinstance(sys.modules[gensim_class("Word2Vec").__module__], _PatchedModule):
        return
    for name, stand_in in _stand_ins.MODELS.items():
        _replace(gensim_class(name), stand_in)
    KeyedVectors.__bases__ += (gensim_class("KeyedVectors"),)  # for isinstance; every public method is still ours
    saver = gensim_class("SaveLoad")
    saver.save = _seeing_the_original(saver.save)
    saver.load = classmethod(_seeing_the_original(saver.load.__func__))


def _replace(original: type, stand_in: type) -> None:
    home, name = sys.modules[original.__module__], original.__name__
    home.__class__ = type("module", (_PatchedModule,), {name: _answering_with(name, stand_in)})
    for module in list(sys.modules.values()):
        if isinstance(module, types.ModuleType) and module is not home:
            _rebind(object.__getattribute__(module, "__dict__"), original, stand_in)  # vars() would wake a lazy module
    copyreg.pickle(original, _reduce_original)


def _rebind(names: dict[str, Any], original: type, stand_in: type) -> None:
    """Redirect an earlier ``from gensim.models import Word2Vec``, unless the module has built on that class."""
    if names.get(original.__name__) is original:
        classes = [value for value in list(names.values()) if isinstance(value, type)]
        if not any(kind.__module__ == names.get("__name__") and original in kind.__mro__ for kind in classes):
            names[original.__name__] = stand_in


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
    if _in_gensims_pickling.get():
        return object.__reduce_ex__(model, 2)
    return _blank_original, (type(model).__name__,), vars(model)


def _blank_original(name: str = "Word2Vec") -> Any:
    return object.__new__(gensim_class(name))
