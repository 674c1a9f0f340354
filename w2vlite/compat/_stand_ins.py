"""Conversion to and from gensim, and the classes that a patched gensim hands out, which save in its format."""

import abc
import copyreg
import functools
import pickle
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from .. import corpus, embedding, vectors
from .._support import Source, base_name, is_stream, whole_number, writing, writing_together
from ..formats import SaveLoad, on_class_only, save_for_gensim

_ONLY_IN_GENSIMS_STATE = {"load", "buckets_word", "__numpys"}  # These attributes mark a state that gensim pickled.


def to_gensim(ours: SaveLoad) -> Any:
    """Return a copy of `ours`, a model, vectors or phrases, as gensim's own class. gensim must be installed."""
    return ours.to_gensim()


def from_gensim(theirs: Any) -> Any:
    """Return a copy of `theirs`, which is gensim's model, vectors or phrases, as w2vlite's class."""
    return SaveLoad.from_gensim(theirs)


def _as_stand_in(saved: Any) -> Any:
    """Make one of our objects, and any vectors that it has, save in gensim's format."""
    for each in (saved, *(saved._stores().values() if isinstance(saved, embedding.Word2Vec) else ())):
        if (stand_in := _CLASSES.get(type(each).__name__)) and type(each) in stand_in.__bases__:
            each.__class__ = stand_in
    return saved


def _giving_stand_in(function: Callable[..., Any]) -> Any:
    @functools.wraps(function, assigned=("__name__", "__qualname__", "__doc__"))
    def call(*args: Any, **kwargs: Any) -> Any:
        return _as_stand_in(function(*args, **kwargs))

    return call


class _GensimsState:
    """The attributes of an object of gensim's, from a plain pickle."""


class _PickledAs:
    """Saves as an object of another class with these attributes, as it would be without the patch."""

    def __init__(self, kind: type, state: dict[str, Any]) -> None:
        self._kind, self._state = kind, state

    def __reduce__(self) -> tuple[Any, ...]:
        return copyreg._reconstructor, (self._kind, object, None), self._state  # type: ignore[attr-defined]

    def save(self, target: Source, *args: Any, **kwargs: Any) -> None:
        with writing(target) as file:
            pickle.dump(self, file, protocol=4)


class _StandIn(SaveLoad, abc.ABC):
    @classmethod
    def __subclasshook__(cls, subclass: type) -> Any:
        """Let our classes and gensim's original ones pass `isinstance` too."""
        bases = {base.__name__ for base in subclass.__mro__ if base.__module__.startswith(("gensim.", "w2vlite."))}
        return (_CLASSES.get(cls.__name__) is cls and cls.__name__ in bases) or NotImplemented

    def save(self, fname_or_handle: Source, *args: Any, **kwargs: Any) -> None:
        """Save in gensim's format, so that the file opens wherever gensim is installed."""
        self.add_lifecycle_event("saving", 0, fname_or_handle=base_name(fname_or_handle))
        with (writing if is_stream(fname_or_handle) else writing_together)(fname_or_handle) as target:
            save_for_gensim(self._as_gensim(), target, *args, **kwargs)

    @classmethod
    def load(cls, *args: Any, **kwargs: Any) -> Any:
        """Load a file in gensim's format or ours."""
        loaded = _as_stand_in(super().load(*args, **kwargs))
        if type(loaded) is _CLASSES[cls._saved_name]:
            loaded.__class__ = cls
        return loaded

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.keys() & _ONLY_IN_GENSIMS_STATE:
            vars(theirs := _GensimsState()).update(state)
            state = _as_stand_in(SaveLoad.from_gensim(theirs)).__getstate__()
        super().__setstate__(state)  # type: ignore[misc]


@on_class_only
class _Model(_StandIn):
    _is_adaptive_by_default: ClassVar[bool] = True

    @classmethod
    def _can_load(cls, saved_name: str) -> bool:
        return True  # as in gensim, any of the three classes loads all three


def choose_default_steps(adaptive: bool) -> None:
    """Set the default of `adaptive` in the models that a patched gensim hands out."""
    _Model._is_adaptive_by_default = bool(whole_number("adaptive", adaptive, 0, 1))


class KeyedVectors(_StandIn, vectors.KeyedVectors):
    """`w2vlite.KeyedVectors`, as a patched gensim hands it out."""

    vectors_for_all = _giving_stand_in(vectors.KeyedVectors.vectors_for_all)


class FastTextKeyedVectors(_StandIn, vectors.FastTextKeyedVectors):
    """`w2vlite.models.fasttext.FastTextKeyedVectors`, as a patched gensim hands it out."""

    vectors_for_all = _giving_stand_in(vectors.KeyedVectors.vectors_for_all)

    def _as_gensim(self) -> Any:
        """Only the subclass that keeps its n-grams in a matrix of its own can read them, so the file must name it."""
        if isinstance(self.vectors_ngrams, np.ndarray | None) or type(self) is FastTextKeyedVectors:
            return super()._as_gensim()
        unpacked, compressed = vars(self).get("_compressed_vectors", (None, None))
        state = dict(self.__getstate__())
        state.update(vectors=compressed if unpacked is self.vectors else self.vectors, vectors_vocab=None)
        state.update(vectors_vocab_lockf=self.vectors_lockf, compatible_hash=True, buckets_word=None)
        return _PickledAs(type(self), state)


class Word2Vec(_Model, embedding.Word2Vec):
    """`w2vlite.Word2Vec`, as a patched gensim hands it out."""

    _vectors_class = KeyedVectors


class FastText(_Model, embedding.FastText):
    """`w2vlite.FastText`, as a patched gensim hands it out."""

    _vectors_class = FastTextKeyedVectors
    load_fasttext_format = staticmethod(_giving_stand_in(embedding.FastText.load_fasttext_format))


class Doc2Vec(_Model, embedding.Doc2Vec):
    """`w2vlite.Doc2Vec`, as a patched gensim hands it out."""

    _vectors_class = KeyedVectors


class Phrases(_StandIn, corpus.Phrases):
    """`w2vlite.Phrases`, as a patched gensim hands it out."""

    freeze = _giving_stand_in(corpus.Phrases.freeze)


class FrozenPhrases(_StandIn, corpus.FrozenPhrases):
    """`w2vlite.FrozenPhrases`, as a patched gensim hands it out."""


load_facebook_model = _giving_stand_in(embedding.load_facebook_model)
load_facebook_vectors = _giving_stand_in(embedding.load_facebook_vectors)

_CLASSES: dict[str, Any] = {
    kind.__name__: kind
    for kind in (Word2Vec, FastText, Doc2Vec, KeyedVectors, FastTextKeyedVectors, Phrases, FrozenPhrases)
}
ALL = _CLASSES | {
    each.__name__: each
    for each in (
        *(corpus.LineSentence, corpus.PathLineSentences, corpus.Text8Corpus, corpus.BrownCorpus),
        *(corpus.TaggedDocument, corpus.TaggedLineDocument, corpus.TaggedBrownCorpus),
        *(load_facebook_model, load_facebook_vectors, embedding.save_facebook_model, KeyedVectors.load_word2vec_format),
    )
}
