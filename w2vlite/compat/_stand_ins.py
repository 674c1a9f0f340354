"""The classes and functions that a patched gensim hands out. They are ours, but save in gensim's format."""

import abc
import functools
import os
import tempfile
from collections.abc import Callable
from typing import Any

from .. import corpus, embedding, vectors
from .._support import Source, check_targets, is_stream, local_path, put_in_place, writing
from ..formats import SaveLoad, on_class_only

_ONLY_IN_GENSIMS_STATE = {"load", "buckets_word", "__numpys"}  # without these, the attributes need no change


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


class _StandIn(SaveLoad, abc.ABC):
    @classmethod
    def __subclasshook__(cls, subclass: type) -> Any:
        """Let our classes and gensim's original ones pass `isinstance` too."""
        bases = {base.__name__ for base in subclass.__mro__ if base.__module__.startswith(("gensim.", "w2vlite."))}
        return (_CLASSES.get(cls.__name__) is cls and cls.__name__ in bases) or NotImplemented

    def save(self, fname_or_handle: Source, *args: Any, **kwargs: Any) -> None:
        """Save in gensim's format, so that the file opens wherever gensim is installed."""
        self.add_lifecycle_event("saving", 0)
        theirs = self._as_gensim()
        theirs.lifecycle_events = list(theirs.lifecycle_events) if theirs.lifecycle_events else None
        if is_stream(fname_or_handle):
            with writing(fname_or_handle) as file:
                theirs.save(file, *args, **kwargs)
            return
        check_targets([fname_or_handle])
        folder, name = os.path.split(os.path.realpath(local_path(fname_or_handle)))
        with tempfile.TemporaryDirectory(prefix=".w2vlite-", dir=folder) as drafts:  # a failure spares earlier files
            theirs.save(os.path.join(drafts, name), *args, **kwargs)
            names = sorted(os.listdir(drafts), key=len, reverse=True)  # side files first
            check_targets(os.path.join(folder, each) for each in names)
            for each in names:
                put_in_place(os.path.join(drafts, each), os.path.join(folder, each))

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


class _Model(_StandIn):
    @classmethod
    def load(cls, *args: Any, **kwargs: Any) -> Any:
        """Load a model in gensim's format or ours."""
        return super().load(*args, **kwargs)


on_class_only(_Model)


class KeyedVectors(_StandIn, vectors.KeyedVectors):
    """`w2vlite.KeyedVectors`, as a patched gensim hands it out."""

    vectors_for_all = _giving_stand_in(vectors.KeyedVectors.vectors_for_all)


class FastTextKeyedVectors(_StandIn, vectors.FastTextKeyedVectors):
    """`w2vlite.models.fasttext.FastTextKeyedVectors`, as a patched gensim hands it out."""

    vectors_for_all = _giving_stand_in(vectors.KeyedVectors.vectors_for_all)


class Word2Vec(_Model, embedding.Word2Vec):
    """`w2vlite.Word2Vec`, as a patched gensim hands it out."""

    _vectors_class = KeyedVectors


class FastText(_Model, embedding.FastText):
    """`w2vlite.FastText`, as a patched gensim hands it out."""

    _vectors_class = FastTextKeyedVectors
    load_fasttext_format = staticmethod(_giving_stand_in(embedding.FastText.load_fasttext_format))  # type: ignore[attr-defined]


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
