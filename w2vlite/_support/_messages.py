"""What users are told: quoted values, errors and progress."""

import contextlib
import contextvars
import functools
import importlib
import itertools
import re
import reprlib
from collections.abc import Callable, Iterator, Mapping, Set
from typing import Any, cast

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_ITEMS_QUOTED = 20

Advance = Callable[[float], Any]
Display = Callable[..., Any]  # makes a bar from tqdm's arguments


def printable(value: Any, keep: str = "") -> str:
    """Return the value as text, with line breaks, tabs and terminal control codes escaped, except those in `keep`."""
    return _CONTROL.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], str(value))


class _Quoter(reprlib.Repr):
    def __init__(self) -> None:
        super().__init__()
        self.maxlevel, self.maxstring, self.maxother = 2, 100, 100
        self.maxlist = self.maxtuple = self.maxset = _ITEMS_QUOTED

    def repr1(self, value: Any, level: int) -> str:
        """Cut a container short first. reprlib would sort all of a dict, and print all of a subclass."""
        if isinstance(value, Mapping):
            value = dict(itertools.islice(value.items(), self.maxdict + 1))
        elif isinstance(value, Set):
            value = set(itertools.islice(value, _ITEMS_QUOTED + 1))
        elif isinstance(value, list | tuple):
            value = (list if isinstance(value, list) else tuple)(itertools.islice(value, _ITEMS_QUOTED + 1))
        elif isinstance(value, bytes):
            value = value[: self.maxother]
        return super().repr1(value, level)


def quoted(value: Any, longest: int = 100) -> str:
    """Return a value's `repr` for a message. It is short, and quick to make however large the value is."""
    text = _Quoter().repr(value)
    return text if len(text) <= longest else f"{text[: longest - 3]}..."


def error_of(message: str, *kinds: type[Exception]) -> Exception:
    """Return an error of all these types, so that gensim's programs catch it too. Tracebacks name the first type."""
    return _joint_type(*cast(Any, kinds))(message)


@functools.cache
def _joint_type(*kinds: Any) -> type[Exception]:
    def initialize(error: Any, message: str) -> None:
        if isinstance(error, UnicodeDecodeError):
            UnicodeDecodeError.__init__(error, "utf-8", b"", 0, 0, message)
        error.args = (message,)

    bases = [kind for kind in dict.fromkeys(kinds) if not any(kind in other.__mro__[1:] for other in kinds)]
    members = {
        "__module__": "builtins",
        "__init__": initialize,
        "__str__": lambda error: error.args[0],
        "__reduce__": lambda error: (error_of, (error.args[0], *kinds)),
    }
    return type(kinds[0].__name__, tuple(bases), members)


def import_extra(module: str, extra: str) -> Any:
    """Import a module that comes with one of w2vlite's extras."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'this needs {module}; install w2vlite with the extra "{extra}", as in: pip install ".[{extra}]"',
            name=error.name,
        ) from error


def _ignore(amount: float) -> None:
    pass


# Long work always reports to a meter, and its caller chooses whether that is shown.
_display = contextvars.ContextVar[Display | None]("display", default=None)
advance_bytes = contextvars.ContextVar[Advance]("advance_bytes", default=_ignore)  # of this thread's `byte_meter`


@contextlib.contextmanager
def _setting(variable: contextvars.ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def _bar(**settings: Any) -> Any:
    from tqdm.auto import tqdm  # a widget in a notebook; slow to import

    return tqdm(dynamic_ncols=True, **settings)


def showing_progress(is_wanted: bool, display: Display = _bar) -> contextlib.AbstractContextManager[None]:
    """Show this thread's progress meters if wanted, or if an outer caller already shows them."""
    return _setting(_display, _display.get() or (display if is_wanted else None))


@contextlib.contextmanager
def meter(title: str, total: float | None, unit: str, done: float = 0) -> Iterator[Advance]:
    """Yield a function to call with each amount of finished work. `total` is None if it is unknown."""
    if (display := _display.get()) is None:
        yield _ignore
        return
    is_large = total is None or total >= 1000
    with display(desc=title, total=total, initial=done, unit=unit, unit_scale=is_large, smoothing=0.05) as bar:
        yield lambda amount: bar.update(min(amount, total - bar.n) if total else amount)


@contextlib.contextmanager
def byte_meter(title: str, total: int | None) -> Iterator[Advance]:
    """Measure progress by the bytes that this thread reads from files, and ignore any other amounts."""
    with meter(title, total, "B") as advance, _setting(advance_bytes, advance):
        yield _ignore
