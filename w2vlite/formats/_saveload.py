"""The base class of everything that can be saved."""

import contextlib
import copy
import datetime
import importlib
import inspect
import logging
import platform
import sys
import types
from collections.abc import Iterable
from typing import Any, ClassVar, TypeVar

from .._support import CHUNK_BYTES, MODEL, Source, base_name, check_kind, error_of, name_of, open_seekable, quoted
from .._version import __version__
from ._container import MAGIC, ValueEncoder, check_mappable, decode, read_container, write_container
from ._functions import find_imported, with_functions
from ._gensim import gensim_class, is_pickle, make_gensim_object, read_gensim_file, read_gensim_object
from ._unpickler import RefusedPickle
from ._upgrades import upgrade

logger = logging.getLogger(__name__)

_SHORTEST_SIGNATURE = 42  # a model that is cut off before this looks like any zip file

Saved = TypeVar("Saved", bound="SaveLoad")

# Our own classes go by short names in files, so that the modules that define them are free to move.
_CLASSES: dict[str, type["SaveLoad"]] = {}


class _OnClassOnly(classmethod):
    """A class method that refuses instances, because ``model.load(path)`` would silently leave `model` unchanged."""

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return super().__get__(instance, owner)

        def refuse(*args: Any, **kwargs: Any) -> None:
            raise AttributeError(f"load returns a new object, so call it on the class: {owner.__name__}.load(...)")

        return refuse


def fields(names: str, **attributes: str) -> dict[str, str]:
    """Declare saved fields. Each of `names` is saved from the attribute of that name; a keyword names another."""
    return {name: name for name in names.split()} | attributes


