"""Loads gensim's installed test modules, unedited, so that what they import from gensim is w2vlite's."""

import builtins
import importlib.util
import sys
import types

import gensim.test.utils

import w2vlite


class Facade(types.ModuleType):
    """One of our modules, plus the names that gensim's tests import and that are no part of our interface."""

    def __init__(self, ours, **extras):
        super().__init__(ours.__name__)
        vars(self).update(extras, __getattr__=lambda name: getattr(ours, name))


class NotOurs:
    """A private name of gensim's, which only excluded tests use."""


keyedvectors = Facade(w2vlite.models.keyedvectors, _load_word2vec_format=NotOurs)
phrases = Facade(w2vlite.models.phrases, _PhrasesTransformation=NotOurs)
fasttext = Facade(w2vlite.models.fasttext, _unpack=NotOurs)
models = Facade(w2vlite.models, keyedvectors=keyedvectors, phrases=phrases, fasttext=fasttext)
utils = Facade(w2vlite.utils, check_output=NotOurs)
package = Facade(w2vlite, models=models, utils=utils, test=gensim.test)  # the last holds data and temporary files


def import_ours(name, globals=None, locals=None, fromlist=(), level=0):
    top, *parts = name.split(".")
    if top != "gensim":
        return builtins.__import__(name, globals, locals, fromlist, level)
    if name.startswith("gensim.test.test_"):
        return sys.modules[f"gensim_{parts[-1]}"]
    found = package
    for part in parts if fromlist else ():
        found = getattr(found, part)
    return found


def load_suite(name):
    origin = importlib.util.find_spec(f"gensim.test.{name}").origin
    spec = importlib.util.spec_from_file_location(f"gensim_{name}", origin)
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    module.__builtins__ = {**vars(builtins), "__import__": import_ours}
    spec.loader.exec_module(module)
    return module
