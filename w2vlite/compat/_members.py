"""Adds members to the core's classes, so that the core itself need not know gensim's old and private names."""

from collections.abc import Callable


def adds_to(target: type) -> Callable[[type], type]:
    """Give `target` the methods and properties that are defined in the decorated class."""

    def decorate(members: type) -> type:
        for name, member in vars(members).items():
            if name not in _CLASS_BOOKKEEPING:
                setattr(target, name, member)
        return members

    return decorate


class _Empty:
    """An empty class, which shows the names that Python puts into every class."""


_CLASS_BOOKKEEPING = {*vars(_Empty), "__annotations__", "__annotate_func__", "__classdictcell__"}
