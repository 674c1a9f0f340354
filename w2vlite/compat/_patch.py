"""Puts our word2vec family in the place of gensim's.

gensim's own code makes calls such as ``super(Word2Vec, self)``, and pickles its objects by their classes' names. So its
modules' globals stay as they are, and a property on each module answers everyone else. If gensim is not
installed, a package of that name is made of our modules at gensim's paths.
"""

import copyreg
import functools
import importlib
import importlib.util
import inspect
import logging
import operator
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import types
import warnings
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec
from typing import Any, NoReturn

from .._support import Source, writing
from ..formats import GENSIM_MODULES
from ._not_included import explain_missing
from ._stand_ins import ALL, choose_default_steps

logger = logging.getLogger("w2vlite.compat")

_MODEL_MODULES = [f"gensim.models.{name}" for name in ("keyedvectors", "word2vec", "fasttext", "doc2vec", "phrases")]
_OTHER_MODULES = """models models.callbacks models.fasttext_inner matutils parsing parsing.preprocessing scripts
    scripts.glove2word2vec similarities similarities.annoy test test.utils utils"""
_FASTER_HELPERS = {
    "utils": ["deaccent", "simple_preprocess", "simple_tokenize", "tokenize"],
    "parsing.preprocessing": ["stem_text", "strip_multiple_whitespaces"],
}
_VERSION = "4.4.0"  # whose interface we follow; programs choose their spellings by it
# These build on the original classes, or look them up to save and load their objects.
_SEE_ORIGINALS = {"gensim.utils", "gensim.models.poincare", *_MODEL_MODULES, __name__}
_originals: dict[str, Any] = {}


def patch_gensim(*, adaptive: bool | None = None) -> None:
    """Replace gensim's Word2Vec, FastText, Doc2Vec, KeyedVectors, Phrases and tokenizers with w2vlite's.

    This lasts for the rest of the process, and also affects modules that have already imported those classes. If gensim
    is not installed, ``import gensim`` then gives a package with only these classes and their helpers.

    Args:
        adaptive: If False, the models that the program makes from now on take gensim's plain steps by default.
    """
    _import_gensim()  # under `w2vlite run`, this makes the patch itself
    if adaptive is not None:
        choose_default_steps(adaptive)
    if _originals:
        return
    modules = [sys.modules[name] for name in _MODEL_MODULES]
    originals = {name: old for module in modules for name, old in vars(module).items() if ALL.get(name, old) is not old}
    stand_ins = {id(original): ALL[name] for name, original in originals.items()}
    _originals.update(originals)
    for module in modules:
        _answer_with_ours(module, stand_ins)
    for name, module in list(sys.modules.items()):
        if isinstance(module, types.ModuleType) and name not in _SEE_ORIGINALS and not name.startswith("w2vlite."):
            _rebind(object.__getattribute__(module, "__dict__"), stand_ins)  # vars() would wake a lazy module
    for original in (classes := [each for each in originals.values() if isinstance(each, type)]):
        copyreg.pickle(original, _reduce_original)
    if train := vars(originals["Word2Vec"]).get("train"):
        originals["Word2Vec"].train = _with_warning(train)
    for path, names in _FASTER_HELPERS.items():
        _speed_up(path, names)
    only_in_38 = importlib.import_module("w2vlite.models.utils_any2vec")
    sys.modules["gensim.models.utils_any2vec"] = vars(sys.modules["gensim.models"])["utils_any2vec"] = only_in_38
    logger.info("w2vlite has replaced gensim's %s", ", ".join(ALL))
    logging.getLogger("w2vlite").parent = logging.getLogger("gensim")  # so that a program's settings for that hold
    for original in classes:
        _warn_of_subclasses(original)


def load_ipython_extension(ipython: Any) -> None:
    """Call `patch_gensim`. This is what ``%load_ext w2vlite`` runs in a notebook."""
    patch_gensim()


def run_patched(arguments: Sequence[str], adaptive: bool) -> NoReturn:
    """Become ``python ARGUMENTS``, so that the streams, the signals and the exit status are the program's own.

    `_startup/sitecustomize.py` makes the patch, in the program's own interpreter.
    """
    descriptor, report = tempfile.mkstemp(prefix="w2vlite-run-")
    os.close(descriptor)
    paths = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_startup"), os.environ.get("PYTHONPATH")
    settings = {
        "PYTHONPATH": os.pathsep.join(filter(None, paths)),
        "W2VLITE_RUN_REPORT": report,
        "W2VLITE_RUN_MAIN": "1",
        "W2VLITE_RUN_ADAPTIVE": str(int(adaptive)),
    }
    command, environment = [sys.executable, *arguments], os.environ | settings
    if os.name == "nt":  # which cannot replace a process
        signal.signal(signal.SIGINT, lambda *_: None)  # The program gets Ctrl-C too, and may need time to save.
        sys.exit(subprocess.call(command, env=environment))
    os.execve(sys.executable, command, environment)


def _speed_up(path: str, names: list[str]) -> None:
    """Make gensim's own functions call ours. They stay the same objects, so lists and pickles that hold them work."""

    def forward(*args: Any, _choose: Any = None, **kwargs: Any) -> Any:
        return _choose()(*args, **kwargs)

    def forward_generator(*args: Any, _choose: Any = None, **kwargs: Any) -> Iterator[Any]:
        yield from _choose()(*args, **kwargs)

    theirs, ours = (vars(importlib.import_module(f"{package}.{path}")) for package in ("gensim", "w2vlite"))
    functions = {name: theirs[name] for name in names if getattr(theirs.get(name), "__globals__", None) is theirs}
    # A program may replace what they use, such as the pattern PAT_ALPHABETIC. It then gets gensim's code.
    used = {name: theirs[name] for each in functions.values() for name in each.__code__.co_names if name in theirs}
    read_used = operator.itemgetter("__name__", *used)
    unchanged = read_used(theirs)

    def choose(faster: Any, original: Any) -> Any:
        return faster if read_used(theirs) == unchanged else original

    for name, function in functions.items():
        original = types.FunctionType(function.__code__, theirs, name, function.__defaults__)
        function.__kwdefaults__ = {"_choose": functools.partial(choose, ours[name], original)}
        # From Python 3.13, a generator function is meant to take only a generator's code.
        function.__code__ = (forward_generator if inspect.isgeneratorfunction(original) else forward).__code__
        function.__defaults__, function.__wrapped__ = None, original


