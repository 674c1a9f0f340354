"""Saving the objects that gensim has no class for."""

from collections.abc import Callable
from typing import Any

from .._support import Source, name_of
from ._functions import MissingFunction, name_of_function, with_portable_functions
from ._saveload import SaveLoad

_TOKENIZER_FIELDS = {"tokenizer", "tokenizer_"}


class Stored(SaveLoad):
    """An object that saves and pickles the same state, and whose `load` refuses files of other classes."""

    @classmethod
    def load(cls, fname: Source, mmap: str | None = None, *, tokenizer: Callable[[str], Any] | None = None) -> Any:
        """Load what `save` wrote.

        Args:
            fname: A path, a URL, or a file that is open for reading bytes.
            mmap: With "r", word vectors and matrices stay on disk.
            tokenizer: Your own function, if the object splits texts with one. It is needed because a file holds no
                code.
        """
        loaded = super().load(fname, mmap)
        if not isinstance(loaded, Stored) or loaded._saved_name != cls._saved_name:
            raise ValueError(f"{name_of(fname)} holds a {type(loaded).__name__}, not a {cls.__name__}")
        if tokenizer is not None:
            saved = {name: vars(loaded)[name] for name in _TOKENIZER_FIELDS & vars(loaded).keys()}
            lacking = [name for name, value in saved.items() if isinstance(value, MissingFunction | None)]
            if not lacking and tokenizer not in saved.values():
                raise ValueError(f"{name_of(fname)} lacks no tokenizer, and another would split texts differently")
            vars(loaded).update(dict.fromkeys(lacking, tokenizer))
        return loaded

    def _state_for_file(self) -> dict[str, Any]:
        """Leave a stand-in for any tokenizer that has no name, such as a lambda."""
        state = self._saved_state()
        for name in _TOKENIZER_FIELDS & state.keys():
            if callable(split := state[name]) and not (isinstance(split, SaveLoad) or name_of_function(split)):
                state[name] = MissingFunction("__main__", getattr(split, "__name__", type(split).__name__))
        return state

    def _as_gensim(self) -> Any:
        raise TypeError(f"gensim has nothing like a {type(self).__name__}")

    def __getstate__(self) -> dict[str, Any]:
        return with_portable_functions(self._saved_state())

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._restore(state)