class SaveLoad:
    """Gives a class `save` and `load`, for attributes that are plain data, arrays or other `SaveLoad` objects."""

    _saved_name: ClassVar[str] = "SaveLoad"
    # A field's name in files is fixed for ever, while the attribute that holds it may be renamed. An attribute that
    # neither list has belongs to the user, and is saved under its own name.
    _saved_fields: ClassVar[dict[str, str]] = fields("lifecycle_events")
    _unsaved_fields: ClassVar[tuple[str, ...]] = ()

    lifecycle_events: Any

    def __init_subclass__(cls, saved_name: str | None = None, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if saved_name:
            cls._saved_name = saved_name
            _CLASSES[saved_name] = cls

    def add_lifecycle_event(self, event_name: str, log_level: int = logging.INFO, **event: Any) -> None:
        """Add an entry to `lifecycle_events`, unless that is None, and log it.

        Args:
            event_name: What has happened, such as "created".
            log_level: The level at which to log it, or 0 for no message.
            **event: Further details to record.
        """
        event.update(
            datetime=datetime.datetime.now().isoformat(),
            w2vlite=__version__,
            python=sys.version,
            platform=platform.platform(),
            event=event_name,
        )
        if log_level:
            logger.log(log_level, "%s lifecycle event %s", type(self).__name__, event)
        if vars(self).setdefault("lifecycle_events", []) is not None:
            vars(self)["lifecycle_events"].append(event)

    def save(
        self,
        fname_or_handle: Source,
        separately: Iterable[str] | None = None,
        sep_limit: int = 10 * 1024**2,
        ignore: Iterable[str] = frozenset(),
        pickle_protocol: int = 4,
    ) -> None:
        """Save the object to one file.

        Args:
            fname_or_handle: A path, a URL, or a file that is open for writing bytes.
            separately: Accepted for gensim's sake. It has no effect, as every array in the file can be memory-mapped.
            sep_limit: Has no effect, for the same reason.
            ignore: The names of attributes to leave out. They are None after loading.
            pickle_protocol: Has no effect, as nothing is pickled.
        """
        self.add_lifecycle_event("saving", logging.DEBUG, fname_or_handle=base_name(fname_or_handle))
        ignored = {ignore} if isinstance(ignore, str) else set(ignore)
        encoder = ValueEncoder(lambda value: _describe(value, ignored) if isinstance(value, SaveLoad) else None)
        try:
            with self._while_saving():
                content = encoder.encode(self)
        except (TypeError, RecursionError):
            _blame_attribute(self, ignored, encoder)
            raise
        write_container(fname_or_handle, content, encoder.arrays)
        logger.info("saved %s", name_of(fname_or_handle))

    @classmethod
    def load(cls, fname: Source, mmap: str | None = None) -> Any:
        """Load a file that w2vlite or gensim saved.

        Args:
            fname: A path, a URL, or a file that is open for reading bytes.
            mmap: Leaves the arrays on disk: "r" makes them read-only and shared, and "c" copies them on write.
        """
        if mmap not in (None, "r", "c", "r+"):
            raise ValueError(f"mmap must be None, 'r', 'c' or 'r+', not {quoted(mmap)}")
        loaded = read_saved(fname, mmap)
        _find_users_functions(loaded)
        loaded._after_loading(name_of(fname))
        return loaded

    def _after_loading(self, name: str) -> None:
        self.add_lifecycle_event("loaded", logging.DEBUG, fname=base_name(name))
        logger.info("loaded %s", name)

    def to_gensim(self) -> Any:
        """Return a copy as gensim's own class, if it has one. Settings that it lacks are kept as plain attributes."""
        return copy.deepcopy(self._as_gensim())

    @classmethod
    def from_gensim(cls, theirs: Any) -> Any:
        """Return a copy of `theirs`, which is one of gensim's objects, as w2vlite's class."""
        ours = copy.deepcopy(theirs) if isinstance(theirs, SaveLoad) else read_gensim_object(theirs, _build)
        if not isinstance(ours, _CLASSES[cls._saved_name]):
            raise TypeError(f"expected gensim's {cls._saved_name}, not a {type(theirs).__name__}")
        if issubclass(cls, type(ours)):
            ours.__class__ = cls
        return ours

    def _as_gensim(self) -> Any:
        """Return an object of gensim's that shares our data."""
        gensim_class(self._saved_name)  # If gensim is missing, this fails at once and says what to install.
        state = {
            name: value._as_gensim() if isinstance(value, SaveLoad) else value
            for name, value in self._gensim_state().items()
        }
        return make_gensim_object(self._saved_name, state)

    def _gensim_state(self) -> dict[str, Any]:
        """Return the attributes that gensim's class needs."""
        return self._saved_state()

    def _while_saving(self) -> contextlib.AbstractContextManager[Any]:
        """Return a lock that keeps other threads from changing the object while its fields are collected."""
        return contextlib.nullcontext()

    def _saved_state(self) -> dict[str, Any]:
        """Return the fields to save. A subclass may convert some, or leave out what `_restore` can work out again."""
        names = {attribute: field for field, attribute in self._saved_fields.items()}
        attributes = vars(self).copy()
        return {names.get(name, name): value for name, value in attributes.items() if name not in self._unsaved_fields}

    def _state_for_file(self) -> dict[str, Any]:
        """Return what `save` writes. A pickle or a copy may keep more."""
        return self._saved_state()

    def _restore(self, state: dict[str, Any]) -> None:
        """Set the attributes from a `_saved_state`, which may be of an earlier release."""
        upgrade(self._saved_name, state := dict(state))
        attributes = {self._saved_fields.get(field, field): value for field, value in state.items()}
        vars(self).update({name: value for name, value in attributes.items() if name not in self._unsaved_fields})


def read_saved(source: Source, mmap: str | None = None) -> Any:
    """Return the object in a file of ours or of gensim's."""
    name = name_of(source)
    with open_seekable(source) as file:
        start = file.read(CHUNK_BYTES)
        file.seek(0)
        if is_pickle(start):
            return read_gensim_file(file, source, mmap, _build)
        try:
            if not start.startswith(MAGIC):
                raise ValueError(f"{name} is not a saved model; vector files open with load_word2vec_format")
            check_mappable(source, mmap)
            content, arrays = read_container(file, name, mmap)
        except ValueError as error:  # The kind is checked last, as a model that was zipped again has no signature.
            if len(start) > _SHORTEST_SIGNATURE or not start.startswith(MAGIC):
                check_kind(start, name, "a saved model", [MODEL], RefusedPickle)
            raise error_of(str(error), ValueError, RefusedPickle, *[EOFError] * (not start)) from error.__cause__
    try:
        return decode(content, arrays, _build)
    except (AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise ValueError(f"{name} is damaged: {error!r}") from error


def _find_users_functions(owner: Any) -> None:
    """Restore the functions in the user's own attributes, which w2vlite never calls."""
    if not isinstance(owner, SaveLoad):
        return
    # A caller may take the object for any of our classes, so no function may get the name of a method of any of them.
    kinds = [type(owner)] if type(owner) not in _CLASSES.values() else _CLASSES.values()
    for name, value in vars(owner).items():
        if name in ("wv", "dv") and hasattr(type(value), "get_vector"):
            _find_users_functions(value)
        elif not (name in owner._saved_fields.values() or name.endswith("_") or any(hasattr(k, name) for k in kinds)):
            vars(owner)[name] = with_functions(value, _find_users_functions)


def on_class_only(cls: type[Saved]) -> type[Saved]:
    """Make the class's `load` refuse to be called on an instance."""
    cls.load = _OnClassOnly(inspect.getattr_static(cls, "load").__func__)  # type: ignore[assignment, method-assign]
    return cls


_CLASSES["SaveLoad"] = SaveLoad


def _describe(value: SaveLoad, ignored: set[str]) -> list[Any]:
    kind = type(value)
    subclass = None if kind is _CLASSES[value._saved_name] else [kind.__module__, kind.__qualname__]
    state = {name: None if name in ignored else item for name, item in value._state_for_file().items()}
    return [value._saved_name, subclass, state]


def _blame_attribute(owner: SaveLoad, ignored: set[str], encoder: ValueEncoder) -> None:
    for name, value in _describe(owner, ignored)[2].items():
        try:
            encoder.encode(value)
        except (TypeError, RecursionError) as error:
            if isinstance(value, SaveLoad) and isinstance(error, TypeError):
                _blame_attribute(value, ignored, encoder)
            cause = error if isinstance(error, TypeError) else "it contains itself"
            is_needed = name in (*owner._saved_fields, *inspect.signature(type(owner)).parameters, "network")
            is_needed &= name not in ("comment", "hashfxn", "lifecycle_events")
            advice = "pickle or joblib can save it" if is_needed else f"leave it out with ignore=[{name!r}]"
            raise TypeError(f"cannot save the attribute {name!r}: {cause}; {advice}") from None


def _build(saved_name: str, subclass: list[str] | None, state: dict[str, Any]) -> SaveLoad:
    if saved_name not in _CLASSES:
        importlib.import_module("w2vlite")._import_estimators()
    kind = _CLASSES[saved_name]
    if subclass:
        found = find_imported(*subclass)
        if isinstance(found, type) and issubclass(found, kind):
            kind = found
        else:
            logger.warning("%s is not imported, so its attributes are loaded into a %s", ".".join(subclass), saved_name)
    for name in state:  # an attribute that hid a method would let a file choose what gets called
        if isinstance(inspect.getattr_static(kind, name, None), types.FunctionType | classmethod | staticmethod):
            raise ValueError(f"its attribute {name!r} would replace a method")
    built = object.__new__(kind)
    built._restore(state)
    return built
