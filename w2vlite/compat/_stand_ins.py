"""The classes that a patched gensim hands out. They are ours, but save in gensim's format."""

import os
import tempfile
from typing import Any

from .. import embedding, vectors
from .._support import Source, check_targets, is_stream, local_path, put_in_place, writing
from ..formats import SaveLoad, gensim_class, on_class_only


class _SavesLikeGensim(SaveLoad):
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


class KeyedVectors(_SavesLikeGensim, vectors.KeyedVectors):
    """The `wv` or `dv` of a patched model."""

    _saved_name = "KeyedVectors"


class FastTextKeyedVectors(_SavesLikeGensim, vectors.FastTextKeyedVectors):
    """The `wv` of a patched FastText."""

    _saved_name = "FastTextKeyedVectors"


class _AlsoGensims(type):
    """Keeps `isinstance(doc2vec_model, Word2Vec)` true."""

    def __instancecheck__(cls, instance: Any) -> bool:
        return cls.__subclasscheck__(type(instance))

    def __subclasscheck__(cls, subclass: type) -> bool:
        if cls not in MODELS.values():
            return super().__subclasscheck__(subclass)
        return issubclass(subclass, (getattr(embedding, cls.__name__), gensim_class(cls.__name__)))


class _Model(_SavesLikeGensim, metaclass=_AlsoGensims):
    @classmethod
    def load(cls, *args: Any, **kwargs: Any) -> Any:
        """Load a model in gensim's format or ours."""
        model = super().load(*args, **kwargs)
        if type(model) is getattr(embedding, model._saved_name):
            model.__class__ = cls if cls._saved_name == model._saved_name else MODELS[model._saved_name]
        for store in model._stores().values():
            _stand_in_for(store)
        return model

    def __setstate__(self, state: dict[str, Any]) -> None:
        if not isinstance(state["wv"], vectors.KeyedVectors):  # gensim's own model, in a plain pickle
            theirs = object.__new__(gensim_class(self._saved_name))
            vars(theirs).update(state)
            state = SaveLoad.from_gensim(theirs)._saved_state()
            for value in state.values():
                _stand_in_for(value)
        self._restore(state)


on_class_only(_Model)


class Word2Vec(_Model, embedding.Word2Vec):
    """What `gensim.models.Word2Vec` names after `patch_gensim`. See `w2vlite.Word2Vec`."""

    _saved_name = "Word2Vec"
    _vectors_class = KeyedVectors


class FastText(_Model, embedding.FastText):
    """What `gensim.models.FastText` names after `patch_gensim`. See `w2vlite.FastText`."""

    _saved_name = "FastText"
    _vectors_class = FastTextKeyedVectors


class Doc2Vec(_Model, embedding.Doc2Vec):
    """What `gensim.models.Doc2Vec` names after `patch_gensim`. See `w2vlite.Doc2Vec`."""

    _saved_name = "Doc2Vec"
    _vectors_class = KeyedVectors


MODELS = {"Word2Vec": Word2Vec, "FastText": FastText, "Doc2Vec": Doc2Vec}


def _stand_in_for(wv: Any) -> None:
    for kind in (KeyedVectors, FastTextKeyedVectors):
        if type(wv) is getattr(vectors, kind.__name__):
            wv.__class__ = kind
