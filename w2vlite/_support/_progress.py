"""Progress reporting. Long work reports to a meter, and its caller chooses whether that is shown."""

import contextlib
import contextvars
import functools
from collections.abc import Callable, Iterator
from typing import Any

Advance = Callable[[float], Any]
Display = Callable[..., Any]  # makes a bar from tqdm's arguments


def _ignore(amount: float) -> None:
    pass


_display = contextvars.ContextVar[Display | None]("display", default=None)
_advance_bytes = contextvars.ContextVar[Advance]("advance_bytes", default=_ignore)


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
        yield functools.partial(_advance, bar)


def _advance(bar: Any, amount: float) -> None:
    bar.update(min(amount, bar.total - bar.n) if bar.total else amount)


@contextlib.contextmanager
def byte_meter(title: str, total: int | None) -> Iterator[None]:
    """Measure progress by the bytes that this thread reads from files."""
    with meter(title, total, "B") as advance, _setting(_advance_bytes, advance):
        yield


def report_bytes(count: int) -> None:
    """Report bytes that were read to this thread's `byte_meter`, if it has one."""
    _advance_bytes.get()(count)
