"""Makes changes atomic, so that Ctrl-C, a MemoryError or another thread never leaves one half done."""

import contextlib
import functools
import operator
from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")


class Change:
    """Collects writes, and then makes them in one step.

    Python handles signals and switches threads only between bytecode instructions. Each write is a call of a built-in
    function, and `map` makes those calls from C, so nothing can come between them.
    """

    def __init__(self) -> None:
        self._additions: list[functools.partial[Any]] = []  # the only writes that need memory, so they go first
        self._writes: list[functools.partial[Any]] = []
        self._earlier_sizes: list[tuple[Any, int]] = []

    def assign(self, owner: object, **attributes: Any) -> "Change":
        """Set attributes directly, bypassing any property of the same name."""
        return self.update(vars(owner), attributes)

    def update(self, mapping: dict[Any, Any], items: dict[Any, Any]) -> "Change":
        """Set items of a dict. For many new keys, use `extend`."""
        return self.call(mapping.update, items)

    def write(self, container: Any, index: Any, value: Any) -> "Change":
        """Do ``container[index] = value``, on a list or an array. The value must already fit."""
        return self.call(operator.setitem, container, index, value)

    def extend(self, container: list[Any] | dict[Any, Any], items: Any) -> "Change":
        """Append items to a list, or new keys to a dict."""
        add = container.update if isinstance(container, dict) else container.extend
        self._additions.append(functools.partial(add, items))
        self._earlier_sizes.append((container, len(container)))
        return self

    def call(self, built_in: Callable[..., Any], *arguments: Any) -> "Change":
        """Call a function that runs no Python code and cannot fail."""
        self._writes.append(functools.partial(built_in, *arguments))
        return self

    def include(self, other: "Change") -> "Change":
        """Add another change's writes to this one."""
        self._additions += other._additions
        self._writes += other._writes
        self._earlier_sizes += other._earlier_sizes
        return self

    def commit(self) -> None:
        """Make all the writes."""
        done: list[Any] = []
        try:
            done.extend(map(functools.partial.__call__, self._additions + self._writes))
        except MemoryError:
            for container, size in self._earlier_sizes if len(done) < len(self._additions) else ():
                while len(container) > size:
                    container.popitem() if isinstance(container, dict) else container.pop()
            raise


def locked(lock: contextlib.AbstractContextManager[Any], work: Callable[[], Result]) -> Result:
    """Do work under a lock that the whole process shares.

    It is all on one line, because a debugger or a test that raises at the start of a line could skip the release.
    """
    with lock: return work()  # noqa: E701  # fmt: skip


def in_one_step(*calls: Callable[[], Any]) -> None:
    """Make calls of built-in functions so that neither Ctrl-C nor another thread can come between them.

    Python handles signals and switches threads only between bytecode instructions, and `map` runs none.
    """
    list(map(operator.methodcaller("__call__"), calls))


class Computed:
    """An attribute that is computed, unless a program has stored its own under that name."""

    def __init__(self, compute: Callable[[Any], Any]) -> None:
        self._compute = compute

    def __get__(self, owner: Any, kind: Any = None) -> Any:
        return self if owner is None else self._compute(owner)
