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
    """The `wv` of a patched model."""

    _saved_name = "KeyedVectors"


class _AlsoGensims(type):
    """Keeps `isinstance(doc2vec_model, Word2Vec)` true."""

    def __instancecheck__(cls, instance: Any) -> bool:
        return cls.__subclasscheck__(type(instance))

    def __subclasscheck__(cls, subclass: type) -> bool:
        if cls is not Word2Vec:
            return super().__subclasscheck__(subclass)
        return issubclass(subclass, embedding.Word2Vec) or issubclass(subclass, gensim_class("Word2Vec"))


@on_class_only
class Word2Vec(_SavesLikeGensim, embedding.Word2Vec, metaclass=_AlsoGensims):
    """What `gensim.models.Word2Vec` names after `patch_gensim`. See `w2vlite.Word2Vec`."""

    _saved_name = "Word2Vec"
    _vectors_class = KeyedVectors

    @classmethod
    def load(cls, *args: Any, **kwargs: Any) -> Any:
        """Load a model in gensim's format or ours."""
        model = super().load(*args, **kwargs)
        if type(model) is embedding.Word2Vec:
            model.__class__ = cls
        if type(model.wv) is vectors.KeyedVectors:
            model.wv.__class__ = KeyedVectors
        return model

    def __setstate__(self, state: dict[str, Any]) -> None:
        if not isinstance(state["wv"], vectors.KeyedVectors):  # gensim's own model, in a plain pickle
            theirs = object.__new__(gensim_class("Word2Vec"))
            vars(theirs).update(state)
            state = SaveLoad.from_gensim(theirs)._saved_state()
            state["wv"].__class__ = KeyedVectors
        super().__setstate__(state)
