"""gensim 3.8's spellings on `Word2Vec`."""

import inspect
from typing import Any, ClassVar, NamedTuple, NoReturn, cast

import numpy as np

from .._support import Change, alias_of
from ..embedding import Word2Vec, whole_or_not_at_all
from ..vectors import KeyedVectors, pseudorandom_weak_vector
from ._members import adds_to


def _on_vectors(name: str) -> Any:
    def call(self: Word2Vec, *args: Any, **kwargs: Any) -> Any:
        return getattr(self.wv, name)(*args, **kwargs)

    call.__name__, call.__doc__ = name, f"The same as ``model.wv.{name}``."
    return call


class Heapitem(NamedTuple):
    """A node of Huffman's tree, for programs that build their own."""

    count: Any
    index: Any
    left: Any
    right: Any

    def __lt__(self, other: Any) -> bool:
        return self.count < other.count


class _Part:
    """Some of a model's attributes, which 3.8 kept in an object of their own. A program may add others."""

    _shared: ClassVar[tuple[str, ...]]
    _model: Word2Vec

    def __init__(self, model: Any = None) -> None:
        vars(self)["_model"] = model

    def __getattr__(self, name: str) -> Any:
        if "_model" not in vars(self) or not hasattr(self._model, own_name := self._name_on_model(name)):
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return getattr(self._model, own_name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._model, self._name_on_model(name), value)

    def __delattr__(self, name: str) -> None:
        delattr(self._model, self._name_on_model(name))

    def _name_on_model(self, name: str) -> str:
        if name not in self._shared:
            return f"{type(self).__name__}_{name}"
        return "syn0_lockf" if name == "vectors_lockf" else name

    def _model_with(self, wv: KeyedVectors, **settings: int) -> Word2Vec:
        """Return the model, after checking that the arguments which 3.8 passed to each call are the model's own."""
        for name, value in {"wv": wv, **settings}.items():
            if value != getattr(self._model, name):
                raise ValueError(f"{name} must be the model's own; to change it, set model.{name}")
        return self._model


class Word2VecVocab(_Part):
    """`model.vocabulary`."""

    _shared = (
        *("min_count", "sample", "max_vocab_size", "max_final_vocab", "sorted_vocab", "null_word", "ns_exponent"),
        *("raw_vocab", "cum_table", "effective_min_count", "scan_vocab"),
    )

    def prepare_vocab(self, hs: int, negative: int, wv: KeyedVectors, *args: Any, **kwargs: Any) -> dict[str, int]:
        """The same as ``model.prepare_vocab``."""
        return self._model_with(wv, hs=hs, negative=negative).prepare_vocab(*args, **kwargs)

    def make_cum_table(self, wv: KeyedVectors, *args: Any, **kwargs: Any) -> None:
        """The same as ``model.make_cum_table``."""
        self._model_with(wv).make_cum_table(*args, **kwargs)

    def create_binary_tree(self, wv: KeyedVectors) -> None:
        """The same as ``model.create_binary_tree``."""
        self._model_with(wv).create_binary_tree()

    def add_null_word(self, wv: KeyedVectors) -> None:
        """The same as ``model.add_null_word``."""
        self._model_with(wv).add_null_word()

    def sort_vocab(self, wv: KeyedVectors) -> None:
        """The same as ``wv.sort_by_descending_frequency``."""
        wv.sort_by_descending_frequency()


class Word2VecTrainables(_Part):
    """`model.trainables`."""

    _shared: ClassVar[tuple[str, ...]] = (
        "syn1",
        "syn1neg",
        "layer1_size",
        "seed",
        "hashfxn",
        "seeded_vector",
        "vectors_lockf",
    )

    def prepare_weights(
        self, hs: int, negative: int, wv: KeyedVectors, update: bool = False, vocabulary: Any = None
    ) -> None:
        """The same as ``model.prepare_weights``."""
        self._model_with(wv, hs=hs, negative=negative).prepare_weights(update)

    def reset_weights(self, hs: int, negative: int, wv: KeyedVectors) -> None:
        """Forget all that was learned, and keep the vocabulary."""
        model = self._model_with(wv, hs=hs, negative=negative)

        @whole_or_not_at_all
        def reset(model: Word2Vec) -> None:
            model._forget_weights()
            wv._begin_replacement(**wv._without_vectors(wv.vector_size), vectors_lockf=np.ones(1, np.float32)).commit()
            model.init_weights()

        reset(model)

    def update_weights(self, hs: int, negative: int, wv: KeyedVectors) -> None:
        """The same as ``model.update_weights``."""
        self._model_with(wv, hs=hs, negative=negative).update_weights()