def _answer_with_ours(module: types.ModuleType, stand_ins: dict[int, Any]) -> None:
    ours = importlib.import_module(module.__name__.replace("gensim", "w2vlite"))
    for name in ours.__all__:  # such as the names that only gensim 3.8 had
        vars(module).setdefault(name, getattr(ours, name))
    answers = {
        name: _answer(value, stand_ins[id(value)]) for name, value in vars(module).items() if id(value) in stand_ins
    }
    module.__class__ = type("module", (types.ModuleType,), answers)


def _answer(original: Any, stand_in: Any) -> property:
    answer = stand_in

    def read(module: Any) -> Any:
        return original if _caller_sees_originals() else answer

    def write(module: Any, value: Any) -> None:
        nonlocal answer
        answer = stand_in if value is original else value  # `mock.patch` puts back what it found in the globals

    return property(read, write)


def _caller_sees_originals() -> bool:
    caller = sys._getframe(1).f_back
    return caller is not None and caller.f_globals.get("__name__") in _SEE_ORIGINALS


def _rebind(names: dict[str, Any], stand_ins: dict[int, Any]) -> None:
    """Redirect each earlier ``from gensim... import X as Y``, unless the module has built on that class."""
    for name, value in list(names.items()):
        if id(value) in stand_ins:
            # A FastText goes together with its vectors.
            bases = [value, _originals["FastTextKeyedVectors"]] if value is _originals["FastText"] else [value]
            if all(each.__module__ != names.get("__name__") for base in bases for each in _subclasses(base)):
                names[name] = stand_ins[id(value)]


def _subclasses(value: Any) -> list[type]:
    children: list[type] = type.__subclasses__(value) if isinstance(value, type) else []
    return [each for child in children for each in (child, *_subclasses(child))]


def _warn_of_subclasses(original: Any) -> None:
    for subclass in original.__subclasses__():
        if not subclass.__module__.startswith("gensim."):
            warnings.warn(
                f"{subclass.__module__}.{subclass.__qualname__} is built on gensim's own {original.__name__}, so it "
                "and its module go on using that; call patch_gensim() before it is defined, or use `w2vlite run`",
                stacklevel=3,
            )


def _with_warning(train: Callable[..., Any]) -> Callable[..., Any]:
    """Make gensim's `train` warn, to reveal uses that the patch missed, such as a model that already existed."""

    @functools.wraps(train)
    def call(model: Any, *args: Any, **kwargs: Any) -> Any:
        warnings.warn(
            f"gensim, and not w2vlite, is training this {type(model).__name__}; call patch_gensim() before the program "
            "first uses gensim, or convert the model with w2vlite.from_gensim",
            stacklevel=2,
        )
        return train(model, *args, **kwargs)

    return call


def _reduce_original(instance: Any) -> Any:
    """Pickle one of gensim's own objects, although the name of its class now leads to ours."""
    reduced: Any = object.__reduce_ex__(instance, 2)
    if _caller_sees_originals():
        return reduced
    return _blank_original, (type(instance).__name__, *reduced[1][1:]), *reduced[2:]


def _blank_original(name: str = "Word2Vec", *arguments: Any) -> Any:
    """Make an empty instance of gensim's own class. Released pickles refer to this function by name."""
    modules = map(vars, map(importlib.import_module, _MODEL_MODULES))
    original = next(names[name] for names in modules if name in names)
    return original.__new__(original, *arguments)


class _Attributes:
    """Stands in for gensim's own classes. Pickling it under their names makes files that gensim opens."""

    def save(self, fname_or_handle: Source, *args: Any, **kwargs: Any) -> None:
        vars(self).pop("add_lifecycle_event", None)  # see `save_for_gensim`
        with writing(fname_or_handle) as file:
            pickle.dump(self, file, protocol=4)  # It must be called from this module, which is in `_SEE_ORIGINALS`.


def _import_gensim() -> None:
    """Import gensim, or make a package of that name if it is not installed."""
    try:
        importlib.import_module("gensim")
    except ImportError as error:
        if error.name not in ("gensim", None):  # it is installed, but something that it needs is not
            raise
        for path in ["gensim", *(f"gensim.{path}" for path in _OTHER_MODULES.split()), *_MODEL_MODULES]:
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
        if path in _MODEL_MODULES:
            ours, theirs = getattr(sys.modules[path], name), type(name, (_Attributes,), {"__module__": path})
            for names in (vars(sys.modules[each]) for each in ("gensim.models", *_MODEL_MODULES)):
                names.update({alias: theirs for alias, value in names.items() if value is ours})
    phrases = sys.modules["gensim.models.phrases"]
    _define(phrases, "original_scorer", phrases.original_scorer)
    _define(phrases, "npmi_scorer", phrases.npmi_scorer)
    _define(sys.modules["gensim.utils"], "call_on_class_only", lambda: None)


def _define(module: types.ModuleType, name: str, function: Callable[..., Any]) -> None:
    copy = functools.wraps(function)(lambda *args, **kwargs: function(*args, **kwargs))
    copy.__module__, copy.__qualname__ = module.__name__, name
    setattr(module, name, copy)
