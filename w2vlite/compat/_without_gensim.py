"""A package named gensim for a Python that has none, made of our modules at gensim's paths."""

import functools
import importlib
import importlib.util
import pickle
import sys
import types
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from typing import Any

from .._support import Source, writing
from ..formats import GENSIM_MODULES
from ._not_included import explain_missing
from ._stand_ins import ALL

MODEL_MODULES = [f"gensim.models.{name}" for name in ("keyedvectors", "word2vec", "fasttext", "doc2vec", "phrases")]

_OTHER_MODULES = """models models.callbacks models.fasttext_inner matutils parsing parsing.preprocessing scripts
    scripts.glove2word2vec similarities similarities.annoy test test.utils utils"""
_VERSION = "4.4.0"  # whose interface we follow; programs choose their spellings by it


class _Attributes:
    """Stands in for gensim's own classes. Pickling it under their names makes files that gensim opens."""

    def save(self, fname_or_handle: Source, *args: Any, **kwargs: Any) -> None:
        vars(self).pop("add_lifecycle_event", None)  # see `save_for_gensim`
        with writing(fname_or_handle) as file:
            pickle.dump(self, file, protocol=4)


def import_gensim() -> None:
    """Import gensim, or make that package if it is not installed."""
    try:
        importlib.import_module("gensim")
    except ImportError as error:
        if error.name not in ("gensim", None):  # it is installed, but something that it needs is not
            raise
        for path in ["gensim", *(f"gensim.{path}" for path in _OTHER_MODULES.split()), *MODEL_MODULES]:
            _add_module(path)
        _add_names_for_files()
        vars(sys.modules["gensim"])["__version__"] = _VERSION


def _add_module(path: str) -> None:
    ours, (parent, _, last) = importlib.import_module(path.replace("gensim", "w2vlite")), path.rpartition(".")
    module = sys.modules[path] = importlib.util.module_from_spec(ModuleSpec(path, None))
    for name in ours.__all__ if parent else ():
        if not isinstance(value := getattr(ours, name), types.ModuleType):
            vars(module)[name] = ALL.get(getattr(value, "__name__", ""), value)
    vars(module)["__getattr__"] = explain_missing(path)
    if parent:
        setattr(sys.modules[parent], last, module)


def _add_names_for_files() -> None:
    """Add classes under gensim's names, for saved files. The patch then hides them, as it hides gensim's own."""
    for name, path in GENSIM_MODULES.items():
        if path in MODEL_MODULES:
            ours, theirs = getattr(sys.modules[path], name), type(name, (_Attributes,), {"__module__": path})
            for names in (vars(sys.modules[each]) for each in ("gensim.models", *MODEL_MODULES)):
                names.update({alias: theirs for alias, value in names.items() if value is ours})
    phrases = sys.modules["gensim.models.phrases"]
    _define(phrases, "original_scorer", phrases.original_scorer)
    _define(phrases, "npmi_scorer", phrases.npmi_scorer)
    _define(sys.modules["gensim.utils"], "call_on_class_only", lambda: None)


def _define(module: types.ModuleType, name: str, function: Callable[..., Any]) -> None:
    copy = functools.wraps(function)(lambda *args, **kwargs: function(*args, **kwargs))
    copy.__module__, copy.__qualname__ = module.__name__, name
    setattr(module, name, copy)
