"""Saving the objects that gensim has no class for."""

from typing import Any

from .._support import Source, name_of
from ._functions import with_portable_functions
from ._saveload import SaveLoad


class Stored(SaveLoad):
    """An object that saves and pickles the same state, and whose `load` refuses files of other classes."""

    @classmethod
    def load(cls, fname: Source, mmap: str | None = None) -> Any:
        """Load what `save` wrote. With ``mmap="r"``, word vectors and matrices stay on disk."""
        loaded = super().load(fname, mmap)
        if not isinstance(loaded, Stored) or loaded._saved_name != cls._saved_name:
            raise ValueError(f"{name_of(fname)} holds a {type(loaded).__name__}, not a {cls.__name__}")
        return loaded

    def _as_gensim(self) -> Any:
        raise TypeError(f"gensim has nothing like a {type(self).__name__}")

    def __getstate__(self) -> dict[str, Any]:
        return with_portable_functions(self._saved_state())

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._restore(state)
