"""The parts that a model had in gensim 3.8: `model.vocabulary` and `model.trainables`."""

import inspect
from typing import Any, ClassVar, NamedTuple

from ..vectors import KeyedVectors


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
    _model: Any

    def __init__(self, model: object = None) -> None:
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

    def _model_with(self, wv: KeyedVectors, **settings: int) -> Any:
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
        self._model_with(wv, hs=hs, negative=negative)._reset_weights()

    def update_weights(self, hs: int, negative: int, wv: KeyedVectors) -> None:
        """The same as ``model.update_weights``."""
        self._model_with(wv, hs=hs, negative=negative).update_weights()


class Doc2VecTrainables(Word2VecTrainables):
    """`model.trainables`."""

    _shared = (*Word2VecTrainables._shared, "vectors_docs_lockf")


class FastTextTrainables(Word2VecTrainables):
    """`model.trainables`."""

    _shared = (*Word2VecTrainables._shared, "bucket", "vectors_vocab_lockf", "vectors_ngrams_lockf")

    def _name_on_model(self, name: str) -> str:
        return super()._name_on_model(name).replace("vectors_", "syn0_")


def part(name: str, kind: type[_Part]) -> Any:
    """Return the property for a part. Assigning another model's copies its attributes; any other value is just kept."""

    def assign(model: object, value: Any) -> None:
        vars(model).pop(name, None)
        if not isinstance(value, _Part):
            vars(model)[name] = value
        for attribute in kind._shared if isinstance(value, _Part) else ():
            if hasattr(value, attribute) and not inspect.ismethod(shared := getattr(value, attribute)):
                setattr(kind(model), attribute, shared)

    return property(lambda model: vars(model).get(name, kind(model)), assign, lambda model: assign(model, None))


def lock_factors_of(name: str) -> Any:
    """Return the property for `vectors_lockf` of `wv` or `dv`. In 3.8 it has an entry for each row, to write into."""

    def read(model: object) -> Any:
        store = getattr(model, name)
        store.vectors_lockf = store._key_table.lock_factors(len(store))
        return store.vectors_lockf

    return property(read, lambda model, locks: setattr(getattr(model, name), "vectors_lockf", locks))