def part(name: str, kind: type[_Part]) -> Any:
    """Return the property for a part. Assigning another model's copies its attributes; any other value is just kept."""

    def assign(model: Word2Vec, value: Any) -> None:
        vars(model).pop(name, None)
        if not isinstance(value, _Part):
            vars(model)[name] = value
        for attribute in kind._shared if isinstance(value, _Part) else ():
            if hasattr(value, attribute) and not inspect.ismethod(shared := getattr(value, attribute)):
                setattr(kind(model), attribute, shared)

    return property(lambda model: vars(model).get(name, kind(model)), assign, lambda model: assign(model, None))


@adds_to(Word2Vec)
class _Spellings:
    wv: KeyedVectors
    hashfxn: Any
    _output_layers: Any

    iter = alias_of("epochs")
    vocabulary, trainables = part("vocabulary", Word2VecVocab), part("trainables", Word2VecTrainables)

    __iter__ = None  # or __getitem__ would make a model look like a sequence
    __getitem__ = _on_vectors("__getitem__")
    __contains__ = _on_vectors("__contains__")
    most_similar = _on_vectors("most_similar")
    most_similar_cosmul = _on_vectors("most_similar_cosmul")
    similar_by_word = _on_vectors("similar_by_word")
    similar_by_vector = _on_vectors("similar_by_vector")
    similarity = _on_vectors("similarity")
    n_similarity = _on_vectors("n_similarity")
    doesnt_match = _on_vectors("doesnt_match")
    wmdistance = _on_vectors("wmdistance")
    accuracy = _on_vectors("accuracy")
    evaluate_word_pairs = _on_vectors("evaluate_word_pairs")
    intersect_word2vec_format = _on_vectors("intersect_word2vec_format")
    log_accuracy = staticmethod(KeyedVectors.log_accuracy)

    @property
    def syn0_lockf(self) -> np.ndarray:
        """`wv.vectors_lockf`, with an entry for each word."""
        self.wv.vectors_lockf = self.wv._lock_for_each_word(len(self.wv))
        return self.wv.vectors_lockf

    @syn0_lockf.setter
    def syn0_lockf(self, locks: np.ndarray) -> None:
        self.wv.vectors_lockf = locks

    def init_sims(self, replace: bool = False) -> None:
        """The same as ``model.wv.init_sims``."""
        cast(Any, self.wv).init_sims(replace)

    def clear_sims(self) -> None:
        """Drop the cached norms."""
        for store in cast(Word2Vec, self)._stores().values():
            cast(Any, store).vectors_norm = None

    def seeded_vector(self, seed_string: str, vector_size: int) -> np.ndarray:
        """Return a small random vector that depends on `hashfxn(seed_string)` alone."""
        return pseudorandom_weak_vector(vector_size, seed_string, self.hashfxn)

    def delete_temporary_training_data(self, replace_word_vectors_with_normalized: bool = False) -> None:
        """Free the output weights, after which the model cannot be trained."""
        with self.wv._store_guard.lock:
            self.wv._store_guard.check_not_training()
            change = self.wv._begin_normalizing() if replace_word_vectors_with_normalized else Change()
            outputs = self._output_layers.with_arrays({"syn1": None, "syn1neg": None})
            change.assign(self, _output_layers=outputs, model_trimmed_post_training=True).commit()

    def save_word2vec_format(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Raise an error, as gensim 3.8 does. Use the method of `model.wv`."""
        raise DeprecationWarning("use model.wv.save_word2vec_format")

    @classmethod
    def load_word2vec_format(cls, *args: Any, **kwargs: Any) -> NoReturn:
        """Raise an error, as gensim 3.8 does. Use the method of `KeyedVectors`."""
        raise DeprecationWarning("use KeyedVectors.load_word2vec_format")
